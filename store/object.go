package store

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/opencontainers/go-digest"
)

// Put stores one object durably. Everything it links to must be stored already.
// To store many objects, a [Batch] is far quicker.
func Put[T Object](ctx context.Context, s *Store, object T) (Ref[T], error) {
	batch := s.Batch()
	ref, err := Add(batch, object)
	if err == nil {
		err = batch.Commit(ctx)
	}
	if err != nil {
		return Ref[T]{}, err
	}
	return ref, nil
}

// RefOf returns what [Put] would return, and stores nothing.
func RefOf[T Object](s *Store, object T) (Ref[T], error) {
	id, err := plainRecords(s, object, func(record) error { return nil })
	if err != nil {
		return Ref[T]{}, err
	}
	return Ref[T]{s.algorithm.digest(id)}, nil
}

// Get reads an object. It checks the digest, the canonical form, the kind and
// version, and that the fields are exactly those of T.
func Get[T Object](ctx context.Context, s *Store, ref Ref[T]) (T, error) {
	var zero T
	if refusal := shapeOf(reflect.TypeFor[T]()).refusal; refusal != nil {
		return zero, refusal
	}
	if ref.IsZero() {
		return zero, fmt.Errorf("%s: %w: the reference is empty", zero.Kind().Name, ErrNotFound)
	}
	id, err := s.algorithm.parse(ref.Digest)
	if err != nil {
		return zero, err
	}
	r, err := s.open(ctx, id)
	if err != nil {
		return zero, err
	}
	// A part is never divided, so no object can lead through parts without end.
	if isDivided(r.body) && r.kind == zero.Kind() && r.kind != (part{}).Kind() {
		if r.outline, err = s.join(ctx, r.outline); err != nil {
			return zero, s.about(id, err)
		}
	}
	object, err := decode[T](r.outline)
	if err != nil {
		return zero, s.about(id, err)
	}
	return object, nil
}

// Raw is an object read without its schema.
type Raw struct {
	Kind Kind
	// Bytes is the canonical encoding that the digest covers: the CBOR array
	// [kind, version, body], with a salt after the body if it was ever sealed.
	Bytes []byte
	// Links are in the order in which they occur, and may repeat.
	Links []Link
	// Sealed means that this view cannot open the object. Then Bytes is nil,
	// and Kind and Links are what its envelope says.
	Sealed bool
	// Withheld means that no key opens it either, since it was left out of a bundle. It then has no Links.
	Withheld bool
}

// Read reads an object of any kind, checking its digest and canonical form.
// A sealed object is no error: see [Raw.Sealed].
func (s *Store) Read(ctx context.Context, d digest.Digest) (Raw, error) {
	id, err := s.algorithm.parse(d)
	if err != nil {
		return Raw{}, err
	}
	r, err := s.open(ctx, id)
	if err != nil && !errors.Is(err, ErrSealed) {
		return Raw{}, err
	}
	return s.raw(r), nil
}

func (s *Store) raw(r record) Raw {
	raw := Raw{Kind: r.kind, Links: s.algorithm.links(r.links), Sealed: r.sealed(), Withheld: r.withheld()}
	if !raw.Sealed {
		raw.Bytes = r.data
	}
	return raw
}

func (c *core) about(id sum, err error) error {
	return fmt.Errorf("object %s: %w", c.algorithm.digest(id), err)
}

// open returns an object in the clear, or its envelope along with ErrSealed.
func (s *Store) open(ctx context.Context, id sum) (record, error) {
	var (
		result  record
		refusal error
	)
	err := s.search(ctx, id, func(r record) bool {
		plain, err := s.unseal(r)
		if result, refusal = plain, err; err != nil {
			result = r
		}
		return err == nil
	})
	if err == nil && refusal != nil {
		err = s.about(id, refusal)
	}
	return result, err
}
