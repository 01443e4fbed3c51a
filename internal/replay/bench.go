package replay

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/assaybench/assay/internal/replay/workspace"
	"github.com/assaybench/assay/manifest"
)

// A scan is one run of an arm over a scene.
type scan struct {
	Report
	// failure is set if the run as a whole cannot be used.
	failure
	read  map[string]bool
	reads manifest.ReadEvidence
	// unwatched says why the reads are only reported.
	unwatched      error
	stdout, stderr []byte
}

// trustReport falls back on the arm's own word for what it read.
func (b *bench) trustReport(s *scan, unwatched error) {
	s.reads, s.unwatched = manifest.ReadsReported, unwatched
	for _, path := range s.Read {
		s.read[b.relative(path)] = true
	}
	for _, finding := range s.Findings {
		s.read[b.relative(finding.Path)] = true
		for _, place := range finding.Also {
			s.read[b.relative(place.Path)] = true
		}
	}
}

// A bench is the place where one worker runs the arm.
type bench struct {
	*rig
	dir        string
	head, base *workspace.Dir
	watcher    workspace.Watcher
	// objects holds the file in .git that has each changed file's content, if there is a repository.
	objects map[string]string
	// cached is the repository that the prepare step's cache is for.
	cached manifest.RepositoryID
}

func (r *rig) newBench() *bench {
	b := &bench{rig: r}
	b.relocate()
	return b
}

// relocate moves to a new directory, for when something may still be writing in the old one.
func (b *bench) relocate() {
	b.dir = filepath.Join(b.scratch.Path, fmt.Sprintf("w%04d", b.benches.Add(1)))
	wary := b.sandbox != nil
	b.head, b.base = workspace.NewDir(b.path("head"), wary), workspace.NewDir(b.path("base"), wary)
}

func (b *bench) close() {
	b.watcher.Close()
	for _, dir := range []string{b.dir, b.depsDir(), b.cacheDir(scene{}), b.cacheDir(scene{repository: b.cached})} {
		_ = workspace.RemoveAll(dir) // Closing the scratch directory reports what stays.
	}
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

// lay puts a scene's trees on disk, and removes all else that earlier runs left.
func (b *bench) lay(ctx context.Context, s scene) error {
	if s.laid {
		return nil
	}
	withBase := slices.Contains(b.spec.Inputs, BaseTree)
	if os.Chmod(b.dir, 0o700) != nil {
		if err := os.MkdirAll(b.dir, 0o700); err != nil {
			return err
		}
	}
	entries, err := os.ReadDir(b.dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); name != "head" && (name != "base" || !withBase) {
			if err := workspace.RemoveAll(b.path(name)); err != nil {
				return err
			}
		}
	}
	if withBase {
		if err := b.base.MoveTo(ctx, s.base); err != nil {
			return err
		}
	}
	return b.head.MoveTo(ctx, s.head)
}

// watch begins to watch for reads of the change, or returns why it cannot.
func (b *bench) watch(s scene, more ...string) error {
	if b.blind {
		return errReadsReported
	}
	for _, path := range s.changed {
		more = append(more, filepath.Join(b.head.Path(), path))
	}
	return b.watcher.Watch(slices.AppendSeq(more, maps.Values(b.objects)))
}

// reads ends the watch, and returns the changed files that were read. An arm that read the diff, or had git read a file, has read the change.
func (b *bench) reads(s scene) map[string]bool {
	seen, read := b.watcher.Reads(), map[string]bool{}
	for _, path := range s.changed {
		if seen[filepath.Join(b.head.Path(), path)] || seen[b.objects[path]] || seen[b.path(diffFile)] {
			read[path] = true
		}
	}
	return read
}

// scan runs the arm once. An error is the fault of this machine, not of the arm or the repository.
func (b *bench) scan(ctx context.Context, s scene) (scan, error) {
	run := b.runCommand
	if b.fn != nil {
		run = b.runFunc
	}
	result, err := run(ctx, s)
	if errors.Is(err, workspace.ErrUnusable) {
		return scan{failure: broken("%v", err).because(inSource)}, nil
	}
	if err != nil {
		return scan{}, err
	}
	result.Cost, result.Unparsed = max(result.Cost, 0), max(result.Unparsed, 0)
	b.spent.Add(int64(result.Cost))
	for _, stage := range b.identity.Stages {
		if !result.failed() && !slices.Contains(result.Stages, stage) {
			result.failure = broken("the required stage %q did not run", stage)
		}
	}
	if result.cause == inFormat {
		result.reason = b.scrub.starts.Replace(result.reason)
	}
	result.reason = b.tidy(result.reason)
	return result, b.stillSame()
}
