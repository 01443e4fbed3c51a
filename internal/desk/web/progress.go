package web

import (
	"fmt"
	"math"
	"strings"

	"github.com/assaybench/assay/internal/desk"
	"github.com/assaybench/assay/scoring"
)

type progress struct {
	desk.Progress
	Gauges []gauge
}

// A gauge puts one scope's distance from its gates into words.
type gauge struct {
	desk.ScopeProgress
	// Needed is the pairs at which the gates come within reach, or 0 if there is no such number.
	Needed   int
	Distance string
}

func progressOf(p desk.Progress) *progress {
	view := &progress{Progress: p}
	var ungated []gauge
	for _, scope := range p.Scopes {
		g := gauge{ScopeProgress: scope, Distance: distance(scope)}
		if f := scope.Feasibility; f.Feasible || f.MorePairs > 0 {
			g.Needed = scope.Pairs + f.MorePairs
		}
		if scope.Gated {
			view.Gauges = append(view.Gauges, g)
		} else {
			ungated = append(ungated, g)
		}
	}
	view.Gauges = append(view.Gauges, ungated...)
	return view
}

func distance(scope desk.ScopeProgress) string {
	flawless, f := scoring.Rate{Count: scope.Pairs, Of: scope.Pairs}, scope.Feasibility
	switch {
	case !scope.Gated && (!flawless.Measured() || flawless.CountsOnly()):
		return "no gate given"
	case !scope.Gated:
		return fmt.Sprintf("no gate given; can show a recall of %.2f at best", math.Floor(100*flawless.Interval().Low)/100)
	case f.Feasible:
		return "gates within reach"
	case f.MorePairs+f.MorePushes == 0:
		return strings.Join(f.Reasons, "; ")
	}
	var needs []string
	if f.MorePairs > 0 {
		needs = append(needs, more(f.MorePairs, "pair", "pairs"))
	}
	if f.MorePushes > 0 {
		needs = append(needs, more(f.MorePushes, "push", "pushes"))
	}
	return "needs " + strings.Join(needs, " and ")
}

func more(n int, one, many string) string {
	if n == 1 {
		return "1 more " + one
	}
	return fmt.Sprintf("%d more %s", n, many)
}
