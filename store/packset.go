package store

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
)

// A packSet is the packs that a store knows of, largest first.
type packSet struct {
	// changing is held while listing, so that an old listing never undoes a newer.
	changing sync.Mutex
	current  atomic.Pointer[[]*pack]
	open     atomic.Int32
	ranges   rangeCache
	// grown is set once this store has written a pack.
	grown atomic.Bool

	compacting sync.Mutex
	// nextCompaction is the number of packs at which to try again after a failure.
	nextCompaction int
}

func (s *packSet) snapshot() []*pack {
	if packs := s.current.Load(); packs != nil {
		return *packs
	}
	return nil
}

// replace needs the changing lock.
func (s *packSet) replace(packs []*pack) {
	slices.SortFunc(packs, func(a, b *pack) int { return cmp.Or(cmp.Compare(b.size, a.size), a.name.compare(b.name)) })
	s.current.Store(&packs)
}

func (s *packSet) drop(gone []*pack) {
	s.changing.Lock()
	defer s.changing.Unlock()
	s.replace(slices.DeleteFunc(slices.Clone(s.snapshot()), func(p *pack) bool { return slices.Contains(gone, p) }))
	for _, p := range gone {
		p.retire()
	}
}

// forget makes the next search list the packs.
func (s *packSet) forget() {
	s.changing.Lock()
	defer s.changing.Unlock()
	s.close()
	s.current.Store(nil)
}

func (s *packSet) close() {
	for _, p := range s.snapshot() {
		p.retire()
	}
}

// without returns those of packs that are not among others.
func without(packs, others []*pack) []*pack {
	names := make(map[sum]bool, len(others))
	for _, p := range others {
		names[p.name] = true
	}
	return slices.DeleteFunc(slices.Clone(packs), func(p *pack) bool { return names[p.name] })
}

func (c *core) listPacksOnce(ctx context.Context) error {
	if c.packs.current.Load() != nil {
		return nil
	}
	_, err := c.listPacks(ctx)
	return err
}

// listPacks brings the set up to date with the back end.
func (c *core) listPacks(ctx context.Context) ([]*pack, error) {
	c.packs.changing.Lock()
	defer c.packs.changing.Unlock()
	listed, err := c.list(ctx, packPrefix)
	if err != nil {
		return nil, err
	}
	unlisted := map[File]*pack{}
	for _, p := range c.packs.snapshot() {
		unlisted[File{p.key, p.size}] = p
	}
	packs := make([]*pack, 0, len(listed))
	for _, file := range listed {
		if p, known := unlisted[file]; known {
			delete(unlisted, file)
			packs = append(packs, p)
		} else if name, ok := parsePackKey(file.Key); ok {
			packs = append(packs, &pack{core: c, name: name, key: file.Key, size: file.Size})
		}
	}
	c.packs.replace(packs)
	for _, p := range unlisted {
		p.retire()
	}
	return packs, nil
}

// addPack makes known a pack that this store has just written.
func (c *core) addPack(name sum, data []byte) {
	c.packs.changing.Lock()
	defer c.packs.changing.Unlock()
	c.packs.grown.Store(true)
	packs := c.packs.snapshot()
	if !slices.ContainsFunc(packs, func(p *pack) bool { return p.name == name }) {
		p := &pack{core: c, name: name, key: packKey(name), size: int64(len(data)), filter: filterOf(data)}
		if c.local == nil && p.size <= wholePackSize {
			p.written = data
		}
		p.durable.Store(true)
		c.packs.replace(append(slices.Clone(packs), p))
	}
}

// settlePack must precede any promise that rests on another writer's pack.
func (c *core) settlePack(p *pack) error {
	if p.durable.Load() {
		return nil
	}
	seen := append(slices.Clone(c.packs.snapshot()), p)
	if err := c.settle(packPrefix); err != nil {
		return err
	}
	for _, p := range seen {
		p.durable.Store(true)
	}
	return nil
}
