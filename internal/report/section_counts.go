package report

import (
	"fmt"
	"strconv"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

const outcomesKey = "Each column counts cases. A hit or a false alarm was flagged in at least one roll. " +
	"A hit is demonstrated only by a differential proof for that very pair; without one it is neither a failed exploit nor a verified one. " +
	"Rejected hits were overturned by a judgment and are among the misses. Unknown cases did not complete or await a judgment."

func (r Report) counts() []block {
	blocks := []block{heading("From advisories to cases"), r.funnel()}
	blocks = append(blocks, r.funnelDetails()...)
	blocks = append(blocks,
		fold{"Outcomes in each scope", []block{r.outcomes(), paragraph(outcomesKey)}},
		heading("Coverage and work"), paragraph("How much was looked at. It says nothing of how well."), r.coverage(),
		heading("Failures and degradations"))
	if !r.brief {
		return append(blocks, r.trouble()...)
	}
	blocks = append(blocks, r.briefWork())
	for i, arm := range r.summary.Arms {
		blocks = append(blocks, r.briefTrouble(i)...)
		if lesser := degradations(arm); len(lesser) > 0 {
			blocks = append(blocks, heading("Degradations of "+r.armName(i)+":"), briefIncidents(lesser, mostReasons))
		}
	}
	return blocks
}

func (r Report) outcomes() table {
	t := table{Title: "Outcomes", Columns: []column{{Title: "Scope"}}}
	for _, title := range []string{"Expected vulnerable", "Expected clean", "Hits (TP)", "Demonstrated", "False alarms (FP)", "Misses (FN)", "Rejected", "Unknown"} {
		t.Columns = append(t.Columns, column{Title: title, Holds: numbers})
	}
	for i, arm := range r.summary.Arms {
		if len(r.summary.Arms) > 1 {
			t.group(text(r.armName(i)))
		}
		for _, s := range arm.Scores {
			scope := r.summary.Scopes[s.Scope]
			if !s.ran() {
				t.add(text(r.scope(s.Scope).String()), number(scope.Pairs), number(scope.Pushes),
					text(absent), text(absent), text(absent), text(absent), text(absent), number(scope.Pairs+scope.Pushes))
				continue
			}
			linked := func(rate scoring.Rate, n int, o outcome) cell {
				c := countIf(rate, n)
				c.Link = r.choiceLink(scopeID(s.Scope), i, o, n)
				return c
			}
			unknown := number(s.Undecided)
			unknown.Link = r.choiceLink(r.languageID(s.Scope), i, unknownCase, s.Undecided)
			t.add(text(r.scope(s.Scope).String()), number(s.Recall.Of), number(s.FalseAlarms.Of),
				linked(s.Recall, s.hits(), hit), countIf(s.Recall, s.Demonstrated), linked(s.FalseAlarms, s.Alarmed, falseAlarm),
				linked(s.Recall, total(s.Misses), miss), countIf(s.Recall, countOf(s.Misses, scoring.Overturned)), unknown)
		}
	}
	return t
}

func (s Score) hits() int { return s.LocationOnly + s.Judged }

func (s Score) ran() bool { return s.Recall.Of+s.FalseAlarms.Of > 0 }

// countIf shows no zero where nothing was measured.
func countIf(rate scoring.Rate, n int) cell {
	if !rate.Measured() {
		return text(absent)
	}
	return number(n)
}

func (r Report) coverage() table {
	t := table{Title: "Coverage and work", Grid: true, Columns: []column{{Title: "Figure"}}}
	for i := range r.summary.Arms {
		t.Columns = append(t.Columns, column{Title: r.armName(i), Holds: numbers})
	}
	ofCards := func(title string, value func(scoring.Coverage) string) {
		cells := []cell{text(title)}
		for _, arm := range r.summary.Arms {
			cells = append(cells, text(value(arm.Coverage)))
		}
		t.add(cells...)
	}
	ofWork := func(title string, value func(Work) string) {
		cells := []cell{text(title)}
		for _, arm := range r.summary.Arms {
			if arm.Combines != noTerm { // its work is that of its contributors
				cells = append(cells, text(absent))
			} else {
				cells = append(cells, text(value(arm.Work)))
			}
		}
		t.add(cells...)
	}
	ofCards("Fixes in a claimed scope", func(c scoring.Coverage) string {
		return fmt.Sprintf("%d of %d", c.ClaimedPairs, r.summary.Funnel.Positives)
	})
	ofCards("Fixes flagged in any scope", func(c scoring.Coverage) string { return ifCompleted(c, c.FlaggedPairs) })
	ofWork("Rolls completed", func(w Work) string { return strconv.Itoa(w.Completed) })
	ofWork("Instrument failures", func(w Work) string { return strconv.Itoa(countOf(w.Failed, manifest.InstrumentFailure)) })
	ofWork("Model failures", func(w Work) string { return strconv.Itoa(countOf(w.Failed, manifest.ModelFailure)) })
	ofWork("Timeouts and other failures", func(w Work) string {
		return strconv.Itoa(total(w.Failed) - countOf(w.Failed, manifest.InstrumentFailure) - countOf(w.Failed, manifest.ModelFailure))
	})
	ofWork("Rolls deferred (blocked)", func(w Work) string { return strconv.Itoa(w.Deferred) })
	ofWork("Attempts retried", func(w Work) string {
		if w.Retried == nil {
			return notMeasured
		}
		return strconv.Itoa(total(w.Retried))
	})
	ofWork("Cases outside its scopes, not run", func(w Work) string { return strconv.Itoa(w.OutOfScope) })
	ofCards("Findings in changed files", func(c scoring.Coverage) string { return ifCompleted(c, c.Findings) })
	ofCards("Findings of no family", func(c scoring.Coverage) string { return ifCompleted(c, c.Unmapped) })
	ofCards("Of those, tagged for too many", func(c scoring.Coverage) string { return ifCompleted(c, c.Vague) })
	ofCards("Duplicate findings", func(c scoring.Coverage) string { return ifCompleted(c, c.Duplicates) })
	ofCards("Output that could not be parsed", func(c scoring.Coverage) string { return strconv.Itoa(c.Unparsed) })
	ofWork("Proof of reading", func(w Work) string { return termCountsText(w.Reads) })
	ofWork("Isolation", func(w Work) string { return termCountsText(w.Isolation) })
	ofWork("Runtime, summed over attempts", func(w Work) string { return runtimeText(w.RuntimeMillis) })
	ofWork("Reported cost", func(w Work) string {
		if w.Cost == 0 {
			return notMeasured
		}
		return costText(w.Cost)
	})
	return t
}

func ifCompleted(c scoring.Coverage, n int) string {
	if c.Completed == 0 {
		return notMeasured
	}
	return strconv.Itoa(n)
}

// degradations are the ways in which an arm's run was less than it could be.
func degradations(arm Arm) []incident {
	var out []incident
	note := func(count int, kind, reason string) {
		if count > 0 {
			out = append(out, incident{kind: kind, reason: reason, count: count})
		}
	}
	w := arm.Work
	note(w.Deferred, string(manifest.Deferred), stateMeanings[manifest.Deferred])
	note(countOf(w.Reads, manifest.ReadsReported), "reads-reported", "reading was taken on the detector's word, not observed")
	note(countOf(w.Isolation, manifest.ProcessGroup)+countOf(w.Isolation, manifest.InProcess), "no-sandbox", "the detector ran outside a sandbox")
	note(countOf(w.Isolation, manifest.NetworkedSandbox), "network", "the detector's sandbox let it reach the network")
	if arm.Combines == noTerm {
		note(arm.Coverage.Unparsed, "unparsed", "pieces of output could not be read as findings")
		note(arm.Coverage.UnusedJudgments, "unused-judgment", "a judgment names a finding that no scored case has")
	}
	return out
}

func (r Report) trouble() []block {
	const mostCases = 6
	t := table{Title: "Failures and degradations", Columns: []column{{Title: "State"}, {Title: "Count", Holds: numbers}, {Title: "Reason"}}}
	add := func(prefix string, shade tone, groups []incident) {
		for _, g := range groups {
			reason := text(g.reason)
			if len(g.cases) > 0 {
				reason.Notes = []string{some(g.cases, mostCases)}
			}
			t.add(cell{Text: prefix + g.kind, Style: badge, Tone: shade}, number(g.count), reason)
		}
	}
	for i, arm := range r.summary.Arms {
		failures, lesser := r.failures(i), degradations(arm)
		retries := withoutRepeats(r.retries(i), failures)
		if len(failures)+len(retries)+len(lesser) > 0 && len(r.summary.Arms) > 1 {
			t.group(text(r.armName(i)))
		}
		add("", bad, failures)
		add("retried ", caution, retries)
		add("", caution, lesser)
	}
	if len(t.Rows) == 0 {
		return []block{paragraph("None was recorded.")}
	}
	return []block{t}
}
