package assay_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"filippo.io/age"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/compat"
	"github.com/assaybench/assay/internal/custody"
	"github.com/assaybench/assay/internal/synth"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

func TestAGoArmIsEstimatedRerunAndCheckedOut(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	scope := scoring.Scope{Family: synth.SQLInjection, Ecosystem: scoring.Python}
	world := must(synth.Generate(ctx, dir, synth.Plan{OrdinaryPerFix: 2, Scopes: []synth.ScopePlan{{Scope: scope, Fixes: 2, Blatant: 2}}}))
	engine := must(assay.Open(ctx, assay.Config{Dir: filepath.Join(dir, "store"), Parser: syntax.New(), Mirrors: population.Mirrors{Dir: world.Mirrors}, Workers: 2}))
	defer engine.Close()
	var calls, checks atomic.Int64
	arm := must(assay.NewArm("mine", "1", assay.DetectorFunc(func(ctx context.Context, w assay.Workspace) (assay.Report, error) {
		findings, err := synth.Detect(ctx, w.Head, w.Changed)
		if w.Changed[0] == "canary.py" {
			checks.Add(1)
			return assay.Report{Findings: []scoring.Finding{{Rule: "planted", Path: "canary.py", Line: 1}}}, err
		}
		calls.Add(1)
		return assay.Report{Findings: findings}, err
	}), assay.ArmOptions{Canary: fstest.MapFS{"canary.py": {Data: []byte("eval(x)\n")}}}))
	plan := assay.Plan{
		Population: must(engine.Draft(ctx, manifest.DrawPolicy{OrdinaryPerPositive: 2}, world.AdvisoryDir)).String(),
		Arms:       []assay.Arm{arm}, Replay: manifest.ReplayPolicy{Rolls: 2, CanaryEvery: 3},
	}

	estimate := must(engine.Estimate(ctx, plan))[0]
	result := must(engine.Measure(ctx, plan))
	if int64(estimate.Calls) != calls.Load() || checks.Load() == 0 || int64(estimate.Checks) < checks.Load() {
		t.Errorf("%+v came before %d calls and %d checks", estimate, calls.Load(), checks.Load())
	}
	if after := must(engine.Estimate(ctx, plan))[0]; after != (assay.Estimate{Arm: "mine", Rolls: 16, Answered: 16}) {
		t.Errorf("with all answered, the estimate is %+v", after)
	}

	c := must(result.Case(world.Advisories[0].ID, ""))
	seen := must(engine.Rerun(ctx, io.Discard, result, c, arm))
	if seen.State != manifest.Completed || len(seen.Findings) == 0 {
		t.Fatalf("the rerun saw %+v", seen)
	}
	head := filepath.Join(dir, "head")
	if command := must(engine.Checkout(ctx, result, c, assay.CheckoutOptions{Head: head, Arm: arm})); command != nil {
		t.Errorf("a Go arm has the command %v", command)
	}
	flagged := seen.Findings[0]
	if line := strings.Split(string(must(os.ReadFile(filepath.Join(head, flagged.Path)))), "\n")[flagged.Line-1]; !strings.Contains(line, "execute") {
		t.Errorf("the flagged line of the checkout is %q", line)
	}
}

func TestNoHeldOutCaseIsCheckedOutRerunOrSampledEvenWithItsKey(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(golden)); err != nil {
		t.Fatal(err)
	}
	keys := must(age.ParseIdentities(strings.NewReader(string(must(os.ReadFile(filepath.Join(dir, "synthetic.key")))))))
	s := must(store.Open(ctx, must(store.Dir(filepath.Join(dir, compat.StoreDir))), store.Options{}))
	defer s.Close()
	engine, pins := must(assay.Open(ctx, assay.Config{Store: s, Identities: keys})), must(compat.ReadPins(golden))
	blind := must(store.Get(ctx, s, store.Ref[manifest.BlindManifest]{Digest: pins.Bundles["held.bundle"].Root}))
	held := must(store.Get(ctx, custody.Unsealing(s, keys...), blind.Population))
	arm := must(assay.NewArm("spy", "1", assay.DetectorFunc(func(context.Context, assay.Workspace) (assay.Report, error) {
		t.Error("the arm was run")
		return assay.Report{}, nil
	}), assay.ArmOptions{}))

	// Even a result that is made to list the case does not open it.
	result, c, head := must(engine.Result(ctx, pins.Results["admission"])), held.Positives[0].Vulnerable, filepath.Join(dir, "head")
	result.Population = held
	_, checkout := engine.Checkout(ctx, result, c, assay.CheckoutOptions{Head: head})
	_, rerun := engine.Rerun(ctx, io.Discard, result, c, arm)
	plan := assay.Plan{Population: blind.Population.String(), Arms: []assay.Arm{arm}, Sample: 1}
	_, sampled := engine.Measure(ctx, plan)
	_, estimated := engine.Estimate(ctx, assay.Plan{Population: held.Name, Arms: plan.Arms})
	for step, err := range map[string]error{"checkout": checkout, "rerun": rerun, "sample": sampled, "estimate": estimated} {
		if !errors.Is(err, store.ErrSealed) {
			t.Errorf("%s: got %v, want ErrSealed", step, err)
		}
	}
	if _, err := os.Stat(head); err == nil {
		t.Error("a directory was written")
	}
}
