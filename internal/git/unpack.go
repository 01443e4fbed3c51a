package git

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"io"
	"os"
	"strconv"
	"sync"

	"github.com/assaybench/assay/internal/git/inflate"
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
		if err != nil || kinds[found.kind] != kind || int64(found.size()) > limit {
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
		if object, err = object.apply(chain[i].delta, &in.pieces); err != nil {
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
	buffer   []byte
	pieces   []piece
	inflater inflate.Decoder
}

var entryReaders = sync.Pool{New: func() any { return &entryReader{} }}

// load returns size bytes of a pack, or fewer at its end.
func (in *entryReader) load(file *os.File, offset int64, size int) []byte {
	if len(in.buffer) < size {
		in.buffer = make([]byte, 2*size)
	}
	n, _ := file.ReadAt(in.buffer[:size], offset)
	return in.buffer[:n]
}

func (in *entryReader) read(at place, idSize int) (e entry, err error) {
	const firstLoad, zlibHeader = 2048, 2
	loaded := in.load(at.pack.data, at.offset, firstLoad)
	// The checksum that ends a pack is slack enough for its last entry.
	if len(loaded) < 1+zlibHeader+idSize {
		return e, errAskGit
	}
	size, rest := uint64(loaded[0]&15), loaded[1:]
	if e.kind = loaded[0] >> 4 & 7; loaded[0]&0x80 != 0 {
		high, n := binary.Uvarint(rest)
		if n <= 0 || high >= maxUnpacked>>4 {
			return e, errAskGit
		}
		size, rest = high<<4|size, rest[n:]
	}
	switch {
	case e.kind == offsetDelta:
		distance := int64(-1)
		for more := true; more && len(rest) > 0; rest = rest[1:] {
			distance, more = (distance+1)<<7|int64(rest[0]&0x7f), rest[0]&0x80 != 0
		}
		e.base = at.offset - distance
	case e.kind == idDelta && len(rest) >= idSize:
		e.base, err = at.pack.find(rest[:idSize])
		rest = rest[idSize:]
	}
	if err != nil || len(rest) < zlibHeader {
		return e, errAskGit
	}
	e.data, rest = make([]byte, size), rest[zlibHeader:]
	// An entry does not say how long it is, but no sound compressor adds more than this.
	if most := len(e.data) + len(e.data)/256 + 64 + inflate.Slack; most > len(rest) {
		rest = in.load(at.pack.data, at.offset+int64(len(loaded)-len(rest)), most)
	}
	return e, in.inflater.Decode(e.data, rest)
}
