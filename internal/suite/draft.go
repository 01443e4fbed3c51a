package suite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// rules is that of the sourcing behind every draft that a lock can give.
const rules = 2

// Detach stores a draft in the form that a lock can give back, in which advisories are only ids.
// The whole sourcing stays in the store, for [Origin].
func Detach(ctx context.Context, s *store.Store, ref store.Ref[manifest.Population]) (store.Ref[manifest.Population], error) {
	var none store.Ref[manifest.Population]
	draft, err := store.Get(ctx, s, ref)
	if err != nil {
		return none, err
	}
	whole := draft.Sourcing
	sourcing, err := store.Get(ctx, s, whole)
	if err != nil {
		return none, err
	}
	batch := s.Batch()
	// Nothing will link to the draft as it was, and a prune spares whatever might be somebody's.
	if err := batch.Mark("sourcing/detached", ref.Link()); err != nil {
		return none, err
	}
	for i, positive := range draft.Positives {
		candidate, err := store.Get(ctx, s, positive.Candidate)
		if err != nil {
			return none, err
		}
		candidate.Advisories = bareAdvisories(positive.Advisories)
		if draft.Positives[i].Candidate, err = store.Add(batch, candidate); err != nil {
			return none, err
		}
	}
	if draft.Sourcing, err = store.Add(batch, bareSourcing(sourcing.Policy, sourcing.Synthetic, advisoryIDs(sourcing))); err != nil {
		return none, err
	}
	if ref, err = store.Add(batch, draft); err != nil {
		return none, err
	}
	if err := batch.Commit(ctx); err != nil {
		return none, err
	}
	if err := s.SetName(ctx, OriginName(ref), whole.Link()); err != nil && !errors.Is(err, store.ErrExists) {
		return none, err
	}
	return ref, nil
}

func bareSourcing(policy manifest.DrawPolicy, synthetic bool, advisories []string) manifest.Sourcing {
	return manifest.Sourcing{Rules: rules, Policy: policy, Synthetic: synthetic, Advisories: bareAdvisories(sortedSet(advisories))}
}

func bareAdvisories(ids []string) (advisories []manifest.Advisory) {
	for _, id := range ids {
		advisories = append(advisories, manifest.Advisory{ID: id})
	}
	return advisories
}

func advisoryIDs(sourcing manifest.Sourcing) (ids []string) {
	for _, advisory := range sourcing.Advisories {
		ids = append(ids, advisory.ID)
	}
	return ids
}

// OriginName is the name of the whole sourcing behind a draft.
func OriginName(ref store.Ref[manifest.Population]) string {
	return "sourcing/behind-" + ref.Digest.Encoded()
}

// Origin returns the sourcing that a draft was first made from in this store, with its advisories' text
// and every candidate. If it was not made here, that is the population's own.
func Origin(ctx context.Context, s *store.Store, ref store.Ref[manifest.Population], p manifest.Population) (manifest.Sourcing, error) {
	if p.Grade == manifest.Draft {
		link, err := s.Name(ctx, OriginName(ref))
		if err == nil {
			p.Sourcing = store.Ref[manifest.Sourcing](link)
		} else if !errors.Is(err, store.ErrNotFound) {
			return manifest.Sourcing{}, err
		}
	}
	return store.Get(ctx, s, p.Sourcing)
}

// FromDraft returns the lock of a draft that [Detach] or [Lock.Derive] made, as edition 1 of a suite.
// It reads no repository, and leaves the sources of the labels for the caller to credit.
func FromDraft(ctx context.Context, s *store.Store, ref store.Ref[manifest.Population], name string) (Lock, error) {
	draft, err := store.Get(ctx, s, ref)
	if err != nil {
		return Lock{}, err
	}
	if draft.Grade != manifest.Draft {
		return Lock{}, errors.New("only a draft can be saved as a suite; assay population export shares a reviewed population")
	}
	sourcing, err := store.Get(ctx, s, draft.Sourcing)
	switch {
	case err != nil:
		return Lock{}, err
	case len(draft.Positives) == 0:
		return Lock{}, errors.New("the draft has no fix, so there is nothing to save")
	case len(draft.Unavailable) > 0:
		return Lock{}, fmt.Errorf("some of its cases were never read: %s; cure that, run again, and save that result", draft.Unavailable[0].Detail)
	case len(sourcing.Candidates) > 0:
		return Lock{}, errors.New("an earlier release made the draft, and its cases cannot be derived again; run assay try once more, and save that result")
	}
	checks, err := checksOf(ctx, s, draft)
	if err != nil {
		return Lock{}, err
	}
	lock := outlined(draft, checks)
	lock.Name, lock.Edition, lock.Population, lock.Draw = name, 1, ref.Digest, Draw(sourcing.Policy)
	mentioned := sortedSet(lock.advisories())
	lock.OtherAdvisories = slices.DeleteFunc(advisoryIDs(sourcing), func(id string) bool {
		_, found := slices.BinarySearch(mentioned, id)
		return found
	})
	return lock, nil
}

// advisories returns the id of every advisory that was read. A commit or a push that was left out has an @ in its id.
func (l Lock) advisories() []string {
	ids := slices.Clone(l.OtherAdvisories)
	for _, r := range l.Repositories {
		for _, fix := range r.Fixes {
			ids = append(ids, fix.advisories()...)
		}
	}
	for _, left := range l.LeftOut {
		if !strings.Contains(left.ID, "@") {
			ids = append(ids, left.ID)
		}
	}
	return ids
}
