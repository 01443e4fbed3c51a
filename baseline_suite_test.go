package assay_test

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/synth"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
	"github.com/assaybench/assay/scoring"
)

// gated is a suite of two fixes in each of two ecosystems, with a detector that finds them all.
type gated struct {
	*assay.Engine
	plan  assay.Plan
	file  string
	calls atomic.Int64
}

func newGated(t *testing.T) *gated {
	ctx, dir := t.Context(), t.TempDir()
	world := must(synth.Generate(ctx, dir, synth.Plan{Scopes: []synth.ScopePlan{
		{Scope: scoring.Scope{Family: "sql-injection", Ecosystem: scoring.Python}, Fixes: 2, Blatant: 2},
		{Scope: scoring.Scope{Family: synth.CommandInjection, Ecosystem: scoring.JavaScript}, Fixes: 2, Blatant: 2},
	}}))
	g := &gated{file: filepath.Join(dir, "baseline.json")}
	g.Engine = must(assay.Open(ctx, assay.Config{Dir: filepath.Join(dir, "store"), Parser: syntax.New(), Mirrors: population.Mirrors{Dir: world.Mirrors}}))
	t.Cleanup(func() { g.Close() })
	g.plan.Arms = g.reading()
	draft := must(g.TryPlan(ctx, g.plan, manifest.DrawPolicy{OrdinaryPerPositive: 1}, world.AdvisoryDir))
	g.plan.Suite = filepath.Join(dir, "suite.toml")
	if err := os.WriteFile(g.plan.Suite, must(g.SuiteFile(ctx, draft, "synthetic")), 0o600); err != nil {
		t.Fatal(err)
	}
	return g
}

func (g *gated) reading(ecosystems ...scoring.Ecosystem) []assay.Arm {
	return []assay.Arm{must(assay.NewArm("mine", "1.0", assay.DetectorFunc(func(ctx context.Context, w assay.Workspace) (assay.Report, error) {
		g.calls.Add(1)
		findings, err := synth.Detect(ctx, w.Head, w.Changed)
		return assay.Report{Findings: findings}, err
	}), assay.ArmOptions{Ecosystems: ecosystems}))}
}

func TestJudgmentsChangeNeitherABaselineNorASuitesStandings(t *testing.T) {
	ctx, g := t.Context(), newGated(t)
	seen := func(r *assay.Result) string {
		var document struct{ Standings json.RawMessage }
		if err := errors.Join(r.SaveBaseline(g.file), json.Unmarshal(must(json.Marshal(r)), &document)); err != nil || document.Standings == nil {
			t.Fatalf("the standings are %s: %v", document.Standings, err)
		}
		return string(must(os.ReadFile(g.file))) + string(document.Standings)
	}
	first := must(g.Measure(ctx, g.plan))
	score := first.Scopes()[0]
	key := must(ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))))
	overturn := scoring.Judgment{Case: score.Pairs[0].ID, Role: scoring.Vulnerable, Scope: score.Scope, Finding: score.Pairs[0].Findings[0].Finding.Key(), Call: scoring.Overturn}
	if err := g.Judge(ctx, first, "mine", key, overturn, "synthetic"); err != nil {
		t.Fatal(err)
	}
	judged := must(g.Measure(ctx, g.plan))
	g.plan.Method.RequireJudgment = true
	for _, r := range []*assay.Result{judged, must(g.Measure(ctx, g.plan))} {
		if r.Scopes()[0].Recall.Count >= score.Recall.Count || !strings.Contains(r.String(), "JUDGED") {
			t.Errorf("the rates should count judgments, and say so:\n%s", r)
		}
		if got, want := seen(r), seen(first); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
	g.plan.Baseline.File = g.file
	if err := must(g.Measure(ctx, g.plan)).CheckBaseline(); err != nil {
		t.Error(err)
	}
	if err := must(g.Result(ctx, judged.Digest)).SaveBaseline(g.file); err == nil {
		t.Error("a stored result was saved, with its judgments")
	}
}

func TestAnUndecidedCheckSaysWhyCasesFailed(t *testing.T) {
	ctx, g := t.Context(), newGated(t)
	if err := must(g.Measure(ctx, g.plan)).SaveBaseline(g.file); err != nil {
		t.Fatal(err)
	}
	g.plan.Baseline.File = g.file
	g.plan.Arms = []assay.Arm{must(assay.NewArm("mine", "1.0", assay.DetectorFunc(func(context.Context, assay.Workspace) (assay.Report, error) {
		return assay.Report{}, errors.New("no rules were loaded")
	}), assay.ArmOptions{}))}
	err := must(g.Measure(ctx, g.plan)).CheckBaseline()
	if !errors.Is(err, assay.ErrInstrument) || !strings.Contains(err.Error(), "no rules were loaded") || !strings.Contains(err.Error(), "Did not complete this time") {
		t.Errorf("got %v", err)
	}
}

func TestABaselineOfAnotherSampleIsRefusedBeforeAnyCaseRuns(t *testing.T) {
	ctx, g := t.Context(), newGated(t)
	g.plan.Sample, g.plan.SampleSeed = 2, "x"
	if err := must(g.Measure(ctx, g.plan)).SaveBaseline(g.file); err != nil {
		t.Fatal(err)
	}
	g.plan.Baseline.File = g.file
	if err := must(g.Measure(ctx, g.plan)).CheckBaseline(); err != nil {
		t.Error(err)
	}
	for words, change := range map[string]func(*assay.Plan){
		`the sample was --sample 2 --sample-seed "x" and is none`: func(p *assay.Plan) { p.Sample, p.SampleSeed = 0, "" },
		`and is --sample 2 --sample-seed "y"`:                     func(p *assay.Plan) { p.SampleSeed = "y" },
		"its cases in sql-injection/python are not this run's":    func(p *assay.Plan) { p.Arms = g.reading(scoring.Python) },
	} {
		plan := g.plan
		change(&plan)
		g.calls.Store(0)
		if _, err := g.Measure(ctx, plan); !errors.Is(err, scoring.ErrNotComparable) || !strings.Contains(err.Error(), words) || g.calls.Load() > 0 {
			t.Errorf("after %d calls got %v, want %q", g.calls.Load(), err, words)
		}
	}
}
