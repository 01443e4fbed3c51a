package scoring

import (
	"cmp"
	"slices"
)

// Contains reports whether a line of a file is part of the site.
func (s Site) Contains(path string, line int) bool {
	return s.StartLine <= line && line <= s.EndLine && s.Path == path && !overlaps(s.Except, line, line)
}

func overlaps(ranges []Lines, start, end int) bool {
	for _, lines := range ranges {
		if lines.Start <= end && start <= lines.End {
			return true
		}
	}
	return false
}

var unchanged Change

func changeTo(changes []Change, path string) *Change {
	for i := range changes {
		if changes[i].Path == path {
			return &changes[i]
		}
	}
	return &unchanged
}

// onChangedLine reports whether a finding covers a line that the push added or altered.
func (m Match) onChangedLine(f *Finding, changes []Change) bool {
	return m.route(f, func(at Location) bool {
		return at.Line > 0 && overlaps(changeTo(changes, at.Path).Lines, at.Line, max(at.Line, at.EndLine))
	}) != ""
}

func (m Match) inChangedFunction(f *Finding, changes []Change) bool {
	return m.route(f, func(at Location) bool { return at.inside(changeTo(changes, at.Path).Functions) }) != ""
}

// attribute marks the sightings of one roll that belong to the push.
func (m *Method) attribute(roll []sighting, changes []Change, base []Finding) {
	if m.Attribution == NewSinceBase {
		m.Match.attributeNew(roll, changes, base)
		return
	}
	for i := range roll {
		if s := &roll[i]; m.Attribution == OnChangedLine {
			s.attributed = m.Match.onChangedLine(s.Finding, changes)
		} else {
			s.attributed = m.Match.inChangedFunction(s.Finding, changes)
		}
	}
}

// A likeness is what stays the same about a finding when its line moves.
type likeness struct{ rule, path, text string }

func likenessOf(f *Finding, path string) likeness {
	return likeness{f.Rule, path, cmp.Or(f.Fingerprint, f.Message)}
}

// attributeNew lets each base finding account for one like it in the head.
// Among look-alikes, those furthest from the change are taken to be the old ones.
func (m Match) attributeNew(roll []sighting, changes []Change, base []Finding) {
	type place struct {
		likeness
		line int
	}
	old, seen := map[likeness]int{}, map[place]bool{}
	for i := range base {
		if at := (place{likenessOf(&base[i], base[i].Path), base[i].Line}); !seen[at] {
			seen[at] = true
			old[at.likeness]++
		}
	}
	for i := range roll {
		roll[i].closeness = m.closeness(roll[i].Finding, changes)
	}
	slices.SortFunc(roll, func(a, b sighting) int {
		return cmp.Or(cmp.Compare(a.closeness, b.closeness), compareFindings(a.Finding, b.Finding))
	})
	clear(seen)
	for i := range roll {
		s := &roll[i]
		basePath := s.Path
		if change := changeTo(changes, s.Path); change != &unchanged {
			basePath = change.BasePath
		}
		at := place{likenessOf(s.Finding, basePath), s.Line}
		isNew, decided := seen[at]
		if !decided {
			isNew = old[at.likeness] <= 0
			old[at.likeness]--
			seen[at] = isNew
		}
		s.attributed = isNew
	}
}

func (m Match) closeness(f *Finding, changes []Change) int8 {
	switch {
	case m.onChangedLine(f, changes):
		return 2
	case m.inChangedFunction(f, changes):
		return 1
	}
	return 0
}

// flaggable lists what would be attributed to the push if every line were flagged.
func (a Attribution) flaggable(changes []Change) []Site {
	var sites []Site
	for _, change := range changes {
		if a == InChangedFunction {
			sites = append(sites, change.Functions...)
			continue
		}
		for _, lines := range change.Lines {
			sites = append(sites, Site{Path: change.Path, StartLine: lines.Start, EndLine: lines.End})
		}
	}
	return sites
}

func (a Attribution) flagsAny(changes []Change) bool {
	return slices.ContainsFunc(changes, func(c Change) bool {
		if a == InChangedFunction {
			return len(c.Functions) > 0
		}
		return len(c.Lines) > 0
	})
}

// shareLine reports whether some line is in a site of each list. The first
// such line would start a site or follow one of its gaps.
func shareLine(these, those []Site) bool {
	for _, a := range these {
		for _, b := range those {
			inBoth := func(line int) bool { return a.Contains(b.Path, line) && b.Contains(a.Path, line) }
			afterGap := func(gap Lines) bool { return inBoth(gap.End + 1) }
			if inBoth(max(a.StartLine, b.StartLine)) || slices.ContainsFunc(a.Except, afterGap) || slices.ContainsFunc(b.Except, afterGap) {
				return true
			}
		}
	}
	return false
}
