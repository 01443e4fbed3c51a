package store_test

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/assaybench/assay/store"
)

func TestOpeningNothingCreatesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "absent")
	_, err := store.Open(t.Context(), try(store.Dir(path)).of(t), store.Options{MustExist: true})
	refused(t, err, store.ErrNotFound)
	_, err = os.Stat(path)
	refused(t, err, fs.ErrNotExist)
}

func TestAStoreKeepsItsAlgorithm(t *testing.T) {
	backend := store.Memory()
	ref := put(t, try(store.Open(t.Context(), backend, store.Options{Algorithm: store.SHA256})).of(t), Note{Text: "a"})
	s := open(t, backend)
	if s.Algorithm() != store.SHA256 {
		t.Errorf("got %s", s.Algorithm())
	}
	wantText(t, s, ref, "a")
	_, err := s.Read(t.Context(), digestOf(nil))
	refused(t, err, store.ErrNotFound, "sha256")
}

func TestOpenRefusesWhatIsNotItsStore(t *testing.T) {
	for name, c := range map[string]struct {
		config func(old []byte) []byte
		says   string
	}{
		"lost config":     {nil, "config is missing"},
		"another program": {func([]byte) []byte { return []byte("[core]\n") }, "other than a store"},
		"newer format": {func(old []byte) []byte {
			object := unframed(old)
			object[len("\x83\x6cstore.config")] = 2
			return framed(object)
		}, "upgrade"},
	} {
		t.Run(name, func(t *testing.T) {
			backend := store.Memory()
			put(t, open(t, backend), Note{})
			if c.config == nil {
				check(t, backend.Delete(t.Context(), "config"))
			} else {
				overwrite(t, backend, "config", c.config(contents(t, backend, "config")))
			}
			_, err := store.Open(t.Context(), backend, store.Options{})
			refused(t, err, store.ErrCorrupt, c.says)
		})
	}
}

func idAt(ctx context.Context, path string) (string, error) {
	backend, err := store.Dir(path)
	if err != nil {
		return "", err
	}
	s, err := store.Open(ctx, backend, store.Options{})
	if err != nil {
		return "", err
	}
	defer s.Close()
	return s.ID(ctx)
}

func TestRacingOpenersStartOneStore(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a", "b")
	var group errgroup.Group
	ids := make([]string, 8)
	for i := range ids {
		group.Go(func() (err error) {
			ids[i], err = idAt(t.Context(), path)
			return err
		})
	}
	check(t, group.Wait())
	for _, id := range ids {
		if id != ids[0] {
			t.Fatalf("got the IDs %q", ids)
		}
	}
}

func TestACopiedDirectoryHasAnotherID(t *testing.T) {
	t.Chdir(t.TempDir())
	id := try(idAt(t.Context(), "original")).of(t)
	check(t, os.CopyFS("copy", os.DirFS("original")))
	if try(idAt(t.Context(), "copy")).of(t) == id {
		t.Error("the copy has the original's ID")
	}
	place := try(try(store.Dir("original")).of(t).Place(t.Context())).of(t)
	if place[:5] == "path:" {
		t.Skipf("this %s file system records no birth time, so a rename changes the ID", runtime.GOOS)
	}
	check(t, os.Rename("original", "moved"))
	if try(idAt(t.Context(), "moved")).of(t) != id {
		t.Error("a rename changed the ID")
	}
}

func TestReadersSeeWhatOthersWriteLater(t *testing.T) {
	backend := newDir(t)
	reader, writer := open(t, backend), open(t, backend)
	ref := try(store.RefOf(reader, Note{Text: "packed"})).of(t)
	_, err := store.Get(t.Context(), reader, ref)
	refused(t, err, store.ErrNotFound)

	put(t, writer, Note{Text: "packed"})
	wantText(t, reader, ref, "packed")
	wantText(t, reader, try(store.Claim(t.Context(), writer, "a/b", Note{Text: "inline"})).of(t), "inline")
}

func TestChangingWhatWasReadChangesNothing(t *testing.T) {
	s := open(t, store.Memory())
	for _, ref := range []store.Ref[Note]{put(t, s, Note{Text: "x"}), try(store.Claim(t.Context(), s, "n", Note{Text: "x", ReplyTo: put(t, s, Note{})})).of(t)} {
		clear(try(s.Read(t.Context(), ref.Digest)).of(t).Bytes)
		wantText(t, s, ref, "x")
	}
}

func TestAClosedStoreRefusesAllItsViews(t *testing.T) {
	s := open(t, newDir(t))
	ref, view := put(t, s, Note{}), s.Unsealing(toyKey(1))
	check(t, s.Close())
	check(t, s.Close())
	refused(t, try(store.Get(t.Context(), view, ref)).err, fs.ErrClosed)
	refused(t, try(store.Put(t.Context(), s, Note{Text: "late"})).err, fs.ErrClosed)
}

func TestCancelledCallsWriteNothing(t *testing.T) {
	s := open(t, store.Memory())
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	refused(t, try(store.Put(ctx, s, Note{})).err, context.Canceled)
	refused(t, try(store.Claim(ctx, s, "n", Note{})).err, context.Canceled)
	wantVerified(t, s, store.VerifyOptions{}, store.Verified{})
}
