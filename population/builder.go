package population

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// A Builder makes populations. Its methods may be called concurrently.
type Builder struct {
	// Store keeps results and progress. If it is a sealing view, it must also unseal.
	Store   *store.Store
	Mirrors Mirrors
	Parser  Parser
	// Workers is how many repositories are read at once. Zero means one per core.
	Workers int
	// Progress, if set, is told how many repositories a step has finished. Calls within a step do not overlap.
	Progress func(step string, done, total int)
	// Waiting, if set, is told of each repository that a step begins to clone or read, and done is called when it has.
	Waiting func(repository string) (done func())
}

// DefaultDrawPolicy returns the policy for drafts. An admission needs a seed that is kept private.
func DefaultDrawPolicy() manifest.DrawPolicy {
	return manifest.DrawPolicy{Seed: "assay", OrdinaryPerPositive: 20, MaxFiles: 20, MaxLines: 1000, MaxPositivesPerRepository: 5}
}

func checkPolicy(policy manifest.DrawPolicy) error {
	if policy.NoOrdinary {
		policy.OrdinaryPerPositive = 1
	}
	if min(policy.OrdinaryPerPositive, policy.MaxFiles, policy.MaxLines, policy.MaxPositivesPerRepository) < 1 {
		return errors.New("the draw policy's ordinary_per_positive, max_files, max_lines and max_positives_per_repository must each be 1 or more")
	}
	return nil
}

func (b *Builder) check() error {
	if b.Store == nil || b.Parser == nil {
		return errors.New("a population.Builder needs a Store and a Parser")
	}
	return b.Mirrors.check()
}

// inParallel calls work with each number below total, and stops at the first error.
func (b *Builder) inParallel(ctx context.Context, step string, total int, work func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(context.WithValue(ctx, waitingKey{}, b.Waiting))
	group.SetLimit(runtime.GOMAXPROCS(0))
	if b.Workers > 0 {
		group.SetLimit(b.Workers)
	}
	var mu sync.Mutex
	done := 0
	advance := func(by int) {
		mu.Lock()
		defer mu.Unlock()
		if done += by; b.Progress != nil {
			b.Progress(step, done, total)
		}
	}
	advance(0)
	for i := range total {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := work(ctx, i); err != nil {
				return err
			}
			advance(1)
			return nil
		})
	}
	return group.Wait()
}

// Patch returns the difference between a case's base and head as a unified diff, for people to read.
func (b *Builder) Patch(ctx context.Context, repository manifest.Repository, c manifest.Case) (string, error) {
	if c.Base.Commit != c.Head.Commit || len(c.Base.Edits) > 0 && len(c.Head.Edits) > 0 {
		return "", errors.New("the case is not one commit with and without some edits")
	}
	local := &localCopy{mirrors: b.Mirrors, repository: repository}
	defer local.close()
	repo, err := local.open(ctx)
	if err != nil {
		return "", err
	}
	commit, err := repo.Commit(ctx, git.ID(c.Base.Commit))
	if err != nil {
		return "", fmt.Errorf("%s: %w", repository.ID, err)
	}
	var changes []git.Change
	for _, edit := range slices.Concat(c.Base.Edits, c.Head.Edits) {
		change := git.Change{Path: string(edit.Path), New: git.Version{Mode: git.Mode(edit.Mode), ID: git.ID(edit.Blob)}}
		entry, err := repo.Lookup(ctx, commit.Tree, change.Path)
		if err != nil {
			return "", fmt.Errorf("%s: %w", repository.ID, err)
		}
		if entry.Mode != git.ModeTree {
			change.Old = git.Version{Mode: entry.Mode, ID: entry.ID}
		}
		if len(c.Base.Edits) > 0 {
			change.Old, change.New = change.New, change.Old
		}
		changes = append(changes, change)
	}
	return unifiedDiff(ctx, repo, changes)
}
