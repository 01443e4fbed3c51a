package proof

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/assaybench/assay/internal/git"
)

// A few git objects can describe a tree that fills any disk.
const (
	maxEntries   = 500_000
	maxDepth     = 100
	maxTreeBytes = 4 << 30
)

// A scratch is the disposable directory of one run of one command.
type scratch struct{ root string }

func newScratch() (scratch, error) {
	root, err := os.MkdirTemp("", "assay-")
	if err != nil {
		return scratch{}, err
	}
	s := scratch{root}
	for _, dir := range []string{s.checkout(), s.outside(), s.temp()} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			s.remove()
			return scratch{}, err
		}
	}
	return s, nil
}

// watched holds the checkout and all that a path leading out of it should reach.
func (s scratch) watched() string  { return filepath.Join(s.root, "work") }
func (s scratch) checkout() string { return filepath.Join(s.watched(), "checkout") }
func (s scratch) outside() string  { return filepath.Join(s.watched(), "outside") }
func (s scratch) temp() string     { return filepath.Join(s.root, "tmp") }

// remove does its best, even where a command has left read-only directories.
func (s scratch) remove() {
	if os.RemoveAll(s.root) == nil {
		return
	}
	_ = filepath.WalkDir(s.root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(s.root)
}

// checkOut writes a commit's files, with no history and nothing to name the commit.
func (s scratch) checkOut(ctx context.Context, repo *git.Repo, id git.ID) error {
	commit, err := repo.Commit(ctx, id)
	if err != nil {
		return fmt.Errorf("reading commit %s: %w", id, err)
	}
	root, err := os.OpenRoot(s.checkout())
	if err != nil {
		return err
	}
	defer root.Close()
	writer := treeWriter{repo: repo, root: root}
	if err := writer.tree(ctx, commit.Tree, ".", 0); err != nil {
		return fmt.Errorf("checking out %s: %w", id, err)
	}
	return nil
}

type treeWriter struct {
	repo    *git.Repo
	root    *os.Root
	entries int
	bytes   int64
}

func (w *treeWriter) tree(ctx context.Context, id git.ID, dir string, depth int) error {
	entries, err := w.repo.Tree(ctx, id)
	if err != nil {
		return err
	}
	if w.entries += len(entries); w.entries > maxEntries || depth > maxDepth {
		return fmt.Errorf("the tree has more than %d entries or %d levels", maxEntries, maxDepth)
	}
	for _, entry := range entries {
		if !filepath.IsLocal(entry.Name) || entry.Name != filepath.Base(entry.Name) || strings.EqualFold(entry.Name, ".git") {
			return fmt.Errorf("the tree holds the unsafe name %q", entry.Name)
		}
		if err := w.entry(ctx, entry, filepath.Join(dir, entry.Name), depth); err != nil {
			return err
		}
	}
	return nil
}

// entry never replaces or follows what is there, so a repeated name is an error.
func (w *treeWriter) entry(ctx context.Context, entry git.TreeEntry, path string, depth int) error {
	switch entry.Mode {
	case git.ModeSubmodule:
		return w.root.Mkdir(path, 0o755)
	case git.ModeTree:
		if err := w.root.Mkdir(path, 0o755); err != nil {
			return err
		}
		return w.tree(ctx, entry.ID, path, depth+1)
	case git.ModeSymlink:
		target, err := w.repo.SmallBlob(ctx, entry.ID, 4096)
		if err != nil {
			return err
		}
		return w.root.Symlink(string(target), path)
	default:
		return w.file(ctx, entry, path)
	}
}

func (w *treeWriter) file(ctx context.Context, entry git.TreeEntry, path string) error {
	content, err := w.repo.SmallBlob(ctx, entry.ID, maxTreeBytes-w.bytes)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	w.bytes += int64(len(content))
	file, err := w.root.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.FileMode(entry.Mode).Perm())
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
