package scoring

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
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
	coverage     Coverage
}

func (p *panel) score() Scorecard {
	p.repositories = map[string]int{}
	for _, scope := range p.method.Scopes {
		p.tallies = append(p.tallies, &tally{method: &p.method, score: ScopeScore{Scope: scope}})
	}
	for i, pair := range p.readers[0].pairs {
		p.scorePair(i, pair)
	}
	for i, push := range p.readers[0].pushes {
		p.scorePush(i, push)
	}
	card := Scorecard{
		Attribution: p.method.Attribution, Rolls: p.method.Rolls, ShipsAsRolls: p.method.ShipsAsRolls,
		TrainingCutoff: p.method.TrainingCutoff, Coverage: p.totalCoverage(),
	}
	pushSets := map[Ecosystem]string{}
	for _, t := range p.tallies {
		ecosystem := t.score.Ecosystem
		if pushSets[ecosystem] == "" {
			pushSets[ecosystem] = pushSet(p.readers[0].pushes, ecosystem)
		}
		t.score.PushSet = pushSets[ecosystem]
		card.Scopes = append(card.Scopes, t.finish())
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
	flaggable := p.method.Attribution.flagsAny(push.Changes)
	for _, t := range p.tallies {
		if t.score.Ecosystem != push.Ecosystem {
			continue
		}
		reading := p.readers[0].matchPush(push.ID, t.score.Scope)
		for _, r := range p.readers[1:] {
			reading = p.rule.joinPushes(reading, r.matchPush(push.ID, t.score.Scope))
		}
		t.addPush(push, repository, reading, flaggable)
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

func pushSet(pushes []*Push, ecosystem Ecosystem) string {
	hash := sha256.New()
	var entry []byte
	for _, push := range pushes {
		if push.Ecosystem == ecosystem {
			entry = append(binary.AppendUvarint(entry[:0], uint64(len(push.ID))), push.ID...)
			hash.Write(entry)
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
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
