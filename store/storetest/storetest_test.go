package storetest_test

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/store"
	"github.com/assaybench/assay/store/storetest"
)

func TestMemoryConforms(t *testing.T) {
	if err := storetest.TestBackend(t.Context(), store.Memory()); err != nil {
		t.Fatal(err)
	}
}

func TestDirConforms(t *testing.T) {
	testenv.Slow(t)
	path := t.TempDir()
	first, err := store.Dir(path)
	if err != nil {
		t.Fatal(err)
	}
	second, err := store.Dir(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := storetest.TestBackend(t.Context(), first, second); err != nil {
		t.Fatal(err)
	}
}

func TestBrokenBackendsFail(t *testing.T) {
	testenv.Slow(t)
	for flaw, check := range map[flaw]string{
		overwrites:       "write once",
		checksThenWrites: "racing creates",
		writesInPlace:    "whole files",
		keepsData:        "shared memory",
		unescapesKeys:    "keys",
		ignoresOffset:    "ranges",
		hidesNotFound:    "missing files",
		cutsLargeFiles:   "contents",
		listsOnePage:     "long listing",
		listsByDirectory: "listing",
		deletesByPrefix:  "deletion",
		moves:            "place",
	} {
		t.Run(string(flaw), func(t *testing.T) {
			err := storetest.TestBackend(t.Context(), &broken{Backend: store.Memory(), flaw: flaw})
			if err == nil || !strings.Contains("\n"+err.Error(), "\n"+check+": ") {
				t.Errorf("want a breach of %q, got: %v", check, err)
			}
		})
	}
}

func TestHandlesOnDifferentFilesFail(t *testing.T) {
	if err := storetest.TestBackend(t.Context(), store.Memory(), store.Memory()); err == nil {
		t.Error("two unrelated back ends passed as one")
	}
}

func TestABackendInUseIsLeftAlone(t *testing.T) {
	backend := store.Memory()
	if err := backend.Create(t.Context(), "precious", nil); err != nil {
		t.Fatal(err)
	}
	err := storetest.TestBackend(t.Context(), backend)
	files, _ := backend.List(t.Context(), "")
	if err == nil || len(files) != 1 {
		t.Errorf("got error %v and %d files, want a refusal and one file", err, len(files))
	}
}

type flaw string

const (
	overwrites       flaw = "overwrites"
	checksThenWrites flaw = "checks, then writes"
	writesInPlace    flaw = "writes in place"
	keepsData        flaw = "keeps the caller's slice"
	unescapesKeys    flaw = "unescapes keys"
	ignoresOffset    flaw = "ignores the offset"
	hidesNotFound    flaw = "hides ErrNotFound"
	cutsLargeFiles   flaw = "cuts large files"
	listsOnePage     flaw = "lists one page"
	listsByDirectory flaw = "lists by directory"
	deletesByPrefix  flaw = "deletes by prefix"
	moves            flaw = "moves"
)

// broken is a sound back end with one flaw.
type broken struct {
	store.Backend
	flaw flaw
	kept sync.Map
}

func (b *broken) Create(ctx context.Context, key string, data []byte) error {
	switch {
	case b.flaw == overwrites:
		return b.overwrite(ctx, key, data)
	case b.flaw == checksThenWrites && strings.HasPrefix(key, "race/"):
		if _, err := b.Get(ctx, key, 0, 0); err == nil {
			return store.ErrExists
		}
		time.Sleep(5 * time.Millisecond)
		return b.overwrite(ctx, key, data)
	case b.flaw == writesInPlace && len(data) > 1<<16:
		if err := b.Backend.Create(ctx, key, data[:1<<16]); err != nil {
			return err
		}
		time.Sleep(50 * time.Millisecond)
		return b.overwrite(ctx, key, data)
	case b.flaw == keepsData:
		b.kept.LoadOrStore(key, data)
	case b.flaw == unescapesKeys:
		key = strings.ReplaceAll(key, "%61", "a")
	case b.flaw == cutsLargeFiles:
		data = data[:min(len(data), 8<<20)]
	}
	return b.Backend.Create(ctx, key, data)
}

func (b *broken) overwrite(ctx context.Context, key string, data []byte) error {
	for {
		if err := b.Backend.Delete(ctx, key); err != nil {
			return err
		}
		if err := b.Backend.Create(ctx, key, data); !errors.Is(err, store.ErrExists) {
			return err
		}
	}
}

func (b *broken) Get(ctx context.Context, key string, offset, length int64) ([]byte, error) {
	if b.flaw == ignoresOffset {
		offset = 0
	}
	data, err := b.Backend.Get(ctx, key, offset, length)
	if kept, ok := b.kept.Load(key); ok && err == nil && offset == 0 && length < 0 {
		return kept.([]byte), nil
	}
	if b.flaw == hidesNotFound && err != nil {
		return nil, errors.New("no such file")
	}
	return data, err
}

func (b *broken) List(ctx context.Context, prefix string) ([]store.File, error) {
	files, err := b.Backend.List(ctx, prefix)
	switch b.flaw {
	case listsOnePage:
		files = files[:min(len(files), 1000)]
	case listsByDirectory:
		slices.SortFunc(files, func(x, y store.File) int {
			return slices.Compare(strings.Split(x.Key, "/"), strings.Split(y.Key, "/"))
		})
	}
	return files, err
}

func (b *broken) Delete(ctx context.Context, key string) error {
	if b.flaw != deletesByPrefix {
		return b.Backend.Delete(ctx, key)
	}
	files, err := b.List(ctx, key)
	for _, f := range files {
		err = errors.Join(err, b.Backend.Delete(ctx, f.Key))
	}
	return err
}

func (b *broken) Place(ctx context.Context) (string, error) {
	if b.flaw == moves {
		return rand.Text(), nil
	}
	return b.Backend.Place(ctx)
}
