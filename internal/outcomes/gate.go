package outcomes

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/assaybench/assay/scoring"
)

// level is that of the paired test over all scopes. The tests of single scopes share half as much.
const level = 0.05

// A Tolerance is how much worse a detector may get.
type Tolerance struct {
	LostHits  int `json:"lost_hits"`
	NewAlarms int `json:"new_false_alarms"`
}

// A Verdict is the gate's conclusion.
type Verdict string

// The verdicts. Undecided means that cases which did not complete this time could tip it.
const (
	Passed    Verdict = "passed"
	Worse     Verdict = "worse"
	Undecided Verdict = "undecided"
)

// A Check is a run set beside a baseline.
type Check struct {
	Verdict   Verdict
	Tolerance Tolerance
	Was, Is   Sheet
	// Overall counts each case once, over the baseline's scopes. The run's rates, and the shift in false alarms, leave out those that it dropped.
	Overall scoring.ScopeComparison
	// Scopes has the baseline's, and then Unscored. One whose pushes the run did not measure has no shift in false alarms.
	Scopes []scoring.ScopeComparison
	// Unscored are scopes that neither side scores, and in which one of them flagged a push. Their false alarms are checked like any other.
	Unscored []scoring.Scope
	// Unrecorded are those in which the run flagged a push, and of which the baseline knows nothing. They are not checked.
	Unrecorded []scoring.Scope
	// Faults say what is beyond the tolerance or, if that is undecided, what could be.
	Faults []string
	// Failing lists the cases that the baseline knew and that did not complete this time.
	Failing []string
	// Dropped are scopes that the arm no longer claims, whose hits are lost. Added ones are not checked.
	Dropped, Added []scoring.Scope
}

// Fits returns an error if a run could not be checked against the sheet.
func (s Sheet) Fits(method Method) error {
	was, _, _ := strings.Cut(string(s.Method.Population), ":")
	if is, _, _ := strings.Cut(string(method.Population), ":"); was != is && was != "" {
		return fmt.Errorf("%w: its cases are named by %s, and this run's by %s; use a new store with --digest %[2]s, or write it again with --save-baseline", scoring.ErrNotComparable, was, is)
	}
	// Outside a suite, another sample is another population, and its digest would not say why.
	if s.Method.Population != method.Population && s.Method.Sample == method.Sample {
		return fmt.Errorf("%w: it is of the cases %s, and this run's are %s; run on its suite and edition, or write it again with --save-baseline. "+
			"Cases from --advisories change as their repositories grow, until assay suite save fixes them", scoring.ErrNotComparable, s.Method.Population, method.Population)
	}
	if changes := s.Method.changesTo(method); len(changes) > 0 {
		return fmt.Errorf("%w: %s; run as it was run, or write it again with --save-baseline", scoring.ErrNotComparable, strings.Join(changes, ", and "))
	}
	return nil
}

// FitsCases returns an error unless the cases are the sheet's own, in each ecosystem that both have.
func (s Sheet) FitsCases(cases Cases) error {
	shared := map[scoring.Ecosystem]bool{}
	for scope := range cases.Fixes {
		shared[scope.Ecosystem] = true
	}
	for _, scope := range s.Scopes() {
		family, _ := s.scope(scope)
		same := slices.Equal(slices.Sorted(maps.Keys(family.Hits)), slices.Sorted(slices.Values(cases.Fixes[scope]))) &&
			s.Ecosystems[scope.Ecosystem].Pushes == len(cases.Pushes[scope.Ecosystem])
		if shared[scope.Ecosystem] && !same {
			return fmt.Errorf("%w: its cases in %s are not this run's, as when a sample is drawn for an arm that reads other ecosystems; write it again with --save-baseline", scoring.ErrNotComparable, scope)
		}
	}
	return nil
}

// Check says whether a run is worse than the sheet. It is so only if it would be with every unknown
// roll in its favour, and passes only if it would with every one against it.
func (s Sheet) Check(run Sheet, tolerance Tolerance) (Check, error) {
	if err := s.Fits(run.Method); err != nil {
		return Check{}, err
	}
	c := Check{Verdict: Passed, Tolerance: tolerance, Was: s, Is: run}
	c.Dropped = slices.DeleteFunc(s.Scopes(), func(scope scoring.Scope) bool { return run.claims(scope) })
	c.Added = slices.DeleteFunc(run.Scopes(), func(scope scoring.Scope) bool { return s.claims(scope) })
	for _, scope := range slices.Concat(s.UnscoredScopes(), run.UnscoredScopes()) {
		switch {
		case s.claims(scope) || run.claims(scope) || !run.knowsAlarms(scope) || slices.Contains(c.Unscored, scope):
		case s.knowsAlarms(scope):
			c.Unscored = append(c.Unscored, scope)
		default:
			c.Unrecorded = append(c.Unrecorded, scope)
		}
	}
	var err error
	if c.Overall, c.Scopes, err = c.compare(func(score scoring.ScopeScore) scoring.ScopeScore { return score }); err != nil {
		return Check{}, fmt.Errorf("%w; %s", err, saveAnew)
	}
	c.Overall.Recall.After, c.Overall.FalseAlarms.Before = run.over(c.kept()...).Recall, s.over(s.Scopes()...).FalseAlarms
	atWorst, _, _ := c.compare(settled(false))
	c.Failing = slices.Concat(without(c.Overall.Recall.Unknown, atWorst.Recall.Unknown), without(c.Overall.FalseAlarms.Unknown, atWorst.FalseAlarms.Unknown))
	if c.Faults = c.faults(settled(true)); len(c.Faults) > 0 {
		c.Verdict = Worse
	} else if c.Faults = c.faults(settled(false)); len(c.Faults) > 0 {
		c.Verdict = Undecided
	}
	return c, nil
}

// ByChance reports whether either side has rolls, so that only the paired test can call it worse.
func (c Check) ByChance() bool { return c.Was.Rolls > 1 || c.Is.Rolls > 1 }

// FewHits reports whether the paired test could not notice even the loss of every hit. A hit is then lost if no roll finds it.
func (c Check) FewHits() bool {
	var everyHit scoring.Shift
	for _, pair := range c.Was.over(c.Was.Scopes()...).Pairs {
		if pair.Hits > 0 && pair.Unknown == 0 {
			everyHit.Lost = append(everyHit.Lost, pair.ID)
		}
	}
	return c.ByChance() && everyHit.P() >= level
}

// A reading turns a run's score into the one that is compared.
type reading func(scoring.ScopeScore) scoring.ScopeScore

// settled reads every unknown roll as in the detector's favour, or as against it.
func settled(inFavour bool) reading {
	return func(score scoring.ScopeScore) scoring.ScopeScore {
		for i, pair := range score.Pairs {
			if score.Pairs[i].Unknown = 0; inFavour {
				score.Pairs[i].Hits += pair.Unknown
			}
		}
		for i, push := range score.Pushes {
			if score.Pushes[i].Unknown = 0; !inFavour {
				score.Pushes[i].Alarms += push.Unknown
			}
		}
		return score
	}
}

func (c Check) kept() []scoring.Scope {
	return slices.DeleteFunc(c.Was.Scopes(), func(scope scoring.Scope) bool { return !c.Is.claims(scope) })
}

func (c Check) compare(read reading) (overall scoring.ScopeComparison, scopes []scoring.ScopeComparison, err error) {
	was, is := c.widened(c.Was), c.widened(c.Is)
	over := func(scopes ...scoring.Scope) (scoring.ScopeComparison, error) {
		return paired(was.over(scopes...), read(is.over(scopes...)))
	}
	for _, scope := range slices.Concat(c.Was.Scopes(), c.Unscored) {
		shifts, err := over(scope)
		if err != nil {
			return overall, nil, fmt.Errorf("%w in %s", err, scope)
		}
		if shifts.Scope = scope; !c.Is.knowsAlarms(scope) {
			shifts.FalseAlarms = scoring.Shift{}
		}
		scopes = append(scopes, shifts)
	}
	overall, err = over(c.Was.Scopes()...)
	kept, _ := over(c.kept()...) // Each scope was found to have the same cases.
	overall.FalseAlarms = kept.FalseAlarms
	return overall, scopes, err
}

// widened returns one side with every scope that is compared. In one that it does not score, it misses the baseline's fixes.
func (c Check) widened(s Sheet) Sheet {
	all := s
	all.Ecosystems = map[scoring.Ecosystem]Ecosystem{}
	for _, scope := range slices.Concat(c.Was.Scopes(), c.Unscored) {
		pushes, ran := s.Ecosystems[scope.Ecosystem]
		if !ran {
			pushes.Pushes = c.Was.Ecosystems[scope.Ecosystem].Pushes
		}
		family, claimed := s.scope(scope)
		if !claimed {
			family = Family{Hits: Rolls{}, Alarms: pushes.Unscored[scope.Family]}
			for id := range c.Was.Ecosystems[scope.Ecosystem].Families[scope.Family].Hits {
				family.Hits[id] = 0
			}
		}
		all.put(scope, family, pushes)
	}
	return all
}

// put adds a scope. The first of an ecosystem brings the pushes.
func (s Sheet) put(scope scoring.Scope, family Family, pushes Ecosystem) {
	if _, begun := s.Ecosystems[scope.Ecosystem]; !begun {
		s.Ecosystems[scope.Ecosystem] = Ecosystem{Pushes: pushes.Pushes, UnknownPushes: pushes.UnknownPushes, Families: map[scoring.Family]Family{}}
	}
	s.Ecosystems[scope.Ecosystem].Families[scope.Family] = family
}

func (c Check) faults(read reading) []string {
	overall, scopes, _ := c.compare(read) // The cases were found to be the same.
	if !c.ByChance() {
		return c.countedFaults(scopes)
	}
	faults := c.testedFaults("overall", overall, level)
	faults = append(faults, c.lostHits(c.lostOutright(read, scopes))...)
	// The run decides how many unscored scopes there are, so their number must not loosen the test of any other.
	scored := len(c.Was.Scopes())
	faults = append(faults, c.testedApart(scopes[:scored])...)
	pooled, _ := paired(c.widened(c.Was).over(c.Unscored...), read(c.widened(c.Is).over(c.Unscored...)))
	return slices.Concat(faults, c.testedFaults("in the unscored families", pooled, level), c.testedApart(scopes[scored:]))
}

// testedApart tests each of several scopes, so that one cannot hide behind the others.
func (c Check) testedApart(scopes []scoring.ScopeComparison) (faults []string) {
	for _, scope := range scopes {
		if len(scopes) > 1 {
			faults = append(faults, c.testedFaults("in "+scope.String(), scope, level/2/float64(len(scopes)))...)
		}
	}
	return faults
}

// lostOutright counts the hits that no roll finds, where the paired test has no say: the
// baseline has too few for it, or their scope is no longer claimed, which is no matter of chance.
func (c Check) lostOutright(read reading, scopes []scoring.ScopeComparison) int {
	lost, fewHits := Rolls{}, c.FewHits()
	for _, scope := range scopes {
		if fewHits || slices.Contains(c.Dropped, scope.Scope) {
			for _, pair := range read(c.widened(c.Is).over(scope.Scope)).Pairs {
				if pair.Hits == 0 && slices.Contains(scope.Recall.Lost, pair.ID) {
					lost[pair.ID]++
				}
			}
		}
	}
	return len(lost)
}

// countedFaults lets no gain make up for a lost hit, and no family for another's false alarms.
func (c Check) countedFaults(scopes []scoring.ScopeComparison) (faults []string) {
	lost, raised, more := Rolls{}, Rolls{}, 0
	for _, scope := range scopes {
		for _, id := range scope.Recall.Lost {
			lost[id]++
		}
		if scope.FalseAlarms.Net > 0 {
			more += scope.FalseAlarms.Net
			for _, id := range scope.FalseAlarms.Gained {
				raised[id]++
			}
		}
	}
	faults = c.lostHits(len(lost))
	// A push that is newly flagged in several families is one more false alarm.
	if more = min(more, len(raised)); more > c.Tolerance.NewAlarms {
		faults = append(faults, fmt.Sprintf("false alarms added: %d, where %d may be", more, c.Tolerance.NewAlarms))
	}
	return faults
}

func (c Check) lostHits(n int) []string {
	if n <= c.Tolerance.LostHits {
		return nil
	}
	return []string{fmt.Sprintf("hits lost: %d, where %d may be", n, c.Tolerance.LostHits)}
}

func (c Check) testedFaults(where string, s scoring.ScopeComparison, level float64) (faults []string) {
	if r := s.Recall; len(r.Lost)-len(r.Gained) > c.Tolerance.LostHits && r.P() < level {
		faults = append(faults, fmt.Sprintf("recall %s: %d fixes are hit less often and %d more often, p = %.2g", where, len(r.Lost), len(r.Gained), r.P()))
	}
	if a := s.FalseAlarms; len(a.Gained)-len(a.Lost) > c.Tolerance.NewAlarms && a.P() < level {
		faults = append(faults, fmt.Sprintf("false alarms %s: %d pushes are flagged more often and %d less often, p = %.2g", where, len(a.Gained), len(a.Lost), a.P()))
	}
	return faults
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(id string) bool {
		_, found := slices.BinarySearch(some, id)
		return found
	})
}
