package dag

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/assaybench/assay/store"
)

// A Field is a part of an object, at a path such as arms[0].name or rules["a.b"].
type Field struct {
	Path  string
	Value Value
}

var plainKey = regexp.MustCompile(`^[\w/-]+$`)

// children returns a value's own fields. Each path starts with a dot or a bracket.
func children(value Value) (fields []Field) {
	switch value := value.(type) {
	case map[string]Value:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			step := "." + key
			if !plainKey.MatchString(key) {
				step = "[" + strconv.Quote(key) + "]"
			}
			fields = append(fields, Field{step, value[key]})
		}
	case []Value:
		for i, element := range value {
			fields = append(fields, Field{"[" + strconv.Itoa(i) + "]", element})
		}
	}
	return fields
}

func extend(path, step string) string { return strings.TrimPrefix(path+step, ".") }

// Fields flattens the value at path. A list inside it that has more than longest items stays one field.
func Fields(path string, value Value, longest int) []Field {
	parts := children(value)
	if len(parts) == 0 {
		return []Field{{path, value}}
	}
	var fields []Field
	for _, part := range parts {
		if list, ok := part.Value.([]Value); ok && len(list) > longest {
			fields = append(fields, Field{extend(path, part.Path), list})
		} else {
			fields = append(fields, Fields(extend(path, part.Path), part.Value, longest)...)
		}
	}
	return fields
}

// Text spells a scalar or a link, and gives the size of a list or a map.
func Text(value Value) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case []Value:
		return fmt.Sprintf("(a list of %d)", len(value))
	case map[string]Value:
		return fmt.Sprintf("(a map of %d)", len(value))
	}
	return fmt.Sprint(value)
}

// Select returns the part of an object at a path. It follows every link that it meets, the last included.
func Select(ctx context.Context, s *store.Store, object Object, path string) (Object, error) {
	if path == "" {
		return object, nil
	}
	if object.Sealed {
		return Object{}, fmt.Errorf("%w: the fields of %s %s cannot be shown", store.ErrSealed, object.Kind, object.Digest)
	}
	if path[0] != '.' && path[0] != '[' {
		path = "." + path
	}
	for _, part := range children(object.Body) {
		rest, ok := strings.CutPrefix(path, part.Path)
		if !ok || rest != "" && rest[0] != '.' && rest[0] != '[' {
			continue
		}
		object.Field, object.Body = extend(object.Field, part.Path), part.Value
		if link, ok := part.Value.(store.Link); ok {
			var err error
			if object, err = Read(ctx, s, link.Digest); err != nil {
				return Object{}, err
			}
		}
		return Select(ctx, s, object, rest)
	}
	has := "it is " + Text(object.Body)
	if fields, ok := object.Body.(map[string]Value); ok && len(fields) > 0 {
		has = "it has " + strings.Join(slices.Sorted(maps.Keys(fields)), ", ")
	}
	return Object{}, fmt.Errorf("%s has no field %s; %.400s", strings.TrimSpace(object.Kind+" "+object.Field), extend("", path), has)
}
