package scoring

import (
	"encoding/json"
	"errors"
	"fmt"
)

const (
	// fewestCases is the size under which a rate shows counts only (ROLL-7).
	fewestCases = 3
	notMeasured = "NOT_MEASURED"
)

// A Rate is a proportion that keeps its counts: Count ÷ (Of × Rolls).
// The zero value is a rate that was not measured.
//
// Its JSON form adds the limits of [Rate.Interval] as "low" and "high", and is
// the string "NOT_MEASURED" when there are no cases.
type Rate struct {
	// Count sums over rolls.
	Count int `json:"count"`
	// Of counts cases, whether or not they completed.
	Of int `json:"of"`
	// Unknown counts the rolls that could have gone either way: they did not
	// complete, or they await a required judgment.
	Unknown int `json:"unknown"`
	// Rolls is the number of rolls per case. Zero means one.
	Rolls int `json:"rolls"`

	// UnknownHits and UnknownAlarms split Unknown for precision, the one rate
	// whose denominator depends on how the unknown rolls would have gone.
	UnknownHits   int `json:"unknown_hits,omitempty"`
	UnknownAlarms int `json:"unknown_alarms,omitempty"`
	// Pooled is set for precision when the mean number of flagged cases per
	// roll is not whole. Of then sums over that many rolls, Rolls is 1, and the
	// interval rests on Of ÷ Pooled cases.
	Pooled int `json:"pooled,omitempty"`
	// FewPairs is set for precision in a scope with fewer than three pairs,
	// which shows counts only however many pushes were flagged.
	FewPairs bool `json:"few_pairs,omitempty"`
}

// An Interval is a range of proportions, as fractions of 1.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// String returns the interval in percent, as in "[63.4%, 95.8%]".
func (i Interval) String() string { return fmt.Sprintf("[%s, %s]", percent(i.Low), percent(i.High)) }

// span writes bounds as one figure, or as two if they differ.
func (i Interval) span() string {
	if i.Low == i.High {
		return percent(i.Low)
	}
	return percent(i.Low) + " to " + percent(i.High)
}

// Measured reports whether the outcome of at least one roll is known.
func (r Rate) Measured() bool { return r.Of > 0 && r.Unknown < r.trials() }

// CountsOnly reports whether r has too few cases, fewer than three, to be shown as a rate.
// Precision needs three pairs, and three cases that are known to have been flagged.
func (r Rate) CountsOnly() bool {
	return r.FewPairs || r.trials()-r.UnknownHits-r.UnknownAlarms < fewestCases*r.trialsPerCase()
}

// Bounds returns the rate if no unknown roll counts and the rate if all do.
// The two are equal, and are the point estimate, when nothing is unknown.
func (r Rate) Bounds() Interval {
	return Interval{r.least().value(0), r.most().value(1)}
}

// Interval returns the Wilson 95% interval, from the lower limit of the lower
// bound to the upper limit of the upper bound. It counts cases, not rolls.
func (r Rate) Interval() Interval {
	return Interval{r.least().wilson().Low, r.most().wilson().High}
}

// String returns the rate with its counts, its interval and any caveat.
func (r Rate) String() string {
	if r.Of == 0 {
		return notMeasured
	}
	if !r.Measured() {
		return fmt.Sprintf("%s (%d of %d unknown)", notMeasured, r.Unknown, r.trials())
	}
	counts := r.counts()
	if r.CountsOnly() {
		return counts + " (too few for a rate)"
	}
	return fmt.Sprintf("%s %s (%s)", r.Bounds().span(), r.Interval(), counts)
}

// counts describes the rate in whole numbers, which read the same on every machine.
func (r Rate) counts() string {
	if r.Of == 0 {
		return notMeasured
	}
	counts := fmt.Sprintf("%d/%d", r.Count, r.trials())
	if r.Rolls > 1 {
		counts += fmt.Sprintf(" over %d cases", r.Of)
	}
	if r.Unknown > 0 {
		counts += fmt.Sprintf(", %d unknown", r.Unknown)
	}
	return counts
}

// rateFields is Rate without its JSON methods.
type rateFields Rate

// MarshalJSON implements [json.Marshaler].
func (r Rate) MarshalJSON() ([]byte, error) {
	if r.Of == 0 {
		return json.Marshal(notMeasured)
	}
	r.Rolls = max(r.Rolls, 1)
	out := struct {
		rateFields
		*Interval
	}{rateFields: rateFields(r)}
	if !r.CountsOnly() {
		out.Interval = new(r.Interval())
	}
	return json.Marshal(out)
}

// UnmarshalJSON implements [json.Unmarshaler]. It reads the counts and ignores the limits.
func (r *Rate) UnmarshalJSON(data []byte) error {
	var word string
	if json.Unmarshal(data, &word) == nil {
		if word != notMeasured && string(data) != "null" {
			return fmt.Errorf("a rate is an object or %q, not %q", notMeasured, word)
		}
		*r = Rate{}
		return nil
	}
	var fields rateFields
	if err := json.Unmarshal(data, &fields); err != nil {
		return err
	}
	if !Rate(fields).possible() {
		return errors.New("the counts of a rate cannot be negative or exceed of × rolls")
	}
	*r = Rate(fields)
	return nil
}

func (r Rate) possible() bool {
	return min(r.Count, r.Of, r.Unknown, r.Rolls, r.UnknownHits, r.UnknownAlarms, r.Pooled) >= 0 &&
		r.Count+r.Unknown <= r.trials() && r.UnknownHits+r.UnknownAlarms <= r.Unknown
}

func (r Rate) trials() int { return r.Of * max(r.Rolls, 1) }

func (r Rate) trialsPerCase() int { return max(r.Rolls, 1) * max(r.Pooled, 1) }

// least is the lower bound. For precision, a hit that did not happen leaves the denominator.
func (r Rate) least() sample {
	return sample{r.Count, r.trials() - r.UnknownHits, r.trialsPerCase()}
}

// most is the upper bound. For precision, an alarm that did not happen leaves the denominator.
func (r Rate) most() sample {
	return sample{r.Count + r.Unknown - r.UnknownAlarms, r.trials() - r.UnknownAlarms, r.trialsPerCase()}
}

// add counts one more case, of which count rolls are sure and at most possible could count.
func (r *Rate) add(count, possible, rolls int) {
	r.Of++
	r.Count += count
	r.Unknown += possible - count
	r.Rolls = rolls
}

// over returns r's counts out of so many cases, most of which added nothing to them.
func (r Rate) over(cases, rolls int) Rate {
	if cases == 0 {
		return Rate{}
	}
	r.Of, r.Rolls = cases, rolls
	return r
}

// precisionOf returns hits out of hits and false alarms. With no pushes or no
// pairs it would be 1 or 0 whatever the detector did, so it is not measured.
func precisionOf(recall, alarms Rate) Rate {
	if recall.Of == 0 || alarms.Of == 0 {
		return Rate{}
	}
	r := flaggedShare(recall, alarms)
	r.FewPairs = r.Of > 0 && recall.CountsOnly()
	return r
}

func flaggedShare(recall, alarms Rate) Rate {
	flagged := recall.Count + recall.Unknown + alarms.Count + alarms.Unknown
	if flagged == 0 {
		return Rate{}
	}
	r := Rate{
		Count: recall.Count, Unknown: recall.Unknown + alarms.Unknown,
		UnknownHits: recall.Unknown, UnknownAlarms: alarms.Unknown,
	}
	if rolls := max(recall.Rolls, alarms.Rolls, 1); flagged%rolls == 0 {
		r.Of, r.Rolls = flagged/rolls, rolls
	} else {
		r.Of, r.Rolls, r.Pooled = flagged, 1, rolls
	}
	return r
}

// percent never rounds a proportion to none or all unless it is.
func percent(x float64) string {
	text := fmt.Sprintf("%.1f", 100*x)
	switch {
	case text == "0.0" && x > 0:
		return "<0.1%"
	case text == "100.0" && x < 1:
		return ">99.9%"
	}
	return text + "%"
}
