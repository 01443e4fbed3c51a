// Package smallzstd writes standard Zstandard frames (RFC 8878) for small
// inputs that share a raw dictionary. Any Zstandard decoder reads them.
//
// A general encoder copies its match table and builds entropy tables for every
// frame, which on a kilobyte costs several times the search itself. This one
// shares a read-only table, leaves literals as they are, and codes sequences
// with the tables that the format predefines. That makes decoding cheaper too.
package smallzstd

import (
	"encoding/binary"
	"math/bits"
)

// The largest input and dictionary.
const (
	MaxInput      = 4<<10 - 1
	MaxDictionary = 64 << 10
)

const (
	// minMatch is the shortest match sought. A shorter one saves hardly more than its sequence costs.
	minMatch       = 7
	dictionaryBits = 15
	inputBits      = 10
	word           = 8
)

// A Dictionary is content that inputs may refer to. It is safe for concurrent use.
type Dictionary struct {
	content []byte
	table   [1 << dictionaryBits]uint16
}

// NewDictionary indexes content of at most [MaxDictionary] bytes.
func NewDictionary(content []byte) *Dictionary {
	d := &Dictionary{content: content}
	for at := 0; at+word <= len(content); at++ {
		d.table[hash(load(content, at))>>(64-dictionaryBits)] = uint16(at)
	}
	return d
}

func load(data []byte, at int) uint64 { return binary.LittleEndian.Uint64(data[at:]) }

// hash mixes the first minMatch bytes of a word into its high bits.
func hash(w uint64) uint64 { return (w << (64 - 8*minMatch)) * 0x9e3779b97f4a7c15 }

func sameStart(a, b uint64) bool { return (a^b)<<(64-8*minMatch) == 0 }

// A sequence is some literal bytes and then a copy of earlier ones.
type sequence struct{ literals, length, distance uint32 }

// An Encoder holds the scratch space of one goroutine. Its zero value is ready.
type Encoder struct {
	table     [1 << inputBits]uint16
	sequences []sequence
	literals  []byte
}

// Append appends to dst a frame for input, which has at most [MaxInput] bytes.
func (e *Encoder) Append(dst, input []byte, d *Dictionary) []byte {
	const (
		rawBlock, compressedBlock = 0, 2
		blockHeaderSize           = 3
	)
	e.search(input, d)
	dst = append(appendFrameHeader(dst, len(input)), 0, 0, 0)
	start, kind := len(dst), compressedBlock
	if len(e.sequences) > 0 {
		// Raw literals, with their size in twelve bits.
		dst = binary.LittleEndian.AppendUint16(dst, uint16(len(e.literals))<<4|1<<2)
		dst = appendSequences(append(dst, e.literals...), e.sequences)
	}
	if len(e.sequences) == 0 || len(dst)-start >= len(input) {
		dst, kind = append(dst[:start], input...), rawBlock
	}
	const lastBlock = 1
	header := (len(dst)-start)<<3 | kind<<1 | lastBlock
	copy(dst[start-blockHeaderSize:], []byte{byte(header), byte(header >> 8), byte(header >> 16)})
	return dst
}

func appendFrameHeader(dst []byte, size int) []byte {
	const magic, singleSegment, twoByteSize = 0xfd2fb528, 1 << 5, 1 << 6
	dst = binary.LittleEndian.AppendUint32(dst, magic)
	if size < 256 {
		return append(dst, singleSegment, byte(size))
	}
	return binary.LittleEndian.AppendUint16(append(dst, singleSegment|twoByteSize), uint16(size-256))
}

// search greedily splits input into sequences and the literals between them.
func (e *Encoder) search(input []byte, d *Dictionary) {
	clear(e.table[:])
	e.sequences, e.literals = e.sequences[:0], e.literals[:0]
	done := 0
	for at := 0; at+word <= len(input); {
		w := load(input, at)
		h := hash(w)
		shared, own := int(d.table[h>>(64-dictionaryBits)]), int(e.table[h>>(64-inputBits)])
		e.table[h>>(64-inputBits)] = uint16(at)

		var best match
		if shared+word <= len(d.content) && sameStart(w, load(d.content, shared)) {
			best = extend(input, done, at, d.content, shared)
			best.distance = at + len(d.content) - shared
		}
		if own < at && sameStart(w, load(input, own)) {
			if m := extend(input, done, at, input, own); m.end-m.start >= best.end-best.start {
				best = match{m.start, m.end, at - own}
			}
		}
		if best.end == 0 {
			// A match that is stepped into is extended backwards, so little is lost by hurrying.
			at += 2 + (at-done)>>4
			continue
		}
		e.literals = append(e.literals, input[done:best.start]...)
		e.sequences = append(e.sequences, sequence{uint32(best.start - done), uint32(best.end - best.start), uint32(best.distance)})
		at, done = best.end, best.end
	}
	e.literals = append(e.literals, input[done:]...)
}

type match struct{ start, end, distance int }

// extend grows a match of input[at:] with source[from:] both ways, but not back past floor.
func extend(input []byte, floor, at int, source []byte, from int) match {
	end := at + commonPrefix(input[at:], source[from:])
	for at > floor && from > 0 && input[at-1] == source[from-1] {
		at, from = at-1, from-1
	}
	return match{start: at, end: end}
}

func commonPrefix(a, b []byte) int {
	n, limit := 0, min(len(a), len(b))
	for ; n+word <= limit; n += word {
		if difference := load(a, n) ^ load(b, n); difference != 0 {
			return n + bits.TrailingZeros64(difference)/8
		}
	}
	for n < limit && a[n] == b[n] {
		n++
	}
	return n
}
