package dag

import (
	"context"
	"reflect"
	"slices"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/store"
)

// A Difference is a field that two objects do not share. A side that lacks it is nil.
type Difference struct {
	Path   string `json:"path"`
	Before Value  `json:"before"`
	After  Value  `json:"after"`
}

// Diff lists how two objects differ. It follows links that differ, depth levels down.
func Diff(ctx context.Context, s *store.Store, before, after digest.Digest, depth int) ([]Difference, error) {
	d := differ{store: s, found: []Difference{}}
	if before == after {
		return d.found, nil
	}
	err := d.objects(ctx, "", before, after, depth)
	return d.found, err
}

type differ struct {
	store *store.Store
	found []Difference
}

func (d *differ) objects(ctx context.Context, path string, before, after digest.Digest, depth int) error {
	a, err := Read(ctx, d.store, before)
	if err != nil {
		return err
	}
	b, err := Read(ctx, d.store, after)
	if err != nil {
		return err
	}
	known := len(d.found)
	if !a.Sealed && !b.Sealed && a.Kind == b.Kind {
		err = d.values(ctx, path, a.Body, b.Body, depth)
	}
	if len(d.found) == known { // the fields cannot be compared, or only the salts differ
		d.found = append(d.found, Difference{path, a.title(), b.title()})
	}
	return err
}

func (o Object) title() string {
	if o.Sealed {
		return "sealed " + o.Kind + " " + o.Digest.String()
	}
	return o.Kind + " " + o.Digest.String()
}

func (d *differ) values(ctx context.Context, path string, before, after Value, depth int) error {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	linkBefore, wasLink := before.(store.Link)
	linkAfter, isLink := after.(store.Link)
	if wasLink && isLink && depth > 0 {
		return d.objects(ctx, path, linkBefore.Digest, linkAfter.Digest, depth-1)
	}
	parts := slices.Concat(children(before), children(after))
	if len(parts) == 0 || before != nil && after != nil && reflect.TypeOf(before) != reflect.TypeOf(after) {
		d.found = append(d.found, Difference{path, before, after})
		return nil
	}
	old, current, done := byPath(before), byPath(after), map[string]bool{}
	for _, part := range parts {
		if done[part.Path] {
			continue
		}
		done[part.Path] = true
		if err := d.values(ctx, extend(path, part.Path), old[part.Path], current[part.Path], depth); err != nil {
			return err
		}
	}
	return nil
}

func byPath(value Value) map[string]Value {
	parts := map[string]Value{}
	for _, part := range children(value) {
		parts[part.Path] = part.Value
	}
	return parts
}
