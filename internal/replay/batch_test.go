package replay_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/manifest"
)

var fileByFile = replay.Spec{Name: "test", Version: "1", FileByFile: true}

func TestEachDistinctFileIsAnalysedOnceInEachRoll(t *testing.T) {
	f := newFixture(t, gittest.Files{"a.py": "pass\n"},
		gittest.Files{"a.py": "eval(a)\n"}, gittest.Files{"b/c.py": "eval(a)\n", "d.py": "eval(d)\n"}, gittest.Files{"a.py": "pass\n"})
	f.Policy.Rolls, f.NeedBase = 2, true
	f.useFunc(flagEval)
	whole := f.run()

	var mu sync.Mutex
	seen, calls := map[string]int{}, 0
	f.Workers = 3
	f.use(replay.FromFunc(replay.Func{Spec: fileByFile, Detect: func(ctx context.Context, view *replay.View) (replay.Report, error) {
		mu.Lock()
		defer mu.Unlock()
		calls++
		for _, path := range view.Changed {
			seen[string(must(fs.ReadFile(view.Head, path)))]++
		}
		return flagEval(ctx, view)
	}}))
	batched := f.run()
	for i := range batched {
		batched[i].Arm = whole[i].Arm
	}
	if diff := cmp.Diff(whole, batched); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(map[string]int{"pass\n": 2, "eval(a)\n": 2, "eval(d)\n": 2}, seen); diff != "" || calls != 2 {
		t.Errorf("%d calls: %s", calls, diff)
	}
}

func TestOneBadFileFailsOnlyItsOwnCases(t *testing.T) {
	f := numbered(t, 7)
	f.use(replay.FromFunc(replay.Func{Spec: fileByFile, Detect: func(ctx context.Context, view *replay.View) (replay.Report, error) {
		report, err := flagEval(ctx, view)
		for _, finding := range report.Findings {
			if finding.Message == "eval(x) # 4" {
				err = errors.Join(err, fmt.Errorf("crashed on %s", finding.Path))
			}
		}
		return report, err
	}}))
	got := f.run()
	if states(got)[manifest.Completed] != 6 || got[4].Reason != "crashed on app.py" {
		t.Errorf("got %+v", got)
	}
}

func TestARetryAnalysesOnlyTheFilesThatFailed(t *testing.T) {
	f := newFixture(t, gittest.Files{"a.py": "pass\n"}, gittest.Files{"a.py": "eval(a)\n", "b.py": "flaky\n"})
	f.Policy.Rolls = 2
	seen := map[string]int{}
	f.use(replay.FromFunc(replay.Func{Spec: fileByFile, Detect: func(ctx context.Context, view *replay.View) (replay.Report, error) {
		report, err := flagEval(ctx, view)
		for _, path := range view.Changed {
			text := string(must(fs.ReadFile(view.Head, path)))
			if seen[text]++; text == "flaky\n" && seen[text] <= 2 {
				report.Skipped = map[string]string{path: "not now"}
			}
		}
		return report, err
	}}))
	for _, o := range f.run() {
		if o.State != manifest.Completed || len(o.Findings) != 1 {
			t.Errorf("got %+v", o)
		}
	}
	if diff := cmp.Diff(map[string]int{"eval(a)\n": 2, "flaky\n": 4}, seen); diff != "" {
		t.Error(diff)
	}
}

func TestBatchesAreLargeButLeaveEveryWorkerAShare(t *testing.T) {
	const cases = 130
	for workers, want := range map[int]int{1: cases, 2: cases / 2} {
		f := numbered(t, cases)
		var mu sync.Mutex
		largest := 0
		f.Workers = workers
		f.use(replay.FromFunc(replay.Func{Spec: fileByFile, Detect: func(ctx context.Context, view *replay.View) (replay.Report, error) {
			mu.Lock()
			defer mu.Unlock()
			largest = max(largest, len(view.Changed))
			return flagEval(ctx, view)
		}}))
		if seen := f.run(); len(seen) != cases || largest != want {
			t.Errorf("%d workers answered %d cases, at most %d at once", workers, len(seen), largest)
		}
	}
}
