//go:build unix

package reliability_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/store"
)

// TestKilledPrunersLoseNothing kills two processes at a time, each of which writes, litters and prunes by turns.
func TestKilledPrunersLoseNothing(t *testing.T) {
	testenv.Slow(t)
	const killsPerStore = 10
	interrupted := 0
	for first := 0; first < *kills; first += killsPerStore {
		dir := filepath.Join(t.TempDir(), "store")
		promises := make([][]promise, min(killsPerStore, *kills-first))
		group, ctx := errgroup.WithContext(t.Context())
		// Alone, every prune goes ahead. In pairs, most are refused.
		group.SetLimit(1 + first/killsPerStore%2)
		for i := range promises {
			group.Go(func() (err error) {
				if promises[i], err = killWriter(ctx, "pruner", dir, fmt.Sprintf("%d-%d", *seed, first+i)); err == nil {
					err = audit(ctx, dir, promises[i])
				}
				return err
			})
		}
		check(t, group.Wait())
		s, err := open(t.Context(), dir)
		check(t, err)
		abandoned, err := s.Prunable(t.Context(), store.Discard{})
		check(t, err)
		if abandoned.Objects > 0 {
			interrupted++
		}
		_, err = s.Prune(t.Context(), func(s *store.Store) (store.Discard, error) { return litterIn(t.Context(), s) })
		check(t, err)
		check(t, errors.Join(wantNoLitter(t.Context(), s), s.Close()))
		check(t, audit(t.Context(), dir, slices.Concat(promises...)))
	}
	t.Logf("%d kills; the last of ten left a prune half done in %d stores", *kills, interrupted)
}

func wantNoLitter(ctx context.Context, s *store.Store) error {
	left, err := litterIn(ctx, s)
	if err == nil && len(left.Names)+len(left.Objects) > 0 {
		return fmt.Errorf("a whole prune left %+v", left)
	}
	return err
}
