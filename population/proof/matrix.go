package proof

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/process"
	"github.com/assaybench/assay/manifest"
)

const outsidePlaceholder = "{outside}"

type matrix struct {
	repo    *git.Repo
	commit  git.ID
	timeout time.Duration
}

// run tries one patch on one row, in a checkout that nothing else has used.
func (m matrix) run(ctx context.Context, patch []byte, row manifest.MatrixRow) (manifest.Behaviour, error) {
	s, err := newScratch()
	if err != nil {
		return manifest.Behaviour{}, err
	}
	defer s.remove()
	placeholders := strings.NewReplacer(outsidePlaceholder, s.outside())
	if err := s.checkOut(ctx, m.repo, m.commit); err != nil {
		return manifest.Behaviour{}, err
	}
	if err := s.apply(ctx, patch); err != nil {
		return manifest.Behaviour{}, err
	}
	if err := s.link(row.Symlinks, placeholders); err != nil {
		return manifest.Behaviour{}, err
	}

	before, err := snapshot(s.watched())
	if err != nil {
		return manifest.Behaviour{}, err
	}
	ending, err := s.run(ctx, process.Command{Args: expand(row.Command, placeholders), Stdout: io.Discard, Limits: process.Limits{Timeout: m.timeout}})
	if err != nil {
		return manifest.Behaviour{}, err
	}
	after, err := snapshot(s.watched())
	if err != nil {
		return manifest.Behaviour{}, err
	}
	target := watchedPath(row.Writes)
	written, exists := after[target]
	return manifest.Behaviour{Ending: ending, Wrote: exists && written != before[target], Touched: !maps.Equal(before, after)}, nil
}

// watchedPath turns a path of a plan into one that starts from the watched directory.
func watchedPath(path string) string {
	if rest, ok := strings.CutPrefix(path, outsidePlaceholder); ok {
		return filepath.Join("outside", rest)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join("checkout", path)
}

// apply patches the checkout and gives it an index, since a program may ask git what is tracked.
func (s scratch) apply(ctx context.Context, patch []byte) error {
	for _, args := range [][]string{
		{"init", "--quiet", "--template="},
		{"apply", "--whitespace=nowarn", "-"},
		{"add", "--all", "--force"},
	} {
		ran, err := process.Run(ctx, process.Command{
			Args: append([]string{"git"}, args...), Dir: s.checkout(), Stdin: bytes.NewReader(patch),
			Env: append(s.environment(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1"),
		})
		if err := cmp.Or(err, ran.Err()); err != nil {
			return fmt.Errorf("the patch cannot be applied to the plan's commit: git %s: %w: %s", args[0], err, bytes.TrimSpace(ran.Stderr))
		}
	}
	return nil
}

func (s scratch) link(symlinks map[string]string, placeholders *strings.Replacer) error {
	root, err := os.OpenRoot(s.checkout())
	if err != nil {
		return err
	}
	defer root.Close()
	for name, target := range symlinks {
		if err := errors.Join(root.MkdirAll(filepath.Dir(name), 0o755), root.Symlink(placeholders.Replace(target), name)); err != nil {
			return err
		}
	}
	return nil
}

// A fileState changes when a file is written, even with the bytes it already had.
type fileState struct {
	mode     fs.FileMode
	modified int64
	content  string
}

func snapshot(dir string) (map[string]fileState, error) {
	states := map[string]fileState{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name, err := filepath.Rel(dir, path)
		if err != nil {
			return err
		}
		states[name], err = stateOf(path, entry)
		return err
	})
	return states, err
}

func stateOf(path string, entry fs.DirEntry) (fileState, error) {
	info, err := entry.Info()
	if err != nil {
		return fileState{}, err
	}
	state := fileState{mode: info.Mode(), modified: info.ModTime().UnixNano()}
	if !info.Mode().IsRegular() {
		return state, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return fileState{}, err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	state.content = string(hash.Sum(nil))
	return state, err
}
