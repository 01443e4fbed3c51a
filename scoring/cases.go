package scoring

import (
	"fmt"
	"slices"
	"strings"
)

// A caseList knows the order of cases by ID, without moving the caller's.
type caseList[T any] struct {
	given []T
	byID  []caseEntry
}

type caseEntry struct {
	id    string
	index int
}

func newCaseList[T any](noun string, cases []T, id func(*T) string, check func(*T) error) (caseList[T], error) {
	l := caseList[T]{cases, make([]caseEntry, len(cases))}
	for i := range cases {
		name := id(&cases[i])
		if name == "" {
			return l, fmt.Errorf("a %s has no ID", noun)
		}
		if err := check(&cases[i]); err != nil {
			return l, fmt.Errorf("%s %q: %w", noun, name, err)
		}
		l.byID[i] = caseEntry{name, i}
	}
	slices.SortFunc(l.byID, func(a, b caseEntry) int { return strings.Compare(a.id, b.id) })
	for i := 1; i < len(cases); i++ {
		if l.byID[i].id == l.byID[i-1].id {
			return l, fmt.Errorf("%s %q appears twice, and a case counts once", noun, l.byID[i].id)
		}
	}
	return l, nil
}

// at returns the case that has a rank in the order of IDs.
func (l caseList[T]) at(rank int) *T { return &l.given[l.byID[rank].index] }

// ranks returns the rank of each case, as they were given.
func (l caseList[T]) ranks() []int {
	ranks := make([]int, len(l.byID))
	for rank, entry := range l.byID {
		ranks[entry.index] = rank
	}
	return ranks
}

func (l caseList[T]) sameIDs(other caseList[T]) bool {
	return slices.EqualFunc(l.byID, other.byID, func(a, b caseEntry) bool { return a.id == b.id })
}
