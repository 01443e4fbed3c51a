package report

import (
	"cmp"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/internal/outcomes"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// A Term is a word that Assay itself defines. Any other text becomes "other".
type Term uint16

const (
	noTerm Term = iota
	otherTerm
)

var terms = slices.Concat(
	[]string{noTerm: "", otherTerm: "other"},
	[]string{"blake3", "sha256", "linux", "darwin", "windows", "amd64", "arm64"},
	words(manifest.Draft, manifest.Development, manifest.Admission),
	words(manifest.Go, manifest.NoGo, manifest.Insufficient, manifest.GatesMet),
	words(manifest.ReadsObserved, manifest.ReadsReported),
	words(manifest.InProcess, manifest.ProcessGroup, manifest.Sandbox, manifest.NetworkedSandbox),
	words(lang.Ecosystems()...),
	words(manifest.Fresh, manifest.Undone),
	words(outcomes.Measured, outcomes.Published, outcomes.Control),
	words(scoring.AnyOf, scoring.AllOf),
	words(scoring.Confirm, scoring.Overturn, scoring.Credit, scoring.Real, scoring.Duplicate, scoring.Noise),
	words(scoring.Measures()...),
	keys(scoring.DefaultVocabulary().Families),
	keys(attributionMeanings), keys(missMeanings), keys(stateMeanings), keys(reasonMeanings),
	keys(matchMeanings), keys(routeMeanings), keys(controlMeanings),
)

func words[T ~string](values ...T) []string {
	out := make([]string, len(values))
	for i, value := range values {
		out[i] = string(value)
	}
	return out
}

func keys[K ~string, V any](m map[K]V) []string { return words(slices.Sorted(maps.Keys(m))...) }

func termOf[T ~string](word T) Term {
	if i := slices.Index(terms, string(word)); i >= 0 {
		return Term(i)
	}
	return otherTerm
}

func (t Term) String() string { return terms[t] }

// MarshalText implements [encoding.TextMarshaler].
func (t Term) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// A TermCount says how often one term occurred.
type TermCount struct {
	Kind  Term `json:"kind"`
	Count int  `json:"count"`
}

// byCount lists counts from the largest down. It is never nil.
func byCount[K ~string](counts map[K]int) []TermCount {
	merged := map[Term]int{}
	for word, n := range counts {
		merged[termOf(word)] += n
	}
	out := []TermCount{}
	for term, n := range merged {
		if n > 0 {
			out = append(out, TermCount{term, n})
		}
	}
	slices.SortFunc(out, func(a, b TermCount) int {
		return cmp.Or(b.Count-a.Count, strings.Compare(a.Kind.String(), b.Kind.String()))
	})
	return out
}

func countBy[T any, K ~string](items []T, kind func(T) K) []TermCount {
	counts := map[K]int{}
	for _, item := range items {
		counts[kind(item)]++
	}
	return byCount(counts)
}

func total(counts []TermCount) (n int) {
	for _, t := range counts {
		n += t.Count
	}
	return n
}

func countOf[T ~string](counts []TermCount, word T) int {
	for _, t := range counts {
		if t.Kind.String() == string(word) {
			return t.Count
		}
	}
	return 0
}

// A Digest is a hash as bytes, so that text posing as one cannot pass.
type Digest struct {
	Algorithm Term
	Sum       [32]byte
}

func digestOf(d digest.Digest) Digest {
	if d == "" {
		return Digest{}
	}
	algorithm, encoded, _ := strings.Cut(string(d), ":")
	sum, err := hex.DecodeString(encoded)
	if err != nil || len(sum) != len(Digest{}.Sum) || (algorithm != "blake3" && algorithm != "sha256") {
		return Digest{Algorithm: otherTerm}
	}
	return Digest{termOf(algorithm), [32]byte(sum)}
}

// IsZero reports whether there is no digest.
func (d Digest) IsZero() bool { return d.Algorithm == noTerm }

func (d Digest) String() string {
	switch d.Algorithm {
	case noTerm:
		return ""
	case otherTerm:
		return "malformed"
	}
	return d.Algorithm.String() + ":" + hex.EncodeToString(d.Sum[:])
}

// MarshalText implements [encoding.TextMarshaler].
func (d Digest) MarshalText() ([]byte, error) { return []byte(d.String()), nil }
