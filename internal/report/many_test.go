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
	return draft(world(t, shipped, second, third))
}

func TestArmsStandSideBySideInOneTable(t *testing.T) {
	says(t, report.Full(ungated(t)).String(),
		"IMPAIRED: third did not complete 4 of 486 cases.",
		"Python shipped second third 41 fixes rank 1 1 1–3",
		"recall 75.6% (31/41) 75.6% (31/41) 75.6% (31/41) [60.7%, 86.2%]",
		"false alarms per 100 2.0 (4/200) 2.0 (4/200) 2.0 to 3.0 (4/200)",
		"1 history-too-short: detail 2 (ADVISORY-2)", "no-fix-commit add --advisories")
}

func TestTextStaysShortHoweverManyCasesThereAre(t *testing.T) {
	r := report.Full(large(t, 2, 1, nil))
	summary, brief := r.String(), write(t, r.Brief(), "text")
	says(t, summary, "and 21 smaller families, in the report")
	if lines := strings.Count(summary, "\n"); lines > 130 {
		t.Errorf("the summary has %d lines:\n%s", lines, summary)
	}
	if lines := strings.Count(brief, "\n"); lines > 350 || strings.Contains(brief, "FIX-") {
		t.Errorf("the brief report has %d lines, or names a case:\n%s", lines, brief)
	}
	says(t, write(t, r, "text"), "FIX-0001")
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
	says(t, report.Full(in).String(), "hits at stated lines 1/2", "those totals count a fix once in each of its families.")
}
