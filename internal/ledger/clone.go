package ledger

import (
	"maps"
	"slices"
)

// clone returns a state to which events can be applied without changing s.
// Lists only grow, so a clipped one is as good as a copy.
func (s *State) clone() *State {
	next := *s
	next.Entries, next.Spends, next.Results = slices.Clip(s.Entries), slices.Clip(s.Spends), slices.Clip(s.Results)
	next.Proofs, next.Judgments = slices.Clip(s.Proofs), slices.Clip(s.Judgments)
	next.Unmarked = Unmarked{slices.Clip(s.Unmarked.policies), slices.Clip(s.Unmarked.drafts)}
	next.Registrations, next.Parked, next.Calibrations = maps.Clone(s.Registrations), maps.Clone(s.Parked), maps.Clone(s.Calibrations)
	next.ExposedSeeds, next.retired, next.holder = maps.Clone(s.ExposedSeeds), maps.Clone(s.retired), maps.Clone(s.holder)
	next.standing, next.firstRecord = maps.Clone(s.standing), maps.Clone(s.firstRecord)
	next.counted = cloneEach(s.counted, slices.Clip)
	next.Collections = cloneEach(s.Collections, (*Collection).clone)
	return &next
}

func (c *Collection) clone() *Collection {
	next := *c
	next.Sourcings, next.Advice, next.Statements = slices.Clip(c.Sourcings), slices.Clip(c.Advice), slices.Clip(c.Statements)
	next.Freezes, next.disclosed = slices.Clip(c.Freezes), slices.Clip(c.disclosed)
	next.bars, next.observed = slices.Clip(c.bars), slices.Clip(c.observed)
	next.signed, next.approvals = maps.Clone(c.signed), cloneEach(c.approvals, maps.Clone)
	return &next
}

func cloneEach[K comparable, V any](all map[K]V, clone func(V) V) map[K]V {
	next := make(map[K]V, len(all))
	for key, value := range all {
		next[key] = clone(value)
	}
	return next
}
