package acceptance_test

import (
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/internal/demo"
	"github.com/assaybench/assay/internal/evaluate"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// Each forgery here is consistent in every other way, so that only one check can catch it.

// A doctoredFreeze is all that a freeze's event stands on, open to change.
type doctoredFreeze struct {
	*rig
	event  *ledger.Frozen
	freeze manifest.Freeze
	cases  manifest.Population
}

func (r *rig) forgeFreeze(doctor func(*doctoredFreeze)) {
	event := r.last("frozen")
	d := &doctoredFreeze{rig: r, event: event.Frozen}
	d.freeze = must(store.Get(r.ctx, r.store, store.Ref[manifest.Freeze]{Digest: d.event.Freeze}))
	d.cases = must(store.Get(r.ctx, r.store, d.freeze.Population))
	doctor(d)
	d.freeze.Population = must(store.Put(r.ctx, r.store, d.cases))
	d.event.Population, d.event.Freeze = d.freeze.Population.Digest, must(store.Put(r.ctx, r.store, d.freeze)).Digest
	d.event.Manifest = must(store.Put(r.ctx, r.store, d.event.Blind(manifest.Development))).Digest
	r.forge(event)
}

func TestVerifyNoticesADoctoredFreeze(t *testing.T) {
	for words, doctor := range map[string]func(*doctoredFreeze){
		"not those its reviewers confirmed": func(d *doctoredFreeze) { d.cases.Positives[0].Labels[0].Sites[0].EndLine += 1000 },
		"not made under the policy of dev": func(d *doctoredFreeze) {
			policy := must(store.Get(d.ctx, d.store, d.freeze.Policy))
			policy.Draw.Seed = "a luckier seed"
			d.freeze.Policy = must(store.Put(d.ctx, d.store, policy))
		},
		"counts or digests are not those":  func(d *doctoredFreeze) { d.event.Counts.Positives = 40 },
		"wrongly marked as synthetic":      func(d *doctoredFreeze) { d.event.Synthetic = true },
		"does not bind exactly the signed": func(d *doctoredFreeze) { d.freeze.Reviews = d.freeze.Reviews[1:] },
		"too few ordinary pushes": func(d *doctoredFreeze) {
			d.cases.Ordinary = d.cases.Ordinary[1:]
			d.event.Counts = d.cases.Counts()
		},
		"none of its reviewers dropped": func(d *doctoredFreeze) {
			d.cases.Excluded = append(d.cases.Excluded, manifest.Exclusion{ID: "a noisy push", Reason: manifest.PushHoldsDefect})
			d.event.Counts = d.cases.Counts()
		},
		"not those of its policy": func(d *doctoredFreeze) {
			d.cases.Ecosystems = []scoring.Ecosystem{scoring.JavaScript}
			d.event.Counts = d.cases.Counts()
		},
		"not those its reviewers were shown": func(d *doctoredFreeze) { d.cases.Positives[0].Stated = d.cases.Positives[0].Labels[0].Sites },
		"has no calibration": func(d *doctoredFreeze) {
			d.freeze.Calibrations = append(d.freeze.Calibrations, must(store.Put(d.ctx, d.store, manifest.Calibration{})))
		},
	} {
		r := developed()
		r.forgeFreeze(doctor)
		r.wantFault(t, words)
	}
}

func TestVerifyComparesEveryPartOfAFreezeWithTheLedger(t *testing.T) {
	for _, doctor := range []func(*doctoredFreeze){
		func(d *doctoredFreeze) { d.event.Counts.Scopes[0].Pairs++ },
		func(d *doctoredFreeze) { d.event.Counts.Ordinary[caught.Ecosystem]++ },
		func(d *doctoredFreeze) { d.event.Counts.Excluded[manifest.NotReviewed]++ },
		func(d *doctoredFreeze) { d.cases.Sourcing = must(store.Put(d.ctx, d.store, manifest.Sourcing{})) },
	} {
		r := developed()
		r.forgeFreeze(doctor)
		r.wantFault(t, "counts or digests are not those")
	}
	r := developed()
	r.forgeFreeze(func(d *doctoredFreeze) { d.cases.Positives[0].Candidate = d.cases.Positives[1].Candidate })
	r.wantFault(t, "not those its reviewers confirmed")
}

// The roster in the ledger decides who may sign, and the one in the policy is what the producer signed for.
func TestVerifyNoticesARosterThatIsNotThePolicys(t *testing.T) {
	r := developed()
	events := r.events()
	for range events {
		r = r.cutLedger()
	}
	events[0].Opened.Review.Roster += demo.Roster(outsider)
	for _, event := range events {
		r.forge(event)
	}
	r.wantFault(t, "not made under the policy of dev")
}

func TestVerifyNoticesAMissingRecordAndARollCountedTwice(t *testing.T) {
	r := developed()
	result := must(r.Measure(r.ctx, measure("dev"))).Record
	missing := r.clone()
	missing.forge(ledger.Event{Proved: &ledger.Proved{Proof: digest.FromString("lost")}})
	missing.wantFault(t, "which is missing")

	again := r.clone()
	event := again.last("scored")
	event.Scored.Statuses = map[string]manifest.Status{caught.String(): manifest.Go}
	again.forge(event)
	again.wantFault(t, "with other conclusions")

	result.Arms[0].Observations = append(result.Arms[0].Observations, result.Arms[0].Observations[0])
	r.forge(ledger.Event{Scored: &ledger.Scored{Registration: result.Registration.Digest, Result: must(store.Put(r.ctx, r.store, result)).Digest}})
	r.wantFault(t, "repeats a roll")
}

func TestVerifyNoticesAFreezeOnAnUnsoundCalibration(t *testing.T) {
	r, policy := empty(), development("dev")
	policy.Evaluators = []string{"patch"}
	r.review(policy, smallWorld())
	calibration := manifest.Calibration{
		Evaluator: "patch", Version: "1", Mode: manifest.StaticPatch,
		Plan: manifest.CalibrationPlan{RequiredRemoved: []string{"open(path)"}, Rows: []manifest.MatrixRow{{Name: "inside"}, {Name: "outside", Forbidden: true}}},
	}
	wrote := manifest.Behaviour{Ending: manifest.ExitedZero, Wrote: true, Touched: true}
	calibration.Reference = manifest.Trial{Removed: []bool{true}, Rows: []manifest.Behaviour{wrote, {Ending: manifest.ExitedNonZero}}}
	calibration.Decoy = manifest.Trial{Removed: []bool{false}, Rows: []manifest.Behaviour{wrote, wrote}}
	must(r.AddCalibration(r.ctx, calibration))
	must(r.Freeze(r.ctx, "dev"))
	calibration.Decoy = calibration.Reference
	r.forgeFreeze(func(d *doctoredFreeze) { d.freeze.Calibrations[0] = must(store.Put(r.ctx, r.store, calibration)) })
	r.wantFault(t, "is not a sound one")
}

func TestVerifyNoticesAFreezeThatTheLedgerLacks(t *testing.T) {
	r := developed()
	blind := r.population("dev").Frozen.Manifest
	blind.Counts.Positives = 40
	r.wantFault(t, "does not record its freeze", must(store.Put(r.ctx, r.store, blind)).Digest)
}

// A doctoredResult is all that a result is computed from, open to change.
type doctoredResult struct {
	*rig
	basis ledger.Basis
	// record alters the event, last of all.
	record func(*ledger.Scored)
}

// forgeResult records another result of the same observations.
func (r *rig) forgeResult(honest *assay.Result, doctor func(*doctoredResult)) {
	d := &doctoredResult{r, r.state().Basis(honest.Record.Registration.Digest), func(*ledger.Scored) {}}
	doctor(d)
	baseline := must(evaluate.Load(r.ctx, r.store, honest.Record.Registration))
	forged := must(baseline.Result(r.ctx, evaluate.ObservationsOf(honest.Record), d.basis))
	ref, event := r.plant(forged), r.last("scored")
	event.Scored.Result, event.Scored.Statuses = ref.Digest, evaluate.Statuses(forged)
	event.Scored.Release = must(store.Put(r.ctx, r.store, must(baseline.Release(r.ctx, ref, forged)))).Digest
	d.record(event.Scored)
	r.forge(event)
}

func TestVerifyDerivesWhatAResultMustCountFromTheLedger(t *testing.T) {
	full(t)
	overturned := stage(awaitingJudgment, func(r *rig) {
		r.judgeHits(r.result("first"), scoring.Confirm)
		r.judgeHits(r.result("first"), scoring.Overturn)
	})
	for words, doctor := range map[string]func(*doctoredResult){
		"exactly the signed judgments": func(d *doctoredResult) { d.basis.Judgments = d.basis.Judgments[:len(d.basis.Judgments)/2] },
		"exactly the proofs": func(d *doctoredResult) {
			d.basis.Proofs = append(d.basis.Proofs, must(store.Put(d.ctx, d.store, proofOf(d.result("first").Population.Positives[0], false))))
		},
		"earlier admissions": func(d *doctoredResult) {
			d.basis.Earlier = []manifest.EarlierAttempt{{Population: "imagined", Statuses: map[string]manifest.Status{caught.String(): manifest.Go}}}
		},
		"with other conclusions": func(d *doctoredResult) {
			d.record = func(scored *ledger.Scored) { scored.Statuses[caught.String()] = manifest.Go }
		},
		"does not bind its cases": func(d *doctoredResult) {
			d.record = func(scored *ledger.Scored) { scored.Release = d.population("first").Release }
		},
	} {
		r := overturned()
		r.forgeResult(r.result("first"), doctor)
		r.wantFault(t, words)
	}
}

func TestVerifyNoticesAnEarlierNoGoListedAsAGo(t *testing.T) {
	full(t)
	r := awaitingJudgment()
	r.review(policy("second"), otherWorld())
	must(r.Freeze(r.ctx, "second"))
	r.approve("second", manifest.TopicManifest)
	plan := planAt(0)
	plan.Population = "second"
	r.forgeResult(r.admit(plan), func(d *doctoredResult) {
		d.basis.Earlier[0].Statuses = map[string]manifest.Status{caught.String(): manifest.Go}
	})
	r.wantFault(t, "earlier admissions")
}

func TestVerifyNoticesADoctoredRegistration(t *testing.T) {
	for words, doctor := range map[string]func(*manifest.Registration, *ledger.Registered){
		"its registration: the primary arm": func(r *manifest.Registration, _ *ledger.Registered) { r.Primary = "nobody" },
		"describes its registration wrongly": func(_ *manifest.Registration, facts *ledger.Registered) {
			facts.Arms = []ledger.ArmMark{{Name: "an arm with no past"}}
		},
		"mixes grades of evidence": func(r *manifest.Registration, facts *ledger.Registered) {
			r.Grade, r.Manifest = manifest.Draft, store.Ref[manifest.BlindManifest]{}
			facts.Grade, facts.Manifest, facts.Collection = manifest.Draft, "", ""
		},
	} {
		r := developed()
		honest := must(r.Measure(r.ctx, measure("dev")))
		registration, event := honest.Registration, r.last("registered")
		registration.Trial = "forged"
		doctor(&registration, event.Registered)
		ref := must(store.Put(r.ctx, r.store, registration))
		event.Registered.Registration = ref.Digest
		r.forge(event)
		forged := must(must(evaluate.Load(r.ctx, r.store, ref)).Result(r.ctx, evaluate.ObservationsOf(honest.Record), ledger.Basis{}))
		r.forge(ledger.Event{Scored: &ledger.Scored{Registration: ref.Digest, Result: r.plant(forged).Digest}})
		r.wantFault(t, words)
	}
}

func TestVerifyNoticesASpendOfReservedRepositories(t *testing.T) {
	full(t)
	r := registered()
	check(r.Reserve(r.ctx, census.Of(census.Tuning, "", manifest.Repository{ID: fullWorld().Repositories[0]})))
	r.forge(admitted().last("spent"))
	run := must(r.Resume(r.ctx, admission("first")))
	check(run.Replay(r.ctx, assay.Shard{}))
	must(run.Close(r.ctx))
	r.wantFault(t, "were reserved before the spend")
}
