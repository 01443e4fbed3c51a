package evaluate

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

type contents struct {
	roots []store.Link
	names []string
}

// Bundle writes everything under root, and all else that Verify reads to audit it.
func Bundle(ctx context.Context, s *store.Store, w io.Writer, root digest.Digest) error {
	state, err := ledger.New(s).Read(ctx)
	if err != nil {
		return err
	}
	a := auditor{store: s, state: state}
	kinds, err := a.kindsUnder(ctx, []digest.Digest{root})
	if err != nil {
		return err
	}
	bundle := contents{roots: []store.Link{{Digest: root}}}
	for _, blind := range kinds[manifest.BlindManifest{}.Kind()] {
		for c, past := range a.freezesOf(blind) {
			if err := a.addReviews(ctx, &bundle, c, past); err != nil {
				return err
			}
		}
	}
	for _, result := range kinds[manifest.Result{}.Kind()] {
		if err := a.addResult(ctx, &bundle, result); err != nil {
			return err
		}
	}
	// Loading a result checks its pairs against every proof on record.
	for _, proof := range state.Proofs {
		bundle.roots = append(bundle.roots, proof.Link())
	}
	var heads []store.Head
	if len(state.Entries) > 0 {
		heads = append(heads, state.Head)
	}
	return s.WriteBundle(ctx, w, bundle.roots, heads, bundle.names)
}

// addReviews adds the reviews behind a freeze, and what shows a later one under rules 1 to be genuine.
// A store that was made from a bundle may lack the latter.
func (a auditor) addReviews(ctx context.Context, bundle *contents, c *ledger.Collection, past ledger.PastFreeze) error {
	var later []digest.Digest
	for i, statement := range c.Statements {
		if i < len(past.Statements) {
			bundle.roots = append(bundle.roots, store.Link{Digest: statement.Content})
		} else if statement.Review == nil {
			later = append(later, statement.Content)
		}
	}
	if len(later) == 0 {
		return nil
	}
	for _, d := range append(later, c.Sourcings...) {
		if _, err := a.store.Read(ctx, d); err == nil {
			bundle.roots = append(bundle.roots, store.Link{Digest: d})
		} else if !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	return nil
}

func (a auditor) addResult(ctx context.Context, bundle *contents, result digest.Digest) error {
	switch _, err := a.store.Name(ctx, ledger.ReceiptName(result)); {
	case err == nil:
		bundle.names = append(bundle.names, ledger.ReceiptName(result))
	case !errors.Is(err, store.ErrNotFound):
		return err
	}
	scored, _ := a.state.Result(result)
	if scored.Release == "" {
		return nil
	}
	bundle.roots = append(bundle.roots, store.Link{Digest: scored.Release})
	baseline, err := Load(ctx, a.store, store.Ref[manifest.Registration]{Digest: scored.Registration})
	if err != nil {
		return err
	}
	for i := range baseline.Arms {
		job, err := baseline.Job(i)
		if err != nil {
			return err
		}
		attempts, err := job.Names(ctx)
		if err != nil {
			return err
		}
		bundle.names = append(bundle.names, slices.Sorted(maps.Keys(attempts))...)
	}
	return nil
}
