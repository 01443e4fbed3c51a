package scoring

import "fmt"

// A tally adds up one scope.
type tally struct {
	method *Method
	score  ScopeScore
	// clusters is indexed by the panel's number for the repository.
	clusters []clusterCounts
	// pushes counts all that the scope is tried on.
	pushes *pushTotals
	// alarms has those that were not clean.
	alarms alarmLog
}

// clusterCounts is a [Cluster] in a third of the space, while it is added up.
type clusterCounts struct {
	pairs                   int
	hits, correct, alarming rollCounts
}

// rollCounts are the rolls that surely count towards a rate, and those that could.
type rollCounts struct{ sure, possible int }

func (c *rollCounts) add(sure, possible int) {
	c.sure += sure
	c.possible += possible
}

func (c rollCounts) over(cases, rolls int) Rate {
	if cases == 0 {
		return Rate{}
	}
	return Rate{Count: c.sure, Unknown: c.possible - c.sure, Of: cases, Rolls: rolls}
}

// largest returns the most rolls that any one group has outside those excluded (ROLL-3).
func largest(groups []rollSet, excluded rollSet) int {
	most := 0
	for _, rolls := range groups {
		most = max(most, (rolls &^ excluded).size())
	}
	return most
}

func (t *tally) addPair(pair *Pair, label *Label, repository uint32, reading pairReading, proven bool) {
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
	s.Recall.add(hits, mayHit, rolls)
	s.PairCorrectness.add(correct, mayBeCorrect, rolls)
	cluster := &t.clusters[repository]
	cluster.pairs++
	cluster.hits.add(hits, mayHit)
	cluster.correct.add(correct, mayBeCorrect)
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

func (p *pushTotals) add(id string, repository uint32, flaggable bool) {
	p.byRepository[repository]++
	p.all++
	p.flaggable += oneIf(flaggable)
	p.ids = p.ids.with(id)
}

// addAlarms lists and counts the pushes that were not clean. Each goes straight
// to its place in order of ID, so nothing is sorted or moved twice.
func (t *tally) addAlarms(pushes caseList[Push], repositories []uint32) {
	if t.alarms.size == 0 {
		return
	}
	t.score.Pushes = make([]PushOutcome, t.alarms.size)
	for place, a := range t.alarms.withPlaces(pushes.ranks) {
		push, alarms, mayAlarm := &pushes.given[a.push], int(a.sure), int(a.possible)
		t.score.Pushes[place] = PushOutcome{push.ID, push.Repository, alarms, mayAlarm - alarms, a.findings}
		if t.method.ShipsAsRolls {
			alarms, mayAlarm = min(alarms, 1), 1
		}
		t.clusters[repositories[a.push]].alarming.add(alarms, mayAlarm)
	}
}

// finish takes the numbers of all repositories, in the order to list them.
func (t *tally) finish(repositories []uint32) ScopeScore {
	s, rolls := t.score, t.method.Rolls
	if t.method.ShipsAsRolls {
		rolls = 1
	}
	var alarming rollCounts
	for _, repository := range repositories {
		counts, pushes := &t.clusters[repository], t.pushes.byRepository[repository]
		if counts.pairs+pushes == 0 {
			continue
		}
		if s.Clusters == nil {
			s.Clusters = make([]Cluster, 0, len(repositories))
		}
		s.Clusters = append(s.Clusters, Cluster{
			Recall: counts.hits.over(counts.pairs, rolls), FalseAlarms: counts.alarming.over(pushes, rolls),
			PairCorrectness: counts.correct.over(counts.pairs, rolls),
		})
		alarming.add(counts.alarming.sure, counts.alarming.possible)
	}
	s.PushSet = fmt.Sprintf("%016x", t.pushes.ids)
	s.FalseAlarms = alarming.over(t.pushes.all, rolls)
	s.FlagEverything.FalseAlarms = rollCounts{t.pushes.flaggable, t.pushes.flaggable}.over(t.pushes.all, 1)
	s.FlagNothing.FalseAlarms = rollCounts{}.over(t.pushes.all, 1)
	s.Precision = precisionOf(s.Recall, s.FalseAlarms)
	s.FlagEverything.Precision = precisionOf(s.FlagEverything.Recall, s.FlagEverything.FalseAlarms)
	return s
}
