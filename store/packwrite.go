package store

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
)

// How this release fills packs. A reader depends on none of these.
const (
	// packTarget is the most that one pack takes of records before compression.
	packTarget = 128 << 20
	// blockTarget is the most that records sharing a block may add up to.
	// Reading one decompresses its whole block.
	blockTarget = 3 << 10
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

func buildStripe(items []packItem) stripe {
	size := 0
	for _, item := range items {
		size += len(item.data)
	}
	entries, blocks := make([]indexEntry, 0, len(items)), make([]byte, 0, min(size, stripeTarget))
	var content []byte
	for _, run := range cut(items, blockTarget, 0) {
		first, start := len(entries), len(blocks)
		content = content[:0]
		for _, item := range run {
			entries = append(entries, indexEntry{id: item.id, record: span{uint32(len(content)), uint32(len(item.data))}})
			content = append(content, item.data...)
		}
		blocks = appendBlock(blocks, content)
		for i := first; i < len(entries); i++ {
			entries[i].block = span{uint32(start), uint32(len(blocks) - start)}
		}
	}
	return stripe{blocks, entries}
}

// buildStripes compresses items on all cores.
func buildStripes(ctx context.Context, items []packItem) ([]stripe, error) {
	runs := cut(items, stripeTarget, 0)
	stripes := make([]stripe, len(runs))
	return stripes, inParallel(len(runs), runtime.GOMAXPROCS(0), func(i int) error {
		stripes[i] = buildStripe(runs[i])
		return ctx.Err()
	})
}

// assemble lays stripes out as a pack.
func assemble(stripes []stripe, replaced []sum) ([]byte, error) {
	header, blocksSize := packHeader{replaced: len(replaced)}, 0
	for _, s := range stripes {
		header.entries, blocksSize = header.entries+len(s.entries), blocksSize+len(s.blocks)
	}
	if header.blocksAt()+blocksSize > maxPackSize {
		return nil, fmt.Errorf("%w: a pack holds at most %d MiB", ErrTooLarge, maxPackSize>>20)
	}
	data := make([]byte, header.replacedAt(), header.blocksAt()+blocksSize)
	var indexing sync.WaitGroup
	defer indexing.Wait()
	index := data[len(header.append(data[:0])):]
	indexing.Go(func() { fillIndex(index, stripes, header) })
	for _, name := range replaced {
		data = append(data, name[:]...)
	}
	for _, s := range stripes {
		data = append(data, s.blocks...)
	}
	return data, nil
}

func fillIndex(index []byte, stripes []stripe, header packHeader) {
	entries, at := make([]indexEntry, 0, header.entries), header.blocksAt()
	for _, s := range stripes {
		for _, e := range s.entries {
			e.block.offset += uint32(at)
			entries = append(entries, e)
		}
		at += len(s.blocks)
	}
	slices.SortFunc(entries, func(a, b indexEntry) int { return a.id.compare(b.id) })
	for i, e := range entries {
		e.append(index[i*indexEntrySize:][:0])
	}
}

// writePack stores stripes and some more items, as one pack.
func (c *core) writePack(ctx context.Context, stripes []stripe, items []packItem, replaced []sum) error {
	name, err := c.createPack(ctx, stripes, items, replaced)
	if err == nil {
		c.note(ctx, packKey(name), name)
	}
	return err
}

// createPack is writePack for a pack that no inventory is to list.
func (c *core) createPack(ctx context.Context, stripes []stripe, items []packItem, replaced []sum) (sum, error) {
	more, err := buildStripes(ctx, items)
	if err != nil {
		return sum{}, err
	}
	stripes = append(stripes, more...)
	const attempts = 4
	for attempt := 1; ; attempt++ {
		data, err := assemble(stripes, replaced)
		if err != nil {
			return sum{}, err
		}
		name := c.algorithm.sum(data)
		if err = c.create(ctx, packKey(name), data); err == nil {
			c.addPack(name, data)
			return name, nil
		}
		if attempt == attempts || !errors.Is(err, ErrExists) && !errors.Is(err, ErrNotFound) {
			return sum{}, err
		}
		// The same pack was written before, and has been damaged or is being
		// compacted away. Replacing it gives ours another name.
		replaced = append(replaced, name)
	}
}
