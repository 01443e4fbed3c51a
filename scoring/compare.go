package scoring

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
)

// ErrNotComparable is wrapped by the error of [Compare] when two scorecards
// were not made from the same cases under the same rules.
var ErrNotComparable = errors.New("the results are not comparable")

// A Comparison sets two detectors, or one before and after a change, side by
// side on the same cases. It is not a trend.
type Comparison struct {
	Scopes []ScopeComparison `json:"scopes,omitempty"`
}

// A ScopeComparison compares one scope, case by case.
type ScopeComparison struct {
	Scope
	Recall      Shift `json:"recall"`
	FalseAlarms Shift `json:"false_alarms"`
}

// A Shift is how one rate moved.
type Shift struct {
	Before Rate `json:"before"`
	After  Rate `json:"after"`
	// Gained and Lost list the cases flagged in a greater and in a smaller
	// share of rolls than before. For false alarms, a gained case is a new alarm.
	Gained    []string `json:"gained"`
	Lost      []string `json:"lost"`
	Unchanged int      `json:"unchanged"`
	// Unknown lists the cases with an unknown roll on either side. The test and
	// the interval leave them out.
	Unknown []string `json:"unknown"`
	// Net is the sum of each case's change, and Squares the sum of the squares
	// of those changes, where a case going from never flagged to always is Unit.
	Net     int `json:"net"`
	Squares int `json:"squares"`
	Unit    int `json:"unit"`
}

// Compared returns the number of cases known on both sides.
func (s Shift) Compared() int { return len(s.Gained) + len(s.Lost) + s.Unchanged }

// P returns the two-sided p-value of the exact McNemar test on the cases gained and lost.
func (s Shift) P() float64 {
	gained, lost := len(s.Gained), len(s.Lost)
	return min(1, 2*binomialTail(gained+lost, max(gained, lost), 0.5))
}

// Difference returns the rate after less the rate before, over the cases
// compared. It is NaN if there are none.
func (s Shift) Difference() float64 { return float64(s.Net) / float64(s.Unit*s.Compared()) }

// Interval returns a 95% interval for the difference, by the method of Bonett
// and Price (2012): one case gained and one lost are added before taking the
// Wald interval, so it has width even when nothing changed. Their method is for
// one roll; with more, a case's change is a fraction in the same formula.
func (s Shift) Interval() Interval {
	if s.Compared() == 0 {
		return Interval{-1, 1}
	}
	n, unit := float64(s.Compared()+2), float64(s.Unit)
	mean := float64(s.Net) / unit / n
	meanSquare := (float64(s.Squares)/(unit*unit) + 2) / n
	half := z * math.Sqrt((meanSquare-mean*mean)/n)
	return Interval{max(-1, mean-half), min(1, mean+half)}
}

// Compare sets two scorecards side by side. They may differ in vocabulary and
// in rolls, but not in attribution, match rule, scopes or cases.
func Compare(before, after Scorecard) (Comparison, error) {
	if what := difference(before, after); what != "" {
		return Comparison{}, fmt.Errorf("%w: %s", ErrNotComparable, what)
	}
	var comparison Comparison
	for i, b := range before.Scopes {
		a := after.Scopes[i]
		comparison.Scopes = append(comparison.Scopes, ScopeComparison{
			Scope:       b.Scope,
			Recall:      shift(b.Recall, a.Recall, b.hitsByCase(), a.hitsByCase()),
			FalseAlarms: shift(b.FalseAlarms, a.FalseAlarms, b.alarmsByCase(), a.alarmsByCase()),
		})
	}
	return comparison, nil
}

func difference(before, after Scorecard) string {
	if before.Attribution != after.Attribution {
		return fmt.Sprintf("the attribution rule changed from %s to %s", before.Attribution, after.Attribution)
	}
	if before.Match != after.Match {
		return fmt.Sprintf("the match rule changed from %q to %q", before.Match, after.Match)
	}
	if b, a := before.scopes(), after.scopes(); !slices.Equal(b, a) {
		return fmt.Sprintf("the scopes changed from %v to %v", b, a)
	}
	for i, b := range before.Scopes {
		a := after.Scopes[i]
		if !slices.EqualFunc(b.Pairs, a.Pairs, func(x, y PairOutcome) bool { return x.ID == y.ID }) {
			return fmt.Sprintf("the pairs of %s changed", b.Scope)
		}
		if b.PushSet != a.PushSet {
			return fmt.Sprintf("the ordinary pushes of %s changed", b.Scope)
		}
	}
	return ""
}

func (c Scorecard) scopes() []Scope {
	scopes := make([]Scope, len(c.Scopes))
	for i, score := range c.Scopes {
		scopes[i] = score.Scope
	}
	return scopes
}

// A caseCount is the rolls of one case that were flagged, and that are unknown.
type caseCount struct{ flagged, unknown int }

// within folds a count into the rate's rolls, which are one if the detector ships as several.
func (c caseCount) within(rolls int) (flagged int, known bool) {
	return min(c.flagged, rolls), c.unknown == 0 || c.flagged >= rolls
}

func (s ScopeScore) hitsByCase() map[string]caseCount {
	counts := map[string]caseCount{}
	for _, pair := range s.Pairs {
		counts[pair.ID] = caseCount{pair.Hits, pair.Unknown}
	}
	return counts
}

func (s ScopeScore) alarmsByCase() map[string]caseCount {
	counts := map[string]caseCount{}
	for _, push := range s.Pushes {
		counts[push.ID] = caseCount{push.Alarms, push.Unknown}
	}
	return counts
}

// shift compares two sets of counts. A case that a set lacks was never flagged.
func shift(before, after Rate, was, is map[string]caseCount) Shift {
	rollsBefore, rollsAfter := max(before.Rolls, 1), max(after.Rolls, 1)
	s := Shift{Before: before, After: after, Gained: []string{}, Lost: []string{}, Unknown: []string{}, Unit: rollsBefore * rollsAfter}
	ids := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(is))
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		b, knownBefore := was[id].within(rollsBefore)
		a, knownAfter := is[id].within(rollsAfter)
		change := a*rollsBefore - b*rollsAfter
		switch {
		case !knownBefore || !knownAfter:
			s.Unknown = append(s.Unknown, id)
			continue
		case change > 0:
			s.Gained = append(s.Gained, id)
		case change < 0:
			s.Lost = append(s.Lost, id)
		}
		s.Net += change
		s.Squares += change * change
	}
	s.Unchanged = before.Of - len(s.Gained) - len(s.Lost) - len(s.Unknown)
	return s
}
