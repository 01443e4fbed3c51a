package report_test

import (
	"encoding/json"
	"errors"
	"slices"
	"testing"

	"github.com/assaybench/assay/internal/report"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// improved finds, beyond what shipped does, six more SQL injections.
var improved = detector{
	name: "improved", rolls: 1, alarms: shipped.alarms, fails: shipped.fails,
	finds: func(scope scoring.Scope, i, roll int) bool {
		return shipped.finds(scope, i, roll) || scope == injection && i < 12
	},
}

func compare(t *testing.T, before, after report.Side) (text, document string) {
	t.Helper()
	c, err := report.Compare(before, after)
	if err != nil {
		t.Fatal(err)
	}
	data, err := json.Marshal(c)
	if err != nil {
		t.Fatal(err)
	}
	return c.String(), string(data)
}

func TestCompareCaseByCase(t *testing.T) {
	both := world(t, shipped, improved)
	for _, sides := range [][2]report.Side{
		{{Input: world(t, shipped)}, {Input: world(t, improved)}},
		{{Input: both}, {Input: both, Arm: "improved"}},
	} {
		text, document := compare(t, sides[0], sides[1])
		// Six gained and none lost give p = 2 × ½⁶.
		says(t, text, "47.1% (8/17) before, 82.4% (14/17) after 6 gained, 0 lost, 11 unchanged, 0 unknown",
			"difference +35.3 points, 95% interval [+6.1, +57.1], p = 0.031", "gained: FIX-sql-injection-00,", "too few cases for a difference", "It is not a trend")
		says(t, document, `"current":true`, `"lost":[],"unchanged":11,"unknown":[],"difference":0.3529`, `"p":0.031`)
	}
}

func TestCompareRefusesAcrossBaselines(t *testing.T) {
	for what, change := range map[string]func(*report.Input){
		"the population, from": func(in *report.Input) { in.Record.Population = ref[manifest.Population]("another") },
		"the grade, from":      func(in *report.Input) { in.Record.Grade = manifest.Draft },
		"the family vocabulary, for xss": func(in *report.Input) {
			in.Registration.Method.Vocabulary = scoring.DefaultVocabulary()
			in.Registration.Method.Vocabulary.Families["xss"] = []scoring.CWE{79}
		},
		"the shared rule table, for B101": func(in *report.Input) {
			in.Registration.Method.Vocabulary.Rules = map[string][]scoring.Family{"B101": {}}
		},
		"the attribution rule, from changed-function to changed-line": func(in *report.Input) { in.Registration.Method.Attribution = scoring.OnChangedLine },
		"the thresholds, for path-traversal/python":                   func(in *report.Input) { in.Registration.Bars[0].Gates[0].Threshold.Num = 6 },
		"the thresholds, for sql-injection/python":                    func(in *report.Input) { in.Registration.Bars[1].MinPairs = 10 },
		"the outcome mapping":                                         func(in *report.Input) { in.Registration.Method.RequireJudgment = true },
		"the scopes (only before: xss/javascript; only after: none)": func(in *report.Input) {
			in.Record.Arms[0].Scorecard.Scopes = in.Record.Arms[0].Scorecard.Scopes[1:]
		},
	} {
		after := world(t, improved)
		change(&after)
		_, err := report.Compare(report.Side{Input: world(t, shipped)}, report.Side{Input: after})
		if !errors.Is(err, scoring.ErrNotComparable) {
			t.Fatalf("%s: got %v", what, err)
		}
		says(t, err.Error(), what)
	}
}

func TestCompareIgnoresHowABaselineIsSpelt(t *testing.T) {
	after := world(t, improved)
	after.Registration.Method = scoring.Method{Vocabulary: scoring.DefaultVocabulary(), Attribution: scoring.InChangedFunction}
	after.Registration.Bars[0].Gates[0].Threshold = scoring.Ratio{Num: 70, Den: 100}
	slices.Reverse(after.Registration.Bars[0].Gates)
	slices.Reverse(after.Registration.Bars)
	text, _ := compare(t, report.Side{Input: world(t, shipped)}, report.Side{Input: after})
	says(t, text, "6 gained")
}

func TestCompareMarksAWithdrawnResult(t *testing.T) {
	after := world(t, improved)
	after.Standing.Withdrawn = "the labels leaked"
	text, document := compare(t, report.Side{Input: world(t, shipped)}, report.Side{Input: after})
	says(t, text, "WITHDRAWN: The population was withdrawn. This result is not current evidence.", "After improved (withdrawn)")
	says(t, document, `"synthetic":false,"current":false`, `"withdrawn":"the labels leaked"`)
}

func TestCompareArmsOfOneResult(t *testing.T) {
	in := world(t, shipped, improved)
	in.Record.Arms[1].Scorecard.Scopes = in.Record.Arms[1].Scorecard.Scopes[1:]
	text, _ := compare(t, report.Side{Input: in}, report.Side{Input: in, Arm: "improved"})
	says(t, text, "Not compared xss/javascript", "6 gained")

	for arm, want := range map[string]string{"shipped": "both sides are the arm", "absent": `has no arm "absent"; it has shipped, improved`} {
		_, err := report.Compare(report.Side{Input: in}, report.Side{Input: in, Arm: arm})
		if err == nil {
			t.Fatalf("%s was accepted", arm)
		}
		says(t, err.Error(), want)
	}
}
