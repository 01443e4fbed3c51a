package scoring

import (
	"cmp"
	"math/bits"
	"slices"
)

// A rollSet has one bit for each roll of a case.
type rollSet uint64

func firstRolls(n int) rollSet { return ^rollSet(0) >> (maxRolls - n) }

func (s rollSet) size() int { return bits.OnesCount64(uint64(s)) }

// A sighting is one finding in one roll.
type sighting struct {
	*Finding
	families   []Family
	roll       rollSet
	attributed bool
	closeness  int8
}

func (s *sighting) is(family Family) bool { return slices.Contains(s.families, family) }

func compareKeys(a, b *Finding) int {
	if a.Path != b.Path {
		return cmp.Compare(a.Path, b.Path)
	}
	if a.Line != b.Line {
		return cmp.Compare(a.Line, b.Line)
	}
	return cmp.Compare(a.Rule, b.Rule)
}

// compareFindings is a total order, so that no result depends on the order of input.
func compareFindings(a, b *Finding) int {
	if order := compareKeys(a, b); order != 0 {
		return order
	}
	return cmp.Or(slices.Compare(a.CWEs, b.CWEs), cmp.Compare(a.EndLine, b.EndLine),
		cmp.Compare(a.Message, b.Message), cmp.Compare(a.Fingerprint, b.Fingerprint))
}

// A scan is every completed roll of one case.
type scan struct {
	sightings  []sighting
	groups     []group
	incomplete rollSet
	duplicates int

	byLine  []uint64
	members []*sighting
}

// A group is the sightings that share a [FindingKey].
type group []*sighting

// arrange gathers the sightings into groups, and counts duplicates. In the
// ordinary role it may leave out groups that are not attributed.
func (s *scan) arrange(role Role) {
	// Most findings are alone on their line, and plain numbers sort fastest.
	s.byLine, s.members, s.groups, s.duplicates = s.byLine[:0], s.members[:0], s.groups[:0], 0
	for i := range s.sightings {
		s.byLine = append(s.byLine, uint64(s.sightings[i].Line)<<32|uint64(i))
	}
	slices.Sort(s.byLine)
	for rest := s.byLine; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n]>>32 == rest[0]>>32 {
			n++
		}
		if n > 1 || role != Ordinary || s.sightings[uint32(rest[0])].attributed {
			s.arrangeLine(rest[:n])
		}
		rest = rest[n:]
	}
}

func (s *scan) arrangeLine(entries []uint64) {
	start := len(s.members)
	for _, entry := range entries {
		s.members = append(s.members, &s.sightings[uint32(entry)])
	}
	rest := group(s.members[start:])
	slices.SortFunc(rest, func(a, b *sighting) int { return compareFindings(a.Finding, b.Finding) })
	for len(rest) > 0 {
		n := 1
		for n < len(rest) && compareKeys(rest[0].Finding, rest[n].Finding) == 0 {
			n++
		}
		s.duplicates += rest[:n].duplicates()
		s.groups, rest = append(s.groups, rest[:n]), rest[n:]
	}
}

// rolls returns the rolls in which the group was seen at all, seen as the
// family, and seen as the family and attributed.
func (g group) rolls(family Family) (seen, ofFamily, attributed rollSet) {
	for _, s := range g {
		seen |= s.roll
		if s.is(family) {
			ofFamily |= s.roll
			if s.attributed {
				attributed |= s.roll
			}
		}
	}
	return seen, ofFamily, attributed
}

// show stands for the group by its first finding of the family, if it has one.
func (g group) show(family Family, rolls rollSet, call Call) Group {
	first := max(0, slices.IndexFunc(g, func(s *sighting) bool { return s.is(family) }))
	finding := *g[first].Finding
	if len(finding.CWEs) == 0 {
		finding.CWEs = []CWE{} // nil and empty would encode differently
	}
	return Group{finding, rolls.size(), call}
}

func (g group) duplicates() int {
	var seen rollSet
	duplicates := 0
	for i := range g {
		if i > 0 && !slices.Equal(g[i].CWEs, g[i-1].CWEs) {
			seen = 0
		}
		if seen&g[i].roll != 0 {
			duplicates++
		}
		seen |= g[i].roll
	}
	return duplicates
}

// read fills s with a case's rolls, reusing its memory, and adds them to the coverage.
func (r *reader) read(s *scan, role Role, rolls []Observation, changes []Change) {
	s.sightings, s.incomplete = s.sightings[:0], firstRolls(r.method.Rolls)
	for n := range rolls {
		observed, start := &rolls[n], len(s.sightings)
		r.coverage.Unparsed += observed.Unparsed
		if !observed.Completed {
			continue
		}
		s.incomplete &^= 1 << n
		for i := range observed.Findings {
			f := &observed.Findings[i]
			families := r.classifier.families(f)
			if len(families) == 0 {
				r.coverage.Unmapped++
			}
			s.sightings = append(s.sightings, sighting{Finding: f, families: families, roll: 1 << n})
		}
		r.method.Attribution.attribute(s.sightings[start:], changes, observed.BaseFindings)
	}
	s.arrange(role)
	r.coverage.Duplicates += s.duplicates
	r.coverage.Findings += len(s.sightings)
	r.coverage.Incomplete += s.incomplete.size()
	r.coverage.Completed += r.method.Rolls - s.incomplete.size()
}
