package population

import (
	"context"
	"slices"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/manifest"
)

// A history numbers the ancestors of a tip so that every commit follows its parents, and
// the commits that a merge brings in lie between the merge and its first parent. Whether a
// first-parent commit contains another commit is then a comparison of two numbers.
type history struct {
	commits []git.ID
	place   map[git.ID]int
	// mainline has the places of the tip's first-parent line, oldest first.
	mainline []int
	roots    []manifest.GitID
}

func readHistory(ctx context.Context, repo *git.Repo, tip git.ID) (*history, error) {
	parents, err := repo.Ancestry(ctx, tip)
	if err != nil {
		return nil, err
	}
	h := &history{place: make(map[git.ID]int, len(parents))}
	unplaced := func(id git.ID) bool { _, placed := h.place[id]; return !placed }
	for stack := []git.ID{tip}; len(stack) > 0; {
		id := stack[len(stack)-1]
		if i := slices.IndexFunc(parents[id], unplaced); i >= 0 {
			stack = append(stack, parents[id][i])
			continue
		}
		stack = stack[:len(stack)-1]
		h.place[id], h.commits = len(h.commits), append(h.commits, id)
		if len(parents[id]) == 0 {
			h.roots = append(h.roots, manifest.GitID(id))
		}
	}
	for line := []git.ID{tip}; len(line) > 0; line = parents[line[0]] {
		h.mainline = append(h.mainline, h.place[line[0]])
	}
	slices.Reverse(h.mainline)
	slices.Sort(h.roots)
	return h, nil
}

// placeOf returns a commit's place. One that the tip does not contain comes after all that it does.
func (h *history) placeOf(id git.ID) int {
	if place, ok := h.place[id]; ok {
		return place
	}
	return len(h.commits)
}

// step returns the position on the first-parent line of the first commit that contains id.
func (h *history) step(id git.ID) int {
	i, _ := slices.BinarySearch(h.mainline, h.placeOf(id))
	return i
}

// broughtIn returns the commits that a first-parent commit merged. It is not the root.
func (h *history) broughtIn(id git.ID) []git.ID {
	return h.commits[h.mainline[h.step(id)-1]+1 : h.place[id]]
}

// lastWithout returns the newest first-parent commit that does not contain id. It is not the root.
func (h *history) lastWithout(id git.ID) git.ID { return h.commits[h.mainline[h.step(id)-1]] }
