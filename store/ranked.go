package store

import (
	"cmp"
	"math/bits"
	"slices"
)

// ranked is the position of an item in some list, with the key to sort it by.
type ranked struct {
	rank uint64
	item int
}

// sortRanked returns the items in order of rank. Digests and offsets are spread
// evenly, so dealing them into buckets leaves only a few to compare in each.
func sortRanked(items []ranked) []ranked {
	var all uint64
	for _, r := range items {
		all |= r.rank
	}
	width := bits.Len(uint(len(items)) / 2)
	shift := max(bits.Len64(all)-width, 0)
	// next has the start of each bucket, and moves to its end as the bucket fills.
	next := make([]int, 1<<width+1)
	for _, r := range items {
		next[r.rank>>shift+1]++
	}
	for i := 1; i < len(next); i++ {
		next[i] += next[i-1]
	}
	sorted := make([]ranked, len(items))
	for _, r := range items {
		sorted[next[r.rank>>shift]] = r
		next[r.rank>>shift]++
	}
	start := 0
	for _, end := range next {
		slices.SortFunc(sorted[start:end], func(a, b ranked) int { return cmp.Compare(a.rank, b.rank) })
		start = end
	}
	return sorted
}
