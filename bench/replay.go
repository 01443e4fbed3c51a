package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/internal/replay/process"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// reader is a detector that only reads the files it is given.
var reader = []string{"awk", `END { print "{\"version\":\"2.1.0\",\"runs\":[{\"tool\":{\"driver\":{\"name\":\"reader\"}},\"results\":[]}]}" }`}

// measureReplay compares Assay's cost per push with that of a script around git worktree.
// Both sides work on one push at a time.
func measureReplay(ctx context.Context, r *run) error {
	samples, err := r.samples(ctx)
	if err != nil {
		return err
	}
	pushes := 0
	for _, s := range samples {
		pushes += len(s.pushes)
	}
	peer, err := timed(func() error {
		return eachWorktree(ctx, r.dir, samples, func(dir string, push manifest.Case) error {
			cmd := exec.CommandContext(ctx, reader[0], reader[1])
			for _, change := range push.Changes {
				cmd.Args = append(cmd.Args, "./"+change.Path)
			}
			cmd.Dir = dir
			_, err := cmd.Output()
			return err
		})
	})
	if err != nil {
		return err
	}
	r.figure("replay_pushes", float64(pushes))
	r.figure("worktree_ms_per_push", peer.per(pushes).wall.Seconds()*1000)
	arms, err := readingArms()
	if err != nil {
		return err
	}
	for name, arm := range arms {
		ours, observations, err := replayAll(ctx, filepath.Join(r.dir, name), samples, arm)
		if err != nil {
			return err
		}
		for _, o := range observations {
			if o.State != manifest.Completed {
				return fmt.Errorf("%s did not complete a push: %s", name, o.Reason)
			}
		}
		r.ratio(name+"_vs_worktree", peer, ours)
		r.figure(name+"_ms_per_push", ours.per(pushes).wall.Seconds()*1000)
	}
	return nil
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
func eachWorktree(ctx context.Context, scratch string, samples []sample, visit func(dir string, push manifest.Case) error) error {
	dir := filepath.Join(scratch, "worktree")
	for _, s := range samples {
		for _, push := range s.pushes {
			if _, err := runGit(ctx, s.dir, "", "worktree", "add", "--quiet", "--detach", dir, string(push.Head.Commit)); err != nil {
				return err
			}
			if err := visit(dir, push); err != nil {
				return err
			}
			if _, err := runGit(ctx, s.dir, "", "worktree", "remove", "--force", dir); err != nil {
				return err
			}
		}
	}
	return nil
}

// replayAll times a whole job, from checking the arm's identity to the last durable record in a directory store.
func replayAll(ctx context.Context, storeDir string, samples []sample, arm *replay.Arm) (timing, map[manifest.GitID]manifest.Observation, error) {
	backend, err := store.Dir(storeDir)
	if err != nil {
		return timing{}, nil, err
	}
	s, err := store.Open(ctx, backend, store.Options{})
	if err != nil {
		return timing{}, nil, err
	}
	defer s.Close()
	job, commits, err := newJob(ctx, s, samples, arm)
	if err != nil {
		return timing{}, nil, err
	}
	took, err := timed(func() error { return replay.Run(ctx, job) })
	if err != nil {
		return timing{}, nil, err
	}
	collected, err := replay.Collect(ctx, job)
	if err != nil {
		return timing{}, nil, err
	}
	if !collected.Closed {
		return timing{}, nil, fmt.Errorf("%d pushes were not replayed", collected.Deferred)
	}
	observations := map[manifest.GitID]manifest.Observation{}
	for _, ref := range collected.Observations {
		o, err := store.Get(ctx, s, ref)
		if err != nil {
			return timing{}, nil, err
		}
		observations[commits[o.Case]] = o
	}
	return took, observations, nil
}

func newJob(ctx context.Context, s *store.Store, samples []sample, arm *replay.Arm) (replay.Job, map[store.Ref[manifest.Case]]manifest.GitID, error) {
	job := replay.Job{
		Store: s, Run: digest.Digest("sha256:" + strings.Repeat("0", 64)), Arm: arm, Policy: replay.DefaultPolicy(), Workers: 1,
		Locate: func(_ context.Context, id manifest.RepositoryID) (string, error) { return string(id), nil },
	}
	batch, commits := s.Batch(), map[store.Ref[manifest.Case]]manifest.GitID{}
	for _, sample := range samples {
		for _, push := range sample.pushes {
			ref, err := store.Add(batch, push)
			if err != nil {
				return job, nil, err
			}
			job.Cases, commits[ref] = append(job.Cases, ref), push.Head.Commit
		}
	}
	identity, err := arm.Identify(ctx)
	if err != nil {
		return job, nil, err
	}
	if job.Identity, err = store.Add(batch, identity); err != nil {
		return job, nil, err
	}
	return job, commits, batch.Commit(ctx)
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
