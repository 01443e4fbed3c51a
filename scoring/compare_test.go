package scoring_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/assaybench/assay/scoring"
)

func compared(t *testing.T, before, after scoring.Scorecard) scoring.ScopeComparison {
	t.Helper()
	c, err := scoring.Compare(before, after)
	if err != nil {
		t.Fatal(err)
	}
	return c.Scopes[0]
}

func shifted(t *testing.T, gained, lost, unchanged int) scoring.Shift {
	side := func(up, down scoring.Observation) scoring.Scorecard {
		list := slices.Concat(pairs("up", gained, up), pairs("down", lost, down), pairs("same", unchanged, flagged))
		return card(t, scoring.Method{}, scoring.Evidence{Pairs: list})
	}
	return compared(t, side(quiet, flagged), side(flagged, quiet)).Recall
}

func TestMcNemarKnownAnswers(t *testing.T) {
	for _, tc := range []struct {
		gained, lost int
		p            float64
	}{{0, 0, 1}, {5, 0, 0.0625}, {6, 0, 0.03125}, {7, 1, 0.0703125}, {1, 7, 0.0703125}, {12, 5, 0.143463}, {4, 4, 1}} {
		s := shifted(t, tc.gained, tc.lost, 10)
		equal(t, "gained, lost, unchanged", [3]int{tc.gained, tc.lost, 10}, [3]int{len(s.Gained), len(s.Lost), s.Unchanged})
		near(t, fmt.Sprint("p of ", tc), tc.p, s.P(), 5e-7)
	}
}

func TestIntervalForTheDifference(t *testing.T) {
	// With 13 gained and 6 lost of 42: 7/42 ± z·√((19/42 − (7/42)²)/42).
	s := shifted(t, 12, 5, 23)
	near(t, "difference", 0.175, s.Difference(), 1e-12)
	near(t, "low", -0.03040, s.Interval().Low, 5e-5)
	near(t, "high", 0.36374, s.Interval().High, 5e-5)
	if same := shifted(t, 0, 0, 40).Interval(); same.Low >= 0 || same.High <= 0 {
		t.Errorf("no change gives %v", same)
	}
}

func TestCompareAcrossRollsAndUnknowns(t *testing.T) {
	before := card(t, scoring.Method{}, scoring.Evidence{
		Pairs:  []scoring.Pair{pair("a", flagged), pair("b", flagged), pair("c", quiet), pair("d", crashed)},
		Pushes: []scoring.Push{push("x", flagged), push("y", quiet), push("z", quiet)},
	})
	evidence := scoring.Evidence{
		Pairs:  []scoring.Pair{pair("a", flagged, flagged), pair("b", flagged, quiet), pair("c", flagged, flagged), pair("d", quiet, quiet)},
		Pushes: []scoring.Push{push("x", quiet, quiet), push("y", quiet, flagged), push("z", quiet, quiet)},
	}
	c := compared(t, before, card(t, scoring.Method{Rolls: 2}, evidence))
	equal(t, "recall", [][]string{{"c"}, {"b"}, {"d"}}, [][]string{c.Recall.Gained, c.Recall.Lost, c.Recall.Unknown})
	near(t, "difference", 0.5/3, c.Recall.Difference(), 1e-12)
	equal(t, "false alarms", [][]string{{"y"}, {"x"}}, [][]string{c.FalseAlarms.Gained, c.FalseAlarms.Lost})
	equal(t, "pushes unchanged", 1, c.FalseAlarms.Unchanged)
	shipped := compared(t, before, card(t, scoring.Method{Rolls: 2, ShipsAsRolls: true}, evidence))
	equal(t, "lost when shipped as rolls", []string{}, shipped.Recall.Lost)
}

func TestCompareNamesWhatChanged(t *testing.T) {
	evidence := func(pairID, pushID string) scoring.Evidence {
		return scoring.Evidence{Pairs: pairs(pairID, 3, flagged), Pushes: pushes(pushID, 3, quiet)}
	}
	before := card(t, scoring.Method{}, evidence("p", "o"))
	for want, after := range map[string]scoring.Scorecard{
		"attribution": card(t, scoring.Method{Attribution: scoring.OnChangedLine}, evidence("p", "o")),
		"scopes":      card(t, scoring.Method{Scopes: []scoring.Scope{xssPython}}, evidence("p", "o")),
		"pairs":       card(t, scoring.Method{}, evidence("q", "o")),
		"pushes":      card(t, scoring.Method{}, evidence("p", "n")),
	} {
		if _, err := scoring.Compare(before, after); !errors.Is(err, scoring.ErrNotComparable) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal that names the %s", err, want)
		}
	}
}

func TestCombinedDetectors(t *testing.T) {
	contributor := func(observed ...scoring.Observation) (c scoring.Contributor) {
		for i, o := range observed {
			c.Evidence.Pairs = append(c.Evidence.Pairs, pair(fmt.Sprint(i), o))
			c.Evidence.Pushes = append(c.Evidence.Pushes, push(fmt.Sprint(i), o))
		}
		return c
	}
	byOwnRule := saw(scoring.Finding{Rule: "S608", Path: "app.py", Line: 13})
	first := contributor(flagged, flagged, quiet, flagged, quiet, quiet)
	second := contributor(byOwnRule, quiet, quiet, crashed, crashed, byOwnRule)
	second.Method.Vocabulary.Rules = map[string][]scoring.Family{"S608": {"sql-injection"}}
	first.Evidence.Pairs[0].Fixed[0] = saw(sql(112))
	own := card(t, first.Method, first.Evidence)
	for rule, want := range map[scoring.Combination]struct{ flagged, correct int }{scoring.AnyOf: {4, 3}, scoring.AllOf: {1, 1}} {
		c, err := scoring.Combine(rule, first, second)
		if err != nil {
			t.Fatal(err)
		}
		s, wanted := c.Scopes[0], scoring.Rate{Count: want.flagged, Of: 6, Unknown: 1, Rolls: 1}
		equal(t, string(rule), [2]scoring.Rate{wanted, wanted}, [2]scoring.Rate{s.Recall, s.FalseAlarms})
		equal(t, string(rule)+" correct", want.correct, s.PairCorrectness.Count)
		equal(t, string(rule)+" disagreement", rule == scoring.AllOf, s.Pairs[1].Miss == scoring.NotAllAgreed)
	}
	equal(t, "a contributor's own result", own, card(t, first.Method, first.Evidence))

	for want, other := range map[string]scoring.Contributor{
		"pairs":       contributor(flagged),
		"pushes":      {Evidence: scoring.Evidence{Pairs: first.Evidence.Pairs}},
		"rolls":       {Method: scoring.Method{Rolls: 2}, Evidence: first.Evidence},
		"attribution": {Method: scoring.Method{Attribution: scoring.OnChangedLine}, Evidence: first.Evidence},
	} {
		if _, err := scoring.Combine(scoring.AnyOf, first, other); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal that names the %s", err, want)
		}
	}
	if _, err := scoring.Combine("best-of", first, second); err == nil {
		t.Error("an unknown rule was accepted")
	}
}

func TestClusteredIntervals(t *testing.T) {
	// Each repository has twenty pushes, of which so many raise an alarm.
	score := func(alarms ...int) scoring.ScopeScore {
		var evidence scoring.Evidence
		for i, n := range alarms {
			name := fmt.Sprint("repository ", i, " ")
			for _, p := range slices.Concat(pushes(name+"noisy", n, flagged), pushes(name+"clean", 20-n, quiet)) {
				p.Repository = name
				evidence.Pushes = append(evidence.Pushes, p)
			}
		}
		return scoreSQL(t, scoring.Method{}, evidence)
	}
	// Wilson limits worked out apart, with t = 2.26216, 2.22814 and 12.7062 from tables.
	for name, tc := range map[string]struct {
		alarms    []int
		low, high float64
	}{
		"all in one repository, so 9 effective cases": {append(make([]int, 9), 20), 0.01338, 0.47661},
		"spread evenly":    {slices.Repeat([]int{2}, 10), 0.06155, 0.15840},
		"none in eleven":   {make([]int, 11), 0.00000, 0.02207},
		"none in only two": {make([]int, 2), 0.00000, 0.80144},
	} {
		got, ok := score(tc.alarms...).Clustered(scoring.FalseAlarms)
		equal(t, name, true, ok)
		near(t, name+" low", tc.low, got.Low, 1e-5)
		near(t, name+" high", tc.high, got.High, 1e-5)
	}
	if _, ok := score(5).Clustered(scoring.FalseAlarms); ok {
		t.Error("one repository gave an interval")
	}
}

func TestAggregateNamesScopesCountsAndWeights(t *testing.T) {
	c := scoring.Scorecard{Scopes: []scoring.ScopeScore{
		{Scope: sqlScript, Recall: rate(2, 2)},
		{Scope: sqlPython, Recall: rate(30, 30)},
		{Scope: xssPython, Recall: scoring.Rate{Of: 10, Unknown: 2, Rolls: 1}},
	}}
	equal(t, "text", "aggregate recall 75.0% to 80.0%, which authorizes nothing (sql-injection/python 30/30, weight 0.75; "+
		"xss/python 0/10, 2 unknown, weight 0.25; sql-injection/javascript omitted, too few cases)", c.Aggregate(scoring.Recall).String())
	equal(t, "no evidence", "aggregate precision: NOT_MEASURED", c.Aggregate(scoring.Precision).String())
}
