package suite_test

import (
	"testing"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/suite"
	"github.com/assaybench/assay/manifest"
)

// traits counts what the manual promises of a suite.
func traits(lock suite.Lock) map[string]int {
	counts := map[string]int{}
	whole := must(lock.Select(manifest.SuiteFilter{}))
	for _, fix := range whole.Positives {
		counts["fixes"]++
		counts[string(fix.Labels[0].Scope.Ecosystem)]++
		if len(fix.Stated) > 0 {
			counts["fixes with stated lines"]++
		}
		if fix.FixedOn >= "2025" {
			counts["fixes since 2025"]++
		}
	}
	for _, scope := range whole.Counts().Scopes {
		if scope.Pairs >= 30 {
			counts["scopes with 30 pairs"]++
		}
	}
	pushes := len(whole.Ordinary)
	for _, short := range whole.ShortHistories {
		pushes += short.Wanted - short.Drawn
	}
	counts["pushes a fix, where history allows"] = pushes / len(whole.Positives)
	return counts
}

func TestTheShippedSuitesAreAsLargeAsPromised(t *testing.T) {
	for name, least := range map[string]map[string]int{
		"quick": {"fixes": 100, "python": 1, "javascript": 1, "go": 1, "java": 1},
		"full": {
			"fixes": 600, "pushes a fix, where history allows": 20, "python": 100, "javascript": 100, "go": 100, "java": 50,
			"scopes with 30 pairs": 8, "fixes with stated lines": 200, "fixes since 2025": 60,
		},
	} {
		t.Run(name, func(t *testing.T) {
			lock, err := suite.Open(name)
			if err != nil {
				t.Fatal(err)
			}
			has := traits(lock)
			for trait, want := range least {
				if has[trait] < want {
					t.Errorf("%s: %d, want %d or more", trait, has[trait], want)
				}
			}
		})
	}
	if listed := must(assay.Suites()); len(listed) != len(must(suite.Shipped())) {
		t.Errorf("only these are listed: %v", listed)
	}
}
