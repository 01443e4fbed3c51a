// Package browse reads a repository as it stood at one commit, for a reviewer:
// its directories, its files with their functions, and the lines that hold some text.
package browse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
)

// A Library is where a reviewer's repositories are.
type Library struct {
	Mirrors population.Mirrors
	Parser  population.Parser
	// Repositories give the former names under which a mirror may be kept.
	Repositories []manifest.Repository
}

// Local returns the library less its leave to clone.
func (l Library) Local() Library {
	l.Mirrors.Dir = cmp.Or(l.Mirrors.Dir, l.Mirrors.Cache)
	return l
}

func (l Library) repository(ctx context.Context, id manifest.RepositoryID) (*git.Repo, error) {
	dir, err := l.Mirrors.Locate(ctx, manifest.Population{Repositories: l.Repositories}.Repository(id))
	if err != nil {
		return nil, fmt.Errorf("%w; clone it to DIR/%s, and pass --mirrors DIR", err, id)
	}
	return git.Open(ctx, dir)
}

// Commits reads some commits of a repository, in the order given.
func (l Library) Commits(ctx context.Context, id manifest.RepositoryID, ids ...manifest.GitID) ([]git.Commit, error) {
	repo, err := l.repository(ctx, id)
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	commits := make([]git.Commit, len(ids))
	for i, commit := range ids {
		if commits[i], err = repo.Commit(ctx, git.ID(commit)); err != nil {
			return nil, err
		}
	}
	return commits, nil
}

// A Snapshot is one tree of a repository.
type Snapshot struct {
	repo   *git.Repo
	root   git.ID
	edits  map[string]git.Version
	parser population.Parser
}

// Open returns a snapshot, which the caller must close.
func (l Library) Open(ctx context.Context, id manifest.RepositoryID, tree manifest.Tree) (*Snapshot, error) {
	repo, err := l.repository(ctx, id)
	if err != nil {
		return nil, err
	}
	commit, err := repo.Commit(ctx, git.ID(tree.Commit))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w; fetch it into your clone", id, err), repo.Close())
	}
	s := &Snapshot{repo: repo, root: commit.Tree, edits: map[string]git.Version{}, parser: l.Parser}
	for _, edit := range tree.Edits {
		s.edits[string(edit.Path)] = git.Version{Mode: git.Mode(edit.Mode), ID: git.ID(edit.Blob)}
	}
	return s, nil
}

// Close ends the snapshot's git processes.
func (s *Snapshot) Close() error { return s.repo.Close() }

// versions returns what each path holds, but for directories.
func (s *Snapshot) versions(ctx context.Context) (map[string]git.Version, error) {
	changes, err := s.repo.Diff(ctx, "", s.root)
	versions := make(map[string]git.Version, len(changes))
	for _, change := range changes {
		versions[change.Path] = change.New
	}
	maps.Copy(versions, s.edits)
	maps.DeleteFunc(versions, func(_ string, version git.Version) bool { return version.Mode == 0 })
	return versions, err
}

// List returns the paths directly in a directory, which is "" or ends in a slash.
// Directories come first, and end in a slash too.
func (s *Snapshot) List(ctx context.Context, dir string) ([]string, error) {
	versions, err := s.versions(ctx)
	var dirs, files []string
	for _, path := range slices.Sorted(maps.Keys(versions)) {
		rest, inside := strings.CutPrefix(path, dir)
		if name, _, deeper := strings.Cut(rest, "/"); inside && deeper {
			dirs = append(dirs, dir+name+"/")
		} else if inside {
			files = append(files, path)
		}
	}
	return append(slices.Compact(dirs), files...), err
}
