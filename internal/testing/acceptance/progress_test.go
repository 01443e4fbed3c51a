package acceptance_test

import (
	"context"
	"path/filepath"
	"sync/atomic"
	"testing"

	"filippo.io/age"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
)

func TestOnlyRepositoriesThatAreNotHeldOutAreNamedInAWait(t *testing.T) {
	full(t)
	var begun, ended atomic.Int64
	watched := func(r *rig) *rig {
		r.Engine = must(assay.Open(r.ctx, assay.Config{
			Store: r.store, Parser: syntax.New(), Mirrors: population.Mirrors{Dir: filepath.Join(scratch, "mirrors")}, Identities: []age.Identity{custodian},
			Waiting: func(string) func() {
				begun.Add(1)
				return func() { ended.Add(1) }
			},
		}))
		return r
	}
	r := watched(empty())
	r.review(policy("small"), smallWorld())
	must(r.Freeze(r.ctx, "small"))
	r = watched(registered())
	must(r.Admit(r.ctx, admission("first")))
	wantEqual(t, "waits that named a held-out repository", begun.Load(), 0)

	r = watched(empty())
	var calls, unnamed atomic.Int64
	watchful := assay.DetectorFunc(func(ctx context.Context, w assay.Workspace) (assay.Report, error) {
		if calls.Add(1); ended.Load() == begun.Load() {
			unnamed.Add(1)
		}
		return blind(ctx, w)
	})
	wantNamed := func(work string) {
		t.Helper()
		if begun.Load() == 0 || begun.Load() != ended.Load() {
			t.Errorf("%s began %d waits and ended %d", work, begun.Load(), ended.Load())
		}
		// The probe is of no repository.
		if all, without := calls.Swap(0), unnamed.Swap(0); all < 2 || without > 1 {
			t.Errorf("%s named no repository during %d of the detector's %d calls", work, without, all)
		}
	}
	result := must(r.Try(r.ctx, arm("watchful", "1", watchful), smallWorld().AdvisoryDir))
	wantNamed("a draft")
	must(r.Reproduce(r.ctx, result.Digest, arm("watchful", "1", watchful)))
	wantNamed("reproducing it")
}
