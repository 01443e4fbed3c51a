package suite

import (
	"context"
	"fmt"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/store"
)

// Pin derives the cases that a lock names, all of which must be at hand, and writes their checks and their digest into it.
func Pin(ctx context.Context, b *population.Builder, lock *Lock) error {
	cases, unread, err := b.Complete(ctx, lock.outline())
	if err != nil {
		return err
	}
	if len(unread) > 0 {
		return fmt.Errorf("%d cases cannot be derived; the first is %s: %s", len(unread), unread[0].ID, unread[0].Detail)
	}
	checks, err := checksOf(ctx, b.Store, cases)
	if err != nil {
		return err
	}
	for _, r := range lock.Repositories {
		for i, fix := range r.Fixes {
			r.Fixes[i].Check = checks[fix.ID]
		}
		for _, pushes := range r.Pushes {
			for commit := range pushes {
				pushes[commit] = checks[manifest.Ordinary{Repository: r.ID, Commit: commit}.ID()]
			}
		}
	}
	ref, err := lock.put(ctx, b.Store, cases, lock.advisories())
	lock.Population = ref.Digest
	return err
}

// put stores cases with a sourcing of the advisories that have these ids.
func (l Lock) put(ctx context.Context, s *store.Store, cases manifest.Population, advisories []string) (ref store.Ref[manifest.Population], err error) {
	batch := s.Batch()
	if cases.Sourcing, err = store.Add(batch, bareSourcing(manifest.DrawPolicy(l.Draw), l.Synthetic, advisories)); err != nil {
		return ref, err
	}
	if ref, err = store.Add(batch, cases); err != nil {
		return ref, err
	}
	return ref, batch.Commit(ctx)
}
