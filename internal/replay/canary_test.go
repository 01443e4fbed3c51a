package replay_test

import (
	"context"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/manifest"
)

// useCredential makes the arm one that reads its input and finds nothing whenever
// alive, which is told how many cases the arm has been shown, says no.
func (f *fixture) useCredential(alive func(cases int) bool) {
	cases := 0
	f.use(replay.FromFunc(replay.Func{
		Spec:   testSpec,
		Canary: &replay.Canary{Files: map[string][]byte{"known.py": []byte("eval(x)\n")}, Rule: "R"},
		Detect: func(ctx context.Context, view *replay.View) (replay.Report, error) {
			if view.Changed[0] != "known.py" {
				cases++
			}
			report, err := flagEval(ctx, view)
			if !alive(cases) {
				report.Findings = nil
			}
			return report, err
		},
	}))
}

func (f *fixture) wantNoFalseClean(want map[manifest.State]int) {
	f.t.Helper()
	got := f.observations()
	for _, o := range got {
		if o.State == manifest.Completed && len(o.Findings) == 0 {
			f.t.Errorf("a dead credential passed for a clean scan: %+v", o)
		}
	}
	if diff := cmp.Diff(want, states(got)); diff != "" {
		f.t.Error(diff)
	}
}

func TestAnEmptyCanaryFailsEveryCaseSinceTheLastGoodOne(t *testing.T) {
	f := numbered(t, 9)
	f.Policy.CanaryEvery = 3
	f.useCredential(func(cases int) bool { return cases < 5 })
	f.run()
	f.wantNoFalseClean(map[manifest.State]int{manifest.Completed: 3, manifest.InstrumentFailure: 6})
}

func TestTheLastCasesNeedACanaryToo(t *testing.T) {
	f := numbered(t, 2)
	f.useCredential(func(cases int) bool { return cases < 2 })
	f.run()
	f.wantNoFalseClean(map[manifest.State]int{manifest.InstrumentFailure: 2})
}

func TestALaterGoodCanaryDoesNotVouchForAnswersFromBeforeACrash(t *testing.T) {
	f := numbered(t, 4)
	ctx, crash := context.WithCancel(t.Context())
	defer crash()
	f.useCredential(func(cases int) bool {
		if cases == 3 {
			crash()
		}
		return cases == 0
	})
	if err := replay.Run(ctx, f.Job); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	f.useCredential(func(int) bool { return true })
	f.run()
	f.wantNoFalseClean(map[manifest.State]int{manifest.Completed: 4})
	if retried := f.collect().Retried; len(retried) != 3 {
		t.Errorf("retried %+v", retried)
	}
}

func TestAOneShotJobStopsWhileItsCanaryIsDead(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	f := numbered(t, 6)
	f.OneShot, f.Policy.CanaryEvery = true, 2
	f.useCredential(func(cases int) bool { return cases < 3 })
	if err := replay.Run(t.Context(), f.Job); !errors.Is(err, replay.ErrInstrument) || f.collect().Deferred != 4 {
		t.Fatalf("got %v with %+v", err, f.collect())
	}
	f.useCredential(func(int) bool { return true })
	f.run()
	f.wantNoFalseClean(map[manifest.State]int{manifest.Completed: 6})
}
