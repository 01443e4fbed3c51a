package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assaybench/assay/scoring"
)

const gridKey = "Each has its counts, and under it its Wilson 95% interval. Under three cases there are only counts. " +
	"Precision holds only at this mix of pairs and pushes."

// needsGrid reports whether a summary has too many scopes to give each five lines, and nothing to say of them but four rates.
func (r Report) needsGrid() bool {
	const mostListed = 6
	scores := 0
	for _, arm := range r.summary.Arms {
		scores += len(arm.Scores)
		if slices.ContainsFunc(arm.Scores, func(s Score) bool { return !s.ran() || r.status(s) != notGated || len(recallSplits(arm, s)) > 0 }) {
			return false
		}
	}
	return scores > mostListed
}

// grid gives an arm's rates with a row for each family, under its ecosystem.
func (r Report) grid(arm int) []block {
	t := table{Columns: []column{{}, {Title: "recall"}, {Title: "false alarms per 100"}, {Title: "precision"}, {Title: "pair correctness"}}}
	misses := map[string]int{}
	ecosystemOf := func(s Score) string { return string(r.scope(s.Scope).Ecosystem) }
	scores := slices.Clone(r.summary.Arms[arm].Scores)
	slices.SortStableFunc(scores, func(a, b Score) int { return strings.Compare(ecosystemOf(a), ecosystemOf(b)) })
	for i, s := range scores {
		if i == 0 || ecosystemOf(s) != ecosystemOf(scores[i-1]) {
			t.group(text(ecosystemOf(s)))
		}
		cells := []cell{text(string(r.scope(s.Scope).Family))}
		for _, m := range scoring.Measures() {
			cells = append(cells, gridCell(m, s.Rate(m)))
		}
		t.add(cells...)
		for _, miss := range s.Misses {
			misses[miss.Kind.String()] += miss.Count
		}
	}
	blocks := []block{t}
	if len(misses) > 0 {
		blocks = append(blocks, paragraph(missesText(byCount(misses))))
	}
	if stated := statedText(scores...); stated != "" {
		blocks = append(blocks, paragraph(stated))
	}
	return blocks
}

func gridCell(m scoring.Measure, rate scoring.Rate) cell {
	unit := "%"
	if m == scoring.FalseAlarms {
		unit = ""
	}
	switch {
	case !rate.Measured():
		return text(notMeasured)
	case hasRate(rate):
		return text(fraction(rate)+" "+spanText(rate.Bounds(), unit), intervalText(rate))
	case rate.Unknown > 0:
		return text(fraction(rate), fmt.Sprintf("%d unknown", rate.Unknown))
	}
	return text(fraction(rate))
}
