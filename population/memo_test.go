package population_test

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/manifest"
)

func TestAFixAddedOrRemovedLeavesOtherRepositoriesUnread(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	fixIn := func(name string) manifest.Advisory {
		repo := w.repository(name)
		w.features(repo, 4)
		return traversal(name, name, repo.Commit("Fix", files{"app.py": confined}))
	}
	bank, shop, zoo := fixIn("bank"), fixIn("shop"), fixIn("zoo")
	first := w.draft(bank, shop)
	w.check(os.RemoveAll(w.mirrorOf("bank")))
	w.check(os.RemoveAll(w.mirrorOf("shop")))
	for want, advisories := range map[int][]manifest.Advisory{1: {bank}, 3: {bank, shop, zoo}} {
		got, kept := w.draft(advisories...), min(want, 2)
		if len(got.Positives) != want || len(got.Ordinary) != 2*want {
			t.Fatalf("%d pushes, and %v", len(got.Ordinary), fates(got))
		}
		if !cmp.Equal(got.Positives[:kept], first.Positives[:kept]) || !cmp.Equal(got.Ordinary[:2*kept], first.Ordinary[:2*kept]) {
			t.Errorf("with %d advisories, the earlier cases changed", want)
		}
	}
}

func TestAnAdvisoryAboutAnUnknownNameStillKeepsItsCommitOutOfAStoredDraw(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	repo := w.repository("shop")
	w.features(repo, 6)
	advisories := []manifest.Advisory{traversal("A", "shop", repo.Commit("Fix", files{"app.py": confined}))}
	var named []git.ID
	// The second round names the pushes that took the place of the first, and does so briefly.
	for _, length := range []int{40, 5} {
		for id := range drawnCommits(w.draft(advisories...)) {
			named, advisories = append(named, id), append(advisories, traversal(string(id), "unknown", id[:length]))
		}
	}
	got := drawnCommits(w.draft(advisories...))
	for _, id := range named {
		if got[id] {
			t.Errorf("%s was drawn", id)
		}
	}
	if w.forget(); len(named) != 4 || len(got) != 2 || !cmp.Equal(got, drawnCommits(w.draft(advisories...))) {
		t.Errorf("with %v named, the draw %v is not that of an empty store", named, got)
	}
}
