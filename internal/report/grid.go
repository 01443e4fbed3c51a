package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/outcomes"
	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/scoring"
)

// A grid has the scopes of one language down its side, and the detectors that ran on them across its top.
type grid struct {
	Report
	table
	scopes     []int
	whole      Ranking
	contenders []Contender
}

// grids give the standings and the scopes of each language. Past mostFamilies in all, they keep the largest.
func (r Report) grids(mostFamilies int) []block {
	languages := r.languages()
	if len(languages) == 0 {
		return nil
	}
	blocks := []block{heading("Standings")}
	var controls []Term
	for _, scopes := range languages {
		g, most := r.newGrid(scopes), len(scopes)
		if len(r.summary.Scopes) > mostFamilies {
			most = min(most, mostFamilies/len(languages))
		}
		if g.addTotals(); r.showsEveryRate() {
			for _, scope := range scopes {
				g.addRates(scope)
			}
		} else {
			g.addFamilies(most)
		}
		if last := g.contenders[len(g.contenders)-1]; last.is(outcomes.Control) {
			if g.quieten(len(g.contenders)); !slices.Contains(controls, last.Control) {
				controls = append(controls, last.Control)
			}
		}
		blocks = append(blocks, g.table)
	}
	if !r.showsEveryRate() {
		blocks = append(blocks, shorthand("A family's row has the hits out of its fixes and, in brackets, the false alarms."))
	}
	return append(blocks, paragraph(r.gridKey(controls)))
}

// languages lists the scopes of each ecosystem.
func (r Report) languages() (languages [][]int) {
	for scope := range r.summary.Scopes {
		at := slices.IndexFunc(languages, func(l []int) bool { return r.sameLanguage(l[0], scope) })
		if at < 0 {
			at, languages = len(languages), append(languages, nil)
		}
		languages[at] = append(languages[at], scope)
	}
	return languages
}

func (r Report) sameLanguage(a, b int) bool { return r.scope(a).Ecosystem == r.scope(b).Ecosystem }

func (r Report) isGated() bool {
	return slices.ContainsFunc(r.summary.Arms, func(a Arm) bool {
		return slices.ContainsFunc(a.Scores, func(s Score) bool { return s.Status != noTerm })
	})
}

// showsEveryRate reports whether each scope gets its four rates, and not one line.
func (r Report) showsEveryRate() bool { return r.isGated() || len(r.summary.Scopes) <= 3 }

func (r Report) gridKey(controls []Term) string {
	key := []string{"Recall is the share of known vulnerabilities found; a false alarm is a flag of a scored family on an ordinary commit, or push. Square brackets hold 95% intervals."}
	for _, control := range controls {
		key = append(key, fmt.Sprintf("The control %s knows nothing of security, and flags %s.", control, meaning(controlMeanings, control)))
	}
	if r.showsEveryRate() {
		key = append(key, "Precision is the share of flagged cases that were vulnerable, at this mix of fixes and pushes. Pair correctness is the share of vulnerabilities flagged before their fix and not after.")
	}
	if slices.ContainsFunc(r.summary.ByEcosystem, func(k Ranking) bool { return len(k.detectors()) > 1 }) {
		key = append(key, "Rank goes by recall less false alarms. Against the first column, +3 −1 is three cases that it lacks and one that only it has; "+
			"above p = 0.05 (exact McNemar test, uncorrected) that may be chance.")
	}
	if slices.ContainsFunc(r.summary.ByScope, func(k Ranking) bool { return slices.ContainsFunc(k.Places, func(p Place) bool { return p.NoRule }) }) {
		key = append(key, "Fixes that a detector has no rule for count as misses in its recall.")
	}
	if slices.ContainsFunc(r.summary.Arms, func(a Arm) bool { return slices.ContainsFunc(a.Scores, func(s Score) bool { return s.Stated.Of > 0 }) }) {
		key = append(key, "A stated line is one that a source blames; those totals count a fix once in each of its families.")
	}
	return strings.Join(key, " ")
}

// newGrid puts the result's arms first, then the published presets, then the best control.
func (r Report) newGrid(scopes []int) *grid {
	g := &grid{Report: r, scopes: scopes}
	for i, arm := range r.summary.Arms {
		if slices.ContainsFunc(arm.Scores, func(s Score) bool { return slices.Contains(scopes, s.Scope) }) {
			g.contenders = append(g.contenders, ownArm(i))
		}
	}
	language := column{Title: r.language(scopes[0])}
	if at := slices.IndexFunc(r.summary.ByEcosystem, func(k Ranking) bool { return slices.Contains(scopes, k.Scopes[0]) }); at >= 0 {
		g.whole = r.summary.ByEcosystem[at]
		language.Note = plain.Count(g.whole.Places[0].Recall.Of, "fix")
	}
	for _, p := range g.whole.Places {
		if p.is(outcomes.Published) {
			g.contenders = append(g.contenders, p.Contender)
		}
	}
	hasRival := slices.ContainsFunc(g.whole.detectors(), func(p Place) bool { return hasRate(p.Recall) })
	if at := slices.IndexFunc(g.whole.Places, func(p Place) bool { return p.is(outcomes.Control) }); at >= 0 && hasRival {
		g.contenders = append(g.contenders, g.whole.Places[at].Contender)
	}
	g.table = table{Title: "Standings in " + language.Title, Grid: true, Columns: []column{language}}
	for _, who := range g.contenders {
		c := column{Title: r.nameOf(who)}
		if who.is(outcomes.Control) {
			c.Note = "best control"
		} else if who.is(outcomes.Published) {
			c.Note = "published"
		}
		g.Columns = append(g.Columns, c)
	}
	return g
}

// quieten keeps a column from reading as the winner's, as a control's 100% would.
func (t table) quieten(column int) {
	for _, r := range t.Rows {
		if !r.Group {
			r.Cells[column].Style, r.Cells[column].Heat = quiet, 0
		}
	}
}

// across adds a row with a cell for each contender that has a place in a ranking.
func (g *grid) across(title cell, k Ranking, of func(Place) cell) {
	cells := []cell{title}
	for _, who := range g.contenders {
		if p, ok := k.place(who); ok {
			cells = append(cells, of(p))
		} else {
			cells = append(cells, cell{Text: absent, Style: quiet})
		}
	}
	g.add(cells...)
}

func (g *grid) addTotals() {
	isRace := len(g.whole.detectors()) > 1
	if isRace {
		g.across(text("rank"), g.whole, func(p Place) cell { return cell{Text: rankText(p), Style: figure} })
	}
	if len(g.whole.Scopes) > 1 || len(g.whole.Scopes) == 1 && !g.showsEveryRate() {
		total := func(p Place, m scoring.Measure, rate scoring.Rate, o outcome) cell {
			c := fullRate(m, rate)
			if p.is(outcomes.Measured) {
				c.Link = g.choiceLink(g.languageID(g.scopes[0]), p.Index, o, rate.Count)
			}
			return c
		}
		g.across(text("recall"), g.whole, func(p Place) cell { return total(p, scoring.Recall, p.Recall, hit) })
		g.across(text("false alarms per 100"), g.whole, func(p Place) cell { return total(p, scoring.FalseAlarms, p.FalseAlarms, falseAlarm) })
		if slices.ContainsFunc(g.whole.Places, func(p Place) bool { return g.stated(p).Of > 0 }) {
			g.across(text("hits at stated lines"), g.whole, func(p Place) cell { return text(shortCounts(g.stated(p))) })
		}
	}
	if isRace {
		g.across(text("hits vs first"), g.whole, func(p Place) cell { return besideCell(p.Beside, scoring.Recall) })
		g.across(text("alarms vs first"), g.whole, func(p Place) cell { return besideCell(p.Beside, scoring.FalseAlarms) })
	}
}

// stated adds up an arm's recall at stated lines, which counts a fix once in each of its families.
func (g *grid) stated(p Place) (all scoring.Rate) {
	for _, scope := range g.whole.Scopes {
		s, _ := g.scoreOf(p.Contender, scope)
		all = scoring.Rate{Count: all.Count + s.Stated.Count, Of: all.Of + s.Stated.Of, Unknown: all.Unknown + s.Stated.Unknown, Rolls: max(all.Rolls, s.Stated.Rolls)}
	}
	return all
}

func shortCounts(rate scoring.Rate) string {
	switch {
	case rate.Of == 0:
		return absent
	case !rate.Measured():
		return notMeasured
	case rate.Rolls > 1:
		return fmt.Sprintf("%s/%d rolls", countSpan(rate, "–"), rate.Of*rate.Rolls)
	}
	return fmt.Sprintf("%s/%d", countSpan(rate, "–"), rate.Of)
}

func rankText(p Place) string {
	switch p.Best {
	case 0:
		return absent
	case p.Worst:
		return fmt.Sprint(p.Best)
	}
	return fmt.Sprintf("%d–%d", p.Best, p.Worst)
}

func besideCell(duel *Duel, m scoring.Measure) cell {
	if duel == nil {
		return cell{}
	}
	d := duel.Hits
	if m == scoring.FalseAlarms {
		d = duel.Alarms
	}
	if d.Compared < fewestCompared {
		return cell{Text: "too few", Style: quiet}
	}
	return cell{Text: fmt.Sprintf("+%d −%d %s", d.More, d.Fewer, strings.ReplaceAll(pText(d.P), " ", "")), Style: quiet}
}

// fullRate is a rate with its counts and its interval. The row says that false alarms are per 100.
func fullRate(m scoring.Measure, rate scoring.Rate) cell {
	switch {
	case !rate.Measured() && rate.Unknown > 0:
		return cell{Text: notMeasured, Style: quiet, Notes: []string{fmt.Sprintf("%d unknown", rate.Unknown)}}
	case !rate.Measured():
		return cell{Text: notMeasured, Style: quiet}
	case rate.CountsOnly():
		return cell{Text: countsText(rate), Notes: []string{"(too few)"}}
	}
	return cell{Text: strings.TrimSuffix(rateText(m, rate), " per 100") + " (" + fraction(rate) + ")", Style: figure, Notes: []string{intervalText(rate)}}
}

// inScope returns a scope's ranking. That of a language with one scope also has its recorded controls.
func (g *grid) inScope(scope int) Ranking {
	for _, k := range append([]Ranking{g.whole}, g.summary.ByScope...) {
		if slices.Equal(k.Scopes, []int{scope}) {
			return k
		}
	}
	return Ranking{}
}

func (r Report) scoreOf(who Contender, scope int) (Score, bool) {
	if who.is(outcomes.Measured) {
		scores := r.summary.Arms[who.Index].Scores
		if at := slices.IndexFunc(scores, func(s Score) bool { return s.Scope == scope }); at >= 0 {
			return scores[at], true
		}
	}
	return Score{}, false
}

// addFamilies gives a line to each of the families with the most fixes.
func (g *grid) addFamilies(most int) {
	scopes := slices.Clone(g.scopes)
	slices.SortStableFunc(scopes, func(a, b int) int { return g.summary.Scopes[b].Pairs - g.summary.Scopes[a].Pairs })
	for _, scope := range scopes[:most] {
		k := g.inScope(scope)
		g.across(cell{Text: string(g.scope(scope).Family), Link: scopeID(scope)}, k, func(p Place) cell {
			c := g.familyCell(scope, p)
			if k.Race != nil && k.Race.Clear && k.Race.First.Contender == p.Contender {
				c.Links = append(c.Links, link{Text: "clear lead"})
			}
			return c
		})
	}
	if rest := len(scopes) - most; rest > 0 {
		g.group(text(fmt.Sprintf("and %s, in the report", plain.Count(rest, "smaller family"))))
	}
}

func (g *grid) familyCell(scope int, p Place) cell {
	switch {
	case p.NoRule:
		return cell{Text: noRule, Style: quiet}
	case !p.Recall.Measured() && !p.FalseAlarms.Measured():
		return cell{Text: notMeasured, Style: quiet}
	}
	c := cell{Text: shortCounts(p.Recall), Style: figure}
	if hasRate(p.Recall) {
		c.Heat = int(math.Ceil(4 * p.Recall.Bounds().Low))
	}
	alarms := link{Text: "false alarms " + notMeasured}
	c.Short = c.Text + " (" + absent + ")"
	if count := countSpan(p.FalseAlarms, "–"); p.FalseAlarms.Measured() {
		c.Short, alarms.Text = c.Text+" ("+count+")", count+" false alarms"
		if count == "1" {
			alarms.Text = "1 false alarm"
		}
	}
	if s, own := g.scoreOf(p.Contender, scope); own {
		c.Link, alarms.To = g.casesBehind(p.Index, s, scoring.Recall), g.casesBehind(p.Index, s, scoring.FalseAlarms)
		if to := g.choiceLink(scopeID(scope), p.Index, miss, total(s.Misses)); to != "" {
			c.Links = append(c.Links, link{fmt.Sprintf("%d missed", total(s.Misses)), to})
		}
	}
	c.Links = append(c.Links, alarms)
	return c
}
