package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/opencontainers/go-digest"
)

// Walk visits root and everything it leads to, each object once, depth first
// and a parent before its children. It follows sealed objects by their
// envelopes. It stops at the first error, its own or visit's.
func (s *Store) Walk(ctx context.Context, root Link, visit func(digest.Digest, Raw) error) error {
	return s.traverse(ctx, []Link{root}, func(r record) error {
		r, err := s.openIfAble(ctx, r)
		if err != nil {
			return err
		}
		return visit(s.algorithm.digest(r.id), s.raw(r))
	}, nil)
}

// openIfAble returns r in the clear if this view can open it, and else as it is.
func (s *Store) openIfAble(ctx context.Context, r record) (record, error) {
	if !r.sealed() || s.unsealer == nil {
		return r, nil
	}
	plain, err := s.open(ctx, r.id)
	if errors.Is(err, ErrSealed) {
		return r, nil
	}
	return plain, err
}

// traverse reads each stored record under roots once. It calls enter before a
// record's children and leave after them. Either may be nil.
func (c *core) traverse(ctx context.Context, roots []Link, enter, leave func(record) error) error {
	t := traversal{core: c, enter: enter, leave: leave, seen: map[sum]bool{}}
	return t.run(ctx, roots)
}

func (t *traversal) run(ctx context.Context, roots []Link) error {
	// Another process may have revealed what we know only as envelopes.
	if _, err := t.listPacks(ctx); err != nil {
		return err
	}
	for _, root := range roots {
		id, err := t.algorithm.parse(root.Digest)
		if err == nil {
			err = t.from(ctx, id)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type traversal struct {
	*core
	enter, leave func(record) error
	// replace, if set, gives the record to visit and follow in the place of a stored one.
	replace func(record) (record, error)
	seen    map[sum]bool
	// stack stands in for recursion, since a chain of links may be of any length.
	stack []visiting
}

type visiting struct {
	record
	unvisited []sum
}

func (t *traversal) from(ctx context.Context, root sum) error {
	err := t.push(ctx, root)
	for err == nil && len(t.stack) > 0 {
		top := &t.stack[len(t.stack)-1]
		if len(top.unvisited) > 0 {
			next := top.unvisited[0]
			top.unvisited = top.unvisited[1:]
			err = t.push(ctx, next)
			continue
		}
		if t.leave != nil {
			err = t.leave(top.record)
		}
		t.stack = t.stack[:len(t.stack)-1]
	}
	return err
}

func (t *traversal) push(ctx context.Context, id sum) error {
	if t.seen[id] {
		return nil
	}
	t.seen[id] = true
	r, err := t.stored(ctx, id)
	if err == nil && t.replace != nil {
		r, err = t.replace(r)
	}
	if errors.Is(err, ErrNotFound) && len(t.stack) > 0 {
		parent := t.stack[len(t.stack)-1]
		return dangling(fmt.Sprintf("object %s", t.algorithm.digest(parent.id)), err)
	} else if err != nil {
		return err
	}
	t.stack = append(t.stack, visiting{r, r.links})
	if t.enter == nil {
		return nil
	}
	return t.enter(r)
}

// dangling reports a link to nothing. No write makes one, so it is damage.
func dangling(source string, notFound error) error {
	return corruptf("%s links to %w", source, notFound)
}
