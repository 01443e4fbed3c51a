package report

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"slices"
	"strconv"
	"strings"

	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// writeCSV writes a row for each arm, scope and measure, then its overall rates and
// its controls. Every row says what grade of evidence it is, since rows get copied out alone.
func (r Report) writeCSV(w *bytes.Buffer) error {
	s := r.summary
	rows := [][]string{{
		"result", "grade", "synthetic", "standing", "arm", "primary", "family", "ecosystem", "status", "measure",
		"count", "of", "unknown", "rolls", "rate_min", "rate_max", "low", "high", "clustered_low", "clustered_high", "gate", "gate_failed", "presentation",
	}}
	for i, arm := range s.Arms {
		add := func(scope scoring.Scope, status string, m namedRate, last []string) {
			rows = append(rows, slices.Concat([]string{
				s.Result.String(), s.Grade.String(), strconv.FormatBool(s.Synthetic), cmp.Or(s.Standing.lapse(), "current"),
				csvText(r.armName(i)), strconv.FormatBool(i == 0), csvText(string(scope.Family)), csvText(string(scope.Ecosystem)),
				status, string(m.name),
			}, csvRate(m.rate), last, []string{s.Method.Presentation.String()}))
		}
		for _, score := range arm.Scores {
			for _, m := range csvMeasures(arm, score) {
				add(r.scope(score.Scope), r.status(score), m, append(csvInterval(score.clustered(m.name)), r.csvGate(score, m.name)...))
			}
		}
		for _, m := range arm.overallRates() {
			add(scoring.Scope{}, r.status(Score{}), m, make([]string, 4))
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// csvText also spells out semicolons, at which some locales split a row whatever its quoting.
func csvText(s string) string { return strings.ReplaceAll(plain.Cell(s), ";", `\x3b`) }

type namedRate struct {
	name scoring.Measure
	rate scoring.Rate
}

func csvMeasures(arm Arm, s Score) []namedRate {
	var rates []namedRate
	for _, m := range scoring.Measures() {
		rates = append(rates, namedRate{m, s.Rate(m)})
	}
	if arm.Rolls > 1 {
		rates = append(rates, namedRate{"recall_one_roll", s.OneRoll}, namedRate{"recall_any_roll_audit", s.AnyRoll}, namedRate{"recall_all_rolls", s.AllRolls})
	}
	if arm.TrainingCutoff != 0 {
		rates = append(rates, namedRate{"recall_before_cutoff", s.BeforeCutoff}, namedRate{"recall_after_cutoff", s.AfterCutoff})
	}
	if len(statedSplit(s)) > 0 {
		rates = append(rates, namedRate{"recall_at_stated_lines", s.Stated})
	}
	return rates
}

func csvRate(r scoring.Rate) []string {
	cells := []string{strconv.Itoa(r.Count), strconv.Itoa(r.Of), strconv.Itoa(r.Unknown), strconv.Itoa(max(r.Rolls, 1))}
	if !r.Measured() {
		cells[0] = notMeasured
		return append(cells, notMeasured, notMeasured, "", "")
	}
	return append(append(cells, csvInterval(r.Bounds(), hasRate(r))...), csvInterval(r.Interval(), hasRate(r))...)
}

func csvInterval(i scoring.Interval, shown bool) []string {
	if !shown {
		return []string{"", ""}
	}
	return []string{strconv.FormatFloat(i.Low, 'f', 6, 64), strconv.FormatFloat(i.High, 'f', 6, 64)}
}

// csvGate leaves gate_failed empty unless the gate was judged.
func (r Report) csvGate(s Score, m scoring.Measure) []string {
	gates := r.gates(s.Scope, m)
	// A spreadsheet may not read the file as UTF-8.
	condition := strings.NewReplacer("≥", ">=", "≤", "<=").Replace(joinEach(gates, " and ", gateText))
	if len(gates) == 0 || s.Status == noTerm || s.Status == termOf(manifest.Insufficient) {
		return []string{condition, ""}
	}
	return []string{condition, strconv.FormatBool(slices.Contains(s.FailedGates, termOf(m)))}
}
