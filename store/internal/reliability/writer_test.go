package reliability_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/assaybench/assay/store"
)

const ledger = "ledger"

// A writer makes every kind of write at random, and prints each one's promise once it returns.
type writer struct {
	dir    string
	store  *store.Store
	random *rand.Rand
	// earlier is a record to link to, so that a lost one would also leave a link dangling.
	earlier []store.Link
	head    store.Head
}

func writeUntilKilled(ctx context.Context, dir, name string, prunes bool) (err error) {
	out := json.NewEncoder(os.Stdout)
	if err := out.Encode(promise{}); err != nil {
		return err
	}
	w := &writer{dir: dir, random: randomFor("write " + name)}
	if w.store, err = open(ctx, dir); err != nil {
		return err
	}
	writes := []func(context.Context, *promise) error{
		w.put, w.put, w.batch, w.seal, w.reveal, w.name, w.claim, w.mark, w.append, w.append, w.expire, w.reopen,
	}
	if prunes {
		writes = append(writes, w.prune, w.prune, w.prune, w.prune, w.prune, w.prune)
	}
	for n := 0; ; n++ {
		p := promise{Label: fmt.Sprintf("%s-%d", name, n), Size: 16 << w.random.IntN(13)}
		if err := writes[w.random.IntN(len(writes))](ctx, &p); err != nil {
			return fmt.Errorf("write %s: %w", p.Label, err)
		}
		w.earlier = []store.Link{p.Ref.Link()}
		if err := out.Encode(p); err != nil {
			return err
		}
	}
}

func (w *writer) record(p *promise) record { return newRecord(p.Label, p.Size, w.earlier...) }

func (w *writer) put(ctx context.Context, p *promise) (err error) {
	p.Ref, err = store.Put(ctx, w.store, w.record(p))
	return err
}

func (w *writer) batch(ctx context.Context, p *promise) (err error) {
	batch, root := w.store.Batch(), w.record(p)
	for i := range 1 + w.random.IntN(20) {
		leaf, err := store.Add(batch, newRecord(fmt.Sprint(p.Label, "/", i), 500))
		if err != nil {
			return err
		}
		root.Links = append(root.Links, leaf.Link())
	}
	if p.Ref, err = store.Add(batch, root); err != nil {
		return err
	}
	return batch.Commit(ctx)
}

func (w *writer) seal(ctx context.Context, p *promise) (err error) {
	p.Ref, err = store.Put(ctx, sealing(w.store), w.record(p))
	return err
}

func (w *writer) reveal(ctx context.Context, p *promise) error {
	if err := w.seal(ctx, p); err != nil {
		return err
	}
	return w.store.Unsealing(mirror{}).Reveal(ctx, p.Ref.Link())
}

func (w *writer) name(ctx context.Context, p *promise) error {
	if err := w.put(ctx, p); err != nil {
		return err
	}
	p.Name = fmt.Sprintf("named/%d/%s", w.random.IntN(8), p.Label)
	return w.store.SetName(ctx, p.Name, p.Ref.Link())
}

// claim competes for a few names. Were two writers to win one, one's promise would be broken.
func (w *writer) claim(ctx context.Context, p *promise) (err error) {
	name := fmt.Sprint("claimed/", w.random.IntN(60))
	if p.Ref, err = store.Claim(ctx, w.store, name, w.record(p)); errors.Is(err, store.ErrExists) {
		return w.put(ctx, p)
	}
	p.Name = name
	return err
}

func (w *writer) mark(ctx context.Context, p *promise) (err error) {
	batch := w.store.Batch()
	if p.Ref, err = store.Add(batch, w.record(p)); err != nil {
		return err
	}
	p.Topic = fmt.Sprint("topic ", w.random.IntN(3))
	return errors.Join(batch.Mark(p.Topic, p.Ref.Link()), batch.Commit(ctx))
}

const (
	litter = "litter/"
	// pruneUnderWay is the label by which a writer says that a prune has taken the store, so that a kill can aim at it.
	pruneUnderWay = "pruning"
)

// prune leaves litter that shares a pack, and a child, with a named record. Then it prunes everyone's.
func (w *writer) prune(ctx context.Context, p *promise) (err error) {
	batch := w.store.Batch()
	p.Name = "named/beside-litter/" + p.Label
	if p.Ref, err = store.Add(batch, w.record(p)); err != nil {
		return err
	}
	child, err := store.Add(batch, newRecord(p.Label+" child", 100, p.Ref.Link()))
	if err = errors.Join(err, batch.Commit(ctx), w.store.SetName(ctx, p.Name, p.Ref.Link()), batch.Mark(litter, child.Link()), batch.Commit(ctx)); err != nil {
		return err
	}
	if _, err := store.Claim(ctx, w.store, litter+p.Label, newRecord(p.Label+" parent", p.Size, child.Link())); err != nil {
		return err
	}
	_, err = w.store.Prune(ctx, func(s *store.Store) (store.Discard, error) {
		d, err := litterIn(ctx, s)
		return d, errors.Join(err, json.NewEncoder(os.Stdout).Encode(promise{Label: pruneUnderWay}))
	})
	if errors.Is(err, store.ErrConflict) {
		return nil
	}
	return err
}

func litterIn(ctx context.Context, s *store.Store) (d store.Discard, _ error) {
	for link, err := range s.Marked(ctx, litter) {
		if err != nil {
			return d, err
		}
		d.Objects = append(d.Objects, link)
	}
	names, err := s.Names(ctx, litter)
	d.Names = slices.Collect(maps.Keys(names))
	return d, err
}

func (w *writer) append(ctx context.Context, p *promise) error {
	if err := w.put(ctx, p); err != nil {
		return err
	}
	journal := w.store.Journal(ledger)
	for {
		entries, err := journal.Read(ctx, w.head)
		if err != nil {
			return err
		}
		if len(entries) > 0 {
			w.head = entries[len(entries)-1].Head
		}
		if p.Head, err = journal.Append(ctx, w.head, p.Ref.Link()); !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
}

func (w *writer) expire(ctx context.Context, p *promise) error {
	if _, err := w.store.PutTransient(ctx, []byte(p.Label), time.Now()); err != nil {
		return err
	}
	if _, err := w.store.Expire(ctx, time.Now()); err != nil {
		return err
	}
	return w.put(ctx, p)
}

func (w *writer) reopen(ctx context.Context, p *promise) (err error) {
	if err := w.store.Close(); err != nil {
		return err
	}
	if w.store, err = open(ctx, w.dir); err != nil {
		return err
	}
	return w.put(ctx, p)
}
