package population

import (
	"context"
	"slices"

	"github.com/assaybench/assay/internal/git"
)

// A touchIndex knows which first-parent commits change each fixed file. Without
// one, a repository with many fixes would have its history walked for each.
type touchIndex struct {
	history *history
	byPath  map[string][]git.ID
}

// indexTouches returns an empty index if the fixes' files are few, or the copy lacks a part of the past that they may not need.
func indexTouches(ctx context.Context, repo *git.Repo, h *history, fixes []chosenFix) (touchIndex, error) {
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
		return touchIndex{}, nil
	}
	byPath, err := repo.TouchingEach(ctx, h.commits[len(h.commits)-1], paths)
	if asObstacle(err) != nil {
		return touchIndex{}, nil //nolint:nilerr // Each fix then asks for itself, and only those that meet the obstacle are left out.
	}
	return touchIndex{h, byPath}, err
}

// touching is [git.Repo.Touching].
func (x touchIndex) touching(ctx context.Context, repo *git.Repo, from git.ID, path string) ([]git.ID, error) {
	if commits, known := x.byPath[path]; known {
		place := x.history.placeOf(from)
		if _, onLine := slices.BinarySearch(x.history.mainline, place); onLine {
			return filter(commits, func(id git.ID) bool { return x.history.placeOf(id) <= place }), nil
		}
	}
	return repo.Touching(ctx, from, path)
}
