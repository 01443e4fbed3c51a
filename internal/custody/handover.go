package custody

import (
	"context"
	"io"
	"slices"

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
