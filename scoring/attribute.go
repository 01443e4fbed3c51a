package scoring

import (
	"cmp"
	"slices"
)

// Contains reports whether a line of a file is part of the site.
func (s Site) Contains(path string, line int) bool {
	return s.StartLine <= line && line <= s.EndLine && s.Path == path && !overlaps(s.Except, line, line)
}

func inside(sites []Site, f *Finding) bool {
	for i := range sites {
		if sites[i].Contains(f.Path, f.Line) {
			return true
		}
	}
	return false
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

func (c *Change) touchesLine(f *Finding) bool {
	return f.Line > 0 && overlaps(c.Lines, f.Line, max(f.Line, f.EndLine))
}

// attribute marks the sightings of one roll that belong to the push.
func (a Attribution) attribute(roll []sighting, changes []Change, base []Finding) {
	if a == NewSinceBase {
		attributeNew(roll, changes, base)
		return
	}
	for i := range roll {
		s := &roll[i]
		if change := changeTo(changes, s.Path); a == OnChangedLine {
			s.attributed = change.touchesLine(s.Finding)
		} else {
			s.attributed = inside(change.Functions, s.Finding)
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
func attributeNew(roll []sighting, changes []Change, base []Finding) {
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
		roll[i].closeness = changeTo(changes, roll[i].Path).closeness(roll[i].Finding)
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

func (c *Change) closeness(f *Finding) int8 {
	switch {
	case c.touchesLine(f):
		return 2
	case inside(c.Functions, f):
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
