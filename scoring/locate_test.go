package scoring_test

import (
	"fmt"
	"testing"

	"github.com/assaybench/assay/scoring"
)

// reaching is a finding in another file, with further places in app.py.
func reaching(flow bool, lines ...int) scoring.Finding {
	f := sql(3)
	f.Path = "sink.py"
	for _, line := range lines {
		f.Also = append(f.Also, scoring.Location{Path: "app.py", Line: line, Flow: flow})
	}
	return f
}

func TestEveryLocationCountsForHitsAlarmsAndTheFixedCase(t *testing.T) {
	tests := []struct {
		match scoring.Match
		flow  bool
		want  scoring.Route
	}{
		{"", false, ""},
		{scoring.AnyLocation, false, scoring.ByOtherLocation},
		{scoring.AnyLocation, true, ""},
		{scoring.AnyLocationOrFlow, false, scoring.ByOtherLocation},
		{scoring.AnyLocationOrFlow, true, scoring.ByFlow},
	}
	for _, test := range tests {
		for _, rule := range []scoring.Attribution{scoring.InChangedFunction, scoring.OnChangedLine} {
			t.Run(fmt.Sprint(test, rule), func(t *testing.T) {
				again, n := pair("again", saw(sql(15))), 0
				again.Fixed = []scoring.Observation{saw(reaching(test.flow, 1, 112))}
				s := scoreSQL(t, scoring.Method{Match: test.match, Attribution: rule}, scoring.Evidence{
					Pairs: []scoring.Pair{again, pair("far", saw(reaching(test.flow, 1, 15)))}, Pushes: pushes("o", 1, saw(reaching(test.flow, 1, 15))),
				})
				if test.want != "" {
					n = 1
				}
				equal(t, "hit, alarm and raised again", []int{n, n, n}, []int{s.Pairs[1].Hits, s.FalseAlarms.Count, len(s.Pairs[0].RaisedAgain)})
				equal(t, "route", test.want, s.Pairs[1].Route)
			})
		}
	}
}

func TestAHitTakesItsMostDirectRoute(t *testing.T) {
	s := scoreSQL(t, scoring.Method{Match: scoring.AnyLocationOrFlow}, only(pair("p", saw(reaching(true, 12), sql(13)))))
	equal(t, "route", scoring.ByFirstLocation, s.Pairs[0].Route)
}

func TestRollsOfOneFindingMayFlowThroughDifferentPlaces(t *testing.T) {
	s := scoreSQL(t, scoring.Method{Match: scoring.AnyLocationOrFlow, Rolls: 3}, only(pair("p", saw(reaching(true, 1)), saw(reaching(true, 12)), saw(reaching(true, 13)))))
	equal(t, "hits", 2, s.Pairs[0].Hits)
	equal(t, "the flow shown", reaching(true, 12), s.Pairs[0].Findings[0].Finding)
}

func TestWithNoMatchRuleOtherLocationsLeaveNoTrace(t *testing.T) {
	d := dice(3)
	for range 40 {
		c := d.contributors(1)[0]
		more := rewrite(c.Evidence, func(o scoring.Observation) scoring.Observation {
			findings := o.Findings
			o.Findings = nil
			for _, f := range findings {
				f.Also = []scoring.Location{{Path: d.path(), Line: d.below(10), Flow: d.oneIn(2)}}
				o.Findings = append(o.Findings, f)
			}
			return o
		})
		equal(t, "scorecard", card(t, c.Method, c.Evidence), card(t, c.Method, more))
	}
}

func TestRecallAtStatedLinesStandsBesideTheFourRates(t *testing.T) {
	line := func(path string, n int) scoring.Site { return scoring.Site{Path: path, StartLine: n, EndLine: n} }
	tests := []struct {
		name     string
		saw      scoring.Observation
		stated   []scoring.Site
		want     scoring.Rate
		borneOut bool
		unseen   int
	}{
		{"a hit at the line", flagged, []scoring.Site{line("app.py", 12)}, rate(1, 1), true, 0},
		{"a hit at another line", flagged, []scoring.Site{line("app.py", 13)}, rate(0, 1), false, 0},
		{"a line outside every site", saw(sql(70)), []scoring.Site{line("app.py", 70)}, rate(1, 1), false, 0},
		{"a hit, and the line flagged apart", saw(sql(12), sql(70)), []scoring.Site{line("app.py", 70)}, rate(1, 1), false, 0},
		{"another family", saw(xss(12)), []scoring.Site{line("app.py", 12)}, rate(0, 1), false, 0},
		{"an unchanged file", quiet, []scoring.Site{line("far.py", 1)}, scoring.Rate{}, false, 1},
		{"partly in an unchanged file", quiet, []scoring.Site{line("far.py", 1), line("app.py", 12)}, scoring.Rate{Of: 1, Unknown: 1, Rolls: 1}, false, 0},
		{"a failed roll", crashed, []scoring.Site{line("app.py", 12)}, scoring.Rate{Of: 1, Unknown: 1, Rolls: 1}, false, 0},
		{"nothing stated", flagged, nil, scoring.Rate{}, false, 0},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			p := pair("p", test.saw)
			without := scoreSQL(t, scoring.Method{}, only(p))
			p.Stated = test.stated
			s := scoreSQL(t, scoring.Method{}, only(p))
			equal(t, "stated", []scoring.Rate{test.want, test.want}, []scoring.Rate{s.Stated, s.Pairs[0].Stated})
			equal(t, "borne out", test.borneOut, s.Pairs[0].BorneOut)
			equal(t, "unseen", test.unseen, s.StatedUnseen)
			for _, m := range scoring.Measures() {
				equal(t, string(m), without.Rate(m), s.Rate(m))
			}
		})
	}
}

func TestOverallCountsEachFixAndPushOnce(t *testing.T) {
	both, unclaimed := pair("both", saw(sql(12), xss(12)), quiet), pair("unclaimed", flagged, flagged)
	both.Labels, unclaimed.Labels = append(both.Labels, label(xssPython)), []scoring.Label{label(sqlScript)}
	elsewhere := push("elsewhere", flagged, flagged)
	elsewhere.Ecosystem = scoring.JavaScript
	evidence := scoring.Evidence{
		Pairs:  []scoring.Pair{both, unclaimed, pair("lost", quiet, crashed)},
		Pushes: []scoring.Push{push("twice", saw(sql(12), xss(12)), quiet), push("in turn", saw(sql(12)), saw(xss(12))), push("clean", quiet, quiet), elsewhere},
	}
	method := scoring.Method{Rolls: 2, Scopes: []scoring.Scope{sqlPython, xssPython}, Overall: true}
	overall := card(t, method, evidence).Overall
	equal(t, "recall", scoring.Rate{Count: 1, Unknown: 1, Of: 2, Rolls: 2}, overall.Recall)
	equal(t, "pair correctness", overall.Recall, overall.PairCorrectness)
	equal(t, "false alarms", scoring.Rate{Count: 3, Of: 3, Rolls: 2}, overall.FalseAlarms)
	method.ShipsAsRolls = true
	equal(t, "false alarms of all rolls as one", rate(2, 3), card(t, method, evidence).Overall.FalseAlarms)
}

func TestMatchRulesAreNeverMixed(t *testing.T) {
	evidence, flows := only(pair("p", flagged)), scoring.Method{Match: scoring.AnyLocationOrFlow}
	_, compared := scoring.Compare(card(t, scoring.Method{}, evidence), card(t, flows, evidence))
	_, combined := scoring.Combine(scoring.AnyOf, scoring.Contributor{Evidence: evidence}, scoring.Contributor{Method: flows, Evidence: evidence})
	if compared == nil || combined == nil || (scoring.Method{Match: "nearby"}).Validate() == nil {
		t.Errorf("a mixed or unknown match rule was accepted: %v, %v", compared, combined)
	}
}
