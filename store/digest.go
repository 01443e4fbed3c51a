package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"strings"

	"github.com/opencontainers/go-digest"
	"github.com/zeebo/blake3"
)

// The algorithms a store can use. go-digest knows no BLAKE3, so check digests
// with [ParseDigest] and not with their Validate or Verifier methods.
const (
	BLAKE3 digest.Algorithm = "blake3"
	SHA256 digest.Algorithm = digest.SHA256
)

const sumSize = 32

// A sum is the raw value of a digest.
type sum [sumSize]byte

func (s sum) hex() string { return hex.EncodeToString(s[:]) }

func (s sum) compare(other sum) int { return bytes.Compare(s[:], other[:]) }

// parseSum accepts only lower case, so that a sum has one spelling.
func parseSum(text string) (s sum, ok bool) {
	if len(text) != 2*sumSize {
		return s, false
	}
	_, err := hex.Decode(s[:], []byte(text))
	return s, err == nil && text == strings.ToLower(text)
}

// An algorithm is a hash function, known by its multihash code.
type algorithm byte

const (
	blake3Code algorithm = 0x1e
	sha256Code algorithm = 0x12
)

func algorithmNamed(name digest.Algorithm) (algorithm, bool) {
	switch name {
	case BLAKE3:
		return blake3Code, true
	case SHA256:
		return sha256Code, true
	}
	return 0, false
}

func (a algorithm) name() digest.Algorithm {
	if a == sha256Code {
		return SHA256
	}
	return BLAKE3
}

func (a algorithm) sum(data []byte) sum {
	if a == sha256Code {
		return sha256.Sum256(data)
	}
	return blake3.Sum256(data)
}

func (a algorithm) newHash() hash.Hash {
	if a == sha256Code {
		return sha256.New()
	}
	return blake3.New()
}

func (a algorithm) digest(s sum) digest.Digest {
	text := append(make([]byte, 0, 80), a.name()...)
	return digest.Digest(hex.AppendEncode(append(text, ':'), s[:]))
}

func (a algorithm) link(s sum) Link { return Link{a.digest(s)} }

func (a algorithm) links(sums []sum) []Link {
	if len(sums) == 0 {
		return nil
	}
	links := make([]Link, len(sums))
	for i, s := range sums {
		links[i] = a.link(s)
	}
	return links
}

// parse returns the value of a digest that was made with this algorithm.
func (a algorithm) parse(d digest.Digest) (sum, error) {
	used, s, err := splitDigest(d)
	if err == nil && used != a {
		err = fmt.Errorf("object %s: %w: this store's digests are %s", d, ErrNotFound, a.name())
	}
	return s, err
}

func splitDigest(d digest.Digest) (algorithm, sum, error) {
	name, value, _ := strings.Cut(string(d), ":")
	a, known := algorithmNamed(digest.Algorithm(name))
	s, ok := parseSum(value)
	if !known || !ok {
		return 0, s, fmt.Errorf("%.100q is not a digest: want blake3: or sha256: and 64 lower-case hexadecimal digits", d)
	}
	return a, s, nil
}

// ParseDigest checks that text is a BLAKE3 or SHA-256 digest.
func ParseDigest(text string) (digest.Digest, error) {
	if _, _, err := splitDigest(digest.Digest(text)); err != nil {
		return "", err
	}
	return digest.Digest(text), nil
}
