package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// An entry is one arm's score in a scope.
type entry struct {
	arm int
	Score
}

func (r Report) entries(scope int) []entry {
	var out []entry
	for i, arm := range r.summary.Arms {
		if at := slices.IndexFunc(arm.Scores, func(s Score) bool { return s.Scope == scope }); at >= 0 {
			out = append(out, entry{i, arm.Scores[at]})
		}
	}
	return out
}

func scopeID(i int) string { return fmt.Sprintf("scope-%d", i+1) }

func rateCell(m scoring.Measure, rate scoring.Rate) cell {
	if !hasRate(rate) {
		return cell{Text: rateText(m, rate), Style: quiet}
	}
	return cell{Text: rateText(m, rate), Style: figure}
}

func (r Report) measures() []block {
	blocks := append(r.overall(), r.controlsExplained()...)
	if r.brief {
		return append(blocks, paragraph("The rates of each scope are in the verdict. For all their intervals, add --full, or choose another --format."))
	}
	blocks = append(blocks, heading("Each scope"), legend{}, paragraph("With unknown rolls a rate is a range, from all of them wrong to all right, and a gate takes the worse end. "+
		"Under three cases there are counts and no rate. The clustered interval allows for cases of one repository being alike; it needs two repositories, and feeds no gate."))
	for i := range r.summary.Scopes {
		blocks = append(blocks, r.scopeCard(i))
	}
	if aggregates := r.aggregates(); len(aggregates) > 0 {
		blocks = append(blocks, fold{"Aggregates over scopes, which authorize nothing", []block{aggregates}})
	}
	return append(blocks, fold{"Measures for tools that verify their own candidates", []block{selfVerification()}})
}

func (r Report) scopeCard(scope int) card {
	entries := r.entries(scope)
	c := card{ID: scopeID(scope), Title: r.scope(scope).String(), Status: cell{Text: "not claimed by the first detector", Style: badge}}
	if entries[0].arm == 0 || r.status(entries[0].Score) == notGated {
		c.Status = r.statusCell(entries[0].Score)
	}
	if c.Status.Text == notGated {
		c.Status = cell{}
	}
	var reasons bullets
	for _, e := range entries {
		for _, reason := range r.reasons(e.arm, e.Score) {
			if e.Status == termOf(manifest.NoGo) { // too few cases are too few for every arm
				reason = r.armName(e.arm) + ": " + reason
			}
			if !slices.Contains(reasons, reason) {
				reasons = append(reasons, reason)
			}
		}
	}
	if len(reasons) > 0 {
		c.Blocks = append(c.Blocks, reasons)
	}
	entries = slices.DeleteFunc(entries, func(e entry) bool { return !e.ran() })
	if len(entries) == 0 {
		c.Blocks = append(c.Blocks, paragraph(notMeasured+": the scope was not run."))
		return c
	}
	t := table{Title: "Rates in " + c.Title, Columns: []column{
		{Title: "Detector"}, {Title: "Plot", Holds: graphics}, {Title: "Rate", Holds: numbers}, {Title: "Counts", Holds: numbers}, {Title: "Wilson 95%", Holds: numbers}, {Title: "Clustered 95%", Holds: numbers},
	}}
	for _, m := range scoring.Measures() {
		header := r.measureHeader(entries[0].Score, m)
		if slices.ContainsFunc(entries, func(e entry) bool { return hasRate(e.Rate(m)) }) {
			header.Axis = &axis{r.scale(m)}
		}
		t.group(header)
		for _, e := range entries {
			r.addRates(&t, e, m)
		}
	}
	var breakdown facts
	for _, e := range entries {
		breakdown = append(breakdown, fact{r.armName(e.arm), r.breakdown(e)})
	}
	c.Blocks = append(c.Blocks, t, breakdown)
	return c
}

func (r Report) measureHeader(s Score, m scoring.Measure) cell {
	var notes []string
	for _, gate := range r.gates(s.Scope, m) {
		notes = append(notes, "gate: "+gateText(gate))
	}
	if m == scoring.Precision {
		notes = append(notes, caseMix(s))
	}
	notes = append(notes, "flag everything: "+shortRate(m, s.FlagEverything.Rate(m)), "flag nothing: "+shortRate(m, s.FlagNothing.Rate(m)))
	return text(measureTitles[m], notes...)
}

func (r Report) addRates(t *table, e entry, m scoring.Measure) {
	rate, clustered := e.Rate(m), absent
	if interval, ok := e.clustered(m); ok {
		clustered = interval.String()
	}
	name := text(r.armName(e.arm))
	if e.NoRule {
		t.add(name, cell{}, cell{Text: noRule, Style: quiet}, text(countsText(rate)), text(absent), text(absent))
		return
	}
	if slices.Contains(e.FailedGates, termOf(m)) {
		name = cell{Text: name.Text + " (gate failed)", Tone: bad}
	}
	t.add(name, cell{Plot: r.plot(e, m)}, rateCell(m, rate), cell{Text: countsText(rate), Link: r.casesBehind(e.arm, e.Score, m)}, text(intervalText(rate)), text(clustered))
	if m != scoring.Recall {
		return
	}
	for _, extra := range append(recallSplits(r.summary.Arms[e.arm], e.Score), statedSplit(e.Score)...) {
		name := cell{Text: gutter + extra.title, Style: quiet}
		if extra.remark != "" {
			name.Text += " (" + extra.remark + ")"
		}
		t.add(name, cell{Plot: newPlot(m, extra.rate, 1)}, cell{Text: rateText(m, extra.rate), Style: quiet},
			text(countsText(extra.rate)), text(intervalText(extra.rate)), text(absent))
	}
}

// breakdown says what the hits rest on, and what kinds the misses are.
func (r Report) breakdown(e entry) cell {
	if !e.Recall.Measured() {
		return text("Hits and misses: " + notMeasured)
	}
	sentences := []string{"No hit."}
	if hits := e.LocationOnly + e.Judged; hits > 0 {
		sentences[0] = fmt.Sprintf("%s: %d by location only, %d judged; %d demonstrated, %d not demonstrated.",
			plain.Count(hits, "hit"), e.LocationOnly, e.Judged, e.Demonstrated, e.NotDemonstrated)
	}
	if total(e.Routes) > countOf(e.Routes, scoring.ByFirstLocation) {
		sentences = append(sentences, "A finding reached the site "+joinEach(e.Routes, ", ", func(t TermCount) string {
			return fmt.Sprintf("%s in %d", meaning(routeMeanings, t.Kind), t.Count)
		})+".")
	}
	if stated := statedText(e.Score); stated != "" {
		sentences = append(sentences, stated)
	}
	if total(e.Misses) > 0 {
		sentences = append(sentences, missesText(e.Misses))
	}
	if rolls := len(e.FoundIn) - 1; rolls > 1 {
		var found []string
		for n := rolls; n >= 0; n-- {
			if e.FoundIn[n] > 0 {
				found = append(found, fmt.Sprintf("%s found in %d of %d rolls", plain.Count(e.FoundIn[n], "pair"), n, rolls))
			}
		}
		sentences = append(sentences, strings.Join(found, ", ")+".")
	}
	if e.RaisedAgain+e.OnFixed > 0 {
		sentences = append(sentences, fmt.Sprintf("Once fixed: %s raised again, %s not charged.", plain.Count(e.RaisedAgain, "defect"), plain.Count(e.OnFixed, "other finding")))
	}
	return text(strings.Join(sentences, " "))
}

func missesText(misses []TermCount) string {
	kinds := joinEach(misses, ", ", func(t TermCount) string { return fmt.Sprintf("%d %s", t.Count, meaning(missMeanings, t.Kind)) })
	return plain.Count(total(misses), "miss") + ": " + kinds + "."
}

func (r Report) aggregates() bullets {
	var items bullets
	for i, arm := range r.summary.Arms {
		var card scoring.Scorecard
		for _, s := range arm.Scores {
			card.Scopes = append(card.Scopes, scoring.ScopeScore{Scope: r.scope(s.Scope), Recall: s.Recall, FalseAlarms: s.FalseAlarms})
		}
		for _, m := range []scoring.Measure{scoring.Recall, scoring.FalseAlarms} {
			if aggregate := card.Aggregate(m); len(aggregate.Parts) > 1 {
				items = append(items, r.armName(i)+": "+aggregate.String())
			}
		}
	}
	return items
}

// selfVerification is the part of the template that a replay has no evidence for (REC-2, REC-3).
func selfVerification() table {
	t := table{Title: "Measures of self-verification", Columns: []column{{Title: "Measure"}, {Title: "Rate"}, {Title: "Why"}}}
	t.add(text("Detection recall"), text("see each scope"), text("it is the recall above"))
	for _, measure := range [][2]string{
		{"Verified precision", "a tool's own verification is not taken as proof"},
		{"False-positive rejection", "a replay plants no false candidates"},
		{"Applicability accuracy", "a replay records no applicability calls"},
		{"Regression-proof rate", "a replay fixes and retests nothing"},
		{"Release-gate accuracy", "a replay records no release decisions"},
	} {
		t.add(text(measure[0]), cell{Text: notMeasured, Style: quiet}, text(measure[1]))
	}
	return t
}

func (r Report) gates(scope int, m scoring.Measure) []Gate {
	var gates []Gate
	for _, gate := range r.summary.Scopes[scope].Gates {
		if gate.Measure == termOf(m) {
			gates = append(gates, gate)
		}
	}
	return gates
}

type split struct {
	title, remark string
	rate          scoring.Rate
}

// recallSplits are the other readings of recall that apply to an arm.
func recallSplits(arm Arm, s Score) []split {
	var splits []split
	if arm.Rolls > 1 {
		splits = append(splits, split{"in one roll", "", s.OneRoll}, split{"in any roll", "audit figure", s.AnyRoll}, split{"in all rolls", "", s.AllRolls})
	}
	if arm.TrainingCutoff != 0 {
		splits = append(splits, split{"up to cut-off", timeText(time.DateOnly, arm.TrainingCutoff), s.BeforeCutoff}, split{"after cut-off", "", s.AfterCutoff})
	}
	return splits
}

// statedSplit is recall at stated lines, if a source stated any.
func statedSplit(s Score) []split {
	switch {
	case s.StatedUnseen > 0:
		return []split{{"at stated lines", fmt.Sprintf("%d more in unchanged files", s.StatedUnseen), s.Stated}}
	case s.Stated.Of > 0:
		return []split{{"at stated lines", "", s.Stated}}
	}
	return nil
}

func statedText(s Score) string {
	var sentences []string
	if s.Stated.Of > 0 {
		sentences = append(sentences, fmt.Sprintf("Recall at stated lines: %s. A stated line bears out %s.", s.Stated, plain.Count(s.BorneOut, "hit")))
	}
	if s.StatedUnseen > 0 {
		sentences = append(sentences, fmt.Sprintf("The stated lines of %s lie in files that the push did not change, and cannot be measured.", plain.Count(s.StatedUnseen, "fix")))
	}
	return strings.Join(sentences, " ")
}
