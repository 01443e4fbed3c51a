package desk

import (
	"github.com/assaybench/assay"
	"github.com/assaybench/assay/scoring"
)

// A CallChoice is a call, what it says of a finding, and what that does to the rates of the result.
type CallChoice struct {
	Call            scoring.Call
	Meaning, Effect string
}

// Choices explains each of the calls that apply to a finding.
func (d Docket) Choices(f assay.Finding) []CallChoice {
	choices := make([]CallChoice, len(f.Calls))
	for i, call := range f.Calls {
		choices[i] = CallChoice{call, meanings[call], d.effect(f, call)}
	}
	return choices
}

var meanings = map[scoring.Call]string{
	scoring.Confirm:   "It is the labelled defect.",
	scoring.Credit:    "It is the labelled defect, though it did not match.",
	scoring.Overturn:  "It is not the labelled defect.",
	scoring.Real:      "A real defect that no label names.",
	scoring.Duplicate: "It repeats another finding.",
	scoring.Noise:     "No defect.",
}

func (d Docket) effect(f assay.Finding, call scoring.Call) string {
	isDefect := call == scoring.Confirm || call == scoring.Credit
	switch f.Kind {
	case assay.Hit:
		if !isDefect {
			return "It is no hit: recall falls, unless another finding hits this fix."
		} else if d.Result.Registration.Method.RequireJudgment {
			return "It counts towards recall, as only a judged hit does in this result."
		}
		return "It stays a hit, so no rate changes."
	case assay.NearMiss:
		if isDefect {
			return "It becomes a hit: recall rises, unless another finding already hits this fix."
		}
		return "It stays a miss, so recall does not change."
	case assay.RaisedAgain:
		if isDefect {
			return "It still fails the pair, so no rate changes."
		}
		return "It stops failing the pair: pair correctness rises, if the fix was hit and nothing else fails it."
	case assay.OnFixed:
		if isDefect {
			return "It fails the pair: pair correctness falls, if the fix was hit."
		}
		return "No rate changes."
	}
	if call == scoring.Real {
		return "The push is dropped, and this result is retired."
	}
	return "It stays a false alarm, so no rate changes."
}
