package custody

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/transparency-dev/formats/log"
	"golang.org/x/crypto/ssh"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/internal/witness"
)

// ErrWitnessDown reports that too few witnesses answered, and that those who did not could still make a quorum.
var ErrWitnessDown = errors.New("too few witnesses could be reached")

// Consult refuses a ledger whose history is not the one that the collection's witnesses have seen. It commits
// them to nothing, so a backup stays good for as long as nothing has been spent or scored since it was made.
func (k Custodian) Consult(ctx context.Context, name string) error {
	_, err := k.ask(ctx, name, witness.Log.Confirm)
	return err
}

// Cosign has the collection's witnesses cosign the whole ledger, and records their word.
func (k Custodian) Cosign(ctx context.Context, name string) error {
	signed, err := k.ask(ctx, name, func(l witness.Log, ctx context.Context, url string) (int64, []byte, error) {
		signatures, err := l.Cosign(ctx, url)
		return l.Size, signatures, err
	})
	if err != nil {
		return err
	}
	return k.Record(ctx, ledger.Event{Witnessed: &ledger.Witnessed{Collection: name, Checkpoint: signed}})
}

type question func(l witness.Log, ctx context.Context, url string) (size int64, signatures []byte, err error)

// ask puts a question to every witness, and returns the ledger's checkpoint with the cosignatures that are on it.
func (k Custodian) ask(ctx context.Context, name string, put question) (string, error) {
	state, err := k.Read(ctx)
	for err == nil {
		signed, refusal := k.askAt(ctx, state, state.Collections[name], put)
		if !errors.Is(refusal, witness.ErrOtherHistory) {
			return signed, refusal
		}
		// Another process on this store may have shown the witness entries that this one had not read.
		asked := state.Head
		if state, err = k.Read(ctx); err == nil && state.Head == asked {
			return "", refusal
		}
	}
	return "", err
}

func (k Custodian) askAt(ctx context.Context, state *ledger.State, c *ledger.Collection, put question) (string, error) {
	keys, err := ledger.NewLog(c.Parties, c.Review.Producer)
	if err != nil {
		return "", err
	}
	key, err := k.Author.Signer(state, ledger.Event{Spent: &ledger.Spent{Collection: c.Name}})
	if err != nil {
		return "", err
	}
	own := witness.Log{Size: int64(len(state.Entries)), Tree: state.Tree()}
	own.Checkpoint = func(size int64) ([]byte, error) {
		root, err := tlog.TreeHash(size, own.Tree)
		if err != nil {
			return nil, err
		}
		text := log.Checkpoint{Origin: c.Parties.Origin, Size: uint64(size), Hash: root[:]}.Marshal()
		return note.Sign(&note.Note{Text: string(text)}, noteSigner{keys.Verifier, key})
	}
	lines, faults := make([]string, len(keys.Witnesses)), make([]error, len(keys.Witnesses))
	var asking sync.WaitGroup
	for i, verifier := range keys.Witnesses {
		asking.Go(func() {
			if lines[i], faults[i] = cosignature(ctx, own, c.Parties.Witnesses[i].URL, verifier, put); faults[i] != nil {
				faults[i] = fmt.Errorf("the witness %s: %w", verifier.Name(), faults[i])
			}
		})
	}
	asking.Wait()
	if faults = slices.DeleteFunc(faults, func(err error) bool { return err == nil }); len(lines)-len(faults) < keys.Quorum {
		return "", explainWitnesses(faults, c, keys)
	}
	checkpoint, err := own.Checkpoint(own.Size)
	return string(checkpoint) + strings.Join(lines, ""), err
}

// cosignature returns the one line of a witness's answer that its key bears out.
func cosignature(ctx context.Context, own witness.Log, url string, verifier note.Verifier, put question) (string, error) {
	size, signatures, err := put(own, ctx, url)
	if err != nil {
		return "", err
	}
	checkpoint, err := own.Checkpoint(size)
	if err != nil {
		return "", err
	}
	opened, err := note.Open(append(checkpoint, signatures...), note.VerifierList(verifier))
	if err != nil {
		return "", errors.New("its answer is not signed by the key that the policy gives it")
	}
	return "— " + opened.Sigs[0].Name + " " + opened.Sigs[0].Base64 + "\n", nil
}

func explainWitnesses(faults []error, c *ledger.Collection, keys ledger.Log) error {
	all, unreached := errors.Join(faults...), 0
	for _, fault := range faults {
		if !errors.Is(fault, witness.ErrOtherHistory) && !errors.Is(fault, witness.ErrUnknownLog) {
			unreached++
		}
	}
	switch {
	case len(keys.Witnesses)-len(faults)+unreached >= keys.Quorum:
		return fmt.Errorf("%w: %w", ErrWitnessDown, all)
	case errors.Is(all, witness.ErrUnknownLog):
		return fmt.Errorf("%w: %w\nAsk its operator to add the log with the origin %s and the key %s", ledger.ErrRefused, all, c.Parties.Origin, keys.Key)
	}
	return fmt.Errorf("%w: %w\nThis store was cut, forked or restored from too early a backup, or another uses the origin %s. Go on in the store that the witnesses have seen, or in a later backup of it",
		ledger.ErrRefused, all, c.Parties.Origin)
}

// A noteSigner signs checkpoints with an Ed25519 SSH key. No SSH signature
// can be mistaken for one: what SSH signs is binary, and a note is text.
type noteSigner struct {
	note.Verifier
	key ssh.Signer
}

func (s noteSigner) Sign(text []byte) ([]byte, error) {
	signature, err := s.key.Sign(rand.Reader, text)
	if err != nil {
		return nil, err
	}
	return signature.Blob, nil
}
