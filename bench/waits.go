package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// waits are the costs that a user of the command meets. A quick run leaves them out.
var waits = []suite{
	wait("again", measureAgain),
	wait("real", measureRealSourcing),
	wait("history", measureHistory),
	wait("disk", measureDisk),
	wait("s3", measureS3),
	wait("runs", measureRuns),
	wait("own", measureOwnTime),
}

// wait makes a suite that is given this tree's command, with an empty store.
func wait(name string, measure func(context.Context, *run, session) error) suite {
	return suite{name, func(ctx context.Context, r *run) error {
		if r.quick {
			return nil
		}
		program, err := r.builds.ofThisTree(ctx)
		if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "%s: measuring\n", name)
		return measure(ctx, r, session{program: program, store: filepath.Join(r.dir, "store")})
	}}
}

// besidePrevious takes the processor time of some work from this tree and from the previous release, each with an empty store.
func (r *run) besidePrevious(ctx context.Context, name string, s session, work func(session) (timing, error)) error {
	s.store += "-" + name
	ours, err := work(s)
	if err != nil {
		return err
	}
	r.figure(name+"_cpu_s", ours.cpu.Seconds())
	r.figure(name+"_s", ours.wall.Seconds())
	ratio := name + "_cpu_vs_previous"
	program, err := r.builds.ofPreviousRelease(ctx)
	if err != nil {
		r.NotMeasured[ratio] = err.Error()
		return ctx.Err()
	}
	theirs, err := work(session{program: program, store: s.store + "-previous"})
	if err != nil {
		return err
	}
	r.figure(name+"_previous_cpu_s", theirs.cpu.Seconds())
	r.Ratios[ratio] = rounded(theirs.cpu.Seconds() / ours.cpu.Seconds())
	return nil
}

func measureOwnTime(ctx context.Context, r *run, s session) error {
	d, err := r.generatedDraft(ctx, 1000, trivialSARIFArm)
	if err != nil {
		return err
	}
	return r.besidePrevious(ctx, "thousand_fixes", s, func(s session) (timing, error) {
		a, err := s.try(ctx, d)
		return a.timing, err
	})
}

func measureDisk(ctx context.Context, r *run, s session) error {
	d, err := r.generatedDraft(ctx, 100, trivialArm)
	if err != nil {
		return err
	}
	a, err := s.try(ctx, d)
	if err != nil {
		return err
	}
	var files, allocated int64
	err = filepath.Walk(s.store, func(_ string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		// Blocks, and those of directories too, since small files waste most of theirs.
		if allocated += 512 * info.Sys().(*syscall.Stat_t).Blocks; !info.IsDir() {
			files++
		}
		return nil
	})
	r.figure("disk_cases", float64(a.cases()))
	r.figure("disk_bytes_per_case", float64(allocated)/float64(a.cases()))
	r.figure("disk_files_per_ten_cases", 10*float64(files)/float64(a.cases()))
	return err
}

// measureRuns verifies a store as trials of one small draft pile up in it.
func measureRuns(ctx context.Context, r *run, s session) error {
	const few, many = 50, 500
	d, err := r.generatedDraft(ctx, 1, trivialArm)
	if err != nil {
		return err
	}
	took := map[int]timing{}
	for trial := 1; trial <= many; trial++ {
		if _, err := s.try(ctx, d, "--trial", fmt.Sprint("trial-", trial)); err != nil {
			return err
		}
		if trial != few && trial != many {
			continue
		}
		took[trial], err = leastOfThree(func(int) (timing, error) {
			a, err := s.verify(ctx)
			return a.timing, err
		})
		if err != nil {
			return err
		}
		r.figure(fmt.Sprintf("verify_%d_runs_cpu_s", trial), took[trial].cpu.Seconds())
		r.figure(fmt.Sprintf("verify_%d_runs_s", trial), took[trial].wall.Seconds())
	}
	r.figure("verify_ten_times_the_runs_cpu_x", took[many].cpu.Seconds()/took[few].cpu.Seconds())
	return nil
}

// leastOfThree returns the round that took the least processor time.
func leastOfThree(work func(round int) (timing, error)) (least timing, _ error) {
	for round := range 3 {
		t, err := work(round)
		if err != nil {
			return least, err
		}
		if round == 0 || t.cpu < least.cpu {
			least = t
		}
	}
	return least, nil
}
