package evaluate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// Found says how much an audit could check.
type Found struct {
	Objects         int
	SealedUnchecked int
	Events          int
	Results         int
	Ledger          store.Head
	// Caveats are what a sound store's reader should still know.
	Caveats []string
}

type auditor struct {
	// store reads with the auditor's keys, and public with none.
	store, public *store.Store
	state         *ledger.State
	// noted gathers the caveats that the checks come upon.
	noted map[string]bool
	// records has the events that record each result.
	records map[digest.Digest][]ledger.Recorded
	// unopened has the blind manifests whose freezes could not be read.
	unopened map[digest.Digest]bool
}

func recordsByResult(state *ledger.State) map[digest.Digest][]ledger.Recorded {
	records := map[digest.Digest][]ledger.Recorded{}
	for _, recorded := range state.Results {
		records[recorded.Result] = append(records[recorded.Result], recorded)
	}
	return records
}

func wrong(format string, args ...any) error {
	return fmt.Errorf("%w: %s", store.ErrCorrupt, fmt.Sprintf(format, args...))
}

// Verify audits what lies under the roots, or the whole store if there are none.
func Verify(ctx context.Context, public, unsealed *store.Store, roots []digest.Digest, pinned []store.Head, progress func(step string, done, total int)) (Found, error) {
	progress("checking digests and signatures", 0, 1)
	state, err := ledger.New(public).Read(ctx)
	if err != nil {
		return Found{}, err
	}
	a := auditor{unsealed.Dividing(), public, state, map[string]bool{}, recordsByResult(state), map[digest.Digest]bool{}}
	found := Found{Events: len(state.Entries), Ledger: state.Head}
	options := store.VerifyOptions{Heads: slices.Clone(pinned)}
	for _, root := range roots {
		options.Roots = append(options.Roots, store.Link{Digest: root})
	}
	checked, err := a.store.Verify(ctx, options)
	if err != nil {
		return found, a.explainPruned(err, roots)
	}
	found.Objects, found.SealedUnchecked = checked.Objects, checked.SealedUnchecked
	if err := a.bareSignatures(ctx); err != nil {
		return found, err
	}
	asked := roots
	if len(roots) == 0 {
		if roots, err = a.everything(ctx); err != nil {
			return found, err
		}
	}
	kinds, err := a.kindsUnder(ctx, roots)
	if err != nil {
		return found, err
	}
	for _, step := range []struct {
		name  string
		kind  store.Kind
		check func(context.Context, digest.Digest) error
	}{
		{"checking freezes", manifest.BlindManifest{}.Kind(), a.freeze},
		{"checking receipts", manifest.Receipt{}.Kind(), a.receipt},
		{"recomputing results", manifest.Result{}.Kind(), a.result},
	} {
		for kind, objects := range kinds {
			if kind.Name == step.kind.Name && kind != step.kind {
				return found, fmt.Errorf("%s is a %s, which this release cannot check; upgrade Assay", objects[0], kind)
			}
		}
		objects := kinds[step.kind]
		for i, d := range objects {
			progress(step.name, i, len(objects))
			if err := step.check(ctx, d); err != nil {
				return found, fmt.Errorf("%s %s: %w", step.kind.Name, d, err)
			}
		}
	}
	progress("verifying", 1, 1)
	found.Results = len(kinds[manifest.Result{}.Kind()])
	found.Caveats, err = a.caveats(ctx, asked, kinds)
	return found, err
}

// kindsUnder sorts the objects under the roots by kind.
func (a auditor) kindsUnder(ctx context.Context, roots []digest.Digest) (map[store.Kind][]digest.Digest, error) {
	kinds := map[store.Kind][]digest.Digest{}
	seen := map[digest.Digest]bool{}
	for pending := slices.Sorted(slices.Values(roots)); len(pending) > 0; {
		d := pending[0]
		if pending = pending[1:]; seen[d] {
			continue
		}
		seen[d] = true
		raw, err := a.store.Read(ctx, d)
		if err != nil {
			return nil, err
		}
		kinds[raw.Kind] = append(kinds[raw.Kind], d)
		for _, link := range raw.Links {
			pending = append(pending, link.Digest)
		}
	}
	return kinds, a.setAsideForeign(ctx, roots, kinds)
}

func (a auditor) receipt(ctx context.Context, d digest.Digest) error {
	receipt, err := store.Get(ctx, a.store, store.Ref[manifest.Receipt]{Digest: d})
	if err != nil {
		return err
	}
	if n := receipt.Ledger.Length; n == 0 || n > uint64(len(a.state.Entries)) || a.state.Entries[n-1].Head != receipt.Ledger {
		return wrong("the ledger does not pass through %s, so its tail was cut or rewritten", receipt.Ledger)
	}
	return nil
}

func (a auditor) receiptOf(ctx context.Context, result digest.Digest) error {
	link, err := a.store.Name(ctx, ledger.ReceiptName(result))
	if errors.Is(err, store.ErrNotFound) {
		return nil // its writer may have died just after recording the result
	}
	if err != nil {
		return err
	}
	return a.receipt(ctx, link.Digest)
}
