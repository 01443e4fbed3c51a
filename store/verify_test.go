package store_test

import (
	"bytes"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/store"
)

// A sample is a closed store with one of everything.
type sample struct {
	backend store.Backend
	root    store.Ref[Note]
	entries []store.Entry
}

var wholeSample = store.Verified{Objects: 7, SealedUnchecked: 1}

func newSample(t testing.TB) sample {
	backend := store.Memory()
	s := open(t, backend)
	inline := try(store.Claim(t.Context(), s, "inline", Note{Text: "inline"})).of(t)
	root := put(t, s, Note{Text: "root", ReplyTo: put(t, s.Sealing(goodKey, salt), Note{Text: secret, ReplyTo: inline})})
	check(t, s.SetName(t.Context(), "root", root.Link()))
	check(t, s.SetName(t.Context(), "named", put(t, s, Note{Text: "named"}).Link()))
	put(t, s, Note{Text: "nothing links here"})
	entries := appendNotes(t, s, "ledger", 2)
	check(t, s.Close())
	return sample{backend, root, entries}
}

func verifyWhole(t *testing.T, backend store.Backend) error {
	s, err := store.Open(t.Context(), backend, store.Options{})
	if err != nil {
		return err
	}
	defer s.Close()
	return try(s.Verify(t.Context(), store.VerifyOptions{})).err
}

func TestVerifyNamesAnyFileThatIsChangedOrGone(t *testing.T) {
	backend := newSample(t).backend
	wantVerified(t, open(t, backend), store.VerifyOptions{}, wholeSample)
	for _, key := range keys(t, backend, "") {
		original := contents(t, backend, key)
		for at := range original {
			flipped := bytes.Clone(original)
			flipped[at] ^= 1 << (at % 8)
			overwrite(t, backend, key, flipped)
			refused(t, verifyWhole(t, backend), store.ErrCorrupt, key)
		}
		check(t, backend.Delete(t.Context(), key))
		refused(t, verifyWhole(t, backend), store.ErrCorrupt, key)
		check(t, backend.Create(t.Context(), key, original))
	}
}

func TestVerifyNoticesASoundFileFromAnotherStore(t *testing.T) {
	for _, key := range []string{"config", "names/inline.name", "journals/ledger/00000000000000000002.entry"} {
		backend := newSample(t).backend
		overwrite(t, backend, key, contents(t, newSample(t).backend, key))
		refused(t, verifyWhole(t, backend), store.ErrCorrupt)
	}
}

func TestVerifyNamesAStrayFile(t *testing.T) {
	for _, key := range []string{"packs/notes.txt", "names/notes.txt", "journals/notes.txt", "inventories/notes.txt"} {
		backend := newSample(t).backend
		check(t, backend.Create(t.Context(), key, nil))
		refused(t, verifyWhole(t, backend), store.ErrCorrupt, key)
	}
}

func TestVerifyTrustsNothingItHasRead(t *testing.T) {
	sample := newSample(t)
	s, rooted := open(t, sample.backend), store.VerifyOptions{Roots: []store.Link{sample.root.Link()}}
	wantText(t, s, sample.root, "root")
	wantVerified(t, s, rooted, store.Verified{Objects: 3, SealedUnchecked: 1})
	for _, key := range keys(t, sample.backend, "packs/") {
		overwrite(t, sample.backend, key, bytes.ReplaceAll(contents(t, sample.backend, key), []byte("root"), []byte("soot")))
	}
	refused(t, try(s.Verify(t.Context(), rooted)).err, store.ErrCorrupt, sample.root.String())
}

// Whoever can delete the inventories too leaves a store that is consistent.
func TestOnlyAPinnedHeadShowsAThoroughCut(t *testing.T) {
	sample := newSample(t)
	for _, key := range append(keys(t, sample.backend, "inventories/"), keys(t, sample.backend, "journals/")[1]) {
		check(t, sample.backend.Delete(t.Context(), key))
	}
	s := open(t, sample.backend)
	for _, roots := range [][]store.Link{nil, {sample.root.Link()}} {
		try(s.Verify(t.Context(), store.VerifyOptions{Roots: roots, Heads: []store.Head{sample.entries[0].Head}})).of(t)
		_, err := s.Verify(t.Context(), store.VerifyOptions{Roots: roots, Heads: []store.Head{sample.entries[1].Head}})
		refused(t, err, store.ErrCorrupt, "entry 2 is missing")
	}
}

func TestVerifyFindsADanglingLink(t *testing.T) {
	whole := open(t, store.Memory())
	child := put(t, whole, Note{})
	s, parent := holding(t, try(whole.Read(t.Context(), put(t, whole, Note{ReplyTo: child}).Digest)).of(t).Bytes)
	for _, roots := range [][]store.Link{nil, {{Digest: parent}}} {
		refused(t, try(s.Verify(t.Context(), store.VerifyOptions{Roots: roots})).err, store.ErrCorrupt, child.String())
	}
}

func TestWalkVisitsEachObjectOnceParentsFirst(t *testing.T) {
	s := open(t, store.Memory())
	shared := put(t, s, Note{})
	left, right := put(t, s.Sealing(goodKey, salt), Note{ReplyTo: shared}), put(t, s, Note{ReplyTo: shared})
	root := try(store.Put(t.Context(), s, box[[]store.Ref[Note]]{[]store.Ref[Note]{left, right, left}})).of(t)
	for view, wantSealed := range map[*store.Store]bool{s: true, s.Unsealing(goodKey): false} {
		var visited []digest.Digest
		check(t, view.Walk(t.Context(), root.Link(), func(d digest.Digest, raw store.Raw) error {
			if visited = append(visited, d); raw.Sealed != (wantSealed && d == left.Digest) || raw.Sealed != (raw.Bytes == nil) {
				t.Errorf("%s: got %+v", d, raw)
			}
			return nil
		}))
		if diff := cmp.Diff([]digest.Digest{root.Digest, left.Digest, shared.Digest, right.Digest}, visited); diff != "" {
			t.Error(diff)
		}
	}
}
