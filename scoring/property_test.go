package scoring_test

import (
	"flag"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/assaybench/assay/scoring"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line can still choose another
	os.Exit(m.Run())
}

func findings() *rapid.Generator[[]scoring.Finding] {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) scoring.Finding {
		f := sql(rapid.SampledFrom([]int{12, 15, 35, 50, 112}).Draw(t, "line"))
		f.CWEs = rapid.SampledFrom([][]scoring.CWE{{89}, {79}, {79, 89}, nil, {}}).Draw(t, "cwes")
		f.Message = rapid.SampledFrom([]string{"a", "b"}).Draw(t, "message")
		return f
	}), 0, 4)
}

func completed(t *rapid.T) scoring.Observation {
	return scoring.Observation{Completed: true, Findings: findings().Draw(t, "findings"), BaseFindings: findings().Draw(t, "base")}
}

func drawMethod(t *rapid.T) scoring.Method {
	return scoring.Method{
		Attribution:  rapid.SampledFrom([]scoring.Attribution{scoring.InChangedFunction, scoring.OnChangedLine, scoring.NewSinceBase}).Draw(t, "rule"),
		Rolls:        rapid.IntRange(1, 3).Draw(t, "rolls"),
		ShipsAsRolls: rapid.Bool().Draw(t, "ships"),
		Scopes:       []scoring.Scope{sqlPython, xssPython},
	}
}

func drawEvidence(t *rapid.T, rolls, size int) scoring.Evidence {
	observations := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) scoring.Observation {
		if rapid.IntRange(0, 4).Draw(t, "fate") == 4 {
			return crashed
		}
		return completed(t)
	}), rolls, rolls)
	repository := rapid.SampledFrom([]string{"r", "s", "t"})
	e := scoring.Evidence{Pairs: pairs("p", size), Pushes: pushes("o", size)}
	for i := range size {
		p, o := &e.Pairs[i], &e.Pushes[i]
		p.Labels = append(p.Labels, label(xssPython))
		p.Vulnerable, p.Fixed, o.Rolls = observations.Draw(t, "vulnerable"), observations.Draw(t, "fixed"), observations.Draw(t, "ordinary")
		p.Repository, o.Repository = repository.Draw(t, "repository"), repository.Draw(t, "repository")
	}
	return e
}

// rewrite copies evidence with each case's rolls replaced.
func rewrite(e scoring.Evidence, each func(scoring.Observation) scoring.Observation) scoring.Evidence {
	all := func(rolls []scoring.Observation) (out []scoring.Observation) {
		for _, o := range rolls {
			out = append(out, each(o))
		}
		return out
	}
	e.Pairs, e.Pushes = slices.Clone(e.Pairs), slices.Clone(e.Pushes)
	for i := range e.Pairs {
		e.Pairs[i].Vulnerable, e.Pairs[i].Fixed = all(e.Pairs[i].Vulnerable), all(e.Pairs[i].Fixed)
	}
	for i := range e.Pushes {
		e.Pushes[i].Rolls = all(e.Pushes[i].Rolls)
	}
	return e
}

func shuffled[T any](t *rapid.T, list []T) []T { return rapid.Permutation(list).Draw(t, "order") }

func TestOrderOfInputDoesNotMatter(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		method := drawMethod(rt)
		evidence := drawEvidence(rt, method.Rolls, 4)
		want := card(t, method, evidence)
		mixed := rewrite(evidence, func(o scoring.Observation) scoring.Observation {
			o.Findings, o.BaseFindings = shuffled(rt, o.Findings), shuffled(rt, o.BaseFindings)
			return o
		})
		mixed.Pairs, mixed.Pushes, method.Scopes = shuffled(rt, mixed.Pairs), shuffled(rt, mixed.Pushes), shuffled(rt, method.Scopes)
		if diff := cmp.Diff(want, card(t, method, mixed)); diff != "" {
			rt.Fatal(diff)
		}
	})
}

func encloses(outer, inner scoring.Interval) bool {
	const slack = 1e-12
	return outer.Low >= 0 && outer.Low <= inner.Low+slack && inner.High <= outer.High+slack && outer.High <= 1
}

func TestBoundsHoldHoweverTheMissingRollsGo(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		method, rule := drawMethod(rt), rapid.SampledFrom([]scoring.Combination{scoring.AnyOf, scoring.AllOf}).Draw(rt, "combination")
		var partial, whole []scoring.Contributor
		size := rapid.IntRange(1, 4).Draw(rt, "size")
		for range rapid.IntRange(1, 2).Draw(rt, "contributors") {
			evidence := drawEvidence(rt, method.Rolls, size)
			partial = append(partial, scoring.Contributor{Method: method, Evidence: evidence})
			whole = append(whole, scoring.Contributor{Method: method, Evidence: rewrite(evidence, func(o scoring.Observation) scoring.Observation {
				if o.Completed {
					return o
				}
				return completed(rt)
			})})
		}
		bounded, _ := scoring.Combine(rule, partial...)
		known, _ := scoring.Combine(rule, whole...)
		b, k := bounded.Scopes[0], known.Scopes[0]
		for _, m := range scoring.Measures() {
			outer, inner := b.Rate(m), k.Rate(m)
			if inner.Unknown != 0 || inner.Of > 0 && (!encloses(outer.Bounds(), inner.Bounds()) || !encloses(outer.Interval(), inner.Interval())) {
				rt.Fatalf("%s: %#v does not enclose %#v", m, outer, inner)
			}
			if wide, _ := b.Clustered(m); !encloses(wide, outer.Interval()) || !encloses(outer.Interval(), outer.Bounds()) {
				rt.Fatalf("%s: the intervals of %#v do not nest", m, outer)
			}
		}
		if !encloses(b.AnyRoll.Bounds(), k.AnyRoll.Bounds()) || !encloses(b.AllRolls.Bounds(), k.AllRolls.Bounds()) {
			rt.Fatal("the any-roll or all-rolls bounds do not hold")
		}
	})
}

func drawGate(t *rapid.T) scoring.Gate {
	return scoring.Gate{
		Measure:       rapid.SampledFrom(scoring.Measures()).Draw(t, "measure"),
		Threshold:     scoring.Ratio{Num: rapid.Int64Range(0, 20).Draw(t, "twentieths"), Den: 20},
		PointEstimate: rapid.Bool().Draw(t, "point"),
	}
}

// passesInFloats is an independent reading of a gate, from the published interval.
func passesInFloats(g scoring.Gate, hits, pairs, alarms, pushes int) bool {
	r := rate(hits, pairs)
	switch {
	case g.Measure == scoring.FalseAlarms:
		r = rate(alarms, pushes)
	case g.Measure == scoring.Precision && pairs >= 3 && pushes > 0:
		r = rate(hits, hits+alarms)
	case g.Measure == scoring.Precision:
		return false
	}
	limits := r.Interval()
	if g.PointEstimate {
		limits = r.Bounds()
	}
	if g.Measure == scoring.FalseAlarms {
		return r.Of >= 3 && limits.High <= g.Threshold.Float()
	}
	return r.Of >= 3 && limits.Low >= g.Threshold.Float()
}

// distribution builds the binomial one trial at a time.
func distribution(n int, p float64) []float64 {
	chances := append([]float64{1}, make([]float64, n)...)
	for range n {
		for k := n; k > 0; k-- {
			chances[k] = chances[k]*(1-p) + chances[k-1]*p
		}
		chances[0] *= 1 - p
	}
	return chances
}

func TestFeasibilityAndChanceAgreeWithBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := drawGate(t)
		pairs, pushes := rapid.IntRange(3, 40).Draw(t, "pairs"), rapid.IntRange(0, 40).Draw(t, "pushes")
		recall, noise := rapid.Float64Range(0, 1).Draw(t, "recall"), rapid.Float64Range(0, 1).Draw(t, "noise")
		try := func(pairs, pushes int) (possible bool, chance float64) {
			byAlarms := distribution(pushes, noise)
			for hits, p := range distribution(pairs, recall) {
				for alarms, q := range byAlarms {
					if passesInFloats(g, hits, pairs, alarms, pushes) {
						possible, chance = true, chance+p*q
					}
				}
			}
			return possible, chance
		}
		possible, chance := try(pairs, pushes)
		f := bar(g).Feasibility(pairs, pushes)
		if f.Feasible != possible {
			t.Fatalf("feasible is %v, but brute force says %v", f.Feasible, possible)
		}
		if got := g.Chance(pairs, pushes, scoring.Quality{Recall: recall, FalseAlarms: noise, PairCorrectness: recall}); !(math.Abs(got-chance) < 1e-9) {
			t.Fatalf("chance is %v, but brute force says %v", got, chance)
		}
		if f.MorePairs+f.MorePushes > 0 {
			enough, _ := try(pairs+f.MorePairs, pushes+f.MorePushes)
			fewer, _ := try(pairs+max(f.MorePairs-1, 0), pushes+max(f.MorePushes-1, 0))
			if !enough || fewer {
				t.Fatalf("%d more pairs and %d more pushes are not the fewest", f.MorePairs, f.MorePushes)
			}
		}
	})
}
