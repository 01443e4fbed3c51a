package population

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// sourcingRules tells a sourcing made today from one of the first release, which has none.
const sourcingRules = 2

// Source follows advisories into git history, and proposes each usable fix as a candidate.
//
// A repository's tip is pinned the first time it is sourced under a policy. What a better
// mirror or network could cure, such as a missing repository, is tried again on the next call.
// Repositories on hosts under .invalid are synthetic, and cannot be mixed with real ones.
func (b *Builder) Source(ctx context.Context, policy manifest.DrawPolicy, vocabulary scoring.Vocabulary, advisories []manifest.Advisory) (store.Ref[manifest.Sourcing], error) {
	var none store.Ref[manifest.Sourcing]
	advisories, err := canonicalAdvisories(advisories)
	if err := errors.Join(err, b.check(), checkPolicy(policy)); err != nil {
		return none, err
	}
	sourcing := manifest.Sourcing{Rules: sourcingRules, Policy: policy, Advisories: advisories}
	if sourcing.Synthetic, err = allSynthetic(advisories); err != nil {
		return none, err
	}
	var usable []manifest.Advisory
	for _, advisory := range advisories {
		if o := screen(advisory); o != nil {
			sourcing.Excluded = append(sourcing.Excluded, o.exclusion(advisory.ID))
		} else {
			usable = append(usable, advisory)
		}
	}
	surveys := planSurveys(usable, currentNames(advisories))
	err = b.inParallel(ctx, "sourcing", len(surveys), func(ctx context.Context, i int) error {
		return b.survey(ctx, policy, surveys[i])
	})
	if err != nil {
		return none, err
	}
	for _, s := range surveys {
		if s.repository.Tip != "" {
			sourcing.Repositories = append(sourcing.Repositories, s.repository)
		}
	}
	leads := followLeads(usable, surveys)
	if err := b.joinParts(ctx, leads); err != nil {
		return none, err
	}
	candidates, excluded := propose(leads, vocabulary)
	if err := b.placeStated(ctx, candidates, sourcing.Repositories); err != nil {
		return none, err
	}
	sourcing.Excluded = sortExclusions(append(sourcing.Excluded, excluded...))
	batch := b.Store.Batch()
	for _, candidate := range candidates {
		ref, err := store.Add(batch, candidate)
		if err != nil {
			return none, fmt.Errorf("candidate %s: %w", candidate.ID, err)
		}
		sourcing.Candidates = append(sourcing.Candidates, ref)
	}
	ref, err := store.Add(batch, sourcing)
	if err != nil {
		return none, err
	}
	return ref, batch.Commit(ctx)
}

// canonicalAdvisories returns a copy in which nothing depends on the order of the input.
func canonicalAdvisories(advisories []manifest.Advisory) ([]manifest.Advisory, error) {
	byID := map[string]manifest.Advisory{}
	for _, a := range advisories {
		if a.ID == "" {
			return nil, errors.New("an advisory has no id")
		}
		a.Aliases, a.CWEs, a.Families, a.Fixes = sortedSet(a.Aliases), sortedSet(a.CWEs), sortedSet(a.Families), slices.Clone(a.Fixes)
		for i := range a.Fixes {
			a.Fixes[i].FormerNames = sortedSet(a.Fixes[i].FormerNames)
		}
		slices.SortFunc(a.Fixes, compareFixes)
		a.Stated = slices.Compact(slices.SortedFunc(slices.Values(a.Stated), compareStated))
		a.Fixes = append([]manifest.Fix(nil), slices.CompactFunc(a.Fixes, func(x, y manifest.Fix) bool { return compareFixes(x, y) == 0 })...)
		if other, repeated := byID[a.ID]; repeated && !sameAdvisory(a, other) {
			return nil, fmt.Errorf("two different advisories have the id %q; read them together with ReadAdvisories, which joins them", a.ID)
		}
		byID[a.ID] = a
	}
	return slices.SortedFunc(maps.Values(byID), func(x, y manifest.Advisory) int { return cmp.Compare(x.ID, y.ID) }), nil
}

func compareFixes(a, b manifest.Fix) int {
	return cmp.Or(
		cmp.Compare(a.Repository, b.Repository), cmp.Compare(a.Commit, b.Commit), slices.Compare(a.FormerNames, b.FormerNames),
		count(a.FromVersion)-count(b.FromVersion), count(b.Part)-count(a.Part),
	)
}

func compareStated(a, b manifest.StatedPlace) int {
	return cmp.Or(
		cmp.Compare(a.Source, b.Source), cmp.Compare(a.Package, b.Package), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line),
		cmp.Compare(a.EndLine, b.EndLine), cmp.Compare(a.Function, b.Function), cmp.Compare(a.Text, b.Text), cmp.Compare(a.Commit, b.Commit),
	)
}

func sameAdvisory(a, b manifest.Advisory) bool {
	first, err1 := json.Marshal(a)
	second, err2 := json.Marshal(b)
	return err1 == nil && err2 == nil && bytes.Equal(first, second)
}

func sortedSet[T cmp.Ordered](items []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

func allSynthetic(advisories []manifest.Advisory) (bool, error) {
	example := map[bool]manifest.RepositoryID{}
	for _, advisory := range advisories {
		for _, fix := range advisory.Fixes {
			example[isSynthetic(fix.Repository)] = fix.Repository
		}
	}
	if len(example) > 1 {
		return false, fmt.Errorf("%s is synthetic and %s is real; they are never pooled, so source them apart", example[true], example[false])
	}
	return example[true] != "", nil
}

// screen returns why an advisory is of no use, if that is clear without its repository.
func screen(advisory manifest.Advisory) *obstacle {
	switch {
	case advisory.Withdrawn:
		return excludef(manifest.AdvisoryWithdrawn, "its publisher withdrew it")
	case advisory.Ecosystem != "" && lang.Of(advisory.Ecosystem) == nil:
		return excludef(manifest.UnsupportedEcosystem, "%s is not scored", advisory.Ecosystem)
	case len(advisory.Fixes) == 0:
		return excludef(manifest.NoFixCommit, "it names no fix commit")
	case !slices.ContainsFunc(advisory.Fixes, func(fix manifest.Fix) bool { return !fix.FromVersion }):
		return excludef(manifest.ReleaseCommit, "it names only the commit of the fixed version; a table can supply the fix")
	}
	return nil
}

// currentNames maps each name that the advisories give a repository to the one it is known by.
func currentNames(advisories []manifest.Advisory) map[manifest.RepositoryID]manifest.RepositoryID {
	successor := map[manifest.RepositoryID]manifest.RepositoryID{}
	latest := func(name manifest.RepositoryID) manifest.RepositoryID {
		for successor[name] != "" {
			name = successor[name]
		}
		return name
	}
	current := map[manifest.RepositoryID]manifest.RepositoryID{}
	for _, advisory := range advisories {
		for _, fix := range advisory.Fixes {
			current[fix.Repository] = ""
			for _, former := range fix.FormerNames {
				current[former] = ""
				if from, to := latest(former), latest(fix.Repository); from != to {
					successor[from] = to
				}
			}
		}
	}
	for name := range current {
		current[name] = latest(name)
	}
	return current
}

// planSurveys returns, in order of name, what must be looked up in each repository.
func planSurveys(advisories []manifest.Advisory, current map[manifest.RepositoryID]manifest.RepositoryID) []*survey {
	byName := map[manifest.RepositoryID]*survey{}
	for _, advisory := range advisories {
		for _, fix := range advisory.Fixes {
			name := current[fix.Repository]
			if byName[name] == nil {
				byName[name] = &survey{repository: manifest.Repository{ID: name}, fixes: map[string]fixRecord{}}
			}
			byName[name].fixes[fix.Commit] = fixRecord{}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(current)) {
		if s := byName[current[name]]; s != nil && name != current[name] {
			s.repository.FormerNames = append(s.repository.FormerNames, name)
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *survey) int { return cmp.Compare(a.repository.ID, b.repository.ID) })
}
