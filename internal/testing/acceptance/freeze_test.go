package acceptance_test

import (
	"slices"
	"testing"

	"filippo.io/age"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/internal/demo"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

func TestTheSameSourcesFreezeToTheSameIdentity(t *testing.T) {
	a := empty()
	a.review(policy("same"), smallWorld())

	// Another store, another custodian, one worker, a restart after each step, and all in reverse.
	b, key := empty(), must(age.GenerateX25519Identity())
	restart := func() *assay.Engine { return rigOn(b.backend).engine(1, key) }
	p, paths := policy("same"), advisoriesOf(smallWorld())
	p.Keyholders = []string{key.Recipient().String()}
	slices.Reverse(paths)
	must(restart().Source(b.ctx, p, producer, paths[:2]...))
	must(restart().Source(b.ctx, p, producer, paths...))
	check(restart().Disclose(b.ctx, "same", reviewer, "I once used one of these libraries"))
	for _, dossier := range slices.Backward(must(must(restart().Desk(b.ctx, "same")).Dossiers(b.ctx))) {
		check(must(restart().Desk(b.ctx, "same")).Review(b.ctx, reviewer, demo.Confirm(dossier)))
	}
	want := must(a.Freeze(a.ctx, "same")).Digest
	wantEqual(t, "blind manifest", must(restart().Freeze(b.ctx, "same")).Digest, want)
	wantEqual(t, "frozen again", must(a.Freeze(a.ctx, "same")).Digest, want)
	wantEqual(t, "freezes on record", a.count("frozen"), 1)
}

func TestAFreezeBindsAllThatDecidedIt(t *testing.T) {
	freeze := func(change func(*rig, *assay.Desk, []assay.FixVerdict) []assay.FixVerdict) store.Ref[manifest.Freeze] {
		r := sourced()
		desk, dossiers := r.desk("small")
		verdicts := []assay.FixVerdict{demo.Confirm(dossiers[0]), demo.Confirm(dossiers[1])}
		check(desk.Review(r.ctx, reviewer, verdicts...))
		check(desk.Review(r.ctx, reviewer, change(r, desk, verdicts)...))
		return must(r.Freeze(r.ctx, "small")).Manifest.Freeze
	}
	seen := map[store.Ref[manifest.Freeze]]string{}
	for name, change := range map[string]func(*rig, *assay.Desk, []assay.FixVerdict) []assay.FixVerdict{
		"nothing": func(*rig, *assay.Desk, []assay.FixVerdict) []assay.FixVerdict { return nil },
		"a review": func(_ *rig, _ *assay.Desk, v []assay.FixVerdict) []assay.FixVerdict {
			v[0].Note = "looked twice"
			return v
		},
		"the positives": func(_ *rig, _ *assay.Desk, v []assay.FixVerdict) []assay.FixVerdict {
			v[0].Reachable = manifest.No
			return v
		},
		"the census": func(r *rig, _ *assay.Desk, _ []assay.FixVerdict) []assay.FixVerdict {
			check(r.Reserve(r.ctx, census.Of(census.Tuning, "", manifest.Repository{ID: host + "/un/related"})))
			return nil
		},
		"the draw": func(r *rig, desk *assay.Desk, _ []assay.FixVerdict) []assay.FixVerdict {
			check(desk.Drop(r.ctx, reviewer, must(desk.Draw(r.ctx)).Ordinary[0], "it has a defect"))
			return nil
		},
		"the provenance": func(r *rig, _ *assay.Desk, _ []assay.FixVerdict) []assay.FixVerdict {
			table := sourceTree(t.TempDir(), map[string]string{"a.csv": "id,repository,commit,cwe\nX-1,https://" + host + "/not/there,0123456789abcdef0123456789abcdef01234567,78\n"})
			must(r.Source(r.ctx, policy("small"), producer, append(advisoriesOf(smallWorld()), table)...))
			return nil
		},
	} {
		ref := freeze(change)
		if other, clash := seen[ref]; clash {
			t.Errorf("changing %s and changing %s give one freeze", name, other)
		}
		seen[ref] = name
	}
}

func TestANamedPolicyCannotBeRewritten(t *testing.T) {
	r := developed()
	before := r.population("dev").Frozen.Digest
	p := development("dev")
	p.Draw.Seed = "another"
	wantError(t, errorOf(r.Source(r.ctx, p, producer, advisoriesOf(smallWorld())...)), assay.ErrRefused, "another policy")
	wantEqual(t, "blind manifest", r.population("dev").Frozen.Digest, before)
	must(r.Verify(r.ctx, nil))
}

func TestAPolicyThatCouldNotBeTrustedIsRefused(t *testing.T) {
	r := sourced()
	for words, change := range map[string]func(*assay.Policy){
		"20 or more ordinary": func(p *assay.Policy) { p.Draw.OrdinaryPerPositive = 19 },
		"is a secret of":      func(p *assay.Policy) { p.Draw.Seed = "guessable" },
		"its own":             func(p *assay.Policy) { p.Draw.Seed = policy("small").Draw.Seed },
		"in the clear":        func(p *assay.Policy) { p.Grade, p.Draw.Seed = manifest.Development, policy("small").Draw.Seed },
		"cannot name":         func(p *assay.Policy) { p.Name = "../up" },
		"the grade of":        func(p *assay.Policy) { p.Grade = manifest.Draft },
		"beside the producer": func(p *assay.Policy) { p.Reviewers = 3 },
		"not on the roster":   func(p *assay.Policy) { p.Roster = demo.Roster(reviewer) },
	} {
		p := policy("new")
		change(&p)
		wantError(t, errorOf(r.Source(r.ctx, p, producer, advisoriesOf(smallWorld())...)), assay.ErrRefused, words)
	}
	wantError(t, errorOf(r.owner.Source(r.ctx, policy("new"), producer, advisoriesOf(smallWorld())...)), store.ErrSealed, "keyholders")
	wantEqual(t, "populations opened", r.count("opened"), 1)
}

func TestAPushWithADefectIsDroppedBeforeTheFreeze(t *testing.T) {
	r := empty()
	r.review(development("dev"), smallWorld())
	desk, _ := r.desk("dev")
	draw := must(desk.Draw(r.ctx))
	push := draw.Ordinary[3]
	if patch := must(desk.Patch(r.ctx, draw, push.Case)); patch == "" {
		t.Error("the push has no patch to look at")
	}
	wantError(t, desk.Drop(r.ctx, producer, push, "it builds a command"), assay.ErrRefused, "is the producer")
	check(desk.Drop(r.ctx, reviewer, push, "it builds a command"))
	cases := must(store.Get(r.ctx, r.store, must(r.Freeze(r.ctx, "dev")).Manifest.Population))
	wantEqual(t, "ordinary pushes", len(cases.Ordinary), 80)
	wantEqual(t, "still drawn", slices.Contains(cases.Ordinary, push), false)
	wantEqual(t, "reason kept", slices.ContainsFunc(cases.Excluded, func(e manifest.Exclusion) bool {
		return e.ID == push.ID() && e.Detail == "it builds a command"
	}), true)
}

func calibration(decoyRejected bool) manifest.Calibration {
	wrote, refused := manifest.Behaviour{Ending: manifest.ExitedZero, Wrote: true, Touched: true}, manifest.Behaviour{Ending: manifest.ExitedNonZero}
	c := manifest.Calibration{
		Evaluator: "patch-check", Version: "1", Mode: manifest.Behavioural,
		Plan:      manifest.CalibrationPlan{Rows: []manifest.MatrixRow{{Name: "allowed"}, {Name: "forbidden", Forbidden: true}}},
		Reference: manifest.Trial{Rows: []manifest.Behaviour{wrote, refused}}, Decoy: manifest.Trial{Rows: []manifest.Behaviour{wrote, refused}},
	}
	if decoyRejected {
		c.Decoy.Rows[1] = wrote
	}
	return c
}

func TestAFreezeNeedsEveryEvaluatorCalibrated(t *testing.T) {
	r, p := empty(), development("dev")
	p.Evaluators = []string{"patch-check"}
	r.review(p, smallWorld())
	wantError(t, errorOf(r.Freeze(r.ctx, "dev")), assay.ErrRefused, "no calibration record")
	must(r.AddCalibration(r.ctx, calibration(false)))
	wantError(t, errorOf(r.Freeze(r.ctx, "dev")), assay.ErrRefused, "failed its latest calibration")
	sound := must(r.AddCalibration(r.ctx, calibration(true)))
	freeze := must(store.Get(r.ctx, r.store, must(r.Freeze(r.ctx, "dev")).Manifest.Freeze))
	wantEqual(t, "calibration bound", slices.Equal(freeze.Calibrations, []store.Ref[manifest.Calibration]{sound}), true)
	wantEqual(t, "results", len(must(r.Status(r.ctx)).Results), 0)
}

func TestAFullPopulationHasBothEcosystemsTwoFamiliesAndFortyPositives(t *testing.T) {
	pythonOnly := scoring.Scope{Family: caught.Family, Ecosystem: scoring.Python}
	sameFamily := scoring.Scope{Family: bulk.Family, Ecosystem: scoring.JavaScript}
	for want, tc := range map[string]struct {
		positives int
		other     scoring.Scope
	}{
		"":                              {40, caught},
		"39 positives of the 40 needed": {39, caught},
		"no javascript cases":           {40, pythonOnly},
		"fewer than 2 families":         {40, sameFamily},
	} {
		counts := manifest.Counts{Positives: tc.positives, Scopes: []manifest.ScopeCount{{Scope: bulk, Pairs: 20}, {Scope: tc.other, Pairs: 20}}}
		wantEqual(t, "shortfalls", append(counts.Shortfalls(), "")[0], want)
	}
}
