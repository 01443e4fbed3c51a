package report

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// String returns the summary that ends a run in a terminal.
func (r Report) String() string {
	method := r.casesFacts()
	method.add("Shown", r.presentationText())
	method.add("Matching", r.matchingRule())
	if r.needsGrid() {
		method.add("Rates", gridKey)
	}
	blocks := append(r.opening(), method)
	for i := range r.summary.Arms {
		if blocks = append(blocks, heading(r.armHeadline(i))); r.needsGrid() && len(r.summary.Arms[i].Scores) > 0 {
			blocks = append(blocks, r.grid(i)...)
		} else {
			blocks = append(blocks, r.briefRates(i))
		}
		if cost := r.summary.Arms[i].costText(); cost != "" {
			blocks = append(blocks, paragraph("Reported cost: "+cost+"."))
		}
		blocks = append(blocks, r.briefTrouble(i)...)
	}
	blocks = slices.Concat(blocks, r.overall(), r.standings(), r.earlierAttempts())
	if excluded := r.summary.Funnel.Excluded; len(excluded) > 0 {
		blocks = append(blocks, heading(fmt.Sprintf("Excluded: %d", total(excluded))), briefIncidents(r.exclusions()))
		blocks = append(blocks, r.cures()...)
	}
	var digests facts
	digests.digest("Result", r.summary.Result)
	digests.digest("Population", r.summary.Population)
	digests.digest("Registration", r.summary.Registration)
	digests.digest("Freeze", r.summary.Freeze)
	digests.digest("Release", r.summary.Standing.Release)
	blocks = append(blocks, digests, heading("To check it, and to see every case:"), r.verifyCommand())

	var out bytes.Buffer
	w := textWriter{&out}
	w.blocks(blocks)
	everyCase := "assay report "
	if r.summary.Grade == termOf(manifest.Admission) {
		everyCase += "--full "
	}
	w.block(command(everyCase + r.summary.Result.String()))
	if r.private != nil && r.private.Check != nil {
		w.blocks(checkBlocks(*r.private.Check))
	}
	return out.String()
}

// cures say how to keep, in the next draft, the fixes that this one left out.
func (r Report) cures() []block {
	var cures facts
	for _, excluded := range r.summary.Funnel.Excluded {
		if cure := meaning(draftCures, excluded.Kind); cure != "" {
			cures.add(excluded.Kind.String(), cure)
		}
	}
	if len(cures) == 0 || r.summary.Grade != termOf(manifest.Draft) {
		return nil
	}
	return []block{heading("To keep more fixes:"), cures}
}

func (r Report) armHeadline(i int) string {
	name, arm := r.armTitle(i), r.summary.Arms[i]
	if arm.Combines != noTerm {
		return name + ": " + r.combination(arm)
	}
	headline := fmt.Sprintf("%s: %d completed, %d failed", name, arm.Work.Completed, total(arm.Work.Failed))
	var reused, unlisted int
	if r.private != nil {
		if unlisted = r.private.Record.Arms[i].Scorecard.Unlisted; i == 0 {
			reused = r.private.Reused
		}
	}
	for _, extra := range []struct {
		count int
		what  string
	}{
		{reused, "reused"}, {arm.Work.Deferred, "deferred"}, {total(arm.Work.Retried), "retried"},
		{arm.Coverage.Unparsed, "unparsed"}, {arm.Coverage.Duplicates, "duplicate (same rule and line)"},
		{unlisted, "findings scored but too many to list"},
	} {
		if extra.count > 0 {
			headline += fmt.Sprintf(", %d %s", extra.count, extra.what)
		}
	}
	return headline
}

func (r Report) combination(arm Arm) string {
	return arm.Combines.String() + " " + joinEach(arm.Of, ", ", r.armName)
}

func (r Report) briefRates(i int) block {
	arm := r.summary.Arms[i]
	if len(arm.Scores) == 0 {
		return bullets{notMeasured + ": the arm has no scope among these cases"}
	}
	t := table{Columns: []column{{}, {Title: "rate", Holds: numbers}, {Title: "counts"}, {Title: "Wilson 95%"}, {}}}
	add := func(title string, m scoring.Measure, rate scoring.Rate, remark string) {
		t.add(text(title), text(rateText(m, rate)), text(countsText(rate)), text(intervalText(rate)), text(remark))
	}
	for _, s := range arm.Scores {
		for _, line := range r.briefStatus(i, s) {
			t.group(text(line))
		}
		if !s.ran() {
			continue
		}
		for _, m := range scoring.Measures() {
			var remark string
			if m == scoring.Precision && s.Precision.Measured() {
				remark = caseMix(s)
			}
			add(strings.ToLower(measureTitles[m]), m, s.Rate(m), remark)
		}
		for _, extra := range append(recallSplits(arm, s), statedSplit(s)...) {
			add("recall "+extra.title, scoring.Recall, extra.rate, extra.remark)
		}
	}
	return t
}

func (r Report) briefStatus(arm int, s Score) []string {
	lines := []string{r.scope(s.Scope).String()}
	if status := r.statusText(s); status != notGated {
		lines[0] += ": " + status
	}
	if s.Status == termOf(manifest.Go) {
		lines[0] += "; " + r.eligibility(s)
	}
	if gates := r.summary.Scopes[s.Scope].Gates; s.Status == termOf(manifest.Insufficient) {
		for _, reason := range r.reasons(arm, s) {
			lines = append(lines, gutter+reason)
		}
	} else if len(gates) > 0 {
		lines = append(lines, gutter+"gates: "+joinEach(gates, ", ", func(g Gate) string { return g.Measure.String() + " " + gateText(g) }))
	}
	if !s.ran() {
		lines = append(lines, gutter+notMeasured+": the scope was not run")
	}
	return lines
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

// statedText adds up recall at stated lines over some scopes, which share their rolls.
func statedText(scores ...Score) string {
	var all scoring.Rate
	var unseen, borneOut int
	for _, s := range scores {
		all = scoring.Rate{Count: all.Count + s.Stated.Count, Of: all.Of + s.Stated.Of, Unknown: all.Unknown + s.Stated.Unknown, Rolls: max(all.Rolls, s.Stated.Rolls)}
		unseen, borneOut = unseen+s.StatedUnseen, borneOut+s.BorneOut
	}
	var sentences []string
	if all.Of > 0 {
		sentences = append(sentences, fmt.Sprintf("Recall at stated lines: %s. A stated line bears out %s.", all, plain.Count(borneOut, "hit")))
	}
	if unseen > 0 {
		sentences = append(sentences, fmt.Sprintf("The stated lines of %s lie in files that the push did not change, and cannot be measured.", plain.Count(unseen, "fix")))
	}
	if len(sentences) > 0 && len(scores) > 1 {
		sentences = append(sentences, "These totals count a fix once in each of its families.")
	}
	return strings.Join(sentences, " ")
}

func (r Report) briefTrouble(i int) []block {
	var out []block
	for _, kind := range []struct {
		title  string
		groups []incident
	}{{"Failures", acrossFiles(r.failures(i))}, {"Retried attempts", withoutRepeats(r.retries(i), r.failures(i))}} {
		if len(kind.groups) > 0 {
			out = append(out, heading(kind.title+" of "+r.armName(i)+":"), briefIncidents(kind.groups))
		}
	}
	return out
}

// briefIncidents gives the commonest reasons of each kind, and counts the rest.
func briefIncidents(groups []incident) bullets {
	const mostReasons, mostCases = 8, 3
	var items bullets
	reasons, rest := map[string]int{}, map[string]int{}
	for _, g := range groups {
		if reasons[g.kind]++; reasons[g.kind] > mostReasons {
			rest[g.kind] += g.count
			continue
		}
		item := fmt.Sprintf("%d %s: %s", g.count, g.kind, g.reason)
		if len(g.cases) > 0 {
			item += " (" + some(g.cases, mostCases) + ")"
		}
		items = append(items, item)
	}
	for _, kind := range keys(rest) {
		items = append(items, fmt.Sprintf("%d %s: for %s, which the report lists", rest[kind], kind, plain.Count(reasons[kind]-mostReasons, "other reason")))
	}
	return items
}

func some(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}

func (r Report) earlierAttempts() []block {
	if len(r.summary.Earlier) == 0 {
		return nil
	}
	var items bullets
	for i, attempt := range r.summary.Earlier {
		population, outcome := fmt.Sprintf("attempt %d", i+1), termCountsText(attempt.Outcomes)
		if r.private != nil {
			earlier := r.private.Record.Earlier[i]
			population = earlier.Population
			outcome = joinEach(keys(earlier.Statuses), ", ", func(scope string) string { return scope + " " + string(earlier.Statuses[scope]) })
		}
		if attempt.Result.IsZero() {
			items = append(items, fmt.Sprintf("%s: spent and never closed; registration %s", population, attempt.Registration))
		} else {
			items = append(items, fmt.Sprintf("%s: %s; result %s", population, outcome, attempt.Result))
		}
	}
	return []block{heading("Earlier admission attempts of " + r.armName(0)), items}
}
