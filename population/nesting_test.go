package population_test

import (
	"strings"
	"testing"

	"github.com/assaybench/assay/manifest"
)

func TestAnEndlessChainExcludesOnlyTheCommitsThatHoldIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	repo := w.repository("shop")
	chain := "y = " + strings.Repeat("x+", 15_000) + "x\n"
	// The function that is fixed later is followed back through the chain's revision.
	push := repo.Commit("Add up", files{"app.py": chain})
	repo.Commit("Take back", files{"app.py": twoFunctions})
	w.features(repo, 2)
	sound := traversal("A", "shop", repo.Commit("Fix", files{"app.py": confined}))
	p := w.draft(sound, traversal("B", "shop", repo.Commit("Fix again", files{"app.py": twoFunctions + chain})))
	if got := fates(p); got["A"] != "kept" || got["B"] != manifest.TooLarge || len(p.Ordinary) != 2 || drawnCommits(p)[push] {
		t.Fatalf("%v, with pushes %v", got, drawnCommits(p))
	}
	if detail := p.Excluded[0].Detail; !strings.Contains(detail, `"app.py" nests or chains its syntax more than 10000 deep`) {
		t.Errorf("the reason is %q", detail)
	}
}
