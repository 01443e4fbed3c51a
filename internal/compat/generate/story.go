package main

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/internal/compat"
	"github.com/assaybench/assay/internal/demo"
	"github.com/assaybench/assay/internal/synth"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// Every person, repository, proof and calibration here is made up. Together
// the steps write each kind of object and each action of the ledger.

var (
	producer = demo.NewActor("producer@synthetic.invalid")
	reviewer = demo.NewActor("reviewer@synthetic.invalid")
	owner    = demo.NewActor("owner@synthetic.invalid")
	roster   = demo.Roster(producer, reviewer)

	claimed = scoring.Scope{Family: synth.CommandInjection, Ecosystem: scoring.JavaScript}
	bulk    = scoring.Scope{Family: synth.SQLInjection, Ecosystem: scoring.Python}
	oneFix  = synth.ScopePlan{Scope: claimed, Fixes: 1, Blatant: 1}

	example = must(assay.NewArm("example", "1", demo.Detector, assay.ArmOptions{}))
)

func (g generator) world(name string, scopes ...synth.ScopePlan) synth.World {
	return must(synth.Generate(g.ctx, g.scratch, synth.Plan{Owner: name, Scopes: scopes, FixesPerRepository: 5}))
}

func (g generator) admission(name string) assay.Policy {
	return assay.Policy{
		Name: name, Grade: manifest.Admission, Roster: roster, Keyholders: []string{g.key.Recipient().String()},
		Draw: manifest.DrawPolicy{Seed: "the synthetic seed of the population " + name},
	}
}

func (g generator) review(e *assay.Engine, policy assay.Policy, world synth.World) {
	must(e.Source(g.ctx, policy, producer, world.AdvisoryDir))
	check(demo.ReviewAll(g.ctx, e, policy.Name, reviewer))
}

func (g generator) approve(e *assay.Engine, name string, topic manifest.Topic, subject digest.Digest) {
	check(e.Approve(g.ctx, name, reviewer, assay.Approval{Topic: topic, Subject: subject}))
}

func (g generator) withdrawImport(e *assay.Engine) {
	pilot := manifest.Repository{ID: "synthetic.invalid/pilot/new", FormerNames: []manifest.RepositoryID{"synthetic.invalid/pilot/old"}}
	check(e.Reserve(g.ctx, census.Of(census.Tuning, "tuned on", pilot)))
	must(e.Import(g.ctx, "pilot", roster, producer, writeFile(filepath.Join(g.scratch, "pilot.csv"), "id,label\r\n1,synthetic\r\n")))
	check(e.Disclose(g.ctx, "pilot", reviewer, "none"))
	check(e.Withdraw(g.ctx, "pilot", reviewer, "it was used in tuning", "spent"))
}

// admit spends a full population, with an owner and a witness. It claims only the small scope, so that few attempts are stored.
func (g generator) admit(e *assay.Engine) (superseded, final digest.Digest) {
	const name = "spent"
	world := g.world(name, synth.ScopePlan{Scope: bulk, Fixes: 37, Blatant: 37}, synth.ScopePlan{Scope: claimed, Fixes: 3, Blatant: 2})
	policy := g.admission(name)
	witness, stop := startWitness()
	defer stop()
	policy.Evaluators = []string{calibration.Evaluator}
	policy.Parties = manifest.Parties{Owners: demo.Roster(owner), Origin: "synthetic.invalid/assay", Witnesses: []manifest.Witness{witness}}
	g.review(e, policy, world)
	must(e.AddCalibration(g.ctx, calibration))
	g.approve(e, name, manifest.TopicManifest, must(e.Freeze(g.ctx, name)).Digest)

	check(e.Park(g.ctx, example.Name(), producer, "not ready", demo.Roster(reviewer)))
	check(e.Unpark(g.ctx, example.Name(), reviewer, "ready"))
	history := "Once ran on " + string(world.Repositories[0]) + "\n"
	plan := assay.Plan{
		Population: name, Grade: manifest.Admission, Arms: []assay.Arm{example}, Method: scoring.Method{RequireJudgment: true},
		Bars:       []scoring.Bar{{Scope: claimed, Gates: []scoring.Gate{{Measure: scoring.Recall, Threshold: scoring.Ratio{Num: 1, Den: 5}}}}},
		Source:     filepath.Dir(writeFile(filepath.Join(g.scratch, "detector", "HISTORY"), history)),
		Exceptions: writeFile(filepath.Join(g.scratch, "exceptions.csv"), "path,digest\nHISTORY,"+digest.FromString(history).String()+"\n"),
	}
	var terms strings.Builder
	must(must(e.Invite(g.ctx, name)).Sign(g.ctx, &terms, plan, owner))
	must(e.Receive(g.ctx, writeFile(filepath.Join(g.scratch, "terms"), terms.String())))
	registration := must(e.Register(g.ctx, plan, false)).Registration
	for _, status := range must(e.Status(g.ctx)).Populations {
		if status.Registration == registration {
			g.approve(e, name, manifest.TopicExceptions, status.Exceptions)
		}
	}
	first := must(e.Admit(g.ctx, plan))
	g.judgeAndProve(e, first)
	judged := must(e.Rescore(g.ctx, first.Digest))
	g.approve(e, name, manifest.TopicRelease, judged.Standing.Release)
	return first.Digest, judged.Digest
}

func (g generator) judgeAndProve(e *assay.Engine, result *assay.Result) {
	for _, pair := range result.Scopes()[0].Pairs {
		if pair.Unknown == 0 {
			continue
		}
		judgment := scoring.Judgment{Case: pair.ID, Role: scoring.Vulnerable, Scope: claimed, Finding: pair.Findings[0].Finding.Key(), Call: scoring.Confirm}
		check(e.Judge(g.ctx, result, example.Name(), reviewer, judgment, "synthetic: true by construction"))
	}
	for _, positive := range result.Population.Positives {
		if positive.Labels[0].Scope != claimed {
			continue
		}
		must(e.AddProof(g.ctx, manifest.Proof{
			Repository: positive.Repository, Commit: positive.Commit, Parent: madeUpCommit, Check: digest.FromString("synthetic"),
			Vulnerable: []manifest.Sighting{{Ending: manifest.ExitedZero, MarkerSeen: true}}, Fixed: []manifest.Sighting{{Ending: manifest.ExitedZero}},
		}))
	}
}

// develop starts a population over, demotes it, measures on it and retires that baseline.
func (g generator) develop(e *assay.Engine) digest.Digest {
	const name = "demoted"
	must(e.Source(g.ctx, g.admission("abandoned"), producer, g.world(name, oneFix).AdvisoryDir))
	check(e.Abandon(g.ctx, "abandoned", producer, "a slip in its policy"))
	g.review(e, g.admission(name), g.world(name, oneFix))
	must(e.Freeze(g.ctx, name))
	check(e.Demote(g.ctx, name, "to debug a matcher"))
	result := must(e.Measure(g.ctx, assay.Plan{Population: name, Arms: []assay.Arm{example}}))
	check(e.Retire(g.ctx, result.Record.Registration.Digest, reviewer, "the vocabulary was wrong"))
	return result.Digest
}

// holdOut freezes a population that stays sealed, and returns its blind manifest.
func (g generator) holdOut(e *assay.Engine) digest.Digest {
	const name = "held"
	g.review(e, g.admission(name), g.world(name, oneFix))
	desk := must(e.Desk(g.ctx, name))
	candidate := store.Ref[manifest.Candidate]{Digest: must(desk.Dossiers(g.ctx))[0].Digest}
	check(desk.Advise(g.ctx, manifest.Advice{Candidate: candidate, Model: "synthetic", Text: "No model wrote this."}))
	check(desk.Drop(g.ctx, reviewer, must(desk.Draw(g.ctx)).Ordinary[0], "synthetic: it stands for a push with a defect"))
	return must(e.Freeze(g.ctx, name)).Digest
}

// runSuite saves a draft as a suite, runs a part of that, and saves the baseline.
func (g generator) runSuite(e *assay.Engine) (draft, part digest.Digest) {
	world := g.world("suite", oneFix, synth.ScopePlan{Scope: bulk, Fixes: 1, Blatant: 1})
	plan := assay.Plan{Arms: []assay.Arm{example}}
	first := must(e.TryPlan(g.ctx, plan, manifest.DrawPolicy{OrdinaryPerPositive: 2}, world.AdvisoryDir))
	plan.Suite = writeFile(filepath.Join(g.folder, compat.SuiteFile), string(must(e.SuiteFile(g.ctx, first, "synthetic"))))
	plan.Filter.Ecosystems = []scoring.Ecosystem{claimed.Ecosystem}
	second := must(e.Measure(g.ctx, plan))
	check(second.SaveBaseline(filepath.Join(g.folder, compat.BaselineFile)))
	return first.Digest, second.Digest
}

// draft scores what the admission does not: rolls, a combination, a model, failures and another attribution.
func (g generator) draft(e *assay.Engine) digest.Digest {
	world := g.world("draft", synth.ScopePlan{Scope: claimed, Fixes: 3, Blatant: 2}, synth.ScopePlan{Scope: bulk, Fixes: 3, Blatant: 3})
	cases := must(e.Draft(g.ctx, manifest.DrawPolicy{OrdinaryPerPositive: 2}, world.AdvisoryDir))
	model := must(assay.NewArm("model", "1", assay.DetectorFunc(refuseSome), assay.ArmOptions{
		Model: &manifest.Model{Provider: "synthetic", Version: "1", TrainingCutoff: "2020-01-01"},
	}))
	return must(e.Measure(g.ctx, assay.Plan{
		Population: cases.String(), Arms: []assay.Arm{example, model}, Method: scoring.Method{Rolls: 2, Attribution: scoring.NewSinceBase},
		Combinations: []manifest.Combination{{Name: "either", Rule: scoring.AnyOf, Of: []string{example.Name(), model.Name()}}},
	})).Digest
}

func refuseSome(ctx context.Context, w assay.Workspace) (assay.Report, error) {
	if source, err := fs.ReadFile(w.Head, w.Changed[0]); err == nil && len(source)%4 == 0 {
		return assay.Report{}, errors.Join(assay.ErrModel, errors.New("a synthetic refusal"))
	}
	report, err := demo.Detector(ctx, w)
	report.Cost = 5
	return report, err
}

var (
	madeUpCommit = manifest.GitID(strings.Repeat("1", 40))
	wrote        = manifest.Behaviour{Ending: manifest.ExitedZero, Wrote: true, Touched: true}
	calibration  = manifest.Calibration{
		Evaluator: "synthetic", Version: "1", Mode: manifest.StaticPatch,
		Plan: manifest.CalibrationPlan{Commit: madeUpCommit, RequiredRemoved: []string{"open(path)"}, TimeoutSeconds: 60, Rows: []manifest.MatrixRow{
			{Name: "inside", Command: []string{"export", "results/a"}, Writes: "results/a"},
			{Name: "outside", Command: []string{"export", "../a"}, Writes: "../a", Forbidden: true},
		}},
		Reference: manifest.Trial{Patch: digest.FromString("reference"), Removed: []bool{true}, Rows: []manifest.Behaviour{wrote, {Ending: manifest.ExitedNonZero}}},
		Decoy:     manifest.Trial{Patch: digest.FromString("decoy"), Removed: []bool{false}, Rows: []manifest.Behaviour{wrote, wrote}},
	}
)
