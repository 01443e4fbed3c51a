package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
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
// It looks for both before it writes.
//
// A copy is a backup: copying it back restores the names, journal entries and
// packs that the original has since lost, so that the original verifies again.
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
	end, err := dst.beginWrite(ctx)
	if err != nil {
		return Verified{}, err
	}
	defer end()
	c := copier{dst: dst, src: a, present: map[string]bool{}}
	for _, step := range []func(context.Context) error{c.compare, c.copyObjects, c.accountForPacks, c.copyNames, c.noteExcerpts, c.copyJournals} {
		if err := step(ctx); err != nil {
			return Verified{}, err
		}
	}
	return a.count(), nil
}

type copier struct {
	dst *Store
	src *audit
	// present has the keys of the names and entries that dst has already.
	present map[string]bool
}

// compare finds what dst has already. A copy cannot be undone, so a
// disagreement has to be found before the first write.
func (c copier) compare(ctx context.Context) error {
	targets := make(map[string]Link, len(c.src.names))
	for _, b := range c.src.names {
		targets[b.Name] = b.Target
	}
	err := c.compareFiles(ctx, journalPrefix, func(key string) error {
		e, data, err := readFrame[journalEntry](ctx, &c.dst.files, key)
		if err == nil && frameSum(data) != c.src.checksums[key] {
			return fmt.Errorf("journal %q: %w", e.Journal, diverged(e.Number))
		}
		return err
	})
	if err != nil {
		return err
	}
	return c.compareFiles(ctx, namePrefix, func(key string) error {
		b, _, err := c.dst.readBinding(ctx, key)
		if err == nil && b.Target != targets[b.Name] {
			return fmt.Errorf("name %q: %w in the destination, and points at %s; copy into a new store", b.Name, ErrExists, b.Target)
		}
		return err
	})
}

// compareFiles calls same for each file under prefix that both stores have.
func (c copier) compareFiles(ctx context.Context, prefix string, same func(key string) error) error {
	shared, err := c.dst.list(ctx, prefix)
	if err != nil {
		return err
	}
	shared = slices.DeleteFunc(shared, func(file File) bool {
		_, inSource := c.src.checksums[file.Key]
		return !inSource
	})
	err = inParallel(len(shared), c.dst.readers(), func(i int) error { return same(shared[i].Key) })
	if errors.Is(err, ErrCorrupt) {
		return fmt.Errorf("in the destination, %w; move that file out and copy again", err)
	} else if err != nil {
		return err
	}
	dirs := map[string]bool{}
	for _, file := range shared {
		c.present[file.Key], dirs[path.Dir(file.Key)] = true, true
	}
	for dir := range dirs {
		if err := c.dst.settle(dir); err != nil {
			return err
		}
	}
	return nil
}

func diverged(number uint64) error {
	return fmt.Errorf("entry %d differs in the destination, where %w; copy into a new store", number, ErrConflict)
}

func (c copier) copyObjects(ctx context.Context) error {
	// What dst remembers may include a pack that it has since lost.
	if _, err := c.dst.listPacks(ctx); err != nil {
		return err
	}
	batch := c.dst.Batch()
	all := c.src.algorithm.links(slices.SortedFunc(maps.Keys(c.src.opened), sum.compare))
	err := c.src.traverse(ctx, all, nil, func(r record) error {
		batch.add(r)
		return batch.flush(ctx)
	})
	if err != nil {
		return err
	}
	return batch.Commit(ctx)
}

// accountForPacks records that dst now holds all that the source's packs hold.
// Copied back, that record answers for a pack which an inventory lists and the
// source has lost. It leaves out dst's own packs, whose loss must still show.
func (c copier) accountForPacks(ctx context.Context) error {
	absorbed := map[sum]bool{}
	for key := range c.src.checksums {
		if name, ok := parsePackKey(key); ok {
			absorbed[name] = true
		}
	}
	for _, p := range c.dst.packs.snapshot() {
		replaced, err := p.replaced(ctx)
		if err != nil && !errors.Is(err, ErrNotFound) && !errors.Is(err, ErrCorrupt) {
			return err
		}
		for _, name := range append(replaced, p.name) {
			delete(absorbed, name)
		}
	}
	for names := range slices.Chunk(slices.SortedFunc(maps.Keys(absorbed), sum.compare), packTarget/sumSize) {
		if err := c.dst.writePack(ctx, nil, nil, names); err != nil {
			return err
		}
	}
	return nil
}

// copyNames keeps each file's bytes, which are what the source's inventories list.
func (c copier) copyNames(ctx context.Context) error {
	return inParallel(len(c.src.names), c.dst.readers(), func(i int) error {
		b := c.src.names[i]
		key, _ := nameKey(b.Name) // the audit has checked both
		target, _ := c.src.algorithm.parse(b.Target.Digest)
		if c.present[key] {
			return nil
		}
		if err := c.dst.keepLease(ctx); err != nil {
			return err
		}
		if err := c.dst.bindAlike(ctx, key, b, target); err != nil {
			return fmt.Errorf("set name %q: %w", b.Name, err)
		}
		return nil
	})
}

// noteExcerpts names each head that a bundle brings. Its entries may cite what the bundle left out, and that is no loss.
func (c copier) noteExcerpts(ctx context.Context) error {
	entries := 0
	for _, head := range c.src.heads {
		entries += int(head.Length)
		if key, _ := c.dst.Journal(head.Journal).key(head.Length); c.src.loose.bundle == nil || c.present[key] {
			continue
		}
		if err := c.dst.SetName(ctx, "store.excerpts/"+head.String(), c.dst.algorithm.link(c.src.payloads[entries-1])); err != nil {
			return err
		}
	}
	return nil
}

func (c copier) copyJournals(ctx context.Context) error {
	return c.src.followHeads(ctx, c.src.heads, func(e Entry, data []byte) error {
		key, err := c.dst.Journal(e.Head.Journal).key(e.Head.Length)
		if err != nil || c.present[key] {
			return err
		}
		if err := c.dst.keepLease(ctx); err != nil {
			return err
		}
		if err := c.dst.create(ctx, key, data); errors.Is(err, ErrExists) {
			return diverged(e.Head.Length)
		} else if err != nil {
			return err
		}
		c.dst.note(ctx, key, frameSum(data))
		return nil
	})
}
