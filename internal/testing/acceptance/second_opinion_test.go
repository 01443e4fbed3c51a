package acceptance_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/synth"
	"github.com/assaybench/assay/internal/testing/outside"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// erratic flags lines at random, some in every roll, with all the ways of naming a family and a place. One run in twelve fails.
func erratic(name string, options assay.ArmOptions) assay.Arm {
	var mu sync.Mutex
	runs := map[string]int{}
	dice := func(seed ...any) *rand.Rand {
		sum := fnv.New64a()
		fmt.Fprint(sum, name, seed)
		return rand.New(rand.NewPCG(sum.Sum64(), 0))
	}
	return must(assay.NewArm(name, "1", assay.DetectorFunc(func(_ context.Context, w assay.Workspace) (report assay.Report, _ error) {
		for _, path := range w.Changed {
			source := string(must(fs.ReadFile(w.Head, path)))
			mu.Lock()
			runs[source]++
			roll := dice(source, runs[source])
			mu.Unlock()
			if roll.IntN(12) == 0 {
				return report, errors.New("a failure")
			}
			lines := strings.Split(source, "\n")
			for i, line := range lines {
				steady := dice(line)
				if steady.IntN(4) > 0 || roll.IntN(3) == 0 {
					continue
				}
				f := scoring.Finding{Rule: []string{"listed", "muted", "a", "b"}[steady.IntN(4)], Path: path, Line: i + 1, EndLine: i + 1 + steady.IntN(3), Message: line}
				f.CWEs = [][]scoring.CWE{{78}, {89}, {78, 1321}, {78, 200}, {22, 78, 89, 611, 601}, {400, 730}, {}}[steady.IntN(7)]
				if steady.IntN(5) == 0 {
					f.Family = caught.Family
				}
				if steady.IntN(3) == 0 {
					f.Also = []scoring.Location{{Path: path, Line: 1 + steady.IntN(len(lines)), Flow: steady.IntN(2) == 0}}
				}
				report.Findings = append(report.Findings, f)
			}
		}
		return report, nil
	}), options))
}

var mixedWorld = generate("mixed", synth.ScopePlan{Scope: caught, Fixes: 5, Blatant: 3}, synth.ScopePlan{Scope: bulk, Fixes: 4, Blatant: 3}, synth.ScopePlan{Scope: thin, Fixes: 1, Blatant: 1})

// judgeSome makes calls of each kind on the findings that the primary arm's pairs list.
func (r *rig) judgeSome(result *assay.Result) {
	n := 0
	for _, score := range result.Scopes() {
		for _, pair := range score.Pairs {
			for i, groups := range [][]scoring.Group{pair.Findings, pair.RaisedAgain, pair.OnFixed} {
				for _, group := range groups[:min(len(groups), 1)] {
					role, call := []scoring.Role{scoring.Vulnerable, scoring.Fixed}[min(i, 1)], []scoring.Call{scoring.Credit, scoring.Confirm, scoring.Overturn, scoring.Credit}[n%4]
					if n++; n%3 > 0 {
						check(r.Judge(r.ctx, result, result.Primary().Name, reviewer, scoring.Judgment{Case: pair.ID, Role: role, Scope: score.Scope, Finding: group.Finding.Key(), Call: call}, ""))
					}
				}
			}
		}
	}
}

func TestASecondImplementationGetsTheSameRatesFromAProof(t *testing.T) {
	full(t)
	drafted := stage(empty, func(r *rig) {
		must(r.Draft(r.ctx, manifest.DrawPolicy{OrdinaryPerPositive: 2}, mixedWorld().AdvisoryDir))
	})
	for name, method := range map[string]scoring.Method{
		"the defaults":   {},
		"changed lines":  {Rolls: 3, Attribution: scoring.OnChangedLine, Match: scoring.AnyLocation},
		"new since base": {Rolls: 2, Attribution: scoring.NewSinceBase},
		"ships as rolls": {Rolls: 3, ShipsAsRolls: true},
		"judged hits":    {Rolls: 3, RequireJudgment: true, Vocabulary: scoring.Vocabulary{Rules: map[string][]scoring.Family{"listed": {bulk.Family}}}},
	} {
		t.Run(name, func(t *testing.T) {
			r := drafted()
			rules := map[string][]scoring.Family{"listed": {caught.Family, thin.Family}, "muted": {}}
			both := []string{"one", "other"}
			first := must(r.TryPlan(r.ctx, assay.Plan{
				Arms:         []assay.Arm{erratic("one", assay.ArmOptions{Rules: rules}), erratic("other", assay.ArmOptions{Ecosystems: []scoring.Ecosystem{scoring.JavaScript}})},
				Combinations: []manifest.Combination{{Name: "any", Rule: scoring.AnyOf, Of: both}, {Name: "all", Rule: scoring.AllOf, Of: both}},
				Method:       method, Replay: manifest.ReplayPolicy{Attempts: 1},
			}, manifest.DrawPolicy{OrdinaryPerPositive: 2}, mixedWorld().AdvisoryDir))
			r.judgeSome(first)
			result := must(r.Rescore(r.ctx, first.Digest))
			if overall := result.Primary().Scorecard.Overall; overall.Recall.Count == 0 || overall.FalseAlarms.Count == 0 || len(result.Record.Judgments) == 0 {
				t.Fatalf("there is too little to agree on: %+v", overall)
			}

			proof := written(t, r.Publish, result.Digest)
			auditor, _ := auditorOf(t, proof)
			must(auditor.Verify(r.ctx, []digest.Digest{result.Digest}))
			output, err := outside.TypeScript(t, proof)
			if err != nil {
				t.Fatal(err)
			}
			var opinion struct {
				Results map[digest.Digest]map[string]map[string]scoring.Rates
			}
			check(json.Unmarshal(output, &opinion))
			for _, arm := range result.Record.Arms {
				for _, score := range arm.Scorecard.Scopes {
					want := scoring.Rates{Recall: score.Recall, FalseAlarms: score.FalseAlarms, Precision: score.Precision, PairCorrectness: score.PairCorrectness}
					wantEqual(t, arm.Name+" in "+score.String(), opinion.Results[result.Digest][arm.Name][score.String()], want)
				}
			}
		})
	}
}
