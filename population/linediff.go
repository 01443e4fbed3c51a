package population

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// diffLines returns the indexes of the lines that an edit removes from before and adds to after.
func diffLines(before, after []string) (removed, added []int) {
	if slices.Equal(before, after) {
		return nil, nil
	}
	oldSymbols, newSymbols := sharedSymbols(before, after)
	// A line that only one side has cannot be kept. Leaving those out makes a rewrite cheap.
	encode := func(symbols []rune) (text []rune, indexes, unshared []int) {
		text, indexes = make([]rune, 0, len(symbols)), make([]int, 0, len(symbols))
		for i, symbol := range symbols {
			if symbol != 0 {
				text, indexes = append(text, symbol), append(indexes, i)
			} else {
				unshared = append(unshared, i)
			}
		}
		return text, indexes, unshared
	}
	oldText, oldIndexes, removed := encode(oldSymbols)
	newText, newIndexes, added := encode(newSymbols)
	for _, edit := range diffInPieces(oldText, newText) {
		n := utf8.RuneCountInString(edit.Text)
		switch edit.Type {
		case diffmatchpatch.DiffDelete:
			removed, oldIndexes = append(removed, oldIndexes[:n]...), oldIndexes[n:]
		case diffmatchpatch.DiffInsert:
			added, newIndexes = append(added, newIndexes[:n]...), newIndexes[n:]
		case diffmatchpatch.DiffEqual:
			oldIndexes, newIndexes = oldIndexes[n:], newIndexes[n:]
		}
	}
	slices.Sort(removed)
	slices.Sort(added)
	return removed, added
}

// diffInPieces finds a shortest edit for texts of usual length. That takes quadratic
// time at worst, so long texts are first cut where they most likely correspond.
func diffInPieces(before, after []rune) []diffmatchpatch.Diff {
	const longestPiece = 4000
	if len(before)+len(after) <= longestPiece || len(before) == 0 || len(after) == 0 || slices.Equal(before, after) {
		differ := diffmatchpatch.New()
		differ.DiffTimeout = 0 // A clock must not decide a result.
		return differ.DiffMainRunes(before, after, false)
	}
	i, j := cutPoint(before, after)
	return append(diffInPieces(before[:i], after[:j]), diffInPieces(before[i:], after[j:])...)
}

// cutPoint picks a line from the middle of before that each text has once. Of those it
// takes the one that moved a typical distance. Failing that, it halves both texts.
func cutPoint(before, after []rune) (i, j int) {
	const absent, repeated = -1, -2
	lowest, highest := min(slices.Min(before), slices.Min(after)), max(slices.Max(before), slices.Max(after))
	index := func(text []rune) []int {
		places := slices.Repeat([]int{absent}, int(highest-lowest)+1)
		for i, symbol := range text {
			if places[symbol-lowest] != absent {
				i = repeated
			}
			places[symbol-lowest] = i
		}
		return places
	}
	inBefore, inAfter := index(before), index(after)
	var anchors [][2]int
	for i := len(before)/4 + 1; i < len(before)*3/4; i++ {
		if j := inAfter[before[i]-lowest]; j >= 0 && inBefore[before[i]-lowest] != repeated {
			anchors = append(anchors, [2]int{i, j})
		}
	}
	if len(anchors) == 0 {
		return len(before) / 2, len(after) / 2
	}
	slices.SortStableFunc(anchors, func(a, b [2]int) int { return cmp.Compare(a[1]-a[0], b[1]-b[0]) })
	return anchors[len(anchors)/2][0], anchors[len(anchors)/2][1]
}

// firstSymbol starts a range of runes that are all valid, and outnumber the distinct lines of any file that is read.
const firstSymbol = 0x10000

// sharedSymbols gives the same rune to equal lines, and zero to a line that only one side has.
func sharedSymbols(before, after []string) (ofBefore, ofAfter []rune) {
	ofBefore, ofAfter = make([]rune, len(before)), make([]rune, len(after))
	// firsts has, for each line of before, the index of the first that is equal to it.
	first, firsts := make(map[string]int, len(before)), make([]int, len(before))
	for i, line := range before {
		at, seen := first[line]
		if !seen {
			at, first[line] = i, i
		}
		firsts[i] = at
	}
	next := rune(firstSymbol)
	// Most lines follow the same one on both sides, and need not be looked up.
	expected := 0
	for j, line := range after {
		at, shared := expected, expected < len(before) && before[expected] == line
		if shared {
			at, expected = firsts[at], at+1
		} else if at, shared = first[line]; shared {
			expected = at + 1
		}
		if shared {
			if ofBefore[at] == 0 {
				ofBefore[at], next = next, next+1
			}
			ofAfter[j] = ofBefore[at]
		}
	}
	for i, at := range firsts {
		ofBefore[i] = ofBefore[at]
	}
	return ofBefore, ofAfter
}

func setOf[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

// A bag holds the bytes that each distinct line contributes to a text, whatever its indentation.
type bag struct {
	weights map[string]int
	total   int
}

func bagOf(lines []string) bag {
	b := bag{weights: map[string]int{}}
	for _, line := range lines {
		line = strings.TrimSpace(line)
		b.weights[line] += len(line)
		b.total += len(line)
	}
	return b
}

// likeness is the percentage of the larger text that the other one shares.
func (b bag) likeness(other bag) int {
	shared := 0
	for line, weight := range b.weights {
		shared += min(weight, other.weights[line])
	}
	return 100 * shared / max(b.total, other.total, 1)
}

const (
	// renameLikeness is how alike two texts must be for one to be the other renamed. It is git's default.
	renameLikeness = 50
	// maxPairings bounds the search for renames, which is quadratic.
	maxPairings = 250_000
)

// pairAlike joins the texts of before and after that are most alike, each at most once, and returns the rest.
func pairAlike[T any](before, after []T, least int, lines func(T) []string, join func(before, after T)) (restBefore, restAfter []T) {
	if n := len(before) * len(after); n == 0 || n > maxPairings {
		return before, after
	}
	type pairing struct{ before, after, likeness int }
	var pairings []pairing
	afterBags := make([]bag, len(after))
	for j, item := range after {
		afterBags[j] = bagOf(lines(item))
	}
	for i, item := range before {
		beforeBag := bagOf(lines(item))
		for j := range after {
			if likeness := beforeBag.likeness(afterBags[j]); likeness >= least {
				pairings = append(pairings, pairing{i, j, likeness})
			}
		}
	}
	slices.SortStableFunc(pairings, func(a, b pairing) int { return cmp.Compare(b.likeness, a.likeness) })
	takenBefore, takenAfter := map[int]bool{}, map[int]bool{}
	for _, p := range pairings {
		if !takenBefore[p.before] && !takenAfter[p.after] {
			takenBefore[p.before], takenAfter[p.after] = true, true
			join(before[p.before], after[p.after])
		}
	}
	return without(before, takenBefore), without(after, takenAfter)
}

func without[T any](items []T, taken map[int]bool) []T {
	var rest []T
	for i, item := range items {
		if !taken[i] {
			rest = append(rest, item)
		}
	}
	return rest
}
