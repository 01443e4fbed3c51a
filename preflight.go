package assay

import (
	"context"
	"fmt"
	"slices"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/internal/custody"
	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/internal/process"
	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// preflight returns the digest of the source tree that passed the guard. Its errors name nothing held out.
func (r *Run) preflight(ctx context.Context, known census.Census, source string) (digest.Digest, error) {
	tree, err := r.guard(ctx, custody.UnderEveryName(known, r.baseline.Population.Repositories), source)
	if err != nil {
		return "", err
	}
	if err := r.checkMirrors(ctx); err != nil {
		return "", fmt.Errorf("%w; nothing was spent", err)
	}
	for i := range r.plan.arms {
		if err := replay.Probe(ctx, r.engine.job(r.plan, i)); err != nil {
			return "", fmt.Errorf("%w; nothing was spent", err)
		}
	}
	r.probed = true
	return tree, nil
}

// guard scans the source tree, and whatever else of the user's own the arms name.
func (r *Run) guard(ctx context.Context, heldOut []manifest.Repository, source string) (digest.Digest, error) {
	report, err := census.Guard(ctx, source, heldOut, r.plan.exceptions)
	if err != nil {
		return "", err
	}
	if len(report.Mentions) > 0 {
		return "", ledger.Refuse("the detector's source names a held-out repository in %d places; a key holder can list them with assay custody guard", len(report.Mentions))
	}
	for _, arm := range r.plan.arms {
		for _, path := range slices.DeleteFunc(arm.OwnPaths(), func(path string) bool { return within(source, path) }) {
			own, err := census.Guard(ctx, path, heldOut, census.Exceptions{})
			if err != nil {
				return "", err
			}
			if len(own.Mentions) > 0 {
				return "", ledger.Refuse("a file of the arm %s, outside the source tree, names a held-out repository; a key holder can find it with assay custody guard", arm.Name())
			}
		}
	}
	return report.Tree, nil
}

// within reports whether path exists and is dir or lies under it, once links are followed.
func within(dir, path string) bool {
	dir, path = process.Resolve(dir), process.Resolve(path)
	return dir != "" && path != "" && process.Within(path, dir)
}

// checkMirrors checks that the mirrors have the commits and changed files of every case.
// A shallow or stale one would fail its cases, and an admission never gets them back.
func (r *Run) checkMirrors(ctx context.Context) error {
	cases := map[manifest.RepositoryID][]manifest.Case{}
	seen := map[store.Ref[manifest.Case]]bool{}
	for _, arm := range r.baseline.Arms {
		for _, ref := range r.baseline.Cases(arm) {
			if seen[ref] {
				continue
			}
			seen[ref] = true
			c, err := store.Get(ctx, r.reader, ref)
			if err != nil {
				return err
			}
			cases[c.Repository] = append(cases[c.Repository], c)
		}
	}
	for id, own := range cases {
		dir, err := r.engine.config.Mirrors.Locate(ctx, r.baseline.Population.Repository(id))
		if err == nil {
			err = readChanges(ctx, dir, own)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			return fmt.Errorf("%w: a held-out repository is not at hand, or is shallow, partial or out of date; use the mirrors that it was frozen with", ErrInstrument)
		}
	}
	return nil
}

func readChanges(ctx context.Context, dir string, cases []manifest.Case) error {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return err
	}
	defer repo.Close()
	for _, c := range cases {
		commit, err := repo.Commit(ctx, git.ID(c.Head.Commit))
		if err != nil {
			return err
		}
		for _, change := range c.Changes {
			entry, err := repo.Lookup(ctx, commit.Tree, change.Path)
			if i := slices.IndexFunc(c.Head.Edits, func(edit manifest.Edit) bool { return string(edit.Path) == change.Path }); i >= 0 {
				entry.ID = git.ID(c.Head.Edits[i].Blob)
			}
			if err == nil && entry.ID != "" {
				_, err = repo.Blob(ctx, entry.ID)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
