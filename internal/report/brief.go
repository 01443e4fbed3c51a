package report

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/manifest"
)

// String returns the summary that ends a run in a terminal.
func (r Report) String() string {
	const mostFamilies = 16
	method := r.casesFacts()
	method.add("Method", r.methodText())
	blocks := slices.Concat(r.notices(), r.answers(), r.warnings(), r.grids(mostFamilies), r.publishedRecord(), []block{method, r.briefWork()})
	for i := range r.summary.Arms {
		blocks = append(blocks, r.briefTrouble(i)...)
	}
	blocks = append(blocks, r.earlierAttempts()...)
	if excluded := r.summary.Funnel.Excluded; len(excluded) > 0 {
		blocks = append(blocks, heading(fmt.Sprintf("Excluded: %d", total(excluded))), briefIncidents(r.exclusions(), mostReasons))
		blocks = append(blocks, r.cures()...)
	}
	var digests facts
	digests.digest("Result", r.summary.Result)
	r.addPopulation(&digests, "Population")
	digests.digest("Registration", r.summary.Registration)
	digests.digest("Freeze", r.summary.Freeze)
	digests.digest("Release", r.summary.Standing.Release)
	blocks = append(blocks, digests, heading("To check it, and to see every case:"), r.verifyCommand())

	var out bytes.Buffer
	w := textWriter{&out}
	w.blocks(blocks)
	w.block(command("assay report --full " + r.summary.Result.String()))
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

// briefWork has a line for each arm: how its cases ended, and what they cost.
func (r Report) briefWork() (work facts) {
	for i, arm := range r.summary.Arms {
		line := r.workText(i)
		if cost := arm.costText(); cost != "" {
			line += ". Reported cost: " + cost + "."
		}
		work.add(clip(r.armName(i))+":", line)
	}
	return work
}

func (r Report) workText(i int) string {
	arm := r.summary.Arms[i]
	if arm.Combines != noTerm {
		return r.combination(arm)
	}
	headline := fmt.Sprintf("%d completed, %d failed", arm.Work.Completed, total(arm.Work.Failed))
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

func (r Report) briefTrouble(i int) []block {
	var out []block
	for _, kind := range []struct {
		title  string
		groups []incident
	}{{"Failures", acrossFiles(r.failures(i))}, {"Retried attempts", withoutRepeats(r.retries(i), r.failures(i))}} {
		if len(kind.groups) > 0 {
			out = append(out, heading(kind.title+" of "+r.armName(i)+":"), briefIncidents(kind.groups, max(mostReasons/len(r.summary.Arms), 2)))
		}
	}
	return out
}

// mostReasons of one kind are listed in a summary, shared among its arms.
const mostReasons = 8

// briefIncidents gives the commonest reasons of each kind, and counts the rest.
func briefIncidents(groups []incident, most int) bullets {
	const mostCases = 3
	var items bullets
	reasons, rest := map[string]int{}, map[string]int{}
	for _, g := range groups {
		if reasons[g.kind]++; reasons[g.kind] > most {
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
		items = append(items, fmt.Sprintf("%d %s: for %s, which the full report lists", rest[kind], kind, plain.Count(reasons[kind]-most, "other reason")))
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
