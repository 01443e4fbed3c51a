package assay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"filippo.io/age"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay/internal/custody"
	"github.com/assaybench/assay/internal/evaluate"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// Packet writes what a reviewer needs for any step of a population's review, as it now stands.
// While the population is held out, only its keyholders can open the file, with [OpenPacket].
func (e *Engine) Packet(ctx context.Context, w io.Writer, name string) error {
	state, c, err := e.collection(ctx, name)
	if err != nil {
		return err
	}
	names, err := e.namesBehindResults(ctx, state, c)
	if err != nil {
		return err
	}
	return e.ledger.WritePacket(ctx, w, state, c, names)
}

// namesBehindResults returns the receipts of a population's results and an admission's attempts, so that a reviewer can verify them.
func (e *Engine) namesBehindResults(ctx context.Context, state *ledger.State, c *ledger.Collection) (names []string, _ error) {
	for _, scored := range state.Results {
		if state.Registrations[scored.Registration].Collection != c.Name {
			continue
		}
		if _, err := e.store.Name(ctx, ledger.ReceiptName(scored.Result)); err == nil {
			names = append(names, ledger.ReceiptName(scored.Result))
		} else if !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
	}
	if c.Scored == nil {
		return names, nil
	}
	baseline, err := evaluate.Load(ctx, e.store, store.Ref[manifest.Registration]{Digest: c.Registration})
	if err != nil {
		return nil, err
	}
	for i := range baseline.Arms {
		job, err := baseline.Job(i)
		if err != nil {
			return nil, err
		}
		attempts, err := job.Names(ctx)
		if err != nil {
			return nil, err
		}
		names = slices.AppendSeq(names, maps.Keys(attempts))
	}
	return names, nil
}

// OpenPacket opens a file from [Engine.Packet] as a store, for [Config.Store]. The store is a working copy in
// the directory PATH.desk, where the cases stay sealed. What is signed in it goes back by [Engine.Send].
func OpenPacket(ctx context.Context, path string, identities ...age.Identity) (*store.Store, error) {
	dir, err := custody.Unpack(ctx, path, identities)
	if err != nil {
		return nil, fmt.Errorf("the packet %s: %w", path, err)
	}
	s, _, err := OpenStore(ctx, dir, store.Options{MustExist: true}, nil)
	return s, err
}

// Send writes all that a reviewer has signed about a population, in a packet or in any other copy of a
// store, for [Engine.Receive]. It returns the number of statements. Reviews of held-out cases stay sealed.
func (e *Engine) Send(ctx context.Context, w io.Writer, name string, reviewer ssh.PublicKey) (int, error) {
	state, c, err := e.collection(ctx, name)
	if err != nil {
		return 0, err
	}
	handover, err := custody.SignedBy(state, c, reviewer)
	if err != nil {
		return 0, err
	}
	return len(handover.Statements), handover.Write(ctx, e.store, w)
}

// Received says what came of one file.
type Received struct {
	Population string `json:"population"`
	// From names the signers of what was taken, and Taken counts it.
	From  []string               `json:"from"`
	Taken map[manifest.Topic]int `json:"taken"`
	// Known counts the statements that were on record already, or that their signer had since corrected.
	Known int `json:"known"`
	// Refused has the reason for each of the rest.
	Refused []string `json:"refused"`
}

// Receive takes in a file from [Engine.Send] or [Invitation.Sign]. Files may come in any order, and more than once.
// A statement that the rules refuse, such as an approval of a manifest that has been replaced, does not stop the rest.
func (e *Engine) Receive(ctx context.Context, path string) (Received, error) {
	received, err := e.ledger.Receive(ctx, path, e.config.Identities)
	return Received(received), err
}
