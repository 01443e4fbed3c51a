package population

import "slices"

// markChanges settles which units a push changed, on both its sides, given its files of one ecosystem.
// Sites, attribution and the fresh presentation all follow from this, whatever the push's role.
func markChanges(files []fileChange) {
	var before, after []*unit
	for _, c := range files {
		before, after = append(before, c.before.allUnits()...), append(after, c.after.allUnits()...)
	}
	all := slices.Concat(before, after)
	differing := filter(all, (*unit).differs)
	// An import is mostly the means to a change elsewhere.
	if others := filter(differing, func(u *unit) bool { return !u.isImport }); len(others) > 0 {
		differing = others
	}
	for _, u := range differing {
		u.changed = true
	}
	if slices.ContainsFunc(before, (*unit).isChanged) {
		return
	}
	// The push only inserts. What lacked a statement is the code next to it, and what lacked an inner function is the outer one.
	for _, u := range unmatched(filter(after, (*unit).isChanged)) {
		var lacking *unit
		switch {
		case u.isStatement():
			lacking = u.neighbour()
		case u.parent != nil && !u.parent.isModule():
			lacking = u.parent
		}
		if lacking == nil || lacking.twin == nil {
			continue
		}
		if lacking.changed, lacking.twin.changed = true, true; u.isStatement() {
			lacking.twin.inserted = append(lacking.twin.inserted, u)
		}
	}
}

func (u *unit) isChanged() bool { return u.changed }

// differs reports whether a push added, altered or removed any of the unit's own code.
func (u *unit) differs() bool {
	return len(u.edited) > 0 || u.twin != nil && len(u.code) > 0 && len(u.twin.edited) > 0
}

// neighbour returns a unit next to one that only its side has, among those that both sides have, or nil.
// A guard comes before what it guards, so the one that follows is preferred, and an import comes last.
func (u *unit) neighbour() *unit {
	if u.parent == nil || u.parent.twin == nil {
		return nil
	}
	siblings := u.parent.children
	i, _ := slices.BinarySearchFunc(siblings, u, func(a, b *unit) int { return outerFirst(a.span, b.span) })
	var near []*unit
	for _, step := range []int{1, -1} {
		for j := i + step; 0 <= j && j < len(siblings); j += step {
			if other := siblings[j]; other.twin != nil && len(other.code) > 0 && !other.statesVersion() {
				near = append(near, other)
				break
			}
		}
	}
	if u.parent.isStatement() {
		near = append(near, u.parent)
	}
	if len(near) == 0 {
		return nil
	}
	rank := func(other *unit) int {
		return 3*count(other.isImport) + 2*count(other == u.parent) + count(!other.isModule())
	}
	return slices.MinFunc(near, func(a, b *unit) int { return rank(a) - rank(b) })
}

func (f *file) changedUnits() []*unit { return filter(f.allUnits(), (*unit).isChanged) }

// editedLines returns the lines that the units have and their twins lack, in order.
func editedLines(units []*unit) []int {
	var numbers []int
	for _, u := range units {
		for _, i := range u.edited {
			numbers = append(numbers, u.numbers[i])
		}
	}
	slices.Sort(numbers)
	return numbers
}
