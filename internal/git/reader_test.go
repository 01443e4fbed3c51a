package git_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/testing/gittest"
)

// edited commits versions of a file, each with some lines changed or moved, and returns them by commit.
func edited(made *gittest.Repo, versions, length int) map[git.ID]string {
	random := rand.New(rand.NewPCG(1, 1))
	lines := make([]string, length)
	var changes []gittest.Change
	for version := range versions {
		for i := range lines {
			if version == 0 || random.IntN(50) == 0 {
				lines[i] = fmt.Sprintf("value = compute(%x)\n", random.Uint64())
			}
		}
		cut := random.IntN(length)
		lines = slices.Concat(lines[cut:], lines[:cut])
		changes = append(changes, gittest.Change{Files: gittest.Files{"dir/a": strings.Join(lines, "")}})
	}
	texts := map[git.ID]string{}
	for i, id := range made.Commits(changes...) {
		texts[id] = changes[i].Files["dir/a"]
	}
	return texts
}

func textAt(t *testing.T, repo *git.Repo, id git.ID) (string, error) {
	commit, err := repo.Commit(t.Context(), id)
	if err != nil {
		return "", err
	}
	entry, err := repo.Lookup(t.Context(), commit.Tree, "dir/a")
	if err != nil {
		return "", err
	}
	content, err := repo.Blob(t.Context(), entry.ID)
	return string(content), err
}

func packFile(made *gittest.Repo, extension string) string {
	return must(filepath.Glob(filepath.Join(made.Dir, "objects", "pack", "*"+extension)))[0]
}

func TestEachBlobGoesOnPastThoseThatCannotBeRead(t *testing.T) {
	made := gittest.New(t)
	files := gittest.Files{"empty": "", "large": strings.Repeat("large ", 50_000)}
	for i := range 200 {
		files[fmt.Sprint(i)] = strings.Repeat(fmt.Sprint(i, " "), 500)
	}
	commit := made.Commit("First", files)
	repo := made.Open()
	cut := git.ID(made.GitInput(strings.Repeat("cut ", 100), "hash-object", "-w", "--stdin"))
	whole := must(os.ReadFile(loose(made, string(cut))))
	write(t, loose(made, string(cut)), string(whole[:len(whole)-6]))
	faults := map[git.ID]error{commit: git.ErrCorrupt, cut: git.ErrCorrupt, "no id": git.ErrMissing}
	texts := map[git.ID]string{}
	var ids []git.ID
	for _, entry := range must(repo.Tree(t.Context(), must(repo.Commit(t.Context(), commit)).Tree)) {
		if ids = append(ids, entry.ID); entry.Name == "large" {
			faults[entry.ID] = git.ErrTooLarge
		} else {
			texts[entry.ID] = files[entry.Name]
		}
	}
	ids = slices.Concat(ids[:7], []git.ID{commit, "no id"}, ids[7:100], []git.ID{cut}, ids[100:], ids[:1])

	var visited []git.ID
	repo.EachBlob(t.Context(), ids, 10_000, func(id git.ID, content []byte, err error) bool {
		if !errors.Is(err, faults[id]) || string(content) != texts[id] {
			t.Errorf("%s gave %d bytes and %v, want %d and %v", id, len(content), err, len(texts[id]), faults[id])
		}
		visited = append(visited, id)
		return true
	})
	if !slices.Equal(visited, ids) {
		t.Errorf("visited %d of %d, or out of order", len(visited), len(ids))
	}

	visits := 0
	repo.EachBlob(t.Context(), ids, 10_000, func(git.ID, []byte, error) bool { visits++; return false })
	if got := string(must(repo.Blob(t.Context(), ids[3]))); visits != 1 || got != texts[ids[3]] {
		t.Errorf("after stopping: %d visits, and the next read gave %.20q", visits, got)
	}
}

func TestReadersDoNotDisturbEachOther(t *testing.T) {
	made := gittest.New(t)
	content := strings.Repeat("0123456789", 100_000)
	made.Commit("First", gittest.Files{"a": content})
	id, repo := git.ID(made.Git("rev-parse", "HEAD:a")), made.Open()
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			repo.EachBlob(ctx, []git.ID{id, id, id}, 1<<20, func(_ git.ID, _ []byte, err error) bool {
				if cancel(); err != nil && !errors.Is(err, context.Canceled) {
					t.Errorf("a cancelled read gave %v", err)
				}
				return true
			})
			if _, err := repo.Blob(ctx, id); !errors.Is(err, context.Canceled) {
				t.Errorf("a read after cancelling gave %v", err)
			}
			if got, err := repo.Blob(t.Context(), id); err != nil || string(got) != content {
				t.Errorf("read %d bytes, %v", len(got), err)
			}
		})
	}
	readers.Wait()
}

func TestOpenRemovesWhatAKilledProcessLeft(t *testing.T) {
	if dir := os.Getenv("OPEN_AND_DIE"); dir != "" {
		must(git.Open(t.Context(), dir))
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}
	if dir := os.Getenv("OPEN_AND_CLOSE"); dir != "" {
		_ = must(git.Open(t.Context(), dir)).Close()
		return
	}
	made, temporary := gittest.New(t), t.TempDir()
	commit := made.Commit("First", nil)
	t.Setenv("TMPDIR", temporary)
	living := made.Open()
	victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), "OPEN_AND_DIE="+made.Dir)
	if err := victim.Run(); len(must(os.ReadDir(temporary))) != 2 {
		t.Fatalf("the killed process left nothing to remove: %v", err)
	}
	next := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	next.Env = append(os.Environ(), "OPEN_AND_CLOSE="+made.Dir)
	if err := next.Run(); err != nil {
		t.Fatal(err)
	}
	if left := must(os.ReadDir(temporary)); len(left) != 1 {
		t.Errorf("one repository is open, and %v are left", left)
	}
	if _, err := living.Commit(t.Context(), commit); err != nil {
		t.Errorf("the repository that was open gave %v", err)
	}
}

func TestADamagedPackNeverGivesWrongContent(t *testing.T) {
	made := gittest.New(t)
	texts := edited(made, 4, 30)
	// Without compression the damage reaches the instructions of deltas.
	made.Git("-c", "pack.compression=0", "repack", "-a", "-d", "-F", "-q")
	random, refused := rand.New(rand.NewPCG(2, 2)), 0
	for _, path := range []string{packFile(made, ".pack"), packFile(made, ".idx")} {
		sound := must(os.ReadFile(path))
		for range 15 {
			damaged := slices.Clone(sound)
			for range 3 {
				damaged[len(damaged)-1-random.IntN(min(len(damaged), 2000))] = byte(random.Uint32())
			}
			write(t, path, string(damaged[:len(damaged)-random.IntN(2)*random.IntN(200)]))
			repo := must(git.Open(t.Context(), made.Dir))
			for id, want := range texts {
				if got, err := textAt(t, repo, id); err != nil {
					refused++
					break
				} else if got != want {
					t.Errorf("read %q, want %q", got, want)
				}
			}
			_ = repo.Close()
		}
		write(t, path, string(sound))
	}
	if refused == 0 {
		t.Error("no damage was met")
	}
}

func TestABlobReadOverAnotherIsTheSameAsOneReadAfresh(t *testing.T) {
	made := gittest.New(t)
	files := gittest.Files{"empty": "", "short": "a\n", "long": strings.Repeat("b\n", 50_000), "longer": strings.Repeat("c\n", 60_000)}
	tip := made.Commit("Start", files)
	repo := made.Open()
	tree := must(repo.Commit(t.Context(), tip)).Tree
	var buffer []byte
	for _, name := range []string{"short", "long", "short", "longer", "empty", "long", "short"} {
		id := must(repo.Lookup(t.Context(), tree, name)).ID
		if buffer = must(repo.SmallBlobOver(t.Context(), id, 1<<20, buffer)); string(buffer) != files[name] {
			t.Errorf("%s was read as %d other bytes", name, len(buffer))
		}
	}
}

func TestWhatIsReadAheadNeedsGitNoMore(t *testing.T) {
	made := gittest.New(t)
	made.Commit("First", gittest.Files{"a/b/c.py": "old\n", "same/d.py": "same\n"})
	id := made.Commit("Second", gittest.Files{"a/b/c.py": "new\n", "long.py": strings.Repeat("pass\n", 1<<14)})
	plain, ctx := made.Open(), t.Context()
	commit := must(plain.Commit(ctx, id))
	from := must(plain.Commit(ctx, commit.Parents[0])).Tree
	want := must(plain.Diff(ctx, from, commit.Tree))

	repo := must(git.Open(ctx, made.Dir))
	repo.ReadDiffsAhead(ctx, []git.ID{id, commit.Parents[0], git.ID(strings.Repeat("1", len(id)))})
	repo.ReadDiffsAhead(ctx, []git.ID{id})
	repo.ReadFilesAhead(ctx, []git.ID{want[0].New.ID})
	repo.ReadFilesAhead(ctx, []git.ID{want[1].New.ID})
	if long, err := repo.SmallBlob(ctx, want[1].New.ID, 1<<20); err != nil || len(long) != 5<<14 {
		t.Errorf("the long file has %d bytes: %v", len(long), err)
	}
	_ = repo.Close()
	t.Setenv("PATH", "")
	if got, err := repo.Diff(ctx, from, commit.Tree); err != nil || !slices.Equal(got, want) {
		t.Errorf("the diff is %v: %v", got, err)
	}
	if got, err := repo.SmallBlob(ctx, want[0].New.ID, 100); string(got) != "new\n" {
		t.Errorf("the file is %q: %v", got, err)
	}
}
