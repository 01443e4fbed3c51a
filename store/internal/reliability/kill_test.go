//go:build unix

package reliability_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/store"
)

// TestKilledWritersLoseNothing keeps three writers busy in one store, and after
// each kill opens it afresh while the others go on writing.
func TestKilledWritersLoseNothing(t *testing.T) {
	testenv.Slow(t)
	const killsPerStore, writers = 25, 3 // New stores, so that some kills land in the making of one.
	acknowledged, torn := 0, 0
	for first := 0; first < *kills; first += killsPerStore {
		dir := filepath.Join(t.TempDir(), "store")
		promises := make([][]promise, min(killsPerStore, *kills-first))
		group, ctx := errgroup.WithContext(t.Context())
		group.SetLimit(writers)
		for i := range promises {
			name := fmt.Sprintf("%d-%d", *seed, first+i)
			group.Go(func() (err error) {
				if promises[i], err = killWriter(ctx, "writer", dir, name); err == nil {
					err = audit(ctx, dir, promises[i])
				}
				if err != nil {
					return fmt.Errorf("writer %s: %w", name, err)
				}
				return nil
			})
		}
		check(t, group.Wait())
		all := slices.Concat(promises...)
		check(t, audit(t.Context(), dir, all))
		scratch, err := os.ReadDir(filepath.Join(dir, ".tmp"))
		check(t, err)
		acknowledged, torn = acknowledged+len(all), torn+len(scratch)
		check(t, os.RemoveAll(dir))
	}
	if acknowledged < *kills {
		t.Errorf("only %d writes were acknowledged, so the test shows nothing", acknowledged)
	}
	t.Logf("%d kills; %d acknowledged writes, all kept; %d files caught unfinished", *kills, acknowledged, torn)
}

// killWriter kills a writer a random time after a random number of writes, and
// returns all that it had acknowledged.
func killWriter(ctx context.Context, role, dir, name string) ([]promise, error) {
	random := randomFor("kill " + name)
	writes, delay := max(random.IntN(40)-4, 0), time.Duration(random.Int64N(int64(4*time.Millisecond)))
	if role == "pruner" {
		delay *= 4 // a prune takes that much longer than a write
	}
	writer, err := spawn(ctx, role, dir, name)
	if err != nil {
		return nil, err
	}
	var promises []promise
	for {
		var p promise
		if err = writer.stdout.Decode(&p); err != nil {
			break
		}
		if !p.Ref.IsZero() { // Other lines say only that the writer, or a prune, has started.
			promises = append(promises, p)
		}
		if role == "writer" && len(promises) == writes || p.Label == pruneUnderWay && len(promises) >= writes/4 || len(promises) == 50 {
			time.Sleep(delay)
			_ = writer.Process.Kill() // How it ended is checked below.
		}
	}
	ended := writer.Wait()
	if writer.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL {
		return nil, fmt.Errorf("it ended by itself: %w", ended)
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return promises, nil
}

func audit(ctx context.Context, dir string, promises []promise) error {
	s, err := open(ctx, dir)
	if err != nil {
		return err
	}
	defer s.Close()
	entries, err := s.Journal(ledger).Read(ctx, store.Head{})
	if err != nil {
		return err
	}
	for _, p := range promises {
		if err := errors.Join(p.kept(ctx, s), p.inJournal(entries)); err != nil {
			return err
		}
	}
	_, err = s.Unsealing(mirror{}).Verify(ctx, store.VerifyOptions{})
	return err
}
