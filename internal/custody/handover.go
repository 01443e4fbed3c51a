package custody

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/store"
)

// A Handover is what one person signed away from the store. It travels as the one root of a bundle.
type Handover struct {
	// Origin is the digest of the population's policy.
	Origin digest.Digest `json:"origin"`
	// Statements are oldest first.
	Statements []ledger.Signed `json:"statements"`
	// Records are the reviews of cases, or the terms, that the statements are about.
	Records []store.Link `json:"records,omitempty"`
}

// Kind implements [store.Object].
func (Handover) Kind() store.Kind { return store.Kind{Name: "handover", Version: 1} }

// Write writes the handover with its records, which must be in s. What is sealed stays sealed.
func (h Handover) Write(ctx context.Context, s *store.Store, w io.Writer) error {
	ref, err := store.Put(ctx, s, h)
	if err != nil {
		return err
	}
	return s.WriteBundle(ctx, w, []store.Link{ref.Link()}, nil, nil)
}

// SignedBy returns all that a reviewer has signed about a collection, so that a later handover can stand in for a lost one.
func SignedBy(state *ledger.State, c *ledger.Collection, key ssh.PublicKey) (Handover, error) {
	person, err := c.Person(key)
	if err != nil {
		return Handover{}, err
	}
	handover := Handover{Origin: c.Origin}
	for _, entry := range state.Entries {
		if !concerns(state, entry.Event, c.Name) {
			continue
		}
		for _, signed := range entry.Event.Statements() {
			if signed.Review == nil || signed.Review.Reviewer != person || !slices.Contains(handedOver, signed.Topic) {
				continue
			}
			if handover.Statements = append(handover.Statements, signed); ledger.Private(signed.Topic) {
				handover.Records = append(handover.Records, store.Link{Digest: signed.Review.Subject})
			}
		}
	}
	if len(handover.Statements) == 0 {
		return handover, ledger.Refuse("%s has signed nothing about %s here; start with assay review disclose %[2]s --conflicts TEXT", person.Principal, c.Name)
	}
	return handover, nil
}

// LeftBehind returns the working copies of earlier packets at this path in which a reviewer signed what state lacks.
func LeftBehind(ctx context.Context, packet string, state *ledger.State, name string, key ssh.PublicKey) (dirs []string, _ error) {
	copies, err := os.ReadDir(packet + deskSuffix)
	if err != nil {
		return nil, err
	}
	onRecord := statementsIn(state)
	for _, entry := range copies {
		if !entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		dir := filepath.Join(packet+deskSuffix, entry.Name())
		signed, err := signedAt(ctx, dir, name, key)
		if err != nil {
			return dirs, fmt.Errorf("%s: %w", dir, err)
		}
		if slices.ContainsFunc(signed, func(s ledger.Signed) bool { return !onRecord[s.Digest] }) {
			dirs = append(dirs, dir)
		}
	}
	return dirs, nil
}

func signedAt(ctx context.Context, dir, name string, key ssh.PublicKey) ([]ledger.Signed, error) {
	backend, err := store.Dir(dir)
	if err != nil {
		return nil, err
	}
	s, err := store.Open(ctx, backend, store.Options{MustExist: true})
	if err != nil {
		return nil, err
	}
	defer s.Close()
	state, err := ledger.New(s).Read(ctx)
	if err != nil || state.Collections[name] == nil {
		return nil, err
	}
	handover, err := SignedBy(state, state.Collections[name], key)
	if errors.Is(err, ledger.ErrRefused) {
		return nil, nil
	}
	return handover.Statements, err
}

func statementsIn(state *ledger.State) map[digest.Digest]bool {
	onRecord := map[digest.Digest]bool{}
	for _, entry := range state.Entries {
		for _, signed := range entry.Event.Statements() {
			onRecord[signed.Digest] = true
		}
	}
	return onRecord
}
