package smallzstd

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// The codes and default distributions of RFC 8878, section 3.1.1.3.2.
var (
	literalCodes = newLengthCodes(0, slices.Concat(repeat(0, 16), []int{1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11}))
	matchCodes   = newLengthCodes(3, slices.Concat(repeat(0, 32), []int{1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11}))

	literalStates = newStateTable(6, []int{4, 3}, repeat(2, 11), repeat(1, 3), repeat(2, 9), []int{3, 2}, repeat(1, 5), repeat(rare, 4))
	matchStates   = newStateTable(6, []int{1, 4, 3}, repeat(2, 6), repeat(1, 37), repeat(rare, 7))
	offsetStates  = newStateTable(5, repeat(1, 6), repeat(2, 3), repeat(1, 15), repeat(rare, 5))
)

// rare marks a symbol whose probability is less than one state's worth.
const rare = -1

func repeat(value, count int) []int { return slices.Repeat([]int{value}, count) }

// A lengthCode is a symbol, and the width and value of the bits that refine it.
type lengthCode struct {
	symbol, width uint8
	extra         uint16
}

// newLengthCodes returns the code of each length, given each symbol's extra bits.
func newLengthCodes(shortest int, widths []int) []lengthCode {
	codes := make([]lengthCode, shortest)
	for symbol, width := range widths {
		for extra := range 1 << width {
			codes = append(codes, lengthCode{uint8(symbol), uint8(width), uint16(extra)})
		}
	}
	return codes
}

// A step says which state yields a symbol, and what a decoder must read there
// to reach the state after it.
type step struct{ state, width, value uint8 }

// A stateTable is a finite state entropy table turned around for encoding.
type stateTable struct {
	accuracy uint8
	// steps is indexed by a symbol and the state that follows it.
	steps [][64]step
}

func newStateTable(accuracy uint8, distribution ...[]int) *stateTable {
	counts, size := slices.Concat(distribution...), 1<<accuracy
	t := &stateTable{accuracy, make([][64]step, len(counts))}
	seen := make([]int, len(counts))
	for state, symbol := range spread(counts, size) {
		position := max(counts[symbol], 1) + seen[symbol]
		seen[symbol]++
		width := int(accuracy) + 1 - bits.Len(uint(position))
		for value := range 1 << width {
			t.steps[symbol][position<<width-size+value] = step{uint8(state), uint8(width), uint8(value)}
		}
	}
	return t
}

// spread gives each state its symbol, as section 4.1.1 prescribes.
func spread(counts []int, size int) []int {
	symbols, common := make([]int, size), size
	for symbol, count := range counts {
		if count == rare {
			common--
			symbols[common] = symbol
		}
	}
	at := 0
	for symbol, count := range counts {
		for placed := 0; placed < count; at = (at + size>>1 + size>>3 + 3) % size {
			if at < common {
				symbols[at] = symbol
				placed++
			}
		}
	}
	return symbols
}

// appendSequences appends a sequences section. A decoder reads its bits from
// the end, so everything is written in reverse.
func appendSequences(dst []byte, sequences []sequence) []byte {
	const predefinedModes, repeatOffsets = 0, 3
	if count := len(sequences); count < 128 {
		dst = append(dst, byte(count), predefinedModes)
	} else {
		dst = append(dst, byte(count>>8)+128, byte(count), predefinedModes)
	}
	w := bitWriter{data: dst}
	var literal, match, offset step
	for i, s := range slices.Backward(sequences) {
		literals, length := literalCodes[s.literals], matchCodes[s.length]
		distance := s.distance + repeatOffsets
		magnitude := uint8(bits.Len32(distance) - 1)

		literal = literalStates.steps[literals.symbol][literal.state]
		match = matchStates.steps[length.symbol][match.state]
		offset = offsetStates.steps[magnitude][offset.state]
		if i < len(sequences)-1 {
			w.write(uint32(offset.value), offset.width)
			w.write(uint32(match.value), match.width)
			w.write(uint32(literal.value), literal.width)
		}
		w.write(uint32(literals.extra), literals.width)
		w.write(uint32(length.extra), length.width)
		w.write(distance-1<<magnitude, magnitude)
		w.flush()
	}
	w.write(uint32(match.state), matchStates.accuracy)
	w.write(uint32(offset.state), offsetStates.accuracy)
	w.write(uint32(literal.state), literalStates.accuracy)
	w.write(1, 8) // the end mark, and enough padding to complete its byte
	w.flush()
	return w.data
}

// A bitWriter takes up to 56 bits between flushes, which is one sequence at most.
type bitWriter struct {
	data    []byte
	pending uint64
	count   uint8
}

func (w *bitWriter) write(value uint32, width uint8) {
	w.pending |= uint64(value) << (w.count & 63)
	w.count += width
}

func (w *bitWriter) flush() {
	whole := w.count / 8
	w.data = binary.LittleEndian.AppendUint64(w.data, w.pending)[:len(w.data)+int(whole)]
	w.pending >>= 8 * whole
	w.count %= 8
}
