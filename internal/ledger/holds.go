package ledger

import (
	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/manifest"
)

// A Hold is the keyed hash of a name or root commit of a held-out repository.
// Equal holds reveal that two populations overlap, and nothing else.
type Hold string

// Holding reports whether the collection's holds are in force. Withdrawal frees none.
// Once it is revealed, the census takes over from them.
func (c *Collection) Holding() bool { return c.HoldKey != "" && !c.Revealed && !c.Abandoned }

// OtherHolder returns the other collection that has one of the holds, if any does.
func (s *State) OtherHolder(collection string, holds []Hold) string {
	for _, hold := range holds {
		if holder, held := s.holder[hold]; held && holder != collection && s.Collections[holder].Holding() {
			return holder
		}
	}
	return ""
}

// Unheld refuses holds that another collection has.
func (s *State) Unheld(collection string, holds []Hold) error {
	if holder := s.OtherHolder(collection, holds); holder != "" {
		return Refuse("a repository of %s, or a fork of one, is held by %s; a repository serves one admission only, so run assay population source again to leave it out", collection, holder)
	}
	return nil
}

// CountReserved returns how many of the repositories the census reserves.
func CountReserved(known census.Census, repositories []manifest.Repository) (n int) {
	for _, repository := range repositories {
		if _, reserved := known.Why(repository); reserved {
			n++
		}
	}
	return n
}
