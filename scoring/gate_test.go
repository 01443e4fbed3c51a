package scoring_test

import (
	"math"
	"strings"
	"testing"

	"github.com/assaybench/assay/scoring"
)

func gate(t testing.TB, m scoring.Measure, threshold string) scoring.Gate {
	return scoring.Gate{Measure: m, Threshold: ratio(t, threshold)}
}

func bar(gates ...scoring.Gate) scoring.Bar { return scoring.Bar{Scope: sqlPython, Gates: gates} }

func TestGatesAreExact(t *testing.T) {
	point := func(g scoring.Gate) scoring.Gate { g.PointEstimate = true; return g }
	// The lower limit of 35/35 is 35 ÷ (35+z²). These two thresholds straddle it, and are one float64.
	below, above := gate(t, scoring.Recall, "0.901099007675595965"), gate(t, scoring.Recall, "0.901099007675595966")
	for name, tc := range map[string]struct {
		gate scoring.Gate
		rate scoring.Rate
		want bool
	}{
		"just below the limit":        {below, rate(35, 35), true},
		"just above the limit":        {above, rate(35, 35), false},
		"the limit, not the estimate": {gate(t, scoring.Recall, "0.9"), rate(38, 40), false},
		"estimate at the floor":       {point(gate(t, scoring.Recall, "0.95")), rate(38, 40), true},
		"estimate under the floor":    {point(gate(t, scoring.Recall, "0.951")), rate(38, 40), false},
		"estimate at the ceiling":     {point(gate(t, scoring.FalseAlarms, "1/3")), rate(1, 3), true},
		"unknown pairs are misses":    {gate(t, scoring.Recall, "0.9"), scoring.Rate{Count: 35, Of: 36, Unknown: 1}, false},
		"no alarms":                   {gate(t, scoring.FalseAlarms, "0.05"), rate(0, 73), true},
		"unknown pushes are alarms":   {gate(t, scoring.FalseAlarms, "0.05"), scoring.Rate{Of: 73, Unknown: 1}, false},
		"rolls are not cases":         {gate(t, scoring.Recall, "0.9"), scoring.Rate{Count: 102, Of: 34, Rolls: 3}, false},
		"a lower limit of 1":          {gate(t, scoring.Recall, "1"), rate(1000, 1000), false},
		"an upper limit of 0":         {gate(t, scoring.FalseAlarms, "0"), rate(0, 1000), false},
		"a lower limit of 0":          {gate(t, scoring.Recall, "0"), rate(0, 3), true},
		"nothing measured":            {gate(t, scoring.FalseAlarms, "1"), scoring.Rate{Of: 9, Unknown: 9}, false},
		"no threshold":                {scoring.Gate{Measure: scoring.Recall}, rate(9, 9), false},
	} {
		equal(t, name, tc.want, tc.gate.Passes(tc.rate))
	}
}

func TestCountsAloneProveFeasibility(t *testing.T) {
	for threshold, fewest := range map[string]int{"0.5": 4, "0.8": 16, "0.9": 35, "0.95": 73} {
		b := bar(gate(t, scoring.Recall, threshold))
		short := b.Feasibility(fewest-1, 0)
		equal(t, threshold, []bool{false, false, true}, []bool{short.Feasible, short.Gates[0].Reachable, b.Feasibility(fewest, 0).Feasible})
		equal(t, threshold+" more pairs", [2]int{1, fewest}, [2]int{short.MorePairs, b.Feasibility(0, 9999).Gates[0].MorePairs})
	}
	for threshold, fewest := range map[string]int{"0.05": 73, "0.01": 381} {
		equal(t, threshold+" more pushes", fewest-20, bar(gate(t, scoring.FalseAlarms, threshold)).Feasibility(9999, 20).MorePushes)
	}
}

func TestChanceOfPassing(t *testing.T) {
	near(t, "35 pairs", 0.166083, gate(t, scoring.Recall, "0.9").Chance(35, 0, scoring.Quality{Recall: 0.95}), 5e-7)
	near(t, "100 pairs", 0.435981, gate(t, scoring.Recall, "0.9").Chance(100, 0, scoring.Quality{Recall: 0.95}), 5e-7)
	near(t, "40 pairs", 0.703249, gate(t, scoring.Recall, "0.5").Chance(40, 0, scoring.Quality{Recall: 0.7}), 5e-7)
	near(t, "too few pairs", 0, gate(t, scoring.Recall, "0.9").Chance(34, 0, scoring.Quality{Recall: 1}), 0)
	if chance := gate(t, scoring.Recall, "0.5").Chance(40, 0, scoring.Quality{Recall: 95}); !math.IsNaN(chance) {
		t.Errorf("a recall of 95 has chance %v", chance)
	}
}

func TestAnyFailedGateFailsTheBarByName(t *testing.T) {
	b := bar(gate(t, scoring.Recall, "0.5"), gate(t, scoring.FalseAlarms, "0.05"), gate(t, scoring.Precision, "0.5"))
	s := scoring.ScopeScore{Scope: sqlPython, Recall: rate(38, 40), FalseAlarms: rate(1, 800), Precision: rate(38, 39)}
	equal(t, "met", scoring.Verdict{Scope: sqlPython, Outcome: scoring.Met}, b.Judge(s))
	s.FalseAlarms, s.Precision = rate(30, 800), scoring.Rate{}
	equal(t, "failed", scoring.Verdict{
		Scope: sqlPython, Outcome: scoring.Failed, FailedGates: []scoring.Measure{scoring.FalseAlarms, scoring.Precision},
		Reasons: []string{"false_alarms upper limit ≤ 0.05 is not met by 30/800", "precision lower limit ≥ 0.5 is not met by NOT_MEASURED"},
	}, b.Judge(s))
}

func TestAThinScopeIsInsufficient(t *testing.T) {
	flawless := scoring.ScopeScore{Scope: sqlPython, Recall: rate(30, 30), FalseAlarms: rate(0, 600)}
	with := func(alter func(*scoring.Bar)) scoring.Bar {
		b := bar(gate(t, scoring.Recall, "0.5"))
		alter(&b)
		return b
	}
	for want, b := range map[string]scoring.Bar{
		"needs 35 or more pairs":            bar(gate(t, scoring.Recall, "0.9")),
		"cannot be reached":                 bar(gate(t, scoring.Recall, "1")),
		"has no gate":                       bar(),
		"unknown measure":                   bar(gate(t, "f1", "0.5")),
		"size needs 31 or more pairs":       with(func(b *scoring.Bar) { b.MinPairs = 31 }),
		"needs 601 or more ordinary pushes": with(func(b *scoring.Bar) { b.MinPushes = 601 }),
		"0.3 wide needs 39 or more pairs":   with(func(b *scoring.Bar) { b.MaxWidth = ratio(t, "0.3") }),
		"must be above 0":                   with(func(b *scoring.Bar) { b.MaxWidth = ratio(t, "0") }),
		"the score is for":                  with(func(b *scoring.Bar) { b.Scope = xssPython }),
	} {
		if v := b.Judge(flawless); v.Outcome != scoring.Insufficient || !strings.Contains(strings.Join(v.Reasons, "\n"), want) {
			t.Errorf("got %s for %q, want insufficient for %q", v.Outcome, v.Reasons, want)
		}
	}
	atTheEdge := with(func(b *scoring.Bar) { b.MinPairs, b.MinPushes, b.MaxWidth = 30, 600, ratio(t, "0.34") })
	equal(t, "at the edge", scoring.Met, atTheEdge.Judge(flawless).Outcome)
}
