package scoring

import (
	"fmt"
	"slices"
	"strings"
)

func (p *Pair) id() string { return p.ID }
func (p *Push) id() string { return p.ID }

// A caseOf points to a [Pair] or a [Push].
type caseOf[T any] interface {
	*T
	id() string
}

// checkedByID checks each case and lists them in order of ID, without moving the caller's.
func checkedByID[T any, C caseOf[T]](noun string, cases []T, check func(C) error) ([]C, error) {
	sorted := make([]C, len(cases))
	for i := range cases {
		c := C(&cases[i])
		if c.id() == "" {
			return nil, fmt.Errorf("a %s has no ID", noun)
		}
		if err := check(c); err != nil {
			return nil, fmt.Errorf("%s %q: %w", noun, c.id(), err)
		}
		sorted[i] = c
	}
	slices.SortFunc(sorted, func(a, b C) int { return strings.Compare(a.id(), b.id()) })
	for i := 1; i < len(sorted); i++ {
		if sorted[i].id() == sorted[i-1].id() {
			return nil, fmt.Errorf("%s %q appears twice, and a case counts once", noun, sorted[i].id())
		}
	}
	return sorted, nil
}

func sameIDs[T any, C caseOf[T]](these, those []C) bool {
	return slices.EqualFunc(these, those, func(a, b C) bool { return a.id() == b.id() })
}
