package store

import (
	"encoding/binary"
	"fmt"
)

// A pack is a header, an index sorted by digest, the names of the packs it
// replaces, a dictionary, and blocks of records. All integers are big-endian.
const (
	packMagic      = "ASSAYPK\x01"
	packHeaderSize = len(packMagic) + 3*4
	indexEntrySize = sumSize + 4*4
)

type packHeader struct{ entries, replaced, dictionarySize int }

func (h packHeader) replacedAt() int   { return packHeaderSize + h.entries*indexEntrySize }
func (h packHeader) dictionaryAt() int { return h.replacedAt() + h.replaced*sumSize }
func (h packHeader) blocksAt() int     { return h.dictionaryAt() + h.dictionarySize }

func (h packHeader) append(data []byte) []byte {
	data = binary.BigEndian.AppendUint32(append(data, packMagic...), uint32(h.entries))
	data = binary.BigEndian.AppendUint32(data, uint32(h.replaced))
	return binary.BigEndian.AppendUint32(data, uint32(h.dictionarySize))
}

// parsePackHeader reads the start of a pack whose whole size is given.
func parsePackHeader(data []byte, size int64) (packHeader, error) {
	if size > maxPackSize {
		return packHeader{}, corruptf("%w: a pack holds at most %d MiB", ErrTooLarge, maxPackSize>>20)
	}
	if len(data) < packHeaderSize || string(data[:len(packMagic)]) != packMagic {
		return packHeader{}, corruptf("it is not a pack of a version that this release reads")
	}
	field := func(i int) int64 { return int64(binary.BigEndian.Uint32(data[len(packMagic)+4*i:])) }
	entries, replaced, dictionarySize := field(0), field(1), field(2)
	if dictionarySize > maxDictionarySize {
		return packHeader{}, corruptf("%w: a dictionary holds at most %d KiB", ErrTooLarge, maxDictionarySize>>10)
	}
	if int64(packHeaderSize)+entries*indexEntrySize+replaced*sumSize+dictionarySize > size {
		return packHeader{}, corruptf("the pack is shorter than its index")
	}
	return packHeader{int(entries), int(replaced), int(dictionarySize)}, nil
}

// A span is a range of bytes.
type span struct{ offset, size uint32 }

func (s span) end() int64 { return int64(s.offset) + int64(s.size) }

func (s span) of(data []byte) ([]byte, error) {
	if s.end() > int64(len(data)) {
		return nil, corruptf("the index points past the end of the data")
	}
	return data[s.offset:s.end():s.end()], nil
}

// An indexEntry locates a block in the pack, and a record in the block's content.
type indexEntry struct {
	id            sum
	block, record span
}

func (e indexEntry) append(data []byte) []byte {
	data = append(data, e.id[:]...)
	for _, n := range [...]uint32{e.block.offset, e.block.size, e.record.offset, e.record.size} {
		data = binary.BigEndian.AppendUint32(data, n)
	}
	return data
}

func parseIndexEntry(data []byte) indexEntry {
	field := func(i int) uint32 { return binary.BigEndian.Uint32(data[sumSize+4*i:]) }
	return indexEntry{sum(data), span{field(0), field(1)}, span{field(2), field(3)}}
}

func splitSums(data []byte) (sums []sum) {
	for ; len(data) >= sumSize; data = data[sumSize:] {
		sums = append(sums, sum(data))
	}
	return sums
}

// rank is the first eight bytes of a sum, which almost always settle its order.
func rank(id []byte) uint64 { return binary.BigEndian.Uint64(id) }

const packSuffix = ".pack"

func packKey(name sum) string { return packPrefix + name.hex() + packSuffix }

func parsePackKey(key string) (sum, bool) {
	if len(key) != len(packKey(sum{})) {
		return sum{}, false
	}
	name, ok := parseSum(key[len(packPrefix):][:2*sumSize])
	return name, ok && packKey(name) == key
}

func inFile(key string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", key, err)
}
