package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
)

// How this release fills packs. A reader depends on none of these.
const (
	// packTarget is the most that one pack takes of records before compression.
	packTarget = 128 << 20
	// blockTarget is the most that records sharing a block may add up to.
	// Reading one decompresses its whole block.
	blockTarget = 1 << 10
	// stripeTarget is how much one goroutine compresses at a time.
	stripeTarget = 256 << 10
)

type packItem struct {
	id   sum
	data []byte
}

// cut splits items, in order, into runs of at most target bytes. A larger item
// gets a run to itself.
func cut(items []packItem, target, overhead int) [][]packItem {
	var runs [][]packItem
	start, size := 0, 0
	for i, item := range items {
		if size += len(item.data) + overhead; size > target && i > start {
			runs, start, size = append(runs, items[start:i]), i, len(item.data)+overhead
		}
	}
	if start < len(items) {
		runs = append(runs, items[start:])
	}
	return runs
}

// A stripe is a run of blocks, with index entries relative to its start.
type stripe struct {
	blocks  []byte
	entries []indexEntry
}

func buildStripe(items []packItem, d *dictionary) stripe {
	writer := blockWriter{dictionary: d}
	s := stripe{entries: make([]indexEntry, 0, len(items))}
	var content []byte
	for _, run := range cut(items, blockTarget, 0) {
		first, start := len(s.entries), len(s.blocks)
		content = content[:0]
		for _, item := range run {
			s.entries = append(s.entries, indexEntry{id: item.id, record: span{uint32(len(content)), uint32(len(item.data))}})
			content = append(content, item.data...)
		}
		s.blocks = writer.append(s.blocks, content)
		for i := first; i < len(s.entries); i++ {
			s.entries[i].block = span{uint32(start), uint32(len(s.blocks) - start)}
		}
	}
	return s
}

func buildPack(ctx context.Context, items []packItem, replaced []sum) ([]byte, error) {
	d, err := sampleDictionary(items)
	if err != nil {
		return nil, err
	}
	runs := cut(items, stripeTarget, 0)
	stripes := make([]stripe, len(runs))
	err = inParallel(len(runs), runtime.GOMAXPROCS(0), func(i int) error {
		stripes[i] = buildStripe(runs[i], d)
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	var shared []byte
	if d != nil {
		shared = d.content
	}
	header := packHeader{len(items), len(replaced), len(shared)}
	size, index := header.blocksAt(), make([]indexEntry, 0, len(items))
	for _, s := range stripes {
		for _, e := range s.entries {
			e.block.offset += uint32(size)
			index = append(index, e)
		}
		size += len(s.blocks)
	}
	if size > maxPackSize {
		return nil, fmt.Errorf("%w: a pack holds at most %d MiB", ErrTooLarge, maxPackSize>>20)
	}
	slices.SortFunc(index, func(a, b indexEntry) int {
		if order := cmp.Compare(rank(a.id[:]), rank(b.id[:])); order != 0 {
			return order
		}
		return a.id.compare(b.id)
	})
	data := header.append(make([]byte, 0, size))
	for _, e := range index {
		data = e.append(data)
	}
	for _, name := range replaced {
		data = append(data, name[:]...)
	}
	data = append(data, shared...)
	for _, s := range stripes {
		data = append(data, s.blocks...)
	}
	return data, nil
}

func (c *core) writePacks(ctx context.Context, items []packItem) error {
	for _, run := range cut(items, packTarget, indexEntrySize) {
		if err := c.writePack(ctx, run, nil); err != nil {
			return err
		}
	}
	return nil
}

func (c *core) writePack(ctx context.Context, items []packItem, replaced []sum) error {
	const attempts = 4
	for attempt := 1; ; attempt++ {
		data, err := buildPack(ctx, items, replaced)
		if err != nil {
			return err
		}
		name := c.algorithm.sum(data)
		if err = c.create(ctx, packKey(name), data); err == nil {
			c.addPack(name, int64(len(data)))
			c.note(ctx, packKey(name), name)
			return nil
		}
		if attempt == attempts || !errors.Is(err, ErrExists) && !errors.Is(err, ErrNotFound) {
			return err
		}
		// The same pack was written before, and has been damaged or is being
		// compacted away. Replacing it gives ours another name.
		replaced = append(replaced, name)
	}
}
