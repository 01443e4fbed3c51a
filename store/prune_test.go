package store_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/store"
)

// An attic is a store with something to discard, and something kept in each way there is.
type attic struct {
	discard     store.Discard
	going, kept []store.Ref[Note]
}

func newAttic(t *testing.T, backend store.Backend) (a attic) {
	ctx, s := t.Context(), open(t, backend)
	note := func(text string, to ...store.Ref[Note]) store.Ref[Note] {
		return put(t, s, Note{Text: text, ReplyTo: append(to, store.Ref[Note]{})[0]})
	}
	claim := func(name string, to store.Ref[Note]) store.Ref[Note] {
		return try(store.Claim(ctx, s, name, Note{Text: name, ReplyTo: to})).of(t)
	}
	leaf, shared, logged, named, cited, underSeal := note("leaf"), note("shared"), note("logged"), note("named"), note("cited"), note("under seal")
	sealed := try(store.Put(ctx, s.Sealing(toyKey(1), []byte("secret")), Note{Text: "sealed", ReplyTo: underSeal})).of(t)
	try(s.Journal("log").Append(ctx, store.Head{}, logged.Link())).of(t)
	check(t, s.SetName(ctx, "kept", named.Link()))
	inName := claim("old/cited", store.Ref[Note]{})
	a.kept = []store.Ref[Note]{shared, logged, named, cited, underSeal, inName, note("nobody's", shared), claim("memo/useful", shared)}
	a.going = []store.Ref[Note]{leaf, note("middle", leaf), claim("old/claim", leaf), claim("memo/stale", leaf), store.Ref[Note](mark(t, s, "memo/", Note{Text: "memo", ReplyTo: leaf}))}
	for i, under := range []store.Ref[Note]{a.going[1], shared, logged, named, cited, sealed} {
		root := mark(t, s, "roots", Note{Text: fmt.Sprint("root ", i), ReplyTo: under})
		a.going, a.discard.Objects = append(a.going, store.Ref[Note](root)), append(a.discard.Objects, root)
	}
	a.discard.Names, a.discard.Memos, a.discard.Keep = []string{"old/claim", "old/cited", "old/absent"}, "memo/", []store.Link{cited.Link(), inName.Link()}
	a.discard.Transients = []digest.Digest{try(s.PutTransient(ctx, []byte("log"), time.Now().Add(time.Hour))).of(t)}
	check(t, s.Close())
	return a
}

func (a attic) prune(ctx context.Context, s *store.Store) (store.Reclaimed, error) {
	return s.Prune(ctx, func(*store.Store) (store.Discard, error) { return a.discard, nil })
}

func (a attic) wantSound(t *testing.T, s *store.Store) {
	t.Helper()
	for _, ref := range a.kept {
		try(store.Get(t.Context(), s, ref)).of(t)
	}
	if try(s.Verify(t.Context(), store.VerifyOptions{})).of(t).SealedUnchecked != 1 {
		t.Fatal("the sealed object is gone")
	}
}

func (a attic) wantPruned(t *testing.T, s *store.Store) {
	t.Helper()
	a.wantSound(t, s)
	for _, ref := range a.going {
		refused(t, try(store.Get(t.Context(), s, ref)).err, store.ErrNotFound)
	}
	wantVerified(t, s, store.VerifyOptions{}, store.Verified{Objects: len(a.kept) + 1, SealedUnchecked: 1})
	if names := try(s.Names(t.Context(), "")).of(t); len(names) != 2 || names["kept"].IsZero() || names["memo/useful"].IsZero() {
		t.Fatalf("the names left are %v", names)
	}
	refused(t, try(s.GetTransient(t.Context(), a.discard.Transients[0])).err, store.ErrNotFound)
}

func eachBackend(t *testing.T, test func(*testing.T, store.Backend)) {
	t.Run("directory", func(t *testing.T) { test(t, newDir(t)) })
	t.Run("remote", func(t *testing.T) { test(t, store.Memory()) })
}

func TestAPruneRemovesOnlyWhatNothingElseNeeds(t *testing.T) {
	eachBackend(t, func(t *testing.T, backend store.Backend) {
		a, s := newAttic(t, backend), open(t, backend)
		wantText(t, s, a.going[2], "old/claim") // so that it is remembered
		before := keys(t, backend, "")
		foreseen := try(s.Prunable(t.Context(), a.discard)).of(t)
		if !slices.Equal(before, keys(t, backend, "")) {
			t.Fatal("looking changed the store")
		}
		done := try(a.prune(t.Context(), s)).of(t)
		if done.Objects != foreseen.Objects || done.Names != 3 || foreseen.Names != 3 || done.Bytes <= 0 || foreseen.Bytes <= 0 {
			t.Errorf("foresaw %+v, and removed %+v", foreseen, done)
		}
		a.wantPruned(t, s)

		refused(t, try(store.Put(t.Context(), s, Note{Text: "middle", ReplyTo: a.going[0]})).err, store.ErrNotFound)
		try(store.Claim(t.Context(), s, "old/claim", Note{Text: "again", ReplyTo: put(t, s, Note{Text: "leaf"})})).of(t)
		check(t, s.Close())
		a.wantSound(t, open(t, backend))
	})
}

func TestLossesStillShowAfterAPrune(t *testing.T) {
	backend := store.Memory()
	a, s := newAttic(t, backend), open(t, backend)
	try(a.prune(t.Context(), s)).of(t)
	for _, key := range keys(t, backend, "") {
		data := contents(t, backend, key)
		check(t, backend.Delete(t.Context(), key))
		refused(t, try(s.Verify(t.Context(), store.VerifyOptions{})).err, store.ErrCorrupt)
		refused(t, try(a.prune(t.Context(), s)).err, store.ErrCorrupt, "only a store that verifies")
		check(t, backend.Create(t.Context(), key, data))
	}
}

func TestAPruneIsRefusedWhileAnotherWritesAndHoldsBackThoseThatComeLater(t *testing.T) {
	eachBackend(t, func(t *testing.T, backend store.Backend) {
		a, s, other := newAttic(t, backend), open(t, backend), open(t, backend)
		put(t, other, Note{Text: "leaf"}) // It writes no object, but may now rely on this one.
		refused(t, try(a.prune(t.Context(), s)).err, store.ErrConflict, "try again")
		wantText(t, s, a.going[0], "leaf")
		check(t, other.Close())

		try(s.Prune(t.Context(), func(*store.Store) (store.Discard, error) {
			ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
			defer cancel()
			late, err := store.Open(ctx, backend, store.Options{})
			if err == nil {
				_, err = store.Put(ctx, late, Note{Text: "late", ReplyTo: a.going[0]})
			}
			refused(t, err, context.DeadlineExceeded)
			return a.discard, nil
		})).of(t)
		a.wantPruned(t, s)
	})
}

// onFakeClock first uses the store's shared compressors, whose channels would otherwise belong to one test's bubble.
func onFakeClock(t *testing.T, test func(*testing.T)) {
	s := open(t, store.Memory())
	for _, text := range []string{strings.Repeat("small ", 50), strings.Repeat("large ", 5000)} {
		wantText(t, s, put(t, s, Note{Text: text}), text)
	}
	synctest.Test(t, test)
}

func TestAWriterWhoseLeaseHasLapsedReliesOnNothingThatWasPruned(t *testing.T) {
	onFakeClock(t, func(t *testing.T) {
		backend := store.Memory()
		a, idle := newAttic(t, backend), open(t, backend)
		try(store.Claim(t.Context(), idle, "old/absent", Note{Text: "not yet in an inventory", ReplyTo: a.going[0]})).of(t)
		time.Sleep(4*time.Minute - 2*time.Second)
		refused(t, try(a.prune(t.Context(), open(t, backend))).err, store.ErrConflict, "in 3s if it was killed")
		time.Sleep(3 * time.Second)
		try(a.prune(t.Context(), open(t, backend))).of(t)

		refused(t, try(store.Put(t.Context(), idle, Note{Text: "late", ReplyTo: a.going[0]})).err, store.ErrNotFound)
		check(t, idle.Close())
		a.wantPruned(t, open(t, backend))
	})
}

func TestALongPruneKeepsItsLease(t *testing.T) {
	onFakeClock(t, func(t *testing.T) {
		backend := store.Memory()
		a, s := newAttic(t, backend), open(t, backend)
		written := make(chan error)
		try(s.Prune(t.Context(), func(*store.Store) (store.Discard, error) {
			late := open(t, backend)
			go func() { written <- try(store.Put(t.Context(), late, Note{Text: "late", ReplyTo: a.going[0]})).err }()
			time.Sleep(time.Hour)
			return a.discard, nil
		})).of(t)
		refused(t, <-written, store.ErrNotFound)
		a.wantPruned(t, s)
	})
}

func TestAPruneThatStopsAtAnyFileOperationLeavesASoundStoreAndIsFinishedByTheNext(t *testing.T) {
	stops := 0
	for at := 0; ; at++ {
		root, d := filepath.Join(t.TempDir(), "store"), newShakyDisk()
		a := newAttic(t, store.DirOn(root, newShakyDisk()))
		d.fault = func(string) error {
			if len(d.operations) > at {
				return syscall.EIO
			}
			return nil
		}
		s := open(t, store.DirOn(root, d))
		_, err := a.prune(t.Context(), s)
		if _ = s.Close(); err == nil {
			break
		} else if stops++; !errors.Is(err, syscall.EIO) {
			t.Fatal(err)
		}
		for _, cutPower := range []bool{false, true} {
			if cutPower {
				d.cutPower()
			}
			s = open(t, store.DirOn(root, newShakyDisk()))
			a.wantSound(t, s)
			check(t, s.Close())
		}
		s = open(t, store.DirOn(root, newShakyDisk()))
		try(a.prune(t.Context(), s)).of(t)
		a.wantPruned(t, s)
		check(t, s.Close())
	}
	if stops < 50 {
		t.Errorf("the prune had only %d operations to stop at", stops)
	}
}
