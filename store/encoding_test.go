package store_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/store"
)

// A box stores a value of any type.
type box[T any] struct {
	Value T `json:"value"`
}

func (box[T]) Kind() store.Kind { return store.Kind{Name: "box", Version: 1} }

func putBox[T any](value T) func(*testing.T, *store.Store) error {
	return func(t *testing.T, s *store.Store) error {
		_, err := store.Put(t.Context(), s, box[T]{value})
		return err
	}
}

// notePrefix is ["note", 1, and textKey is the key "text".
const (
	notePrefix = "83 646e6f7465 01"
	textKey    = "6474657874"
)

func TestEncodingIsAsDocumented(t *testing.T) {
	first := fromHex(notePrefix + "a1" + textKey + "626869")
	sha := sha256.Sum256(first)
	for _, c := range []struct {
		options   store.Options
		multihash string
		sum       []byte
	}{
		{store.Options{}, "1e20", sumOf(first)},
		{store.Options{Algorithm: store.SHA256}, "1220", sha[:]},
	} {
		s := try(store.Open(t.Context(), store.Memory(), c.options)).of(t)
		ref := put(t, s, Note{Text: "hi"})
		if want := fmt.Sprintf("%s:%x", s.Algorithm(), c.sum); ref.String() != want {
			t.Errorf("got %s, want %s", ref, want)
		}
		want := store.Raw{
			Kind:  Note{}.Kind(),
			Bytes: fromHex(fmt.Sprintf("%s a2 %s 60 687265706c795f746f d82a 5825 000151 %s %x", notePrefix, textKey, c.multihash, c.sum)),
			Links: []store.Link{ref.Link()},
		}
		if diff := cmp.Diff(want, try(s.Read(t.Context(), put(t, s, Note{ReplyTo: ref}).Digest)).of(t)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestReadsRefuseWhatIsNotCanonical(t *testing.T) {
	padding := "50" + strings.Repeat("00", 16)
	for name, c := range map[string]struct{ hex, says string }{
		"long integer":       {notePrefix + "1817", "shortest"},
		"long 16-bit":        {notePrefix + "1900ff", "shortest"},
		"long 32-bit":        {notePrefix + "1a0000ffff", "shortest"},
		"long 64-bit":        {notePrefix + "1b00000000ffffffff", "shortest"},
		"long length":        {notePrefix + "780161", "shortest"},
		"long length in run": {notePrefix + "82 6161 780161", "shortest"},
		"short text in run":  {notePrefix + "82 6161 6361", "ends inside"},
		"long text in run":   {notePrefix + "82 6161 781861", "ends inside"},
		"indefinite array":   {notePrefix + "9fff", "indefinite"},
		"repeated key":       {notePrefix + "a2 616101 616102", "repeat"},
		"unsorted keys":      {notePrefix + "a2 616201 616102", "order"},
		"longer key first":   {notePrefix + "a2 62616101 616202", "order"},
		"half float":         {notePrefix + "f93c00", "floats"},
		"double":             {notePrefix + "fb3ff199999999999a", "floats"},
		"undefined":          {notePrefix + "f7", "simple"},
		"time tag":           {notePrefix + "c100", "not a link"},
		"short link":         {notePrefix + "d82a4100", "not a link"},
		"foreign link":       {notePrefix + "d82a5825 000151 1220" + strings.Repeat("00", 32), "sha256"},
		"bad UTF-8":          {notePrefix + "61ff", "UTF-8"},
		"bad 8th byte":       {notePrefix + "82 68 61616161616161ff" + padding, "UTF-8"},
		"bad 16th byte":      {notePrefix + "82 70" + strings.Repeat("61", 15) + "ff" + padding, "UTF-8"},
		"bad 17th byte":      {notePrefix + "82 71" + strings.Repeat("61", 16) + "ff" + padding, "UTF-8"},
		"trailing bytes":     {notePrefix + "a0 00", "follow"},
		"cut short":          {notePrefix + "82 00", "ends"},
		"huge string":        {notePrefix + "5bffffffffffffffff", "ends"},
		"huge array":         {notePrefix + "9bffffffffffffffff", "too large"},
		"deep nesting":       {notePrefix + strings.Repeat("81", 100_000) + "00", "too large"},
		"no kind":            {"a0", "[kind, version, body]"},
		"salt of wrong size": {"84 646e6f7465 01 a0 4100", "salt"},
	} {
		t.Run(name, func(t *testing.T) {
			s, d := holding(t, fromHex(c.hex))
			_, err := s.Read(t.Context(), d)
			refused(t, err, store.ErrCorrupt, c.says)
			_, err = s.Verify(t.Context(), store.VerifyOptions{})
			refused(t, err, store.ErrCorrupt, c.says, string(d))
		})
	}
}

func TestGetRefusesWhatDoesNotFitTheSchema(t *testing.T) {
	for name, c := range map[string]struct{ hex, says string }{
		"unknown field": {notePrefix + "a2 617800" + textKey + "60", "unknown field"},
		"other case":    {notePrefix + "a1 6454657874 60", "unknown field"},
		"missing field": {notePrefix + "a0", "missing"},
		"null for text": {notePrefix + "a1" + textKey + "f6", "another form"},
		"newer version": {"83 646e6f7465 02 a1" + textKey + "60", "upgrade"},
		"other kind":    {"83 63626f78 01 a1" + textKey + "60", "not note/v1"},
	} {
		t.Run(name, func(t *testing.T) {
			s, d := holding(t, fromHex(c.hex))
			try(s.Read(t.Context(), d)).of(t)
			_, err := store.Get(t.Context(), s, store.Ref[Note]{Digest: d})
			refused(t, err, nil, c.says)
		})
	}
}

type (
	nest       []nest
	writeOnly  struct{}
	impostor   struct{}
	hiddenOnly struct{ value int }
)

func (writeOnly) MarshalCBOR() ([]byte, error) { return []byte{1}, nil }
func (impostor) Kind() store.Kind              { return store.Kind{Name: "store.sealed", Version: 1} }

func nested(depth int) (n nest) {
	for range depth - 1 {
		n = nest{n}
	}
	return n
}

type embedsLink struct {
	store.Link
	Text string
}

type embedsTime struct {
	time.Time
	Text string
}

// The scanner clears ASCII a run at a time, so the fault is tried at every place in and after a run.
func TestBadTextIsFoundWhereverItLies(t *testing.T) {
	for _, size := range []int{1, 7, 16, 23, 24, 25, 40, 127, 128, 140} {
		text := try(cbor.Marshal(strings.Repeat("a", size))).of(t)
		for _, after := range []string{"00", "70" + strings.Repeat("61", 16)} {
			sound := slices.Concat(fromHex(notePrefix+"84 62c3a9"), text, text, fromHex(after))
			s, d := holding(t, sound)
			try(s.Read(t.Context(), d)).of(t)
			for back := range size {
				for _, end := range []int{0, len(text)} {
					bad := slices.Clone(sound)
					bad[len(sound)-len(after)/2-end-back-1] = 0x80
					s, d := holding(t, bad)
					refused(t, try(s.Read(t.Context(), d)).err, store.ErrCorrupt, "UTF-8")
				}
			}
		}
	}
}

func TestWritesRefuseWhatCouldNotBeReadBack(t *testing.T) {
	testenv.Slow(t)
	for name, c := range map[string]struct {
		write func(*testing.T, *store.Store) error
		is    error
		says  string
	}{
		"float":         {putBox([]float64{}), nil, "no floats"},
		"interface":     {putBox[any](1), nil, "interfaces"},
		"time":          {putBox(&time.Time{}), nil, "time.Time"},
		"hidden fields": {putBox(hiddenOnly{1}), nil, "unexported"},
		"big integer":   {putBox(big.NewInt(1)), nil, "unexported"},
		"no decoder":    {putBox(writeOnly{}), nil, "read back"},
		"embedded link": {putBox(embedsLink{Text: "lost"}), nil, "give that field a name"},
		"embedded time": {putBox(embedsTime{Text: "lost"}), nil, "give that field a name"},
		"bad UTF-8":     {putBox("caf\xe9"), nil, "UTF-8"},
		"bad digest":    {putBox(store.Link{Digest: "md5:00"}), nil, "not a digest"},
		"dangling link": {putBox(store.Link{Digest: digestOf(nil)}), store.ErrNotFound, "links to"},
		"too deep":      {putBox(nested(63)), store.ErrTooLarge, "nesting"},
		"too big":       {putBox(make([]byte, 64<<20)), store.ErrTooLarge, "blob"},
		"too many":      {putBox([][]bool{make([]bool, 1<<21), make([]bool, 1<<21)}), store.ErrTooLarge, "elements"},
		"reserved kind": {func(t *testing.T, s *store.Store) error { return try(store.Put(t.Context(), s, impostor{})).err }, nil, "reserved"},
		"pointer":       {func(t *testing.T, s *store.Store) error { return try(store.Put(t.Context(), s, &Note{})).err }, nil, "pointer"},
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t, store.Memory())
			refused(t, c.write(t, s), c.is, c.says)
			wantVerified(t, s, store.VerifyOptions{}, store.Verified{})
		})
	}
}

func TestTheDeepestObjectThatCanBeWrittenCanBeRead(t *testing.T) {
	s := open(t, store.Memory())
	try(store.Get(t.Context(), s, try(store.Put(t.Context(), s, box[nest]{nested(62)})).of(t))).of(t)
}

type lists struct {
	Slice   []string            `json:"slice"`
	Map     map[string][]int64  `json:"map"`
	Bytes   []byte              `json:"bytes"`
	Numbers map[int]bool        `json:"numbers,omitempty"`
	Zero    []uint64            `json:"zero,omitzero"`
	Inner   box[map[string]int] `json:"inner,omitzero"`
}

func (lists) Kind() store.Kind { return store.Kind{Name: "lists", Version: 1} }

func TestNilAndEmptyEncodeAlike(t *testing.T) {
	s := open(t, store.Memory())
	empty := lists{[]string{}, map[string][]int64{}, []byte{}, map[int]bool{}, []uint64{}, box[map[string]int]{map[string]int{}}}
	if a, b := try(store.RefOf(s, lists{})).of(t), try(store.RefOf(s, empty)).of(t); a != b {
		t.Errorf("nil gives %s and empty gives %s", a, b)
	}
}

func TestValuesReadBackUnderOneDigest(t *testing.T) {
	s := open(t, store.Memory())
	values := rapid.Make[lists]()
	for seed := range 200 {
		want := values.Example(seed)
		ref := try(store.Put(t.Context(), s, want)).of(t)
		got := try(store.Get(t.Context(), s, ref)).of(t)
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Fatal(diff)
		}
		if again := try(store.RefOf(s, got)).of(t); again != ref {
			t.Fatalf("%+v is both %s and %s", got, ref, again)
		}
	}
}

func TestLinksAreStringsInJSON(t *testing.T) {
	want := Note{ReplyTo: store.Ref[Note]{Digest: digestOf(nil)}}
	text := try(json.Marshal(want)).of(t)
	if !strings.Contains(string(text), `"reply_to":"blake3:af1349b9`) {
		t.Errorf("got %s", text)
	}
	var got Note
	if check(t, json.Unmarshal(text, &got)); got != want {
		t.Errorf("got %v", got)
	}
	refused(t, json.Unmarshal([]byte(`{"reply_to":"blake3:af"}`), &got), nil, "not a digest")
}

func TestParseDigest(t *testing.T) {
	value := strings.Repeat("ab", 32)
	for text, valid := range map[string]bool{
		"blake3:" + value: true, "sha256:" + value: true,
		"": false, value: false, "sha512:" + value: false, "blake3:" + strings.ToUpper(value): false,
		"blake3:" + value[2:]: false, "blake3:" + value + "ab": false, "blake3:../" + value[3:]: false,
	} {
		if _, err := store.ParseDigest(text); valid != (err == nil) {
			t.Errorf("%q: got error %v", text, err)
		}
	}
}
