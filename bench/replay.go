package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/attempts"
	"github.com/assaybench/assay/internal/process"
	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/internal/replay/workspace"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/store"
)

// reader is a detector that only reads the files it is given.
var reader = []string{"awk", `END { print "{\"version\":\"2.1.0\",\"runs\":[{\"tool\":{\"driver\":{\"name\":\"reader\"}},\"results\":[]}]}" }`}

// replayRounds is how often Assay's side, which is short, is timed. The median counts.
const replayRounds = 3

// measureReplay compares Assay's own cost per push with that of a script around git worktree.
// Both sides run one detector at a time. The detector is timed alone, and taken off both.
func measureReplay(ctx context.Context, r *run) error {
	samples, err := r.samples(ctx, "replay")
	if err != nil {
		return err
	}
	pushes := countPushes(samples)
	r.figure("replay_pushes", float64(pushes))
	record := func(name string, t timing) {
		r.figure(name+"_ms_per_push", t.per(pushes).wall.Seconds()*1000)
		// Bubblewrap does not pass on the processor time of what it ran.
		if name != "replay_sandboxed" {
			r.figure(name+"_cpu_ms_per_push", t.per(pushes).cpu.Seconds()*1000)
		}
	}
	peer, detector, err := timeWorktrees(ctx, r.dir, samples)
	if err != nil {
		return err
	}
	record("worktree", peer)
	record("detector", detector)
	arms, err := readingArms()
	if err != nil {
		return err
	}
	took := map[string]timing{}
	for name, arm := range arms {
		if r.quick && name != "replay" {
			continue
		}
		if took[name], err = timeReplay(ctx, r.dir, samples, arm); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		record(name, took[name])
		// An arm that does not start the detector once for each push has nothing taken off.
		own := took[name]
		if name == "replay" || name == "replay_sandboxed" {
			own = own.less(detector)
		}
		r.ratio(name+"_vs_worktree", peer.less(detector), own)
	}
	own := took["replay"].less(detector)
	r.ratio("replay_gross_vs_worktree", peer, took["replay"])
	r.Ratios["replay_cpu_vs_worktree"] = rounded(peer.less(detector).cpu.Seconds() / own.cpu.Seconds())
	if r.quick {
		return nil
	}
	scratch, err := os.MkdirTemp(workspace.ScratchParent(), "assay-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if peer, detector, err = timeWorktrees(ctx, scratch, samples); err != nil {
		return err
	}
	record("worktree_in_scratch", peer)
	r.ratio("replay_vs_worktree_in_scratch", peer.less(detector), own)
	return nil
}

// timeWorktrees times the peer, and the part of that which is the detector's.
func timeWorktrees(ctx context.Context, scratch string, samples []sample) (whole, detector timing, err error) {
	whole, err = timed(func() error {
		return eachWorktree(ctx, scratch, samples, func(dir string, p push) error {
			cmd := exec.CommandContext(ctx, reader[0], reader[1])
			for _, change := range p.Changes {
				cmd.Args = append(cmd.Args, "./"+change.Path)
			}
			cmd.Dir = dir
			start, spent := time.Now(), cpuTime()
			_, err := cmd.Output()
			detector = timing{detector.wall + time.Since(start), detector.cpu + cpuTime() - spent}
			return err
		})
	})
	return whole, detector, err
}

func timeReplay(ctx context.Context, scratch string, samples []sample, arm *replay.Arm) (timing, error) {
	var rounds []timing
	for range replayRounds {
		took, observations, err := replayAll(ctx, scratch, samples, arm)
		if err != nil {
			return timing{}, err
		}
		for _, o := range observations {
			if o.State != manifest.Completed {
				return timing{}, fmt.Errorf("a push did not complete: %s", o.Reason)
			}
		}
		rounds = append(rounds, took)
	}
	return median(rounds), nil
}

// readingArms returns the reader in each of the forms that an arm can take.
func readingArms() (map[string]*replay.Arm, error) {
	specs := map[string]replay.Spec{
		"replay":              {Sandbox: new(false)},
		"replay_file_by_file": {Sandbox: new(false), FileByFile: true},
	}
	if _, err := process.NewSandbox(process.Access{}); err == nil {
		specs["replay_sandboxed"] = replay.Spec{}
	}
	arms := map[string]*replay.Arm{"replay_in_process": replay.FromFunc(replay.Func{
		Spec: replay.Spec{Name: "reader", Version: "1"},
		Detect: func(_ context.Context, view *replay.View) (replay.Report, error) {
			for _, path := range view.Changed {
				if _, err := fs.ReadFile(view.Head, path); err != nil {
					return replay.Report{}, err
				}
			}
			return replay.Report{}, nil
		},
	})}
	for name, spec := range specs {
		spec.Command, spec.Args = reader, []string{"{changed}"}
		arm, err := replay.New(spec, "")
		if err != nil {
			return nil, err
		}
		arms[name] = arm
	}
	return arms, nil
}

// eachWorktree is the peer: git worktree add, run, git worktree remove.
func eachWorktree(ctx context.Context, scratch string, samples []sample, visit func(dir string, p push) error) error {
	dir := filepath.Join(scratch, "worktree")
	for _, s := range samples {
		for _, p := range s.pushes {
			if _, err := runGit(ctx, s.clone, "", "worktree", "add", "--quiet", "--detach", dir, p.checkout); err != nil {
				return err
			}
			if err := visit(dir, p); err != nil {
				return err
			}
			if _, err := runGit(ctx, s.clone, "", "worktree", "remove", "--force", dir); err != nil {
				return err
			}
		}
	}
	return nil
}

// replayAll times a whole job, from checking the arm's identity to the last durable record in a directory store.
// It returns an observation for each push, in order.
func replayAll(ctx context.Context, scratch string, samples []sample, arm *replay.Arm) (timing, []manifest.Observation, error) {
	dir, err := os.MkdirTemp(scratch, "store")
	if err != nil {
		return timing{}, nil, err
	}
	s, err := openStore(ctx, dir)
	if err != nil {
		return timing{}, nil, err
	}
	defer s.Close()
	job, err := newJob(ctx, s, samples, arm)
	if err != nil {
		return timing{}, nil, err
	}
	syscall.Sync() // so that its syncs do not wait for what the peer wrote
	took, err := timed(func() error { return replay.Run(ctx, job) })
	if err != nil {
		return timing{}, nil, err
	}
	collected, err := job.Collect(ctx)
	if err != nil {
		return timing{}, nil, err
	}
	if !collected.Closed {
		return timing{}, nil, fmt.Errorf("%d pushes were not replayed", collected.Deferred)
	}
	byCase := map[store.Ref[manifest.Case]]manifest.Observation{}
	for _, ref := range collected.Observations {
		o, err := store.Get(ctx, s, ref)
		if err != nil {
			return timing{}, nil, err
		}
		byCase[o.Case] = o
	}
	var observations []manifest.Observation
	for _, ref := range job.Cases {
		observations = append(observations, byCase[ref])
	}
	return took, observations, nil
}

// locate finds a sample's repository, whose id is its directory, or else the mirror that holds an arm's rules.
func locate(ctx context.Context, id manifest.RepositoryID) (string, error) {
	if _, err := os.Stat(string(id)); err == nil {
		return string(id), nil
	}
	return population.Mirrors{Dir: *mirrors}.Locate(ctx, manifest.Repository{ID: id})
}

func newJob(ctx context.Context, s *store.Store, samples []sample, arm *replay.Arm) (replay.Job, error) {
	job := replay.Job{
		Job: attempts.Job{Store: s, Run: digest.Digest("sha256:" + strings.Repeat("0", 64)), Policy: attempts.DefaultPolicy()},
		Arm: arm, Workers: 1, Locate: locate,
	}
	batch := s.Batch()
	for _, sample := range samples {
		for _, p := range sample.pushes {
			ref, err := store.Add(batch, p.Case)
			if err != nil {
				return job, err
			}
			job.Cases = append(job.Cases, ref)
		}
	}
	identity, err := arm.Identify(ctx)
	if err != nil {
		return job, err
	}
	if job.Identity, err = store.Add(batch, identity); err != nil {
		return job, err
	}
	return job, batch.Commit(ctx)
}

func runGit(ctx context.Context, dir, input string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(input)
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, &stderr)
	}
	return string(output), nil
}
