package git

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"io"
	"os"
	"strconv"
	"sync"

	"github.com/klauspost/compress/flate"
)

// Limits on reading in process. What exceeds them is left to git, which can be killed.
const (
	maxUnpacked   = 32 << 20
	maxChain      = 1000
	baseCacheSize = 32 << 20
)

// The types of pack entry that hold a delta. The others are in kinds.
const (
	offsetDelta = 6
	idDelta     = 7
)

var kinds = map[byte]string{1: "commit", 2: "tree", 3: "blob"}

// unpack reads an object straight from a pack, and checks it against its id. The content may be shared.
func (r *Repo) unpack(id ID, kind string, limit int64) ([]byte, error) {
	sum := r.newHash()
	raw, err := hex.DecodeString(string(id))
	if err != nil || len(raw) != sum.Size() || !isHex(string(id)) {
		return nil, errAskGit
	}
	for _, p := range r.packs {
		offset, err := p.find(raw)
		if err != nil {
			continue
		}
		found, err := r.bases.resolve(place{p, offset}, len(raw))
		if err != nil || kinds[found.kind] != kind || int64(found.size) > limit {
			break
		}
		content := found.bytes()
		_, _ = io.WriteString(sum, kind+" "+strconv.Itoa(len(content))+"\x00")
		if _, _ = sum.Write(content); bytes.Equal(sum.Sum(nil), raw) {
			return content, nil
		}
		break
	}
	return nil, errAskGit
}

// A place is where an entry begins.
type place struct {
	pack   *pack
	offset int64
}

// A baseCache keeps the objects that were passed on the way to others. They share
// memory, so it is emptied all at once. The zero value is ready.
type baseCache struct {
	mu      sync.Mutex
	objects map[place]*rope
	size    int
}

func (c *baseCache) get(at place) *rope {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.objects[at]
}

// put counts only the memory that the object adds to base, as long as that is in the cache.
func (c *baseCache) put(at, base place, object *rope) {
	c.mu.Lock()
	defer c.mu.Unlock()
	cost := object.added
	if c.size+cost > baseCacheSize || c.objects == nil {
		c.objects, c.size = map[place]*rope{}, 0
	}
	if c.objects[base] == nil {
		cost = object.held
	}
	c.objects[at], c.size = object, c.size+cost
}

// resolve follows deltas back to a whole object or a known one, and applies them.
func (c *baseCache) resolve(at place, idSize int) (*rope, error) {
	in := entryReaders.Get().(*entryReader)
	defer entryReaders.Put(in)
	type step struct {
		at    place
		delta []byte
	}
	var chain []step
	object := c.get(at)
	for pending := 0; object == nil; {
		e, err := in.read(at, idSize)
		if pending += len(e.data); err != nil || len(chain) == maxChain || pending > 2*maxUnpacked {
			return nil, errAskGit
		}
		if e.kind != offsetDelta && e.kind != idDelta {
			object = whole(e.kind, e.data)
			c.put(at, place{}, object)
			break
		}
		chain, at.offset = append(chain, step{at, e.data}), e.base
		object = c.get(at)
	}
	for i := len(chain) - 1; i >= 0; i-- {
		var err error
		if object, err = object.apply(chain[i].delta); err != nil {
			return nil, err
		}
		c.put(chain[i].at, at, object)
		at = chain[i].at
	}
	return object, nil
}

// An entry is an inflated object, or a delta against the entry at the offset base.
type entry struct {
	kind byte
	data []byte
	base int64
}

type entryReader struct {
	file     *os.File
	offset   int64
	wanted   int
	buffered *bufio.Reader
	inflater io.Reader
}

var entryReaders = sync.Pool{New: func() any {
	in := &entryReader{}
	in.buffered = bufio.NewReaderSize(in, 64<<10)
	in.inflater = flate.NewReader(in.buffered)
	return in
}}

func (in *entryReader) Read(p []byte) (int, error) {
	n, err := in.file.ReadAt(p[:min(len(p), in.wanted)], in.offset)
	in.offset += int64(n)
	return n, err
}

func (in *entryReader) read(at place, idSize int) (e entry, err error) {
	in.file, in.offset, in.wanted = at.pack.data, at.offset, 1024
	in.buffered.Reset(in)
	first, err := in.buffered.ReadByte()
	if err != nil {
		return e, err
	}
	var high uint64
	if first&0x80 != 0 {
		if high, err = binary.ReadUvarint(in.buffered); err != nil || high >= maxUnpacked>>4 {
			return e, errAskGit
		}
	}
	e.kind, e.data = first>>4&7, make([]byte, high<<4|uint64(first&15))
	switch e.kind {
	case offsetDelta:
		distance := int64(-1)
		for b := byte(0x80); b&0x80 != 0 && err == nil; {
			b, err = in.buffered.ReadByte()
			distance = (distance+1)<<7 | int64(b&0x7f)
		}
		e.base = at.offset - distance
	case idDelta:
		id := make([]byte, idSize)
		if _, err = io.ReadFull(in.buffered, id); err == nil {
			e.base, err = at.pack.find(id)
		}
	}
	if err != nil {
		return e, err
	}
	in.wanted = max(1024, len(e.data)/3)
	_, _ = in.buffered.Discard(2)
	_ = in.inflater.(flate.Resetter).Reset(in.buffered, nil)
	_, err = io.ReadFull(in.inflater, e.data)
	return e, err
}
