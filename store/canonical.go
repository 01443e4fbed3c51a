package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"unicode/utf8"
)

// CBOR's major types.
const (
	majorUint = iota
	majorNegative
	majorBytes
	majorText
	majorArray
	majorMap
	majorTag
	majorSimple
)

const (
	cborFalse = 0xf4
	cborTrue  = 0xf5
	saltSize  = 32
)

var errTruncated = errors.New("the data ends inside an item")

// An outline is what can be learned about an object without its schema.
type outline struct {
	kind  Kind
	body  []byte
	links []sum
}

// scanObject checks that data is one object in canonical form, and outlines it.
// A CBOR library can write that form, but none both insists on it and finds links.
func scanObject(data []byte, a algorithm) (outline, error) { return scanWithin(data, a, maxElements) }

func scanWithin(data []byte, a algorithm, mostElements uint64) (outline, error) {
	s := scanner{data: data, algorithm: a, mostElements: mostElements}
	o, err := s.object()
	if err != nil {
		return outline{}, fmt.Errorf("at byte %d: %w", s.at, err)
	}
	return o, nil
}

type scanner struct {
	data                   []byte
	at                     int
	algorithm              algorithm
	links                  []sum
	elements, mostElements uint64
	// asciiEnd is where the run of ASCII that holds the last text ends. A text's
	// head is ASCII too, so one search clears many texts.
	asciiEnd int
}

func (s *scanner) object() (outline, error) {
	fields, err := s.expect(majorArray)
	if err != nil || fields != 3 && fields != 4 {
		return outline{}, errors.New("an object must be [kind, version, body] with an optional salt")
	}
	kind, err := s.kind()
	if err != nil {
		return outline{}, err
	}
	start := s.at
	if err := s.items(1, false, 1); err != nil {
		return outline{}, err
	}
	body := s.data[start:s.at]
	if fields == 4 {
		if salt, err := s.expectString(majorBytes); err != nil || len(salt) != saltSize {
			return outline{}, fmt.Errorf("a salt must be %d bytes", saltSize)
		}
	}
	if s.at != len(s.data) {
		return outline{}, errors.New("bytes follow the object")
	}
	return outline{kind, body, s.links}, nil
}

func (s *scanner) kind() (Kind, error) {
	name, err := s.expectString(majorText)
	if err != nil || len(name) == 0 || len(name) > maxKindName || !utf8.Valid(name) {
		return Kind{}, fmt.Errorf("a kind's name must be 1 to %d bytes of UTF-8", maxKindName)
	}
	version, err := s.expect(majorUint)
	if err != nil || version > math.MaxUint32 {
		return Kind{}, errors.New("a kind's version must be an unsigned 32-bit integer")
	}
	return Kind{string(name), uint(version)}, nil
}

// items passes over count items that lie inside depth containers. If they are
// a map's, every other one is a key. Every read and write runs this loop, so it
// deals with small integers, short containers and short ASCII texts itself.
func (s *scanner) items(count uint64, keyed bool, depth int) error {
	const byteSizedUint, shortText, byteSizedText = 24, majorText << 5, majorText<<5 | 24
	var previousKey []byte
	data, at := s.data, s.at
	for i := range count {
		start := at
		if start >= len(data) {
			s.at = at
			return errTruncated
		}
		first := data[start]
		switch {
		case first-shortText < 24 && start+int(first-shortText) < s.asciiEnd:
			at += 1 + int(first-shortText)
		case first < 24:
			at++
		case first == byteSizedText && start+1 < s.asciiEnd && data[start+1] >= 24 && start+1+int(data[start+1]) < s.asciiEnd:
			at += 2 + int(data[start+1])
		case first == byteSizedUint && start+1 < len(data) && data[start+1] >= 24:
			at += 2
		case first == byteSizedUint+1 && start+2 < len(data) && data[start+1] > 0:
			at += 3
		case first-majorArray<<5 < 24, first-majorMap<<5 < 24:
			s.at = at + 1
			if err := s.container(first>>5, uint64(first&31), depth+1); err != nil {
				return err
			}
			at = s.at
		default:
			s.at = at
			if err := s.item(depth); err != nil {
				return err
			}
			at = s.at
		}
		if keyed && i%2 == 0 {
			key := data[start:at]
			if i > 0 && previousKey[0] >= first && !ascending(previousKey, key) {
				s.at = at
				return errors.New("a map's keys repeat or are out of order")
			}
			previousKey = key
		}
	}
	s.at = at
	return nil
}

// ascending is quicker than bytes.Compare on keys, which differ early.
func ascending(a, b []byte) bool {
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return a[i] < b[i]
		}
	}
	return len(a) < len(b)
}

// asciiPrefix returns how many bytes of ASCII data begins with.
func asciiPrefix(data []byte) int {
	const highBits = 0x8080808080808080
	n := 0
	for ; n+16 <= len(data); n += 16 {
		pair := (*[16]byte)(data[n:])
		low, high := binary.LittleEndian.Uint64(pair[:8])&highBits, binary.LittleEndian.Uint64(pair[8:])&highBits
		if low|high != 0 {
			zeros := bits.TrailingZeros64(low)
			return n + (zeros+zeros/64*bits.TrailingZeros64(high))/8
		}
	}
	for n < len(data) && data[n] < utf8.RuneSelf {
		n++
	}
	return n
}

// item passes over the item at s.at, of any sort.
func (s *scanner) item(depth int) error {
	switch s.data[s.at] >> 5 {
	case majorTag:
		return s.link()
	case majorSimple:
		return s.simple()
	}
	major, argument, err := s.head()
	if err != nil {
		return err
	}
	switch major {
	case majorBytes:
		_, err := s.take(argument)
		return err
	case majorText:
		return s.text(argument)
	case majorArray, majorMap:
		return s.container(major, argument, depth+1)
	}
	return nil
}

func (s *scanner) text(size uint64) error {
	start := s.at
	content, err := s.take(size)
	if err != nil {
		return err
	}
	if s.asciiEnd <= start {
		s.asciiEnd = start + asciiPrefix(s.data[start:])
	}
	if s.at > s.asciiEnd && !utf8.Valid(content) {
		return fmt.Errorf("the text %.60q is not valid UTF-8", content)
	}
	return nil
}

func (s *scanner) container(major byte, count uint64, depth int) error {
	switch {
	case depth > maxDepth:
		return fmt.Errorf("%w: more than %d levels of nesting", ErrTooLarge, maxDepth)
	case count > s.mostElements-s.elements:
		return fmt.Errorf("%w: more than %d elements in all its arrays and maps", ErrTooLarge, s.mostElements)
	}
	s.elements += count
	if major == majorMap {
		return s.items(2*count, true, depth)
	}
	return s.items(count, false, depth)
}

func (s *scanner) link() error {
	a, target, err := splitLink(s.data[s.at:])
	if err != nil {
		return err
	}
	if a != s.algorithm {
		return fmt.Errorf("a link is %s, but this store's digests are %s", a.name(), s.algorithm.name())
	}
	s.at += linkSize
	s.links = append(s.links, target)
	return nil
}

func (s *scanner) simple() error {
	if b := s.data[s.at]; b != cborFalse && b != cborTrue && b != cborNull[0] {
		return errors.New("floats, and simple values other than true, false and null, are not allowed")
	}
	s.at++
	return nil
}

// head reads an item's major type and argument, which must be in shortest form.
func (s *scanner) head() (major byte, argument uint64, err error) {
	if s.at >= len(s.data) {
		return 0, 0, errTruncated
	}
	major, info := s.data[s.at]>>5, s.data[s.at]&31
	s.at++
	if info < 24 {
		return major, uint64(info), nil
	}
	if info > 27 {
		return 0, 0, errors.New("a length is indefinite or reserved")
	}
	width := uint64(1) << (info - 24)
	digits, err := s.take(width)
	if err != nil {
		return 0, 0, err
	}
	for _, digit := range digits {
		argument = argument<<8 | uint64(digit)
	}
	if argument < 24 || argument>>(4*width) == 0 && width > 1 {
		return 0, 0, errors.New("an integer or length is not in its shortest form")
	}
	return major, argument, nil
}

func (s *scanner) take(n uint64) ([]byte, error) {
	if n > uint64(len(s.data)-s.at) {
		return nil, errTruncated
	}
	start := s.at
	s.at += int(n)
	return s.data[start:s.at], nil
}

func (s *scanner) expect(want byte) (uint64, error) {
	major, argument, err := s.head()
	if err == nil && major != want {
		err = fmt.Errorf("an item has major type %d, not %d", major, want)
	}
	return argument, err
}

func (s *scanner) expectString(major byte) ([]byte, error) {
	size, err := s.expect(major)
	if err != nil {
		return nil, err
	}
	return s.take(size)
}

// appendHead appends the shortest head for an argument of up to 32 bits.
func appendHead(data []byte, major byte, argument uint32) []byte {
	switch first := major << 5; {
	case argument < 24:
		return append(data, first|byte(argument))
	case argument <= math.MaxUint8:
		return append(data, first|24, byte(argument))
	case argument <= math.MaxUint16:
		return append(data, first|25, byte(argument>>8), byte(argument))
	default:
		return append(data, first|26, byte(argument>>24), byte(argument>>16), byte(argument>>8), byte(argument))
	}
}
