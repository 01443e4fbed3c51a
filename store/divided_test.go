package store_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/assaybench/assay/store"
)

type bulky struct {
	Flags []bool       `json:"flags"`
	Data  []byte       `json:"data"`
	Links []store.Link `json:"links"`
}

func (bulky) Kind() store.Kind { return store.Kind{Name: "all", Version: 1} }

func TestADividingViewStoresWhatIsOverTheLimits(t *testing.T) {
	for name, large := range map[string]bulky{
		"bytes":    {Data: bytes.Repeat([]byte("seven.."), 65<<20/7)},
		"elements": {Flags: make([]bool, 1<<22+1)},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, s := t.Context(), open(t, store.Memory())
			leaf := put(t, s, Note{Text: "leaf"})
			large.Links = []store.Link{leaf.Link()}
			_, err := store.Put(ctx, s, large)
			refused(t, err, store.ErrTooLarge)

			ref := try(store.Put(ctx, s.Dividing(), large)).of(t)
			if foreseen := try(store.RefOf(s.Dividing(), large)).of(t); foreseen != ref {
				t.Errorf("RefOf gave %s, and Put %s", foreseen, ref)
			}
			got := try(store.Get(ctx, s, ref)).of(t)
			if !bytes.Equal(got.Data, large.Data) || !slices.Equal(got.Flags, large.Flags) || !slices.Equal(got.Links, large.Links) {
				t.Error("it came back changed")
			}
			raw := try(s.Read(ctx, ref.Digest)).of(t)
			if raw.Kind != large.Kind() {
				t.Errorf("its kind is %s", raw.Kind)
			}
			if first := try(s.Read(ctx, raw.Links[0].Digest)).of(t); !slices.Equal(first.Links, large.Links) {
				t.Errorf("a walk would find %v, not the leaf", first.Links)
			}
		})
	}
}

func TestADividingViewLeavesASmallObjectAsItIs(t *testing.T) {
	s := open(t, store.Memory())
	if plain, through := put(t, s, Note{Text: "small"}), put(t, s.Dividing(), Note{Text: "small"}); plain != through {
		t.Errorf("got %s, want %s", through, plain)
	}
}

func TestEveryPartOfASealedObjectIsSealed(t *testing.T) {
	ctx, s := t.Context(), open(t, store.Memory())
	ref := try(store.Put(ctx, s.Dividing().Sealing(toyKey(1), []byte("secret")), bulky{Flags: make([]bool, 1<<22+1)})).of(t)
	wantVerified(t, s, store.VerifyOptions{Roots: []store.Link{ref.Link()}}, store.Verified{Objects: 2, SealedUnchecked: 2})
	_, err := store.Get(ctx, s, ref)
	refused(t, err, store.ErrSealed)
	check(t, s.Unsealing(toyKey(1)).Reveal(ctx, ref.Link()))
	if got := try(store.Get(ctx, s, ref)).of(t); len(got.Flags) != 1<<22+1 {
		t.Errorf("got %d flags", len(got.Flags))
	}
}

type handMadePart struct {
	Data  []byte       `json:"data"`
	Links []store.Link `json:"links"`
}

func (handMadePart) Kind() store.Kind { return store.Kind{Name: "store.part", Version: 1} }

func TestPartsMayNotHideALinkOrChangeTheKind(t *testing.T) {
	ctx, backend := t.Context(), store.Memory()
	s := open(t, backend)
	leaf := put(t, s, Note{Text: "leaf"})
	linking := try(store.Put(ctx, s, bulky{Links: []store.Link{leaf.Link()}})).of(t)
	for _, inner := range []store.Link{linking.Link(), leaf.Link()} {
		part := try(store.Put(ctx, s, handMadePart{Data: try(s.Read(ctx, inner.Digest)).of(t).Bytes})).of(t)
		standIn := slices.Concat([]byte("\x83\x63all\x01\xa1\x6bstore.parts\x81"), try(part.MarshalCBOR()).of(t))
		plantPack(t, backend, packOf(sumOf(standIn), append([]byte{0}, standIn...), len(standIn)))
		_, err := store.Get(ctx, open(t, backend), store.Ref[bulky]{Digest: digestOf(standIn)})
		refused(t, err, store.ErrCorrupt, "kind or links")
	}
}
