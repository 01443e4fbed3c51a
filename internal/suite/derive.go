package suite

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// Derive fetches and makes the cases of an outline from [Lock.Select], and refuses any that differ from the lock's.
// Those that are not to be had stay in the draft, as [manifest.Population.Unavailable].
func (l Lock) Derive(ctx context.Context, b population.Builder, outline manifest.Population) (none store.Ref[manifest.Population], _ error) {
	unavailable, err := Fetch(ctx, b, outline)
	if err != nil {
		return none, err
	}
	b.Mirrors = Mirrors(b.Mirrors)
	atHand, _ := split(outline, unavailable)
	cases, unread, err := b.Complete(ctx, atHand)
	if err != nil {
		return none, err
	}
	if err := l.compare(ctx, b.Store, cases, unread); err != nil {
		return none, err
	}
	cases.Repositories, cases.Unavailable = outline.Repositories, slices.Concat(unavailable, namingRepositories(unread, outline))
	sortByID(cases.Unavailable)
	_, lost := split(outline, cases.Unavailable)
	if err := addStandIns(ctx, b.Store, &cases, lost); err != nil {
		return none, err
	}
	if fixes, _ := l.Counts(); len(outline.Positives) < fixes {
		return l.put(ctx, b.Store, cases, outlined(cases, nil).advisories())
	}
	ref, err := l.put(ctx, b.Store, cases, l.advisories())
	if err == nil && len(cases.Unavailable) == 0 && ref.Digest.Algorithm() == l.Population.Algorithm() && ref.Digest != l.Population {
		return none, fmt.Errorf("%s gives the population %s, and pins %s, though each case is as pinned; %s", l.Title(), ref, l.Population, cure)
	}
	return ref, err
}

const cure = "run it with the release of Assay that saved it, or make it anew from its advisories"

// compare refuses cases that are not those of the lock, and commits that are whole and give none.
func (l Lock) compare(ctx context.Context, s *store.Store, cases manifest.Population, unread []manifest.Exclusion) error {
	got, err := checksOf(ctx, s, cases)
	if err != nil {
		return err
	}
	pinned := l.checks()
	var differences []string
	for _, id := range slices.Sorted(maps.Keys(got)) {
		if got[id] != pinned[id] {
			differences = append(differences, fmt.Sprintf("%s has the check %s, not %s", id, got[id], pinned[id]))
		}
	}
	for _, exclusion := range unread {
		if exclusion.Reason != manifest.ObjectsMissing && exclusion.Reason != manifest.RepositoryUnavailable {
			differences = append(differences, exclusion.ID+" gives no case: "+exclusion.Detail)
		}
	}
	if len(differences) == 0 {
		return nil
	}
	return fmt.Errorf("%s does not give the cases that it pins, so nothing was run: %s (%s in all); if a mirror lacks files under 4 MiB, use a whole one, and otherwise %s",
		l.Title(), differences[0], plain.Count(len(differences), "difference"), cure)
}

// namingRepositories puts the repository in the reasons that speak only of "the copy".
func namingRepositories(unread []manifest.Exclusion, outline manifest.Population) []manifest.Exclusion {
	repositories := map[string]manifest.RepositoryID{}
	for repository, needs := range needsOf(outline) {
		for _, n := range needs {
			repositories[n.id] = repository
		}
	}
	for i, exclusion := range unread {
		if exclusion.Reason == manifest.ObjectsMissing {
			unread[i].Detail = fmt.Sprintf("the copy of %s lacks a commit or a file, or is damaged; update the mirror, or delete the copy from the cache", repositories[exclusion.ID])
		}
	}
	return unread
}

// split parts an outline's cases into those that are at hand, with their repositories, and those that are not.
func split(outline manifest.Population, unavailable []manifest.Exclusion) (atHand, lost manifest.Population) {
	isLost, used := map[string]bool{}, map[manifest.RepositoryID]bool{}
	for _, exclusion := range unavailable {
		isLost[exclusion.ID] = true
	}
	atHand = outline
	atHand.Positives = filter(outline.Positives, func(p manifest.Positive) bool { return !isLost[p.ID] })
	atHand.Ordinary = filter(outline.Ordinary, func(o manifest.Ordinary) bool { return !isLost[o.ID()] })
	for repository := range needsOf(atHand) {
		used[repository] = true
	}
	atHand.Repositories = filter(outline.Repositories, func(r manifest.Repository) bool { return used[r.ID] })
	lost.Positives = filter(outline.Positives, func(p manifest.Positive) bool { return isLost[p.ID] })
	lost.Ordinary = filter(outline.Ordinary, func(o manifest.Ordinary) bool { return isLost[o.ID()] })
	return atHand, lost
}

// addStandIns keeps lost fixes and pushes among the cases, so that every rate counts them as unknown.
// A stand-in has no commit, and its site is in no file.
func addStandIns(ctx context.Context, s *store.Store, cases *manifest.Population, lost manifest.Population) (err error) {
	batch := s.Batch()
	for _, p := range lost.Positives {
		ecosystem := p.Labels[0].Scope.Ecosystem
		p.Labels = slices.Clone(p.Labels)
		for i := range p.Labels {
			p.Labels[i].Sites = []scoring.Site{{Function: "<unknown>"}}
		}
		if p.Vulnerable, err = store.Add(batch, manifest.Case{Repository: p.Repository, Ecosystem: ecosystem}); err != nil {
			return err
		}
		candidate := manifest.Candidate{ID: p.ID, Advisories: bareAdvisories(p.Advisories), Repository: p.Repository, Commit: p.Commit, FixedOn: p.FixedOn, Ecosystem: ecosystem}
		if p.Candidate, err = store.Add(batch, candidate); err != nil {
			return err
		}
		p.Fixed = p.Vulnerable
		cases.Positives = append(cases.Positives, p)
	}
	for _, o := range lost.Ordinary {
		if o.Case, err = store.Add(batch, manifest.Case{Repository: o.Repository, Ecosystem: o.Ecosystem}); err != nil {
			return err
		}
		cases.Ordinary = append(cases.Ordinary, o)
	}
	sortCases(cases)
	return batch.Commit(ctx)
}

func sortByID(exclusions []manifest.Exclusion) {
	slices.SortFunc(exclusions, func(a, b manifest.Exclusion) int { return cmp.Compare(a.ID, b.ID) })
}
