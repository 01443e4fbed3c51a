// Package inflate decodes DEFLATE (RFC 1951) from one slice into another of known size.
//
// Libraries decode streams, a byte at a time and through a window. Doing without
// both takes half the time, and unpacking is the largest cost of replaying a push.
package inflate

import (
	"encoding/binary"
	"errors"
)

// ErrInvalid reports input that is not DEFLATE, is cut short, or has another size than expected.
var ErrInvalid = errors.New("invalid compressed data")

// Slack is how many bytes must follow the compressed data. Their values do not matter.
const Slack = 16

// A Decoder holds tables that are worth reusing. The zero value is ready.
type Decoder struct {
	in []byte
	// bits holds the next count bits of input. Loading goes on at in[next].
	bits  uint64
	count uint
	next  int

	symbols, distances code
}

// Decode fills out exactly, from the compressed data with which in begins.
func (d *Decoder) Decode(out, in []byte) error {
	d.in, d.bits, d.count, d.next = in, 0, 0, 0
	filled := 0
	for last := false; !last; {
		if !d.load() {
			return ErrInvalid
		}
		last = d.take(1) == 1
		switch kind := d.take(2); {
		case kind == 0:
			filled = d.stored(out, filled)
		case kind == 1:
			filled = d.compressed(out, filled, fixedSymbols, fixedDistances)
		case kind == 2 && d.readCodes():
			filled = d.compressed(out, filled, &d.symbols, &d.distances)
		default:
			return ErrInvalid
		}
		if filled < 0 {
			return ErrInvalid
		}
	}
	if filled != len(out) {
		return ErrInvalid
	}
	return nil
}

// load makes at least 56 bits ready.
func (d *Decoder) load() bool {
	if d.next+8 > len(d.in) {
		return false
	}
	d.bits |= binary.LittleEndian.Uint64(d.in[d.next:]) << d.count
	d.next += int(63-d.count) >> 3
	d.count |= 56
	return true
}

func (d *Decoder) take(n uint) int {
	value := d.bits & (1<<n - 1)
	d.bits, d.count = d.bits>>n, d.count-n
	return int(value)
}

// stored copies a block that is not compressed. Like compressed, it returns how much of out is filled, or -1.
func (d *Decoder) stored(out []byte, filled int) int {
	d.take(d.count % 8)
	size, check := d.take(16), d.take(16)
	from := d.next - int(d.count/8)
	if size != check^0xffff || size > len(d.in)-from || size > len(out)-filled {
		return -1
	}
	d.bits, d.count, d.next = 0, 0, from+size
	return filled + copy(out[filled:], d.in[from:from+size])
}

// readCodes reads the header of a block that brings its own codes.
func (d *Decoder) readCodes() bool {
	symbols, distances, described := d.take(5)+257, d.take(5)+1, d.take(4)+4
	var lengths [maxSymbols + maxDistances]uint8
	for _, symbol := range lengthOrder[:described] {
		if !d.load() {
			return false
		}
		lengths[symbol] = uint8(d.take(3))
	}
	if !d.symbols.build(lengths[:len(lengthOrder)], symbolMeanings[:]) {
		return false
	}
	for i := 0; i < symbols+distances; {
		if !d.load() {
			return false
		}
		e := d.symbols.lookUp(d.bits)
		d.take(e.length())
		length, times := uint8(e.value()), 1
		switch {
		case e&invalid != 0, length == 16 && i == 0:
			return false
		case length == 16:
			length, times = lengths[i-1], 3+d.take(2)
		case length == 17:
			length, times = 0, 3+d.take(3)
		case length == 18:
			length, times = 0, 11+d.take(7)
		}
		if times > symbols+distances-i {
			return false
		}
		for range times {
			lengths[i] = length
			i++
		}
	}
	return d.symbols.build(lengths[:symbols], symbolMeanings[:]) &&
		d.distances.build(lengths[symbols:symbols+distances], distanceMeanings[:])
}

var lengthOrder = [...]uint8{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}

// compressed is the hot loop, so it keeps its state in variables and calls almost nothing.
func (d *Decoder) compressed(out []byte, filled int, symbols, distances *code) int {
	in, bits, count, next := d.in, d.bits, d.count, d.next
	for next+8 <= len(in) {
		bits |= binary.LittleEndian.Uint64(in[next:next+8]) << (count & 63)
		next += int(63-count) >> 3
		count |= 56
		e := symbols.lookUp(bits)
		if e&literal != 0 {
			// One load has room for four literals that are in the table.
			for range 4 {
				if uint(filled) >= uint(len(out)) {
					return -1
				}
				out[filled] = byte(e.value())
				filled++
				bits, count = bits>>e.length(), count-e.length()
				if e = symbols.table[bits&symbols.mask&tableMask]; e&literal == 0 {
					break
				}
			}
			continue
		}
		if e&(endOfBlock|invalid) != 0 {
			if d.bits, d.count, d.next = bits>>e.length(), count-e.length(), next; e&invalid != 0 {
				return -1
			}
			return filled
		}
		size := e.plusExtra(bits)
		bits, count = bits>>e.width(), count-e.width()
		e = distances.lookUp(bits)
		from := filled - e.plusExtra(bits)
		bits, count = bits>>e.width(), count-e.width()
		end := filled + size
		switch {
		case e&invalid != 0 || from < 0 || end > len(out):
			return -1
		case filled-from >= 16 && end+16 <= len(out):
			// What this writes past the end is written over later.
			for ; filled < end; filled, from = filled+16, from+16 {
				chunk := [16]byte(out[from : from+16])
				*(*[16]byte)(out[filled : filled+16]) = chunk
			}
		default:
			for ; filled < end; filled, from = filled+1, from+1 {
				out[filled] = out[from]
			}
		}
		filled = end
	}
	return -1
}
