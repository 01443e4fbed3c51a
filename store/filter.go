package store

// A filter rules out most of the sums that a pack does not list, without a search of its index. A long run asks
// every pack that it has written about every new object. A nil filter, as of another writer's pack, rules out none.
type filter []uint64

// filterOf takes a pack that has just been assembled. It spends four bytes on each entry, and passes one stranger in 32.
func filterOf(pack []byte) filter {
	header := must(parsePackHeader(pack, int64(len(pack))))
	f := make(filter, 1+header.entries/2)
	for at := packHeaderSize; at < header.replacedAt(); at += indexEntrySize {
		word, bit := f.place(pack[at:])
		*word |= bit
	}
	return f
}

// place goes by rank, which the marks of a topic share.
func (f filter) place(id []byte) (word *uint64, bit uint64) {
	return &f[rank(id)/64%uint64(len(f))], 1 << (rank(id) % 64)
}

func (f filter) rulesOut(id sum) bool {
	if f == nil {
		return false
	}
	word, bit := f.place(id[:])
	return *word&bit == 0
}
