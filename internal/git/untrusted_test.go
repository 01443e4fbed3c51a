package git_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/testing/gittest"
)

func write(t *testing.T, path, content string) {
	t.Helper()
	_ = os.Remove(path) // Git makes objects read-only.
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700)); err != nil {
		t.Fatal(err)
	}
}

func loose(repo *gittest.Repo, id string) string {
	return filepath.Join(repo.Dir, "objects", id[:2], id[2:])
}

func TestNoSettingSteersAResultOrRunsAProgram(t *testing.T) {
	ctx := t.Context()
	made := gittest.New(t)
	ids := made.Commits(gittest.Change{Files: gittest.Files{"a": "one"}}, gittest.Change{Files: gittest.Files{"a": "two"}}, gittest.Change{Files: gittest.Files{"b": "lost"}})
	one, two, lost := made.Git("rev-parse", "HEAD~2:a"), made.Git("rev-parse", "HEAD:a"), made.Git("rev-parse", "HEAD:b")
	made.Git("replace", two, one)
	made.Git("branch", string(ids[2][:8]), string(ids[0]))
	write(t, filepath.Join(made.Dir, "info", "grafts"), string(ids[2])+"\n")
	write(t, filepath.Join(made.Dir, "info", "attributes"), "* diff=x filter=x\n")
	if err := os.Remove(loose(made, lost)); err != nil {
		t.Fatal(err)
	}

	home := t.TempDir()
	program, marker := filepath.Join(home, "program"), filepath.Join(home, "ran")
	write(t, program, "#!/bin/sh\ntouch '"+marker+"'\n")
	settings := strings.ReplaceAll(`[core]
repositoryFormatVersion = 1
fsmonitor = RUN
pager = RUN
alternateRefsCommand = RUN
[extensions]
partialClone = origin
[remote "origin"]
promisor = true
url = ext::RUN
[protocol]
allow = always
[diff "x"]
textconv = RUN
[filter "x"]
smudge = RUN
`, "RUN", program)
	write(t, filepath.Join(made.Dir, "config"), settings)
	write(t, filepath.Join(made.Dir, "refs", "heads", "broken"), lost+"\n")
	write(t, filepath.Join(home, ".gitconfig"), "[not a valid file")
	for name, value := range map[string]string{"HOME": home, "GIT_DIR": home, "GIT_OBJECT_DIRECTORY": home, "GIT_CONFIG_COUNT": "x", "GIT_TRACE": marker} {
		t.Setenv(name, value)
	}

	repo := made.Open()
	if got := string(must(repo.Blob(ctx, git.ID(two)))); got != "two" {
		t.Errorf("a replaced blob reads as %q", got)
	}
	if got := must(repo.Ancestry(ctx, must(repo.Resolve(ctx, "HEAD")))); len(got) != 3 {
		t.Errorf("a grafted history is %v", got)
	}
	if got := must(repo.ResolveID(ctx, string(ids[2][:8]))); got != ids[2] {
		t.Errorf("a branch took the place of a commit id: %s", got)
	}
	if _, err := repo.Blob(ctx, git.ID(lost)); !errors.Is(err, git.ErrMissing) {
		t.Errorf("a promised blob gave %v", err)
	}
	if _, err := repo.Resolve(ctx, "broken"); !errors.Is(err, git.ErrMissing) {
		t.Errorf("a promised commit gave %v", err)
	}
	if _, err := os.Stat(marker); err == nil {
		t.Error("a setting ran a program")
	}
}

func TestRevisionsNeverBecomeOptions(t *testing.T) {
	made := gittest.New(t)
	first := made.Commit("First", gittest.Files{"a": "one"})
	second := made.Commit("Second", nil)
	made.Git("tag", "--annotate", "--message=Release", "v1", string(first))
	repo := made.Open()
	got := map[string]git.ID{}
	want := map[string]git.ID{"main": second, "HEAD~1": first, "v1": first, strings.ToUpper(string(second[:7])) + "^": first}
	for revision := range want {
		got[revision] = must(repo.Resolve(t.Context(), revision))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	for _, revision := range []string{"", "--all", "-h", ":/First", "HEAD:a", "HEAD~9", "HEAD^{tree}", "main\nmain", made.Git("rev-parse", "HEAD:a")} {
		if id, err := repo.Resolve(t.Context(), revision); !errors.Is(err, git.ErrMissing) {
			t.Errorf("%q gave %q, %v", revision, id, err)
		}
	}
	if _, err := repo.Commit(t.Context(), second+"\n"+second); !errors.Is(err, git.ErrMissing) {
		t.Errorf("two ids in one gave %v", err)
	}
}

func TestADamagedObjectIsRefused(t *testing.T) {
	made := gittest.New(t)
	made.Commit("First", gittest.Files{"a": "one", "b": "two", "c": strings.Repeat("three ", 100)})
	one, two, three := made.Git("rev-parse", "HEAD:a"), made.Git("rev-parse", "HEAD:b"), made.Git("rev-parse", "HEAD:c")
	write(t, loose(made, two), string(must(os.ReadFile(loose(made, one)))))
	whole := must(os.ReadFile(loose(made, three)))
	write(t, loose(made, three), string(whole[:len(whole)-6]))
	repo := made.Open()
	for _, id := range []string{two, three, made.Git("rev-parse", "HEAD")} {
		if _, err := repo.Blob(t.Context(), git.ID(id)); !errors.Is(err, git.ErrCorrupt) {
			t.Errorf("%s gave %v", id, err)
		}
	}
	if got := string(must(repo.Blob(t.Context(), git.ID(one)))); got != "one" {
		t.Errorf("the next read gave %q", got)
	}
}

func TestOpensALinkedWorkTreeButNoDirectoryWithin(t *testing.T) {
	made := gittest.New(t)
	first := made.Commit("First", gittest.Files{"dir/a": "one"})
	made.Commit("Second", nil)
	work := filepath.Join(t.TempDir(), "work")
	made.Git("worktree", "add", "--quiet", "--detach", work, string(first))
	repo := must(git.Open(t.Context(), work))
	defer repo.Close()
	if got := must(repo.Resolve(t.Context(), "HEAD")); got != first {
		t.Errorf("HEAD is %s, want %s", got, first)
	}
	if _, err := git.Open(t.Context(), filepath.Join(work, "dir")); !errors.Is(err, git.ErrNotRepository) {
		t.Errorf("got %v", err)
	}
}
