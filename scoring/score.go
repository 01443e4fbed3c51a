package scoring

import (
	"hash/fnv"
	"maps"
	"math/bits"
	"slices"
	"strings"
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
	repositories map[string]uint32
	pushTotals   map[Ecosystem]*pushTotals
	coverage     Coverage
}

func (p *panel) score() Scorecard {
	pairs, pushes := p.readers[0].pairs, p.readers[0].pushes
	p.repositories, p.pushTotals = map[string]uint32{}, map[Ecosystem]*pushTotals{}
	pairRepositories := numberRepositories(p.repositories, pairs.given, func(pair *Pair) string { return pair.Repository })
	pushRepositories := numberRepositories(p.repositories, pushes.given, func(push *Push) string { return push.Repository })
	for _, scope := range p.method.Scopes {
		p.addTally(scope)
	}
	for _, index := range pairs.order {
		p.scorePair(index, pairRepositories[index])
	}
	// Pushes are most of the input, and are read fastest as they lie in memory.
	for index, repository := range pushRepositories {
		p.scorePush(uint32(index), repository)
	}
	card := Scorecard{
		Attribution: p.method.Attribution, Rolls: p.method.Rolls, ShipsAsRolls: p.method.ShipsAsRolls,
		TrainingCutoff: p.method.TrainingCutoff, Coverage: p.totalCoverage(),
	}
	var byName []uint32
	for _, name := range slices.Sorted(maps.Keys(p.repositories)) {
		byName = append(byName, p.repositories[name])
	}
	for _, t := range p.tallies {
		t.addAlarms(pushes, pushRepositories)
		card.Scopes = append(card.Scopes, t.finish(byName))
	}
	return card
}

// numberRepositories returns each case's number for its repository, and adds new ones to numbers.
func numberRepositories[T any](numbers map[string]uint32, cases []T, repository func(*T) string) []uint32 {
	numbered := make([]uint32, len(cases))
	for i := range cases {
		name := repository(&cases[i])
		n, known := numbers[name]
		if !known {
			// Copies lie close together, where the originals are scattered over all the evidence.
			n = uint32(len(numbers))
			numbers[strings.Clone(name)] = n
		}
		numbered[i] = n
	}
	return numbered
}

func (p *panel) addTally(scope Scope) {
	if p.pushTotals[scope.Ecosystem] == nil {
		p.pushTotals[scope.Ecosystem] = &pushTotals{byRepository: make([]int, len(p.repositories))}
	}
	p.tallies = append(p.tallies, &tally{
		method: &p.method, score: ScopeScore{Scope: scope},
		clusters: make([]clusterCounts, len(p.repositories)), pushes: p.pushTotals[scope.Ecosystem],
	})
}

// scorePair takes an index into the first reader's pairs. The others may have theirs in another order.
func (p *panel) scorePair(index, repository uint32) {
	pairs := &p.readers[0].pairs
	pair := &pairs.given[index]
	p.readers[0].scanPair(pair)
	for _, r := range p.readers[1:] {
		r.scanPair(r.pairs.at(pairs.ranks[index]))
	}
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

func (p *panel) scorePush(index, repository uint32) {
	pushes := &p.readers[0].pushes
	push := &pushes.given[index]
	p.readers[0].scanPush(push)
	for _, r := range p.readers[1:] {
		r.scanPush(r.pushes.at(pushes.ranks[index]))
	}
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
			t.alarms.add(index, reading)
		}
	}
}

func (p *panel) totalCoverage() Coverage {
	c := p.coverage
	c.Pairs, c.Pushes = len(p.readers[0].pairs.given), len(p.readers[0].pushes.given)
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
