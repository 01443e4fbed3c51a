package store

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A lease is an empty file, "leases/DEADLINE.NONCE.write" or ".prune". Whoever takes one creates it and then
// lists the others, so of a writer and a pruner at least one sees the other and stands back.
const (
	leasePrefix = "leases/"
	writeLease  = ".write"
	pruneLease  = ".prune"

	// Others honour a lease for twice as long as its holder relies on it. The rest is for slow requests and wrong clocks.
	leaseRenewed  = time.Minute
	leaseRelied   = 2 * time.Minute
	leaseHonoured = 4 * time.Minute
)

type lease struct {
	key string
	// taken has no monotonic reading, which would stand still while a machine sleeps.
	taken time.Time
}

func (l lease) age() time.Duration { return time.Since(l.taken) }

func parseLease(key string) (deadline time.Time, ok bool) {
	seconds, _, _ := strings.Cut(strings.TrimPrefix(key, leasePrefix), ".")
	unix, err := strconv.ParseInt(seconds, 10, 64)
	return time.Unix(unix, 0), err == nil
}

// replaceLease needs the turn's mutex. It reports whether the old lease lasted until the new one began.
func (c *core) replaceLease(ctx context.Context, purpose string) (unbroken bool, _ error) {
	old, now := c.turn.lease, time.Now().Round(0)
	key := fmt.Sprintf("%s%d.%x%s", leasePrefix, now.Add(leaseHonoured).Unix(), newNonce(), purpose)
	if err := c.create(ctx, key, nil); err != nil {
		return false, err
	}
	c.turn.lease, unbroken = lease{key, now}, old.age() < leaseRelied
	if old.key != "" {
		_ = c.backend.Delete(ctx, old.key) // it lapses anyway
	}
	return unbroken, nil
}

// dropLease needs the turn's mutex.
func (c *core) dropLease(ctx context.Context) {
	if c.turn.lease.key != "" {
		_ = c.backend.Delete(ctx, c.turn.lease.key) // it lapses anyway
	}
	c.turn.lease = lease{}
}

// rivalLease returns the deadline of the last lease in force that excludes this store's, or the zero time.
func (c *core) rivalLease(ctx context.Context) (last time.Time, _ error) {
	listed, err := c.list(ctx, leasePrefix)
	own := c.turn.lease.key
	for _, file := range listed {
		excludes := file.Key != own && (path.Ext(own) == pruneLease || path.Ext(file.Key) == pruneLease)
		if deadline, ok := parseLease(file.Key); ok && excludes && deadline.After(time.Now()) && deadline.After(last) {
			last = deadline
		}
	}
	return last, err
}

var errLeaseLapsed = errors.New("the prune was held up for so long that others may be writing; run it again to finish it")

// keepLease makes sure that the store has a lease to rely on. A writer waits for a prune to end.
func (c *core) keepLease(ctx context.Context) error {
	if c.local != nil {
		return nil
	}
	c.turn.mu.Lock()
	defer c.turn.mu.Unlock()
	if c.turn.lease.age() < leaseRenewed {
		return nil
	}
	if c.turn.pruning {
		return c.renewPruneLease(ctx)
	}
	for wait := pollEvery; ; wait = min(2*wait, 5*time.Second) {
		unbroken, err := c.replaceLease(ctx, writeLease)
		if err != nil || unbroken {
			return err
		}
		rival, err := c.rivalLease(ctx)
		if err == nil && rival.IsZero() {
			if err = c.catchUpWithPrunes(ctx); err == nil {
				return nil
			}
		}
		if c.dropLease(ctx); err == nil {
			err = pause(ctx, wait)
		}
		if err != nil {
			return err
		}
	}
}

// catchUpWithPrunes allows for any that ran while the store had no lease.
func (c *core) catchUpWithPrunes(ctx context.Context) error {
	known := c.packs.snapshot()
	packs, err := c.listPacks(ctx)
	if err != nil {
		return err
	}
	// A name that is remembered stays good for as long as the packs that it leads into.
	if len(without(known, packs)) > 0 {
		c.loose.forget()
	}
	return c.forgetPrunedNames(ctx)
}

func (c *core) renewPruneLease(ctx context.Context) error {
	if c.turn.lease.age() >= leaseRelied {
		return errLeaseLapsed
	}
	unbroken, err := c.replaceLease(ctx, pruneLease)
	if err == nil && !unbroken {
		c.dropLease(ctx)
		return errLeaseLapsed
	}
	return err
}

// leaseAlone takes a lease for a prune, and renews it until stop is called.
func (c *core) leaseAlone(ctx context.Context) (stop func(), _ error) {
	c.turn.pruning = true
	if _, err := c.replaceLease(ctx, pruneLease); err != nil {
		return nil, err
	}
	if rival, err := c.rivalLease(ctx); err != nil {
		return nil, err
	} else if !rival.IsZero() {
		return nil, busyError(fmt.Sprintf("another command is writing to the store; try again when it has ended, or in %s if it was killed",
			time.Until(rival).Round(time.Second)+time.Second))
	}
	ctx, cancel := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for pause(ctx, leaseRenewed/10) == nil {
			_ = c.keepLease(ctx) // a lapse is met again before the next deletion
		}
	})
	return func() { cancel(); renewing.Wait() }, nil
}

// expireLeases deletes the leases that killed processes have left.
func (c *core) expireLeases(ctx context.Context) error {
	listed, err := c.list(ctx, leasePrefix)
	for _, file := range listed {
		if deadline, ok := parseLease(file.Key); ok && err == nil && deadline.Before(time.Now()) {
			err = c.backend.Delete(ctx, file.Key)
		}
	}
	return err
}
