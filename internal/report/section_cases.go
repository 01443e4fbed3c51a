package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// mostPerCase bounds the findings and sites shown for one case. The JSON report has every finding.
const mostPerCase = 8

// cases is the drill-down. Only a full report has it.
func (r Report) cases() []block {
	positives := map[string]manifest.Positive{}
	for _, positive := range r.private.Population.Positives {
		positives[positive.ID] = positive
	}
	blocks := []block{paragraph("This section names repositories, labels and findings. The shareable report leaves it out.")}
	for i, arm := range r.private.Record.Arms {
		if len(r.private.Record.Arms) > 1 {
			blocks = append(blocks, heading(r.armName(i)))
		}
		for _, score := range arm.Scorecard.Scopes {
			blocks = append(blocks, caseList{score, max(arm.Scorecard.Rolls, 1), positives}.fold())
		}
	}
	return blocks
}

type caseList struct {
	score     scoring.ScopeScore
	rolls     int
	positives map[string]manifest.Positive
}

func (l caseList) fold() fold {
	var misses, alarms, unknown, hits []row
	for _, pair := range l.score.Pairs {
		switch {
		case pair.Hits > 0:
			hits = append(hits, l.pairRow(pair))
		case pair.Unknown > 0:
			unknown = append(unknown, l.pairRow(pair))
		default:
			misses = append(misses, l.pairRow(pair))
		}
	}
	for _, push := range l.score.Pushes {
		if push.Alarms > 0 {
			alarms = append(alarms, l.pushRow(push))
		} else {
			unknown = append(unknown, l.pushRow(push))
		}
	}
	t := table{Title: "Cases of " + l.score.String(), Columns: []column{{Title: "Case"}, {Title: "Outcome"}, {Title: "Sites and findings", Holds: passages}}}
	var counts []string
	for _, group := range []struct {
		noun string
		rows []row
	}{{"miss", misses}, {"false alarm", alarms}, {"unknown case", unknown}, {"hit", hits}} {
		if len(group.rows) > 0 {
			counts = append(counts, plain.Count(len(group.rows), group.noun))
			t.group(text(counts[len(counts)-1]))
			t.Rows = append(t.Rows, group.rows...)
		}
	}
	if len(counts) == 0 {
		return fold{l.score.String(), []block{paragraph("No pair and no false alarm.")}}
	}
	return fold{l.score.String() + ": " + some(counts, len(counts)), []block{t}}
}

func (l caseList) pairRow(pair scoring.PairOutcome) row {
	positive := l.positives[pair.ID]
	name := cell{Text: clip(pair.ID), Style: code}
	if positive.Commit != "" {
		name.Notes = []string{shortID(string(positive.Repository) + "@" + string(positive.Commit))}
	}
	if others := slices.DeleteFunc(slices.Clone(positive.Advisories), func(id string) bool { return id == pair.ID }); len(others) > 0 {
		name.Notes = append(name.Notes, "also fixes "+clip(some(others, 3)))
	}
	var lines []string
	for _, label := range positive.Labels {
		if label.Scope == l.score.Scope {
			lines = append(lines, capped(label.Sites, "more site", func(s scoring.Site) string {
				return fmt.Sprintf("site %s:%d-%d %s", clip(s.Path), s.StartLine, s.EndLine, clip(s.Function))
			})...)
		}
	}
	lines = append(lines, capped(positive.Stated, "more stated line", func(s scoring.Site) string {
		if s.StartLine == s.EndLine {
			return fmt.Sprintf("stated %s:%d", clip(s.Path), s.StartLine)
		}
		return strings.TrimSpace(fmt.Sprintf("stated %s:%d-%d %s", clip(s.Path), s.StartLine, s.EndLine, clip(s.Function)))
	})...)
	lines = append(lines, l.findings("flagged", pair.Findings)...)
	lines = append(lines, l.findings("raised again once fixed", pair.RaisedAgain)...)
	lines = append(lines, l.findings("on the fixed case, not charged", withoutMessages(pair.OnFixed))...)
	return row{Cells: []cell{name, l.pairOutcome(pair), linesCell(lines)}}
}

func (l caseList) pairOutcome(pair scoring.PairOutcome) cell {
	var c cell
	switch {
	case pair.Hits > 0:
		c = cell{Text: "hit", Tone: good, Notes: []string{"location only", "not demonstrated"}}
		if pair.Basis == scoring.Judged {
			c.Notes[0] = "judged"
		}
		if pair.Demonstrated {
			c.Notes[1] = "demonstrated"
		}
	case pair.Unknown > 0:
		c = cell{Text: "unknown", Tone: caution}
	default:
		c = cell{Text: "miss", Tone: bad, Notes: []string{cmp.Or(missMeanings[pair.Miss], string(pair.Miss))}}
	}
	if pair.Route != "" && pair.Route != scoring.ByFirstLocation {
		c.Notes = append(c.Notes, routeMeanings[pair.Route])
	}
	switch {
	case pair.BorneOut:
		c.Notes = append(c.Notes, "borne out by a stated line")
	case pair.Stated.Count > 0 && pair.Hits > 0:
		c.Notes = append(c.Notes, "another finding is at a stated line")
	case pair.Stated.Count > 0:
		c.Notes = append(c.Notes, "flagged at a stated line")
	}
	c.Style, c.Notes = badge, append(c.Notes, l.inRolls(pair.Hits, pair.Unknown)...)
	return c
}

func (l caseList) pushRow(push scoring.PushOutcome) row {
	outcome := cell{Text: "false alarm", Style: badge, Tone: bad, Notes: l.inRolls(push.Alarms, push.Unknown)}
	if push.Alarms == 0 {
		outcome.Text, outcome.Tone = "unknown", caution
	}
	return row{Cells: []cell{{Text: shortID(push.ID), Style: code}, outcome, linesCell(l.findings("flagged", push.Findings))}}
}

func (l caseList) inRolls(flagged, unknown int) []string {
	switch {
	case l.rolls == 1:
		return nil
	case unknown > 0:
		return []string{fmt.Sprintf("in %d of %d rolls, %d unknown", flagged, l.rolls, unknown)}
	}
	return []string{fmt.Sprintf("in %d of %d rolls", flagged, l.rolls)}
}

// findings gives one line to those that differ only in their place in a file.
func (l caseList) findings(role string, groups []scoring.Group) []string {
	type saying struct{ path, rest string }
	var order []saying
	lines := map[saying][]string{}
	for _, g := range groups {
		said := saying{clip(g.Finding.Path), clip(g.Finding.Rule)}
		if l.rolls > 1 {
			said.rest += fmt.Sprintf(" (%d of %d rolls)", g.Rolls, l.rolls)
		}
		if g.Call != "" {
			said.rest += " (judged: " + string(g.Call) + ")"
		}
		if also := g.Finding.Also; len(also) > 0 {
			places := make([]string, len(also))
			for i, at := range also {
				places[i] = fmt.Sprintf("%s:%d", clip(at.Path), at.Line)
			}
			said.rest += " (also " + some(slices.Compact(places), mostPerCase) + ")"
		}
		if g.Finding.Message != "" {
			said.rest += ": " + clip(g.Finding.Message)
		}
		if lines[said] == nil {
			order = append(order, said)
		}
		lines[said] = append(lines[said], strconv.Itoa(g.Finding.Line))
	}
	return capped(order, "more line", func(said saying) string {
		return fmt.Sprintf("%s %s:%s %s", role, said.path, some(lines[said], mostPerCase), said.rest)
	})
}

func withoutMessages(groups []scoring.Group) []scoring.Group {
	groups = slices.Clone(groups)
	for i := range groups {
		groups[i].Finding.Message = ""
	}
	return groups
}

func capped[T any](items []T, noun string, line func(T) string) []string {
	var lines []string
	for _, item := range items[:min(len(items), mostPerCase)] {
		lines = append(lines, line(item))
	}
	if more := len(items) - mostPerCase; more > 0 {
		lines = append(lines, "and "+plain.Count(more, noun))
	}
	return lines
}

func linesCell(lines []string) cell {
	if len(lines) == 0 {
		return text(absent)
	}
	return cell{Text: lines[0], Notes: lines[1:], Style: listing}
}
