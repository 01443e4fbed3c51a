// Package dag lets a person read stored objects without knowing their schemas.
package dag

import (
	"context"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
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
	Body   Value         `json:"body,omitempty"`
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

// Leaves returns every scalar and link in a value, by a path such as "arms[0].name", in a stable order.
func Leaves(value Value) (paths []string, leaves map[string]Value) {
	leaves = map[string]Value{}
	var visit func(path string, value Value)
	visit = func(path string, value Value) {
		switch value := value.(type) {
		case map[string]Value:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				visit(join(path, key), value[key])
			}
		case []Value:
			for i, element := range value {
				visit(path+"["+strconv.Itoa(i)+"]", element)
			}
		default:
			paths, leaves[path] = append(paths, path), value
		}
	}
	visit("", value)
	return paths, leaves
}

func join(path, key string) string {
	if path == "" || key == "" {
		return path + key
	}
	return path + "." + key
}

// A Difference is a field that two objects do not share. A side that lacks it is nil.
type Difference struct {
	Path   string `json:"path"`
	Before Value  `json:"before"`
	After  Value  `json:"after"`
}

// Diff lists how two objects differ. It follows links that differ, depth levels down.
func Diff(ctx context.Context, s *store.Store, before, after digest.Digest, depth int) ([]Difference, error) {
	differences := []Difference{}
	if before == after {
		return differences, nil
	}
	a, err := Read(ctx, s, before)
	if err != nil {
		return nil, err
	}
	b, err := Read(ctx, s, after)
	if err != nil {
		return nil, err
	}
	if a.Sealed || b.Sealed || a.Kind != b.Kind {
		return append(differences, Difference{"", a.Kind + " " + before.String(), b.Kind + " " + after.String()}), nil
	}
	pathsA, leavesA := Leaves(a.Body)
	pathsB, leavesB := Leaves(b.Body)
	onlyB := slices.DeleteFunc(pathsB, func(path string) bool { _, both := leavesA[path]; return both })
	for _, path := range append(pathsA, onlyB...) {
		linkA, isLinkA := leavesA[path].(store.Link)
		linkB, isLinkB := leavesB[path].(store.Link)
		switch {
		case leavesA[path] == leavesB[path]:
		case isLinkA && isLinkB && depth > 0:
			deeper, err := Diff(ctx, s, linkA.Digest, linkB.Digest, depth-1)
			if err != nil {
				return nil, err
			}
			for _, difference := range deeper {
				differences = append(differences, Difference{join(path, difference.Path), difference.Before, difference.After})
			}
		default:
			differences = append(differences, Difference{path, leavesA[path], leavesB[path]})
		}
	}
	if len(differences) == 0 { // they differ only in a salt
		differences = append(differences, Difference{"", store.Link{Digest: before}, store.Link{Digest: after}})
	}
	return differences, nil
}
