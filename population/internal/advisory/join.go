package advisory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// join makes one advisory of the statements that share an id or alias, in any case.
func join(statements []statement) ([]manifest.Advisory, error) {
	if err := checkRowNumbers(statements); err != nil {
		return nil, err
	}
	var advisories []manifest.Advisory
	for _, group := range groupByName(latest(statements)) {
		advisory, err := merge(group)
		if err != nil {
			return nil, err
		}
		advisories = append(advisories, advisory)
	}
	slices.SortFunc(advisories, func(a, b manifest.Advisory) int { return cmp.Compare(a.ID, b.ID) })
	return advisories, nil
}

// checkRowNumbers stops two tables that each count their rows from being joined on those counts.
func checkRowNumbers(statements []statement) error {
	first := map[string]statement{}
	for _, s := range statements {
		if !s.isRow() || !isNumber(s.ID) {
			continue
		}
		if other, seen := first[s.ID]; seen && other.table != s.table {
			return fmt.Errorf("%s: the id %s is also at %s, and a bare number cannot join two tables; give each a prefix", s.place, s.ID, other.place)
		}
		first[s.ID] = s
	}
	return nil
}

// latest drops the records that a later version of the same record replaces.
func latest(statements []statement) []statement {
	newest := map[string]time.Time{}
	for _, s := range statements {
		if s.modified.After(newest[s.ID]) {
			newest[s.ID] = s.modified
		}
	}
	return slices.DeleteFunc(statements, func(s statement) bool { return s.versioned && s.modified.Before(newest[s.ID]) })
}

func (s statement) names() []string { return append([]string{s.ID}, s.Aliases...) }

func groupByName(statements []statement) [][]statement {
	bearers := map[string][]int{}
	for i, s := range statements {
		for _, name := range s.names() {
			bearers[strings.ToLower(name)] = append(bearers[strings.ToLower(name)], i)
		}
	}
	var groups [][]statement
	placed := make([]bool, len(statements))
	for start := range statements {
		var group []statement
		for queue := []int{start}; len(queue) > 0; queue = queue[1:] {
			if placed[queue[0]] {
				continue
			}
			placed[queue[0]] = true
			group = append(group, statements[queue[0]])
			for _, name := range statements[queue[0]].names() {
				queue = append(queue, bearers[strings.ToLower(name)]...)
				delete(bearers, strings.ToLower(name))
			}
		}
		if group != nil {
			groups = append(groups, group)
		}
	}
	return groups
}

func merge(group []statement) (manifest.Advisory, error) {
	slices.SortStableFunc(group, func(a, b statement) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Summary, b.Summary), cmp.Compare(a.Details, b.Details))
	})
	rows := filter(group, statement.isRow)
	records := filter(group, func(s statement) bool { return !s.isRow() })
	// Databases withdraw duplicates, so one record that stands keeps the advisory standing.
	withdrawn := map[string]bool{}
	for _, s := range records {
		withdrawn[s.ID] = withdrawn[s.ID] || s.Withdrawn
	}
	if standing := filter(records, func(s statement) bool { return !withdrawn[s.ID] }); len(standing) > 0 {
		records = standing
	}
	sources := slices.Concat(records, rows)
	merged := manifest.Advisory{ID: sources[0].ID, Withdrawn: withdrawn[sources[0].ID], CWEs: []scoring.CWE{}}
	for _, s := range sources {
		merged.Summary, merged.Details = cmp.Or(merged.Summary, s.Summary), cmp.Or(merged.Details, s.Details)
		merged.CWEs, merged.Families = append(merged.CWEs, s.CWEs...), append(merged.Families, s.Families...)
	}
	merged.CWEs, merged.Families = sortedSet(merged.CWEs), sortedSet(merged.Families)
	merged.Aliases, merged.Stated = aliases(merged.ID, group), statedPlaces(sources)
	if named := namedEcosystems(rows); len(named) > 0 {
		merged.Ecosystem = settleEcosystem(named)
	} else {
		merged.Ecosystem = settleEcosystem(namedEcosystems(records))
	}
	var err error
	merged.Fixes, err = mergeFixes(records, rows)
	return merged, err
}

func statedPlaces(statements []statement) (places []manifest.StatedPlace) {
	exact := map[string]bool{} // by source
	for _, s := range statements {
		for _, place := range s.Stated {
			places, exact[place.Source] = append(places, place), true
		}
	}
	for _, s := range statements {
		for _, place := range s.spareStated {
			if !exact[place.Source] {
				places = append(places, place)
			}
		}
	}
	slices.SortFunc(places, compareStated)
	return slices.Compact(places)
}

// aliases lists every name but id once. Of spellings that differ in case, it keeps the first in order.
func aliases(id string, statements []statement) []string {
	var names []string
	for _, s := range statements {
		names = append(names, s.names()...)
	}
	var distinct []string
	seen := map[string]bool{strings.ToLower(id): true}
	for _, name := range sortedSet(names) {
		if key := strings.ToLower(name); !seen[key] {
			seen[key], distinct = true, append(distinct, name)
		}
	}
	return distinct
}

func namedEcosystems(statements []statement) []scoring.Ecosystem {
	var named []scoring.Ecosystem
	for _, s := range statements {
		if s.Ecosystem != "" {
			named = append(named, s.Ecosystem)
		}
	}
	return named
}

func filter(statements []statement, keep func(statement) bool) []statement {
	return slices.DeleteFunc(slices.Clone(statements), func(s statement) bool { return !keep(s) })
}

func sortedSet[T cmp.Ordered](values []T) []T {
	slices.Sort(values)
	return slices.Compact(values)
}
