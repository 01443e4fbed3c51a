package population

import (
	"context"
	"slices"

	"github.com/assaybench/assay/internal/git"
)

// A touchIndex knows which first-parent commits change a file. Without
// one, a repository with many fixes would have its history walked for each.
type touchIndex struct {
	history *history
	byPath  map[string]touches
}

// touches are the commits that change a file, newest first, among those up to a place in history.
type touches struct {
	commits []git.ID
	until   int
}

// indexTouches returns an empty index if the fixes' files are few, or the copy lacks a part of the past that they may not need.
func indexTouches(ctx context.Context, repo *git.Repo, h *history, fixes []chosenFix) (touchIndex, error) {
	x, tip := touchIndex{h, map[string]touches{}}, len(h.commits)-1
	// In a short history, starting git costs more than the walk.
	const fewestWorthIt, commitsPerStart = 12, 50
	var paths []string
	for _, fix := range fixes {
		var own []string
		for _, label := range fix.Labels {
			for _, site := range label.Sites {
				own = append(own, site.Path)
			}
		}
		paths = append(paths, sortedSet(own)...)
	}
	if len(paths) < min(fewestWorthIt, 2+len(h.mainline)/commitsPerStart) {
		return x, nil
	}
	byPath, err := repo.TouchingEach(ctx, h.commits[tip], paths)
	if asObstacle(err) != nil {
		return x, nil //nolint:nilerr // Each fix then asks for itself, and only those that meet the obstacle are left out.
	}
	for path, commits := range byPath {
		x.byPath[path] = touches{commits, tip}
	}
	return x, err
}

// touching is [git.Repo.Touching].
func (x touchIndex) touching(ctx context.Context, repo *git.Repo, from git.ID, path string) ([]git.ID, error) {
	place := x.history.placeOf(from)
	if _, onLine := slices.BinarySearch(x.history.mainline, place); !onLine {
		return repo.Touching(ctx, from, path)
	}
	known, asked := x.byPath[path]
	if !asked || known.until < place {
		// A file that a second fix asks about may have more, so that walk is made to serve them all.
		if known.until = place; asked {
			known.until = len(x.history.commits) - 1
		}
		var err error
		if known.commits, err = repo.Touching(ctx, x.history.commits[known.until], path); err != nil {
			return repo.Touching(ctx, from, path)
		}
		x.byPath[path] = known
	}
	return filter(known.commits, func(id git.ID) bool { return x.history.placeOf(id) <= place }), nil
}
