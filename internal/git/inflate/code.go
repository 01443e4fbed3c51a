package inflate

import (
	"math/bits"
	"slices"
)

const (
	maxSymbols   = 288
	maxDistances = 32
	maxLength    = 15
	// Codes longer than tableBits are rare, and are decoded a bit at a time.
	tableBits = 11
	tableMask = 1<<tableBits - 1
)

// An entry is a decoded symbol. From the lowest bit up it holds its width with any
// extra bits (6 bits), the length of its code (6), the flags below, and its value (16).
type entry uint32

const (
	literal entry = 1 << (12 + iota)
	endOfBlock
	invalid
)

func (e entry) width() uint  { return uint(e) & 63 }
func (e entry) length() uint { return uint(e>>6) & 63 }
func (e entry) value() int   { return int(e >> 16) }

// plusExtra returns a length or a distance, from input that begins with its code.
func (e entry) plusExtra(input uint64) int {
	return e.value() + int(input&(1<<e.width()-1)>>e.length())
}

// A code is a canonical Huffman code.
type code struct {
	// table is indexed by the next bits of input, under mask. It is zero where the code is longer.
	table [1 << tableBits]entry
	mask  uint64
	// counts has the number of codes of each length, and sorted their entries in order.
	counts [maxLength + 1]int
	sorted [maxSymbols]entry
}

// build reports whether the lengths make a code. One with gaps fails only when a gap is met.
func (c *code) build(lengths []uint8, meanings []entry) bool {
	c.counts = [maxLength + 1]int{}
	for _, length := range lengths {
		if length != 0 {
			c.counts[length&maxLength]++
		}
	}
	var starts [maxLength + 2]int
	longest, free := 0, 1
	for length := 1; length <= maxLength; length++ {
		if free = 2*free - c.counts[length]; free < 0 {
			return false
		}
		if starts[length+1] = starts[length] + c.counts[length]; c.counts[length] > 0 {
			longest = length
		}
	}
	for symbol, length := range lengths {
		if length != 0 {
			c.sorted[starts[length]] = meanings[symbol] + entry(length)<<6 + entry(length)
			starts[length]++
		}
	}
	c.table[0], c.mask = 0, 1<<min(longest, tableBits)-1
	word, rest := uint16(0), c.sorted[:]
	for length := 1; length <= min(longest, tableBits); length++ {
		copy(c.table[1<<(length-1):], c.table[:1<<(length-1)])
		for _, e := range rest[:c.counts[length]] {
			c.table[bits.Reverse16(word)>>(16-length)] = e
			word++
		}
		word, rest = word<<1, rest[c.counts[length]:]
	}
	return true
}

func (c *code) lookUp(input uint64) entry {
	e := c.table[input&c.mask&tableMask]
	if e == 0 {
		e = c.walk(input)
	}
	return e
}

func (c *code) walk(input uint64) entry {
	offset, first := 0, 0
	for _, count := range c.counts[1:] {
		if offset = offset<<1 | int(input&1); offset < count {
			return c.sorted[first+offset]
		}
		offset, first, input = offset-count, first+count, input>>1
	}
	return invalid
}

// The meanings of symbols, as entries for a code of no length. See section 3.2.5 of the RFC.
var symbolMeanings, distanceMeanings = func() (symbols [maxSymbols]entry, distances [maxDistances]entry) {
	ranges := func(into []entry, value entry, perWidth int) {
		for i := range into {
			extra := entry(max(i/perWidth-1, 0))
			into[i] = value<<16 | extra
			value += 1 << extra
		}
	}
	for i := range entry(256) {
		symbols[i] = i<<16 | literal
	}
	ranges(symbols[257:285], 3, 4)
	symbols[256], symbols[285], symbols[286], symbols[287] = endOfBlock, 258<<16, invalid, invalid
	ranges(distances[:30], 1, 2)
	distances[30], distances[31] = invalid, invalid
	return symbols, distances
}()

var fixedSymbols, fixedDistances = func() (symbols, distances *code) {
	times := func(count int, length uint8) []uint8 { return slices.Repeat([]uint8{length}, count) }
	symbols, distances = &code{}, &code{}
	symbols.build(slices.Concat(times(144, 8), times(112, 9), times(24, 7), times(8, 8)), symbolMeanings[:])
	distances.build(times(maxDistances, 5), distanceMeanings[:])
	return symbols, distances
}()
