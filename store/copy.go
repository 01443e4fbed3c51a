package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Copy verifies src, and then adds its objects, names and journals to dst. It
// returns what it verified. Objects are copied as stored, whatever the views,
// so sealed ones stay sealed. Transient records stay behind, and
// dst keeps its own [Store.ID].
//
// An interrupted copy leaves dst sound, and running it again finishes it. Copy
// overwrites nothing: it fails with [ErrExists] if dst gives a name another
// target, and with [ErrConflict] if a journal has taken another course there.
func Copy(ctx context.Context, dst, src *Store) (Verified, error) {
	if dst.algorithm != src.algorithm {
		return Verified{}, fmt.Errorf("cannot copy a %s store into a %s store; start the new one with %[1]s",
			src.Algorithm(), dst.Algorithm())
	}
	if err := src.ready(ctx); err != nil {
		return Verified{}, err
	}
	src = src.uncached()
	defer src.release()
	a, err := src.audit(ctx, nil)
	if err != nil {
		return Verified{}, fmt.Errorf("verify the source: %w", err)
	}
	if err := copyObjects(ctx, dst, a); err != nil {
		return Verified{}, err
	}
	err = inParallel(len(a.names), dst.readers(), func(i int) error {
		return dst.SetName(ctx, a.names[i].Name, a.names[i].Target)
	})
	if err != nil {
		return Verified{}, err
	}
	err = src.followHeads(ctx, a.heads, func(e Entry, data []byte) error { return dst.placeEntry(ctx, e.Head, data) })
	if err != nil {
		return Verified{}, err
	}
	return a.count(), nil
}

func copyObjects(ctx context.Context, dst *Store, src *audit) error {
	batch := dst.Batch()
	all := src.algorithm.links(slices.SortedFunc(maps.Keys(src.opened), sum.compare))
	err := src.traverse(ctx, all, nil, func(r record) error {
		batch.add(r)
		return batch.flush(ctx)
	})
	if err != nil {
		return err
	}
	return batch.Commit(ctx)
}

// placeEntry writes the file of a journal entry that was made elsewhere.
func (s *Store) placeEntry(ctx context.Context, head Head, data []byte) error {
	key, err := s.Journal(head.Journal).key(head.Length)
	if err != nil {
		return err
	}
	if err := s.create(ctx, key, data); errors.Is(err, ErrExists) {
		return fmt.Errorf("entry %d differs in the destination: %w", head.Length, ErrConflict)
	} else if err != nil {
		return err
	}
	s.note(ctx, key, frameSum(data))
	return nil
}
