package git_test

import (
	"os"
	"testing"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/testing/gittest"
)

func TestOpenRepositoriesShareADirectoryUntilTheLastCloses(t *testing.T) {
	one, other, temporary := gittest.New(t), gittest.New(t), t.TempDir()
	commit := other.Commit("First", nil)
	t.Setenv("TMPDIR", temporary)
	first, last := must(git.Open(t.Context(), one.Dir)), must(git.Open(t.Context(), other.Dir))
	if made := must(os.ReadDir(temporary)); len(made) != 1 {
		t.Errorf("two repositories made %v", made)
	}
	_, _ = first.Close(), first.Close()
	if _, err := last.Commit(t.Context(), commit); err != nil {
		t.Error(err)
	}
	if err := last.Close(); err != nil || len(must(os.ReadDir(temporary))) != 0 {
		t.Errorf("the directory stays: %v", err)
	}
}
