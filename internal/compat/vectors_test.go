package compat_test

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"github.com/opencontainers/go-digest"
	"github.com/zeebo/blake3"

	"github.com/assaybench/assay/store"
)

const (
	bundleMagic = "\x6eassay-bundle/1"
	sumItemSize = 2 + 32
)

// A vector has a digest under each algorithm that must accept it. Any other must refuse it.
type vector struct {
	About, Hex string
	Digests    map[digest.Algorithm]digest.Digest
	Links      []store.Link
}

// openAsBundle offers bytes to the store as the one record of a bundle.
func openAsBundle(t *testing.T, algorithm digest.Algorithm, sum func([]byte) [32]byte, record []byte) (*store.Store, error) {
	encode := must(cbor.CoreDetEncOptions().EncMode()).Marshal
	header := must(encode([]any{"store.bundle", 1, map[string]any{"algorithm": algorithm, "roots": []int{}, "heads": []int{}, "names": map[string]int{}}}))
	data := slices.Concat([]byte(bundleMagic), must(encode(header)), must(encode(record)))
	path := filepath.Join(t.TempDir(), "bundle")
	check(os.WriteFile(path, append(data, must(encode(sum(data)))...), 0o600))
	s, _, err := store.OpenBundle(t.Context(), path)
	return s, err
}

func TestTheStoreAgreesWithTheVectors(t *testing.T) {
	var vectors []vector
	check(json.Unmarshal(must(os.ReadFile("../../docs/format-vectors.json")), &vectors))
	if len(vectors) == 0 {
		t.Fatal("there are no vectors")
	}
	for algorithm, sum := range map[digest.Algorithm]func([]byte) [32]byte{store.BLAKE3: blake3.Sum256, store.SHA256: sha256.Sum256} {
		for _, v := range vectors {
			s, err := openAsBundle(t, algorithm, sum, must(hex.DecodeString(v.Hex)))
			if v.Digests[algorithm] == "" {
				if !errors.Is(err, store.ErrCorrupt) {
					t.Errorf("%s, under %s: got %v, want it refused", v.About, algorithm, err)
				}
				continue
			}
			if err != nil {
				t.Fatalf("%s, under %s: %v", v.About, algorithm, err)
			}
			if raw, err := s.Read(t.Context(), v.Digests[algorithm]); err != nil || !slices.Equal(raw.Links, v.Links) {
				t.Errorf("%s, under %s: got the links %v and the error %v, want %v", v.About, algorithm, raw.Links, err, v.Links)
			}
			check(s.Close())
		}
	}
}
