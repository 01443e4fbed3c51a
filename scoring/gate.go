package scoring

import (
	"fmt"
	"slices"
)

// A Gate is a threshold on one measure: a ceiling for [FalseAlarms] and a floor for the others.
type Gate struct {
	Measure   Measure `json:"measure"`
	Threshold Ratio   `json:"threshold"`
	// PointEstimate compares the rate itself, and not its Wilson limit, with the threshold.
	PointEstimate bool `json:"point_estimate,omitempty"`
}

// String returns the gate as a condition, such as "recall lower limit ≥ 0.9".
func (g Gate) String() string {
	limit, sign := " lower limit", "≥"
	if g.Measure == FalseAlarms {
		limit, sign = " upper limit", "≤"
	}
	if g.PointEstimate {
		limit = ""
	}
	return fmt.Sprintf("%s%s %s %s", g.Measure, limit, sign, g.Threshold)
}

// Passes reports whether a rate meets the gate with every unknown roll taken
// unfavourably. The comparison is exact. A rate that was not measured, or that
// shows counts only, passes no gate.
func (g Gate) Passes(r Rate) bool {
	if g.validate() != nil || !r.possible() || !r.Measured() || r.CountsOnly() {
		return false
	}
	if g.Measure == FalseAlarms {
		return r.most().complement().reaches(oneMinus(g.Threshold.rat()), g.PointEstimate)
	}
	return r.least().reaches(g.Threshold.rat(), g.PointEstimate)
}

func (g Gate) validate() error {
	if !slices.Contains(Measures(), g.Measure) {
		return fmt.Errorf("unknown measure %q: use one of %v", g.Measure, Measures())
	}
	if !g.Threshold.valid() {
		return fmt.Errorf("the %s gate needs a threshold from 0 to 1, not %s", g.Measure, g.Threshold)
	}
	return nil
}

// A Bar is what a detector must clear in one scope. A ledger is audited by asking
// its stored bars again, so their answers, and the words of those, never change.
type Bar struct {
	Scope
	Gates     []Gate `json:"gates,omitempty"`
	MinPairs  int    `json:"min_pairs,omitempty"`
	MinPushes int    `json:"min_pushes,omitempty"`
	// MaxWidth, if set, asks for enough cases that a Wilson interval over the
	// pairs, and over the pushes if false alarms are gated, is no wider than
	// this whatever the outcome.
	MaxWidth Ratio `json:"max_width,omitzero"`
}

// Validate reports the first thing that makes the bar meaningless.
func (b Bar) Validate() error {
	if len(b.Gates) == 0 {
		return fmt.Errorf("%s has no gate", b.Scope)
	}
	for _, gate := range b.Gates {
		if err := gate.validate(); err != nil {
			return fmt.Errorf("%s: %w", b.Scope, err)
		}
	}
	if b.MinPairs < 0 || b.MinPushes < 0 {
		return fmt.Errorf("%s: a minimum size cannot be negative", b.Scope)
	}
	if b.MaxWidth != (Ratio{}) && (!b.MaxWidth.valid() || b.MaxWidth.Num == 0) {
		return fmt.Errorf("%s: the greatest interval width must be above 0 and at most 1, not %s", b.Scope, b.MaxWidth)
	}
	return nil
}

// An Outcome says how a score stands against a bar.
type Outcome string

// The outcomes.
const (
	Met    Outcome = "met"
	Failed Outcome = "failed"
	// Insufficient means that the cases could not have shown the bar to be met.
	Insufficient Outcome = "insufficient"
)

// A Verdict is one scope's outcome, with the reasons for any but [Met].
type Verdict struct {
	Scope
	Outcome     Outcome   `json:"outcome"`
	FailedGates []Measure `json:"failed_gates,omitempty"`
	Reasons     []string  `json:"reasons,omitempty"`
}

// Judge holds a scope's score against the bar. The outcome is [Insufficient]
// if the bar is not feasible with the score's numbers of cases, and otherwise
// [Failed] if any gate does not pass.
func (b Bar) Judge(score ScopeScore) Verdict {
	verdict := Verdict{Scope: b.Scope, Outcome: Insufficient}
	if score.Scope != b.Scope {
		verdict.Reasons = []string{fmt.Sprintf("the score is for %s, not %s", score.Scope, b.Scope)}
		return verdict
	}
	if f := b.Feasibility(score.Recall.Of, score.FalseAlarms.Of); !f.Feasible {
		verdict.Reasons = f.Reasons
		return verdict
	}
	verdict.Outcome = Met
	for _, gate := range b.Gates {
		rate := score.Rate(gate.Measure)
		if gate.Passes(rate) {
			continue
		}
		verdict.Outcome = Failed
		verdict.Reasons = append(verdict.Reasons, fmt.Sprintf("%s is not met by %s", gate, rate.counts()))
		if !slices.Contains(verdict.FailedGates, gate.Measure) {
			verdict.FailedGates = append(verdict.FailedGates, gate.Measure)
		}
	}
	return verdict
}
