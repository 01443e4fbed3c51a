package scoring

import (
	"fmt"
	"slices"
)

// scopeTotals adds up one scope.
type scopeTotals struct {
	method  *Method
	listing *listing
	score   ScopeScore
	// clusters is keyed by repository. Its false alarms lack their denominator until the end.
	clusters map[string]*Cluster
	// pushes counts all that the scope is tried on.
	pushes *pushTotals
	// alarms has those that were not clean.
	alarms []alarm
	pairs  []*PairOutcome
}

type alarm struct {
	rank    int
	outcome *PushOutcome
}

func (t *scopeTotals) cluster(repository string) *Cluster {
	cluster := t.clusters[repository]
	if cluster == nil {
		cluster = &Cluster{}
		t.clusters[repository] = cluster
	}
	return cluster
}

// largest returns the most rolls that any one group has outside those excluded (ROLL-3).
func largest(groups []rollSet, excluded rollSet) int {
	most := 0
	for _, rolls := range groups {
		most = max(most, (rolls &^ excluded).size())
	}
	return most
}

// addPair returns the pair's shares of recall and of pair correctness.
func (t *scopeTotals) addPair(pair *Pair, label *Label, reading pairReading, proven bool) (hit, correct share) {
	s, m := &t.score, t.method
	hits, mayHit := largest(reading.hits, 0), largest(reading.mayHit, 0)
	hit, correct = m.rated(hits, mayHit), share{largest(reading.hits, reading.mayRaise), largest(reading.mayHit, reading.raised)}
	s.OneRoll.add(hits, mayHit, m.Rolls)
	s.AnyRoll.add(min(hits, 1), min(mayHit, 1), 1)
	s.AllRolls.add(oneIf(hits == m.Rolls), oneIf(mayHit == m.Rolls), 1)
	t.addOutcome(reading, proven, PairOutcome{
		ID: pair.ID, Repository: pair.Repository, Hits: hits, Unknown: mayHit - hits, Correct: correct.sure, Stated: t.addStated(pair, reading),
	})
	if m.ShipsAsRolls {
		correct = share{hit.sure * oneIf(reading.mayRaise == 0), hit.possible * oneIf(reading.raised == 0)}
	}
	m.count(&s.Recall, hit)
	m.count(&s.PairCorrectness, correct)
	cluster := t.cluster(pair.Repository)
	m.count(&cluster.Recall, hit)
	m.count(&cluster.PairCorrectness, correct)
	switch {
	case m.TrainingCutoff == "" || pair.FixedOn == "":
	case pair.FixedOn <= m.TrainingCutoff:
		m.count(&s.BeforeCutoff, hit)
	default:
		m.count(&s.AfterCutoff, hit)
	}
	t.addPairToReferences(pair, label)
	return hit, correct
}

func (t *scopeTotals) addStated(pair *Pair, reading pairReading) (own Rate) {
	if !slices.ContainsFunc(pair.Stated, func(site Site) bool { return !pair.leavesUnchanged(site) }) {
		t.score.StatedUnseen += oneIf(len(pair.Stated) > 0)
		return own
	}
	found := t.method.rated(largest(reading.stated, 0), largest(reading.mayBeStated, 0))
	t.method.count(&t.score.Stated, found)
	t.method.count(&own, found)
	return own
}

func (t *scopeTotals) addOutcome(reading pairReading, proven bool, outcome PairOutcome) {
	s := &t.score
	outcome.Findings, outcome.RaisedAgain, outcome.OnFixed = reading.findings, reading.raisedAgain, reading.onFixed
	switch {
	case outcome.Hits > 0:
		outcome.Basis, outcome.Demonstrated, outcome.BorneOut = LocationOnly, proven, reading.borneOut
		if t.method.Match != "" {
			outcome.Route = reading.route
		}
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
	t.pairs = append(t.pairs, &outcome)
	t.listing.add(&outcome.Findings, 1)
	t.listing.add(&outcome.RaisedAgain, 1)
	t.listing.add(&outcome.OnFixed, 0)
}

func (t *scopeTotals) addPairToReferences(pair *Pair, label *Label) {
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
	byRepository   map[string]int
	ids            idSet
}

func (p *pushTotals) add(push *Push, flaggable bool) {
	p.byRepository[push.Repository]++
	p.all++
	p.flaggable += oneIf(flaggable)
	p.ids = p.ids.with(push.ID)
}

// addAlarm lists and counts a push that was not clean.
func (t *scopeTotals) addAlarm(push *Push, rank int, reading pushReading) {
	alarms, mayAlarm := reading.alarms.size(), reading.mayAlarm.size()
	outcome := &PushOutcome{push.ID, push.Repository, alarms, mayAlarm - alarms, reading.findings}
	t.alarms = append(t.alarms, alarm{rank, outcome})
	t.listing.add(&outcome.Findings, 0)
	counted := t.method.rated(alarms, mayAlarm)
	t.method.count(&t.cluster(push.Repository).FalseAlarms, counted)
	t.method.count(&t.score.FalseAlarms, counted)
}

// finish takes all repositories, in the order to list them.
func (t *scopeTotals) finish(repositories []string) ScopeScore {
	s, rolls := t.score, t.method.ratedRolls()
	for _, repository := range repositories {
		cluster := *t.cluster(repository)
		cluster.FalseAlarms = cluster.FalseAlarms.over(t.pushes.byRepository[repository], rolls)
		if cluster != (Cluster{}) {
			s.Clusters = append(s.Clusters, cluster)
		}
	}
	s.Pairs = slices.Grow(s.Pairs, len(t.pairs))
	for _, outcome := range t.pairs {
		s.Pairs = append(s.Pairs, *outcome)
	}
	slices.SortFunc(t.alarms, func(a, b alarm) int { return a.rank - b.rank })
	s.Pushes = slices.Grow(s.Pushes, len(t.alarms))
	for _, a := range t.alarms {
		s.Pushes = append(s.Pushes, *a.outcome)
	}
	s.PushSet = fmt.Sprintf("%016x", t.pushes.ids)
	s.FalseAlarms = s.FalseAlarms.over(t.pushes.all, rolls)
	s.FlagEverything.FalseAlarms = Rate{Count: t.pushes.flaggable}.over(t.pushes.all, 1)
	s.FlagNothing.FalseAlarms = Rate{}.over(t.pushes.all, 1)
	s.Precision = precisionOf(s.Recall, s.FalseAlarms)
	s.FlagEverything.Precision = precisionOf(s.FlagEverything.Recall, s.FlagEverything.FalseAlarms)
	return s
}
