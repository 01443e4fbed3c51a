package store

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/opencontainers/go-digest"
)

// A Kind names a schema and its version. The name is 1 to 64 bytes, and names
// that begin with "store." belong to this package.
type Kind struct {
	Name    string `json:"name"`
	Version uint   `json:"version"`
}

// String returns the kind as "name/v1".
func (k Kind) String() string { return fmt.Sprintf("%s/v%d", k.Name, k.Version) }

// An Object is a value that can be stored. Kind must have a value receiver and
// give one answer for every value of the type.
//
// Fields take their keys from cbor or json tags. They may hold integers,
// booleans, UTF-8 strings, bytes, Links, Refs, and structs, pointers, slices and
// maps of those. Floats, times and interfaces are refused. A nil slice or map is
// stored as an empty one.
type Object interface{ Kind() Kind }

// A Link points at an object of any kind. It is a tagged item in CBOR and a
// plain string in JSON. The zero Link points at nothing.
type Link struct{ Digest digest.Digest }

// A link is tag 42 around a version 1 content identifier: linkPrefix, the
// algorithm, the length of the sum, and the sum.
const (
	linkPrefix = "\xd8\x2a\x58\x25\x00\x01\x51"
	linkSize   = len(linkPrefix) + 2 + sumSize
	cborNull   = "\xf6"
)

var errBadLink = errors.New("a tagged item is not a link")

// splitLink decodes the link at the start of data.
func splitLink(data []byte) (algorithm, sum, error) {
	if len(data) < linkSize || !bytes.HasPrefix(data, []byte(linkPrefix)) {
		return 0, sum{}, errBadLink
	}
	a, size := algorithm(data[len(linkPrefix)]), data[len(linkPrefix)+1]
	if a != blake3Code && a != sha256Code || size != sumSize {
		return 0, sum{}, errBadLink
	}
	return a, sum(data[linkSize-sumSize:]), nil
}

// IsZero reports whether the link points at nothing.
func (l Link) IsZero() bool { return l.Digest == "" }

// String returns the digest.
func (l Link) String() string { return string(l.Digest) }

// MarshalCBOR encodes the link as a tagged item, or null if it is zero.
func (l Link) MarshalCBOR() ([]byte, error) {
	if l.IsZero() {
		return []byte(cborNull), nil
	}
	a, s, err := splitDigest(l.Digest)
	if err != nil {
		return nil, err
	}
	data := append(make([]byte, 0, linkSize), linkPrefix...)
	return append(append(data, byte(a), sumSize), s[:]...), nil
}

// UnmarshalCBOR is the inverse of [Link.MarshalCBOR].
func (l *Link) UnmarshalCBOR(data []byte) error {
	if string(data) == cborNull {
		*l = Link{}
		return nil
	}
	a, s, err := splitLink(data)
	if err != nil || len(data) != linkSize {
		return errBadLink
	}
	*l = a.link(s)
	return nil
}

// MarshalText returns the digest.
func (l Link) MarshalText() ([]byte, error) { return []byte(l.Digest), nil }

// UnmarshalText accepts a digest, or nothing for the zero Link.
func (l *Link) UnmarshalText(text []byte) (err error) {
	*l = Link{}
	if len(text) > 0 {
		l.Digest, err = ParseDigest(string(text))
	}
	return err
}

// A Ref points at an object of type T. It is encoded exactly as a [Link] is.
type Ref[T Object] struct{ Digest digest.Digest }

// Link forgets the type.
func (r Ref[T]) Link() Link { return Link(r) }

// IsZero reports whether the reference points at nothing.
func (r Ref[T]) IsZero() bool { return r.Digest == "" }

// String returns the digest.
func (r Ref[T]) String() string { return string(r.Digest) }

// MarshalCBOR is [Link.MarshalCBOR].
func (r Ref[T]) MarshalCBOR() ([]byte, error) { return r.Link().MarshalCBOR() }

// UnmarshalCBOR is [Link.UnmarshalCBOR].
func (r *Ref[T]) UnmarshalCBOR(data []byte) error { return (*Link)(r).UnmarshalCBOR(data) }

// MarshalText is [Link.MarshalText].
func (r Ref[T]) MarshalText() ([]byte, error) { return r.Link().MarshalText() }

// UnmarshalText is [Link.UnmarshalText].
func (r *Ref[T]) UnmarshalText(text []byte) error { return (*Link)(r).UnmarshalText(text) }
