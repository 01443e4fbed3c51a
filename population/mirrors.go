package population

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/manifest"
)

// ErrUnavailable reports that a repository is neither among the mirrors nor could be cloned.
var ErrUnavailable = errors.New("repository unavailable")

// Mirrors says where repositories are kept.
type Mirrors struct {
	// Dir holds repositories, bare or not, as owner/name, owner/name.git or owner+name,
	// or as the only directory in one of those. Case is ignored, and the host may come
	// first. When Dir is set, nothing is cloned.
	Dir string
	// Cache is where repositories are cloned to when Dir is not set.
	Cache string
}

// Locate returns the git directory of a repository, under its name or a former one.
func (m Mirrors) Locate(ctx context.Context, repository manifest.Repository) (gitDir string, err error) {
	if err := m.check(); err != nil {
		return "", err
	}
	names := append([]manifest.RepositoryID{repository.ID}, repository.FormerNames...)
	for _, name := range names {
		if !wellFormed(name) {
			return "", fmt.Errorf("%q is not of the form host/owner/name: %w", name, ErrUnavailable)
		}
		if dir := m.find(name); dir != "" {
			return dir, nil
		}
	}
	if !m.mayClone(repository.ID) {
		return "", fmt.Errorf("%s has no mirror, and will not be cloned: %w", repository.ID, ErrUnavailable)
	}
	// A former name is never cloned: someone else may have taken it since.
	dir := m.cached(repository.ID)
	if err := git.Clone(ctx, cloneURL(repository.ID), dir); err != nil {
		return "", fmt.Errorf("cloning %s: %w: %w", repository.ID, ErrUnavailable, err)
	}
	return git.Dir(dir)
}

func (m Mirrors) check() error {
	if m.Dir == "" && m.Cache == "" {
		return errors.New("no directory of mirrors and no cache to clone into was given")
	}
	if m.Dir != "" {
		if _, err := os.ReadDir(m.Dir); err != nil {
			return fmt.Errorf("reading the directory of mirrors: %w", err)
		}
	}
	return nil
}

func (m Mirrors) mayClone(id manifest.RepositoryID) bool { return m.Dir == "" && !isSynthetic(id) }

func (m Mirrors) cached(id manifest.RepositoryID) string {
	return filepath.Join(m.Cache, filepath.FromSlash(string(id))+".git")
}

func cloneURL(id manifest.RepositoryID) string { return "https://" + string(id) }

func isSynthetic(id manifest.RepositoryID) bool {
	host, _, _ := strings.Cut(string(id), "/")
	return strings.HasSuffix(host, ".invalid")
}

// wellFormed reports whether an identity is safe to use as a path and in an address.
func wellFormed(id manifest.RepositoryID) bool {
	parts := strings.Split(string(id), "/")
	return len(parts) >= 2 && !slices.ContainsFunc(parts, func(part string) bool {
		return part == "" || part == "." || part == ".." || strings.ContainsAny(part, "\\@?#\x00\n")
	})
}

// find returns the git directory that holds a repository, or "".
func (m Mirrors) find(id manifest.RepositoryID) string {
	if m.Dir == "" {
		dir, _ := git.Dir(m.cached(id))
		return dir
	}
	withHost := strings.Split(string(id), "/")
	for _, parts := range [][]string{withHost, withHost[1:]} {
		for _, layout := range [][]string{parts, {strings.Join(parts, "+")}} {
			for _, dir := range matchingDirs(m.Dir, layout) {
				if found := repositoryIn(dir); found != "" {
					return found
				}
			}
		}
	}
	return ""
}

// matchingDirs returns the paths under root that spell parts in any case, with or without ".git" at the end.
func matchingDirs(root string, parts []string) []string {
	if len(parts) == 0 {
		return []string{root}
	}
	var found []string
	entries, _ := os.ReadDir(root) // What cannot be listed holds no mirror.
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), parts[0]) || len(parts) == 1 && strings.EqualFold(entry.Name(), parts[0]+".git") {
			found = append(found, matchingDirs(filepath.Join(root, entry.Name()), parts[1:])...)
		}
	}
	return found
}

// repositoryIn returns the git directory of dir, or of the only repository directly in it, or "".
func repositoryIn(dir string) string {
	if found, err := git.Dir(dir); err == nil {
		return found
	}
	var found []string
	entries, _ := os.ReadDir(dir) // What cannot be listed holds no mirror.
	for _, entry := range entries {
		if inner, err := git.Dir(filepath.Join(dir, entry.Name())); err == nil {
			found = append(found, inner)
		}
	}
	if len(found) != 1 {
		return ""
	}
	return found[0]
}
