// Package align finds where two revisions of a text differ, in time that grows with the difference.
// The answer is always true, and is seldom the shortest: use it to save work, never to describe a change.
package align

import (
	"bytes"
	"hash/crc32"
)

// A Hunk says that the whole lines old[OldStart:OldEnd] gave way to new[NewStart:NewEnd].
type Hunk struct{ OldStart, OldEnd, NewStart, NewEnd int }

// Hunks returns, in order, the parts outside which two texts are the same.
func Hunks(before, after []byte) []Hunk {
	var hunks []Hunk
	for i, j := 0, 0; ; {
		same := sharedStart(before[i:], after[j:])
		if i+same == len(before) && j+same == len(after) {
			return hunks
		}
		same = bytes.LastIndexByte(before[i:i+same], '\n') + 1
		i, j = i+same, j+same
		removed, added := meeting(before[i:], after[j:])
		hunks = append(hunks, Hunk{i, i + removed, j, j + added})
		i, j = i+removed, j+added
	}
}

// sharedStart counts the bytes that both texts start with.
func sharedStart(a, b []byte) int {
	n := 0
	for _, step := range []int{8192, 512, 16, 1} {
		for n+step <= min(len(a), len(b)) && bytes.Equal(a[n:n+step], b[n:n+step]) {
			n += step
		}
	}
	return n
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// meeting returns the nearest lines from which two texts that start differently go on alike, or else their ends.
func meeting(a, b []byte) (inA, inB int) {
	// A shorter stretch may be boilerplate, and would put the texts out of step.
	const stretch = 160
	texts, seen, at := [2][]byte{a, b}, [2]map[uint32]int{{}, {}}, [2]int{}
	for at[0] < len(a) || at[1] < len(b) {
		for side, text := range texts {
			rest := text[at[side]:]
			if len(rest) == 0 {
				continue
			}
			// Two stretches with one checksum only make for a needless hunk.
			key := crc32.Checksum(rest[:min(len(rest), stretch)], castagnoli)
			if other, met := seen[1-side][key]; met && at[side]+other > 0 {
				at[1-side] = other
				return at[0], at[1]
			}
			seen[side][key] = at[side]
			line, _, _ := bytes.Cut(rest, []byte{'\n'})
			at[side] = min(len(text), at[side]+len(line)+1)
		}
	}
	return len(a), len(b)
}
