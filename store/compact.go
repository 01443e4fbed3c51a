package store

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync/atomic"
)

// Packs are merged with others of their size, mergeWidth at a time, so each
// record is rewritten only a few times and few small packs remain.
const mergeWidth = 16

// tierLimits bound the file size of each tier. Larger packs are never merged.
var tierLimits = [...]int64{16 << 10, 256 << 10, 4 << 20}

// errMergeFull stops the reading of a pack that would overfill a merge.
var errMergeFull = errors.New("the merged pack is full")

// compactIfDue merges small packs. The commit before it is already durable, so
// a failure here loses nothing and only delays the next try.
func (c *core) compactIfDue(ctx context.Context) {
	set := &c.packs
	if !set.compacting.TryLock() {
		return
	}
	defer set.compacting.Unlock()
	for len(set.snapshot()) >= set.nextCompaction {
		crowd := crowdedTier(set.snapshot())
		if crowd == nil {
			return
		}
		if set.nextCompaction = 0; c.merge(ctx, crowd) != nil {
			set.nextCompaction = 2 * len(set.snapshot())
		}
	}
}

// tidy merges the small packs that a writer would leave behind, since each costs every later reader a request.
func (c *core) tidy(ctx context.Context) {
	const few = 6
	small := slices.DeleteFunc(slices.Clone(c.packs.snapshot()), func(p *pack) bool { return p.size >= tierLimits[1] })
	if !c.packs.grown.Load() || len(small) <= few {
		return
	}
	if end, err := c.beginWrite(ctx); err == nil {
		defer end()
		c.packs.compacting.Lock()
		defer c.packs.compacting.Unlock()
		_ = c.merge(ctx, small) // a failure loses nothing
	}
}

// crowdedTier returns the packs of the lowest tier that is due for a merge.
func crowdedTier(packs []*pack) []*pack {
	for _, limit := range tierLimits {
		first := len(packs)
		for first > 0 && packs[first-1].size < limit {
			first--
		}
		if len(packs)-first >= mergeWidth {
			return packs[first:]
		}
		packs = packs[:first]
	}
	return nil
}

// merge writes one pack with the records of several, and then deletes those.
// It leaves a damaged pack where it is, for Verify to report.
func (c *core) merge(ctx context.Context, packs []*pack) error {
	var (
		m            merger
		merged, gone []*pack
	)
	wholes, failures := make([]wholePack, len(packs)), make([]error, len(packs))
	for i, p := range packs {
		if i%mergeWidth == 0 { // so that a server's delays overlap
			_ = inParallel(min(mergeWidth, len(packs)-i), c.readers(), func(n int) error {
				wholes[i+n], failures[i+n] = packs[i+n].readWhole(ctx)
				return nil
			})
		}
		err := failures[i]
		if err == nil {
			err = m.add(ctx, p, wholes[i])
		}
		switch wholes[i] = (wholePack{}); {
		case err == nil:
			merged = append(merged, p)
		case errors.Is(err, ErrNotFound):
			gone = append(gone, p)
		case !errors.Is(err, ErrCorrupt) && !errors.Is(err, errMergeFull):
			return err
		}
	}
	if len(gone) > 0 { // another process is compacting
		_, err := c.listPacks(ctx)
		c.packs.drop(gone)
		return err
	}
	if len(merged) < 2 {
		return errMergeFull
	}
	slices.SortFunc(m.replaced, sum.compare)
	if err := c.writePack(ctx, nil, withoutRepeats(m.items), slices.Compact(m.replaced)); err != nil {
		return err
	}
	c.packs.drop(merged)
	c.written.forget(merged)
	return inParallel(len(merged), c.readers(), func(i int) error { return c.backend.Delete(ctx, merged[i].key) })
}

type merger struct {
	items []packItem
	// replaced includes what the merged packs themselves replaced, so that any
	// pack that ever existed can be accounted for.
	replaced []sum
	size     int64
}

func (m *merger) take(ctx context.Context, p *pack) error {
	w, err := p.readWhole(ctx)
	if err != nil {
		return err
	}
	return m.add(ctx, p, w)
}

func (m *merger) add(ctx context.Context, p *pack, w wholePack) error {
	var size atomic.Int64
	items := make([]packItem, len(w.entries))
	err := w.scan(ctx, p.core, func(i int, r record) error {
		if m.size+size.Add(int64(len(r.data)+indexEntrySize)) > packTarget {
			return errMergeFull
		}
		items[i] = packItem{r.id, bytes.Clone(r.data)}
		return nil
	})
	if err != nil {
		return err
	}
	m.items, m.size = append(m.items, items...), m.size+size.Load()
	m.replaced = append(append(m.replaced, w.replaced...), p.name)
	return nil
}

// withoutRepeats keeps one copy of each object in the clear. Of an object that
// is only sealed it keeps every envelope, since each may open to other keys.
func withoutRepeats(items []packItem) []packItem {
	inClear := make(map[sum]bool, len(items))
	for _, item := range items {
		inClear[item.id] = inClear[item.id] || !isEnvelope(item.data)
	}
	kept := make(map[sum]bool, len(items))
	return slices.DeleteFunc(items, func(item packItem) bool {
		identity := item.id
		if isEnvelope(item.data) {
			if inClear[item.id] {
				return true
			}
			identity = frameSum(item.data)
		}
		repeat := kept[identity]
		kept[identity] = true
		return repeat
	})
}
