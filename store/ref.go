package store

import "github.com/opencontainers/go-digest"

// A Kind names a schema and its version.
type Kind struct {
	Name    string
	Version uint
}

// An Object is a value that can be stored.
type Object interface{ Kind() Kind }

// A Link points at an object of any kind.
type Link struct{ Digest digest.Digest }

// IsZero reports whether the link points at nothing.
func (l Link) IsZero() bool { return l.Digest == "" }

// String returns the digest.
func (l Link) String() string { return string(l.Digest) }

// A Ref points at an object of type T.
type Ref[T Object] struct{ Digest digest.Digest }

// Link forgets the type.
func (r Ref[T]) Link() Link { return Link(r) }

// IsZero reports whether the reference points at nothing.
func (r Ref[T]) IsZero() bool { return r.Digest == "" }

// String returns the digest.
func (r Ref[T]) String() string { return string(r.Digest) }

// A Head is a position in a journal.
type Head struct {
	Journal string        `json:"journal"`
	Length  uint64        `json:"length"`
	Digest  digest.Digest `json:"digest,omitempty"`
}
