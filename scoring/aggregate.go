package scoring

import (
	"fmt"
	"strings"
)

// An Aggregate is the mean of one measure over several scopes. It is for
// orientation and authorizes nothing: it is not a [Rate], and no gate takes it.
type Aggregate struct {
	Measure Measure         `json:"measure"`
	Parts   []AggregatePart `json:"parts"`
	// Omitted are the scopes with too few cases to show a rate.
	Omitted []Scope `json:"omitted,omitempty"`
}

// An AggregatePart is one scope's counts and its weight in an [Aggregate].
type AggregatePart struct {
	Scope
	Rate   Rate  `json:"rate"`
	Weight Ratio `json:"weight"`
}

// Aggregate weights each scope's rate by its number of cases.
func (c Scorecard) Aggregate(m Measure) Aggregate {
	aggregate := Aggregate{Measure: m, Parts: []AggregatePart{}}
	var total int64
	for _, score := range c.Scopes {
		rate := score.Rate(m)
		if rate.CountsOnly() {
			aggregate.Omitted = append(aggregate.Omitted, score.Scope)
			continue
		}
		weight := int64(rate.trials())
		total += weight
		aggregate.Parts = append(aggregate.Parts, AggregatePart{score.Scope, rate, Ratio{Num: weight}})
	}
	for i, part := range aggregate.Parts {
		weight := Ratio{part.Weight.Num, total}.rat()
		aggregate.Parts[i].Weight = Ratio{weight.Num().Int64(), weight.Denom().Int64()}
	}
	return aggregate
}

// Bounds returns the weighted mean of the parts' [Rate.Bounds]. It is not a
// confidence interval: scopes can share cases. With no parts it spans 0 to 1.
func (a Aggregate) Bounds() Interval {
	if len(a.Parts) == 0 {
		return Interval{0, 1}
	}
	var mean Interval
	for _, part := range a.Parts {
		bounds := part.Rate.Bounds()
		mean.Low += part.Weight.Float() * bounds.Low
		mean.High += part.Weight.Float() * bounds.High
	}
	return Interval{min(mean.Low, 1), min(mean.High, 1)}
}

// String returns the mean with every scope, count and weight behind it.
func (a Aggregate) String() string {
	if len(a.Parts) == 0 {
		return fmt.Sprintf("aggregate %s: %s", a.Measure, notMeasured)
	}
	var parts []string
	for _, part := range a.Parts {
		parts = append(parts, fmt.Sprintf("%s %s, weight %s", part.Scope, part.Rate.counts(), part.Weight))
	}
	for _, scope := range a.Omitted {
		parts = append(parts, scope.String()+" omitted, too few cases")
	}
	return fmt.Sprintf("aggregate %s %s, which authorizes nothing (%s)", a.Measure, a.Bounds().span(), strings.Join(parts, "; "))
}
