package evaluate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// Bundle writes everything under root, and all else that Verify reads to audit it.
func Bundle(ctx context.Context, s *store.Store, w io.Writer, root digest.Digest) error {
	state, err := ledger.New(s).Read(ctx)
	if err != nil {
		return err
	}
	contents, err := contentsOf(ctx, s, state, root)
	if err != nil {
		return err
	}
	return s.WriteBundleOf(ctx, w, contents)
}

// BundleWithOutput is [Bundle] for a result, with the raw output of its arms.
func BundleWithOutput(ctx context.Context, s *store.Store, w io.Writer, root digest.Digest) error {
	b, _, state, err := openResult(ctx, s, root)
	if err != nil {
		return err
	}
	contents, err := contentsOf(ctx, s, state, root)
	if err != nil {
		return err
	}
	contents.Unsaved = s.Batch()
	for i := range b.Arms {
		job, err := b.Job(i)
		if err != nil {
			return err
		}
		if err := job.CarryLogs(ctx, &contents); err != nil {
			return err
		}
	}
	return s.WriteBundleOf(ctx, w, contents)
}

func openResult(ctx context.Context, s *store.Store, root digest.Digest) (b *Baseline, result manifest.Result, state *ledger.State, err error) {
	raw, err := s.Read(ctx, root)
	if err == nil && raw.Kind != result.Kind() {
		err = fmt.Errorf("%s is a %s, and this bundle needs a result; assay status lists them", root, raw.Kind.Name)
	}
	if err == nil {
		result, err = store.Get(ctx, s, store.Ref[manifest.Result]{Digest: root})
	}
	if err == nil {
		b, err = LoadFor(ctx, s, result)
	}
	if err == nil {
		state, err = ledger.New(s).Read(ctx)
	}
	return b, result, state, err
}

func contentsOf(ctx context.Context, s *store.Store, state *ledger.State, root digest.Digest) (store.BundleContents, error) {
	bundle := store.BundleContents{Roots: []store.Link{{Digest: root}}, Names: map[string]store.Link{}}
	a := auditor{store: s, state: state}
	kinds, err := a.kindsUnder(ctx, []digest.Digest{root})
	if err != nil {
		return bundle, err
	}
	for _, blind := range kinds[manifest.BlindManifest{}.Kind()] {
		for c, past := range a.freezesOf(blind) {
			if err := a.addReviews(ctx, &bundle, c, past); err != nil {
				return bundle, err
			}
		}
	}
	for _, result := range kinds[manifest.Result{}.Kind()] {
		if err := a.addResult(ctx, &bundle, result); err != nil {
			return bundle, err
		}
	}
	// Loading a result checks its pairs against every proof on record.
	for _, proof := range state.Proofs {
		bundle.Roots = append(bundle.Roots, proof.Link())
	}
	if len(state.Entries) > 0 {
		bundle.Heads = []store.Head{state.Head}
	}
	return bundle, nil
}

// addReviews adds the reviews behind a freeze, and what shows a later one under rules 1 to be genuine.
// A store that was made from a bundle may lack the latter.
func (a auditor) addReviews(ctx context.Context, bundle *store.BundleContents, c *ledger.Collection, past ledger.PastFreeze) error {
	var later []digest.Digest
	for i, statement := range c.Statements {
		if i < len(past.Statements) {
			bundle.Roots = append(bundle.Roots, store.Link{Digest: statement.Content})
		} else if statement.Review == nil {
			later = append(later, statement.Content)
		}
	}
	if len(later) == 0 {
		return nil
	}
	for _, d := range append(later, c.Sourcings...) {
		if _, err := a.store.Read(ctx, d); err == nil {
			bundle.Roots = append(bundle.Roots, store.Link{Digest: d})
		} else if !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	return nil
}

func (a auditor) addResult(ctx context.Context, bundle *store.BundleContents, result digest.Digest) error {
	switch receipt, err := a.store.Name(ctx, ledger.ReceiptName(result)); {
	case err == nil:
		bundle.Names[ledger.ReceiptName(result)] = receipt
	case !errors.Is(err, store.ErrNotFound):
		return err
	}
	stored, err := store.Get(ctx, a.store, store.Ref[manifest.Result]{Digest: result})
	if err != nil {
		return err
	}
	if wordless, err := withheld(ctx, a.store, stored.Findings.Digest); err != nil {
		return err
	} else if wordless && stored.Bare != "" {
		bundle.Roots = append(bundle.Roots, store.Link{Digest: stored.Bare})
	}
	scored, _ := a.state.Result(result)
	if scored.Release == "" {
		return nil
	}
	bundle.Roots = append(bundle.Roots, store.Link{Digest: scored.Release})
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
		maps.Copy(bundle.Names, attempts)
	}
	return nil
}
