package population

import (
	"slices"
	"strings"
)

// matchUnits finds each unit's twin on the other side of a push, and the code that differs.
func matchUnits(before, after *file) {
	if before != nil && after != nil {
		joinTwins(before.units[0], after.units[0])
		matchFunctions(before.functions(), after.functions())
		matchStatements(before, after)
	}
	for _, u := range unmatched(slices.Concat(before.allUnits(), after.allUnits())) {
		u.editAll()
	}
}

func joinTwins(a, b *unit) {
	a.twin, b.twin = b, a
	a.edited, b.edited = diffLines(a.code, b.code)
}

func (u *unit) editAll() {
	u.edited = nil
	for i := range u.code {
		u.edited = append(u.edited, i)
	}
}

func unmatched(units []*unit) []*unit {
	return filter(units, func(u *unit) bool { return u.twin == nil })
}

// matchFunctions goes by name and then by likeness.
func matchFunctions(before, after []*unit) {
	code := func(u *unit) []string { return u.code }
	// Most names are borne once on each side, and need no gist to tell their bearers apart.
	name := func(u *unit) string { return u.name }
	namesakes := groupBy(after, name)
	for name, units := range groupBy(before, name) {
		if len(units) == 1 && len(namesakes[name]) == 1 {
			joinTwins(units[0], namesakes[name][0])
		}
	}
	// Twins that did not change go first, so that they cannot be taken for a namesake that did.
	for _, key := range []func(*unit) string{
		func(u *unit) string { return u.name + blanked + u.gist() },
		name,
	} {
		matchBy(before, after, key, code, joinTwins)
	}
	pairAlike(unmatched(before), unmatched(after), renameLikeness, code, joinTwins)
}

// matchBy joins the unmatched units that share a key: the most alike first, and the rest in order.
func matchBy[K comparable](before, after []*unit, key func(*unit) K, parts func(*unit) []string, join func(a, b *unit)) {
	if before, after = unmatched(before), unmatched(after); len(before) == 0 || len(after) == 0 {
		return
	}
	others := groupBy(after, key)
	for key, units := range groupBy(before, key) {
		restBefore, restAfter := pairAlike(units, others[key], 0, parts, join)
		for i := range min(len(restBefore), len(restAfter)) {
			join(restBefore[i], restAfter[i])
		}
	}
}

// matchStatements goes by order, since statements have no names and run in turn. One that moves has changed.
func matchStatements(before, after *file) {
	old, current := filter(before.units, (*unit).isStatement), filter(after.units, (*unit).isStatement)
	keptOld, keptNew := keptStatements(old, current)
	// The functions between the copies of a repeated statement say which copy a push edited.
	if placedOld, placedNew := keptStatements(before.units[1:], after.units[1:]); len(placedOld) >= len(keptOld) {
		keptOld, keptNew = placedOld, placedNew
	}
	for i := range keptOld {
		joinTwins(keptOld[i], keptNew[i])
	}
	// follows has, for each unit, the last before it that is in its place on both sides.
	follows := map[*unit]*unit{}
	for _, f := range []*file{before, after} {
		var last *unit
		for _, u := range f.units {
			if follows[u] = last; u.twin != nil && f == before {
				last = u
			} else if u.twin != nil {
				last = u.twin
			}
		}
	}
	words := func(u *unit) []string { return strings.FieldsFunc(strings.Join(u.code, " "), endsWord) }
	moved := func(a, b *unit) {
		joinTwins(a, b)
		a.moved, b.moved = true, true
		a.editAll()
		b.editAll()
	}
	matchBy(old, current, (*unit).gist, words, moved)
	// An import is never the twin of a statement that does more.
	for _, isImport := range []bool{true, false} {
		ofKind := func(u *unit) bool { return u.twin == nil && u.isImport == isImport }
		matchBy(filter(old, ofKind), filter(current, ofKind), func(u *unit) *unit { return follows[u] }, words, joinTwins)
		pairAlike(filter(old, ofKind), filter(current, ofKind), renameLikeness, words, joinTwins)
	}
	for _, u := range old {
		if u.twin != nil && u.parent.twin != u.twin.parent {
			moved(u, u.twin)
		}
	}
}

// keptStatements returns the statements that a shortest edit from one list of units to another keeps, in step.
func keptStatements(before, after []*unit) (keptBefore, keptAfter []*unit) {
	keys := func(units []*unit) (keys []string) {
		for _, u := range units {
			if u.isModule() {
				keys = append(keys, u.gist())
			} else {
				keys = append(keys, blanked+u.name)
			}
		}
		return keys
	}
	removed, added := diffLines(keys(before), keys(after))
	return filter(without(before, setOf(removed)), (*unit).isModule), filter(without(after, setOf(added)), (*unit).isModule)
}
