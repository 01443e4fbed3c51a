package git_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/testing/gittest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestReadsObjectsInBothFormats(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			ctx := t.Context()
			made := gittest.NewAt(t, t.TempDir(), "--object-format="+format)
			first := made.Commit("First", gittest.Files{"a/b": "one\n", "same": "same\n"})
			second := made.Commit("Second\n\nBody", gittest.Files{
				"a/b": gittest.Removed, "a": gittest.Symlink("same"), "caf\xe9/run": gittest.Executable("two\n"), "sub": gittest.Submodule(first),
			})
			repo := made.Open()
			if head := must(repo.Resolve(ctx, "HEAD")); head != second {
				t.Fatalf("HEAD is %s, want %s", head, second)
			}
			commit := must(repo.Commit(ctx, second))
			if !cmp.Equal(commit.Parents, []git.ID{first}) || commit.Message != "Second\n\nBody" || commit.Time.Unix() != 1_600_007_200 {
				t.Errorf("commit is %+v", commit)
			}
			modes := map[string][2]git.Mode{}
			for _, change := range must(repo.Diff(ctx, must(repo.Commit(ctx, first)).Tree, commit.Tree)) {
				modes[change.Path] = [2]git.Mode{change.Old.Mode, change.New.Mode}
			}
			want := map[string][2]git.Mode{
				"a": {0, git.ModeSymlink}, "a/b": {git.ModeFile, 0}, "caf\xe9/run": {0, git.ModeExecutable}, "sub": {0, git.ModeSubmodule},
			}
			if diff := cmp.Diff(want, modes); diff != "" {
				t.Error(diff)
			}
			file := must(repo.Lookup(ctx, commit.Tree, "caf\xe9/run"))
			if _, err := repo.SmallBlob(ctx, file.ID, 3); !errors.Is(err, git.ErrTooLarge) {
				t.Errorf("a blob over the limit gave %v", err)
			}
			if _, err := repo.Blob(ctx, git.ID(strings.Repeat("1", len(first)))); !errors.Is(err, git.ErrMissing) {
				t.Errorf("an absent blob gave %v", err)
			}
			if got := string(must(repo.Blob(ctx, file.ID))); got != "two\n" {
				t.Errorf("blob is %q", got)
			}
			if diff := cmp.Diff(map[git.ID][]git.ID{first: {}, second: {first}}, must(repo.Ancestry(ctx, second))); diff != "" {
				t.Error(diff)
			}
			if diff := cmp.Diff([]git.ID{first}, must(repo.Touching(ctx, second, "same"))); diff != "" {
				t.Error(diff)
			}
		})
	}
}
