package store

import (
	stdencoding "encoding"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/fxamacker/cbor/v2"
)

// A shape is what a Go type says about storing its values. Working it out once
// spares most writes a trial decoding.
type shape struct {
	refusal error
	// needsRoundTrip is set if the type encodes itself, or if omitzero could
	// tell a nil slice or map from an empty one.
	needsRoundTrip bool
}

var shapes sync.Map

func shapeOf(t reflect.Type) shape {
	if known, ok := shapes.Load(t); ok {
		return known.(shape)
	}
	var s shape
	if t.Kind() == reflect.Pointer {
		s.refusal = fmt.Errorf("%s is a pointer; pass the value", t)
	} else {
		s.inspect(t, t.String(), map[reflect.Type]bool{})
	}
	shapes.Store(t, s)
	return s
}

func (s *shape) inspect(t reflect.Type, where string, seen map[reflect.Type]bool) {
	if seen[t] || isLink(t) {
		return
	}
	seen[t] = true
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Time]():
		s.refusal = fmt.Errorf("%s is a time.Time, which would not read back the same; store a string or an integer", where)
	case kind == reflect.Interface, kind == reflect.Float32, kind == reflect.Float64:
		s.refusal = fmt.Errorf("%s has type %s, and records hold no floats or interfaces", where, t)
	case kind == reflect.Pointer, kind == reflect.Slice && !encodesItself(t), kind == reflect.Array && !encodesItself(t):
		s.inspect(t.Elem(), where, seen)
	case encodesItself(t):
		if embedded, ok := embeddedEncoder(t); ok {
			s.refusal = fmt.Errorf("%s embeds %s, which would be stored in place of all its fields; give that field a name", where, embedded)
		}
		s.needsRoundTrip = true
	case kind == reflect.Map:
		if key := t.Key(); key.Kind() != reflect.String && !isLink(key) {
			s.needsRoundTrip = true
		}
		s.inspect(t.Key(), where, seen)
		s.inspect(t.Elem(), where, seen)
	case kind == reflect.Struct:
		s.inspectFields(t, where, seen)
	}
}

func (s *shape) inspectFields(t reflect.Type, where string, seen map[reflect.Type]bool) {
	hidden := 0
	for field := range t.Fields() {
		tag, ok := field.Tag.Lookup("cbor")
		if !ok {
			tag = field.Tag.Get("json")
		}
		switch {
		case tag == "-":
		case !field.IsExported() && !field.Anonymous:
			hidden++
		default:
			if strings.Contains(tag, ",omitzero") && !field.Type.Comparable() {
				s.needsRoundTrip = true
			}
			s.inspect(field.Type, where+"."+field.Name, seen)
		}
	}
	if hidden > 0 && hidden == t.NumField() {
		s.refusal = fmt.Errorf("%s has type %s, whose fields are all unexported and would be lost", where, t)
	}
}

// embeddedEncoder finds a link or a time that lends a struct its way of encoding.
func embeddedEncoder(t reflect.Type) (reflect.Type, bool) {
	if t.Kind() != reflect.Struct {
		return nil, false
	}
	for field := range t.Fields() {
		embedded := field.Type
		if embedded.Kind() == reflect.Pointer {
			embedded = embedded.Elem()
		}
		if field.Anonymous && (isLink(embedded) && t.NumField() > 1 || embedded == reflect.TypeFor[time.Time]()) {
			return embedded, true
		}
	}
	return nil, false
}

func isLink(t reflect.Type) bool {
	link := reflect.TypeFor[Link]()
	return t.PkgPath() == link.PkgPath() && t.ConvertibleTo(link)
}

func encodesItself(t reflect.Type) bool {
	pointer := reflect.PointerTo(t)
	return pointer.Implements(reflect.TypeFor[cbor.Marshaler]()) ||
		pointer.Implements(reflect.TypeFor[stdencoding.BinaryMarshaler]())
}

// clearEmpty makes every empty slice and map under v nil.
func clearEmpty(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		clearEmpty(v.Elem())
	case reflect.Struct:
		for info, field := range v.Fields() {
			if info.IsExported() || info.Anonymous && field.Kind() == reflect.Struct {
				clearEmpty(field)
			}
		}
	case reflect.Slice, reflect.Array:
		if v.Len() == 0 {
			v.SetZero()
		}
		for i := 0; i < v.Len() && v.Type().Elem().Kind() != reflect.Uint8; i++ {
			clearEmpty(v.Index(i))
		}
	case reflect.Map:
		if v.Len() == 0 {
			v.SetZero()
		}
		for key, value := range v.Seq2() {
			settable := reflect.New(value.Type()).Elem()
			settable.Set(value)
			clearEmpty(settable)
			v.SetMapIndex(key, settable)
		}
	}
}
