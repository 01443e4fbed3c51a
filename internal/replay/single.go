package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/assaybench/assay/internal/attempts"
	"github.com/assaybench/assay/internal/replay/workspace"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// openCase reads a case, and opens its repository.
func (j Job) openCase(ctx context.Context, c store.Ref[manifest.Case]) (*workspace.Source, *manifest.Case, error) {
	push, err := store.Get(ctx, j.Store, c)
	if err != nil {
		return nil, nil, err
	}
	source, err := j.openRepository(ctx, push.Repository)
	return source, &push, err
}

func (j Job) openRepository(ctx context.Context, id manifest.RepositoryID) (*workspace.Source, error) {
	dir, err := j.Locate(ctx, id)
	if err != nil {
		return nil, err
	}
	return workspace.Open(ctx, dir)
}

// Once runs the job's arm on one case as [Run] would, and writes all that it printed. It stores nothing.
func Once(ctx context.Context, job Job, c store.Ref[manifest.Case], names attempts.CaseNames, out io.Writer) (_ manifest.Observation, err error) {
	source, push, err := job.openCase(ctx, c)
	if err != nil {
		return manifest.Observation{}, err
	}
	defer source.Close()
	job.Policy.RetentionDays = 1 // Any retention has the worker write its log.
	r, err := newRig(ctx, job)
	if err != nil {
		return manifest.Observation{}, err
	}
	defer func() { err = errors.Join(err, r.scratch.Close()) }()
	s, t := &session{Job: job, rig: r}, task{Slot: attempts.Slot{Case: c, Roll: manifest.FirstRoll}, Push: push, Attempt: 1}
	w := &worker{bench: r.newBench(), session: s, logLimit: 1 << 28}
	defer w.close()
	heads, bases := make([]sighting, 1), make([]sighting, 1)
	if err := w.observe(ctx, source, newFileCache(&sync.Map{}), []task{t}, false, heads, bases); err != nil {
		return manifest.Observation{}, err
	}
	entries, err := attempts.ParseLog(w.log)
	if err != nil {
		return manifest.Observation{}, err
	}
	return r.conclude(s.blank(t), heads[0], bases[0]), attempts.WriteEntries(out, entries, r.spec.Name, []store.Ref[manifest.Case]{c}, names)
}

// Places are the absolute paths that a checkout writes. Base and Diff may be empty. Whatever is at one is replaced.
type Places struct{ Head, Base, Diff string }

// An Invocation is a command line, less the sandbox and a private HOME.
type Invocation struct {
	Dir  string
	Args []string
	Env  []string
	// Secrets names the variables that are passed on from the user's environment.
	Secrets []string
	// Prepare is the arm's prepare step, with its variables, as one command.
	Prepare []string
}

// Checkout writes a case to disk. If the job has an arm that is a program, it returns the command that runs that there.
func Checkout(ctx context.Context, job Job, c store.Ref[manifest.Case], to Places) (_ Invocation, err error) {
	source, push, err := job.openCase(ctx, c)
	if err != nil {
		return Invocation{}, err
	}
	defer source.Close()
	s, _, err := job.scenesOf(ctx, source, push)
	if err != nil {
		return Invocation{}, err
	}
	var command Invocation
	if job.Arm != nil && job.Arm.fn == nil {
		command, err = layFor(ctx, job, s, to)
	} else {
		err = workspace.NewDir(to.Head, false).MoveTo(ctx, s.head)
	}
	if err == nil && to.Base != "" {
		err = workspace.NewDir(to.Base, false).MoveTo(ctx, s.base)
	}
	if err != nil || to.Diff == "" {
		return command, err
	}
	diff, err := workspace.Diff(ctx, s.base, s.head)
	if err != nil {
		return Invocation{}, err
	}
	return command, os.WriteFile(to.Diff, diff, 0o600)
}

// layFor prepares a run at the user's places. What else the arm is given goes in a temporary directory that stays.
func layFor(ctx context.Context, job Job, s scene, to Places) (_ Invocation, err error) {
	job.Warn = nil // Nothing is run.
	r, err := newRig(ctx, job)
	if err != nil {
		return Invocation{}, err
	}
	defer func() { err = errors.Join(err, r.scratch.Close()) }()
	dir, err := os.MkdirTemp("", "assay-checkout-")
	if err != nil {
		return Invocation{}, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return Invocation{}, err
	}
	b := &bench{rig: r, dir: filepath.Join(dir, "arm"), head: workspace.NewDir(to.Head, false)}
	b.base = workspace.NewDir(cmp.Or(to.Base, b.path("base")), false)
	command, err := b.furnish(ctx, s)
	if err != nil {
		return Invocation{}, errors.Join(fmt.Errorf("writing the case for %s: %w", r.spec.Name, err), workspace.RemoveAll(dir))
	}
	shown := func(env []string) []string {
		return slices.DeleteFunc(env, func(entry string) bool {
			name, _, _ := strings.Cut(entry, "=")
			return name == "HOME" || slices.Contains(r.spec.secrets(), name)
		})
	}
	invocation := Invocation{Dir: command.Dir, Args: command.Args, Env: shown(command.Env), Secrets: slices.Clone(r.spec.Env)}
	if r.spec.Prepare != nil {
		step, err := b.prepareCommand(s)
		for i, entry := range step.Env {
			if slices.Contains(r.setup.PrepareEnv, entry) { // It comes from the user's own configuration.
				step.Env[i] = login.ReplaceAllString(entry, "//")
			}
		}
		invocation.Prepare = slices.Concat([]string{"env"}, shown(step.Env), step.Args)
		return invocation, err
	}
	if !strings.Contains(strings.Join(slices.Concat(invocation.Args, invocation.Env), " "), dir) {
		_, _, _ = os.Remove(command.Temp), os.Remove(b.dir), os.Remove(dir) // They stay if the workspace needs anything in them.
	}
	return invocation, nil
}
