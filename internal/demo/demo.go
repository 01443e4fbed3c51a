// Package demo walks the whole admission protocol on generated repositories,
// with synthetic identities, through the same API that users have.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"filippo.io/age"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/synth"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/scoring"
)

const name = "demo"

// The detector finds every defect of the first scope and under half of the
// second. The third has too few fixes for any detector to clear its gate.
var scopes = []synth.ScopePlan{
	{Scope: scoring.Scope{Family: synth.SQLInjection, Ecosystem: scoring.Python}, Fixes: 20, Blatant: 20},
	{Scope: scoring.Scope{Family: synth.CommandInjection, Ecosystem: scoring.JavaScript}, Fixes: 20, Blatant: 9},
	{Scope: scoring.Scope{Family: synth.PathTraversal, Ecosystem: scoring.Python}, Fixes: 4, Blatant: 4},
}

var (
	producer = NewActor("producer@synthetic.invalid")
	reviewer = NewActor("reviewer@synthetic.invalid")
)

type walk struct {
	engine    *assay.Engine
	world     synth.World
	custodian *age.X25519Identity
	plan      assay.Plan
	say       func(step string)
}

// Run runs the demo in dir, whose store is dir/store, and audits the store.
// config supplies the parser, workers and progress. Running again resumes.
func Run(ctx context.Context, dir string, config assay.Config, say func(step string)) (result *assay.Result, audit assay.Verification, err error) {
	w := walk{say: say}
	if w.world, err = synth.Generate(ctx, dir, synth.Plan{Scopes: scopes}); err != nil {
		return nil, audit, err
	}
	say(fmt.Sprintf("generated %d repositories with %d fixes", len(w.world.Repositories), len(w.world.Advisories)))
	if w.custodian, err = custodianKey(filepath.Join(dir, "custodian.key")); err != nil {
		return nil, audit, err
	}
	if w.plan, err = plan(filepath.Join(dir, "detector")); err != nil {
		return nil, audit, err
	}
	config.Dir, config.Mirrors, config.Identities = filepath.Join(dir, "store"), population.Mirrors{Dir: w.world.Mirrors}, []age.Identity{w.custodian}
	config.Key = func() (ssh.Signer, error) { return producer, nil }
	if w.engine, err = assay.Open(ctx, config); err != nil {
		return nil, audit, err
	}
	defer func() { err = errors.Join(err, w.engine.Close()) }()
	if result, err = w.admit(ctx); err != nil {
		return nil, audit, err
	}
	audit, err = w.engine.Verify(ctx, nil)
	return result, audit, err
}

func (w walk) admit(ctx context.Context) (*assay.Result, error) {
	run, err := w.spend(ctx)
	if errors.Is(err, assay.ErrSpent) {
		w.say("the population is already spent, so its run is resumed")
		run, err = w.engine.Resume(ctx, w.plan)
	}
	if err != nil {
		return nil, err
	}
	if err := run.Replay(ctx, assay.Shard{}); err != nil {
		return nil, err
	}
	result, err := run.Close(ctx)
	if err != nil {
		return nil, err
	}
	if err := w.engine.Approve(ctx, name, reviewer, assay.Approval{Topic: manifest.TopicRelease, Subject: result.Standing.Release}); err != nil {
		return nil, err
	}
	w.say(fmt.Sprintf("replayed %d cases, released them and had the release reviewed", result.Primary().Work.Completed))
	return w.engine.Result(ctx, result.Digest)
}

func (w walk) spend(ctx context.Context) (*assay.Run, error) {
	policy := assay.Policy{
		Name: name, Grade: manifest.Admission, Roster: Roster(producer, reviewer), Keyholders: []string{w.custodian.Recipient().String()},
		Draw: manifest.DrawPolicy{Seed: "a synthetic seed, which a real admission would keep secret"},
	}
	sourced, err := w.engine.Source(ctx, policy, producer, w.world.AdvisoryDir)
	if err != nil {
		return nil, err
	}
	w.say(fmt.Sprintf("sourced and sealed %d candidates", sourced.Candidates))
	if err := ReviewAll(ctx, w.engine, name, reviewer); err != nil {
		return nil, err
	}
	w.say("signed a review of each as " + reviewer.Principal)
	frozen, err := w.engine.Freeze(ctx, name)
	if err != nil {
		return nil, err
	}
	counts := frozen.Manifest.Counts
	w.say(fmt.Sprintf("froze %d positives and %d ordinary pushes", counts.Positives, counts.Ordinary[scoring.Python]+counts.Ordinary[scoring.JavaScript]))
	if err := w.engine.Approve(ctx, name, reviewer, assay.Approval{Topic: manifest.TopicManifest, Subject: frozen.Digest}); err != nil {
		return nil, err
	}
	if _, err := w.engine.Register(ctx, w.plan, false); err != nil {
		return nil, err
	}
	w.say("had the blind manifest reviewed, and registered the example detector")
	run, err := w.engine.Spend(ctx, w.plan)
	if err == nil {
		w.say("probed the detector, guarded its source and spent the population")
	}
	return run, err
}

func plan(source string) (assay.Plan, error) {
	plan := assay.Plan{Population: name, Grade: manifest.Admission, Source: source}
	for _, scope := range scopes {
		plan.Bars = append(plan.Bars, scoring.Bar{Scope: scope.Scope, Gates: []scoring.Gate{
			{Measure: scoring.Recall, Threshold: scoring.Ratio{Num: 4, Den: 5}},
			{Measure: scoring.FalseAlarms, Threshold: scoring.Ratio{Num: 1, Den: 20}},
		}})
	}
	arm, err := assay.NewArm("example-detector", "1", Detector, assay.ArmOptions{})
	if err != nil {
		return plan, err
	}
	plan.Arms = []assay.Arm{arm}
	return plan, writeFile(filepath.Join(source, "README"), "Stands for the source of the example detector, which is built into assay.\n", 0o644)
}

func custodianKey(path string) (*age.X25519Identity, error) {
	text, err := os.ReadFile(path)
	if err == nil && len(text) > 0 {
		return age.ParseX25519Identity(strings.TrimSpace(string(text)))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	key, err := age.GenerateX25519Identity()
	if err != nil {
		return nil, err
	}
	return key, writeFile(path, key.String()+"\n", 0o600)
}
