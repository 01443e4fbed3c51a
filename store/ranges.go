package store

import (
	"container/list"
	"context"
	"errors"
	"slices"
	"sync"
)

// A request to a server costs as much as a megabyte more of its reply, so a remote pack is read in ranges of that size.
const (
	rangeSize = 1 << 20
	// rangeMemory bounds the ranges that one store keeps.
	rangeMemory = 128 << 20
)

type rangeKey struct {
	pack   *pack
	offset int64
}

type packRange struct {
	rangeKey
	size  int64
	fetch func() ([]byte, error)
}

// A rangeCache keeps the ranges that were used last. Readers of one range share one request.
type rangeCache struct {
	mu     sync.Mutex
	recent list.List
	places map[rangeKey]*list.Element
	size   int64
}

// use returns the range at a key, and whether this caller is the one that asked for it.
func (c *rangeCache) use(ctx context.Context, key rangeKey) (_ *packRange, own bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if place := c.places[key]; place != nil {
		c.recent.MoveToFront(place)
		return place.Value.(*packRange), false
	}
	r := &packRange{rangeKey: key, size: min(rangeSize, key.pack.size-key.offset)}
	r.fetch = sync.OnceValues(func() ([]byte, error) { return key.pack.core.backend.Get(ctx, key.pack.key, key.offset, r.size) })
	if c.places == nil {
		c.places = map[rangeKey]*list.Element{}
	}
	c.places[key], c.size = c.recent.PushFront(r), c.size+r.size
	for c.size > rangeMemory {
		c.remove(c.recent.Back())
	}
	return r, true
}

func (c *rangeCache) remove(place *list.Element) {
	r := c.recent.Remove(place).(*packRange)
	delete(c.places, r.rangeKey)
	c.size -= r.size
}

func (c *rangeCache) forget(key rangeKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if place := c.places[key]; place != nil {
		c.remove(place)
	}
}

func (c *rangeCache) get(ctx context.Context, key rangeKey) ([]byte, error) {
	for {
		r, own := c.use(ctx, key)
		data, err := r.fetch()
		if err == nil && int64(len(data)) != r.size {
			err = corruptf("the pack has been cut short")
		}
		if err == nil {
			return data, nil
		}
		// A request that another reader gave up on is no failure of this one's.
		if c.forget(key); own || !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
			return nil, err
		}
	}
}

// fetchRemote returns bytes that lie within the pack.
func (p *pack) fetchRemote(ctx context.Context, offset, length int64) ([]byte, error) {
	if length > rangeSize {
		return p.core.backend.Get(ctx, p.key, offset, length)
	}
	// A copy, so that whoever keeps a page of the index does not keep its whole range.
	data := slices.Grow([]byte{}, int(length))
	for at := offset; at < offset+length; at = offset + int64(len(data)) {
		start := at - at%rangeSize
		whole, err := p.core.packs.ranges.get(ctx, rangeKey{p, start})
		if err != nil {
			return nil, err
		}
		data = append(data, whole[at-start:min(offset+length-start, int64(len(whole)))]...)
	}
	return data, nil
}
