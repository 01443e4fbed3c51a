package attempts_test

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/attempts"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// newJob returns a job of two cases, with a first attempt at each.
func newJob(t *testing.T, backend store.Backend) (attempts.Job, []attempts.Task) {
	s := must(store.Open(t.Context(), backend, store.Options{}))
	job := attempts.Job{Store: s, Run: digest.FromString("run"), Identity: must(store.Put(t.Context(), s, manifest.Arm{})), Policy: attempts.DefaultPolicy()}
	for _, repository := range []manifest.RepositoryID{"a", "b"} {
		job.Cases = append(job.Cases, must(store.Put(t.Context(), s, manifest.Case{Repository: repository})))
	}
	tasks := must(job.Tasks(t.Context()))
	tasks[0].Attempt, tasks[1].Attempt = 1, 1
	return job, tasks
}

func recorder(t *testing.T, job attempts.Job, session string) attempts.Recorder {
	return job.Recorder(session, must(job.Read(t.Context())))
}

func answer(job attempts.Job, task attempts.Task, cost manifest.Cost) manifest.Observation {
	return manifest.Observation{Arm: job.Identity, Case: task.Case, Roll: task.Roll, State: manifest.Completed, Cost: cost}
}

// onFakeClock first uses the store's shared compressors, whose channels would otherwise belong to one test's bubble.
func onFakeClock(t *testing.T, test func(*testing.T)) {
	job, _ := newJob(t, store.Memory())
	must(store.Get(t.Context(), job.Store, must(store.Put(t.Context(), job.Store, manifest.Arm{Name: strings.Repeat("large ", 5000)}))))
	synctest.Test(t, test)
}

func TestOfRivalDraftsTheFirstAnswerCountsAndAStartThatIsSeenIsLeftAlone(t *testing.T) {
	onFakeClock(t, func(t *testing.T) {
		ctx, backend := t.Context(), store.Memory()
		job, tasks := newJob(t, backend)
		elsewhere, _ := newJob(t, backend)
		slow, quick := recorder(t, job, "slow"), recorder(t, elsewhere, "quick")
		check(errors.Join(slow.Start(ctx, tasks[0]), slow.Start(ctx, tasks[1]), slow.Flush(ctx)))
		time.Sleep(time.Millisecond)
		check(errors.Join(quick.Start(ctx, tasks[0]), quick.Answer(ctx, tasks[0], answer(job, tasks[0], 1)), quick.Flush(ctx)))
		time.Sleep(time.Second)
		if err := quick.Start(ctx, tasks[1]); !errors.Is(err, store.ErrExists) {
			t.Errorf("starting what a rival began a second ago gave %v", err)
		}
		check(errors.Join(slow.Answer(ctx, tasks[0], answer(job, tasks[0], 2)), slow.Flush(ctx)))

		got := must(job.Collect(ctx))
		if len(got.Observations) != 1 || must(store.Get(ctx, job.Store, got.Observations[0])).Cost != 1 || got.Deferred != 1 {
			t.Errorf("collected %+v", got)
		}
		want := []manifest.Attempt{{Case: tasks[0].Case, Roll: 1, Number: 1, State: manifest.Abandoned, Reason: attempts.Overtaken}}
		if diff := cmp.Diff(want, got.Retried); diff != "" {
			t.Error(diff)
		}
	})
}

func TestAnAnswerCountsOnlyUnderLimitsThatItIsKnownToMeet(t *testing.T) {
	ctx := t.Context()
	job, tasks := newJob(t, store.Memory())
	r := recorder(t, job, "first")
	check(errors.Join(r.Start(ctx, tasks[0]), r.Answer(ctx, tasks[0], answer(job, tasks[0], 1)), r.Flush(ctx)))
	for name, test := range map[string]struct {
		change func(*manifest.ReplayPolicy)
		counts bool
	}{
		"more time":       {func(p *manifest.ReplayPolicy) { p.TimeoutSeconds++ }, true},
		"any memory":      {func(p *manifest.ReplayPolicy) { p.MemoryMiB = 0 }, true},
		"default output":  {func(p *manifest.ReplayPolicy) { p.OutputMiB = 0 }, true},
		"less time":       {func(p *manifest.ReplayPolicy) { p.TimeoutSeconds-- }, false},
		"a shorter stall": {func(p *manifest.ReplayPolicy) { p.StallSeconds-- }, false},
		"less memory":     {func(p *manifest.ReplayPolicy) { p.MemoryMiB-- }, false},
		"less output":     {func(p *manifest.ReplayPolicy) { p.OutputMiB-- }, false},
	} {
		later := job
		test.change(&later.Policy)
		if got := must(later.Read(ctx)).Of(tasks[0].Slot).Answered(); got != test.counts {
			t.Errorf("with %s, the answer counts: %t", name, got)
		}
	}

	strict := job
	strict.Policy.TimeoutSeconds--
	r = recorder(t, strict, "second")
	check(errors.Join(r.Start(ctx, tasks[0]), r.Answer(ctx, tasks[0], answer(job, tasks[0], 2)), r.Flush(ctx)))
	if got := must(strict.Collect(ctx)); len(got.Observations) != 1 || must(store.Get(ctx, job.Store, got.Observations[0])).Cost != 2 {
		t.Errorf("with less time, collected %+v", got)
	}
}

func TestOnlyAOneShotJobTakesAFileForEachStart(t *testing.T) {
	for oneShot, want := range map[bool]int{false: 1, true: 2} {
		ctx, backend := t.Context(), store.Memory()
		job, tasks := newJob(t, backend)
		job.OneShot = oneShot
		r, before := recorder(t, job, "session.0"), len(must(backend.List(ctx, "")))
		check(errors.Join(r.Start(ctx, tasks[0]), r.Start(ctx, tasks[1]), r.Flush(ctx)))
		if files := len(must(backend.List(ctx, ""))) - before; files != want || !must(job.Read(ctx)).Of(tasks[1].Slot).Running() {
			t.Errorf("one-shot: %t; two starts took %d files, or one is not stored", oneShot, files)
		}
	}
}

func TestAttemptsAndLogsAreUnwantedUnlessAKeptJobHasTheirCase(t *testing.T) {
	ctx := t.Context()
	job, tasks := newJob(t, store.Memory())
	named := job // as every job was under rules 1
	named.OneShot, named.Run = true, digest.FromString("another run")
	logs := []digest.Digest{digest.FromString("first"), digest.FromString("second"), digest.FromString("third")}
	for i, j := range []attempts.Job{job, job, named} {
		r, task := recorder(t, j, logs[i].Encoded()+".0"), tasks[i%2]
		check(errors.Join(r.Start(ctx, task), r.Answer(ctx, task, answer(j, task, 0)), r.SaveUsage(ctx, 1, attempts.Usage{Log: logs[i]})))
	}
	kept := job
	kept.Cases = []store.Ref[manifest.Case]{tasks[0].Case}

	d := must(attempts.Unwanted(ctx, []attempts.Job{job}, []attempts.Job{kept, named}))
	if len(d.Objects) != 2 || len(d.Names) != 0 || !cmp.Equal(d.Transients, logs[1:2]) {
		t.Errorf("of a shared job: %+v", d)
	}
	d = must(attempts.Unwanted(ctx, []attempts.Job{named}, []attempts.Job{job}))
	if len(d.Objects) != 0 || len(d.Names) != 3 || !cmp.Equal(d.Transients, logs[2:]) {
		t.Errorf("of a job with names: %+v", d)
	}
}
