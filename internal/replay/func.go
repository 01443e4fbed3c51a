package replay

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/assaybench/assay/internal/replay/format"
	"github.com/assaybench/assay/internal/replay/workspace"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// A Func is a detector written in Go.
type Func struct {
	// Spec gives Name, Version, Ecosystems, Rules, Stages, FileByFile, Model, and
	// Env, which here names variables whose values must never be stored.
	Spec Spec
	// Configuration is whatever else decides the detector's answers.
	Configuration []byte
	Canary        *Canary
	Detect        func(context.Context, *View) (Report, error)
}

// FromFunc returns an arm that runs in this process.
func FromFunc(fn Func) *Arm { return &Arm{spec: fn.Spec, canary: fn.Canary, fn: &fn} }

// A Report is what an arm says about one workspace.
type Report = format.Report

// A View is what a Go arm sees of one case. It is safe for concurrent use.
type View struct {
	Head, Base fs.FS
	Changed    []string
	Ecosystem  scoring.Ecosystem

	ctx   context.Context
	scene scene

	mu   sync.Mutex
	read map[string]bool
	// bench is nil once the arm's time is over.
	bench     *bench
	onDisk    bool
	unwatched error
}

// Diff returns the unified diff of the push. Asking for it counts as reading the change.
func (v *View) Diff() (string, error) {
	text, err := workspace.Diff(v.ctx, v.scene.base, v.scene.head)
	if err != nil {
		return "", err
	}
	v.saw(v.scene.changed...)
	return string(text), nil
}

// Dir writes the head tree to disk, if it is not there yet, and returns its path.
func (v *View) Dir() (string, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.bench == nil {
		return "", errors.New("this workspace is no longer in use")
	}
	if !v.onDisk {
		if err := v.bench.lay(v.ctx, v.scene); err != nil {
			return "", err
		}
		v.onDisk, v.unwatched = true, v.bench.watch(v.scene)
	}
	return v.bench.head.Path(), nil
}

func (v *View) saw(paths ...string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, path := range paths {
		v.read[path] = true
	}
}

// runFunc calls a Go arm. One that ignores its deadline is left behind with a view that no longer reaches the bench.
func (b *bench) runFunc(ctx context.Context, s scene) (scan, error) {
	limit := time.Duration(b.policy.TimeoutSeconds) * time.Second
	timed, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	view := &View{Changed: slices.Clone(s.changed), Ecosystem: s.ecosystem, ctx: timed, scene: s, read: map[string]bool{}, bench: b}
	view.Head = s.head.FS(timed, func(path string) { view.saw(path) })
	view.Base = s.base.FS(timed, func(string) {})

	done := make(chan scan, 1)
	go detect(timed, b.fn.Detect, view, done)
	var result scan
	abandoned := false
	select {
	case result = <-done:
	case <-timed.Done():
		abandoned = true
	}
	if timed.Err() != nil {
		result.failure = failure{state: manifest.TimedOut, reason: fmt.Sprintf("no answer within %s", limit)}
	}

	view.mu.Lock()
	defer view.mu.Unlock()
	view.bench = nil
	result.read, result.reads = maps.Clone(view.read), manifest.ReadsObserved
	if view.onDisk && view.unwatched == nil {
		maps.Copy(result.read, b.reads(s))
	} else if view.onDisk {
		b.trustReport(&result, view.unwatched)
	}
	if abandoned && view.onDisk {
		b.relocate()
	}
	return result, ctx.Err()
}

func detect(ctx context.Context, fn func(context.Context, *View) (Report, error), view *View, done chan<- scan) {
	result := scan{failure: broken("the detector ended its goroutine without returning")}
	defer func() {
		if value := recover(); value != nil {
			result = scan{failure: broken("the detector panicked: %v", value), stderr: debug.Stack()}
		}
		done <- result
	}()
	report, err := fn(ctx, view)
	result = scan{Report: report}
	if errors.Is(err, ErrModel) {
		result.failure = failure{state: manifest.ModelFailure, reason: err.Error()}
	} else if err != nil {
		result.failure = broken("%v", err)
	}
}
