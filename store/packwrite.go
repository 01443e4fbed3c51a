package store

import (
	"bytes"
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

var blockWriters = sync.Pool{New: func() any { return new(blockWriter) }}

func buildStripe(items []packItem, d *dictionary) stripe {
	w := blockWriters.Get().(*blockWriter)
	defer blockWriters.Put(w)
	entries, blocks := make([]indexEntry, 0, len(items)), w.blocks[:0]
	for _, run := range cut(items, blockTarget, 0) {
		first, start, content := len(entries), len(blocks), []byte(nil)
		for _, item := range run {
			entries = append(entries, indexEntry{id: item.id, record: span{uint32(len(content)), uint32(len(item.data))}})
			if len(run) == 1 {
				content = item.data
			} else {
				content = append(content, item.data...)
			}
		}
		blocks = w.append(blocks, content, d)
		for i := first; i < len(entries); i++ {
			entries[i].block = span{uint32(start), uint32(len(blocks) - start)}
		}
	}
	w.blocks = blocks
	return stripe{bytes.Clone(blocks), entries}
}

// A draft is the compressed content of a pack.
type draft struct {
	dictionary *dictionary
	stripes    []stripe
}

// add compresses items into the draft, on all cores.
func (d *draft) add(ctx context.Context, items []packItem) (err error) {
	if len(d.stripes) == 0 {
		if d.dictionary, err = sampleDictionary(items); err != nil {
			return err
		}
	}
	runs := cut(items, stripeTarget, 0)
	stripes := make([]stripe, len(runs))
	err = inParallel(len(runs), runtime.GOMAXPROCS(0), func(i int) error {
		stripes[i] = buildStripe(runs[i], d.dictionary)
		return ctx.Err()
	})
	d.stripes = append(d.stripes, stripes...)
	return err
}

// assemble lays the draft out as a pack.
func (d *draft) assemble(replaced []sum) ([]byte, error) {
	var shared []byte
	if d.dictionary != nil {
		shared = d.dictionary.content
	}
	header, blocksSize := packHeader{replaced: len(replaced), dictionarySize: len(shared)}, 0
	for _, s := range d.stripes {
		header.entries, blocksSize = header.entries+len(s.entries), blocksSize+len(s.blocks)
	}
	if header.blocksAt()+blocksSize > maxPackSize {
		return nil, fmt.Errorf("%w: a pack holds at most %d MiB", ErrTooLarge, maxPackSize>>20)
	}
	data := header.append(make([]byte, 0, header.blocksAt()+blocksSize))
	data = d.appendIndex(data, header)
	for _, name := range replaced {
		data = append(data, name[:]...)
	}
	data = append(data, shared...)
	for _, s := range d.stripes {
		data = append(data, s.blocks...)
	}
	return data, nil
}

func (d *draft) appendIndex(data []byte, header packHeader) []byte {
	entries, order, at := make([]indexEntry, 0, header.entries), make([]ranked, 0, header.entries), header.blocksAt()
	for _, s := range d.stripes {
		for _, e := range s.entries {
			e.block.offset += uint32(at)
			order, entries = append(order, ranked{rank(e.id[:]), len(entries)}), append(entries, e)
		}
		at += len(s.blocks)
	}
	order = sortRanked(order)
	for len(order) > 0 {
		tied := 1
		for tied < len(order) && order[tied].rank == order[0].rank {
			tied++
		}
		slices.SortFunc(order[:tied], func(a, b ranked) int { return entries[a.item].id.compare(entries[b.item].id) })
		for _, r := range order[:tied] {
			data = entries[r.item].append(data)
		}
		order = order[tied:]
	}
	return data
}

// writePack stores a draft with some more items, as one pack.
func (c *core) writePack(ctx context.Context, d draft, items []packItem, replaced []sum) error {
	if err := d.add(ctx, items); err != nil {
		return err
	}
	const attempts = 4
	for attempt := 1; ; attempt++ {
		data, err := d.assemble(replaced)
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
