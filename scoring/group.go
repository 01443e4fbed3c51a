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
	return cmp.Or(slices.Compare(a.CWEs, b.CWEs), cmp.Compare(a.Family, b.Family), cmp.Compare(a.EndLine, b.EndLine),
		cmp.Compare(a.Message, b.Message), cmp.Compare(a.Fingerprint, b.Fingerprint), slices.CompareFunc(a.Also, b.Also, compareLocations))
}

func compareLocations(a, b Location) int {
	return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.EndLine, b.EndLine), oneIf(a.Flow)-oneIf(b.Flow))
}

// A scan is every completed roll of one case.
type scan struct {
	sightings  []sighting
	groups     []group
	incomplete rollSet
}

// A group is the sightings that share a [FindingKey].
type group []sighting

// arrange gathers the sightings into groups, in order of place, and counts duplicates.
func (s *scan) arrange() (duplicates int) {
	slices.SortFunc(s.sightings, func(a, b sighting) int { return compareFindings(a.Finding, b.Finding) })
	s.groups = s.groups[:0]
	for rest := group(s.sightings); len(rest) > 0; {
		n := 1
		for n < len(rest) && compareKeys(rest[0].Finding, rest[n].Finding) == 0 {
			n++
		}
		duplicates += rest[:n].duplicates()
		s.groups, rest = append(s.groups, rest[:n]), rest[n:]
	}
	return duplicates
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

// at returns the group's sightings that are at one of the sites. They can
// differ in that, since a group's key has only the first of their places.
func (g group) at(sites []Site, m Match) (there group) {
	for _, s := range g {
		if m.routeTo(sites, s.Finding) != "" {
			there = append(there, s)
		}
	}
	return there
}

// route returns the most direct by which an attributed sighting of the family reaches a site.
func (g group) route(family Family, sites []Site, m Match) (route Route) {
	for _, s := range g {
		if s.attributed && s.is(family) {
			route = route.or(m.routeTo(sites, s.Finding))
		}
	}
	return route
}

// show stands for the group by its first finding of the family, if it has one.
func (g group) show(family Family, rolls rollSet, call Call) Group {
	first := max(0, slices.IndexFunc(g, func(s sighting) bool { return s.is(family) }))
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
		if i > 0 && !sameTags(g[i].Finding, g[i-1].Finding) {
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
func (r *reader) read(s *scan, rolls []Observation, changes []Change) {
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
			if r.method.Match == "" && f.Also != nil {
				// What does not count leaves no trace in the scorecard.
				f = new(*f)
				f.Also = nil
			}
			families, vague := r.classifier.families(f)
			r.coverage.Unmapped += oneIf(len(families) == 0)
			r.coverage.Vague += oneIf(vague)
			s.sightings = append(s.sightings, sighting{Finding: f, families: families, roll: 1 << n})
		}
		r.method.attribute(s.sightings[start:], changes, observed.BaseFindings)
	}
	r.coverage.Duplicates += s.arrange()
	r.coverage.Findings += len(s.sightings)
	r.coverage.Incomplete += s.incomplete.size()
	r.coverage.Completed += r.method.Rolls - s.incomplete.size()
}
