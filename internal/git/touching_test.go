package git_test

import (
	"slices"
	"testing"

	"github.com/assaybench/assay/internal/testing/gittest"
)

func TestFilesFollowedTogetherHaveTheCommitsThatTheyHaveAlone(t *testing.T) {
	repo := gittest.New(t)
	root := repo.Commit("Start", gittest.Files{"a.py": "1", "dir/b.py": "1", ":odd\nname": "1"})
	repo.Branch("side", root)
	side := repo.Commit("On the side", gittest.Files{"dir/b.py": "2"})
	repo.Switch("main")
	repo.Commit("Nothing", nil)
	repo.Commit("Change", gittest.Files{"a.py": "2", ":odd\nname": "2", "other.py": "1"})
	tip := repo.Merge("Merge", side, gittest.Files{"dir/b.py": "2"})
	opened, files := repo.Open(), []string{"a.py", "dir/b.py", ":odd\nname"}
	together, err := opened.TouchingEach(t.Context(), tip, files)
	if err != nil || len(together) != len(files) {
		t.Fatal(together, err)
	}
	for _, file := range files {
		if alone, err := opened.Touching(t.Context(), tip, file); err != nil || len(alone) != 2 || !slices.Equal(together[file], alone) {
			t.Errorf("%q: %v together, and %v alone: %v", file, together[file], alone, err)
		}
	}
}
