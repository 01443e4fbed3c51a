//go:build unix

package reliability_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/store"
)

// TestKilledPrunersLoseNothing kills two processes at a time, each of which writes, litters and prunes by turns.
func TestKilledPrunersLoseNothing(t *testing.T) {
	testenv.Slow(t)
	const killsPerStore = 10
	var interrupted atomic.Int64
	for first := 0; first < *kills; first += killsPerStore {
		dir := filepath.Join(t.TempDir(), "store")
		promises := make([][]promise, min(killsPerStore, *kills-first))
		group, ctx := errgroup.WithContext(t.Context())
		// Alone, every prune goes ahead. In pairs, most are refused.
		group.SetLimit(1 + first/killsPerStore%2)
		for i := range promises {
			group.Go(func() (err error) {
				if promises[i], err = killWriter(ctx, "pruner", dir, fmt.Sprintf("%d-%d", *seed, first+i)); err == nil {
					err = errors.Join(audit(ctx, dir, promises[i]), countHalfDone(ctx, dir, &interrupted))
				}
				return err
			})
		}
		check(t, group.Wait())
		s, err := open(t.Context(), dir)
		check(t, err)
		_, err = s.Prune(t.Context(), func(s *store.Store) (store.Discard, error) { return litterIn(t.Context(), s) })
		check(t, err)
		check(t, errors.Join(wantNoLitter(t.Context(), s), s.Close()))
		check(t, audit(t.Context(), dir, slices.Concat(promises...)))
	}
	t.Logf("%d kills, after %d of which a prune was half done", *kills, interrupted.Load())
}

func countHalfDone(ctx context.Context, dir string, count *atomic.Int64) error {
	s, err := open(ctx, dir)
	if err != nil {
		return err
	}
	abandoned, err := s.Prunable(ctx, store.Discard{})
	if abandoned.Objects > 0 {
		count.Add(1)
	}
	return errors.Join(err, s.Close())
}

func wantNoLitter(ctx context.Context, s *store.Store) error {
	left, err := litterIn(ctx, s)
	if err == nil && len(left.Names)+len(left.Objects) > 0 {
		return fmt.Errorf("a whole prune left %+v", left)
	}
	return err
}
