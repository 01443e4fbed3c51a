package acceptance_test

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/demo"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

var fewPushes = manifest.DrawPolicy{OrdinaryPerPositive: 2}

func (r *rig) try(detector assay.Detector, trial string, advisories ...string) *assay.Result {
	return must(r.TryPlan(r.ctx, assay.Plan{Arms: []assay.Arm{arm("example", "1", detector)}, Trial: trial}, fewPushes, advisories...))
}

// alone clears the leases that a store's earlier writers have left, as time would.
func (r *rig) alone() *rig {
	for _, lease := range must(r.backend.List(r.ctx, "leases/")) {
		check(r.backend.Delete(r.ctx, lease.Key))
	}
	return r
}

func everything(keep ...digest.Digest) assay.PruneOptions {
	return assay.PruneOptions{Before: time.Now(), Keep: keep}
}

func (r *rig) objects() int { return must(r.Verify(r.ctx, nil)).Objects }

func counting(calls *atomic.Int64) assay.Detector {
	return assay.DetectorFunc(func(ctx context.Context, w assay.Workspace) (assay.Report, error) {
		calls.Add(1)
		return demo.Detector(ctx, w)
	})
}

func TestPruningEveryDraftLeavesTheLedgerAndLittleElse(t *testing.T) {
	r := empty()
	first := r.try(demo.Detector, "", smallWorld().AdvisoryDir)
	r.try(demo.Detector, "again", smallWorld().AdvisoryDir)
	must(r.Draft(r.ctx, fewPushes, advisoriesOf(smallWorld())[0]))
	before := r.objects()

	recent := must(r.Prune(r.ctx, assay.PruneOptions{Before: time.Now().Add(-time.Hour)}))
	wantEqual(t, "recent things dropped", len(recent.Runs)+len(recent.Drafts)+recent.Objects+recent.Names, 0)
	foreseen := must(r.Prune(r.ctx, assay.PruneOptions{Before: time.Now(), DryRun: true}))
	wantEqual(t, "objects after a dry run", r.objects(), before)
	pruned := must(r.Prune(r.ctx, everything()))
	wantEqual(t, "runs, drafts and objects", [3]int{len(pruned.Runs), len(pruned.Drafts), pruned.Objects}, [3]int{2, 2, foreseen.Objects})

	status := must(r.Status(r.ctx))
	wantEqual(t, "results and drafts left", len(status.Results)+len(status.Drafts), 0)
	if left, events := r.objects(), int(status.Ledger.Length); left > events+12 {
		t.Errorf("%d of %d objects are left, beside %d events", left-events, before, events)
	}
	wantEqual(t, "logs left", len(must(r.backend.List(r.ctx, "transient/"))), 0)
	wantError(t, errorOf(r.Result(r.ctx, first.Digest)), store.ErrNotFound, "pruned")
	wantError(t, errorOf(r.Verify(r.ctx, []digest.Digest{first.Digest})), store.ErrNotFound, "pruned")

	again := r.try(demo.Detector, "", smallWorld().AdvisoryDir)
	wantEqual(t, "the result, run again", again.Digest, first.Digest)
	wantEqual(t, "reused", again.Reused, 0)
	wantEqual(t, "results recomputed", must(r.Verify(r.ctx, nil)).Results, 1)
}

func TestAResultUnderRules1IsNotPrunedSinceItCannotBeMadeAgain(t *testing.T) {
	r := underRules1(t, "halfway", "closed", "seeds-and-strangers")
	before := must(r.Status(r.ctx))
	if !slices.ContainsFunc(before.Drafts, func(d assay.DraftStatus) bool { return d.Results > 0 }) {
		t.Fatal("the store has no draft's result")
	}
	pruned := must(r.Prune(r.ctx, everything()))
	wantEqual(t, "runs and drafts dropped", len(pruned.Runs)+len(pruned.Drafts), 0)
	wantEqual(t, "results recomputed", must(r.Verify(r.ctx, nil)).Results, len(before.Results))
}

func TestAKeptResultKeepsItsAnswersAndItsSourcing(t *testing.T) {
	var calls atomic.Int64
	r, some := empty(), advisoriesOf(smallWorld())[:2]
	r.try(counting(&calls), "", smallWorld().AdvisoryDir)
	kept := r.try(counting(&calls), "", some...)
	var page, after strings.Builder
	check(r.Report(r.ctx, &page, kept.Digest, assay.ReportOptions{Format: "html"}))

	wantError(t, errorOf(r.Prune(r.ctx, everything(kept.Record.Arms[0].Arm.Digest))), nil, "cannot be kept")
	wantEqual(t, "runs dropped", len(must(r.Prune(r.ctx, everything(kept.Digest))).Runs), 1)
	wantEqual(t, "results recomputed", must(r.Verify(r.ctx, nil)).Results, 1)
	check(r.Report(r.ctx, &after, kept.Digest, assay.ReportOptions{Format: "html"}))
	wantEqual(t, "the report is the same", after.String() == page.String(), true)
	calls.Store(0)
	wantEqual(t, "the result, run again", r.try(counting(&calls), "", some...).Digest, kept.Digest)
	wantEqual(t, "calls", calls.Load(), 0)
}

func TestOfAReviewedPopulationOnlyTrialsThatNobodyHasSignedAWordOnArePruned(t *testing.T) {
	r := developed().alone()
	measure := func(trial string) *assay.Result {
		return must(r.Measure(r.ctx, assay.Plan{Population: "dev", Arms: []assay.Arm{arm("example", "1", demo.Detector)}, Trial: trial}))
	}
	plain, trial, retired := measure(""), measure("dropped"), measure("retired")
	check(r.Retire(r.ctx, retired.Record.Registration.Digest, reviewer, "a test"))
	pruned := must(r.Prune(r.ctx, everything()))
	if len(pruned.Runs) != 1 || !slices.Equal(pruned.Runs[0].Results, []digest.Digest{trial.Digest}) || pruned.Runs[0].Trial != "dropped" {
		t.Errorf("dropped %+v", pruned.Runs)
	}
	wantEqual(t, "results recomputed", must(r.Verify(r.ctx, nil)).Results, 2)
	wantEqual(t, "the plain run, again", measure("").Digest, plain.Digest)
}

// Its one draft has been judged, and its seed is needed to show a lapse.
func TestPruningAStoreOfRules1KeepsWhatCustodyNeeds(t *testing.T) {
	r := underRules1(t, "halfway", "closed", "seeds-and-strangers")
	names := len(must(r.store.Names(r.ctx, "")))
	r.Engine = r.engine(0)
	r.try(demo.Detector, "", advisoriesOf(smallWorld())[0])
	wantEqual(t, "runs dropped", len(must(r.Prune(r.ctx, everything())).Runs), 1)
	if left := len(must(r.store.Names(r.ctx, ""))); left < names {
		t.Errorf("%d of its %d names are left", left, names)
	}
	r.wantCaveats(t, nil, "SEED EXPOSED", "OUTSIDE INFLUENCE")
	r.wantCaveats(t, []digest.Digest{resultAtRelease}, "UNREVIEWED", "UNSIGNED", "UNWITNESSED")
}

func TestAnEngineDoesNotPruneDuringItsOwnRun(t *testing.T) {
	r := empty()
	var refusals atomic.Int64
	result := r.try(assay.DetectorFunc(func(ctx context.Context, w assay.Workspace) (assay.Report, error) {
		if _, err := r.Prune(ctx, everything()); errors.Is(err, assay.ErrRefused) {
			refusals.Add(1)
		} else {
			t.Errorf("a prune gave %v", err)
		}
		return demo.Detector(ctx, w)
	}), "", advisoriesOf(smallWorld())[0])
	wantEqual(t, "any refused", refusals.Load() > 0, true)
	must(r.Verify(r.ctx, []digest.Digest{result.Digest}))
}

// dying fails every write and deletion after the first few, as if its process had been killed.
type dying struct {
	store.Backend
	left *atomic.Int64
}

func (d dying) Create(ctx context.Context, key string, data []byte) error {
	if d.left.Add(-1) < 0 {
		return fs.ErrClosed
	}
	return d.Backend.Create(ctx, key, data)
}

func (d dying) Delete(ctx context.Context, key string) error {
	if d.left.Add(-1) < 0 {
		return fs.ErrClosed
	}
	return d.Backend.Delete(ctx, key)
}

func TestAPruneThatDiesAtAnyWriteLeavesAStoreThatVerifiesAndIsFinishedByTheNext(t *testing.T) {
	from := empty()
	from.try(demo.Detector, "old", advisoriesOf(smallWorld())[:2]...)
	kept := from.try(demo.Detector, "", advisoriesOf(smallWorld())[0]).Digest
	check(from.store.Close())
	whole := from.clone()
	must(whole.Prune(whole.ctx, everything(kept)))
	want := whole.objects()

	for writes := int64(0); ; writes++ {
		r, left := from.clone(), new(atomic.Int64)
		left.Store(writes)
		_, err := rigOn(dying{r.backend, left}).Prune(r.ctx, everything(kept))
		switch {
		case err == nil && writes < 10:
			t.Fatalf("a prune took only %d writes", writes)
		case err == nil:
			return
		case !errors.Is(err, fs.ErrClosed):
			t.Fatal(err)
		}
		must(r.Verify(r.ctx, nil))
		must(r.Result(r.ctx, kept))
		must(r.alone().Prune(r.ctx, everything(kept)))
		// A prune that died between storing its event and appending it leaves that one object.
		if got := r.objects(); got != want && got != want+1 {
			t.Fatalf("after %d writes and another prune there are %d objects, want %d", writes, got, want)
		}
	}
}
