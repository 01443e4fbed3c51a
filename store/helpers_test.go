package store_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"
	"github.com/zeebo/blake3"

	"github.com/assaybench/assay/store"
)

// A result lets a test write try(f()).of(t) for a call that must succeed.
type result[T any] struct {
	value T
	err   error
}

func try[T any](value T, err error) result[T] { return result[T]{value, err} }

func (r result[T]) of(t testing.TB) T {
	t.Helper()
	check(t, r.err)
	return r.value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// refused checks that err wraps want, if that is not nil, and says each of words.
func refused(t testing.TB, err, want error, words ...string) {
	t.Helper()
	if err == nil || want != nil && !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v %q", err, want, words)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Fatalf("the error %q does not say %q", err, word)
		}
	}
}

func open(t testing.TB, backend store.Backend) *store.Store {
	t.Helper()
	s := try(store.Open(t.Context(), backend, store.Options{})).of(t)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func newDir(t testing.TB) store.Backend { return try(store.Dir(t.TempDir())).of(t) }

func put(t testing.TB, s *store.Store, note Note) store.Ref[Note] {
	t.Helper()
	return try(store.Put(t.Context(), s, note)).of(t)
}

func wantText(t testing.TB, s *store.Store, ref store.Ref[Note], want string) {
	t.Helper()
	if got := try(store.Get(t.Context(), s, ref)).of(t); got.Text != want {
		t.Fatalf("got %.80q, want %.80q", got.Text, want)
	}
}

func wantVerified(t testing.TB, s *store.Store, options store.VerifyOptions, want store.Verified) {
	t.Helper()
	if got := try(s.Verify(t.Context(), options)).of(t); got != want {
		t.Fatalf("verified %+v, want %+v", got, want)
	}
}

func keys(t testing.TB, backend store.Backend, prefix string) (keys []string) {
	t.Helper()
	for _, file := range try(backend.List(t.Context(), prefix)).of(t) {
		keys = append(keys, file.Key)
	}
	return keys
}

func contents(t testing.TB, backend store.Backend, key string) []byte {
	t.Helper()
	return try(backend.Get(t.Context(), key, 0, -1)).of(t)
}

func overwrite(t testing.TB, backend store.Backend, key string, data []byte) {
	t.Helper()
	check(t, backend.Delete(t.Context(), key))
	check(t, backend.Create(t.Context(), key, data))
}

// prose is compressible text that differs for each n.
func prose(n int) string {
	return fmt.Sprintf("Note %d says that the value at line %d reaches a shell, in %x.", n, n*7, blake3.Sum256([]byte{byte(n), byte(n >> 8)}))
}

// A toyKey stands in for encryption: it hides the bytes, and opens only its own.
type toyKey byte

func (k toyKey) mask(data []byte) []byte {
	masked := bytes.Clone(data)
	for i := range masked {
		masked[i] ^= byte(k) + byte(i)
	}
	return masked
}

func (k toyKey) Seal(plain []byte) ([]byte, error) { return append(k.mask(plain), byte(k)), nil }

func (k toyKey) Unseal(cipher []byte) ([]byte, error) {
	masked, ok := bytes.CutSuffix(cipher, []byte{byte(k)})
	if !ok {
		return nil, errors.New("wrong key")
	}
	return k.mask(masked), nil
}

// The rest builds files by hand, from docs/format.md alone.

func sumOf(data []byte) []byte {
	sum := blake3.Sum256(data)
	return sum[:]
}

func digestOf(data []byte) digest.Digest { return digest.Digest(fmt.Sprintf("blake3:%x", sumOf(data))) }

func framed(object []byte) []byte { return slices.Concat(object, []byte{0x58, 32}, sumOf(object)) }

func unframed(file []byte) []byte { return bytes.Clone(file[:len(file)-34]) }

func fromHex(text string) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		panic(err)
	}
	return data
}

// packOf lays out a pack of one block that holds one record.
func packOf(id, block []byte, recordSize int) []byte {
	const blockAt = 20 + 48
	pack := slices.Concat([]byte("ASSAYPK\x01"), fromHex("00000001 00000000 00000000"), id)
	for _, n := range []int{blockAt, len(block), 0, recordSize} {
		pack = binary.BigEndian.AppendUint32(pack, uint32(n))
	}
	return append(pack, block...)
}

func plantPack(t testing.TB, backend store.Backend, pack []byte) {
	t.Helper()
	check(t, backend.Create(t.Context(), fmt.Sprintf("packs/%x.pack", sumOf(pack)), pack))
}

// holding returns a store with these bytes filed under their true digest.
func holding(t testing.TB, record []byte) (*store.Store, digest.Digest) {
	t.Helper()
	backend := store.Memory()
	s := open(t, backend)
	plantPack(t, backend, packOf(sumOf(record), append([]byte{0}, record...), len(record)))
	return s, digestOf(record)
}
