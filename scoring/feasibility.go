package scoring

import (
	"fmt"
	"math"
	"sort"
)

// mostCases is where the search for a sufficient number of cases gives up.
const mostCases = 1 << 30

// Feasibility says what numbers of cases alone prove about a bar.
type Feasibility struct {
	// Feasible reports whether a flawless detector would meet the bar.
	Feasible bool              `json:"feasible"`
	Gates    []GateFeasibility `json:"gates,omitempty"`
	// MorePairs and MorePushes would make the bar feasible, unless it is
	// invalid or asks for what no number of cases can give.
	MorePairs  int `json:"more_pairs"`
	MorePushes int `json:"more_pushes"`
	// Reasons explain a bar that is not feasible.
	Reasons []string `json:"reasons,omitempty"`
}

// GateFeasibility says whether a flawless detector would pass one gate.
type GateFeasibility struct {
	Gate      Gate `json:"gate"`
	Reachable bool `json:"reachable"`
	// MorePairs and MorePushes would make the gate reachable. Both are zero for
	// a gate that no number of cases can reach, such as a lower limit of 1.
	MorePairs  int `json:"more_pairs"`
	MorePushes int `json:"more_pushes"`
}

// Feasibility works out, before any detector runs, whether the bar can be met
// with so many pairs in its scope and so many pushes in its ecosystem.
// Ledgers record the answer, so it never changes.
func (b Bar) Feasibility(pairs, pushes int) Feasibility {
	if err := b.Validate(); err != nil {
		return Feasibility{Reasons: []string{err.Error()}}
	}
	var f Feasibility
	require := func(what string, need size) GateFeasibility {
		if max(need.pairs, need.pushes) >= mostCases {
			f.Reasons = append(f.Reasons, what+" cannot be reached with any practical number of cases")
			return GateFeasibility{}
		}
		more := size{max(0, need.pairs-pairs), max(0, need.pushes-pushes)}
		if more.pairs > 0 {
			f.Reasons = append(f.Reasons, fmt.Sprintf("%s needs %d or more pairs, and the scope has %d", what, need.pairs, pairs))
		}
		if more.pushes > 0 {
			f.Reasons = append(f.Reasons, fmt.Sprintf("%s needs %d or more ordinary pushes, and the scope has %d", what, need.pushes, pushes))
		}
		f.MorePairs, f.MorePushes = max(f.MorePairs, more.pairs), max(f.MorePushes, more.pushes)
		return GateFeasibility{Reachable: more == size{}, MorePairs: more.pairs, MorePushes: more.pushes}
	}
	for _, gate := range b.Gates {
		reach := require(gate.String(), gate.needs())
		reach.Gate = gate
		f.Gates = append(f.Gates, reach)
	}
	require("the minimum size", size{b.MinPairs, b.MinPushes})
	if b.MaxWidth.valid() {
		require("an interval at most "+b.MaxWidth.String()+" wide", b.widthNeeds())
	}
	f.Feasible = len(f.Reasons) == 0
	return f
}

type size struct{ pairs, pushes int }

// needs returns the fewest cases with which a flawless detector passes.
func (g Gate) needs() size {
	if g.Measure == FalseAlarms {
		return size{pushes: sort.Search(mostCases, func(n int) bool { return g.Passes(Rate{Of: n}) })}
	}
	pairs := sort.Search(mostCases, func(n int) bool { return g.Passes(Rate{Count: n, Of: n}) })
	return size{pairs, oneIf(g.Measure == Precision)}
}

func (b Bar) widthNeeds() size {
	n := sort.Search(mostCases, func(n int) bool { return narrowEnough(n, b.MaxWidth.rat()) })
	need := size{pairs: n}
	for _, gate := range b.Gates {
		if gate.Measure == FalseAlarms {
			need.pushes = n
		}
	}
	return need
}

// Quality is the true rates of a supposed detector, as fractions of 1.
type Quality struct{ Recall, FalseAlarms, PairCorrectness float64 }

// Chance returns the probability that a detector of the given quality passes
// the gate, if it runs once on each case, always completes, and the cases are
// independent. It is NaN if a rate it needs is not from 0 to 1.
func (g Gate) Chance(pairs, pushes int, q Quality) float64 {
	switch g.Measure {
	case FalseAlarms:
		tooMany := sort.Search(pushes+1, func(k int) bool { return !g.Passes(Rate{Count: k, Of: pushes}) })
		return binomialTail(pushes, pushes-tooMany+1, 1-q.FalseAlarms)
	case Precision:
		return g.precisionChance(pairs, pushes, q)
	case PairCorrectness:
		q.Recall = q.PairCorrectness
	case Recall:
	}
	enough := sort.Search(pairs+1, func(k int) bool { return g.Passes(Rate{Count: k, Of: pairs}) })
	return binomialTail(pairs, enough, q.Recall)
}

func (g Gate) precisionChance(pairs, pushes int, q Quality) float64 {
	const negligible = 1e-15
	chance := 0.0
	for hits := 0; hits <= pairs; hits++ {
		weight := binomial(pairs, hits, q.Recall)
		if weight < negligible {
			continue
		}
		// Under three flagged cases nothing passes; from there on, each alarm only lowers precision.
		first := max(0, fewestCases-hits)
		tooMany := first + sort.Search(pushes+1-first, func(k int) bool {
			return !g.Passes(precisionOf(Rate{Count: hits, Of: pairs}, Rate{Count: first + k, Of: pushes}))
		})
		chance += weight * (binomialTail(pushes, first, q.FalseAlarms) - binomialTail(pushes, tooMany, q.FalseAlarms))
	}
	return min(max(chance, 0), 1)
}

// binomial returns the probability of exactly k successes in n trials.
func binomial(n, k int, p float64) float64 {
	if p == 0 || p == 1 {
		return float64(oneIf(k == n*int(p)))
	}
	return math.Exp(logFactorial(n) - logFactorial(k) - logFactorial(n-k) + float64(k)*math.Log(p) + float64(n-k)*math.Log1p(-p))
}

// binomialTail returns the probability of k or more successes in n trials.
func binomialTail(n, k int, p float64) float64 {
	if !(p >= 0 && p <= 1) {
		return math.NaN()
	}
	sum := 0.0
	for ; k <= n; k++ {
		sum += binomial(n, k, p)
	}
	return min(sum, 1)
}

func logFactorial(n int) float64 {
	value, _ := math.Lgamma(float64(n + 1))
	return value
}
