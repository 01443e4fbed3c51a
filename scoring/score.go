package scoring

import (
	"hash/fnv"
	"maps"
	"math/bits"
	"slices"
)

// Score measures one detector. It changes neither argument, and the result
// does not depend on the order of cases, findings or judgments.
//
// A stored result is verified by scoring it again, so what a given method makes
// of given evidence never changes. A new rule is a new field of [Method].
func Score(method Method, evidence Evidence) (Scorecard, error) {
	return Combine(AnyOf, Contributor{method, evidence})
}

// A panel scores the cases that its readers share.
type panel struct {
	rule         Combination
	method       Method
	readers      []*reader
	demonstrated map[string]bool

	scopes       []*scopeTotals
	pushes       map[Ecosystem]*pushTotals
	repositories map[string]bool
	coverage     Coverage
	overall      Rates
	listing      listing
}

func (p *panel) score() Scorecard {
	p.repositories, p.pushes = map[string]bool{}, map[Ecosystem]*pushTotals{}
	p.listing.limit = p.method.ListBytes
	for _, scope := range p.method.Scopes {
		if p.pushes[scope.Ecosystem] == nil {
			p.pushes[scope.Ecosystem] = &pushTotals{byRepository: map[string]int{}}
		}
		p.scopes = append(p.scopes, &scopeTotals{
			method: &p.method, listing: &p.listing, score: ScopeScore{Scope: scope}, clusters: map[string]*Cluster{}, pushes: p.pushes[scope.Ecosystem],
		})
	}
	for rank := range p.readers[0].pairs.byID {
		p.scorePair(rank)
	}
	// Pushes are most of the input, and are read fastest as they lie in memory.
	for i, rank := range p.readers[0].pushes.ranks() {
		p.scorePush(&p.readers[0].pushes.given[i], rank)
	}
	card := Scorecard{
		Attribution: p.method.Attribution, Match: p.method.Match, Rolls: p.method.Rolls, ShipsAsRolls: p.method.ShipsAsRolls,
		TrainingCutoff: p.method.TrainingCutoff, Coverage: p.totalCoverage(), Unlisted: p.listing.unlisted,
	}
	if p.method.Overall {
		card.Overall = p.overall
		card.Overall.Precision = precisionOf(p.overall.Recall, p.overall.FalseAlarms)
	}
	repositories := slices.Sorted(maps.Keys(p.repositories))
	for _, t := range p.scopes {
		card.Scopes = append(card.Scopes, t.finish(repositories))
	}
	return card
}

func (p *panel) scorePair(rank int) {
	pair := p.readers[0].pairs.at(rank)
	p.repositories[pair.Repository] = true
	for _, r := range p.readers {
		r.scanPair(r.pairs.at(rank))
	}
	claimed, flagged := false, false
	var bestHit, bestCorrect share
	for _, t := range p.scopes {
		label := labelFor(pair.Labels, t.score.Scope)
		if label == nil {
			continue
		}
		reading := p.readers[0].matchPair(pair, label)
		for _, r := range p.readers[1:] {
			reading = p.rule.joinPairs(reading, r.matchPair(pair, label))
		}
		hit, correct := t.addPair(pair, label, reading, p.demonstrated[pair.ID])
		bestHit, bestCorrect = bestHit.orBetter(hit), bestCorrect.orBetter(correct)
		claimed, flagged = true, flagged || len(reading.hits) > 0
	}
	if claimed {
		p.method.count(&p.overall.Recall, bestHit)
		p.method.count(&p.overall.PairCorrectness, bestCorrect)
	}
	p.coverage.ClaimedPairs += oneIf(claimed)
	p.coverage.FlaggedPairs += oneIf(flagged)
}

func (p *panel) scorePush(push *Push, rank int) {
	p.repositories[push.Repository] = true
	p.readers[0].scanPush(push)
	for _, r := range p.readers[1:] {
		r.scanPush(r.pushes.at(rank))
	}
	totals := p.pushes[push.Ecosystem]
	if totals == nil {
		return
	}
	totals.add(push, p.method.Attribution.flagsAny(push.Changes))
	var alarms, mayAlarm rollSet
	for _, t := range p.scopes {
		if t.pushes != totals {
			continue
		}
		reading := p.readers[0].matchPush(push.ID, t.score.Scope)
		for _, r := range p.readers[1:] {
			reading = p.rule.joinPushes(reading, r.matchPush(push.ID, t.score.Scope))
		}
		if reading.mayAlarm != 0 {
			t.addAlarm(push, rank, reading)
		}
		alarms, mayAlarm = alarms|reading.alarms, mayAlarm|reading.mayAlarm
	}
	p.method.count(&p.overall.FalseAlarms, p.method.rated(alarms.size(), mayAlarm.size()))
}

func (p *panel) totalCoverage() Coverage {
	c := p.coverage
	c.Pairs, c.Pushes = len(p.readers[0].pairs.given), len(p.readers[0].pushes.given)
	c.Repositories = len(p.repositories) - oneIf(p.repositories[""])
	for _, r := range p.readers {
		c.Completed += r.coverage.Completed
		c.Incomplete += r.coverage.Incomplete
		c.Findings += r.coverage.Findings
		c.Duplicates += r.coverage.Duplicates
		c.Unmapped += r.coverage.Unmapped
		c.Vague += r.coverage.Vague
		c.Unparsed += r.coverage.Unparsed
		c.UnusedJudgments += len(r.docket.calls) - len(r.docket.used)
	}
	return c
}

// An idSet is a checksum of IDs in any order. It catches a mix-up of cases,
// and is no defence against a forger.
type idSet uint64

func (s idSet) with(id string) idSet {
	hash := fnv.New64a()
	hash.Write([]byte(id))
	// IDs that differ in a last digit have related hashes, whose sums could cancel.
	high, low := bits.Mul64(hash.Sum64(), hash.Sum64())
	return s + idSet(high^low)
}

func sortedScopes(scopes []Scope) []Scope {
	return slices.Compact(slices.SortedFunc(slices.Values(scopes), Scope.Compare))
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
