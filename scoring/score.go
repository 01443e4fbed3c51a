package scoring

import (
	"hash/fnv"
	"maps"
	"math/bits"
	"slices"
)

// Score measures one detector. It changes neither argument, and the result
// does not depend on the order of cases, findings or judgments.
func Score(method Method, evidence Evidence) (Scorecard, error) {
	return Combine(AnyOf, Contributor{method, evidence})
}

// A panel scores the cases that its readers share.
type panel struct {
	rule         Combination
	method       Method
	readers      []*reader
	demonstrated map[string]bool

	tallies      []*tally
	repositories map[string]int
	pushTotals   map[Ecosystem]*pushTotals
	coverage     Coverage
}

func (p *panel) score() Scorecard {
	p.repositories, p.pushTotals = map[string]int{}, map[Ecosystem]*pushTotals{}
	for _, scope := range p.method.Scopes {
		if p.pushTotals[scope.Ecosystem] == nil {
			p.pushTotals[scope.Ecosystem] = &pushTotals{}
		}
		p.tallies = append(p.tallies, &tally{method: &p.method, score: ScopeScore{Scope: scope}, pushes: p.pushTotals[scope.Ecosystem]})
	}
	for i, pair := range p.readers[0].pairs {
		p.scorePair(i, pair)
	}
	// Pushes are most of the input, and are read fastest as they lie in memory.
	for _, rank := range p.readers[0].pushRanks {
		p.scorePush(rank, p.readers[0].pushes[rank])
	}
	card := Scorecard{
		Attribution: p.method.Attribution, Rolls: p.method.Rolls, ShipsAsRolls: p.method.ShipsAsRolls,
		TrainingCutoff: p.method.TrainingCutoff, Coverage: p.totalCoverage(),
	}
	var byName []int
	for _, name := range slices.Sorted(maps.Keys(p.repositories)) {
		byName = append(byName, p.repositories[name])
	}
	for _, t := range p.tallies {
		card.Scopes = append(card.Scopes, t.finish(byName))
	}
	return card
}

func (p *panel) scorePair(i int, pair *Pair) {
	for _, r := range p.readers {
		r.scanPair(i)
	}
	repository := p.repository(pair.Repository)
	claimed, flagged := false, false
	for _, t := range p.tallies {
		label := labelFor(pair.Labels, t.score.Scope)
		if label == nil {
			continue
		}
		reading := p.readers[0].matchPair(pair.ID, label)
		for _, r := range p.readers[1:] {
			reading = p.rule.joinPairs(reading, r.matchPair(pair.ID, label))
		}
		t.addPair(pair, label, repository, reading, p.demonstrated[pair.ID])
		claimed, flagged = true, flagged || len(reading.hits) > 0
	}
	p.coverage.ClaimedPairs += oneIf(claimed)
	p.coverage.FlaggedPairs += oneIf(flagged)
}

func (p *panel) scorePush(i int, push *Push) {
	for _, r := range p.readers {
		r.scanPush(i)
	}
	repository := p.repository(push.Repository)
	totals := p.pushTotals[push.Ecosystem]
	if totals == nil {
		return
	}
	totals.add(push.ID, repository, p.method.Attribution.flagsAny(push.Changes))
	for _, t := range p.tallies {
		if t.pushes != totals {
			continue
		}
		reading := p.readers[0].matchPush(push.ID, t.score.Scope)
		for _, r := range p.readers[1:] {
			reading = p.rule.joinPushes(reading, r.matchPush(push.ID, t.score.Scope))
		}
		if reading.mayAlarm != 0 {
			t.addAlarm(push, i, repository, reading)
		}
	}
}

// repository numbers the repositories in order of first appearance.
func (p *panel) repository(name string) int {
	n, known := p.repositories[name]
	if !known {
		n = len(p.repositories)
		p.repositories[name] = n
	}
	return n
}

func (p *panel) totalCoverage() Coverage {
	c := p.coverage
	c.Pairs, c.Pushes = len(p.readers[0].pairs), len(p.readers[0].pushes)
	_, unnamed := p.repositories[""]
	c.Repositories = len(p.repositories) - oneIf(unnamed)
	for _, r := range p.readers {
		c.Completed += r.coverage.Completed
		c.Incomplete += r.coverage.Incomplete
		c.Findings += r.coverage.Findings
		c.Duplicates += r.coverage.Duplicates
		c.Unmapped += r.coverage.Unmapped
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
