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

// A Remark is what a judge wrote with a call on one of an arm's findings.
type Remark struct {
	Arm         string
	Judgment    scoring.Judgment
	Judge, Note string
}

// A teller words what one arm did in one scope.
type teller struct {
	arm    int
	name   string
	scope  scoring.Scope
	rolls  int
	noRule bool
	// remarks are by the ID of their case.
	remarks map[string][]Remark
}

func siteLines(fix manifest.Positive, scope scoring.Scope) []string {
	sites := capped(sitesOf(fix, scope), "more site", func(s scoring.Site) string {
		return fmt.Sprintf("site %s:%d-%d %s", clip(s.Path), s.StartLine, s.EndLine, clip(s.Function))
	})
	return append(sites, capped(fix.Stated, "more stated line", func(s scoring.Site) string {
		if s.StartLine == s.EndLine {
			return fmt.Sprintf("stated %s:%d", clip(s.Path), s.StartLine)
		}
		return strings.TrimSpace(fmt.Sprintf("stated %s:%d-%d %s", clip(s.Path), s.StartLine, s.EndLine, clip(s.Function)))
	})...)
}

func sitesOf(fix manifest.Positive, scope scoring.Scope) (sites []scoring.Site) {
	for _, label := range fix.Labels {
		if label.Scope == scope {
			sites = append(sites, label.Sites...)
		}
	}
	return sites
}

func (t teller) pair(pair scoring.PairOutcome) showing {
	s := showing{arm: t.arm, Name: t.name, outcome: miss, Cell: t.pairOutcome(pair), flagged: pair.Findings}
	if pair.Hits > 0 {
		s.outcome = hit
	} else if pair.Unknown > 0 {
		s.outcome = unknownCase
	}
	s.Lines = slices.Concat(
		t.findings("flagged", pair.Findings), t.findings("raised again once fixed", pair.RaisedAgain),
		t.findings("on the fixed case, not charged", withoutMessages(pair.OnFixed)), t.notes(pair.ID))
	return s
}

func (t teller) push(push scoring.PushOutcome) showing {
	s := showing{arm: t.arm, Name: t.name, outcome: falseAlarm, flagged: push.Findings}
	s.Cell = cell{Text: "false alarm", Style: badge, Tone: bad, Notes: t.inRolls(push.Alarms, push.Unknown)}
	if push.Alarms == 0 {
		s.outcome, s.Cell.Text, s.Cell.Tone = unknownCase, "unknown", caution
	}
	s.Lines = append(t.findings("flagged", push.Findings), t.notes(push.ID)...)
	return s
}

func (t teller) notes(id string) (lines []string) {
	for _, remark := range t.remarks[id] {
		if j := remark.Judgment; j.Scope == t.scope {
			lines = append(lines, fmt.Sprintf("note by %s, with the call %s on %s:%d: %s", clip(remark.Judge), clip(string(j.Call)), clip(j.Finding.Path), j.Finding.Line, clip(remark.Note)))
		}
	}
	return lines
}

func (t teller) pairOutcome(pair scoring.PairOutcome) cell {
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
	case t.noRule:
		c = cell{Text: noRule, Notes: []string{"a miss, since it has no rule for this family"}}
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
	c.Style, c.Notes = badge, append(c.Notes, t.inRolls(pair.Hits, pair.Unknown)...)
	return c
}

func (t teller) inRolls(flagged, unknown int) []string {
	switch {
	case t.rolls == 1:
		return nil
	case unknown > 0:
		return []string{fmt.Sprintf("in %d of %d rolls, %d unknown", flagged, t.rolls, unknown)}
	}
	return []string{fmt.Sprintf("in %d of %d rolls", flagged, t.rolls)}
}

// findings gives one line to those that differ only in their place in a file.
func (t teller) findings(role string, groups []scoring.Group) []string {
	type saying struct{ path, rest string }
	var order []saying
	lines := map[saying][]string{}
	for _, g := range groups {
		said := saying{clip(g.Finding.Path), clip(g.Finding.Rule)}
		if t.rolls > 1 {
			said.rest += fmt.Sprintf(" (%d of %d rolls)", g.Rolls, t.rolls)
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
