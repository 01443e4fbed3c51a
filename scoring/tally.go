package scoring

import "slices"

// A tally adds up one scope.
type tally struct {
	method *Method
	score  ScopeScore
	// clusters is indexed by the panel's number for the repository.
	clusters []Cluster
}

func (t *tally) cluster(repository int) *Cluster {
	for len(t.clusters) <= repository {
		t.clusters = append(t.clusters, Cluster{})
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

func (t *tally) addPush(push *Push, repository int, reading pushReading, flaggable bool) {
	s, rolls := &t.score, t.method.Rolls
	alarms, mayAlarm := reading.alarms.size(), reading.mayAlarm.size()
	if mayAlarm > 0 {
		s.Pushes = append(s.Pushes, PushOutcome{push.ID, push.Repository, alarms, mayAlarm - alarms, reading.findings})
	}
	if t.method.ShipsAsRolls {
		alarms, mayAlarm, rolls = min(alarms, 1), min(mayAlarm, 1), 1
	}
	s.FalseAlarms.add(alarms, mayAlarm, rolls)
	t.cluster(repository).FalseAlarms.add(alarms, mayAlarm, rolls)
	s.FlagEverything.FalseAlarms.add(oneIf(flaggable), oneIf(flaggable), 1)
	s.FlagNothing.FalseAlarms.add(0, 0, 1)
}

func (t *tally) finish() ScopeScore {
	s := t.score
	s.Precision = precisionOf(s.Recall, s.FalseAlarms)
	s.FlagEverything.Precision = precisionOf(s.FlagEverything.Recall, s.FlagEverything.FalseAlarms)
	if clusters := slices.DeleteFunc(t.clusters, func(c Cluster) bool { return c == Cluster{} }); len(clusters) > 0 {
		s.Clusters = clusters
	}
	return s
}
