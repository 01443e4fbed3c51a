package scoring

import (
	"fmt"
	"slices"
)

// A tally adds up one scope.
type tally struct {
	method *Method
	score  ScopeScore
	// clusters is indexed by the panel's number for the repository.
	clusters []Cluster
	// pushes counts all that the scope is tried on.
	pushes *pushTotals
	// listed has those that were not clean, in blocks so that growing copies
	// nothing. listedOrder pairs the rank of each with its index.
	listed      [][]PushOutcome
	listedOrder []uint64
}

func (t *tally) cluster(repository int) *Cluster {
	for len(t.clusters) <= repository {
		t.clusters = appendDoubling(t.clusters, Cluster{})
	}
	return &t.clusters[repository]
}

// largest returns the most rolls that any one group has outside those excluded (ROLL-3).
func largest(groups []rollSet, excluded rollSet) int {
	most := 0
	for _, rolls := range groups {
		most = max(most, (rolls &^ excluded).size())
	}
	return most
}

func (t *tally) addPair(pair *Pair, label *Label, repository int, reading pairReading, proven bool) {
	s, rolls := &t.score, t.method.Rolls
	hits, mayHit := largest(reading.hits, 0), largest(reading.mayHit, 0)
	correct, mayBeCorrect := largest(reading.hits, reading.mayRaise), largest(reading.mayHit, reading.raised)
	s.OneRoll.add(hits, mayHit, rolls)
	s.AnyRoll.add(min(hits, 1), min(mayHit, 1), 1)
	s.AllRolls.add(oneIf(hits == rolls), oneIf(mayHit == rolls), 1)
	t.addOutcome(reading, proven, PairOutcome{
		ID: pair.ID, Repository: pair.Repository, Hits: hits, Unknown: mayHit - hits, Correct: correct,
	})
	if t.method.ShipsAsRolls {
		hits, mayHit, rolls = min(hits, 1), min(mayHit, 1), 1
		correct, mayBeCorrect = hits*oneIf(reading.mayRaise == 0), mayHit*oneIf(reading.raised == 0)
	}
	cluster := t.cluster(repository)
	s.Recall.add(hits, mayHit, rolls)
	cluster.Recall.add(hits, mayHit, rolls)
	s.PairCorrectness.add(correct, mayBeCorrect, rolls)
	cluster.PairCorrectness.add(correct, mayBeCorrect, rolls)
	switch cutoff := t.method.TrainingCutoff; {
	case cutoff == "" || pair.FixedOn == "":
	case pair.FixedOn <= cutoff:
		s.BeforeCutoff.add(hits, mayHit, rolls)
	default:
		s.AfterCutoff.add(hits, mayHit, rolls)
	}
	t.addPairToReferences(pair, label)
}

func (t *tally) addOutcome(reading pairReading, proven bool, outcome PairOutcome) {
	s := &t.score
	outcome.Findings, outcome.RaisedAgain, outcome.OnFixed = reading.findings, reading.raisedAgain, reading.onFixed
	switch {
	case outcome.Hits > 0:
		outcome.Basis, outcome.Demonstrated = LocationOnly, proven
		if reading.judged {
			outcome.Basis = Judged
		}
		s.Judged += oneIf(reading.judged)
		s.LocationOnly += oneIf(!reading.judged)
		s.Demonstrated += oneIf(proven)
		s.NotDemonstrated += oneIf(!proven)
	case outcome.Unknown == 0:
		outcome.Miss = reading.miss
	}
	s.Pairs = append(s.Pairs, outcome)
}

func (t *tally) addPairToReferences(pair *Pair, label *Label) {
	everything, nothing := &t.score.FlagEverything, &t.score.FlagNothing
	hit := oneIf(shareLine(label.Sites, t.method.Attribution.flaggable(pair.Changes)))
	correct := hit * oneIf(len(label.FixedSites) == 0)
	everything.Recall.add(hit, hit, 1)
	everything.PairCorrectness.add(correct, correct, 1)
	nothing.Recall.add(0, 0, 1)
	nothing.PairCorrectness.add(0, 0, 1)
}

// pushTotals counts one ecosystem's pushes, once for all its scopes.
type pushTotals struct {
	all, flaggable int
	byRepository   []int
	ids            idSet
}

func (p *pushTotals) add(id string, repository int, flaggable bool) {
	for len(p.byRepository) <= repository {
		p.byRepository = append(p.byRepository, 0)
	}
	p.byRepository[repository]++
	p.all++
	p.flaggable += oneIf(flaggable)
	p.ids = p.ids.with(id)
}

// addAlarm counts a push that was not clean. The denominators are set by finish.
func (t *tally) addAlarm(push *Push, rank, repository int, reading pushReading) {
	alarms, mayAlarm := reading.alarms.size(), reading.mayAlarm.size()
	t.list(rank, PushOutcome{push.ID, push.Repository, alarms, mayAlarm - alarms, reading.findings})
	if t.method.ShipsAsRolls {
		alarms, mayAlarm = min(alarms, 1), 1
	}
	t.score.FalseAlarms.add(alarms, mayAlarm, 0)
	t.cluster(repository).FalseAlarms.add(alarms, mayAlarm, 0)
}

// over returns the rate with its denominator set, or no rate if there are no cases.
func (r Rate) over(cases, rolls int) Rate {
	if cases == 0 {
		return Rate{}
	}
	r.Of, r.Rolls = cases, rolls
	return r
}

const blockSize = 64

func (t *tally) list(rank int, outcome PushOutcome) {
	index := len(t.listedOrder)
	if index%blockSize == 0 {
		t.listed = append(t.listed, make([]PushOutcome, blockSize))
	}
	t.listed[index/blockSize][index%blockSize] = outcome
	t.listedOrder = appendDoubling(t.listedOrder, uint64(rank)<<32|uint64(index))
}

// appendDoubling grows a long list with less copying than append's quarter at a time.
func appendDoubling[T any](list []T, item T) []T {
	if len(list) == cap(list) {
		list = append(make([]T, 0, 2*len(list)+1), list...)
	}
	return append(list, item)
}

// finish takes the numbers of all repositories, in the order to list them.
func (t *tally) finish(repositories []int) ScopeScore {
	s, rolls := t.score, t.method.Rolls
	if t.method.ShipsAsRolls {
		rolls = 1
	}
	s.PushSet = fmt.Sprintf("%016x", t.pushes.ids)
	s.FalseAlarms = s.FalseAlarms.over(t.pushes.all, rolls)
	s.FlagEverything.FalseAlarms = Rate{Count: t.pushes.flaggable}.over(t.pushes.all, 1)
	s.FlagNothing.FalseAlarms = Rate{}.over(t.pushes.all, 1)
	for repository, n := range t.pushes.byRepository {
		cluster := t.cluster(repository)
		cluster.FalseAlarms = cluster.FalseAlarms.over(n, rolls)
	}
	s.Clusters = slices.Grow(s.Clusters, len(t.clusters))
	for _, repository := range repositories {
		if repository < len(t.clusters) && t.clusters[repository] != (Cluster{}) {
			s.Clusters = append(s.Clusters, t.clusters[repository])
		}
	}
	slices.Sort(t.listedOrder)
	s.Pushes = slices.Grow(s.Pushes, len(t.listedOrder))
	for _, entry := range t.listedOrder {
		s.Pushes = append(s.Pushes, t.listed[uint32(entry)/blockSize][entry%blockSize])
	}
	s.Precision = precisionOf(s.Recall, s.FalseAlarms)
	s.FlagEverything.Precision = precisionOf(s.FlagEverything.Recall, s.FlagEverything.FalseAlarms)
	return s
}
