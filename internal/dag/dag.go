// Package dag lets a person read stored objects without knowing their schemas.
package dag

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fxamacker/cbor/v2"
	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/store"
)

// A Value is a decoded CBOR item: a map of strings to Values, a list of Values, a [store.Link] or a scalar.
type Value any

// An Object is a stored object as a person sees it. A sealed one has links and no body.
type Object struct {
	Digest digest.Digest `json:"digest"`
	Kind   string        `json:"kind"`
	Sealed bool          `json:"sealed"`
	Links  []store.Link  `json:"links"`
	// Field is set if Body is only that part of the object.
	Field string `json:"field,omitempty"`
	Body  Value  `json:"body,omitempty"`
}

// Read returns one object.
func Read(ctx context.Context, s *store.Store, d digest.Digest) (Object, error) {
	raw, err := s.Read(ctx, d)
	object := Object{Digest: d, Kind: raw.Kind.String(), Sealed: raw.Sealed, Links: append([]store.Link{}, raw.Links...)}
	if err != nil || raw.Sealed {
		return object, err
	}
	// The store has already held the bytes to its own limits.
	decoder, err := cbor.DecOptions{MaxArrayElements: 1 << 30, MaxMapPairs: 1 << 30, MaxNestedLevels: 256}.DecMode()
	if err != nil {
		return object, err
	}
	var envelope []any
	if err := decoder.Unmarshal(raw.Bytes, &envelope); err != nil {
		return object, err
	}
	const body = 2 // after the kind and the version
	object.Body = readable(envelope[body])
	return object, nil
}

func readable(item any) Value {
	switch item := item.(type) {
	case map[any]any:
		fields := make(map[string]Value, len(item))
		for key, value := range item {
			fields[fmt.Sprint(key)] = readable(value)
		}
		return fields
	case []any:
		list := make([]Value, len(item))
		for i, value := range item {
			list[i] = readable(value)
		}
		return list
	case []byte:
		if utf8.Valid(item) {
			return string(item)
		}
		return "0x" + hex.EncodeToString(item)
	case cbor.Tag:
		var link store.Link
		if encoded, err := cbor.Marshal(item); err == nil && link.UnmarshalCBOR(encoded) == nil {
			return link
		}
	}
	return item
}

// Starting returns the digests at or under the roots whose hexadecimal digits start with prefix.
// It passes over what the store lacks, since a bundle holds only part of what its ledger cites.
func Starting(ctx context.Context, s *store.Store, roots []digest.Digest, prefix string) ([]digest.Digest, error) {
	var matches []digest.Digest
	seen := map[digest.Digest]bool{}
	for pending := slices.Clone(roots); len(pending) > 0; pending = pending[1:] {
		d := pending[0]
		if seen[d] {
			continue
		}
		if seen[d] = true; strings.HasPrefix(d.Encoded(), prefix) {
			matches = append(matches, d)
		}
		raw, err := s.Read(ctx, d)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
		for _, link := range raw.Links {
			pending = append(pending, link.Digest)
		}
	}
	return matches, nil
}
