package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/suite"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// fullLock draws pushes for the chosen fixes, and credits each label.
func fullLock(ctx context.Context, b *population.Builder, sourcing store.Ref[manifest.Sourcing], r recipe, fixes []*fix) (suite.Lock, error) {
	selection := population.Selection{Grade: manifest.Draft, Sourcing: sourcing}
	chosen := map[string]*fix{}
	for _, f := range fixes {
		if f.chosen() {
			chosen[f.Candidate.ID] = f
			selection.Chosen = append(selection.Chosen, population.Choice{Candidate: f.ref, Labels: []scoring.Label{{Scope: f.scope(), Sites: f.sites()}}})
		}
	}
	draft, err := b.Assemble(ctx, selection)
	if err != nil {
		return suite.Lock{}, err
	}
	if draft, err = suite.Detach(ctx, b.Store, draft); err != nil {
		return suite.Lock{}, err
	}
	lock, err := suite.FromDraft(ctx, b.Store, draft, "full")
	if err != nil {
		return lock, err
	}
	for _, repository := range lock.Repositories {
		for i, locked := range repository.Fixes {
			chosen[locked.ID].credit(&repository.Fixes[i])
			delete(chosen, locked.ID)
		}
	}
	var lost []string
	for _, left := range lock.LeftOut {
		// A whole mirror might have given a push that this one could not read.
		unreadPush := left.Reason == manifest.ObjectsMissing && strings.Contains(left.ID, "/")
		if chosen[left.ID] != nil || unreadPush {
			lost = append(lost, fmt.Sprintf("%s (%s: %s)", left.ID, left.Reason, left.Detail))
		}
	}
	if len(lost) > 0 {
		return lock, fmt.Errorf("the draw lost %s; mend the mirrors, or take those repositories out of the recipe", list(slices.Values(lost)))
	}
	lock.Edition, lock.LeftOut, lock.OtherAdvisories = r.Edition, nil, nil
	for _, s := range r.Sources {
		lock.Sources = append(lock.Sources, s.Source)
	}
	err = suite.Pin(ctx, b, &lock)
	return lock, err
}

func (f *fix) credit(locked *suite.Fix) {
	locked.FamilyFrom = f.FamilyFrom
	isFix := func(named manifest.Fix) bool { return strings.HasPrefix(string(locked.Commit), named.Commit) }
	for _, c := range f.claims {
		if locked.FixFrom == "" && slices.ContainsFunc(c.Fixes, isFix) {
			locked.FixFrom = c.source
		}
		if len(locked.Stated) > 0 && len(c.Stated) > 0 && !slices.Contains(locked.StatedBy, c.source) {
			locked.StatedBy = append(locked.StatedBy, c.source)
		}
	}
}

// quickLock cuts full down to quick's fixes, each with its share of the pushes whose ids sort first.
// Ids are hashes, so that is a random share; and every answer on quick serves again on full.
func quickLock(ctx context.Context, b *population.Builder, r recipe, full suite.Lock, fixes []*fix) (suite.Lock, error) {
	places := map[string]place{}
	for _, f := range fixes {
		places[f.Candidate.ID] = f.Place
	}
	quick := full
	quick.Name, quick.Draw.OrdinaryPerPositive, quick.Repositories = "quick", r.Quick.Pushes, nil
	for _, whole := range full.Repositories {
		part := whole
		part.Fixes = slices.DeleteFunc(slices.Clone(whole.Fixes), func(f suite.Fix) bool { return places[f.ID] != inQuick })
		part.Short, part.Pushes = nil, map[scoring.Ecosystem]map[manifest.GitID]suite.Check{}
		wanted := map[scoring.Ecosystem]int{}
		for _, f := range part.Fixes {
			wanted[f.Ecosystem] += r.Quick.Pushes
		}
		for _, ecosystem := range slices.Sorted(maps.Keys(wanted)) {
			commits := slices.Sorted(maps.Keys(whole.Pushes[ecosystem]))
			if len(commits) < wanted[ecosystem] {
				part.Short = append(part.Short, suite.Short{Ecosystem: ecosystem, Wanted: wanted[ecosystem], Drawn: len(commits)})
			}
			if len(commits) > 0 {
				part.Pushes[ecosystem] = maps.Clone(whole.Pushes[ecosystem])
				for _, commit := range commits[min(len(commits), wanted[ecosystem]):] {
					delete(part.Pushes[ecosystem], commit)
				}
			}
		}
		if len(part.Fixes) > 0 {
			quick.Repositories = append(quick.Repositories, part)
		}
	}
	err := suite.Pin(ctx, b, &quick)
	return quick, err
}

// writeLocks leaves SHA256SUMS alone, so that its check shows a released edition that came out otherwise.
func writeLocks(dir string, locks ...suite.Lock) error {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	for _, lock := range locks {
		text, err := lock.Marshal()
		if err != nil {
			return fmt.Errorf("%s: %w", lock.Title(), err)
		}
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%d.toml", lock.Name, lock.Edition)), text, 0o600); err != nil {
			return err
		}
	}
	return nil
}
