// Package audit checks someone else's result, and is all that an auditor's program needs.
// It runs no other program, uses no network and needs no cgo.
//
// Its checks are those of "assay verify", with no key: what is sealed is only counted.
package audit

import (
	"context"
	"fmt"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/evaluate"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// A Report is a result that has been verified.
type Report struct {
	Digest digest.Digest
	// Result has the rates and the decisions. From a publishable proof, it lists no findings.
	Result manifest.Result
	// Ledger is the head that was seen. Keep it, and pin it in later audits.
	Ledger store.Head
	// Caveats say what could not be checked, and why a sound result may be unfit to cite.
	// Each starts with a label in capitals. The rest is for people, and may change.
	Caveats []string
}

// Bundle verifies a bundle or a publishable proof, as [Store] does. The result is the digest
// that you were given by another route. If it is empty, the file's own word is taken for it.
func Bundle(ctx context.Context, path string, result digest.Digest, pinned ...store.Head) (Report, error) {
	s, roots, err := store.OpenBundle(ctx, path)
	if err != nil {
		return Report{}, err
	}
	defer s.Close()
	if result == "" && len(roots) > 0 {
		result = roots[0].Digest
	}
	if _, err := s.Verify(ctx, store.VerifyOptions{}); err != nil {
		return Report{}, err
	}
	return Store(ctx, s, result, pinned...)
}

// Store checks every digest, link and signature behind a result and the order of custody, and computes
// the result again. A pinned head must still be in its journal. The error names the first thing that is
// wrong, and wraps [store.ErrCorrupt] if that is the evidence.
func Store(ctx context.Context, s *store.Store, result digest.Digest, pinned ...store.Head) (Report, error) {
	raw, err := s.Read(ctx, result)
	if err != nil {
		return Report{}, err
	}
	if raw.Kind != (manifest.Result{}).Kind() {
		return Report{}, fmt.Errorf("%s is a %s, not a result that this release can check", result, raw.Kind)
	}
	found, err := evaluate.Verify(ctx, s, s, []digest.Digest{result}, pinned, func(string, int, int) {})
	if err != nil {
		return Report{}, err
	}
	record, err := evaluate.LoadResult(ctx, s, store.Ref[manifest.Result]{Digest: result})
	if err != nil {
		return Report{}, err
	}
	return Report{result, record, found.Ledger, found.Caveats}, nil
}
