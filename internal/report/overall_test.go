package report_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/assaybench/assay/internal/report"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// rates are out of 100 fixes and 1,000 pushes.
func rates(hits, alarms, correct int) scoring.Rates {
	return scoring.Rates{
		Recall: scoring.Rate{Count: hits, Of: 100}, FalseAlarms: scoring.Rate{Count: alarms, Of: 1000}, PairCorrectness: scoring.Rate{Count: correct, Of: 100},
	}
}

func controlled(in report.Input, overall scoring.Rates) report.Input {
	in.Registration.Rules, in.Registration.Presentation = 2, manifest.Fresh
	for i := range in.Record.Arms {
		in.Record.Arms[i].Scorecard.Overall = overall
		in.Record.Arms[i].Controls = []manifest.ControlResult{
			{Name: manifest.EveryFunction, Rates: rates(100, 1000, 2)}, {Name: manifest.SmallDiff, Rates: rates(60, 400, 6)},
		}
	}
	return in
}

func TestAnArmIsHeldAgainstTheControlsAtItsOwnRateOfFalseAlarms(t *testing.T) {
	impaired, noPushes, few := rates(20, 200, 0), rates(50, 0, 5), rates(0, 0, 0)
	impaired.Recall.Unknown, noPushes.FalseAlarms, few.Recall = 40, scoring.Rate{}, scoring.Rate{Count: 2, Of: 2}
	coin, discerning := rates(50, 0, 25), rates(50, 0, 45)
	coin.FalseAlarms, discerning.FalseAlarms = scoring.Rate{}, scoring.Rate{}
	tests := []struct {
		name    string
		overall scoring.Rates
		verdict string
		phrase  string
	}{
		{"noisier than its recall", rates(29, 520, 10), "no-better", "the control small-diff would hit 68.0%"},
		{"a control, half the time", rates(30, 200, 0), "no-better", "shipped does no better than a control"},
		{"silent", rates(0, 0, 0), "no-better", "shipped does no better than a control"},
		{"flags everything", rates(100, 1000, 0), "no-better", "shipped does no better than a control"},
		{"ahead by luck", rates(65, 400, 0), "not-clearly-better", "cannot tell that lead from chance"},
		{"quiet and right", rates(15, 10, 5), "better", "the control small-diff would hit 1.5%"},
		{"unknown rolls could go either way", impaired, "not-clearly-better", "it hits 20.0 to 60.0% of the fixes"},
		{"no pushes", noPushes, "no-better", "it flags 5.0% of the defects before their fix and not after, and by tossing a coin the control every-function would reach 25.5%"},
		{"a coin, with no pushes", coin, "no-better", "shipped does no better than a control"},
		{"right, with no pushes", discerning, "better", "it flags 45.0% of the defects before"},
		{"two fixes", few, "too-few-cases", "too few completed cases"},
	}
	base := world(t, shipped)
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			r := report.Full(controlled(base, test.overall))
			says(t, write(t, r.Brief(), "text"), test.phrase)
			if test.verdict != "too-few-cases" {
				says(t, r.String(), test.phrase)
			}
			document, _ := json.Marshal(r)
			says(t, string(document), `"against_controls":{"verdict":"`+test.verdict+`"`)
		})
	}
}

func TestEveryFormatHasTheControlsAndThePresentation(t *testing.T) {
	in := controlled(world(t, shipped), rates(29, 520, 10))
	for _, format := range report.Formats() {
		text := write(t, shareable(in), format)
		says(t, text, "overall", "every-function", "small-diff", "520", "fresh")
		if format != "csv" {
			says(t, text, "does no better than a control", "false alarms are an upper bound")
		}
	}
	var document struct {
		Overall  scoring.Rates
		Controls []struct {
			Name string
			scoring.Rates
		}
	}
	if err := json.Unmarshal([]byte(write(t, report.Full(in), "json")), &document); err != nil {
		t.Fatal(err)
	}
	if c := document.Controls[1]; document.Overall.PairCorrectness.Count != 10 || c.Name != "small-diff" || c.FalseAlarms.Count != 400 {
		t.Errorf("document = %+v", document)
	}
}

func TestAResultOfRules1ClaimsNoControls(t *testing.T) {
	r := report.Full(world(t, shipped))
	if text := r.String() + write(t, r, "json") + write(t, r, "csv"); strings.Contains(text, "control") || strings.Contains(text, "upper bound") {
		t.Errorf("in:\n%.3000s", text)
	}
}

func TestNoComparisonCrossesPresentationsOrRules(t *testing.T) {
	before, after := world(t, shipped), controlled(world(t, experimental), rates(1, 1, 1))
	_, err := report.Compare(report.Side{Input: before}, report.Side{Input: after})
	if !errors.Is(err, scoring.ErrNotComparable) {
		t.Fatalf("error = %v", err)
	}
	says(t, err.Error(), "the presentation, from undone to fresh", "rules, from 1 to 2")
}

func TestRoutesStatedLinesAndVagueFindingsAreShown(t *testing.T) {
	in := world(t, shipped)
	in.Registration.Method.Vocabulary.MaxFamilies = 3
	in.Population.Positives[0].Stated = []scoring.Site{{Path: site.Path, StartLine: 77, EndLine: 77}}
	card := &in.Record.Arms[0].Scorecard
	score, found := &card.Scopes[1], scoring.Rate{Count: 1, Of: 1}
	card.Coverage.Vague, score.Stated, score.StatedUnseen = 7, scoring.Rate{Count: 2, Of: 5}, 4
	score.Pairs[0].Stated, score.Pairs[1].Stated, score.Pairs[1].BorneOut, score.Pairs[1].Route = found, found, true, scoring.ByFlow
	says(t, report.Full(in).String(), "recall at stated lines 40.0% (2/5)", "4 more in unchanged files", "7 findings tagged for more than 3")
	says(t, write(t, report.Full(in), "text"), "stated app/views.py:77", "flagged at a stated line", "borne out by a stated line",
		"by a step of its flow in 1", "The stated lines of 4 fixes lie in files that the push did not change")
	says(t, write(t, shareable(in), "csv"), "recall_at_stated_lines,2,5")
}

func TestTheFunnelAddsUpAndShortHistoriesAreSaid(t *testing.T) {
	in := world(t, shipped)
	in.Population.Positives[0].Advisories = append(in.Population.Positives[0].Advisories, "TWIN")
	in.Sourcing.Advisories = append(in.Sourcing.Advisories, manifest.Advisory{ID: "TWIN"})
	in.Population.ShortHistories = []manifest.ShortHistory{{Repository: "forge.invalid/young", Wanted: 20, Drawn: 3}}
	says(t, report.Full(in).String(), "53 read: 43 kept, 1 merged into those, 9 left out", "too short in 1 repository, which gave 3 of the 20 pushes")
	says(t, write(t, report.Full(in), "json"), `"merged": { "TWIN": "FIX-path-traversal-00" }`, `"repository": "forge.invalid/young", "wanted": 20, "drawn": 3`)
	says(t, write(t, shareable(in), "json"), `"merged_count": 1, "excluded"`, `"short_histories": [ { "wanted": 20`)
}

func TestCostIsShownOnlyIfReported(t *testing.T) {
	in := world(t, shipped)
	if text := report.Full(in).String(); strings.Contains(text, "cost") {
		t.Errorf("a cost is in:\n%s", text)
	}
	in.Record.Arms[0].Work.Cost = 8_000_000
	says(t, report.Full(in).String(), "Reported cost: 8, or 0.25 for each fix hit.")
	in.Record.Arms[0].Scorecard.Coverage.FlaggedPairs = 0
	says(t, report.Full(in).String(), "Reported cost: 8, with no hit.")
}
