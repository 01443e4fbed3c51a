package replay

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/assaybench/assay/internal/process"
	"github.com/assaybench/assay/internal/replay/workspace"
)

// Both lie beside the bench's directory, in which a detector can write.
func (b *bench) depsDir() string { return b.dir + "-deps" }

// cacheDir is kept while the bench stays with one repository. A canary has its own, so as not to evict that.
func (b *bench) cacheDir(s scene) string {
	if s.repository == "" {
		return b.dir + "-canary-cache"
	}
	return b.dir + "-cache"
}

// prepareCommand returns the arm's prepare step, and makes the directories that it fills.
func (b *bench) prepareCommand(s scene) (process.Command, error) {
	deps, cache := b.depsDir(), b.cacheDir(s)
	err := workspace.RemoveAll(deps)
	if s.repository != "" && s.repository != b.cached {
		err, b.cached = cmp.Or(err, workspace.RemoveAll(cache)), s.repository
	}
	own := append(b.ownPlaces(), "{cache}", cache)
	step, home := b.spec.Prepare, b.path(homeDir)
	return process.Command{
		Args: expand(b.preparer.Path, b.prepareArgs, s.changed, b.placeholders(own)),
		Env:  slices.Concat(b.environment(home, own), b.setup.PrepareEnv, variables(step.Settings, step.Env, own), []string{"ASSAY_DEPS=" + deps, "ASSAY_CACHE=" + cache}),
		Dir:  b.head.Path(), Temp: home, Write: []string{deps, cache}, Sandbox: b.prepareSandbox, Limits: b.limits(),
	}, cmp.Or(err, os.Mkdir(deps, 0o700), os.MkdirAll(cache, 0o700), os.MkdirAll(home, 0o700))
}

// runPrepare fetches a scene's dependencies. What it writes in the workspace goes when that is laid out for the detector.
func (b *bench) runPrepare(ctx context.Context, s scene) (scan, error) {
	if err := b.lay(ctx, s); err != nil {
		return scan{}, err
	}
	command, err := b.prepareCommand(s)
	if err = cmp.Or(err, b.writeTexts()); err != nil {
		return scan{}, err
	}
	ran, err := process.Run(ctx, command)
	result := scan{stderr: slices.Concat(ran.Stdout, ran.Stderr)}
	if ran.Err() != nil {
		result.failure = broken("its prepare step failed: %v", ran.Err())
		result.state = cmp.Or(states[ran.Ending], result.state)
	}
	if err != nil || b.sandbox != nil {
		return result, err
	}
	// With no sandbox, permissions are all that keeps the detector from writing there.
	return result, filepath.WalkDir(b.depsDir(), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return os.Chmod(path, info.Mode()&^0o222)
	})
}
