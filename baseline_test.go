package assay_test

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/internal/synth"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
	"github.com/assaybench/assay/scoring"
)

func TestAGoDetectorThatGetsWorseUnderOneVersionFailsItsBaseline(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	scope := scoring.Scope{Family: "sql-injection", Ecosystem: scoring.Python}
	world := must(synth.Generate(ctx, dir, synth.Plan{Scopes: []synth.ScopePlan{{Scope: scope, Fixes: 6, Blatant: 6}}}))
	engine := must(assay.Open(ctx, assay.Config{Dir: filepath.Join(dir, "store"), Parser: syntax.New(), Mirrors: population.Mirrors{Dir: world.Mirrors}}))
	defer engine.Close()
	blind := false
	arm := must(assay.NewArm("mine", "1.0", assay.DetectorFunc(func(ctx context.Context, w assay.Workspace) (assay.Report, error) {
		findings, err := synth.Detect(ctx, w.Head, w.Changed)
		if blind {
			findings = nil
		}
		return assay.Report{Findings: findings}, err
	}), assay.ArmOptions{}))
	draft := must(engine.Draft(ctx, manifest.DrawPolicy{OrdinaryPerPositive: 1}, world.AdvisoryDir))

	other := must(assay.Command("true"))
	if _, err := engine.Measure(ctx, assay.Plan{Population: draft.String(), Arms: []assay.Arm{arm, other}, Baseline: assay.Baseline{Saving: true}}); err == nil || !strings.Contains(err.Error(), "one arm") {
		t.Errorf("saving a baseline of two arms gave %v", err)
	}
	for _, rolls := range []int{1, 2} {
		plan := assay.Plan{Population: draft.String(), Arms: []assay.Arm{arm}, Replay: manifest.ReplayPolicy{Rolls: rolls}}
		blind = true
		must(engine.Measure(ctx, plan)) // its answers are not those of the detector that is saved
		blind, plan.Baseline.Saving = false, true
		first := must(engine.Measure(ctx, plan))
		if first.CheckBaseline() == nil {
			t.Error("a run with no baseline passed one")
		}
		plan.Baseline.File = filepath.Join(dir, "baseline.json")
		if err := errors.Join(first.SaveBaseline(plan.Baseline.File), must(engine.Measure(ctx, plan)).CheckBaseline()); err != nil {
			t.Fatal(err)
		}
		blind = true
		worse := must(engine.Measure(ctx, plan))
		err, fix := worse.CheckBaseline(), first.Population.Positives[0].ID
		if !errors.Is(err, assay.ErrWorse) || !strings.Contains(err.Error(), fix) || !strings.Contains(worse.BaselineSummary(), "- "+fix) {
			t.Errorf("with %d rolls: %v\n%s", rolls, err, worse.BaselineSummary())
		}
		if tested := strings.Contains(worse.BaselineSummary(), "p = 0.031"); tested != (rolls > 1) {
			t.Errorf("with %d rolls, the summary is\n%s", rolls, worse.BaselineSummary())
		}
	}
}

func TestOnlyAPresetAsItComesIsTrustedToKeepItsAnswers(t *testing.T) {
	for name, test := range map[string]struct {
		spec   replay.Spec
		unseen bool
	}{
		"a preset":                   {replay.Spec{Preset: "bandit"}, false},
		"a preset that prepares":     {replay.Spec{Preset: "gosec"}, true},
		"a preset that asks a model": {replay.Spec{Preset: "codex"}, true},
		"a preset in a wrapper":      {replay.Spec{Preset: "bandit", Command: []string{"./wrapper"}}, true},
		"a preset with a variable":   {replay.Spec{Preset: "bandit", Env: []string{"MODE"}}, true},
		"any other program":          {replay.Spec{Command: []string{"scanner"}}, true},
	} {
		if got := must(replay.New(test.spec, t.TempDir())).CanChangeUnseen(); got != test.unseen {
			t.Errorf("%s: CanChangeUnseen is %v", name, got)
		}
	}
}
