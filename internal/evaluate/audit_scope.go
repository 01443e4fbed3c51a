package evaluate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// everything returns all that the ledger cites and has not pruned, and every receipt: one whose result the ledger lacks shows a cut tail.
func (a auditor) everything(ctx context.Context) ([]digest.Digest, error) {
	excerpted, err := a.excerpted(ctx)
	if err != nil {
		return nil, err
	}
	var roots []digest.Digest
	dropped, absent := a.state.Dropped(), map[digest.Digest]bool{}
	for _, entry := range a.state.Entries {
		summary := entry.Event.Summary()
		for _, cited := range summary.Cites {
			if dropped[cited] {
				continue
			}
			switch _, err := a.store.Read(ctx, cited); {
			case !errors.Is(err, store.ErrNotFound):
				roots = append(roots, cited)
			case entry.Head.Length <= excerpted:
				absent[cited] = true
			default:
				return nil, wrong("ledger entry %d (%s) cites %s, which is missing; if an earlier release copied this store from a bundle, copy that into a new store",
					entry.Head.Length, summary.Action, cited)
			}
		}
	}
	if len(absent) > 0 {
		a.noted[fmt.Sprintf("PARTIAL: this store was copied from a bundle, so %d of the objects that its ledger cites are not here, and were not checked.", len(absent))] = true
	}
	receipts, err := a.store.Names(ctx, ledger.ReceiptPrefix)
	for d := range dropped {
		delete(receipts, ledger.ReceiptName(d))
	}
	for _, link := range receipts {
		roots = append(roots, link.Digest)
	}
	return roots, err
}

// explainPruned adds to the failure to find a root that it was pruned, if one was.
func (a auditor) explainPruned(err error, roots []digest.Digest) error {
	dropped := a.state.Dropped()
	if errors.Is(err, store.ErrNotFound) && slices.ContainsFunc(roots, func(d digest.Digest) bool { return dropped[d] }) {
		return fmt.Errorf("%w, since it was pruned", err)
	}
	return err
}

// excerpted returns how many of the ledger's entries came from a bundle, which holds only some of what they cite.
func (a auditor) excerpted(ctx context.Context) (entries uint64, _ error) {
	const prefix = "store.excerpts/" // as store.Copy leaves them
	names, err := a.store.Names(ctx, prefix)
	for name := range names {
		head, err := store.ParseHead(strings.TrimPrefix(name, prefix))
		if err == nil && slices.ContainsFunc(a.state.Entries, func(entry ledger.Entry) bool { return entry.Head == head }) {
			entries = max(entries, head.Length)
		}
	}
	return entries, err
}

// setAsideForeign takes out of kinds the objects that only share the name of a kind that an audit recomputes, as
// an embedder's may. One is Assay's if it reads as that kind, or if the ledger or the name of a receipt leads to it.
// A root of a later version may be a later release's, and whoever asked about it must not be told that it is sound.
func (a auditor) setAsideForeign(ctx context.Context, roots []digest.Digest, kinds map[store.Kind][]digest.Digest) error {
	var foreign []digest.Digest
	fits := map[string]func(digest.Digest) error{
		manifest.BlindManifest{}.Kind().Name: reads[manifest.BlindManifest](ctx, a.store),
		manifest.Receipt{}.Kind().Name:       reads[manifest.Receipt](ctx, a.store),
		manifest.Result{}.Kind().Name:        reads[manifest.Result](ctx, a.store),
	}
	cited := map[digest.Digest]bool{}
	for _, entry := range a.state.Entries {
		for _, d := range entry.Event.Summary().Cites {
			cited[d] = true
		}
	}
	for kind, objects := range kinds {
		for _, d := range objects {
			if fits[kind.Name] != nil && !cited[d] && (kind.Version <= 1 || !slices.Contains(roots, d)) && errors.Is(fits[kind.Name](d), store.ErrType) {
				foreign = append(foreign, d)
			}
		}
	}
	if len(foreign) == 0 {
		return nil
	}
	receipts, err := a.store.Names(ctx, ledger.ReceiptPrefix)
	for link := range maps.Values(receipts) {
		foreign = slices.DeleteFunc(foreign, func(d digest.Digest) bool { return d == link.Digest })
	}
	for kind, objects := range kinds {
		if kinds[kind] = slices.DeleteFunc(objects, func(d digest.Digest) bool { return slices.Contains(foreign, d) }); len(kinds[kind]) == 0 {
			delete(kinds, kind)
		}
	}
	if len(foreign) > 0 && a.noted != nil {
		a.noted["FOREIGN: "+slices.Min(foreign).String()+" shares the name of its kind with a record of Assay's, but is none, so only its digest and links were checked."] = true
	}
	return err
}

func reads[T store.Object](ctx context.Context, s *store.Store) func(digest.Digest) error {
	return func(d digest.Digest) error {
		_, err := store.Get(ctx, s, store.Ref[T]{Digest: d})
		return err
	}
}
