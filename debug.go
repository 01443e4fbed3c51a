package assay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/assaybench/assay/internal/attempts"
	"github.com/assaybench/assay/internal/evaluate"
	"github.com/assaybench/assay/internal/process"
	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// Output writes the raw output that is still kept of the attempts behind a result.
// It is the tools' own text, unescaped, and may quote the cases.
func (e *Engine) Output(ctx context.Context, w io.Writer, result *Result) error {
	return e.CaseOutput(ctx, w, result, store.Ref[manifest.Case]{})
}

// CaseOutput is [Engine.Output] for the runs on one case, from [Result.Case]. The zero case is all of them.
func (e *Engine) CaseOutput(ctx context.Context, w io.Writer, result *Result, c store.Ref[manifest.Case]) error {
	baseline, err := e.baseline(ctx, result)
	if err != nil {
		return err
	}
	for i, arm := range baseline.Arms {
		job, err := baseline.Job(i)
		if err != nil {
			return err
		}
		if !c.IsZero() {
			if !slices.Contains(job.Cases, c) {
				continue
			}
			job.Cases = []store.Ref[manifest.Case]{c}
		}
		if err := job.WriteLogs(ctx, w, arm.Name, result.caseNames()); err != nil {
			return err
		}
	}
	return nil
}

// Rerun runs an arm on one of a result's cases, alone and under the result's settings, and writes what
// the tool printed, as [Engine.Output] does. The arm may be any, such as the result's after an edit.
// Nothing is stored, so no score changes.
func (e *Engine) Rerun(ctx context.Context, w io.Writer, result *Result, c store.Ref[manifest.Case], arm Arm) (manifest.Observation, error) {
	if arm.replay == nil {
		_, err := arm.Identify(ctx)
		return manifest.Observation{}, err
	}
	job, err := e.jobOn(ctx, result, c, arm)
	if err != nil {
		return manifest.Observation{}, err
	}
	return replay.Once(ctx, job, c, result.caseNames(), w)
}

// jobOn returns the job of any arm, or none, on a case of a result. It holds no key, so it opens nothing held out.
func (e *Engine) jobOn(ctx context.Context, result *Result, c store.Ref[manifest.Case], arm Arm) (replay.Job, error) {
	if result.caseNames()[c] == "" {
		return replay.Job{}, fmt.Errorf("%s is not a case of the result %s", c, result.Digest)
	}
	push, err := store.Get(ctx, e.store, c)
	if err != nil {
		return replay.Job{}, err
	}
	if arm.replay != nil {
		if result.Registration.Rules == 0 {
			arm.replay = arm.replay.UnderRules1()
		}
		identity, err := arm.Identify(ctx)
		if err != nil {
			return replay.Job{}, err
		}
		if !identity.Reads(push.Ecosystem) {
			return replay.Job{}, fmt.Errorf("this case is in %s, which %s does not read", push.Ecosystem, identity.Name)
		}
		if ref, err := store.RefOf(e.store, identity); err == nil && !slices.Contains(result.Registration.Arms, ref) {
			e.config.Warn(fmt.Errorf("%s, as it is now, is not an arm of this result, so it may answer differently", identity.Name))
		}
	}
	return replay.Job{
		Job: attempts.Job{Store: e.store, Policy: result.Registration.Replay},
		Arm: arm.replay, NeedBase: evaluate.NeedsBase(result.Registration), Presentation: result.Registration.Presentation,
		Hide: e.private(), Warn: e.config.Warn,
		Locate: func(ctx context.Context, id manifest.RepositoryID) (string, error) {
			return e.locateFor(ctx, result.Registration, result.Population, id)
		},
	}, nil
}

// CheckoutOptions say where a case is written. Each place must be new, or an empty directory.
type CheckoutOptions struct {
	// Head is the directory for the head tree.
	Head string
	// Base, a directory, and Diff, a file, are optional.
	Base, Diff string
	// Arm is optional. With it the workspace is the one that this arm gets.
	Arm Arm
}

// An Invocation is how an arm's program is started on a checkout. A replay adds a sandbox and an empty HOME.
type Invocation struct {
	Dir  string   `json:"dir"`
	Args []string `json:"args"`
	// Env is its environment, as NAME=VALUE, but for the variables that Secrets names and that come from yours.
	Env     []string `json:"env"`
	Secrets []string `json:"secrets,omitempty"`
	// Prepare, if the arm has such a step, is the command to run in Dir first. Checkout does not run it.
	Prepare []string `json:"prepare,omitempty"`
}

// Checkout writes one of a result's cases to disk, as an arm is shown it, and returns how the arm would be
// started there. That is nil if there is no arm, or it is written in Go. Any other file that the
// command names is left in a new temporary directory.
func (e *Engine) Checkout(ctx context.Context, result *Result, c store.Ref[manifest.Case], options CheckoutOptions) (*Invocation, error) {
	if options.Head == "" {
		return nil, errors.New("name a directory for the head tree")
	}
	job, err := e.jobOn(ctx, result, c, options.Arm)
	if err != nil {
		return nil, err
	}
	to := replay.Places{Head: options.Head, Base: options.Base, Diff: options.Diff}
	var taken []string
	for _, place := range []*string{&to.Head, &to.Base, &to.Diff} {
		if *place == "" {
			continue
		}
		if *place, err = vacant(*place, place != &to.Diff); err != nil {
			return nil, err
		}
		for _, other := range taken {
			if process.Within(*place, other) || process.Within(other, *place) {
				return nil, fmt.Errorf("%s and %s overlap; give the head, the base and the diff each a place of its own", other, *place)
			}
		}
		taken = append(taken, *place)
	}
	for _, place := range taken {
		if err := os.MkdirAll(filepath.Dir(place), 0o755); err != nil {
			return nil, err
		}
	}
	command, err := replay.Checkout(ctx, job, c, to)
	if err != nil || command.Args == nil {
		return nil, err
	}
	return (*Invocation)(&command), nil
}

// vacant returns the absolute path of a place where nothing can be lost, with links followed.
func vacant(path string, mayBeEmptyDir bool) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if _, err := os.Lstat(absolute); errors.Is(err, fs.ErrNotExist) {
		existing := filepath.Dir(absolute)
		for process.Resolve(existing) == "" {
			existing = filepath.Dir(existing)
		}
		return filepath.Join(process.Resolve(existing), absolute[len(existing):]), nil
	} else if err != nil {
		return "", err
	}
	if entries, err := os.ReadDir(absolute); err != nil || len(entries) > 0 || !mayBeEmptyDir {
		return "", fmt.Errorf("%s exists already; move it away or choose another place", path)
	}
	if absolute = process.Resolve(absolute); absolute == process.Resolve(".") {
		return "", errors.New("a checkout replaces its directory, so it cannot be the current one; name a new directory in it")
	}
	return absolute, nil
}
