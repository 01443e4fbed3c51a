package scoring

import "slices"

// A pairReading is what one detector made of one pair in one scope.
type pairReading struct {
	// hits has the rolls of each group that hit. mayHit has the rolls in which
	// each group, or one not yet seen, could turn out to have hit.
	hits, mayHit []rollSet
	// raised are the rolls of the fixed case that raise the defect again, and
	// mayRaise adds those that did not complete.
	raised, mayRaise rollSet
	judged           bool
	miss             Miss
	route            Route
	// stated has the rolls in which each group of the family was at a stated
	// line, and mayBeStated is to it as mayHit is to hits.
	stated, mayBeStated []rollSet
	borneOut            bool

	findings, raisedAgain, onFixed []Group
}

// missOrder ranks the kinds of miss from nearest to furthest.
var missOrder = []Miss{NotAllAgreed, Overturned, NotAttributed, AnotherFamilyHere, RightFamilyElsewhere, NothingFlagged}

func (m Miss) nearerThan(other Miss) bool {
	return slices.Index(missOrder, m) < slices.Index(missOrder, other)
}

// matchPair reads the pair whose two cases were last scanned.
func (r *reader) matchPair(pair *Pair, label *Label) pairReading {
	reading := pairReading{miss: NothingFlagged}
	r.matchVulnerable(&reading, pair, label)
	r.matchFixed(&reading, pair.ID, label)
	r.matchStated(&reading, pair, label)
	return reading
}

func (r *reader) matchVulnerable(reading *pairReading, pair *Pair, label *Label) {
	family, incomplete, match := label.Scope.Family, r.head.incomplete, r.method.Match
	reading.mayHit = append(reading.mayHit, incomplete)
	var matches, near []Group
	for _, g := range r.head.groups {
		seen, ofFamily, _ := g.rolls(family)
		there := g.at(label.Sites, match)
		_, ofFamilyThere, matched := there.rolls(family)
		shown := g
		if matched != 0 {
			shown = there
		}
		call := r.docket.call(pair.ID, Vulnerable, label.Scope, g[0].Finding)
		if call == Credit {
			matched = seen
		}
		if matched != 0 {
			matches = append(matches, shown.show(family, matched, call))
		}
		if matched != 0 && call != Overturn {
			reading.mayHit = append(reading.mayHit, matched|incomplete)
			if call != "" || !r.method.RequireJudgment {
				reading.hits = append(reading.hits, matched)
				reading.judged = reading.judged || call != ""
				reading.route = reading.route.or(there.route(family, label.Sites, match))
				reading.borneOut = reading.borneOut || len(shown.at(pair.Stated, match)) > 0
			}
			continue
		}
		miss := missKind(matched != 0, len(there) > 0, ofFamilyThere != 0, ofFamily != 0)
		if miss.nearerThan(reading.miss) {
			reading.miss, near = miss, nil
		}
		if miss == reading.miss && miss != NothingFlagged {
			near = append(near, g.show(family, seen, call))
		}
	}
	if len(matches) == 0 {
		matches = near
	}
	reading.findings = matches
}

func missKind(overturned, atSite, ofFamilyAtSite, ofFamily bool) Miss {
	switch {
	case overturned:
		return Overturned
	case ofFamilyAtSite:
		return NotAttributed
	case atSite:
		return AnotherFamilyHere
	case ofFamily:
		return RightFamilyElsewhere
	}
	return NothingFlagged
}

func (r *reader) matchFixed(reading *pairReading, id string, label *Label) {
	family := label.Scope.Family
	for _, g := range r.fixed.groups {
		seen, _, _ := g.rolls(family)
		there := g.at(label.FixedSites, r.method.Match)
		_, raised, _ := there.rolls(family)
		call := r.docket.call(id, Fixed, label.Scope, g[0].Finding)
		switch {
		case call == Overturn:
			raised = 0
		case call == Credit, r.method.Match.repeatsCredited(g[0].Finding, len(there) > 0, reading.findings, label.Sites):
			raised = seen
		}
		if raised == 0 {
			reading.onFixed = append(reading.onFixed, g.show(family, seen, call))
			continue
		}
		reading.raised |= raised
		reading.raisedAgain = append(reading.raisedAgain, g.show(family, raised, call))
	}
	reading.mayRaise = reading.raised | r.fixed.incomplete
}

// repeatsCredited holds a credited finding to the same test as a matched one:
// the matcher, which missed it before the fix, would miss it afterwards too.
func (m Match) repeatsCredited(f *Finding, atSite bool, vulnerable []Group, sites []Site) bool {
	for i := range vulnerable {
		credited := &vulnerable[i].Finding
		if vulnerable[i].Call != Credit || credited.Rule != f.Rule {
			continue
		}
		if atSite && m.routeTo(sites, credited) != "" || likenessOf(credited, credited.Path) == likenessOf(f, f.Path) {
			return true
		}
	}
	return false
}

// matchStated needs no attribution, since a stated line may lie outside all that the push changed.
func (r *reader) matchStated(reading *pairReading, pair *Pair, label *Label) {
	if len(pair.Stated) == 0 {
		return
	}
	unknown := r.head.incomplete
	if slices.ContainsFunc(pair.Stated, pair.leavesUnchanged) {
		unknown = firstRolls(r.method.Rolls)
	}
	reading.mayBeStated = []rollSet{unknown}
	for _, g := range r.head.groups {
		_, rolls, _ := g.at(pair.Stated, r.method.Match).rolls(label.Scope.Family)
		if rolls != 0 && r.docket.call(pair.ID, Vulnerable, label.Scope, g[0].Finding) != Overturn {
			reading.stated, reading.mayBeStated = append(reading.stated, rolls), append(reading.mayBeStated, rolls|unknown)
		}
	}
}

// leavesUnchanged reports whether a site is in a file that the push did not
// change, where a replay keeps no findings.
func (p *Pair) leavesUnchanged(site Site) bool { return changeTo(p.Changes, site.Path) == &unchanged }

// A pushReading is what one detector made of one ordinary push in one scope.
type pushReading struct {
	alarms, mayAlarm rollSet
	findings         []Group
}

// matchPush reads the push that was last scanned. Any finding makes a roll a
// false alarm: counting the largest group here would flatter a detector whose
// noise differs each time.
func (r *reader) matchPush(id string, scope Scope) pushReading {
	reading := pushReading{mayAlarm: r.head.incomplete}
	for _, g := range r.head.groups {
		if _, _, rolls := g.rolls(scope.Family); rolls != 0 {
			reading.alarms |= rolls
			reading.findings = append(reading.findings, g.show(scope.Family, rolls, r.docket.call(id, Ordinary, scope, g[0].Finding)))
		}
	}
	reading.mayAlarm |= reading.alarms
	return reading
}
