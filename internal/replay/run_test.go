package replay_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/attempts"
	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

func TestAGoArmsFailuresAreNamed(t *testing.T) {
	testenv.Slow(t)
	after := func(change func(*replay.Report) error) detectFunc {
		return func(ctx context.Context, view *replay.View) (replay.Report, error) {
			report, _ := flagEval(ctx, view)
			err := change(&report)
			return report, err
		}
	}
	const failure = manifest.InstrumentFailure
	for _, test := range []struct {
		name   string
		detect detectFunc
		want   manifest.State
		reason string
	}{
		{"panic", after(func(*replay.Report) error { panic("oops \xff") }), failure, "the detector panicked: oops \uFFFD"},
		{"goexit", after(func(*replay.Report) error { runtime.Goexit(); return nil }), failure, "without returning"},
		{"error", after(func(*replay.Report) error { return errors.New("no rules") }), failure, "no rules"},
		{"model", after(func(*replay.Report) error { return fmt.Errorf("%w: refused", replay.ErrModel) }), manifest.ModelFailure, "refused"},
		{"skips", after(func(r *replay.Report) error { r.Skipped = map[string]string{"./app.py": "too long"}; return nil }), failure, "too long"},
		{"skips a directory", after(func(r *replay.Report) error { r.Skipped = map[string]string{".": "too big"}; return nil }), failure, "too big"},
		{"skips who knows what", after(func(r *replay.Report) error { r.Skipped = map[string]string{"/src/app.py": "lost"}; return nil }), failure, "lost"},
		{"only nonsense", after(func(r *replay.Report) error { r.Findings, r.Unparsed = nil, 2; return nil }), failure, "none of what it reported"},
		{"ignores its deadline", after(func(*replay.Report) error { time.Sleep(time.Minute); return nil }), manifest.TimedOut, "within 1s"},
		{"claims to have read", func(context.Context, *replay.View) (replay.Report, error) {
			return replay.Report{Read: []string{"app.py"}}, nil
		}, failure, "did not read"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			f := numbered(t, 1)
			f.Policy.Attempts, f.Policy.TimeoutSeconds = 1, 1
			f.useFunc(test.detect)
			if got := f.run()[0]; got.State != test.want || !strings.Contains(got.Reason, test.reason) || got.Findings != nil {
				t.Errorf("got %+v, want %s (%s)", got, test.want, test.reason)
			}
		})
	}
}

func TestObservationsAreSortedAndFingerprinted(t *testing.T) {
	onlyOnLinux(t)
	f := newFixture(t, gittest.Files{"app.py": "eval(x)\n", "other.py": "eval(x)\n"}, gittest.Files{"app.py": "exec(y)\n    eval(x)\r\n"})
	f.NeedBase = true
	f.useFunc(func(_ context.Context, view *replay.View) (report replay.Report, _ error) {
		dir := must(view.Dir())
		for i, line := range slices.Backward(strings.Split(string(must(os.ReadFile(filepath.Join(dir, "app.py")))), "\n")) {
			if line != "" {
				report.Findings = append(report.Findings, scoring.Finding{Rule: "R", Path: filepath.Join(dir, "app.py"), Line: i + 1})
			}
		}
		report.Findings = append(report.Findings, scoring.Finding{Path: "other.py"}, scoring.Finding{Path: "../outside.py"})
		return report, nil
	})
	o := f.run()[0]
	if len(o.Findings) != 2 || len(o.BaseFindings) != 1 || o.Findings[0].Line != 1 || o.Findings[0].Path != "app.py" || o.Unparsed != 2 {
		t.Fatalf("got %+v", o)
	}
	if moved := o.BaseFindings[0].Fingerprint; o.Findings[1].Fingerprint != moved || o.Findings[0].Fingerprint == moved {
		t.Errorf("fingerprints do not follow the line's text: %+v", o)
	}
}

func TestAGoArmMayAskForTheDirectoryAndStillReadFromHead(t *testing.T) {
	onlyOnLinux(t)
	f := newFixture(t, gittest.Files{"app.py": "eval(x)\n"}, gittest.Files{"app.py": "exec(y)\n"})
	f.useFunc(func(_ context.Context, view *replay.View) (replay.Report, error) {
		must(view.Dir())
		_, err := fs.ReadFile(view.Head, "app.py")
		return replay.Report{}, err
	})
	if o := f.run()[0]; o.State != manifest.Completed {
		t.Errorf("got %+v", o)
	}
}

func TestDuplicatesAndUnreadableResultsAreKeptForCounting(t *testing.T) {
	onlyOnLinux(t)
	f := numbered(t, 1)
	f.useScript(`readall; report "$(finding app.py m),$(finding app.py m),{\"ruleId\":\"R\"}"`, replay.Spec{})
	if o := f.run()[0]; len(o.Findings) != 2 || o.Unparsed != 1 {
		t.Errorf("got %+v", o)
	}
}

func TestAMissingCommitFailsOnlyItsCaseAndAMissingRepositoryCostsNoAttempt(t *testing.T) {
	f := numbered(t, 1)
	lost := must(store.Get(t.Context(), f.Store, f.Cases[0]))
	lost.Head.Commit = manifest.GitID(strings.Repeat("a", 40))
	f.Cases, f.OneShot, f.Policy.Attempts = append(f.Cases, must(store.Put(t.Context(), f.Store, lost))), true, 1
	f.useFunc(flagEval)
	elsewhere := f.Job
	elsewhere.Locate = func(context.Context, manifest.RepositoryID) (string, error) { return "", fs.ErrNotExist }
	if err := replay.Run(t.Context(), elsewhere); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	if got := f.run(); got[0].State != manifest.Completed || !strings.Contains(got[1].Reason, "not in the repository") {
		t.Errorf("got %+v", got)
	}
}

func TestTheFirstCompletedAttemptCountsAndFailuresAreShown(t *testing.T) {
	f, calls := numbered(t, 1), 0
	f.useFunc(func(ctx context.Context, view *replay.View) (replay.Report, error) {
		report, _ := flagEval(ctx, view)
		if calls++; calls == 1 {
			return report, errors.New("throttled")
		}
		report.Findings[0].Message = fmt.Sprint("call ", calls)
		return report, nil
	})
	f.run()
	if got := f.run()[0].Findings[0].Message; got != "call 2" || calls != 2 {
		t.Errorf("got %q after %d calls", got, calls)
	}
	want := []manifest.Attempt{{Case: f.Cases[0], Roll: 1, Number: 1, State: manifest.InstrumentFailure, Reason: "throttled"}}
	if diff := cmp.Diff(want, f.collect().Retried); diff != "" {
		t.Error(diff)
	}
}

func TestTheCapHoldsAcrossRestartsOnlyInAOneShotJob(t *testing.T) {
	for oneShot, want := range map[bool]int{true: 3, false: 6} {
		f, calls := numbered(t, 1), 0
		f.OneShot = oneShot
		f.useFunc(func(context.Context, *replay.View) (replay.Report, error) {
			calls++
			return replay.Report{}, errors.New("down")
		})
		f.run()
		if got := f.run(); calls != want || got[0].State != manifest.InstrumentFailure || len(f.collect().Retried) != want-1 || !f.collect().Closed {
			t.Errorf("one-shot %t: %d calls gave %+v", oneShot, calls, f.collect())
		}
	}
}

// interrupt runs the job until the arm's nth call, which is cut off after it has seen its case.
func (f *fixture) interrupt(n int64, spec replay.Spec) {
	f.t.Helper()
	ctx, cancel := context.WithCancel(f.t.Context())
	defer cancel()
	var calls atomic.Int64
	f.use(replay.FromFunc(replay.Func{Spec: spec, Detect: func(ctx context.Context, view *replay.View) (replay.Report, error) {
		if calls.Add(1) == n {
			cancel()
		}
		return flagEval(ctx, view)
	}}))
	if err := replay.Run(ctx, f.Job); !errors.Is(err, context.Canceled) {
		f.t.Fatalf("got %v", err)
	}
}

var testSpec = replay.Spec{Name: "test", Version: "1"}

func TestKillingAfterAGlimpseGainsNothingBeyondTheCap(t *testing.T) {
	f := numbered(t, 1)
	f.OneShot = true
	for range f.Policy.Attempts {
		if f.interrupt(1, testSpec); f.collect().Closed {
			t.Fatal("the job closed with an attempt open")
		}
	}
	f.useFunc(func(context.Context, *replay.View) (replay.Report, error) {
		t.Error("the arm ran past the cap")
		return replay.Report{}, nil
	})
	if got := f.run()[0]; got.State != manifest.Abandoned || len(f.collect().Retried) != 2 || !f.collect().Closed {
		t.Errorf("got %+v in %+v", got, f.collect())
	}
}

func TestKillsDoNotUseUpAWholeBatch(t *testing.T) {
	f := numbered(t, 6)
	f.OneShot = true
	for range f.Policy.Attempts {
		f.interrupt(1, replay.Spec{Name: "test", Version: "1", FileByFile: true})
	}
	want := map[manifest.State]int{manifest.Completed: 5, manifest.Abandoned: 1}
	if diff := cmp.Diff(want, states(f.run())); diff != "" {
		t.Error(diff)
	}
}

func TestALateAnswerAndItsTakerOverCountOnce(t *testing.T) {
	for first, want := range map[int]string{0: "attempt 1", 1: "attempt 2"} {
		f := numbered(t, 1)
		f.OneShot = true
		started, release := make(chan struct{}), []chan struct{}{make(chan struct{}), make(chan struct{})}
		var calls atomic.Int64
		f.useFunc(func(ctx context.Context, view *replay.View) (replay.Report, error) {
			n := calls.Add(1)
			started <- struct{}{}
			<-release[n-1]
			report, err := flagEval(ctx, view)
			report.Findings[0].Message = fmt.Sprint("attempt ", n)
			return report, err
		})
		ended := make(chan error)
		for range 2 {
			go func() { ended <- replay.Run(t.Context(), f.Job) }()
			<-started
		}
		for _, i := range []int{first, 1 - first} {
			close(release[i])
			if err := <-ended; err != nil {
				t.Fatal(err)
			}
			if got := f.observations()[0].Findings[0].Message; got != want {
				t.Errorf("%s counts, want %s", got, want)
			}
		}
		if retried := f.collect().Retried; len(retried) != 1 || retried[0].Number != 2-first {
			t.Errorf("retried %+v", retried)
		}
	}
}

func TestShardsResumesAndRivalsGiveTheSameDigests(t *testing.T) {
	prepare := func() (*fixture, *atomic.Int64) {
		f, calls := numbered(t, 7), new(atomic.Int64)
		f.Policy.Rolls, f.Workers, f.OneShot = 2, 2, true
		f.useFunc(func(ctx context.Context, view *replay.View) (replay.Report, error) {
			calls.Add(1)
			return flagEval(ctx, view)
		})
		return f, calls
	}
	whole, _ := prepare()
	whole.run()

	sharded, calls := prepare()
	for index := range 3 {
		if got := sharded.collect(); got.Closed || got.Deferred != 14-int(calls.Load()) {
			t.Errorf("before shard %d: %+v", index, got)
		}
		sharded.Shard = attempts.Shard{Index: index, Count: 3}
		sharded.run()
	}
	if calls.Load() != 14 {
		t.Errorf("three shards made %d calls for 14 rolls", calls.Load())
	}

	resumed, _ := prepare()
	resumed.interrupt(5, testSpec)
	resumed.run()

	rivals, _ := prepare()
	var group sync.WaitGroup
	for range 2 {
		group.Go(func() {
			if err := replay.Run(t.Context(), rivals.Job); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()

	for name, f := range map[string]*fixture{"sharded": sharded, "resumed": resumed, "rivals": rivals} {
		if diff := cmp.Diff(whole.collect().Observations, f.collect().Observations); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestCasesComeInShuffledOrder(t *testing.T) {
	order := func() (seen []string) {
		f := numbered(t, 14)
		f.useFunc(func(ctx context.Context, view *replay.View) (replay.Report, error) {
			report, err := flagEval(ctx, view)
			seen = append(seen, report.Findings[0].Message)
			return report, err
		})
		f.run()
		return seen
	}
	if first := order(); slices.Equal(first, order()) {
		t.Errorf("two runs had the same order: %q", first)
	}
}

func TestABudgetEndsTheRunByName(t *testing.T) {
	testenv.Slow(t)
	for name, test := range map[string]struct {
		limit     func(*manifest.ReplayPolicy)
		wait      time.Duration
		completed int
	}{
		"cost": {func(p *manifest.ReplayPolicy) { p.BudgetCost = 25 }, 0, 3},
		"time": {func(p *manifest.ReplayPolicy) { p.BudgetSeconds = 2 }, 2 * time.Second, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := numbered(t, 6)
			test.limit(&f.Policy)
			f.useFunc(func(ctx context.Context, view *replay.View) (replay.Report, error) {
				time.Sleep(test.wait)
				report, err := flagEval(ctx, view)
				report.Cost = 10
				return report, err
			})
			want := map[manifest.State]int{manifest.Completed: test.completed, manifest.BudgetExhausted: 6 - test.completed}
			if diff := cmp.Diff(want, states(f.run())); diff != "" {
				t.Error(diff)
			}
			if got := f.collect(); got.Cost != manifest.Cost(10*test.completed) || got.Runtime < test.wait || len(got.Retried) > 0 {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestAOneShotBudgetIsSharedByShardsAndRestarts(t *testing.T) {
	f := numbered(t, 6)
	f.OneShot, f.Policy.BudgetCost = true, 40
	f.useFunc(func(ctx context.Context, view *replay.View) (replay.Report, error) {
		report, err := flagEval(ctx, view)
		report.Cost = 10
		return report, err
	})
	for _, shard := range []attempts.Shard{{Index: 0, Count: 2}, {Index: 1, Count: 2}, {}} {
		f.Shard = shard
		f.run()
	}
	if diff := cmp.Diff(map[manifest.State]int{manifest.Completed: 4, manifest.BudgetExhausted: 2}, states(f.observations())); diff != "" {
		t.Error(diff)
	}
}
