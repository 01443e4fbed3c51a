package store_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/store"
)

const (
	goodKey = toyKey(7)
	secret  = "the label"
)

var salt = []byte("policy")

func TestSealedObjectsOpenOnlyToTheirKey(t *testing.T) {
	backend := store.Memory()
	s := open(t, backend)
	public := put(t, s, Note{Text: "public"})
	sealing := s.Sealing(goodKey, salt)
	refs := []store.Ref[Note]{
		put(t, sealing, Note{Text: secret, ReplyTo: public}),
		try(store.Claim(t.Context(), sealing, "n", Note{Text: secret})).of(t),
	}
	transient := try(sealing.PutTransient(t.Context(), []byte(secret), time.Now())).of(t)
	for _, ref := range refs {
		wantText(t, sealing.Unsealing(goodKey), ref, secret)
		for _, view := range []*store.Store{s, sealing, s.Unsealing(goodKey + 1), open(t, backend)} {
			refused(t, try(store.Get(t.Context(), view, ref)).err, store.ErrSealed)
		}
	}
	try(s.Unsealing(goodKey).GetTransient(t.Context(), transient)).of(t)
	refused(t, try(s.GetTransient(t.Context(), transient)).err, store.ErrSealed)
	for _, file := range keys(t, backend, "") {
		if bytes.Contains(contents(t, backend, file), []byte(secret)) {
			t.Errorf("%s holds the secret", file)
		}
	}

	want := store.Raw{Kind: Note{}.Kind(), Links: []store.Link{public.Link()}, Sealed: true}
	if diff := cmp.Diff(want, try(s.Read(t.Context(), refs[0].Digest)).of(t)); diff != "" {
		t.Error(diff)
	}
	wantVerified(t, s, store.VerifyOptions{}, store.Verified{Objects: 3, SealedUnchecked: 2})
	wantVerified(t, s.Unsealing(goodKey), store.VerifyOptions{}, store.Verified{Objects: 3})
	rooted := store.VerifyOptions{Roots: []store.Link{refs[0].Link()}}
	wantVerified(t, s.Unsealing(goodKey+1), rooted, store.Verified{Objects: 2, SealedUnchecked: 1})
	wantVerified(t, s.Unsealing(goodKey), rooted, store.Verified{Objects: 2})
}

func TestASealedDigestNeedsTheSecretAndNotTheKey(t *testing.T) {
	s, note := open(t, store.Memory()), Note{Text: secret}
	ref := put(t, s.Sealing(goodKey, salt), note)
	for name, c := range map[string]struct {
		view *store.Store
		same bool
	}{
		"no secret":      {s, false},
		"another secret": {s.Sealing(goodKey, []byte("guess")), false},
		"another key":    {open(t, store.Memory()).Sealing(goodKey+1, salt), true},
	} {
		if got := try(store.RefOf(c.view, note)).of(t); c.same != (got == ref) {
			t.Errorf("%s: got %s beside %s", name, got, ref)
		}
	}
}

func TestAnIncompleteSealingViewStoresNothing(t *testing.T) {
	s := open(t, store.Memory())
	refused(t, try(store.Put(t.Context(), s.Sealing(nil, salt), Note{})).err, nil, "no sealer")
	refused(t, try(store.Put(t.Context(), s.Sealing(goodKey, nil), Note{})).err, nil, "secret")
	wantVerified(t, s, store.VerifyOptions{}, store.Verified{})
}

func TestRevealOpensOnlyWhatIsUnderTheRoot(t *testing.T) {
	backend := store.Memory()
	s, earlier := open(t, backend), open(t, backend)
	sealing := s.Sealing(goodKey, salt)
	leaf := try(store.Claim(t.Context(), sealing, "n", Note{Text: secret})).of(t)
	root := put(t, sealing, Note{ReplyTo: put(t, s, Note{ReplyTo: leaf})})
	apart := put(t, sealing, Note{Text: "apart"})
	mixed := put(t, s.Sealing(goodKey+1, salt), Note{ReplyTo: root})

	refused(t, s.Unsealing(goodKey).Reveal(t.Context(), mixed.Link()), store.ErrSealed)
	refused(t, try(store.Get(t.Context(), earlier, leaf)).err, store.ErrSealed)

	check(t, sealing.Unsealing(goodKey).Reveal(t.Context(), root.Link()))
	wantText(t, earlier, leaf, secret)
	for i := range 20 { // enough to compact
		put(t, s, Note{Text: prose(i)})
	}
	wantText(t, open(t, backend), leaf, secret)
	wantText(t, open(t, backend).Unsealing(goodKey), apart, "apart")
	wantVerified(t, s, store.VerifyOptions{}, store.Verified{Objects: 25, SealedUnchecked: 2})
}

func TestAKeyExposesALyingEnvelope(t *testing.T) {
	source := store.Memory()
	s := open(t, source)
	named, decoy := put(t, s, Note{Text: "named"}), put(t, s, Note{Text: "decoy"})
	ref := try(store.Claim(t.Context(), s.Sealing(goodKey, salt), "n", Note{ReplyTo: named})).of(t)
	file := unframed(contents(t, source, "names/n.name"))
	start := bytes.Index(file, []byte("\x83\x6cstore.sealed"))
	size := int(file[start-2])<<8 | int(file[start-1])
	sum := func(d digest.Digest) []byte { return fromHex(d.Encoded()) }

	for name, lie := range map[string][2][]byte{"links": {sum(named.Digest), sum(decoy.Digest)}, "kind": {[]byte("note"), []byte("nope")}} {
		t.Run(name, func(t *testing.T) {
			envelope := framed(bytes.Replace(unframed(file[start:start+size]), lie[0], lie[1], 1))
			backend := store.Memory()
			forged := open(t, backend)
			put(t, forged, Note{Text: "named"})
			put(t, forged, Note{Text: "decoy"})
			plantPack(t, backend, packOf(sum(ref.Digest), append([]byte{0}, envelope...), len(envelope)))

			wantVerified(t, forged, store.VerifyOptions{}, store.Verified{Objects: 3, SealedUnchecked: 1})
			refused(t, try(store.Get(t.Context(), forged.Unsealing(goodKey), ref)).err, store.ErrCorrupt, "envelope")
			refused(t, try(forged.Unsealing(goodKey).Verify(t.Context(), store.VerifyOptions{})).err, store.ErrCorrupt, "envelope")
		})
	}
}
