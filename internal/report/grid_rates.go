package report

import (
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// addRates gives a scope its status and its four rates.
func (g *grid) addRates(scope int) {
	entries, k := g.entries(scope), g.inScope(scope)
	g.group(g.scopeHeading(entries[0]))
	row := func(title string, own func(entry) cell, other func(Place) cell) {
		cells := []cell{text(gutter + title)}
		for _, who := range g.contenders {
			c := cell{Text: absent, Style: quiet}
			if s, ok := g.scoreOf(who, scope); ok {
				c = own(entry{who.Index, s})
			} else if p, ok := k.place(who); ok && other != nil {
				c = other(p)
			}
			cells = append(cells, c)
		}
		g.add(cells...)
	}
	if len(entries) > 1 && slices.ContainsFunc(entries, func(e entry) bool { return e.Status != noTerm }) {
		row("status", func(e entry) cell { return g.statusCell(e.Score) }, nil)
	}
	if !slices.ContainsFunc(entries, entry.ran) {
		return
	}
	for _, m := range scoring.Measures() {
		own := func(e entry) cell {
			c := ruledRate(e.NoRule, m, e.Rate(m))
			c.Link = g.casesBehind(e.arm, e.Score, m)
			return c
		}
		switch m {
		case scoring.Recall:
			row("recall", own, func(p Place) cell { return ruledRate(p.NoRule, m, p.Recall) })
		case scoring.FalseAlarms:
			row("false alarms per 100", own, func(p Place) cell { return ruledRate(p.NoRule, m, p.FalseAlarms) })
		default:
			row(strings.ToLower(measureTitles[m]), own, nil)
		}
	}
	splits, titles := map[int][]split{}, []string{}
	for _, e := range entries {
		splits[e.arm] = append(recallSplits(g.summary.Arms[e.arm], e.Score), statedSplit(e.Score)...)
		for _, s := range splits[e.arm] {
			if !slices.Contains(titles, s.title) {
				titles = append(titles, s.title)
			}
		}
	}
	for _, title := range titles {
		row("recall "+title, func(e entry) cell {
			at := slices.IndexFunc(splits[e.arm], func(s split) bool { return s.title == title })
			if at < 0 {
				return cell{Text: absent, Style: quiet}
			}
			c := ruledRate(e.NoRule, scoring.Recall, splits[e.arm][at].rate)
			if remark := splits[e.arm][at].remark; remark != "" {
				c.Notes = append(c.Notes, remark)
			}
			return c
		}, nil)
	}
}

func ruledRate(lacksRule bool, m scoring.Measure, rate scoring.Rate) cell {
	if lacksRule {
		return cell{Text: noRule, Style: quiet}
	}
	return fullRate(m, rate)
}

// scopeHeading has the conclusion of a scope's first arm, and its gates or why it could not be judged.
func (r Report) scopeHeading(e entry) cell {
	c := cell{Text: r.scope(e.Scope).String(), Link: scopeID(e.Scope)}
	if status := r.statusText(e.Score); status != notGated {
		c.Text += ": " + status
	}
	if e.Status == termOf(manifest.Go) {
		c.Text += "; " + r.eligibility(e.Score)
	}
	if gates := r.summary.Scopes[e.Scope].Gates; e.Status == termOf(manifest.Insufficient) {
		c.Notes = r.reasons(e.arm, e.Score)
	} else if len(gates) > 0 {
		c.Notes = []string{"gates: " + joinEach(gates, ", ", func(g Gate) string { return g.Measure.String() + " " + gateText(g) })}
	}
	if e.ran() {
		c.Text += " (" + plain.Count(e.Recall.Of, "fix") + ", " + plain.Count(e.FalseAlarms.Of, "push") + ")"
	} else {
		c.Notes = append(c.Notes, notMeasured+": the scope was not run")
	}
	return c
}
