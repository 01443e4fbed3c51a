package scoring

import (
	"fmt"
	"slices"
	"strings"
)

// A caseList knows the order of cases by ID, without moving the caller's.
type caseList[T any] struct {
	given []T
	id    func(*T) string
	// order has the index of the case of each rank, and ranks the reverse.
	order, ranks []uint32
}

func newCaseList[T any](noun string, cases []T, id func(*T) string, check func(*T) error) (caseList[T], error) {
	l := caseList[T]{cases, id, make([]uint32, len(cases)), make([]uint32, len(cases))}
	// Keys skip the bytes that all IDs start with, such as a digest's algorithm.
	// Those made before that prefix last shrank are stale.
	keys, prefix, stale := make([]sortKey, len(cases)), "", 0
	for i := range cases {
		name := id(&cases[i])
		if name == "" {
			return l, fmt.Errorf("a %s has no ID", noun)
		}
		if err := check(&cases[i]); err != nil {
			return l, fmt.Errorf("%s %q: %w", noun, name, err)
		}
		if i == 0 {
			prefix = name
		}
		for !strings.HasPrefix(name, prefix) {
			prefix, stale = prefix[:len(prefix)-1], i
		}
		keys[i] = newSortKey(name[len(prefix):], i)
	}
	for i := range stale {
		keys[i] = newSortKey(id(&cases[i])[len(prefix):], i)
	}
	if repeated := l.arrange(radixSorted(keys)); repeated != "" {
		return l, fmt.Errorf("%s %q appears twice, and a case counts once", noun, repeated)
	}
	return l, nil
}

// arrange fills order and ranks from sorted keys, settling ties by the whole ID.
// It returns an ID that is repeated, if any is.
func (l caseList[T]) arrange(keys []sortKey) (repeated string) {
	for start, end := 0, 0; start < len(keys); start = end {
		for ; end < len(keys) && keys[end].start == keys[start].start; end++ {
			l.order[end] = keys[end].index
		}
		tied := l.order[start:end]
		slices.SortFunc(tied, func(a, b uint32) int { return strings.Compare(l.idOf(a), l.idOf(b)) })
		for i, index := range tied {
			if i > 0 && l.idOf(index) == l.idOf(tied[i-1]) {
				return l.idOf(index)
			}
			l.ranks[index] = uint32(start + i)
		}
	}
	return ""
}

func (l caseList[T]) at(rank uint32) *T { return &l.given[l.order[rank]] }

func (l caseList[T]) idOf(index uint32) string { return l.id(&l.given[index]) }

func (l caseList[T]) sameIDs(other caseList[T]) bool {
	return slices.EqualFunc(l.order, other.order, func(a, b uint32) bool { return l.idOf(a) == other.idOf(b) })
}

// A sortKey stands for a case by a few bytes of its ID, which spares the sort its trips to memory.
type sortKey struct {
	start [8]byte
	index uint32
}

func newSortKey(id string, index int) sortKey {
	key := sortKey{index: uint32(index)}
	copy(key.start[:], id)
	return key
}

// radixSorted sorts in linear time, and may overwrite keys.
func radixSorted(keys []sortKey) []sortKey {
	spare := make([]sortKey, len(keys))
	for digit := len(sortKey{}.start) - 1; digit >= 0; digit-- {
		var next [256]int
		for i := range keys {
			next[keys[i].start[digit]]++
		}
		place := 0
		for value, count := range next {
			next[value], place = place, place+count
		}
		for i := range keys {
			value := keys[i].start[digit]
			spare[next[value]] = keys[i]
			next[value]++
		}
		keys, spare = spare, keys
	}
	return keys
}
