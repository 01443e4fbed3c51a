package store

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
)

// A Sealer encrypts. It must be safe for concurrent use.
type Sealer interface {
	Seal(plain []byte) ([]byte, error)
}

// An Unsealer decrypts what a [Sealer] encrypted. It must be safe for concurrent use.
type Unsealer interface {
	Unseal(cipher []byte) ([]byte, error)
}

// Sealing returns a view of the store that encrypts every object put through
// it. An object's kind, links and approximate size stay public, as do names and
// journals.
//
// Each object is salted with a keyed hash of its content, so nobody without the
// secret can confirm a guess against its digest. The same object and secret
// always give the same digest, and putting it again keeps the first ciphertext,
// even if the sealer has changed.
func (s *Store) Sealing(sealer Sealer, secret []byte) *Store {
	if sealer == nil {
		sealer = missingSealer{}
	}
	view := *s
	view.sealer, view.secret = sealer, bytes.Clone(secret)
	return &view
}

// missingSealer keeps a nil Sealer from meaning "store it in the clear".
type missingSealer struct{}

func (missingSealer) Seal([]byte) ([]byte, error) { return nil, errors.New("the view has no sealer") }

// Unsealing returns a view of the store that reads sealed objects. What it
// decrypts is not kept, so no other view can read it.
func (s *Store) Unsealing(unsealer Unsealer) *Store {
	view := *s
	view.unsealer = unsealer
	return &view
}

// salt turns [kind, version, body] into [kind, version, body, salt].
func (s *Store) salt(data []byte) ([]byte, error) {
	if len(s.secret) == 0 {
		return nil, errors.New("a sealing view needs a secret to salt its objects with")
	}
	mac := hmac.New(sha256.New, s.secret)
	mac.Write(data)
	salted := mac.Sum(appendHead(data, majorBytes, saltSize))
	salted[0] = majorArray<<5 | 4
	return salted, checkObjectSize(salted)
}

func (s *Store) encrypt(plain []byte) ([]byte, error) {
	ciphertext, err := s.sealer.Seal(plain)
	if err == nil && len(ciphertext) == 0 {
		err = errors.New("the sealer returned nothing")
	}
	return ciphertext, err
}

func (s *Store) decrypt(ciphertext []byte) ([]byte, error) {
	if s.unsealer == nil {
		return nil, fmt.Errorf("%w, and no key was given", ErrSealed)
	}
	plain, err := s.unsealer.Unseal(ciphertext)
	if err != nil {
		return nil, fmt.Errorf("%w, and the key given does not open it: %w", ErrSealed, err)
	}
	return plain, nil
}

func (s *Store) seal(plain record) (record, error) {
	ciphertext, err := s.encrypt(plain.data)
	if err != nil {
		return record{}, fmt.Errorf("seal %s: %w", plain.kind, err)
	}
	a := s.algorithm
	data, err := frame(envelope{a.digest(plain.id), plain.kind, a.links(plain.links), ciphertext, a.digest(a.sum(ciphertext))}, a)
	return record{plain.id, data, outline{kind: plain.kind, links: plain.links}, ciphertext}, err
}

// unseal returns a record in the clear, having checked that its envelope told the truth.
func (s *Store) unseal(r record) (record, error) {
	if !r.sealed() {
		return r, nil
	}
	if r.withheld() {
		return record{}, fmt.Errorf("%w to nobody: this %s was withheld from the bundle; ask its owner for a private one", ErrSealed, r.kind.Name)
	}
	data, err := s.decrypt(r.ciphertext)
	if err != nil {
		return record{}, err
	}
	plain, err := checkRecord(data, r.id, s.algorithm)
	if err == nil && (plain.sealed() || plain.kind != r.kind || !slices.Equal(plain.links, r.links)) {
		return record{}, corruptf("the envelope's kind or links are not those of the object inside")
	}
	return plain, err
}

// Reveal stores in the clear every sealed object at or under the roots, with the
// same digests. It cannot be undone. It needs an [Store.Unsealing] view that
// opens them all, and otherwise reveals none.
func (s *Store) Reveal(ctx context.Context, roots ...Link) error {
	batch := s.Batch()
	err := s.traverse(ctx, roots, nil, func(r record) error {
		if !r.sealed() {
			return nil
		}
		plain, err := s.open(ctx, r.id)
		if err == nil {
			batch.add(plain)
		}
		return err
	})
	if err != nil {
		return err
	}
	return batch.Commit(ctx)
}
