package scoring_test

import (
	"slices"
	"testing"

	"github.com/assaybench/assay/scoring"
)

// seventeen has ten pairs found in all three rolls and seven found in two.
func seventeen() scoring.Evidence {
	return scoring.Evidence{Pairs: slices.Concat(pairs("always", 10, flagged, flagged, flagged), pairs("mostly", 7, flagged, quiet, flagged))}
}

func TestRollsKnownAnswer(t *testing.T) {
	s := scoreSQL(t, scoring.Method{Rolls: 3}, seventeen())
	equal(t, "one roll", "86.3% [63.4%, 95.8%] (44/51 over 17 cases)", s.OneRoll.String())
	equal(t, "any roll", rate(17, 17), s.AnyRoll)
	equal(t, "all rolls", "58.8% [36.0%, 78.4%] (10/17)", s.AllRolls.String())
	equal(t, "rolls per case", [2]int{3, 2}, [2]int{s.Pairs[0].Hits, s.Pairs[16].Hits})
}

func TestOneRollFeedsGatesUnlessTheDetectorShipsAsRolls(t *testing.T) {
	bar := scoring.Bar{Scope: sqlPython, Gates: []scoring.Gate{{Measure: scoring.Recall, Threshold: ratio(t, "0.8")}}}
	evidence := seventeen()
	evidence.Pushes = slices.Concat(pushes("once", 1, quiet, flagged, crashed), pushes("never", 3, quiet, quiet, quiet))
	evidence.Pairs[10].Fixed[1] = saw(sql(112))

	single := scoreSQL(t, scoring.Method{Rolls: 3}, evidence)
	equal(t, "verdict", scoring.Failed, bar.Judge(single).Outcome)
	equal(t, "false alarms", scoring.Rate{Count: 1, Of: 4, Unknown: 1, Rolls: 3}, single.FalseAlarms)
	equal(t, "raised again in a roll that missed", single.Recall, single.PairCorrectness)

	shipped := scoreSQL(t, scoring.Method{Rolls: 3, ShipsAsRolls: true}, evidence)
	equal(t, "verdict when shipped", scoring.Met, bar.Judge(shipped).Outcome)
	equal(t, "when shipped", []scoring.Rate{rate(1, 4), rate(16, 17), single.Recall},
		[]scoring.Rate{shipped.FalseAlarms, shipped.PairCorrectness, shipped.OneRoll})
}

func TestGroupsAreNeverCombined(t *testing.T) {
	paraphrase := sql(12)
	paraphrase.Rule = "tainted-query"
	rolls := []scoring.Observation{saw(sql(12)), saw(paraphrase), saw(sql(12), sql(13)), saw(sql(14))}
	s := scoreSQL(t, scoring.Method{Rolls: 4}, scoring.Evidence{Pairs: pairs("p", 1, rolls...), Pushes: pushes("o", 1, rolls...)})
	equal(t, "hits, groups, all rolls", [3]int{2, 4, 0}, [3]int{s.Pairs[0].Hits, len(s.Pairs[0].Findings), s.AllRolls.Count})
	equal(t, "noise that differs each time is still noise", 4, s.FalseAlarms.Count)
}

func TestPrecisionOverRollsCountsCases(t *testing.T) {
	evidence := seventeen()
	evidence.Pushes = pushes("o", 2, flagged, quiet, quiet)
	p := scoreSQL(t, scoring.Method{Rolls: 3}, evidence).Precision
	near(t, "precision", 44.0/46, p.Bounds().Low, 1e-12)
	near(t, "lower limit over 46/3 cases", 0.73585, p.Interval().Low, 5e-5)
	evidence.Pushes = pushes("o", 1, flagged, quiet, quiet)
	equal(t, "a whole number of cases", scoring.Rate{Count: 44, Of: 15, Rolls: 3}, scoreSQL(t, scoring.Method{Rolls: 3}, evidence).Precision)
}

func TestSixtyFourRolls(t *testing.T) {
	p := pair("p", slices.Repeat([]scoring.Observation{flagged}, 64)...)
	equal(t, "all rolls", rate(1, 1), scoreSQL(t, scoring.Method{Rolls: 64}, only(p)).AllRolls)
}

func judgment(role scoring.Role, f scoring.Finding, call scoring.Call) scoring.Judgment {
	return scoring.Judgment{Case: "p", Role: role, Scope: sqlPython, Finding: f.Key(), Call: call}
}

func TestJudgmentsDecideTheReason(t *testing.T) {
	type outcome struct {
		Hits, Unknown int
		Basis         scoring.Basis
		Miss          scoring.Miss
	}
	for name, tc := range map[string]struct {
		finding  scoring.Finding
		call     scoring.Call
		required bool
		want     outcome
	}{
		"unjudged":                {sql(12), "", false, outcome{Hits: 1, Basis: scoring.LocationOnly}},
		"confirmed":               {sql(12), scoring.Confirm, false, outcome{Hits: 1, Basis: scoring.Judged}},
		"overturned":              {sql(12), scoring.Overturn, false, outcome{Miss: scoring.Overturned}},
		"credited":                {xss(50), scoring.Credit, true, outcome{Hits: 1, Basis: scoring.Judged}},
		"confirmed with no match": {xss(12), scoring.Confirm, false, outcome{Miss: scoring.AnotherFamilyHere}},
		"required and missing":    {sql(12), "", true, outcome{Unknown: 1}},
		"required and given":      {sql(12), scoring.Confirm, true, outcome{Hits: 1, Basis: scoring.Judged}},
	} {
		evidence := only(pair("p", saw(tc.finding)))
		if tc.call != "" {
			evidence.Judgments = append(evidence.Judgments, judgment(scoring.Vulnerable, tc.finding, tc.call))
		}
		s := scoreSQL(t, scoring.Method{RequireJudgment: tc.required}, evidence)
		got := s.Pairs[0]
		equal(t, name, tc.want, outcome{got.Hits, got.Unknown, got.Basis, got.Miss})
		equal(t, name+": location only", tc.want.Basis == scoring.LocationOnly, s.LocationOnly == 1)
		equal(t, name+": judged", tc.want.Basis == scoring.Judged, s.Judged == 1)
	}
}

func TestAJudgmentOfAnotherScopeIsUnused(t *testing.T) {
	evidence := only(pair("p", flagged))
	evidence.Judgments = []scoring.Judgment{judgment(scoring.Vulnerable, sql(12), scoring.Overturn)}
	evidence.Judgments[0].Scope = xssPython
	c := card(t, scoring.Method{}, evidence)
	equal(t, "hits, unused", [2]int{1, 1}, [2]int{c.Scopes[0].Recall.Count, c.Coverage.UnusedJudgments})
}

func TestOnlyTheSameDefectFailsAFixedCase(t *testing.T) {
	for name, tc := range map[string]struct {
		finding scoring.Finding
		call    scoring.Call
		fails   bool
	}{
		"at the site, outside the change": {sql(112), "", true},
		"classified, but not overturned":  {sql(112), scoring.Noise, true},
		"overturned":                      {sql(112), scoring.Overturn, false},
		"where the site used to be":       {sql(12), scoring.Real, false},
		"another family":                  {xss(112), scoring.Noise, false},
		"the defect, somewhere else":      {sql(200), scoring.Credit, true},
	} {
		evidence := scoring.Evidence{Pairs: []scoring.Pair{pair("p", flagged)}, Pushes: pushes("o", 1, quiet)}
		evidence.Pairs[0].Fixed[0] = saw(tc.finding)
		if tc.call != "" {
			evidence.Judgments = append(evidence.Judgments, judgment(scoring.Fixed, tc.finding, tc.call))
		}
		s := scoreSQL(t, scoring.Method{}, evidence)
		listed := s.Pairs[0].OnFixed
		if tc.fails {
			listed = s.Pairs[0].RaisedAgain
		}
		equal(t, name, []scoring.Group{{Finding: tc.finding, Rolls: 1, Call: tc.call}}, listed)
		equal(t, name+": fails", tc.fails, s.PairCorrectness.Count == 0)
		equal(t, name+": not charged", [2]scoring.Rate{rate(0, 1), oneOfFewPairs(1)}, [2]scoring.Rate{s.FalseAlarms, s.Precision})
	}
}

func TestACreditedFindingMustAlsoGoOnceFixed(t *testing.T) {
	evidence := only(pair("p", saw(xss(12))))
	evidence.Pairs[0].Fixed[0] = saw(xss(112))
	evidence.Judgments = []scoring.Judgment{judgment(scoring.Vulnerable, xss(12), scoring.Credit)}
	s := scoreSQL(t, scoring.Method{}, evidence)
	equal(t, "hits, correct", [2]int{1, 0}, [2]int{s.Recall.Count, s.PairCorrectness.Count})
}
