package store_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/store"
)

func bundleOf(t *testing.T, s *store.Store, contents store.BundleContents) (*store.Store, []byte) {
	t.Helper()
	var file bytes.Buffer
	check(t, s.WriteBundleOf(t.Context(), &file, contents))
	opened, _, err := openBundle(t, t.TempDir(), file.Bytes())
	check(t, err)
	return opened, file.Bytes()
}

func TestABundleWithholdsAnObjectAndWhatOnlyItLeadsTo(t *testing.T) {
	s := open(t, store.Memory())
	below := put(t, s, Note{Text: "a secret below"})
	secret := put(t, s, Note{Text: "a secret", ReplyTo: below})
	top := put(t, s, Note{Text: "public", ReplyTo: secret})
	unsaved := s.Batch()
	cover := try(store.Add(unsaved, Note{Text: "cover", ReplyTo: top})).of(t)

	bundle, file := bundleOf(t, s, store.BundleContents{
		Roots: []store.Link{cover.Link()}, Unsaved: unsaved,
		Withhold: func(d digest.Digest, _ store.Kind) (bool, error) { return d == secret.Digest, nil },
	})
	if bytes.Contains(file, []byte("secret")) {
		t.Error("the bundle holds what was withheld")
	}
	wantText(t, bundle, cover, "cover")
	wantVerified(t, bundle, store.VerifyOptions{}, store.Verified{Objects: 3, SealedUnchecked: 1})
	_, err := store.Get(t.Context(), bundle.Unsealing(toyKey(1)), secret)
	refused(t, err, store.ErrSealed, "note was withheld")
	if raw := try(bundle.Read(t.Context(), secret.Digest)).of(t); !raw.Withheld || raw.Kind != (Note{}).Kind() {
		t.Errorf("read %+v", raw)
	}

	copied := open(t, store.Memory())
	try(store.Copy(t.Context(), copied, bundle)).of(t)
	try(store.Copy(t.Context(), copied, s)).of(t)
	wantText(t, copied, secret, "a secret")
	wantText(t, copied, below, "a secret below")
}

func TestABundleCarriesTheTransientsThatAreStillThere(t *testing.T) {
	s := open(t, store.Memory())
	log := try(s.PutTransient(t.Context(), []byte("a log"), time.Now().Add(time.Hour))).of(t)
	gone := digestOf([]byte("expired"))
	bundle, _ := bundleOf(t, s, store.BundleContents{Roots: []store.Link{put(t, s, Note{Text: "a"}).Link()}, Transients: []digest.Digest{log, gone, log}})
	if got := try(bundle.GetTransient(t.Context(), log)).of(t); string(got) != "a log" {
		t.Errorf("got %q", got)
	}
	_, err := bundle.GetTransient(t.Context(), gone)
	refused(t, err, store.ErrNotFound)
	wantVerified(t, bundle, store.VerifyOptions{}, store.Verified{Objects: 1})
}
