package acceptance_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/demo"
	"github.com/assaybench/assay/manifest"
)

// countingCalls returns the demo's detector, and a function that says how often it has run since it was last asked.
func countingCalls() (assay.Arm, func() int) {
	var calls atomic.Int64
	return arm("counting", "1", assay.DetectorFunc(func(ctx context.Context, w assay.Workspace) (assay.Report, error) {
		calls.Add(1)
		return demo.Detector(ctx, w)
	})), func() int { return int(calls.Swap(0)) }
}

func TestOnlyTheCasesOfANewFixAreRun(t *testing.T) {
	const casesOfAFix = 5
	detector, calls := countingCalls()
	fixes := advisoriesOf(smallWorld())
	try := func(r *rig, trial string, fixes []string) *assay.Result {
		return must(r.TryPlan(r.ctx, assay.Plan{Arms: []assay.Arm{detector}, Trial: trial}, manifest.DrawPolicy{OrdinaryPerPositive: casesOfAFix - 2}, fixes...))
	}
	r := empty()
	wantEqual(t, "reused at first", try(r, "", fixes[:3]).Reused, 0)
	calls()

	added := try(r, "", fixes)
	wantEqual(t, "calls after adding a fix", calls(), casesOfAFix)
	wantEqual(t, "reused", added.Reused, 3*casesOfAFix)
	removed := try(r, "", fixes[1:])
	wantEqual(t, "calls after removing one", calls(), 0)
	wantEqual(t, "reused", removed.Reused, removed.Primary().Work.Completed)

	wantEqual(t, "result after adding", added.Digest, try(empty(), "", fixes).Digest)
	wantEqual(t, "result after removing", removed.Digest, try(empty(), "", fixes[1:]).Digest)

	calls()
	wantEqual(t, "reused in a trial", try(r, "again", fixes).Reused, 0)
	if got := calls(); got < 4*casesOfAFix {
		t.Errorf("a trial made %d calls", got)
	}
}

func TestAResumedAdmissionReportsNoReuse(t *testing.T) {
	full(t)
	r, plan := registered(), admission("first")
	check(must(r.Spend(r.ctx, plan)).Replay(r.ctx, assay.Shard{Index: 0, Count: 2}))
	wantEqual(t, "reused", r.resume(plan).Reused, 0)
}

func TestADraftIsListedAndAnswersToItsShortDigest(t *testing.T) {
	r := empty()
	draft := must(r.Draft(r.ctx, manifest.DrawPolicy{OrdinaryPerPositive: 1}, smallWorld().AdvisoryDir))
	short := draft.Encoded()[:8]
	wantEqual(t, "resolved", must(r.Resolve(r.ctx, short)), draft)
	must(r.Export(r.ctx, short, t.TempDir()+"/out"))
	plan := assay.Plan{Population: short, Arms: []assay.Arm{arm("example", "1", demo.Detector)}, Trial: "by night"}
	wantEqual(t, "population", must(r.Measure(r.ctx, plan)).Record.Population.Digest, draft)

	status := must(r.Status(r.ctx))
	wantEqual(t, "draft", status.Drafts[0], assay.DraftStatus{Digest: draft, At: status.Drafts[0].At, Fixes: 4, Pushes: 4, Results: 1})
	wantEqual(t, "label", status.Results[0].Trial, "by night")
	plan.Population = "abcdef0123"
	wantError(t, errorOf(r.Measure(r.ctx, plan)), assay.ErrRefused, "no draft whose digest starts so")
}
