package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/suite"
	"github.com/assaybench/assay/scoring"
)

// describe returns the counts of a suite that its manual gives.
func describe(lock suite.Lock) string {
	ecosystems, scopes, families, years := map[string]int{}, map[string]int{}, map[string]int{}, map[string]int{}
	stated, named := map[string]int{}, map[string]int{}
	short := 0
	for _, r := range lock.Repositories {
		short += min(len(r.Short), 1)
		for _, f := range r.Fixes {
			ecosystems[string(f.Ecosystem)]++
			scopes[scoring.Scope{Family: f.Families[0], Ecosystem: f.Ecosystem}.String()]++
			named[f.FixFrom]++
			families[f.FamilyFrom]++
			year, _, _ := strings.Cut(string(f.FixedOn), "-")
			years[year]++
			stated[cmp.Or(strings.Join(f.StatedBy, "+"), "none")]++
		}
	}
	fixes, pushes := lock.Counts()
	return fmt.Sprintf("%s: %d fixes and %d pushes in %d repositories, of which %d are short of pushes; %s\n",
		lock.Title(), fixes, pushes, len(lock.Repositories), short, lock.Population) +
		tally("ecosystems", ecosystems) + tally("scopes", scopes) + tally("fixed in", years) +
		tally("fixes from", named) + tally("families from", families) + tally("stated lines from", stated)
}

func tally(heading string, counts map[string]int) string {
	var parts []string
	for _, name := range slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }) {
		parts = append(parts, fmt.Sprintf("%s: %d", name, counts[name]))
	}
	return fmt.Sprintf("  %s\n    %s\n", heading, strings.Join(parts, ", "))
}
