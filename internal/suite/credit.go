package suite

import (
	"cmp"
	"slices"

	"github.com/assaybench/assay/manifest"
)

// Record returns what a registration keeps of a suite whose part it runs.
func (l Lock) Record(filter manifest.SuiteFilter, part manifest.Population) manifest.Suite {
	filter.Ecosystems, filter.Families = sortedSet(filter.Ecosystems), sortedSet(filter.Families)
	record := manifest.Suite{Name: l.Name, Edition: l.Edition, Population: l.Population, Filter: filter}
	record.Fixes, record.Pushes = l.Counts()
	chosen := map[string]bool{}
	for _, positive := range part.Positives {
		chosen[positive.ID] = true
	}
	sources := slices.Clone(l.Sources)
	for _, implied := range []Source{{ID: ModelLabelled, Credit: "a model, from the advisory and the diff"}, {Credit: "the advisories of the suite's maker"}} {
		if !slices.ContainsFunc(sources, func(s Source) bool { return s.ID == implied.ID }) {
			sources = append(sources, implied)
		}
	}
	for _, source := range sources {
		credit := manifest.SuiteSource{ID: source.ID, Credit: source.Credit, Repository: source.Repository, Commit: source.Commit, Licence: source.Licence}
		for _, r := range l.Repositories {
			for _, fix := range r.Fixes {
				add := func(ids *[]string, gave bool) {
					if gave && chosen[fix.ID] {
						*ids = append(*ids, fix.ID)
					}
				}
				add(&credit.Fixes, fix.FixFrom == source.ID)
				add(&credit.Families, fix.FamilyFrom == source.ID)
				add(&credit.Lines, len(fix.Stated) > 0 && (slices.Contains(fix.StatedBy, source.ID) || len(fix.StatedBy) == 0 && source.ID == ""))
			}
		}
		if len(credit.Fixes)+len(credit.Families)+len(credit.Lines) > 0 {
			record.Sources = append(record.Sources, credit)
		}
	}
	return record
}

// Credit says in a lock where its labels came from, as the record of the suite that it is a part of does.
func (l *Lock) Credit(record manifest.Suite) {
	for _, source := range record.Sources {
		if source.ID == "" {
			continue
		}
		l.Sources = append(l.Sources, Source{source.ID, source.Credit, source.Repository, source.Commit, source.Licence})
		for fix := range l.fixes {
			if slices.Contains(source.Fixes, fix.ID) {
				fix.FixFrom = source.ID
			}
			if slices.Contains(source.Families, fix.ID) {
				fix.FamilyFrom = source.ID
			}
			if slices.Contains(source.Lines, fix.ID) {
				fix.StatedBy = append(fix.StatedBy, source.ID)
			}
		}
	}
}

// CreditStated names in a lock the data sets whose stated places the advisories carried.
func (l *Lock) CreditStated(origin manifest.Sourcing) {
	statedBy := map[string][]string{}
	for _, advisory := range origin.Advisories {
		for _, place := range advisory.Stated {
			if place.Source != "" {
				statedBy[advisory.ID] = append(statedBy[advisory.ID], place.Source)
			}
		}
	}
	for fix := range l.fixes {
		for _, id := range fix.advisories() {
			if len(fix.Stated) > 0 {
				fix.StatedBy = sortedSet(append(fix.StatedBy, statedBy[id]...))
			}
		}
		for _, id := range fix.StatedBy {
			l.Sources = append(l.Sources, Source{ID: id, Credit: id})
		}
	}
	slices.SortFunc(l.Sources, func(a, b Source) int { return cmp.Compare(a.ID, b.ID) })
	l.Sources = slices.Compact(l.Sources)
}

func (l Lock) fixes(yield func(*Fix) bool) {
	for _, r := range l.Repositories {
		for i := range r.Fixes {
			if !yield(&r.Fixes[i]) {
				return
			}
		}
	}
}
