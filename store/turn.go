package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/assaybench/assay/store/internal/disk"
)

// A write relies on objects that it has seen, so it must never overlap a prune. In a directory, every
// open store shares a lock on the config file, and a prune takes it alone. Elsewhere they take leases.
type turn struct {
	// writing is shared by this process's writes. A prune only ever tries it, so writes may nest.
	writing sync.RWMutex

	mu    sync.Mutex
	lock  *disk.Lock
	lease lease
	// pruning is set in the store that a prune works in.
	pruning bool
}

// pollEvery is how often a store that waits for a prune looks again.
const pollEvery = 250 * time.Millisecond

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return fmt.Errorf("waiting for a prune of the store to end: %w", ctx.Err())
	}
}

// shareDirectory waits for a prune to end. It needs no lock where there can be none, since no prune runs there.
func (c *core) shareDirectory(ctx context.Context) error {
	for c.local != nil {
		lock, err := disk.TryLock(c.local.path(configKey), false)
		if !errors.Is(err, disk.ErrLocked) {
			c.turn.mu.Lock()
			defer c.turn.mu.Unlock()
			c.turn.lock = lock
			break
		}
		if err := pause(ctx, pollEvery); err != nil {
			return err
		}
	}
	return nil
}

// beginWrite keeps any prune away until the caller calls end.
func (c *core) beginWrite(ctx context.Context) (end func(), _ error) {
	if err := c.ready(ctx); err != nil {
		return nil, err
	}
	c.turn.writing.RLock()
	if err := c.keepLease(ctx); err != nil {
		c.turn.writing.RUnlock()
		return nil, err
	}
	return c.turn.writing.RUnlock, nil
}

// endTurn gives up the lock or the lease.
func (c *core) endTurn(ctx context.Context) {
	c.turn.mu.Lock()
	defer c.turn.mu.Unlock()
	c.turn.lock.Release()
	c.turn.lock = nil
	c.dropLease(ctx)
}

// A busyError says who is in the way of a prune.
type busyError string

func (e busyError) Error() string { return string(e) }
func (busyError) Unwrap() error   { return ErrConflict }

// alone calls work with a store of its own, while nobody else can write.
func (s *Store) alone(ctx context.Context, work func(*Store) error) error {
	if err := s.writeInventory(ctx); err != nil {
		return err
	}
	if !s.turn.writing.TryLock() {
		return busyError("this program is writing to the store; try again when it has finished")
	}
	defer s.turn.writing.Unlock()
	s.endTurn(ctx)
	s.packs.forget()
	own, lasting := s.uncached(), context.WithoutCancel(ctx)
	stop, err := own.exclude(ctx)
	if err == nil {
		err = errors.Join(work(own), own.writeInventory(ctx))
		stop()
	}
	own.endTurn(lasting)
	own.release()
	// Even if this prune was refused, another may have run while s had no turn.
	err = errors.Join(err, s.shareDirectory(lasting))
	s.packs.forget()
	s.loose.forget()
	return err
}

// exclude takes the store for a prune. The caller calls stop before it ends the turn.
func (c *core) exclude(ctx context.Context) (stop func(), err error) {
	if c.local == nil {
		return c.leaseAlone(ctx)
	}
	c.turn.lock, err = disk.TryLock(c.local.path(configKey), true)
	if errors.Is(err, disk.ErrLocked) {
		return nil, busyError("another command has the store open; try again when it has ended")
	}
	return func() {}, withCure(err)
}

// forgetPrunedNames keeps the next inventory from listing a name that a prune has removed.
func (c *core) forgetPrunedNames(ctx context.Context) error {
	files := c.written.take()
	defer c.written.add(files)
	if len(files) == 0 {
		return nil
	}
	listed, err := c.list(ctx, namePrefix)
	if err != nil {
		return err
	}
	present := map[string]bool{}
	for _, file := range listed {
		present[file.Key] = true
	}
	maps.DeleteFunc(files, func(key string, _ sum) bool { return strings.HasPrefix(key, namePrefix) && !present[key] })
	return nil
}
