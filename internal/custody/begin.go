package custody

import (
	"context"
	"slices"

	"filippo.io/age"
	"github.com/opencontainers/go-digest"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/internal/sshkeys"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// Reserve adds to the census what it lacks. It never refuses a held repository, which would reveal it.
func (l *Ledger) Reserve(ctx context.Context, more census.Census) (*State, error) {
	return l.Append(ctx, func(state *State) (*Event, error) {
		fresh := state.Census.Lacks(more)
		if fresh.IsEmpty() {
			return nil, nil
		}
		return &Event{Reserved: &Reserved{Census: fresh}}, nil
	})
}

// WithProducer names the owner of key as the producer of a review policy.
func WithProducer(review manifest.ReviewPolicy, key ssh.PublicKey) (manifest.ReviewPolicy, error) {
	roster, err := sshkeys.ParseRoster("the roster", []byte(review.Roster))
	if err != nil {
		return review, err
	}
	if review.Producer, err = Member(roster, key); err != nil {
		return review, err
	}
	if others := roster.Others(rosterPerson(review.Producer)); others < review.Reviewers {
		return review, Refuse("the roster needs %s beside the producer, and has %d; it cannot change later, so add them now", plain.Count(review.Reviewers, "reviewer"), others)
	}
	return review, nil
}

// Begin opens the collection that policy describes, and starts it if it is new.
func (l *Ledger) Begin(ctx context.Context, policy manifest.Policy, producer ssh.Signer, keyholders []string, identities []age.Identity) (*Vault, error) {
	err := CheckPolicy(policy)
	if err != nil {
		return nil, err
	}
	if policy.Review, err = WithProducer(policy.Review, producer.PublicKey()); err != nil {
		return nil, err
	}
	opened, view := Opened{Name: policy.Name, Grade: policy.Grade, Review: policy.Review}, l.store
	if policy.Grade == manifest.Admission {
		if view, err = SealingView(l.store, keyholders, policy); err != nil {
			return nil, err
		}
		if err := CheckKeyholder(keyholders, identities); err != nil {
			return nil, err
		}
		opened.Keyholders = slices.Sorted(slices.Values(keyholders))
		opened.SeedMark = seedMark(policy.Draw.Seed)
		if opened.Store, err = l.store.ID(ctx); err != nil {
			return nil, err
		}
	} else if err := l.CheckOpenSeed(ctx, policy.Draw.Seed); err != nil {
		return nil, err
	}
	state, err := Start(ctx, l, view, opened, policy, producer)
	if err != nil {
		return nil, err
	}
	c := state.Collections[policy.Name]
	if err := c.Changeable(); err != nil {
		return nil, err
	}
	if !slices.Equal(c.Keyholders, opened.Keyholders) {
		return nil, Refuse("%s is sealed to other keyholders; restore them, or abandon it and choose a new name", c.Name)
	}
	return l.Open(ctx, c, identities, "source")
}

func seedMark(seed string) digest.Digest { return digest.FromString("assay seed\x00" + seed) }

// CheckOpenSeed refuses an admission's seed for work that would store it in the clear.
func (l *Ledger) CheckOpenSeed(ctx context.Context, seed string) error {
	state, err := l.Read(ctx)
	if err != nil {
		return err
	}
	for _, c := range state.Collections {
		if c.Sealed() && c.SeedMark == seedMark(seed) {
			return Refuse("that seed is the secret of %s, and would be stored in the clear; choose another", c.Name)
		}
	}
	return nil
}

// Start records a new collection with its origin, a policy or an import. Starting the same one again does nothing.
func Start[T store.Object](ctx context.Context, l *Ledger, view *store.Store, opened Opened, origin T, producer ssh.Signer) (*State, error) {
	ref, err := store.RefOf(view, origin)
	if err != nil {
		return nil, err
	}
	opened.Origin = ref.Digest
	return l.Append(ctx, func(state *State) (*Event, error) {
		if c := state.Collections[opened.Name]; c != nil && c.Origin == opened.Origin && c.Review == opened.Review {
			return nil, nil
		}
		if _, err := store.Put(ctx, view, origin); err != nil {
			return nil, err
		}
		opened.Producer, err = l.produce(ctx, producer, opened.Review.Producer, opened.Origin)
		return &Event{Opened: &opened}, err
	})
}

func (l *Ledger) produce(ctx context.Context, key ssh.Signer, producer manifest.Person, subject digest.Digest) (Signed, error) {
	return l.SignPublic(ctx, key, manifest.Review{Topic: manifest.TopicProduction, Subject: subject, Reviewer: producer})
}

// SignPublic stores and signs one review that gives no label away.
func (l *Ledger) SignPublic(ctx context.Context, key ssh.Signer, review manifest.Review) (Signed, error) {
	signed, err := Sign(ctx, l.store, key, review)
	if err != nil {
		return Signed{}, err
	}
	return signed[0], nil
}

// SignAs is SignPublic in the name that identify gives to the key.
func (l *Ledger) SignAs(ctx context.Context, key ssh.Signer, identify func(ssh.PublicKey) (manifest.Person, error), review manifest.Review) (signed Signed, err error) {
	if review.Reviewer, err = identify(key.PublicKey()); err != nil {
		return signed, err
	}
	return l.SignPublic(ctx, key, review)
}

// Offer makes a sourcing the collection's candidates and, for an admission, holds its repositories.
func (l *Ledger) Offer(ctx context.Context, vault *Vault, producer ssh.Signer, sourcing store.Ref[manifest.Sourcing], repositories []manifest.Repository) error {
	event := Sourced{Collection: vault.Policy.Name, Sourcing: sourcing.Digest}
	var err error
	if event.Producer, err = l.produce(ctx, producer, vault.Policy.Review.Producer, sourcing.Digest); err != nil {
		return err
	}
	_, err = l.Append(ctx, func(state *State) (*Event, error) {
		if state.Collections[event.Collection].Sourcing == sourcing.Digest {
			return nil, nil
		}
		if vault.Policy.Grade != manifest.Admission {
			return &Event{Sourced: &event}, nil
		}
		return &Event{Sourced: &event}, vault.hold(ctx, state, &event, repositories)
	})
	return err
}
