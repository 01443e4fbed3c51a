package git_test

import (
	"crypto/sha1" //nolint:gosec // Git names objects with it.
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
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

func TestPackedObjectsAreReadWithoutGit(t *testing.T) {
	for name, test := range map[string]struct {
		format, setting string
		largeOffsets    bool
	}{
		"deltas by offset": {"sha1", "repack.useDeltaBaseOffset=true", false},
		"deltas by id":     {"sha256", "repack.useDeltaBaseOffset=false", false},
		"no compression":   {"sha1", "pack.compression=0", true},
	} {
		t.Run(name, func(t *testing.T) {
			made := gittest.NewAt(t, t.TempDir(), "--object-format="+test.format)
			texts := edited(made, 40, 2500)
			made.Git("-c", test.setting, "repack", "-a", "-d", "-F", "-q")
			if test.largeOffsets {
				_ = os.Remove(packFile(made, ".idx"))
				made.Git("index-pack", "--index-version=2,64", packFile(made, ".pack"))
			}
			if !strings.Contains(made.Git("verify-pack", "--stat-only", packFile(made, ".pack")), "chain length = 4") {
				t.Fatal("the pack has no chain of deltas")
			}
			repo, file := made.Open(), git.ID(made.Git("rev-parse", "HEAD:dir/a"))
			if _, err := repo.SmallBlob(t.Context(), file, 100); !errors.Is(err, git.ErrTooLarge) {
				t.Errorf("a blob over the limit gave %v", err)
			}
			if _, err := repo.Tree(t.Context(), file); !errors.Is(err, git.ErrCorrupt) {
				t.Errorf("a blob read as a tree gave %v", err)
			}
			repo = made.Open()
			t.Setenv("PATH", t.TempDir())
			for id, want := range texts {
				if got, err := textAt(t, repo, id); err != nil || got != want {
					t.Fatalf("read %d bytes, want %d: %v", len(got), len(want), err)
				}
			}
		})
	}
}

func TestEveryObjectOfACrowdedIndexIsFound(t *testing.T) {
	made := gittest.New(t)
	// Ids that share their first byte fill one bucket of the index, as those of a large repository do.
	files, texts := gittest.Files{}, map[git.ID]string{}
	for i := 0; len(files) < 300; i++ {
		text := fmt.Sprint(i)
		if sum := sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(text), text)); sum[0] == 7 && sum[1] < 128 { //nolint:gosec // Git names objects with it.
			files[text], texts[git.ID(fmt.Sprintf("%x", sum))] = text, text
		}
	}
	made.Commit("First", files)
	made.Git("repack", "-a", "-d", "-q")
	repo := made.Open()
	t.Setenv("PATH", t.TempDir())
	for id, want := range texts {
		if got, err := repo.Blob(t.Context(), id); err != nil || string(got) != want {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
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
		for range 30 {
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
