package population_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/scoring"
)

// A shape is what can be measured of a fresh diff without reading its code.
type shape map[string]int

func shapeOf(t *testing.T, c manifest.Case) shape {
	var starts, lengths []int
	lines := 0
	for _, cut := range c.Cuts {
		for _, run := range cut.Lines {
			starts, lengths, lines = append(starts, run.Start), append(lengths, run.End-run.Start+1), lines+run.End-run.Start+1
		}
	}
	if lines == 0 {
		t.Fatalf("a case of %s at %s has an empty diff", c.Repository, c.Head.Commit)
	}
	return shape{
		"lines": lines, "files": len(c.Cuts), "hunks": len(starts), "first line": slices.Min(starts),
		"longest hunk": slices.Max(lengths), "shortest hunk": slices.Min(lengths),
	}
}

// Each rule flags all of a diff that is above, or not above, a threshold. Every threshold is tried.
func TestNoRuleOnTheShapeOfAFreshDiffFindsRealFixes(t *testing.T) {
	mirrors, fixes := realFixes(t, "corpus/cases.tsv")
	w := newWorld(t)
	w.builder.Mirrors, w.policy = mirrors, population.DefaultDrawPolicy()
	var advisories []manifest.Advisory
	for _, fix := range fixes {
		mirrorOrSkip(t, mirrors, fix.Repository)
		advisories = append(advisories, manifest.Advisory{ID: fix.Commit, CWEs: []scoring.CWE{22}, Fixes: []manifest.Fix{fix}})
	}
	draft := w.draft(advisories...)
	var vulnerable, fixed, ordinary []shape
	for _, positive := range draft.Positives {
		vulnerable, fixed = append(vulnerable, shapeOf(t, stored(w, positive.Vulnerable))), append(fixed, shapeOf(t, stored(w, positive.Fixed)))
	}
	for _, push := range draft.Ordinary {
		ordinary = append(ordinary, shapeOf(t, stored(w, push.Case)))
	}
	if t.Logf("%d pairs, %d ordinary pushes", len(vulnerable), len(ordinary)); len(vulnerable) < len(fixes)/2 {
		t.Fatalf("too few of the %d fixes were kept", len(fixes))
	}
	percent := func(n int, holds func(i int) bool) float64 {
		held := 0.0
		for i := range n {
			if holds(i) {
				held++
			}
		}
		return 100 * held / float64(n)
	}
	for _, measure := range slices.Sorted(maps.Keys(vulnerable[0])) {
		var lead, pairCorrect float64
		for _, threshold := range slices.Concat(vulnerable, fixed, ordinary) {
			for _, above := range []bool{true, false} {
				flags := func(s shape) bool { return s[measure] > threshold[measure] == above }
				recall := percent(len(vulnerable), func(i int) bool { return flags(vulnerable[i]) })
				lead = max(lead, recall-percent(len(ordinary), func(i int) bool { return flags(ordinary[i]) }))
				pairCorrect = max(pairCorrect, percent(len(vulnerable), func(i int) bool {
					return flags(vulnerable[i]) && (!flags(fixed[i]) || len(draft.Positives[i].Labels[0].FixedSites) == 0)
				}))
			}
		}
		if t.Logf("%s: recall leads false alarms by %.0f points at most, and %.1f%% at most are pair-correct", measure, lead, pairCorrect); lead > 20 || pairCorrect > 10 {
			t.Errorf("a rule on a diff's %s gives the answer away", measure)
		}
	}
}
