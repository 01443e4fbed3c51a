package store

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"reflect"
	"sync"

	"github.com/fxamacker/cbor/v2"
)

var (
	encoding = must(cbor.EncOptions{
		Sort:          cbor.SortCoreDeterministic,
		IndefLength:   cbor.IndefLengthForbidden,
		NilContainers: cbor.NilContainerAsEmpty,
	}.UserBufferEncMode())

	decoding = must(cbor.DecOptions{
		DupMapKey:         cbor.DupMapKeyEnforcedAPF,
		IndefLength:       cbor.IndefLengthForbidden,
		ExtraReturnErrors: cbor.ExtraDecErrorUnknownField,
		FieldNameMatching: cbor.FieldNameMatchingCaseSensitive,
		MaxNestedLevels:   maxDepth,
		MaxArrayElements:  int(dividedBounds.elements),
		MaxMapPairs:       maxElements,
	}.DecMode())

	buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}
)

// must is for constructors that fail only on options fixed in the source.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// marshal encodes [kind, version, body].
func marshal(object Object) ([]byte, error) {
	kind := object.Kind()
	if uint64(kind.Version) > math.MaxUint32 {
		return nil, fmt.Errorf("%w: a version has at most 32 bits", ErrTooLarge)
	}
	buffer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	buffer.Reset()
	head := appendHead(buffer.AvailableBuffer(), majorArray, 3)
	head = append(appendHead(head, majorText, uint32(len(kind.Name))), kind.Name...)
	buffer.Write(appendHead(head, majorUint, uint32(kind.Version)))
	if err := encoding.MarshalToBuffer(object, buffer); err != nil {
		return nil, err
	}
	return bytes.Clone(buffer.Bytes()), nil
}

// encode gives a caller's object its one encoding, or refuses a type that
// could not be read back.
func encode[T Object](object T, a algorithm, most bounds) ([]byte, outline, error) {
	shape := shapeOf(reflect.TypeFor[T]())
	if shape.refusal != nil {
		return nil, outline{}, shape.refusal
	}
	data, o, err := marshalAndScan(object, a, most)
	if err != nil || !shape.needsRoundTrip {
		return data, o, err
	}
	readBack, err := decode[T](o)
	if err != nil {
		return nil, outline{}, fmt.Errorf("it could not be read back: %w", err)
	}
	clearEmpty(reflect.ValueOf(&readBack).Elem())
	return marshalAndScan(readBack, a, most)
}

func marshalAndScan(object Object, a algorithm, most bounds) ([]byte, outline, error) {
	data, err := marshal(object)
	if err != nil {
		return nil, outline{}, err
	}
	if err := most.checkSize(data); err != nil {
		return nil, outline{}, err
	}
	o, err := scanWithin(data, a, most.elements)
	return data, o, err
}

func checkObjectSize(data []byte) error { return wholeBounds.checkSize(data) }

func (b bounds) checkSize(data []byte) error {
	if len(data) > b.size {
		return fmt.Errorf("%w: %d bytes, and an object holds at most %d MiB; store large data as a blob",
			ErrTooLarge, len(data), b.size>>20)
	}
	return nil
}

// decode reads a body as T. Encoding the result again must give the same
// bytes, so that a missing field is never taken for a zero.
func decode[T Object](o outline) (T, error) {
	var object, zero T
	if want := zero.Kind(); o.kind != want {
		if o.kind.Name == want.Name && o.kind.Version > want.Version {
			return zero, fmt.Errorf("%w: its kind is %q, but this release reads only %s; upgrade to read it", ErrType, o.kind, want)
		}
		return zero, fmt.Errorf("%w: its kind is %q, not %s", ErrType, o.kind, want)
	}
	if err := decoding.Unmarshal(o.body, &object); err != nil {
		return zero, fmt.Errorf("%w: it does not fit the schema of %s as %T has it: %w", ErrType, o.kind, zero, err)
	}
	buffer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	buffer.Reset()
	if err := encoding.MarshalToBuffer(object, buffer); err != nil || !bytes.Equal(buffer.Bytes(), o.body) {
		return zero, fmt.Errorf("%w: it does not fit the schema of %s as %T has it: a field is missing or has another form", ErrType, o.kind, zero)
	}
	return object, nil
}

// A frame is an object followed by its sum as a byte string. It guards the
// records that nothing addresses by digest.
const frameTrailer = 2 + sumSize

func frame(object Object, a algorithm) ([]byte, error) {
	data, err := marshal(object)
	if err != nil {
		return nil, err
	}
	if len(data)+frameTrailer > maxRecordSize {
		return nil, fmt.Errorf("%w: a record holds at most %d MiB", ErrTooLarge, maxRecordSize>>20)
	}
	s := a.sum(data)
	return append(appendHead(data, majorBytes, sumSize), s[:]...), nil
}

var errChecksum = errors.New("the bytes do not match their checksum")

func unframe[T Object](data []byte, a algorithm) (T, error) {
	var zero T
	size := len(data) - frameTrailer
	if size < 0 || data[size] != majorBytes<<5|24 || data[size+1] != sumSize || a.sum(data[:size]) != frameSum(data) {
		return zero, corruptf("%w", errChecksum)
	}
	o, err := scanObject(data[:size], a)
	if err != nil {
		return zero, corruptf("%w", err)
	}
	return decodeOwn[T](o)
}

// decodeOwn reads one of the format's own records, for which there is no other schema.
func decodeOwn[T Object](o outline) (T, error) {
	object, err := decode[T](o)
	if err != nil {
		err = corruptf("%w", err)
	}
	return object, err
}

// frameSum returns the sum of the object in a frame.
func frameSum(data []byte) sum { return sum(data[len(data)-sumSize:]) }
