package store

import (
	"context"
	"fmt"
	"slices"
	"sync"
)

// A Batch gathers objects in memory, to store them with one write. It is safe
// for concurrent use.
type Batch struct {
	store   *Store
	mu      sync.Mutex
	pending []pending
	// position finds an object in pending.
	position map[sum]int
	size     int
	ahead    headStart
}

// pending is the part of a record that a commit needs.
type pending struct {
	packItem
	links []sum
}

// Batch returns an empty batch. Its objects cannot be read until it is committed.
func (s *Store) Batch() *Batch { return &Batch{store: s} }

// Add encodes an object into a batch. It may link to objects that are stored
// already or are in the same batch.
func Add[T Object](b *Batch, object T) (Ref[T], error) {
	id, err := plainRecords(b.store, object, func(r record) (err error) {
		if b.store.sealer != nil {
			r, err = b.store.seal(r)
		}
		if err == nil {
			b.add(r)
		}
		return err
	})
	if err != nil {
		return Ref[T]{}, err
	}
	return Ref[T]{b.store.algorithm.digest(id)}, nil
}

func (b *Batch) add(r record) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.addLocked(r)
}

func (b *Batch) addLocked(r record) {
	if _, ok := b.position[r.id]; ok {
		return
	}
	if b.position == nil {
		b.position = map[sum]int{}
	}
	b.position[r.id] = len(b.pending)
	if len(b.pending) == cap(b.pending) { // append would grow a long slice by only a quarter
		b.pending = slices.Grow(b.pending, len(b.pending))
	}
	b.pending = append(b.pending, pending{packItem{r.id, r.data}, r.links})
	b.size += len(r.data) + indexEntrySize
	b.ahead.advance(b.pending, b.size)
}

// Commit stores the batch durably and empties it. It fails with [ErrNotFound],
// and stores nothing, if a link points at nothing. After any error the batch
// is intact and may be committed again.
func (b *Batch) Commit(ctx context.Context) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	c := b.store.core
	if err := c.ready(ctx); err != nil || len(b.pending) == 0 {
		return err
	}
	end, err := c.beginWrite(ctx)
	if err != nil {
		return err
	}
	defer end()
	if err := c.listPacksOnce(ctx); err != nil {
		return err
	}
	if err := b.resolveLinks(ctx); err != nil {
		return err
	}
	if err := b.write(ctx); err != nil {
		return fmt.Errorf("store objects: %w", err)
	}
	b.pending, b.position, b.size, b.ahead = nil, nil, 0, headStart{}
	c.compactIfDue(ctx)
	return nil
}

// write stores those pending objects that the store does not hold already.
func (b *Batch) write(ctx context.Context) error {
	c := b.store.core
	var stripes []stripe
	rest := b.pending
	if b.size > packTarget {
		rest = b.childrenFirst()
	}
	var items []packItem
	for _, job := range b.ahead.jobs {
		needed, err := c.lacking(ctx, rest[:job.count])
		if err != nil {
			return err
		}
		if rest = rest[job.count:]; len(needed) == job.count {
			stripes = append(stripes, job.result())
		} else {
			items = append(items, needed...)
		}
	}
	needed, err := c.lacking(ctx, rest)
	if err != nil {
		return err
	}
	if items = append(items, needed...); len(stripes) > 0 {
		return c.writePack(ctx, stripes, items, nil)
	}
	for _, run := range cut(items, packTarget, indexEntrySize) {
		if err := c.writePack(ctx, nil, run, nil); err != nil {
			return err
		}
	}
	return nil
}

// flush commits a batch that one goroutine is filling, once it has grown large.
func (b *Batch) flush(ctx context.Context) error {
	const flushSize = 8 << 20
	if b.size < flushSize {
		return nil
	}
	return b.Commit(ctx)
}

// resolveLinks checks every link that leaves the batch. It adopts targets that
// live only inside a name, so that a walk never has to search the names.
func (b *Batch) resolveLinks(ctx context.Context) error {
	c := b.store.core
	checked := map[sum]bool{}
	for i := 0; i < len(b.pending); i++ {
		for _, target := range b.pending[i].links {
			if _, inBatch := b.position[target]; inBatch || checked[target] {
				continue
			}
			checked[target] = true
			if packed, err := c.indexed(ctx, target); err != nil {
				return err
			} else if packed {
				continue
			}
			r, err := c.stored(ctx, target)
			if err != nil {
				return c.about(b.pending[i].id, fmt.Errorf("store what it links to first: %w", err))
			}
			b.addLocked(r)
		}
	}
	return nil
}

// childrenFirst orders the batch so that, when it fills several packs, a crash
// between two of them leaves no link dangling.
func (b *Batch) childrenFirst() []pending {
	type step struct{ at, link int }
	ordered, seen := make([]pending, 0, len(b.pending)), make([]bool, len(b.pending))
	var stack []step
	for root := range b.pending {
		if !seen[root] {
			seen[root], stack = true, append(stack, step{at: root})
		}
		for len(stack) > 0 {
			top := &stack[len(stack)-1]
			p := b.pending[top.at]
			if top.link == len(p.links) {
				ordered, stack = append(ordered, p), stack[:len(stack)-1]
				continue
			}
			top.link++
			if child, ok := b.position[p.links[top.link-1]]; ok && !seen[child] {
				seen[child], stack = true, append(stack, step{at: child})
			}
		}
	}
	return ordered
}
