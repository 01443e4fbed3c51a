package store_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/assaybench/assay/store"
)

const day = 24 * time.Hour

func TestTransientsGoAtTheirDeadlineAndNothingElseDoes(t *testing.T) {
	backend, now := newDir(t), time.Now()
	s := open(t, backend)
	put(t, s, Note{})
	early := try(s.PutTransient(t.Context(), []byte("early"), now.Add(7*day))).of(t)
	late := try(s.PutTransient(t.Context(), nil, now.Add(30*day))).of(t)
	for _, prefix := range []string{"transient/7d/", "transient/30d/"} {
		if len(keys(t, backend, prefix)) != 1 {
			t.Errorf("want one key under %s among %q", prefix, keys(t, backend, "transient/"))
		}
	}
	if removed := try(s.Expire(t.Context(), now.Add(7*day-time.Second))).of(t); removed != 0 {
		t.Errorf("removed %d before the deadline", removed)
	}
	if got := try(s.GetTransient(t.Context(), early)).of(t); string(got) != "early" {
		t.Errorf("got %q", got)
	}
	if removed := try(s.Expire(t.Context(), now.Add(7*day))).of(t); removed != 1 {
		t.Errorf("removed %d at the deadline", removed)
	}
	refused(t, try(s.GetTransient(t.Context(), early)).err, store.ErrNotFound)
	try(s.GetTransient(t.Context(), late)).of(t)
	check(t, s.Close())
	wantVerified(t, open(t, backend), store.VerifyOptions{}, store.Verified{Objects: 1})
}

func TestADamagedTransientIsNotReturned(t *testing.T) {
	backend := store.Memory()
	s := open(t, backend)
	d := try(s.PutTransient(t.Context(), []byte("log"), time.Now())).of(t)
	for _, damaged := range []string{"", "\x00", "\x00\x00fog", "\x09\x00log"} {
		overwrite(t, backend, keys(t, backend, "transient/")[0], []byte(damaged))
		refused(t, try(s.GetTransient(t.Context(), d)).err, store.ErrCorrupt)
	}
}

func TestExpireClearsWhatKilledWritersLeft(t *testing.T) {
	dir := t.TempDir()
	s := open(t, try(store.Dir(dir)).of(t))
	abandoned, active := filepath.Join(dir, ".tmp", "abandoned"), filepath.Join(dir, ".tmp", "active")
	check(t, os.WriteFile(abandoned, nil, 0o666))
	check(t, os.WriteFile(active, nil, 0o666))
	check(t, os.Chtimes(abandoned, time.Time{}, time.Now().Add(-day)))
	try(s.Expire(t.Context(), time.Now().Add(day))).of(t)
	refused(t, try(os.Stat(abandoned)).err, fs.ErrNotExist)
	try(os.Stat(active)).of(t)
}
