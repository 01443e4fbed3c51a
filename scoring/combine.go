package scoring

import (
	"errors"
	"fmt"
	"slices"
)

// A Combination is the rule by which several detectors act as one.
type Combination string

// The combinations. Each applies roll by roll to hits, to false alarms and to
// raising a fixed defect again, and leaves unknown what a missing roll could change.
const (
	// AnyOf flags a case when any contributor does.
	AnyOf Combination = "any-of"
	// AllOf flags a case when every contributor does.
	AllOf Combination = "all-of"
)

// A Contributor is one detector of a combined one.
type Contributor struct {
	Method   Method
	Evidence Evidence
}

// Combine scores several detectors as one, in every scope that any of them
// claims. They must have run on the same cases with the same attribution, match
// rule and rolls; each keeps its own vocabulary and judgments. The latest training
// cut-off applies, and the coverage of rolls and findings is their sum.
// [Score] gives each contributor's own result.
func Combine(rule Combination, contributors ...Contributor) (Scorecard, error) {
	if rule != AnyOf && rule != AllOf {
		return Scorecard{}, fmt.Errorf("unknown combination %q: use %s or %s", rule, AnyOf, AllOf)
	}
	if len(contributors) == 0 {
		return Scorecard{}, errors.New("a combination needs at least one contributor")
	}
	p := panel{rule: rule, demonstrated: map[string]bool{}}
	for i, c := range contributors {
		if err := p.admit(c); err != nil {
			if len(contributors) > 1 {
				err = fmt.Errorf("contributor %d: %w", i+1, err)
			}
			return Scorecard{}, err
		}
	}
	return p.score(), nil
}

func (p *panel) admit(c Contributor) error {
	r, err := newReader(c.Method, c.Evidence)
	if err != nil {
		return err
	}
	if len(p.readers) == 0 {
		p.method = r.method
	} else if what := p.readers[0].differsFrom(r); what != "" {
		return fmt.Errorf("its %s differ from the first contributor's", what)
	}
	p.readers = append(p.readers, r)
	p.method.Scopes = sortedScopes(slices.Concat(p.method.Scopes, r.scopes()))
	p.method.TrainingCutoff = max(p.method.TrainingCutoff, r.method.TrainingCutoff)
	for _, id := range c.Evidence.Demonstrated {
		p.demonstrated[id] = true
	}
	return nil
}

func (r *reader) differsFrom(other *reader) string {
	switch {
	case r.method.Attribution != other.method.Attribution:
		return "rules of attribution"
	case r.method.Match != other.method.Match:
		return "match rules"
	case r.method.Rolls != other.method.Rolls || r.method.ShipsAsRolls != other.method.ShipsAsRolls:
		return "rolls"
	case !r.pairs.sameIDs(other.pairs):
		return "pairs"
	case !r.pushes.sameIDs(other.pushes):
		return "pushes"
	}
	return ""
}

func (c Combination) join(a, b rollSet) rollSet {
	if c == AllOf {
		return a & b
	}
	return a | b
}

// joinGroups keeps groups apart under AnyOf (ROLL-3). Under AllOf, a group is
// one from each side, in the rolls that have both.
func (c Combination) joinGroups(these, those []rollSet) []rollSet {
	if c == AnyOf {
		return slices.Concat(these, those)
	}
	var both []rollSet
	for _, a := range these {
		for _, b := range those {
			if a&b != 0 && !slices.Contains(both, a&b) {
				both = append(both, a&b)
			}
		}
	}
	return both
}

func (c Combination) joinPairs(a, b pairReading) pairReading {
	joined := pairReading{
		hits: c.joinGroups(a.hits, b.hits), mayHit: c.joinGroups(a.mayHit, b.mayHit),
		raised: c.join(a.raised, b.raised), mayRaise: c.join(a.mayRaise, b.mayRaise),
		stated: c.joinGroups(a.stated, b.stated), mayBeStated: c.joinGroups(a.mayBeStated, b.mayBeStated),
		judged: a.judged || b.judged, miss: a.miss, route: a.route.or(b.route), borneOut: a.borneOut || b.borneOut,
		findings:    joinListed(a.findings, b.findings),
		raisedAgain: joinListed(a.raisedAgain, b.raisedAgain),
		onFixed:     joinListed(a.onFixed, b.onFixed),
	}
	if b.miss.nearerThan(a.miss) {
		joined.miss = b.miss
	}
	if c == AllOf {
		joined.judged = a.judged && b.judged
		if len(a.hits)+len(b.hits) > 0 {
			joined.miss = NotAllAgreed
		}
	}
	return joined
}

func (c Combination) joinPushes(a, b pushReading) pushReading {
	return pushReading{c.join(a.alarms, b.alarms), c.join(a.mayAlarm, b.mayAlarm), joinListed(a.findings, b.findings)}
}

func joinListed(these, those []Group) []Group {
	if len(those) == 0 {
		return these
	}
	joined := slices.Concat(these, those)
	slices.SortStableFunc(joined, func(a, b Group) int { return compareKeys(&a.Finding, &b.Finding) })
	return joined
}
