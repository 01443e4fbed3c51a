package scoring

// abridgedList is the most findings that a list keeps once a scorecard is over its limit.
const abridgedList = 16

// A listing keeps the findings that a scorecard lists within [Method.ListBytes]. Whenever
// they are over it, every list is cut shorter, so the end does not depend on the order of cases.
type listing struct {
	limit, size int
	// most is how many unjudged findings a list keeps, once abridged is set.
	most     int
	abridged bool
	unlisted int
	lists    []list
}

type list struct {
	groups *[]Group
	// least is how many it keeps whatever the limit.
	least int
}

// add takes charge of a list, which may be cut now or later.
func (l *listing) add(groups *[]Group, least int) {
	if l.limit == 0 || len(*groups) == 0 {
		return
	}
	l.lists = append(l.lists, list{groups, least})
	l.size += l.cut(l.lists[len(l.lists)-1])
	for l.size > l.limit && (!l.abridged || l.most > 0) {
		if l.most /= 2; !l.abridged {
			l.most, l.abridged = abridgedList, true
		}
		l.size = 0
		for _, each := range l.lists {
			l.size += l.cut(each)
		}
	}
}

// cut shortens a list if need be, and returns the size of what is left.
func (l *listing) cut(of list) (size int) {
	if room := max(l.most, of.least); l.abridged && len(*of.groups) > room {
		var kept []Group
		for _, g := range *of.groups {
			if g.Call == "" {
				room--
			}
			if g.Call != "" || room >= 0 {
				kept = append(kept, g)
			}
		}
		l.unlisted += len(*of.groups) - len(kept)
		*of.groups = kept
	}
	for i := range *of.groups {
		size += (*of.groups)[i].Finding.listedSize()
	}
	return size
}

// listedSize is less than a listed finding takes when it is stored.
func (f *Finding) listedSize() int {
	size := 40 + len(f.Rule) + len(f.Path) + len(f.Message) + len(f.Family) + len(f.Fingerprint) + len(f.CWEs)
	for _, place := range f.Also {
		size += 10 + len(place.Path)
	}
	return size
}
