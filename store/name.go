package store

import (
	"context"
	"errors"
	"fmt"
)

// nameSuffix keeps the file of the name "a" apart from the directory of "a/b".
const nameSuffix = ".name"

// A binding is the content of a name's file.
type binding struct {
	Name   string `json:"name"`
	Target Link   `json:"target"`
	// Nonce and Record are set by Claim alone.
	Nonce  []byte `json:"nonce,omitempty"`
	Record []byte `json:"record,omitempty"`
}

func (binding) Kind() Kind { return Kind{"store.name", 1} }

func nameKey(name string) (string, error) { return keyFor(namePrefix, name, nameSuffix) }

// SetName gives a stored object a name, for good. Setting a name again to the
// same object succeeds; setting it to another fails with [ErrExists].
//
// A name is UTF-8 text. Its slashes become directories, so names that share
// everything up to their last slash are the quickest to write and to list.
func (s *Store) SetName(ctx context.Context, name string, target Link) error {
	key, err := nameKey(name)
	if err != nil {
		return err
	}
	end, err := s.beginWrite(ctx)
	if err != nil {
		return err
	}
	defer end()
	id, err := s.require(ctx, target)
	if err == nil {
		err = s.bindAlike(ctx, key, binding{Name: name, Target: target}, id)
	}
	if err != nil {
		return fmt.Errorf("set name %q: %w", name, err)
	}
	return nil
}

// bindAlike is bind, but content with any binding to the same target.
func (c *core) bindAlike(ctx context.Context, key string, b binding, target sum) error {
	err := c.bind(ctx, key, b, target)
	if !errors.Is(err, ErrExists) {
		return err
	}
	existing, err := c.binding(ctx, key)
	if err == nil && existing.Target != b.Target {
		err = fmt.Errorf("%w, and points at %s", ErrExists, existing.Target)
	}
	return err
}

// inlineLimit is the size of the largest record that Claim puts inside a name. A larger one goes in a pack, compressed.
const inlineLimit = 4 << 10

// Claim stores an object and names it, in one write if it is small. Of all calls
// for one name exactly one succeeds; the rest fail with [ErrExists], even if
// their object is the same.
func Claim[T Object](ctx context.Context, s *Store, name string, object T) (Ref[T], error) {
	key, err := nameKey(name)
	if err != nil {
		return Ref[T]{}, err
	}
	r, err := newRecord(s, object)
	if err != nil {
		return Ref[T]{}, err
	}
	end, err := s.beginWrite(ctx)
	if err != nil {
		return Ref[T]{}, err
	}
	defer end()
	target := s.algorithm.link(r.id)
	b := binding{name, target, newNonce(), r.data}
	if len(r.data) > inlineLimit {
		b.Record, err = nil, s.commitOne(ctx, r)
	} else {
		err = s.requireAll(ctx, r.links)
	}
	if err == nil {
		err = s.bind(ctx, key, b, r.id)
	}
	if err != nil {
		return Ref[T]{}, fmt.Errorf("claim name %q: %w", name, err)
	}
	return Ref[T](target), nil
}

func (c *core) bind(ctx context.Context, key string, b binding, target sum) error {
	data, err := frame(b, c.algorithm)
	if err != nil {
		return err
	}
	if err := c.create(ctx, key, data); err != nil {
		return err
	}
	c.loose.remember(key, b, target)
	c.note(ctx, key, frameSum(data))
	return nil
}

// Name returns the object that a name points at, or [ErrNotFound].
func (s *Store) Name(ctx context.Context, name string) (Link, error) {
	key, err := nameKey(name)
	if err != nil {
		return Link{}, err
	}
	b, err := s.binding(ctx, key)
	if errors.Is(err, ErrNotFound) {
		return Link{}, fmt.Errorf("name %q: %w", name, ErrNotFound)
	}
	return b.Target, err
}

// Names returns the names that begin with prefix, each in full.
func (s *Store) Names(ctx context.Context, prefix string) (map[string]Link, error) {
	listed, err := s.list(ctx, namePrefix+escape(prefix))
	if err != nil {
		return nil, err
	}
	bindings := make([]binding, len(listed))
	err = inParallel(len(listed), s.readers(), func(i int) (err error) {
		bindings[i], err = s.binding(ctx, listed[i].Key)
		return err
	})
	if err != nil {
		return nil, err
	}
	names := make(map[string]Link, len(bindings))
	for _, b := range bindings {
		names[b.Name] = b.Target
	}
	return names, nil
}

func (c *core) binding(ctx context.Context, key string) (binding, error) {
	if b, ok := c.loose.name(key); ok {
		return b, c.ready(ctx)
	}
	b, _, err := c.readBinding(ctx, key)
	return b, err
}

// readBinding reads and checks a name's file, and returns its bytes too.
func (c *core) readBinding(ctx context.Context, key string) (binding, []byte, error) {
	if checkKey(key) != nil {
		return binding{}, nil, strayFile(key)
	}
	b, data, err := readFrame[binding](ctx, &c.files, key)
	if err != nil {
		return binding{}, nil, err
	}
	if own, err := nameKey(b.Name); err != nil || own != key {
		return binding{}, nil, fmt.Errorf("%s: %w", key, corruptf("it holds another name, %.100q", b.Name))
	}
	target, err := c.algorithm.parse(b.Target.Digest)
	if err != nil {
		return binding{}, nil, fmt.Errorf("%s: %w", key, corruptf("it points at nothing"))
	}
	if len(b.Record) > 0 {
		if _, err := checkRecord(b.Record, target, c.algorithm); err != nil {
			return binding{}, nil, fmt.Errorf("%s: %w", key, err)
		}
	}
	c.loose.remember(key, b, target)
	return b, data, nil
}

func strayFile(key string) error {
	return corruptf("the file %q is none of the store's; move it out", key)
}
