package store

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
)

// A wholePack is a pack in memory. Nothing in it is to be trusted until scan succeeds.
type wholePack struct {
	data       []byte
	replaced   []sum
	dictionary *dictionary
	// entries are in the order of their blocks.
	entries []indexEntry
	// checkName waits for the hash of the whole file, which runs beside the scan.
	checkName func() error
}

func (p *pack) readWhole(ctx context.Context) (wholePack, error) {
	if p.size > maxPackSize {
		_, err := parsePackHeader(nil, p.size)
		return wholePack{}, err
	}
	data := p.written
	if data == nil {
		var err error
		if data, err = p.core.backend.Get(ctx, p.key, 0, p.size+1); err != nil {
			return wholePack{}, err
		}
	}
	checkName := sync.OnceValue(func() error {
		if p.core.algorithm.sum(data) != p.name {
			return corruptf("the bytes do not match the digest in the file's name")
		}
		return nil
	})
	go func() { _ = checkName() }()
	w, err := parsePack(data)
	if err != nil {
		return wholePack{}, cmp.Or(checkName(), err)
	}
	w.checkName = checkName
	return w, nil
}

func parsePack(data []byte) (wholePack, error) {
	header, err := parsePackHeader(data, int64(len(data)))
	if err != nil {
		return wholePack{}, err
	}
	w := wholePack{data: data, entries: make([]indexEntry, header.entries)}
	for i := range w.entries {
		w.entries[i] = parseIndexEntry(data[packHeaderSize+i*indexEntrySize:])
		if i > 0 && w.entries[i-1].id.compare(w.entries[i].id) > 0 {
			return wholePack{}, corruptf("the index is out of order")
		}
	}
	slices.SortFunc(w.entries, func(a, b indexEntry) int {
		return cmp.Or(cmp.Compare(a.block.offset, b.block.offset), cmp.Compare(a.record.offset, b.record.offset))
	})
	w.replaced = splitSums(data[header.replacedAt():header.dictionaryAt()])
	if w.dictionary, err = newDictionary(data[header.dictionaryAt():header.blocksAt()]); err != nil {
		return wholePack{}, err
	}
	return w, w.checkTiling(header.blocksAt())
}

// checkTiling makes sure that blocks fill the pack and records fill their
// blocks, so that no byte goes unchecked and none is decompressed twice.
func (w wholePack) checkTiling(blocksAt int) error {
	previous := indexEntry{block: span{offset: uint32(blocksAt)}}
	for _, e := range w.entries {
		continues := e.block == previous.block && int64(e.record.offset) == previous.record.end()
		begins := int64(e.block.offset) == previous.block.end() && e.record.offset == 0
		if !continues && !begins || e.block.size == 0 {
			return corruptf("the index leaves a gap or an overlap")
		}
		previous = e
	}
	if previous.block.end() != int64(len(w.data)) {
		return corruptf("the blocks do not end where the pack does")
	}
	return nil
}

// scan checks every record, on all cores, and passes each to visit with its
// position in entries. A record's bytes last only for the call.
func (w wholePack) scan(ctx context.Context, c *core, visit func(i int, r record) error) error {
	starts := []int{0}
	for i, e := range w.entries {
		if e.block.offset-w.entries[starts[len(starts)-1]].block.offset >= stripeTarget {
			starts = append(starts, i)
		}
	}
	starts = append(starts, len(w.entries))
	err := inParallel(len(starts)-1, runtime.GOMAXPROCS(0), func(n int) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		var content []byte
		for i := starts[n]; i < starts[n+1]; i++ {
			r, err := w.record(i, &content, c.algorithm)
			if err == nil {
				err = visit(i, r)
			}
			if err != nil {
				return c.about(w.entries[i].id, err)
			}
		}
		return nil
	})
	return cmp.Or(w.checkName(), err)
}

// record reads entry i, given in content the block of the entry before it.
func (w wholePack) record(i int, content *[]byte, a algorithm) (_ record, err error) {
	e := w.entries[i]
	if e.record.offset == 0 {
		if *content, err = w.dictionary.decode(w.data[e.block.offset:e.block.end()], *content); err != nil {
			return record{}, err
		}
	}
	if last := i+1 == len(w.entries) || w.entries[i+1].block != e.block; last && e.record.end() != int64(len(*content)) {
		return record{}, corruptf("the records do not end where their block does")
	}
	data, err := e.record.of(*content)
	if err != nil {
		return record{}, err
	}
	return checkRecord(data, e.id, a)
}
