package population_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/manifest"
)

// The first fix to be followed back leaves the others its lists of commits, its renames and the versions that it read.
func TestFixesInOneFileRuleOutTogetherWhatTheyDoAlone(t *testing.T) {
	t.Parallel()
	w, random := newWorld(t), rand.New(rand.NewPCG(5, 6))
	repo, path := w.repository("shop"), "first.py"
	names, values := []string{"load", "save", "drop", "size"}, []int{0, 0, 0, 0}
	text := func() (text string) {
		for i, name := range names {
			text += fmt.Sprintf("def %s(name):\n    log('this is the function numbered %d', name)\n    return open(name, %d)\n", name, i, values[i])
		}
		return text
	}
	repo.Commit("Add", files{path: text()})
	var advisories []manifest.Advisory
	for step := 1; step <= 90; step++ {
		changed, i := files{}, random.IntN(len(names))
		switch {
		case step%30 == 0:
			i = len(advisories)
		case step%10 == 5 && step < 30:
			changed[path], path = gittest.Removed, fmt.Sprintf("moved%d.py", step)
		case step%7 == 0:
			names[i] = fmt.Sprint("renamed", step)
		}
		values[i] = step
		changed[path] = text()
		if id := repo.Commit("Change", changed); step%30 == 0 {
			advisories = append(advisories, traversal(fmt.Sprint("A", step), "shop", id))
		}
	}
	w.policy.OrdinaryPerPositive = 100
	var want map[git.ID]bool
	for _, advisory := range advisories {
		alone := drawnCommits(w.draft(advisory))
		if want == nil {
			want = alone
		}
		maps.DeleteFunc(want, func(id git.ID, _ bool) bool { return !alone[id] })
	}
	if len(want) < 20 || len(want) > 70 {
		t.Fatalf("%d commits are eligible, which shows little", len(want))
	}
	// Fixes are followed in the order of their ids.
	for _, order := range [][3]int{{0, 1, 2}, {2, 1, 0}, {1, 0, 2}} {
		for i, place := range order {
			advisories[i].ID = fmt.Sprint("A", place)
		}
		if diff := cmp.Diff(want, drawnCommits(w.draft(advisories...))); diff != "" {
			t.Errorf("in the order %v (-alone +together):\n%s", order, diff)
		}
	}
}
