package report

import (
	"fmt"
	"slices"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

func (r Report) verdict() []block {
	if len(r.summary.Scopes) == 0 {
		return append([]block{paragraph(notMeasured + ": no arm has a scope among these cases.")}, r.earlierAttempts()...)
	}
	t := r.overview()
	key := "Under each rate are its counts and Wilson 95% interval. Precision holds only at its case mix, of pairs to ordinary pushes."
	if slices.ContainsFunc(t.Rows, func(r row) bool { return !r.Group && r.Cells[1].Text != notGated }) {
		key += " GO is given only to the primary arm of a real admission, one scope at a time. The most that other evidence can show is gates-met, which qualifies nothing."
	} else {
		t = t.without(func(c column) bool { return c.Title == "Status" })
		key += " No gate was registered, so nothing passes or fails."
	}
	blocks := []block{t, legend{}, paragraph(key)}
	if r.summary.Grade == termOf(manifest.Admission) {
		var eligible facts
		for _, s := range r.summary.Arms[0].Scores {
			eligible.add(r.scope(s.Scope).String(), r.eligibility(s))
		}
		blocks = append(blocks, heading("Eligibility of "+r.armName(0)), eligible)
	}
	return append(blocks, r.earlierAttempts()...)
}

func (r Report) overview() table {
	t := table{Title: "Each scope at a glance", Columns: []column{{Title: "Scope"}, {Title: "Status"}}}
	for _, m := range scoring.Measures() {
		t.Columns = append(t.Columns, column{Title: measureTitles[m], Axis: &axis{r.scale(m)}})
	}
	for i, arm := range r.summary.Arms {
		if len(r.summary.Arms) > 1 {
			t.group(text(r.armTitle(i)))
		}
		for _, s := range arm.Scores {
			cells := []cell{{Text: r.scope(s.Scope).String(), Link: scopeID(s.Scope)}, r.statusCell(s)}
			for _, m := range scoring.Measures() {
				cells = append(cells, r.glance(entry{i, s}, m))
			}
			t.add(cells...)
		}
	}
	return t
}

func (r Report) glance(e entry, m scoring.Measure) cell {
	rate := e.Rate(m)
	c := rateCell(m, rate)
	c.Plot = r.plot(e, m)
	switch {
	case hasRate(rate) && (rate.Unknown > 0 || r.summary.Arms[e.arm].Rolls > 1):
		c.Notes = []string{countsText(rate), intervalText(rate)}
	case hasRate(rate):
		c.Notes = []string{countsText(rate) + " " + intervalText(rate)}
	case rate.Of > 0:
		c.Notes = []string{countsText(rate)}
	}
	if m == scoring.Precision && rate.Measured() {
		c.Notes = append(c.Notes, fmt.Sprintf("case mix %d:%d", e.Recall.Of, e.FalseAlarms.Of))
	}
	return c
}
