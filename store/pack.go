package store

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"math/bits"
	"os"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// pageEntries is how much of an index is fetched at a time.
	pageEntries = 1024
	// wholePackSize is the size up to which a pack is fetched in one request and kept.
	wholePackSize = 32 << 10
	// maxOpenPacks bounds the file descriptors that one store keeps.
	maxOpenPacks = 64
)

// A pack reads single records from a pack file. It fetches only the pages of
// the index that a search touches, and keeps them.
type pack struct {
	core *core
	name sum
	key  string
	size int64
	// written is the file, if it is small and this store wrote it to a server. Searching and merging it then cost no request.
	written []byte
	filter  filter
	// durable is set once the file is known to have been synced.
	durable atomic.Bool

	loading sync.Mutex
	index   atomic.Pointer[packIndex]
	file    atomic.Pointer[os.File]
	retired bool
	// topics maps a topic to the targets of its marks here, as a []sum.
	topics sync.Map
}

type packIndex struct {
	packHeader
	// whole is the entire file, if it is small.
	whole      []byte
	pages      []atomic.Pointer[[]byte]
	dictionary atomic.Pointer[dictionary]
}

func (p *pack) load(ctx context.Context) (*packIndex, error) {
	if index := p.index.Load(); index != nil {
		return index, nil
	}
	p.loading.Lock()
	defer p.loading.Unlock()
	if index := p.index.Load(); index != nil {
		return index, nil
	}
	length := p.size
	if p.size > wholePackSize {
		length = int64(packHeaderSize)
	}
	start, err := p.fetch(ctx, 0, length)
	if err != nil {
		return nil, err
	}
	header, err := parsePackHeader(start, p.size)
	if err != nil {
		return nil, err
	}
	index := &packIndex{packHeader: header, pages: make([]atomic.Pointer[[]byte], header.entries/pageEntries+1)}
	if length == p.size {
		index.whole = start
	} else {
		p.keepOpen()
	}
	p.index.Store(index)
	return index, nil
}

// keepOpen spares later reads an open and a close. They work without it.
func (p *pack) keepOpen() {
	set := &p.core.packs
	if p.core.local == nil || p.retired || set.open.Load() >= maxOpenPacks {
		return
	}
	if file, err := p.core.local.open(p.key); err == nil {
		set.open.Add(1)
		p.file.Store(file)
	}
}

func (p *pack) retire() {
	p.loading.Lock()
	defer p.loading.Unlock()
	p.retired = true
	if file := p.file.Swap(nil); file != nil {
		_ = file.Close() // it was only read
		p.core.packs.open.Add(-1)
	}
	for offset := int64(0); offset < min(p.size, maxPackSize); offset += rangeSize {
		p.core.packs.ranges.forget(rangeKey{p, offset})
	}
}

// fetch returns exactly the bytes asked for. The caller must not modify them.
func (p *pack) fetch(ctx context.Context, offset, length int64) ([]byte, error) {
	return p.fetchUsing(ctx, offset, length, nil)
}

// fetchUsing is fetch, and may put the bytes in buffer.
func (p *pack) fetchUsing(ctx context.Context, offset, length int64, buffer []byte) (data []byte, err error) {
	if offset+length > p.size {
		return nil, corruptf("the index points past the end of the pack")
	}
	if p.written != nil {
		return p.written[offset : offset+length], nil
	}
	if index := p.index.Load(); index != nil && index.whole != nil {
		return index.whole[offset : offset+length], nil
	}
	file := p.file.Load()
	if file != nil {
		data, err = readAt(file, slices.Grow(buffer[:0], int(length))[:length], offset)
	}
	if p.core.local == nil {
		data, err = p.fetchRemote(ctx, offset, length)
	} else if file == nil || errors.Is(err, fs.ErrClosed) {
		data, err = p.core.backend.Get(ctx, p.key, offset, length)
	}
	if err == nil && int64(len(data)) != length {
		err = corruptf("the pack has been cut short")
	}
	return data, err
}

// entry returns the bytes of the index from entry i to the end of its page.
func (p *pack) entry(ctx context.Context, index *packIndex, i int) ([]byte, error) {
	slot := &index.pages[i/pageEntries]
	page := slot.Load()
	if page == nil {
		first := i - i%pageEntries
		count := min(pageEntries, index.entries-first)
		data, err := p.fetch(ctx, int64(packHeaderSize+first*indexEntrySize), int64(count*indexEntrySize))
		if err != nil {
			return nil, err
		}
		page = &data
		slot.Store(page)
	}
	return (*page)[i%pageEntries*indexEntrySize:], nil
}

// seek returns the position of the first entry that is not below id.
// Digests are spread evenly, so interpolating finds it in a page or two. If it
// does not, bisection takes over.
func (p *pack) seek(ctx context.Context, index *packIndex, id sum) (int, error) {
	const interpolations = 8
	low, high, target := 0, index.entries, rank(id[:])
	lowRank, highRank := uint64(0), ^uint64(0)
	for step := 0; low < high; step++ {
		probe := (low + high) / 2
		if step < interpolations && lowRank <= target && target < highRank {
			over, under := bits.Mul64(target-lowRank, uint64(high-low))
			offset, _ := bits.Div64(over, under, highRank-lowRank)
			probe = low + int(offset)
		}
		entry, err := p.entry(ctx, index, probe)
		if err != nil {
			return 0, err
		}
		switch order := sum(entry).compare(id); {
		case order < 0:
			low, lowRank = probe+1, rank(entry)
		case order > 0:
			high, highRank = probe, rank(entry)
		default:
			return p.rewind(ctx, index, probe, id)
		}
	}
	return low, nil
}

// rewind steps back to the first of the entries for id.
func (p *pack) rewind(ctx context.Context, index *packIndex, at int, id sum) (int, error) {
	for ; at > 0; at-- {
		if entry, err := p.entry(ctx, index, at-1); err != nil || sum(entry) != id {
			return at, err
		}
	}
	return 0, nil
}

// from shows more the entries from id on, in order, until it returns false. It may show none if none has id's rank.
func (p *pack) from(ctx context.Context, id sum, more func(indexEntry) bool) error {
	if p.filter.rulesOut(id) {
		return nil
	}
	index, err := p.load(ctx)
	if err != nil {
		return err
	}
	at, err := p.seek(ctx, index, id)
	for ; err == nil && at < index.entries; at++ {
		var entry []byte
		if entry, err = p.entry(ctx, index, at); err != nil || !more(parseIndexEntry(entry)) {
			break
		}
	}
	return err
}

// locate shows visit each entry for id until it returns true.
func (p *pack) locate(ctx context.Context, id sum, visit func(indexEntry) bool) error {
	return p.from(ctx, id, func(e indexEntry) bool { return e.id == id && !visit(e) })
}

// lists reports whether the index can be read and has an entry for id.
func (p *pack) lists(ctx context.Context, id sum) (listed bool) {
	_ = p.locate(ctx, id, func(indexEntry) bool {
		listed = true
		return true
	})
	return listed
}

// find shows visit the unchecked bytes of each record for id until it returns true.
func (p *pack) find(ctx context.Context, id sum, visit func(data []byte) bool) error {
	var unread error
	err := p.locate(ctx, id, func(e indexEntry) bool {
		data, err := p.record(ctx, e)
		if err != nil {
			unread = err
			return false
		}
		return visit(data)
	})
	if err != nil {
		return err
	}
	return unread
}

// blockBuffers hold a small block and its content until one record is copied out.
type blockBuffers struct{ block, content [2 * blockTarget]byte }

var spareBuffers = sync.Pool{New: func() any { return new(blockBuffers) }}

func (p *pack) record(ctx context.Context, e indexEntry) ([]byte, error) {
	if e.block.size > maxRecordSize+1 {
		return nil, corruptf("%w: a block holds at most %d MiB", ErrTooLarge, maxRecordSize>>20)
	}
	buffers := spareBuffers.Get().(*blockBuffers)
	defer spareBuffers.Put(buffers)
	block, err := p.fetchUsing(ctx, int64(e.block.offset), int64(e.block.size), buffers.block[:])
	if err != nil {
		return nil, err
	}
	var d *dictionary
	if len(block) > 0 && block[0] == dictionaryBlock {
		if d, err = p.dictionary(ctx); err != nil {
			return nil, err
		}
	}
	content, err := d.decode(block, buffers.content[:])
	if err != nil {
		return nil, err
	}
	record, err := e.record.of(content)
	return bytes.Clone(record), err
}

// replaced returns the packs that this one stands for, unchecked.
func (p *pack) replaced(ctx context.Context) ([]sum, error) {
	index, err := p.load(ctx)
	if err != nil || index.replaced == 0 {
		return nil, err
	}
	data, err := p.fetch(ctx, int64(index.replacedAt()), int64(index.replaced*sumSize))
	return splitSums(data), err
}

// dictionary needs the index to have been loaded.
func (p *pack) dictionary(ctx context.Context) (*dictionary, error) {
	index := p.index.Load()
	if d := index.dictionary.Load(); d != nil {
		return d, nil
	}
	content, err := p.fetch(ctx, int64(index.dictionaryAt()), int64(index.dictionarySize))
	if err != nil {
		return nil, err
	}
	d, err := newDictionary(content)
	if err == nil {
		index.dictionary.Store(d)
	}
	return d, err
}
