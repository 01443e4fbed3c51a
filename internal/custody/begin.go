package custody

import (
	"context"
	"slices"

	"filippo.io/age"
	"github.com/opencontainers/go-digest"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/internal/sshkeys"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// Reserve adds to the census what it lacks. It never refuses a held repository, which would reveal it.
func (k Custodian) Reserve(ctx context.Context, more census.Census) (*ledger.State, error) {
	return k.Append(ctx, func(state *ledger.State) (*ledger.Event, error) {
		fresh := state.Census.Lacks(more)
		if fresh.IsEmpty() {
			return nil, nil
		}
		return &ledger.Event{Reserved: &ledger.Reserved{Census: fresh}}, nil
	})
}

// WithProducer names the owner of key as the producer of a review policy.
func WithProducer(review manifest.ReviewPolicy, key ssh.PublicKey) (manifest.ReviewPolicy, error) {
	roster, err := sshkeys.ParseRoster("the roster", []byte(review.Roster))
	if err != nil {
		return review, err
	}
	if review.Producer, err = ledger.Member(roster, key); err != nil {
		return review, err
	}
	if others := roster.Others(ledger.RosterPerson(review.Producer)); others < review.Reviewers {
		return review, ledger.Refuse("the roster needs %s beside the producer, and has %d; it cannot change later, so add them now", plain.Count(review.Reviewers, "reviewer"), others)
	}
	return review, nil
}

// RosterOnRecord returns a roster as the ledger is to hold it: without comments, which often name a user and a machine.
// A collection that was begun with them keeps its own text, if that lists the same signers.
func (k Custodian) RosterOnRecord(ctx context.Context, name, roster string) (string, error) {
	state, err := k.Read(ctx)
	if err != nil {
		return "", err
	}
	roster = sshkeys.WithoutComments(roster)
	if c := state.Collections[name]; c != nil && sshkeys.WithoutComments(c.Review.Roster) == roster {
		return c.Review.Roster, nil
	}
	return roster, nil
}

// Begin opens the collection that policy describes, and starts it if it is new.
func (k Custodian) Begin(ctx context.Context, policy manifest.Policy, producer ssh.Signer, keyholders []string, identities []age.Identity) (*Vault, error) {
	err := ledger.CheckPolicy(policy)
	if err != nil {
		return nil, err
	}
	if policy.Review, err = WithProducer(policy.Review, producer.PublicKey()); err != nil {
		return nil, err
	}
	if policy.Review.Roster, err = k.RosterOnRecord(ctx, policy.Name, policy.Review.Roster); err != nil {
		return nil, err
	}
	policy.Parties.Owners = sshkeys.WithoutComments(policy.Parties.Owners)
	if _, err := ledger.CheckParties(policy.Parties, policy.Grade, policy.Review); err != nil {
		return nil, err
	}
	opened, view := ledger.Opened{Name: policy.Name, Grade: policy.Grade, Review: policy.Review, Parties: policy.Parties}, k.Store()
	if policy.Grade == manifest.Admission {
		if view, err = SealingView(k.Store(), keyholders, policy); err != nil {
			return nil, err
		}
		if err := CheckKeyholder(keyholders, identities); err != nil {
			return nil, err
		}
		opened.Keyholders = slices.Sorted(slices.Values(keyholders))
		opened.SeedMark = ledger.SeedMark(policy.Draw.Seed)
		if err := k.checkSecret(ctx, opened); err != nil {
			return nil, err
		}
		if opened.Store, err = k.Store().ID(ctx); err != nil {
			return nil, err
		}
	} else if err := k.ExposeSeed(ctx, policy.Draw.Seed); err != nil {
		return nil, err
	}
	state, err := Start(ctx, k, view, opened, policy, producer)
	if err != nil {
		return nil, err
	}
	c := state.Collections[policy.Name]
	if err := c.Changeable(); err != nil {
		return nil, err
	}
	if !slices.Equal(c.Keyholders, opened.Keyholders) {
		return nil, ledger.Refuse("%s is sealed to other keyholders; restore them, or abandon it and choose a new name", c.Name)
	}
	return k.Open(ctx, c, identities, "source")
}

// ExposeSeed records that a seed is about to be stored in the clear, so that no admission can rest on it.
// It refuses the seed of one that is held out.
func (k Custodian) ExposeSeed(ctx context.Context, seed string) error {
	if len(seed) < ledger.MinSeed {
		return nil
	}
	mark := ledger.SeedMark(seed)
	_, err := k.Append(ctx, func(state *ledger.State) (*ledger.Event, error) {
		if state.ExposedSeeds[mark] {
			return nil, nil
		}
		return &ledger.Event{Reserved: &ledger.Reserved{SeedMark: mark}}, nil
	})
	return err
}

// checkSecret refuses, for a new admission, a seed that work under rules 1 stored in the clear.
func (k Custodian) checkSecret(ctx context.Context, opened ledger.Opened) error {
	state, err := k.Read(ctx)
	if err != nil || state.Collections[opened.Name] != nil {
		return err
	}
	exposed, err := state.Unmarked.HasSeed(ctx, k.Store(), opened.SeedMark)
	if exposed {
		return ledger.ErrSeedExposed
	}
	return err
}

// Start records a new collection with its origin, a policy or an import. Starting the same one again does nothing.
func Start[T store.Object](ctx context.Context, k Custodian, view *store.Store, opened ledger.Opened, origin T, producer ssh.Signer) (*ledger.State, error) {
	ref, err := store.RefOf(view, origin)
	if err != nil {
		return nil, err
	}
	opened.Origin = ref.Digest
	return k.Append(ctx, func(state *ledger.State) (*ledger.Event, error) {
		if c := state.Collections[opened.Name]; c != nil && c.Origin == opened.Origin && c.Review == opened.Review {
			return nil, nil
		}
		if _, err := store.Put(ctx, view, origin); err != nil {
			return nil, err
		}
		opened.Producer, err = k.produce(ctx, producer, opened, opened.Origin)
		return &ledger.Event{Opened: &opened}, err
	})
}

func (k Custodian) produce(ctx context.Context, key ssh.Signer, opened ledger.Opened, subject digest.Digest) (ledger.Signed, error) {
	producer := func(ssh.PublicKey) (manifest.Person, error) { return opened.Review.Producer, nil }
	return k.Sign(ctx, key, ledger.Capacity{Within: opened.Origin, Identify: producer}, manifest.Review{Topic: manifest.TopicProduction, Subject: subject})
}

// Offer makes a sourcing the collection's candidates and, for an admission, holds its repositories.
func (k Custodian) Offer(ctx context.Context, vault *Vault, producer ssh.Signer, sourcing store.Ref[manifest.Sourcing], repositories []manifest.Repository) error {
	_, err := k.Append(ctx, func(state *ledger.State) (_ *ledger.Event, err error) {
		c := state.Collections[vault.Policy.Name]
		if c.Sourcing == sourcing.Digest {
			return nil, nil
		}
		event := ledger.Sourced{Collection: c.Name, Sourcing: sourcing.Digest}
		if event.Producer, err = k.produce(ctx, producer, c.Opened, sourcing.Digest); err != nil || c.Grade != manifest.Admission {
			return &ledger.Event{Sourced: &event}, err
		}
		return &ledger.Event{Sourced: &event}, vault.hold(ctx, state, &event, repositories)
	})
	return err
}
