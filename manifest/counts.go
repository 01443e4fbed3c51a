package manifest

import (
	"fmt"
	"slices"

	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/scoring"
)

// What a full population has at least. Anything less is a pilot.
const (
	fullPositives  = 40
	fullFamilies   = 2
	fullEcosystems = 2
)

// Counts describe a population without naming anything in it.
type Counts struct {
	// Positives counts each fix once, however many scopes it is verified for.
	Positives int                       `json:"positives"`
	Scopes    []ScopeCount              `json:"scopes"`
	Ordinary  map[scoring.Ecosystem]int `json:"ordinary"`
	Excluded  map[Reason]int            `json:"excluded"`
	// Ecosystems are those that the population's [Policy] needs. None means Python and JavaScript, for ever.
	Ecosystems []scoring.Ecosystem `json:"ecosystems,omitempty"`
}

// A ScopeCount is the number of pairs verified for one scope.
type ScopeCount struct {
	Scope scoring.Scope `json:"scope"`
	Pairs int           `json:"pairs"`
}

// Counts returns the counts of the population.
func (p Population) Counts() Counts {
	counts := Counts{Positives: len(p.Positives), Ordinary: map[scoring.Ecosystem]int{}, Excluded: map[Reason]int{}, Ecosystems: slices.Clone(p.Ecosystems)}
	pairs := map[scoring.Scope]int{}
	for _, positive := range p.Positives {
		for _, label := range positive.Labels {
			pairs[label.Scope]++
		}
	}
	for scope, n := range pairs {
		counts.Scopes = append(counts.Scopes, ScopeCount{scope, n})
	}
	slices.SortFunc(counts.Scopes, func(a, b ScopeCount) int { return a.Scope.Compare(b.Scope) })
	for _, push := range p.Ordinary {
		counts.Ordinary[push.Ecosystem]++
	}
	for _, exclusion := range p.Excluded {
		counts.Excluded[exclusion.Reason]++
	}
	return counts
}

// Pairs returns the number of pairs verified for scope.
func (c Counts) Pairs(scope scoring.Scope) int {
	for _, count := range c.Scopes {
		if count.Scope == scope {
			return count.Pairs
		}
	}
	return 0
}

// Shortfalls says why the population is only a pilot. It is empty for a full population.
func (c Counts) Shortfalls() []string {
	families := map[scoring.Family]bool{}
	ecosystems := map[scoring.Ecosystem]bool{}
	for _, count := range c.Scopes {
		families[count.Scope.Family] = true
		ecosystems[count.Scope.Ecosystem] = true
	}
	var shortfalls []string
	if c.Positives < fullPositives {
		shortfalls = append(shortfalls, fmt.Sprintf("%s of the %d needed", plain.Count(c.Positives, "positive"), fullPositives))
	}
	if len(families) < fullFamilies {
		shortfalls = append(shortfalls, fmt.Sprintf("fewer than %d families", fullFamilies))
	}
	needed := []scoring.Ecosystem{scoring.Python, scoring.JavaScript}
	if len(c.Ecosystems) > 0 {
		needed = slices.Compact(slices.Sorted(slices.Values(c.Ecosystems)))
	}
	if len(needed) < fullEcosystems {
		shortfalls = append(shortfalls, fmt.Sprintf("its policy names fewer than %d ecosystems", fullEcosystems))
	}
	for _, ecosystem := range needed {
		if !ecosystems[ecosystem] {
			shortfalls = append(shortfalls, "no "+string(ecosystem)+" cases")
		}
	}
	return shortfalls
}

// Repository returns the population's record of a repository, or one with only the id if it has none.
func (p Population) Repository(id RepositoryID) Repository {
	for _, repository := range p.Repositories {
		if repository.ID == id {
			return repository
		}
	}
	return Repository{ID: id}
}
