package scoring

import (
	"fmt"
	"time"
)

// An Attribution is the rule that decides which findings belong to a push.
// One rule serves vulnerable and ordinary pushes alike; otherwise recall and
// false alarms would describe two different tools.
type Attribution string

// The attribution rules.
const (
	// InChangedFunction takes findings that start in a function the push changed.
	InChangedFunction Attribution = "changed-function"
	// OnChangedLine takes findings that cover a line the push added or altered.
	OnChangedLine Attribution = "changed-line"
	// NewSinceBase takes findings that the base revision does not have.
	NewSinceBase Attribution = "new-since-base"
)

// maxRolls lets the rolls of a case be the bits of one word.
const maxRolls = 64

// A Method says how evidence is read. The zero value is one roll of every
// labelled scope, with [DefaultVocabulary] and [InChangedFunction].
type Method struct {
	// Vocabulary takes the default families if it has none of its own.
	Vocabulary  Vocabulary  `json:"vocabulary"`
	Attribution Attribution `json:"attribution"`
	Match       Match       `json:"match,omitempty"`
	// Rolls is how many times each case was to be run, at most 64.
	Rolls int `json:"rolls"`
	// Scopes are those the detector claims. If empty, they are those with pairs.
	Scopes []Scope `json:"scopes,omitempty"`
	// RequireJudgment leaves a match unknown until a judgment confirms it.
	RequireJudgment bool `json:"require_judgment,omitempty"`
	// ShipsAsRolls says that the product itself runs Rolls times and reports
	// all it found. The four rates then treat those rolls as one.
	ShipsAsRolls bool `json:"ships_as_rolls,omitempty"`
	// TrainingCutoff is the last day a model may have seen, if there is one.
	TrainingCutoff Date `json:"training_cutoff,omitempty"`
	// Overall asks for [Scorecard.Overall].
	Overall bool `json:"overall,omitempty"`
	// ListBytes, if set, bounds the findings that the scorecard lists, and changes no rate. Over
	// it, each list keeps its judged findings and the first 16 others, or 8, 4, 2, 1 or none:
	// the most that fit. A pair keeps one that hit or came near, and one that was raised again.
	ListBytes int `json:"list_bytes,omitempty"`
}

// Validate reports the first thing in m that [Score] would refuse.
func (m Method) Validate() error {
	switch m.Attribution {
	case "", InChangedFunction, OnChangedLine, NewSinceBase:
	default:
		return fmt.Errorf("unknown attribution rule %q: use %s, %s or %s", m.Attribution, InChangedFunction, OnChangedLine, NewSinceBase)
	}
	if m.Match != "" && m.Match != AnyLocation && m.Match != AnyLocationOrFlow {
		return fmt.Errorf("unknown match rule %q: use %s or %s", m.Match, AnyLocation, AnyLocationOrFlow)
	}
	if m.Vocabulary.MaxFamilies < 0 {
		return fmt.Errorf("the most families to a finding cannot be %d", m.Vocabulary.MaxFamilies)
	}
	if m.ListBytes < 0 {
		return fmt.Errorf("the findings listed cannot be limited to %d bytes", m.ListBytes)
	}
	if m.Rolls < 0 || m.Rolls > maxRolls {
		return fmt.Errorf("rolls must be from 1 to %d, not %d", maxRolls, m.Rolls)
	}
	if !m.TrainingCutoff.valid() {
		return fmt.Errorf("training cut-off %q is not a day written as YYYY-MM-DD", m.TrainingCutoff)
	}
	for _, scope := range m.Scopes {
		if scope.Family == "" || scope.Ecosystem == "" {
			return fmt.Errorf("scope %q needs both a family and an ecosystem", scope)
		}
	}
	return nil
}

func (m Method) withDefaults() Method {
	if len(m.Vocabulary.Families) == 0 {
		m.Vocabulary = m.Vocabulary.WithDefaults()
	}
	if m.Attribution == "" {
		m.Attribution = InChangedFunction
	}
	m.Rolls = max(m.Rolls, 1)
	return m
}

func (d Date) valid() bool {
	if d == "" {
		return true
	}
	_, err := time.Parse(time.DateOnly, string(d))
	return err == nil
}

// Evidence is everything one detector said about a set of cases.
type Evidence struct {
	Pairs     []Pair
	Pushes    []Push
	Judgments []Judgment
	// Demonstrated lists the IDs of the pairs that have a differential proof.
	Demonstrated []string
	// Load, if set, gives the rolls of each case when its turn comes, in place of those in
	// Pairs and Pushes, so that they need not all be in memory. Rolls past the method's are ignored.
	Load func(id string, role Role) []Observation `json:"-"`
}
