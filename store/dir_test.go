package store_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/assaybench/assay/store"
)

func dirAt(t *testing.T, path string) store.Backend { return try(store.Dir(path)).of(t) }

func writeFile(t *testing.T, path string) {
	check(t, os.MkdirAll(filepath.Dir(path), 0o777))
	check(t, os.WriteFile(path, []byte("x"), 0o666))
}

func TestWhatFileManagersAndEditorsLeaveChangesNothing(t *testing.T) {
	root := filepath.Join(t.TempDir(), "my store")
	first := open(t, dirAt(t, root))
	try(store.Copy(t.Context(), first, open(t, newSample(t).backend))).of(t)
	check(t, first.Close())
	for _, dir := range []string{"", "packs", "names", "journals", "journals/ledger", "inventories"} {
		for _, name := range []string{
			".DS_Store", "._root.name", "Thumbs.db", "desktop.ini", "Icon\r", "@eaDir/root.name",
			"root.name~", "#root.name#", ".root.name.swp", "root.name:Zone.Identifier",
		} {
			writeFile(t, filepath.Join(root, dir, name))
		}
	}
	link := filepath.Join(t.TempDir(), "link")
	check(t, os.Symlink(root, link))
	s := open(t, dirAt(t, link))
	wantVerified(t, s, store.VerifyOptions{}, wholeSample)
	if names := try(s.Names(t.Context(), "")).of(t); len(names) != 3 {
		t.Errorf("got the names %v", names)
	}
	refused(t, try(s.Read(t.Context(), digestOf(nil))).err, store.ErrNotFound)
}

func TestWritesGoOnAfterEmptyDirectoriesAreTidiedAway(t *testing.T) {
	root := t.TempDir()
	s := open(t, dirAt(t, root))
	check(t, os.Remove(filepath.Join(root, ".tmp")))
	wantText(t, s, put(t, s, Note{Text: "after"}), "after")
}

func TestAProjectsDirectoryIsNotTakenForADamagedStore(t *testing.T) {
	for _, file := range []string{"config/app.toml", "packs/README.md", "names/first.txt"} {
		root := t.TempDir()
		writeFile(t, filepath.Join(root, file))
		refused(t, try(store.Open(t.Context(), dirAt(t, root), store.Options{MustExist: true})).err, store.ErrNotFound)
		refused(t, try(store.Open(t.Context(), dirAt(t, root), store.Options{})).err, nil, file, "new or empty")
		refused(t, try(os.Stat(filepath.Join(root, ".tmp"))).err, fs.ErrNotExist)
	}
}

func TestALinkToNothingIsNamed(t *testing.T) {
	link := filepath.Join(t.TempDir(), "link")
	check(t, os.Symlink("unmounted", link))
	refused(t, try(store.Dir(link)).err, nil, "unmounted", "does not exist")
}

func TestAWriterOutlivesADirectoryThatAnotherProcessRemoved(t *testing.T) {
	root := t.TempDir()
	backend := dirAt(t, root)
	for range 2 {
		check(t, backend.Create(t.Context(), "names/a/b/c.name", []byte("x")))
		check(t, os.RemoveAll(filepath.Join(root, "names", "a")))
	}
}
