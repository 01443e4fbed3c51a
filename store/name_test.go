package store_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/store"
)

func TestANameIsWrittenOnce(t *testing.T) {
	backend := newDir(t)
	s := open(t, backend)
	first, second := put(t, s, Note{Text: "first"}), put(t, s, Note{Text: "second"})
	check(t, s.SetName(t.Context(), "freeze", first.Link()))
	check(t, s.SetName(t.Context(), "freeze", first.Link()))
	refused(t, s.SetName(t.Context(), "freeze", second.Link()), store.ErrExists, first.String())
	refused(t, try(store.Claim(t.Context(), s, "freeze", Note{Text: "first"})).err, store.ErrExists)

	reopened := open(t, backend)
	wantText(t, reopened, store.Ref[Note](try(reopened.Name(t.Context(), "freeze")).of(t)), "first")
	refused(t, try(reopened.Name(t.Context(), "other")).err, store.ErrNotFound)
}

func TestNamesPointOnlyAtStoredObjects(t *testing.T) {
	s := open(t, store.Memory())
	absent := store.Ref[Note]{Digest: digestOf(nil)}
	refused(t, s.SetName(t.Context(), "n", absent.Link()), store.ErrNotFound)
	refused(t, s.SetName(t.Context(), "n", store.Link{}), nil, "empty")
	refused(t, try(store.Claim(t.Context(), s, "n", Note{ReplyTo: absent})).err, store.ErrNotFound)
	refused(t, try(s.Journal("j").Append(t.Context(), store.Head{}, absent.Link())).err, store.ErrNotFound)
}

func TestAwkwardNamesStayApart(t *testing.T) {
	backend := newDir(t)
	s := open(t, backend)
	all := map[string]store.Link{}
	for _, name := range []string{"a", "A", "a/b", "a/bc", "a.name", "a.name/b", "..", "../up", "%41", `c:\x`, "é 日\n", ".tmp"} {
		all[name] = try(store.Claim(t.Context(), s, name, Note{Text: name})).of(t).Link()
	}
	for _, prefix := range []string{"", "a", "a/", "a/bc", "a.", "%", "é", "..", "/", "zz/"} {
		want := map[string]store.Link{}
		for name, link := range all {
			if strings.HasPrefix(name, prefix) {
				want[name] = link
			}
		}
		if diff := cmp.Diff(want, try(open(t, backend).Names(t.Context(), prefix)).of(t)); diff != "" {
			t.Errorf("prefix %q: %s", prefix, diff)
		}
	}
	for _, name := range []string{"", "/a", "a/", "a//b", "\xff"} {
		refused(t, try(store.Claim(t.Context(), s, name, Note{})).err, nil, "not a valid name")
	}
	refused(t, try(store.Claim(t.Context(), s, strings.Repeat("a", 251), Note{})).err, store.ErrTooLarge)
}

func TestOneOfManyIdenticalClaimsWins(t *testing.T) {
	backend := newDir(t)
	var (
		group     sync.WaitGroup
		won, lost atomic.Int32
	)
	for range 8 {
		s := open(t, backend)
		group.Go(func() {
			if _, err := store.Claim(t.Context(), s, "start", Note{}); err == nil {
				won.Add(1)
			} else if errors.Is(err, store.ErrExists) {
				lost.Add(1)
			}
		})
	}
	if group.Wait(); won.Load() != 1 || lost.Load() != 7 {
		t.Errorf("%d won and %d lost", won.Load(), lost.Load())
	}
}

// watched passes calls to a back end through hooks.
type watched struct {
	store.Backend
	beforeList func(prefix string)
	onGet      func(key string, size int)
	reply      func(created error) error
}

func (w *watched) List(ctx context.Context, prefix string) ([]store.File, error) {
	if w.beforeList != nil {
		w.beforeList(prefix)
	}
	return w.Backend.List(ctx, prefix)
}

func (w *watched) Get(ctx context.Context, key string, offset, length int64) ([]byte, error) {
	data, err := w.Backend.Get(ctx, key, offset, length)
	if w.onGet != nil {
		w.onGet(key, len(data))
	}
	return data, err
}

func (w *watched) Create(ctx context.Context, key string, data []byte) error {
	err := w.Backend.Create(ctx, key, data)
	if w.reply != nil {
		return w.reply(err)
	}
	return err
}

func TestACreateWhoseReplyWasLostHasOneWinner(t *testing.T) {
	for name, loss := range map[string]error{"retried": store.ErrExists, "timed out": errors.New("connection reset")} {
		t.Run(name, func(t *testing.T) {
			backend := &watched{Backend: store.Memory()}
			backend.reply = func(created error) error {
				if created == nil {
					return loss
				}
				return created
			}
			s := open(t, backend)
			link := put(t, s, Note{}).Link()
			try(store.Claim(t.Context(), s, "n", Note{})).of(t)
			refused(t, try(store.Claim(t.Context(), s, "n", Note{})).err, store.ErrExists)
			try(s.Journal("j").Append(t.Context(), store.Head{}, link)).of(t)
			refused(t, try(s.Journal("j").Append(t.Context(), store.Head{}, link)).err, store.ErrConflict)
		})
	}
}

func TestLinkedClaimsAreReadWithoutSearchingNames(t *testing.T) {
	backend := &watched{Backend: store.Memory()}
	inline := try(store.Claim(t.Context(), open(t, backend), "run/1", Note{Text: "inline"})).of(t)
	root := put(t, open(t, backend), Note{ReplyTo: inline})
	backend.beforeList = func(prefix string) {
		if strings.HasPrefix(prefix, "names/") {
			t.Errorf("listed %s", prefix)
		}
	}
	wantVerified(t, open(t, backend), store.VerifyOptions{Roots: []store.Link{root.Link()}}, store.Verified{Objects: 2})
}

func appendNotes(t testing.TB, s *store.Store, journal string, count int) (entries []store.Entry) {
	t.Helper()
	var head store.Head
	for i := range count {
		link := put(t, s, Note{Text: fmt.Sprint(journal, i)}).Link()
		head = try(s.Journal(journal).Append(t.Context(), head, link)).of(t)
		entries = append(entries, store.Entry{Head: head, Payload: link})
	}
	return entries
}

func TestJournalsReadFromAnyHead(t *testing.T) {
	s := open(t, store.Memory())
	outer, inner := appendNotes(t, s, "a", 70), appendNotes(t, s, "a/b@c", 2)
	after := store.Head{}
	for i, entry := range outer {
		if diff := cmp.Diff(outer[i:], try(s.Journal("a").Read(t.Context(), after)).of(t)); diff != "" {
			t.Fatal(diff)
		}
		after = entry.Head
	}
	if rest := try(s.Journal("a").Read(t.Context(), after)).of(t); len(rest) > 0 {
		t.Errorf("got %v after the head", rest)
	}
	if diff := cmp.Diff([]store.Head{after, inner[1].Head}, try(s.Heads(t.Context())).of(t)); diff != "" {
		t.Error(diff)
	}
}

func TestAppendNeedsTheTrueHead(t *testing.T) {
	s := open(t, store.Memory())
	entries := appendNotes(t, s, "j", 2)
	appendAfter := func(head store.Head) error {
		return try(s.Journal("j").Append(t.Context(), head, entries[0].Payload)).err
	}
	refused(t, appendAfter(entries[0].Head), store.ErrConflict)
	refused(t, appendAfter(store.Head{Journal: "j", Length: 2, Digest: entries[0].Head.Digest}), store.ErrCorrupt)
	refused(t, appendAfter(store.Head{Journal: "j", Length: 3, Digest: entries[1].Head.Digest}), store.ErrCorrupt)
	refused(t, appendAfter(appendNotes(t, s, "other", 2)[1].Head), nil, "not a head of this journal")
}

func TestAGapInAJournalIsNeitherReadPastNorFilled(t *testing.T) {
	backend := store.Memory()
	s := open(t, backend)
	entries := appendNotes(t, s, "j", 3)
	check(t, backend.Delete(t.Context(), keys(t, backend, "journals/")[1]))
	refused(t, try(s.Journal("j").Read(t.Context(), store.Head{})).err, store.ErrCorrupt, "entry 2")
	refused(t, try(s.Journal("j").Append(t.Context(), entries[0].Head, entries[0].Payload)).err, store.ErrConflict)
}

func TestParseHead(t *testing.T) {
	d := digestOf(nil)
	for _, want := range []store.Head{{}, {Journal: "j"}, {Journal: "a@b:c", Length: 12, Digest: d}} {
		if got := try(store.ParseHead(want.String())).of(t); got != want {
			t.Errorf("%s came back as %#v", want, got)
		}
	}
	for _, text := range []string{"", "j", "j@1", "j@0:" + string(d), "j@01:" + string(d), "1:" + string(d), "j@1:blake3:00", string(d)} {
		refused(t, try(store.ParseHead(text)).err, nil, "not a journal head")
	}
}
