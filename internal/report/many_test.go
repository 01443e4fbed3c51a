package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/assaybench/assay/internal/report"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// ungated is a draft of three arms in three scopes. The last arm fails on two pushes of each ecosystem.
func ungated(t *testing.T) report.Input {
	second, third := shipped, shipped
	second.name, third.name, third.fails = "second", "third", experimental.fails
	in := world(t, shipped, second, third)
	in.Record.Grade, in.Registration.Bars = manifest.Draft, nil
	for i := range in.Record.Arms {
		in.Record.Arms[i].Decisions = nil
	}
	return in
}

func TestASummaryOfManyScopesIsAGrid(t *testing.T) {
	got := report.Full(ungated(t)).String()
	says(t, got,
		"IMPAIRED: third did not complete 4 of 486 cases.",
		"recall false alarms per 100 precision pair correctness",
		"python path-traversal 23/24 95.8% 4/200 2.0 23/27 85.2% 20/24 83.3% [79.8%, 99.3%] [0.8%, 5.0%] [67.5%, 94.1%] [64.1%, 93.3%]",
		"javascript xss 1/2 0/200 0.0 1/1 0/2 [0.0%, 1.9%]",
		"path-traversal 23/24 95.8% 4/200 2.0 to 3.0 23/27 79.3 to 85.2%",
		"11 misses: 5 nothing flagged, 3 another family here, 3 the right family elsewhere.",
		"1 history-too-short: detail 2 (ADVISORY-2)", "no-fix-commit add --advisories")
	if lines := strings.Count(got, "\n"); lines > 90 {
		t.Errorf("the summary has %d lines:\n%s", lines, got)
	}
}

func TestArmsStandSideBySideUnderEachScope(t *testing.T) {
	got := write(t, report.Full(ungated(t)), "text")
	says(t, got, "Assay report: shipped, second, third", "path-traversal/python; 24 pairs to 200 pushes shipped (primary) 95.8%", "23/27 and 2 unknown")
	if verdict, _, _ := strings.Cut(got, "RUN RECORD"); strings.Count(verdict, "[79.8%, 99.3%]") != 3 {
		t.Errorf("an interval is split over lines:\n%s", verdict)
	}
	_, rest, _ := strings.Cut(got, "path-traversal/python")
	for _, next := range []string{"second", "third", "sql-injection/python", "second", "third", "xss/javascript"} {
		var found bool
		if _, rest, found = strings.Cut(rest, next); !found || !strings.Contains(rest, "RUN RECORD") {
			t.Fatalf("%s is out of place in:\n%.3000s", next, got)
		}
	}
}

func TestFailuresOnManyFilesAreToldOnce(t *testing.T) {
	in := world(t, shipped)
	for i := range 6 {
		in.Record.Arms[0].Work.Failures = append(in.Record.Arms[0].Work.Failures,
			manifest.Failure{ID: fmt.Sprint("case-", i), State: manifest.InstrumentFailure, Reason: fmt.Sprintf("it could not analyse f%d.py: bad syntax", i)})
	}
	says(t, report.Full(in).String(), "6 instrument-failure: it could not analyse a changed file: bad syntax")
	says(t, write(t, report.Full(in), "text"), "it could not analyse f5.py: bad syntax")
}

func TestFindingsThatSayTheSameShareALine(t *testing.T) {
	in := world(t, shipped)
	score, _ := in.Record.Arms[0].Scorecard.Scope(traversal)
	pair := &score.Pairs[1]
	pair.Findings = append(pair.Findings, scoring.Group{Finding: finding(traversal, 17)[0], Rolls: 1})
	in.Population.Positives[1].Advisories = []string{pair.ID, "TWIN-1"}
	says(t, write(t, report.Full(in), "text"), "flagged app/views.py:12, 17 rule-path-traversal", "also fixes TWIN-1")
}

func TestATotalAtStatedLinesSaysWhatItCounts(t *testing.T) {
	in := ungated(t)
	for i := range 2 {
		in.Record.Arms[0].Scorecard.Scopes[i].Stated = scoring.Rate{Count: 1, Of: 2}
	}
	says(t, report.Full(in).String(), "Recall at stated lines", "2/4", "These totals count a fix once in each of its families.")
}
