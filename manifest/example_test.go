package manifest_test

import (
	"fmt"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// The counts of a blind manifest say whether a population is full, with no case in sight.
func ExampleCounts_Shortfalls() {
	scope := scoring.Scope{Family: "sql-injection", Ecosystem: scoring.Python}
	counts := manifest.Counts{Positives: 1, Scopes: []manifest.ScopeCount{{Scope: scope, Pairs: 1}}}
	for _, shortfall := range counts.Shortfalls() {
		fmt.Println(shortfall)
	}
	// Output:
	// 1 positive of the 40 needed
	// fewer than 2 families
	// no javascript cases
}
