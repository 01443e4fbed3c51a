package acceptance_test

import (
	"bytes"
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/demo"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

func TestAWithdrawnPopulationIsInadmissibleAndKeepsItsBytes(t *testing.T) {
	full(t)
	unspent := registered()
	check(unspent.owner.Withdraw(unspent.ctx, "first", reviewer, "its cases leaked", "second"))
	unspent.wantUnspent(t, admission("first"), assay.ErrRefused, "is withdrawn (its cases leaked); its replacement is second")

	r := admitted()
	r.approve("first", manifest.TopicRelease)
	before, files := r.result("first"), r.files()
	check(r.owner.Withdraw(r.ctx, "first", reviewer, "its cases leaked", "second"))
	after := r.result("first")
	wantEqual(t, "result", after.Digest, before.Digest)
	wantEqual(t, "reason", after.Standing.Withdrawn, "its cases leaked")
	wantEqual(t, "eligible scopes", len(after.Standing.Eligibility), 0)
	listed := must(r.Status(r.ctx)).Results[0]
	wantEqual(t, "listed as current evidence", listed.Current || len(listed.Statuses) > 0, false)
	wantError(t, errorOf(r.Export(r.ctx, "first", t.TempDir())), assay.ErrRefused, "withdrawn")
	now := r.files()
	for key, data := range files {
		wantEqual(t, key+" unchanged", bytes.Equal(now[key], data), true)
	}
	wantEqual(t, "results recomputed", must(r.owner.Verify(r.ctx, []digest.Digest{before.Digest})).Results, 1)
}

func TestAWithdrawalIsReviewedAndNamesANewReplacement(t *testing.T) {
	r := developed()
	wantError(t, r.Withdraw(r.ctx, "dev", producer, "contaminated", "next"), assay.ErrRefused, "is the producer")
	wantError(t, r.Withdraw(r.ctx, "dev", reviewer, "", "next"), assay.ErrRefused, "needs a reason")
	wantError(t, r.Withdraw(r.ctx, "dev", reviewer, "contaminated", "dev"), assay.ErrRefused, "a replacement has a new name")
	check(r.Withdraw(r.ctx, "dev", reviewer, "contaminated", "next"))
	wantError(t, errorOf(r.Freeze(r.ctx, "dev")), assay.ErrRefused, "withdrawn")
	wantError(t, errorOf(r.Measure(r.ctx, measure("dev"))), assay.ErrRefused, "withdrawn")

	r.review(development("next"), smallWorld())
	old, replacement := r.population("dev").Frozen.Manifest, must(r.Freeze(r.ctx, "next")).Manifest
	wantEqual(t, "new freeze", replacement.Freeze != old.Freeze, true)
	wantEqual(t, "new population", replacement.Population != old.Population, true)
}

func TestAPopulationMadeElsewhereCanBeImportedAndWithdrawn(t *testing.T) {
	r, content := empty(), "\x00\xffopaque"
	dir := filepath.Join(sourceTree(t.TempDir(), map[string]string{"pilot/2026-10-12/cases.bin": content}), "pilot")
	file := must(r.Import(r.ctx, "pilot", demo.Roster(producer, reviewer), producer, dir)).Files[0]
	wantEqual(t, "path", file.Path, "pilot/2026-10-12/cases.bin")
	wantEqual(t, "digest", file.SHA256, digest.FromString(content))
	wantError(t, errorOf(r.Register(r.ctx, admission("pilot"), false)), assay.ErrRefused, "opaque files")

	check(r.Disclose(r.ctx, "pilot", reviewer, "none"))
	check(r.Withdraw(r.ctx, "pilot", reviewer, "used in tuning", "first"))
	wantEqual(t, "stage", r.population("pilot").Stage, "withdrawn")
	var kept bytes.Buffer
	check(r.store.GetBlob(r.ctx, &kept, store.Ref[store.Blob](file.Content)))
	wantEqual(t, "bytes", kept.String(), content)
}

func TestADemotedPopulationServesDevelopmentOnly(t *testing.T) {
	full(t)
	r := registered()
	wantError(t, r.owner.Demote(r.ctx, "first", "to debug a matcher"), store.ErrSealed, "")
	check(r.Demote(r.ctx, "first", "to debug a matcher"))
	r.wantUnspent(t, admission("first"), assay.ErrSpent, "opened for development")
	_, reserved := must(r.Census(r.ctx)).Why(manifest.Repository{ID: fullWorld().Repositories[0]})
	wantEqual(t, "reserved", reserved, true)
	plan := admission("first")
	plan.Grade = manifest.Development
	wantEqual(t, "conclusion", statuses(must(r.owner.Measure(r.ctx, plan)).Primary()), "command-injection=gates-met[]")
}

func TestARetiredBaselineGivesNoGo(t *testing.T) {
	full(t)
	r := registered()
	registration := r.population("first").Registration
	wantError(t, r.Retire(r.ctx, registration, outsider, "spite"), assay.ErrRefused, "not on the roster")
	check(r.Retire(r.ctx, registration, reviewer, "the vocabulary was wrong"))
	r.wantUnspent(t, admission("first"), assay.ErrRefused, "retired: the vocabulary was wrong")
}

func TestAParkedArmNeedsAMaintainersDecision(t *testing.T) {
	full(t)
	r := registered()
	check(r.Park(r.ctx, "Example", producer, "access control is not ready", demo.Roster(second)))
	r.wantUnspent(t, admission("first"), assay.ErrRefused, "is parked")
	renamed := admission("first")
	renamed.Arms = []assay.Arm{arm("innocent", "1", demo.Detector)}
	wantError(t, errorOf(r.Register(r.ctx, renamed, true)), assay.ErrRefused, "is parked")

	wantError(t, r.Unpark(r.ctx, "Example", outsider, "let it run"), assay.ErrRefused, "not on the roster")
	check(r.Unpark(r.ctx, "Example", second, "agreed by the maintainers"))
	must(r.Spend(r.ctx, admission("first")))

	// Parking cannot keep the result of a spend off the record.
	check(r.Park(r.ctx, "example", outsider, "it is going badly", ""))
	run := must(r.Resume(r.ctx, admission("first")))
	check(run.Replay(r.ctx, assay.Shard{}))
	must(run.Close(r.ctx))
}

func measure(name string) assay.Plan {
	return assay.Plan{Population: name, Arms: []assay.Arm{arm("example", "1", demo.Detector)}}
}

func TestAnyChangeStartsANewBaseline(t *testing.T) {
	r := developed()
	seen := map[digest.Digest]string{}
	for name, change := range map[string]func(*assay.Plan){
		"nothing": func(*assay.Plan) {},
		"population": func(p *assay.Plan) {
			p.Population = must(r.Draft(r.ctx, manifest.DrawPolicy{}, advisoriesOf(smallWorld())...)).String()
		},
		"vocabulary":  func(p *assay.Plan) { p.Method.Vocabulary.Rules = map[string][]scoring.Family{"rule": {"xss"}} },
		"attribution": func(p *assay.Plan) { p.Method.Attribution = scoring.NewSinceBase },
		"scope":       func(p *assay.Plan) { p.Method.Scopes = []scoring.Scope{caught} },
		"analyzer":    func(p *assay.Plan) { p.Arms = []assay.Arm{arm("example", "2", demo.Detector)} },
		"threshold":   func(p *assay.Plan) { p.Bars = []scoring.Bar{recallBar(caught, "0.1")} },
		"outcomes":    func(p *assay.Plan) { p.Method.RequireJudgment = true },
	} {
		plan := measure("dev")
		change(&plan)
		baseline := must(r.Outlook(r.ctx, plan)).Registration
		if other, clash := seen[baseline]; clash {
			t.Errorf("changing %s and changing %s give one baseline", name, other)
		}
		seen[baseline] = name
	}
}

var flagsEveryLine = assay.DetectorFunc(func(_ context.Context, w assay.Workspace) (report assay.Report, err error) {
	for _, path := range w.Changed {
		for line := range bytes.Count(must(fs.ReadFile(w.Head, path)), []byte("\n")) {
			report.Findings = append(report.Findings, scoring.Finding{Rule: "any", Path: path, Line: line + 1, CWEs: []scoring.CWE{78}})
		}
	}
	return report, nil
})

func TestADefectFoundAfterTheFreezeRetiresTheBaseline(t *testing.T) {
	r := developed()
	plan := measure("dev")
	plan.Arms = []assay.Arm{arm("example", "every line", flagsEveryLine)}
	result := must(r.Measure(r.ctx, plan))
	alarm := result.Scopes()[0].Pushes[0]
	judgment := scoring.Judgment{Case: alarm.ID, Role: scoring.Ordinary, Scope: caught, Finding: alarm.Findings[0].Finding.Key(), Call: scoring.Real}
	wantError(t, r.Judge(r.ctx, result, "example", producer, judgment, ""), assay.ErrRefused, "is the producer")
	check(r.Judge(r.ctx, result, "example", reviewer, judgment, "the constant comes from a request"))

	after := must(r.Result(r.ctx, result.Digest))
	wantEqual(t, "current", after.Standing.Current(), false)
	wantEqual(t, "recorded false alarms", after.Scopes()[0].FalseAlarms, result.Scopes()[0].FalseAlarms)
	must(r.Freeze(r.ctx, "dev"))
	next := must(r.Measure(r.ctx, measure("dev")))
	wantEqual(t, "next is current", next.Standing.Current(), true)
	wantEqual(t, "still drawn", slices.ContainsFunc(next.Population.Ordinary, func(o manifest.Ordinary) bool { return o.ID() == alarm.ID }), false)
}

func TestDroppingAPushAfterTheSpendRetiresTheGo(t *testing.T) {
	full(t)
	r := admitted()
	before := r.result("first")
	desk, _ := r.desk("first")
	check(desk.Drop(r.ctx, reviewer, must(desk.Draw(r.ctx)).Ordinary[0], "it builds a command"))
	after := r.result("first")
	wantEqual(t, "current", after.Standing.Current(), false)
	wantEqual(t, "result", after.Digest, before.Digest)
	wantError(t, errorOf(r.Export(r.ctx, "first", t.TempDir())), assay.ErrRefused, "is retired")
	must(r.owner.Verify(r.ctx, nil))
}

func TestADefectFoundInADraftRetiresAPopulationOnItsReviewersWord(t *testing.T) {
	r := developed()
	reviewed := must(r.Measure(r.ctx, measure("dev")))
	draft := must(r.Try(r.ctx, arm("example", "every line", flagsEveryLine), advisoriesOf(smallWorld())...))
	alarm := draft.Scopes()[0].Pushes[0]
	judgment := scoring.Judgment{Case: alarm.ID, Role: scoring.Ordinary, Scope: caught, Finding: alarm.Findings[0].Finding.Key(), Call: scoring.Real}
	check(r.Judge(r.ctx, draft, "example", outsider, judgment, ""))
	wantEqual(t, "the draft is current", must(r.Result(r.ctx, draft.Digest)).Standing.Current(), false)
	wantEqual(t, "current after a stranger's call", must(r.Result(r.ctx, reviewed.Digest)).Standing.Current(), true)
	check(r.Judge(r.ctx, draft, "example", reviewer, judgment, ""))
	wantEqual(t, "current after its reviewer's", must(r.Result(r.ctx, reviewed.Digest)).Standing.Current(), false)
}

func (r *rig) judgeHits(result *assay.Result, call scoring.Call) {
	for _, pair := range result.Scopes()[0].Pairs {
		judgment := scoring.Judgment{Case: pair.ID, Role: scoring.Vulnerable, Scope: caught, Finding: pair.Findings[0].Finding.Key(), Call: call}
		check(r.Judge(r.ctx, result, "example", reviewer, judgment, ""))
	}
}

func TestJudgmentsChangeAnAdmissionOnlyIfItRegisteredThem(t *testing.T) {
	full(t)
	plain := admitted()
	plain.judgeHits(plain.result("first"), scoring.Overturn)
	wantError(t, errorOf(plain.Rescore(plain.ctx, plain.result("first").Digest)), assay.ErrSpent, "gave the result")

	r, plan := registered(), admission("first")
	plan.Method.RequireJudgment = true
	unjudged := r.admit(plan)
	wantEqual(t, "before judging", statuses(unjudged.Primary()), "command-injection=NO-GO[recall]")
	r.judgeHits(unjudged, scoring.Confirm)
	judged := must(r.owner.Rescore(r.ctx, unjudged.Digest))
	wantEqual(t, "after judging", statuses(judged.Primary()), "command-injection=GO[]")
	wantEqual(t, "superseded by", must(r.Result(r.ctx, unjudged.Digest)).Standing.Superseded, judged.Digest)

	r.approve("first", manifest.TopicRelease)
	r.judgeHits(judged, scoring.Overturn)
	wantError(t, errorOf(r.Rescore(r.ctx, judged.Digest)), assay.ErrSpent, "gave the result")
	wantEqual(t, "results recomputed", must(r.owner.Verify(r.ctx, nil)).Results, 2)
}
