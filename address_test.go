package assay_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/compat"
	"github.com/assaybench/assay/store"
)

const golden = "internal/compat/testdata/v1"

func TestAnEmbedderGoesFromAnAddressAndAShortDigestToFindings(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(golden)); err != nil {
		t.Fatal(err)
	}
	existing := store.Options{MustExist: true}
	if _, _, err := assay.OpenStore(ctx, dir, existing, nil); !errors.Is(err, store.ErrNotFound) || !strings.Contains(err.Error(), "but there is one at") {
		t.Errorf("one level above a store: %v", err)
	}
	for address, words := range map[string]string{"s3://bucket/prefix": "s3store.Open", "ftp://host/store": "a store is a directory"} {
		if _, _, err := assay.OpenStore(ctx, address, existing, nil); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%s: got %v, want %q", address, err, words)
		}
	}
	pins := must(compat.ReadPins(golden))
	bundle, roots, err := assay.OpenStore(ctx, filepath.Join(dir, "held.bundle"), existing, nil)
	if err != nil || len(roots) == 0 || roots[0].Digest != pins.Bundles["held.bundle"].Root {
		t.Fatalf("the bundle has the roots %v: %v", roots, err)
	}
	defer bundle.Close()

	s, _, err := assay.OpenStore(ctx, filepath.Join(dir, compat.StoreDir), existing, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	engine, admission := must(assay.Open(ctx, assay.Config{Store: s})), pins.Results["admission"]
	for text, want := range map[string]digest.Digest{
		admission.Encoded()[:6]: admission, " " + strings.ToUpper(admission.Encoded()): admission, admission.String()[:20]: admission,
		admission.Encoded()[:5]: "", "abcdefabcdef": "", "latest": "",
	} {
		if got, err := engine.Resolve(ctx, text); got != want || (err == nil) != (want != "") {
			t.Errorf("%q resolves to %q, %v; want %q", text, got, err, want)
		}
	}

	result := must(engine.Result(ctx, admission))
	listed, scored := map[string]bool{}, 0
	for _, f := range must(engine.Findings(ctx, result)) {
		if f.Kind == assay.Hit && f.Arm == result.Primary().Name {
			listed[f.Case+f.Scope.String()] = true
		}
	}
	for _, score := range result.Scopes() {
		for _, pair := range score.Pairs {
			scored += min(pair.Hits, 1)
		}
	}
	if scored == 0 || len(listed) != scored {
		t.Errorf("%d pairs have a hit among the findings, and %d in the result", len(listed), scored)
	}
}
