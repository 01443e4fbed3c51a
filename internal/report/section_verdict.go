package report

import (
	"slices"

	"github.com/assaybench/assay/internal/plain"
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
	blocks := append(r.overall(), r.controlsExplained()...)
	if len(blocks) > 0 {
		blocks = append(blocks, heading("Each scope"))
	}
	blocks = append(blocks, legend{}, t, paragraph(key))
	if r.summary.Grade == termOf(manifest.Admission) {
		var eligible facts
		for _, s := range r.summary.Arms[0].Scores {
			eligible.add(r.scope(s.Scope).String(), r.eligibility(s))
		}
		blocks = append(blocks, heading("Eligibility of "+r.armName(0)), eligible)
	}
	return append(blocks, r.earlierAttempts()...)
}

// overview has a row for each scope or, with several arms, a group of rows. Scopes too small for rates come last.
func (r Report) overview() table {
	sideBySide := len(r.summary.Arms) > 1
	t := table{Title: "Each scope at a glance", Columns: []column{{Title: "Scope"}, {Title: "Status"}}}
	if sideBySide {
		t.Columns[0].Title = "Scope and arm"
	}
	for _, m := range scoring.Measures() {
		t.Columns = append(t.Columns, column{Title: measureTitles[m], Axis: &axis{r.scale(m)}})
	}
	var large, small []int
	for i := range r.summary.Scopes {
		if r.entries(i)[0].Recall.CountsOnly() {
			small = append(small, i)
		} else {
			large = append(large, i)
		}
	}
	for _, i := range append(large, small...) {
		scope := r.summary.Scopes[i]
		name := cell{Text: r.scope(i).String(), Link: scopeID(i), Notes: []string{plain.Count(scope.Pairs, "pair") + " to " + plain.Count(scope.Pushes, "push")}}
		if sideBySide {
			t.group(name)
		}
		for _, e := range r.entries(i) {
			cells := []cell{name, r.statusCell(e.Score)}
			if sideBySide {
				cells[0] = text(r.armTitle(e.arm))
			}
			for _, m := range scoring.Measures() {
				cells = append(cells, r.glance(e, m))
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
	if m == scoring.Recall && e.Stated.Of > 0 {
		c.Notes = append(c.Notes, "at stated lines: "+countsText(e.Stated))
	}
	return c
}
