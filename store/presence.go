package store

import (
	"context"
	"errors"
)

// lacking returns the objects that still have to be written.
func (c *core) lacking(ctx context.Context, objects []pending) ([]packItem, error) {
	items := make([]packItem, 0, len(objects))
	for _, p := range objects {
		if held, err := c.holds(ctx, p.packItem); err != nil {
			return nil, err
		} else if !held {
			items = append(items, p.packItem)
		}
	}
	return items, nil
}

// holds reports whether a known pack has a sound and durable copy that makes
// item needless. A damaged copy does not, so putting an object again heals it.
func (c *core) holds(ctx context.Context, item packItem) (bool, error) {
	s := search{core: c, id: item.id, accept: func(r record) bool { return !r.sealed() || isEnvelope(item.data) }}
	if s.inPacks(ctx, c.packs.snapshot()); !s.accepted {
		return false, nil
	}
	return true, c.settlePack(s.holder)
}

// indexed reports whether a known, durable pack lists id.
func (c *core) indexed(ctx context.Context, id sum) (bool, error) {
	for _, p := range c.packs.snapshot() {
		if p.lists(ctx, id) {
			return true, c.settlePack(p)
		}
	}
	return false, nil
}

// require makes sure that a link's target is durably stored.
func (c *core) require(ctx context.Context, target Link) (sum, error) {
	if target.IsZero() {
		return sum{}, errors.New("the link is empty")
	}
	id, err := c.algorithm.parse(target.Digest)
	if err != nil {
		return id, err
	}
	return id, c.requireAll(ctx, []sum{id})
}

func (c *core) requireAll(ctx context.Context, targets []sum) error {
	if len(targets) == 0 {
		return nil
	}
	if err := c.listPacksOnce(ctx); err != nil {
		return err
	}
	for _, id := range targets {
		if packed, err := c.indexed(ctx, id); err != nil {
			return err
		} else if packed {
			continue
		}
		r, err := c.stored(ctx, id)
		if err != nil {
			return err
		}
		// It is in a pack that is new to us, or inside a name. Committing it
		// settles the first and adopts the second.
		if err := c.commitOne(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

func (c *core) commitOne(ctx context.Context, r record) error {
	batch := (&Store{core: c}).Batch()
	batch.add(r)
	return batch.Commit(ctx)
}
