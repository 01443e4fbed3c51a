package workspace_test

import (
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/assaybench/assay/internal/replay/workspace"
	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/manifest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// contents lists every file, and anything that is neither a file nor a directory with files.
func contents(fsys fs.FS) map[string]string {
	found := map[string]string{}
	_ = fs.WalkDir(fsys, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err == nil && entry.Type().IsRegular():
			found[path] = string(must(fs.ReadFile(fsys, path)))
		case err != nil || !entry.IsDir() || path != "." && len(must(fs.ReadDir(fsys, path))) == 0:
			found[path] = "<stray>"
		}
		return nil
	})
	return found
}

// unusual names something under root that has a meddler's mode, or whose modification time is not the root's.
func unusual(root string) (found string) {
	_ = filepath.Walk(root, func(path string, info fs.FileInfo, _ error) error {
		if info.Mode().Perm() == 0o711 || !info.ModTime().Equal(must(os.Stat(root)).ModTime()) {
			found = path
		}
		return nil
	})
	return found
}

// scribble changes a file through a memory map. On tmpfs, reading first keeps the write from changing any time.
func scribble(path string, flags int) {
	file, err := os.OpenFile(path, os.O_RDWR|flags, 0)
	if err != nil {
		return
	}
	defer file.Close()
	if mapped, err := unix.Mmap(int(file.Fd()), 0, 1, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED); err == nil {
		if must(file.Stat()).Size() > 0 && mapped[0] != '!' {
			mapped[0] = '!'
		}
		_ = unix.Munmap(mapped)
	}
}

// scratch is where workspaces really go, which is in memory if there is room.
func scratch(t *testing.T) string {
	s := must(workspace.NewScratch(workspace.ScratchParent(), func(string) {}))
	t.Cleanup(func() { _ = s.Close() })
	return s.Path
}

func TestTimesDoNotShowWhichFilesAMoveWrote(t *testing.T) {
	dir := workspace.NewDir(scratch(t)+"/head", true)
	move := func(text string) (kept unix.Stat_t) {
		err := dir.MoveTo(t.Context(), workspace.Literal(map[string][]byte{"changed": []byte(text), "lib/kept": []byte("same")}))
		if err := errors.Join(err, unix.Stat(dir.Path()+"/lib/kept", &kept)); err != nil {
			t.Fatal(err)
		}
		return kept
	}
	before := move("one")
	must(os.ReadFile(dir.Path() + "/lib/kept"))
	time.Sleep(50 * time.Millisecond) // Some clocks are coarse.
	if after := move("two"); after.Ino != before.Ino || after.Ctim == before.Ctim || after.Atim != before.Atim {
		t.Errorf("a file that was kept went from %+v to %+v", before, after)
	}
}

func TestADirHoldsExactlyItsTreeWhateverHappenedBefore(t *testing.T) {
	outside, parent := t.TempDir(), scratch(t)
	meddlers := []func(path string){
		func(string) {},
		func(path string) { _ = os.RemoveAll(path) },
		func(path string) { _ = os.WriteFile(path+".new", nil, 0o600) },
		func(path string) { _ = os.MkdirAll(path+"/locked/in", 0o700); _ = os.Chmod(path+"/locked", 0) },
		func(path string) { _ = os.RemoveAll(path); _ = os.Symlink(outside, path) },
		func(path string) {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				_ = os.WriteFile(path, []byte(strings.Repeat("!", int(info.Size()))), 0o600)
				_ = os.Chtimes(path, info.ModTime(), info.ModTime())
			}
		},
		func(path string) { _ = os.Chmod(path, 0o711) },
		func(path string) { _ = os.Rename(path, path+".moved"); _ = os.Mkdir(path, 0o700) },
		func(path string) { scribble(path, 0) },
		func(path string) { _, _ = os.ReadFile(path) },
	}
	paths := rapid.SampledFrom([]string{"a", "b", "a/x", "a/y", "b/x/y", "c/x"})
	rapid.Check(t, func(rt *rapid.T) {
		dir := workspace.NewDir(filepath.Join(parent, "head"), rapid.Bool().Draw(rt, "wary"))
		for range 5 {
			tree := workspace.Literal(rapid.MapOf(paths, rapid.SliceOfN(rapid.ByteRange('a', 'b'), 0, 2)).Draw(rt, "files"))
			if err := dir.MoveTo(t.Context(), tree); err != nil {
				rt.Fatal(err)
			}
			if diff := cmp.Diff(contents(tree.FS(t.Context(), func(string) {})), contents(os.DirFS(dir.Path()))); diff != "" {
				rt.Fatal(diff)
			}
			if found := unusual(dir.Path()); found != "" {
				rt.Fatal(found)
			}
			meddlers[rapid.IntRange(0, len(meddlers)-1).Draw(rt, "meddler")](filepath.Join(dir.Path(), paths.Draw(rt, "path")))
		}
	})
	if left := must(os.ReadDir(outside)); len(left) > 0 {
		t.Errorf("wrote outside: %v", left)
	}
}

func treeOf(t *testing.T, repo *gittest.Repo, tree manifest.Tree) (workspace.Tree, error) {
	source := must(workspace.Open(t.Context(), repo.Dir))
	t.Cleanup(func() { _ = source.Close() })
	return source.Tree(t.Context(), tree)
}

// rawTree stores a tree that git itself would refuse to make. Entries are "MODE NAME" and an id, in turn.
func rawTree(repo *gittest.Repo, entries ...string) string {
	var body strings.Builder
	for i := 0; i < len(entries); i += 2 {
		body.WriteString(entries[i] + "\x00" + string(must(hex.DecodeString(entries[i+1]))))
	}
	return repo.GitInput(body.String(), "hash-object", "-w", "-t", "tree", "--literally", "--stdin")
}

func commitOf(repo *gittest.Repo, tree string) manifest.GitID {
	const who = "a <a@example.invalid> 0 +0000\n"
	return manifest.GitID(repo.GitInput("tree "+tree+"\nauthor "+who+"committer "+who+"\nm\n", "hash-object", "-w", "-t", "commit", "--literally", "--stdin"))
}

func TestNothingInARepositoryReachesOutsideTheWorkspace(t *testing.T) {
	repo, parent := gittest.New(t), t.TempDir()
	blob, up := repo.GitInput("text", "hash-object", "-w", "--stdin"), repo.GitInput("..", "hash-object", "-w", "--stdin")
	inner := rawTree(repo, "100644 config", blob)
	commit := commitOf(repo, rawTree(repo,
		"40000 ..", inner, "40000 .GIT", inner, "100644 ../escaped", blob, "120000 link", up, "40000 link", inner,
		"160000 module", blob, "100644 absent.png", strings.Repeat("1", 40), "100755 kept", blob))
	edit := func(path string, mode uint32) manifest.Edit {
		return manifest.Edit{Path: []byte(path), Mode: mode, Blob: manifest.GitID(blob)}
	}
	tree := must(treeOf(t, repo, manifest.Tree{Commit: commit, Edits: []manifest.Edit{
		edit("../edited", 0o100644), edit(parent+"/absolute", 0o100644), edit(".git/hooks/x", 0o100644), edit("edited-link", 0o120000),
	}}))
	if err := workspace.NewDir(parent+"/head", false).MoveTo(t.Context(), tree); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(map[string]string{"head/kept": "text", "head/link/config": "text"}, contents(os.DirFS(parent))); diff != "" {
		t.Error(diff)
	}
}

func TestNoPartOfAWorkspaceIsARepositoryToGit(t *testing.T) {
	git, parent := testenv.Tool(t, "git"), t.TempDir()
	dir, files := workspace.NewDir(parent+"/head", false), map[string][]byte{}
	for _, added := range [][]string{{"HEAD", "linked/HEAD", "plain/HEAD"}, {"refs/x", "objects/x", "linked/commondir"}} {
		for _, path := range added {
			files[path] = []byte("ref: refs/heads/main\n")
		}
		if files["linked/commondir"] != nil {
			files["linked/commondir"] = []byte("..\n")
		}
		if err := dir.MoveTo(t.Context(), workspace.Literal(files)); err != nil {
			t.Fatal(err)
		}
	}
	for _, sub := range []string{".", "linked"} {
		cmd := exec.Command(git, "rev-parse", "--git-dir")
		cmd.Dir, cmd.Env = filepath.Join(dir.Path(), sub), []string{"GIT_CEILING_DIRECTORIES=" + parent}
		if found, err := cmd.Output(); err == nil {
			t.Errorf("in %s, git would obey the configuration in %s", sub, found)
		}
	}
	must(os.Stat(dir.Path() + "/plain/HEAD"))
}

func TestUnusableRevisionsAreRefused(t *testing.T) {
	repo := gittest.New(t)
	bomb := rawTree(repo, "100644 a", repo.GitInput("", "hash-object", "-w", "--stdin"))
	for range 10 {
		bomb = rawTree(repo, "40000 a", bomb, "40000 b", bomb, "40000 c", bomb, "40000 d", bomb)
	}
	for name, id := range map[string]string{"a million files": bomb, "absent source": rawTree(repo, "100644 a.py", strings.Repeat("1", 40))} {
		tree, err := treeOf(t, repo, manifest.Tree{Commit: commitOf(repo, id)})
		if err == nil {
			err = workspace.NewDir(t.TempDir()+"/head", false).MoveTo(t.Context(), tree)
		}
		if !errors.Is(err, workspace.ErrUnusable) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestTheReasonForRefusingARevisionIsAlwaysTheSame(t *testing.T) {
	repo := gittest.New(t)
	lacking := func(name string) string { return rawTree(repo, "100644 "+name, strings.Repeat("1", 40)) }
	commit := commitOf(repo, rawTree(repo, "40000 a", lacking("first.py"), "40000 b", lacking("second.py"), "40000 c", lacking("third.py")))
	tree, dir := must(treeOf(t, repo, manifest.Tree{Commit: commit})), workspace.NewDir(scratch(t)+"/head", false)
	for range 50 {
		if err := dir.MoveTo(t.Context(), tree); err == nil || !strings.Contains(err.Error(), "first.py") {
			t.Fatalf("got %v", err)
		}
	}
}

func TestEditsApplyInAnyOrderAndTheViewIsAFileSystem(t *testing.T) {
	repo := gittest.New(t)
	commit := manifest.GitID(repo.Commit("m", gittest.Files{"file": "old", "dir/x": "old", "gone/x": "old", "same": "old"}))
	blob := manifest.GitID(repo.GitInput("new", "hash-object", "-w", "--stdin"))
	added := []manifest.Edit{{Path: []byte("file/x"), Mode: 0o100644, Blob: blob}, {Path: []byte("dir"), Mode: 0o100644, Blob: blob}}
	removed := []manifest.Edit{{Path: []byte("file")}, {Path: []byte("dir/x")}, {Path: []byte("gone/x")}}
	for _, edits := range [][]manifest.Edit{append(added, removed...), append(removed, added...)} {
		view := must(treeOf(t, repo, manifest.Tree{Commit: commit, Edits: edits})).FS(t.Context(), func(string) {})
		if diff := cmp.Diff(map[string]string{"file/x": "new", "dir": "new", "same": "old"}, contents(view)); diff != "" {
			t.Error(diff)
		}
		if err := fstest.TestFS(view, "file/x"); err != nil {
			t.Error(err)
		}
	}
}
