package report_test

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/report"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

func TestSummaryOfARun(t *testing.T) {
	in := admitted(world(t, shipped, experimental))
	says(t, report.Full(in).String(),
		"ADMISSION: The cases were reviewed",
		"shipped qualifies in path-traversal/python. shipped misses its thresholds in sql-injection/python.",
		"changed-function attribution",
		"shipped: 486 completed, 0 failed, 1 retried",
		"path-traversal/python: GO; may advise;",
		"(24 fixes, 200 pushes)",
		"recall 95.8% (23/24) [79.8%, 99.3%]",
		"false alarms per 100 2.0 (4/200) [0.8%, 5.0%]",
		"precision 85.2% (23/27) [67.5%, 94.1%]",
		"pair correctness 83.3% (20/24) [64.1%, 93.3%]",
		"sql-injection/python: NO-GO; failed gates: recall",
		"xss/javascript: insufficient (2 fixes, 200 pushes) recall lower limit ≥ 0.7 needs 9 or more pairs",
		"IMPAIRED: experimental did not complete 12 of 1458 rolls",
		"12 timeout: no answer in 120 s",
		"1 abandoned: killed on the way",
		"winter: path-traversal/python NO-GO",
		"6 no-fix-commit: the advisory names no fix commit (ADVISORY-0,",
		"Population "+in.Record.Population.String(),
		"assay verify "+in.Digest.String(),
	)
}

func TestAnArmWhoseFindingsAllLackAFamilyIsPointedOut(t *testing.T) {
	const warning = "none has a family"
	for name, tc := range map[string]struct {
		findings, unmapped int
		warns              bool
	}{"all": {30, 30, true}, "some": {30, 29, false}, "no findings": {0, 0, false}} {
		in := world(t, shipped)
		coverage := &in.Record.Arms[0].Scorecard.Coverage
		coverage.Findings, coverage.Unmapped = tc.findings, tc.unmapped
		for form, text := range map[string]string{
			"summary": report.Full(in).String(), "page": write(t, report.Full(in), "html"), "shareable": write(t, shareable(in), "text"),
		} {
			if got := strings.Contains(strings.Join(strings.Fields(text), " "), warning); got != tc.warns {
				t.Errorf("%s, %s: warns is %v", name, form, got)
			}
		}
	}
}

func TestADraftSaysHowToKeepWhatItLeftOut(t *testing.T) {
	for reason, cure := range map[manifest.Reason]string{
		manifest.NoScopeEvidence: "id and ecosystem", manifest.CommitNotFound: "fetch the commit", manifest.ShallowHistory: "--unshallow",
	} {
		in := world(t, shipped)
		in.Record.Grade, in.Population.Excluded = manifest.Draft, []manifest.Exclusion{{ID: "A-1", Reason: reason}}
		says(t, report.Full(in).String(), "To keep more fixes:", cure)
	}
}

func TestSummaryStaysShortWithManyFailures(t *testing.T) {
	in := world(t, shipped)
	for i := range 900 {
		id := fmt.Sprint("case-", i)
		in.Record.Arms[0].Work.Failures = append(in.Record.Arms[0].Work.Failures,
			manifest.Failure{ID: id, State: manifest.InstrumentFailure, Reason: "crashed"},
			manifest.Failure{ID: id, State: manifest.InstrumentFailure, Reason: "cannot parse " + id})
		in.Population.Excluded = append(in.Population.Excluded, manifest.Exclusion{ID: id, Reason: manifest.NoFamily, Detail: id})
	}
	in.Receipt.Efforts["shipped"] = manifest.Effort{Retried: []manifest.Attempt{
		{State: manifest.InstrumentFailure, Reason: "crashed"}, {State: manifest.InstrumentFailure, Reason: "crashed"}, {State: manifest.InstrumentFailure, Reason: "cannot parse case-7"},
	}}
	got := report.Full(in).String()
	says(t, got, "3 instrument-failure: for the same reasons as the failures", "900 instrument-failure: crashed", "900 no-family", "893 instrument-failure: for 893 other reasons")
	if lines := strings.Count(got, "\n"); lines > 90 {
		t.Errorf("the summary has %d lines", lines)
	}
}

func TestTextSuitsATerminal(t *testing.T) {
	for _, in := range []report.Input{admitted(world(t, shipped, experimental)), tainted(t, hostile), planted(hostile)} {
		r := report.Full(in)
		for line := range strings.SplitSeq(r.String()+write(t, r, "text"), "\n") {
			if utf8.RuneCountInString(line) > 100 {
				t.Errorf("wider than 100 columns: %s", line)
			}
			if !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsGraphic(r) }) {
				t.Errorf("a control character: %q", line)
			}
		}
	}
}

func TestReportsFollowOneTemplate(t *testing.T) {
	in := world(t, shipped)
	for format, heading := range map[string]string{"text": `(?m)^(.+)\n=+$`, "markdown": `(?m)^## (.+)$`, "html": `<h2>(.+)</h2>`} {
		for want, r := range map[string]report.Report{
			"verdict, run record, counts, measures, artifacts, limitations, cases": report.Full(in),
			"verdict, run record, counts, measures, artifacts, limitations":        shareable(in),
		} {
			var got []string
			for _, match := range regexp.MustCompile(heading).FindAllStringSubmatch(write(t, r, format), -1) {
				got = append(got, strings.ToLower(match[1]))
			}
			if diff := cmp.Diff(want, strings.Join(got, ", ")); diff != "" {
				t.Errorf("%s: %s", format, diff)
			}
		}
	}
	says(t, write(t, report.Full(in).Brief(), "text"), "VERDICT", "RUN RECORD", "COUNTS", "MEASURES", "ARTIFACTS", "LIMITATIONS")
}

func TestWhatAReportSays(t *testing.T) {
	in := admitted(world(t, shipped, experimental))
	in.Record.Arms[1].Work.Deferred = 5
	in.Record.Arms[1].Work.Reads[manifest.ReadsReported] = 7
	in.Record.Arms[1].Scorecard.Coverage.Unparsed, in.Record.Arms[1].Scorecard.Coverage.Duplicates = 3, 4
	names, _ := report.Publish(in, []string{"shipped", "experimental"})
	topics := map[string][]string{
		"what was measured": {
			"Population " + in.Record.Population.String(), "Freeze " + in.Record.Freeze.String(), "Version 4.5.6", "Model local model-7",
			"Configuration, facts " + in.Identities["shipped"].Configuration.String(), "changed-function",
			"sql-injection/python 89, 564, 943 recall lower limit ≥ 70%;", "Assay v1.2.3, go1.26.8 linux/amd64", "2026-03-01 10:00:00 UTC to 2026-03-01 10:04:00 UTC",
		},
		"the funnel": {"Advisories read 52 Merged: another advisory has the same fix 0 Left out: no-fix-commit (the advisory names no fix commit) 6", "3 Fixes kept as pairs 43", "one for each push 486"},
		"counts":     {"sql-injection/python Expected vulnerable 17 Expected clean 200 Hits (TP) 8 Demonstrated 0 False alarms (FP) 0 Misses (FN) 9 Rejected 0 Unknown 0"},
		"work": {
			"Fixes flagged in any scope 32 43", "Rolls completed 486 1446", "Timeouts and other failures 0 12", "Rolls deferred (blocked) 0 5",
			"Runtime, summed over attempts 1m33s", "timeout 12", "reads-reported 7 reading was taken on the detector's word",
		},
		"unparsed and duplicates": {"Duplicate findings 0 4", "Output that could not be parsed 0 3"},
		"rates":                   {"shipped 95.8% 23/24 [79.8%, 99.3%] [76.2%, 99.4%]", "Precision; at 24 pairs to 200 pushes; flag everything: 10.7%; flag nothing: NOT_MEASURED"},
		"rolls":                   {"in one roll 86.3% 44/51 rolls [63.4%, 95.8%]", "100.0% 17/17", "in all rolls 58.8% 10/17", "(audit", "10 pairs found in 3 of 3 rolls, 7 pairs found in 2 of 3 rolls"},
		"the cut-off":             {"88.9% 24/27 rolls", "after cut-off 83.3% 20/24 rolls"},
		"what hits rest on":       {"23 hits: 23 by location only, 0 judged; 1 demonstrated, 22 not demonstrated"},
		"kinds of miss":           {"9 misses: 3 another family here, 3 nothing flagged, 3 the right family elsewhere"},
		"eligibility":             {"path-traversal/python may advise; blocking needs a proof for every hit sql-injection/python not eligible"},
		"failed gates":            {"sql-injection/python: NO-GO; failed gates: recall - shipped: recall lower limit ≥ 0.7 is not met by"},
		"aggregates":              {"which authorizes nothing (path-traversal/python 23/24, weight 24/41; sql-injection/python 8/17, weight 17/41; redos/javascript omitted"},
		"limits":                  {"A vulnerable case is made from a fix", "A match is by location only", "They are not demands on a detector", "nothing of the health of any system"},
		"verification":            {"assay verify " + in.Digest.String()},
	}
	for _, r := range []report.Report{report.Full(in), report.Shareable(report.Summarize(in), names)} {
		got := write(t, r, "text")
		for topic, phrases := range topics {
			t.Run(topic, func(t *testing.T) { says(t, got, phrases...) })
		}
	}
}

func TestFullReportListsEachMissAndFalseAlarm(t *testing.T) {
	in := world(t, shipped)
	got := write(t, report.Full(in), "markdown")
	for _, score := range in.Record.Arms[0].Scorecard.Scopes {
		for _, pair := range score.Pairs {
			says(t, got, "| `"+pair.ID+"`")
		}
		for _, push := range score.Pushes {
			says(t, got, "| `"+push.ID[:len(push.ID)-28]+"` | **false alarm** | flagged app/views.py:15 rule-path-traversal")
		}
	}
	says(t, got,
		"**miss**<br>nothing flagged | site app/views.py:10-20 serve |",
		"**miss**<br>the right family elsewhere | site app/views.py:10-20 serve<br>flagged app/views.py:99 rule-sql-injection",
		"**miss**<br>another family here | site app/views.py:10-20 serve<br>flagged app/views.py:12 rule-redos",
		"raised again once fixed app/views.py:12", "| `ADVISORY-8` | history-too-short | detail 8 |")
	says(t, write(t, report.Full(in), "text"), ": miss, the right family elsewhere site app/views.py:10-20 serve flagged app/views.py:99")
}

func TestTooFewCasesShowNoRate(t *testing.T) {
	r := report.Full(world(t, shipped))
	says(t, r.String(), "In JavaScript, the cases are too few to tell. shipped finds 1 of 2 known", "recall 1/2 (too few)")
	says(t, write(t, r, "csv"), ",xss,javascript,insufficient,recall,1,2,0,1,,,,,,,")
	for _, format := range []string{"text", "markdown", "html", "junit"} {
		if got := write(t, r, format); regexp.MustCompile(`\b50\.0%`).MatchString(strings.ReplaceAll(got, "50.00%", "")) {
			t.Errorf("the %s report shows one of two as a rate", format)
		}
	}
}

// dead is an arm that completed nothing, in a result with no receipt.
func dead(t *testing.T) report.Input {
	in := world(t, shipped)
	evidence := scoring.Evidence{Pushes: []scoring.Push{{ID: "push", Ecosystem: scoring.Python}}}
	for _, positive := range in.Population.Positives[:5] {
		evidence.Pairs = append(evidence.Pairs, scoring.Pair{ID: positive.ID, Labels: positive.Labels})
	}
	card, err := scoring.Score(scoring.Method{}, evidence)
	if err != nil {
		t.Fatal(err)
	}
	in.Record.Arms = []manifest.ArmResult{{Name: "dead", Scorecard: card, Work: manifest.Work{Deferred: 11}}}
	in.Registration.Bars, in.Receipt, in.Sourcing = nil, manifest.Receipt{}, nil
	return in
}

func TestWhatWasNotMeasuredIsNeverZero(t *testing.T) {
	r := report.Full(dead(t))
	says(t, r.String(), "In Python, recall is NOT_MEASURED.", "recall NOT_MEASURED 5 unknown", "false alarms per 100 NOT_MEASURED", "precision NOT_MEASURED", "11 deferred")
	says(t, write(t, r, "text"),
		"Advisories read NOT_MEASURED", "Hits (TP) – Demonstrated – False alarms (FP) – Misses (FN) –", "Fixes flagged in any scope NOT_MEASURED",
		"Attempts retried NOT_MEASURED", "Runtime, summed over attempts NOT_MEASURED", "Environment and times NOT_MEASURED", "Verified precision NOT_MEASURED")
	says(t, write(t, r, "csv"), "recall,NOT_MEASURED,5,5,1,NOT_MEASURED,NOT_MEASURED,")
	if strings.Contains(write(t, r, "html"), `role="img"`) {
		t.Error("a rate that was not measured is plotted")
	}
}

func TestEveryFormatMarksItsEvidence(t *testing.T) {
	marks := map[string]func(*report.Input){
		"draft":      func(in *report.Input) { in.Record.Grade = manifest.Draft },
		"synthetic":  func(in *report.Input) { in.Record.Synthetic = true },
		"withdrawn":  func(in *report.Input) { in.Standing.Withdrawn = "leaked" },
		"retired":    func(in *report.Input) { in.Standing.Retired = "a push held a defect" },
		"superseded": func(in *report.Input) { in.Standing.Superseded = digest.FromString("later") },
	}
	for mark, apply := range marks {
		plain, marked := admitted(world(t, shipped)), admitted(world(t, shipped))
		apply(&marked)
		for _, format := range report.Formats() {
			count := func(in report.Input) int {
				got := strings.ToLower(write(t, shareable(in), format))
				if mark == "synthetic" && (format == "json" || format == "csv") {
					return strings.Count(got, "true")
				}
				return strings.Count(got, mark)
			}
			if count(marked) <= count(plain) {
				t.Errorf("the %s report does not say %s", format, mark)
			}
		}
	}
}

func TestWithdrawnResultIsNeverCurrent(t *testing.T) {
	in := admitted(world(t, shipped))
	in.Standing.Withdrawn = "the labels leaked"
	r := report.Full(in)
	says(t, r.String(), "WITHDRAWN: The population was withdrawn. This result is not current evidence. Reason: the labels leaked", "path-traversal/python: withdrawn; was GO")
	stale := regexp.MustCompile(`may advise|"status": "GO"|,GO,|"may_advise": true|"current": true|>GO<|python: GO`)
	for _, format := range report.Formats() {
		if found := stale.FindString(write(t, r, format) + r.String()); found != "" {
			t.Errorf("the %s report says %s", format, found)
		}
	}
}

func TestCombinedArmNamesItsRule(t *testing.T) {
	in := world(t, shipped, experimental)
	in.Record.Arms = append(in.Record.Arms, manifest.ArmResult{Name: "both", Scorecard: in.Record.Arms[1].Scorecard})
	in.Registration.Combinations = []manifest.Combination{{Name: "both", Rule: scoring.AnyOf, Of: []string{"shipped", "experimental"}}}
	says(t, report.Full(in).String(), "both: any-of shipped, experimental")
	says(t, write(t, shareable(in), "text"), "Combines any-of arm 1, arm 2", "Rolls completed 486 1446 –")
}

func TestUnknownFormatWritesNothing(t *testing.T) {
	var out bytes.Buffer
	err := report.Full(world(t, shipped)).Write(&out, "pdf")
	if err == nil || !strings.Contains(err.Error(), "text, json, markdown, csv, junit, html") || out.Len() > 0 {
		t.Errorf("got %v and %d bytes", err, out.Len())
	}
}
