package inflate_test

import (
	"bytes"
	"compress/flate"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/assaybench/assay/internal/git/inflate"
)

func compress(data []byte, level int) []byte {
	var out bytes.Buffer
	w, _ := flate.NewWriter(&out, level)
	_, _ = w.Write(data[:len(data)/2])
	_ = w.Flush()
	_, _ = w.Write(data[len(data)/2:])
	_ = w.Close()
	return out.Bytes()
}

func padded(in []byte) []byte { return slices.Concat(in, make([]byte, inflate.Slack)) }

// samples have between them every kind of block, long codes, and copies that overlap or reach far.
func samples(t testing.TB) [][]byte {
	text, err := os.ReadFile("inflate.go")
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 1))
	noise, skewed := make([]byte, 70_000), make([]byte, 70_000)
	for i := range noise {
		noise[i], skewed[i] = byte(random.Uint32()), byte(random.ExpFloat64()*4)
	}
	all := [][]byte{{}, []byte("abcabcabcabc"), text, noise, skewed, slices.Concat(noise[:32_000], noise[:32_000])}
	for period := 1; period < 20; period++ {
		all = append(all, bytes.Repeat(noise[:period], 100))
	}
	return all
}

func TestDecodesExactlyWhatWasCompressed(t *testing.T) {
	var d inflate.Decoder
	for i, want := range samples(t) {
		for level := flate.HuffmanOnly; level <= flate.BestCompression; level++ {
			in, got := compress(want, level), make([]byte, len(want))
			if err := d.Decode(got, padded(in)); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("sample %d at level %d: %v", i, level, err)
			}
			refusals := []error{d.Decode(make([]byte, len(want)+1), padded(in)), d.Decode(got, in[:len(in)/2])}
			if len(want) > 0 {
				refusals = append(refusals, d.Decode(got[1:], padded(in)))
			}
			if slices.ContainsFunc(refusals, func(err error) bool { return !errors.Is(err, inflate.ErrInvalid) }) {
				t.Errorf("sample %d at level %d, with a wrong size: %v", i, level, refusals)
			}
		}
	}
}

func FuzzAgreesWithTheStandardLibrary(f *testing.F) {
	for _, sample := range samples(f) {
		f.Add(compress(sample[:min(len(sample), 600)], flate.BestCompression))
	}
	f.Fuzz(func(t *testing.T, in []byte) {
		want, refused := io.ReadAll(flate.NewReader(bytes.NewReader(in)))
		got := make([]byte, len(want))
		if err := new(inflate.Decoder).Decode(got, padded(in)); refused == nil && (err != nil || !bytes.Equal(got, want)) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	})
}
