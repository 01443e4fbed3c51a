package acceptance_test

import (
	"errors"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/demo"
	"github.com/assaybench/assay/store"
)

// An embedder's kinds may happen to have the names of Assay's.
type (
	ownResult struct {
		About store.Link `json:"about"`
	}
	ownReceipt ownResult
)

func (ownResult) Kind() store.Kind  { return store.Kind{Name: "result", Version: 1} }
func (ownReceipt) Kind() store.Kind { return store.Kind{Name: "receipt", Version: 7} }

func TestAnEmbeddersKindMayShareTheNameOfOneOfAssays(t *testing.T) {
	r := empty()
	measured := r.try(demo.Detector, "", advisoriesOf(smallWorld())[0])
	inner := must(store.Put(r.ctx, r.store, ownReceipt{store.Link{Digest: measured.Digest}}))
	outer := must(store.Put(r.ctx, r.store, ownResult{inner.Link()}))
	for _, auditor := range []*rig{r, r.bundled(t, outer.Digest)} {
		wantEqual(t, "results recomputed", must(auditor.Verify(r.ctx, []digest.Digest{outer.Digest})).Results, 1)
		auditor.wantCaveats(t, []digest.Digest{outer.Digest}, "FOREIGN")
	}
	r.wantCaveats(t, nil)

	_, err := store.Get(r.ctx, r.store, store.Ref[ownResult]{Digest: measured.Digest})
	wantError(t, err, store.ErrType, "ownResult")
	wantEqual(t, "called corrupt", errors.Is(err, store.ErrCorrupt), false)
}

func TestAStoreCopiedFromABundleIsPartialAndNotCorrupt(t *testing.T) {
	r := empty()
	r.try(demo.Detector, "left out", advisoriesOf(smallWorld())[0])
	bundle := r.bundled(t, r.try(demo.Detector, "", advisoriesOf(smallWorld())[0]).Digest)
	copied := empty()
	for _, destination := range []*rig{copied, copied, r} {
		must(store.Copy(r.ctx, destination.store, bundle.store))
	}
	copied.wantCaveats(t, nil, "PARTIAL")
	wantEqual(t, "results recomputed", must(copied.Verify(r.ctx, nil)).Results, 1)
	wantEqual(t, "losses that the original would excuse", len(must(r.store.Names(r.ctx, "store.excerpts/"))), 0)
}
