package suite

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// Select returns, in outline, the fixes that pass a filter. Each brings all its repository's pushes in its ecosystem.
// It refuses a filter that names what the suite lacks, or that leaves nothing.
func (l Lock) Select(filter manifest.SuiteFilter) (manifest.Population, error) {
	var ecosystems []scoring.Ecosystem
	var families []scoring.Family
	chosen := map[string]bool{}
	for _, r := range l.Repositories {
		for _, fix := range r.Fixes {
			ecosystems, families = append(ecosystems, fix.Ecosystem), append(families, fix.Families...)
			chosen[fix.ID] = passes(filter.Ecosystems, fix.Ecosystem) && passes(filter.Families, fix.Families...) &&
				(!filter.NoModelLabels || fix.FamilyFrom != ModelLabelled)
		}
	}
	if err := allAmong(filter.Ecosystems, ecosystems); err != nil {
		return manifest.Population{}, fmt.Errorf("%s has no fix in the ecosystem %w", l.Title(), err)
	}
	if err := allAmong(filter.Families, families); err != nil {
		return manifest.Population{}, fmt.Errorf("%s has no fix of the family %w", l.Title(), err)
	}
	part := Keep(l.outline(), func(p manifest.Positive) bool { return chosen[p.ID] })
	if len(part.Positives) == 0 {
		return part, fmt.Errorf("no fix of %s passes all the filters; leave one out", l.Title())
	}
	return part, nil
}

func passes[T comparable](wanted []T, has ...T) bool {
	return len(wanted) == 0 || slices.ContainsFunc(has, func(item T) bool { return slices.Contains(wanted, item) })
}

func allAmong[T ~string](wanted, known []T) error {
	var names []string
	for _, name := range sortedSet(known) {
		names = append(names, string(name))
	}
	for _, name := range wanted {
		if !slices.Contains(known, name) {
			return fmt.Errorf("%q; it has %s", name, strings.Join(names, ", "))
		}
	}
	return nil
}

// Keep returns the part of an outline that some of its fixes need. A part has no exclusions, which are about the whole.
func Keep(whole manifest.Population, wanted func(manifest.Positive) bool) manifest.Population {
	type history struct {
		repository manifest.RepositoryID
		ecosystem  scoring.Ecosystem
	}
	part := whole
	if part.Positives = filter(whole.Positives, wanted); len(part.Positives) == len(whole.Positives) {
		return whole
	}
	histories, repositories := map[history]bool{}, map[manifest.RepositoryID]bool{}
	for _, p := range part.Positives {
		histories[history{p.Repository, p.Labels[0].Scope.Ecosystem}], repositories[p.Repository] = true, true
	}
	part.Ordinary = filter(whole.Ordinary, func(o manifest.Ordinary) bool { return histories[history{o.Repository, o.Ecosystem}] })
	part.ShortHistories = filter(whole.ShortHistories, func(s manifest.ShortHistory) bool { return histories[history{s.Repository, s.Ecosystem}] })
	part.Repositories = filter(whole.Repositories, func(r manifest.Repository) bool { return repositories[r.ID] })
	part.Excluded = nil
	return part
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
