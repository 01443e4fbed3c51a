package store

import (
	"context"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
)

// A survey is the shape of a whole store that has passed its audit.
type survey struct {
	*audit
	mu    sync.Mutex
	links map[sum][]sum
	// packed has, for each pack by its key, the size of each record with its index entry.
	packed map[string]map[sum]int
	sealed []sum
	topics map[sum]string
	// abandoned is what earlier prunes meant to remove, and their notes of it.
	abandoned []sum
}

func (c *core) survey(ctx context.Context) (*survey, error) {
	v := &survey{audit: newAudit(&Store{core: c}), links: map[sum][]sum{}, packed: map[string]map[sum]int{}, topics: map[sum]string{}}
	v.observe = v.add
	return v, v.run(ctx, nil)
}

func (v *survey) add(file string, r record) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.links[r.id] = r.links
	if strings.HasPrefix(file, packPrefix) {
		if v.packed[file] == nil {
			v.packed[file] = map[sum]int{}
		}
		v.packed[file][r.id] += len(r.data) + indexEntrySize
	}
	switch {
	case r.sealed():
		v.sealed = append(v.sealed, r.id)
	case r.kind == mark{}.Kind():
		m, _ := decode[mark](r.outline) // reading the record has checked it
		v.topics[r.id] = m.Topic
	case r.kind == condemned{}.Kind():
		if note, err := decode[condemned](r.outline); err == nil {
			v.abandoned = append(append(v.abandoned, r.id), note.Objects...)
		}
	}
}

type sumSet map[sum]bool

// reach returns the roots and all that they lead to.
func reach(edges map[sum][]sum, roots iter.Seq[sum]) sumSet {
	reached := sumSet{}
	for pending := slices.Collect(roots); len(pending) > 0; {
		id := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; !reached[id] {
			reached[id], pending = true, append(pending, edges[id]...)
		}
	}
	return reached
}

func (v *survey) reach(roots ...[]sum) sumSet {
	return reach(v.links, slices.Values(slices.Concat(roots...)))
}

// sums passes over what is no digest of this store, since the store cannot hold it.
func (v *survey) sums(links ...Link) (sums []sum) {
	for _, link := range links {
		if id, err := v.algorithm.parse(link.Digest); err == nil {
			sums = append(sums, id)
		}
	}
	return sums
}

// A verdict is what a prune removes.
type verdict struct {
	objects sumSet
	names   []binding
}

// A memo is a name, or else a mark, with the object at which it starts.
type memo struct {
	name  *binding
	start sum
}

func (v *survey) judge(d Discard) verdict {
	var doomed verdict
	var memos []memo
	unwanted, needed := slices.Concat(v.sums(d.Objects...), v.abandoned), slices.Concat(v.sums(d.Keep...), v.sealed, v.payloads)
	isMemo := func(name string) bool { return d.Memos != "" && strings.HasPrefix(name, d.Memos) }
	unwantedNames, unmarked := map[string]bool{}, sumSet{}
	for _, name := range d.Names {
		unwantedNames[name] = true
	}
	for _, b := range v.names {
		switch target := v.sums(b.Target)[0]; {
		case unwantedNames[b.Name]:
			unwanted, doomed.names = append(unwanted, target), append(doomed.names, b)
		case isMemo(b.Name):
			memos = append(memos, memo{&b, target})
		default:
			needed = append(needed, target)
		}
	}
	for _, id := range v.sums(d.Objects...) {
		unmarked[id] = true
	}
	for id, topic := range v.topics {
		if unmarked[v.links[id][0]] {
			unwanted = append(unwanted, id)
		} else if isMemo(topic) {
			memos = append(memos, memo{start: id})
		}
	}

	// Whatever lies under nothing unwanted and under no memo is somebody's, named or not.
	candidates, remembered := v.reach(unwanted), v.reach(startsOf(memos))
	for id := range v.links {
		if !candidates[id] && !remembered[id] {
			needed = append(needed, id)
		}
	}
	stale := v.leadingTo(remembered, candidates.less(v.reach(needed)))
	for _, m := range memos {
		if !stale[m.start] {
			needed = append(needed, m.start)
			continue
		}
		if unwanted = append(unwanted, m.start); m.name != nil {
			doomed.names = append(doomed.names, *m.name)
		}
	}
	doomed.objects = v.reach(unwanted).less(v.reach(needed))
	maps.DeleteFunc(doomed.objects, func(id sum, _ bool) bool {
		_, stored := v.links[id]
		return !stored
	})
	return doomed
}

func startsOf(memos []memo) (starts []sum) {
	for _, m := range memos {
		starts = append(starts, m.start)
	}
	return starts
}

// less takes others out of the set, and returns it.
func (set sumSet) less(others sumSet) sumSet {
	maps.DeleteFunc(set, func(id sum, _ bool) bool { return others[id] })
	return set
}

// leadingTo returns the targets, and those objects among some that lead to one.
func (v *survey) leadingTo(some, targets sumSet) sumSet {
	parents := map[sum][]sum{}
	for id := range some {
		for _, child := range v.links[id] {
			parents[child] = append(parents[child], id)
		}
	}
	return reach(parents, maps.Keys(targets))
}
