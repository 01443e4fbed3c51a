package store

import (
	"context"
	"errors"
	"fmt"
	"sync"
)

// A search looks for the stored copies of one object. There can be several: an
// envelope and its revealed plaintext, or a damaged copy and a good one.
type search struct {
	*core
	id sum
	// accept is shown each sound copy until it returns true.
	accept func(record) bool

	accepted, found bool
	// vanished is set when a listed pack turns out to have been deleted.
	vanished bool
	// fault is the first reason that a copy could not be read.
	fault error
	// holder is the pack of the last copy shown, or nil if that copy was loose.
	holder *pack
}

// search shows accept the copies of id, looking for what other processes have
// written if those already known do not satisfy it. It fails if it shows none.
func (c *core) search(ctx context.Context, id sum, accept func(record) bool) error {
	if err := c.ready(ctx); err != nil {
		return err
	}
	s := search{core: c, id: id, accept: accept}
	if s.known(ctx); s.accepted {
		return nil
	}
	if err := s.newPacks(ctx); err != nil || s.found {
		return err
	}
	// Only now pay for reading names, in case the object was claimed inside one.
	damage := c.learnClaims(ctx)
	if s.inLoose(); s.found {
		return nil
	}
	switch {
	case s.fault != nil:
		return c.about(id, s.fault)
	case damage != nil:
		return c.about(id, damage)
	}
	return c.about(id, ErrNotFound)
}

// known searches without listing anything.
func (s *search) known(ctx context.Context) {
	if s.inPacks(ctx, s.packs.snapshot()); !s.accepted {
		s.inLoose()
	}
}

func (s *search) newPacks(ctx context.Context) error {
	return s.eachNewPack(ctx, func(added []*pack) (done, vanished bool, _ error) {
		s.vanished = false
		s.inPacks(ctx, added)
		return s.accepted, s.vanished, nil
	})
}

// eachNewPack shows visit every pack. It lists them until a listing has all that the one before it had,
// because one that overlaps a compaction can miss both the old pack and the new.
// Packs that are only added do not prolong it, or busy writers would for ever.
func (c *core) eachNewPack(ctx context.Context, visit func(added []*pack) (done, vanished bool, _ error)) error {
	var previous []*pack
	for round := 0; ; round++ {
		packs, err := c.listPacks(ctx)
		if err != nil {
			return err
		}
		added := without(packs, previous)
		done, vanished, err := visit(added)
		if done || err != nil || round > 0 && !vanished && len(packs)-len(added) == len(previous) {
			return err
		}
		previous = packs
	}
}

func (s *search) inPacks(ctx context.Context, packs []*pack) {
	for i, p := range packs {
		s.loadAhead(ctx, packs[i:])
		err := p.find(ctx, s.id, func(data []byte) bool { return s.show(data, p) })
		if s.accepted {
			return
		}
		// A pack that has vanished was compacted, and a new listing finds its heir.
		if errors.Is(err, ErrNotFound) {
			s.vanished = true
		} else if err != nil && s.fault == nil {
			s.fault = fmt.Errorf("%s: %w", p.key, err)
		}
	}
}

// loadAhead overlaps a server's first request for a pack with those for the next few. A failure is met again when its pack is searched.
func (c *core) loadAhead(ctx context.Context, packs []*pack) {
	if c.local != nil || packs[0].index.Load() != nil {
		return
	}
	var loading sync.WaitGroup
	for _, p := range packs[:min(len(packs), c.readers())] {
		loading.Go(func() { _, _ = p.load(ctx) })
	}
	loading.Wait()
}

func (s *search) inLoose() {
	data, err := s.loose.get(s.id)
	if data != nil {
		s.show(data, nil)
	} else if s.fault == nil {
		s.fault = err
	}
}

func (s *search) show(data []byte, holder *pack) bool {
	r, err := checkRecord(data, s.id, s.algorithm)
	if err != nil {
		if s.fault == nil && holder != nil {
			s.fault = fmt.Errorf("%s: %w", holder.key, err)
		} else if s.fault == nil {
			s.fault = err
		}
		return false
	}
	s.found, s.holder = true, holder
	s.accepted = s.accept(r)
	return s.accepted
}

// stored returns an object as it is stored: in the clear if a known pack has it
// so, and otherwise in its envelope.
func (c *core) stored(ctx context.Context, id sum) (record, error) {
	if err := c.ready(ctx); err != nil {
		return record{}, err
	}
	var best record
	keep := func(r record) bool {
		best = r
		return !r.sealed()
	}
	s := search{core: c, id: id, accept: keep}
	if s.known(ctx); s.found {
		return best, nil
	}
	err := c.search(ctx, id, keep)
	return best, err
}
