package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/opencontainers/go-digest"
)

// A Discard says what [Store.Prune] is to remove. What the store lacks is passed over.
type Discard struct {
	// Objects go, with their marks and all that they lead to. But an object stays if
	// it is sealed, or if a journal, a name or any object that stays leads to it.
	Objects []Link
	// Names go, and their targets are treated as Objects are.
	Names []string
	// Memos is the prefix of names and topics that only save work. Such a name or mark
	// keeps nothing back: if it leads to an object that is to go, it goes too.
	Memos string
	// Transients go before their deadlines.
	Transients []digest.Digest
	// Keep stays in any case, with all that it leads to. It is for what is cited by digest and not by link.
	Keep []Link
}

// Reclaimed counts what a prune removes.
type Reclaimed struct {
	Objects int   `json:"objects"`
	Names   int   `json:"names"`
	Bytes   int64 `json:"bytes"`
}

// Prunable verifies the store and says what [Store.Prune] would remove. Its bytes are an estimate. It writes nothing.
func (s *Store) Prunable(ctx context.Context, d Discard) (Reclaimed, error) {
	if err := s.ready(ctx); err != nil {
		return Reclaimed{}, err
	}
	fresh := s.uncached()
	defer fresh.release()
	p, err := fresh.planPrune(ctx, d)
	if err != nil {
		return Reclaimed{}, err
	}
	return p.estimate(), nil
}

// Prune verifies the store and removes what choose returns. Choose must use only the
// store that it is given, in which nobody else can write until the prune ends.
//
// Prune fails with [ErrConflict] if the directory is open in another [Store], or, on
// any other back end, if another has written in the last four minutes and is not closed.
// A back end that wraps [Dir] counts as another, so its stores and a plain one's do not see each other.
// Those that come later wait for it. It needs room for a second copy of what it removes
// and of one pack. Stopped at any point, it leaves a sound store, and the next prune finishes it.
func (s *Store) Prune(ctx context.Context, choose func(*Store) (Discard, error)) (reclaimed Reclaimed, _ error) {
	if err := s.ready(ctx); err != nil {
		return Reclaimed{}, err
	}
	err := s.alone(ctx, func(own *Store) error {
		d, err := choose(own)
		if err != nil {
			return err
		}
		p, err := own.planPrune(ctx, d)
		if err != nil {
			return err
		}
		// Each step leaves every link with its target, and every inventory with its files.
		for _, step := range []func(context.Context) error{p.condemn, p.unlistNames, p.removeNames, p.rewritePacks, p.removeCondemned, p.removeTransients} {
			if err := step(ctx); err != nil {
				return fmt.Errorf("prune the store, which is still sound: %w", err)
			}
		}
		reclaimed = p.estimate()
		after, err := own.list(ctx, "")
		for _, file := range after {
			p.total -= file.Size
		}
		reclaimed.Bytes = max(p.total, 0)
		return err
	})
	return reclaimed, err
}

// A pruning is one prune under way.
type pruning struct {
	*survey
	doomed verdict
	// keys has those of the doomed names, and transients those of the doomed transient records.
	keys, transients map[string]bool
	sizes            map[string]int64
	total            int64
	// holding lists the packs of condemned objects, in the order of their writing.
	holding []sum
}

func (c *core) planPrune(ctx context.Context, d Discard) (*pruning, error) {
	v, err := c.survey(ctx)
	if err != nil {
		return nil, fmt.Errorf("only a store that verifies is pruned: %w", err)
	}
	p := &pruning{survey: v, doomed: v.judge(d), keys: map[string]bool{}, transients: map[string]bool{}, sizes: map[string]int64{}}
	for _, b := range p.doomed.names {
		key, _ := nameKey(b.Name) // the audit has checked it
		p.keys[key] = true
	}
	unwanted := map[digest.Digest]bool{}
	for _, transient := range d.Transients {
		unwanted[transient] = true
	}
	listed, err := c.list(ctx, "")
	for _, file := range listed {
		p.sizes[file.Key], p.total = file.Size, p.total+file.Size
		if id, _, ok := parseTransientKey(file.Key); ok && path.Dir(path.Dir(file.Key))+"/" == transientPrefix && unwanted[c.algorithm.digest(id)] {
			p.transients[file.Key] = true
		}
	}
	return p, err
}

// share returns the part of a pack's records, by size, that is doomed.
func (p *pruning) share(key string) float64 {
	var doomed, all int
	for id, size := range p.packed[key] {
		if all += size; p.doomed.objects[id] {
			doomed += size
		}
	}
	return float64(doomed) / float64(max(all, 1))
}

func (p *pruning) estimate() Reclaimed {
	r := Reclaimed{Objects: len(p.doomed.objects), Names: len(p.doomed.names)}
	for key, size := range p.sizes {
		if p.keys[key] || p.transients[key] {
			r.Bytes += size
		}
		r.Bytes += int64(float64(size) * p.share(key))
	}
	return r
}

// remove deletes files, and returns once a power cut can no longer bring them back.
func (p *pruning) remove(ctx context.Context, keys ...string) error {
	err := inParallel(len(keys), p.readers(), func(i int) error {
		if err := p.keepLease(ctx); err != nil {
			return err
		}
		return p.backend.Delete(ctx, keys[i])
	})
	dirs := map[string]bool{}
	for _, key := range keys {
		dirs[path.Dir(key)] = true
	}
	for dir := range dirs {
		if err == nil {
			err = p.settle(dir)
		}
	}
	return err
}

// condemned is a prune's note of the objects beside it in a pack, for the next prune if this one is stopped.
type condemned struct {
	Objects []sum  `json:"objects"`
	Nonce   []byte `json:"nonce"`
}

func (condemned) Kind() Kind { return Kind{"store.condemned", 1} }

// condemn copies the doomed objects into packs of their own, children first. Their old packs can then
// go in any order with no link left dangling, and each of these takes its objects with it in one step.
func (p *pruning) condemn(ctx context.Context) error {
	const holdingSize = 32 << 20
	var items []packItem
	var size int
	flush := func() error {
		note := condemned{Nonce: newNonce()}
		for _, item := range items {
			note.Objects = append(note.Objects, item.id)
		}
		data, _, err := marshalAndScan(note, p.algorithm, wholeBounds)
		if err != nil {
			return err
		}
		name, err := p.createPack(ctx, nil, append(items, packItem{p.algorithm.sum(data), data}), nil)
		p.holding, items, size = append(p.holding, name), nil, 0
		return err
	}
	t := traversal{core: p.core, seen: map[sum]bool{}, leave: func(r record) error {
		if items, size = append(items, packItem{r.id, r.data}), size+len(r.data)+indexEntrySize; size < holdingSize {
			return nil
		}
		return flush()
	}}
	for id := range p.links {
		t.seen[id] = !p.doomed.objects[id]
	}
	if err := t.run(ctx, p.algorithm.links(slices.Collect(maps.Keys(p.doomed.objects)))); err != nil || len(items) == 0 {
		return err
	}
	return flush()
}

// unlistNames puts one inventory without the doomed names in the place of each that lists one.
func (p *pruning) unlistNames(ctx context.Context) error {
	if len(p.keys) == 0 {
		return nil
	}
	listed, err := p.list(ctx, inventoryPrefix)
	if err != nil {
		return err
	}
	var stems []string
	for _, file := range listed {
		if path.Ext(file.Key) != firstCopy {
			continue
		}
		inv, err := p.readInventory(ctx, file.Key)
		if err != nil {
			return err
		}
		before := len(inv.Files)
		if maps.DeleteFunc(inv.Files, func(key string, _ sum) bool { return p.keys[key] }); len(inv.Files) == before {
			continue
		}
		stems = append(stems, file.Key[:len(file.Key)-len(firstCopy)])
		if p.written.add(inv.Files) >= inventoryEvery {
			err = p.writeInventory(ctx)
		}
		if err != nil {
			return err
		}
	}
	if err := p.writeInventory(ctx); err != nil {
		return err
	}
	// This undoes the steps that wrote them, so each state on the way is one that a crash could have left.
	for _, stem := range stems {
		if err := p.create(ctx, stem+markerSuffix, nil); err != nil {
			return err
		}
	}
	for _, suffix := range []string{secondCopy, firstCopy, markerSuffix} {
		keys := make([]string, len(stems))
		for i, stem := range stems {
			keys[i] = stem + suffix
		}
		if err := p.remove(ctx, keys...); err != nil {
			return err
		}
	}
	return nil
}

func (p *pruning) removeNames(ctx context.Context) error {
	// A name may hold the only copy of an object that stays.
	var rescued []pending
	for _, b := range p.doomed.names {
		if id := p.sums(b.Target)[0]; len(b.Record) > 0 && !p.doomed.objects[id] {
			rescued = append(rescued, pending{packItem: packItem{id, b.Record}})
		}
	}
	items, err := p.lacking(ctx, rescued)
	for _, run := range cut(withoutRepeats(items), packTarget, indexEntrySize) {
		if err == nil {
			err = p.writePack(ctx, nil, run, nil)
		}
	}
	keys := slices.Sorted(maps.Keys(p.keys))
	if err == nil {
		err = p.remove(ctx, keys...)
	}
	if err == nil && p.local != nil {
		p.local.removeEmpty(keys)
	}
	return err
}

// rewritePacks merges the packs that hold doomed objects, less those objects.
func (p *pruning) rewritePacks(ctx context.Context) error {
	if _, err := p.listPacks(ctx); err != nil {
		return err
	}
	var m merger
	var taken []string
	flush := func() error {
		items := slices.DeleteFunc(m.items, func(item packItem) bool { return p.doomed.objects[item.id] })
		slices.SortFunc(m.replaced, sum.compare)
		if err := p.writePack(ctx, nil, withoutRepeats(items), slices.Compact(m.replaced)); err != nil {
			return err
		}
		keys := taken
		m, taken = merger{}, nil
		return p.remove(ctx, keys...)
	}
	for _, old := range p.packs.snapshot() {
		if p.share(old.key) == 0 {
			continue
		}
		err := m.take(ctx, old)
		if errors.Is(err, errMergeFull) && len(taken) > 0 {
			if err = flush(); err == nil {
				err = m.take(ctx, old)
			}
		}
		if err != nil {
			return inFile(old.key, err)
		}
		old.retire() // Windows cannot delete an open file
		taken = append(taken, old.key)
	}
	if len(taken) == 0 {
		return nil
	}
	return flush()
}

func (p *pruning) removeCondemned(ctx context.Context) error {
	p.packs.forget()
	for _, name := range slices.Backward(p.holding) {
		if err := p.remove(ctx, packKey(name)); err != nil {
			return err
		}
	}
	return nil
}

func (p *pruning) removeTransients(ctx context.Context) error {
	return p.remove(ctx, slices.Collect(maps.Keys(p.transients))...)
}
