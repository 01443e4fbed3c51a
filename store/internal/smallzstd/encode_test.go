package smallzstd_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/assaybench/assay/store/internal/smallzstd"
)

// roundTrip returns the frame for input, having checked it with another's decoder.
func roundTrip(t *testing.T, dictionary, input []byte) []byte {
	t.Helper()
	frame := new(smallzstd.Encoder).Append(nil, input, smallzstd.NewDictionary(dictionary))
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderDictRaw(0, dictionary), zstd.WithDecoderConcurrency(1))
	if err != nil {
		t.Fatal(err)
	}
	defer decoder.Close()
	got, err := decoder.DecodeAll(frame, nil)
	if err != nil || !bytes.Equal(got, input) {
		t.Fatalf("%d bytes came back as %d, with error %v", len(input), len(got), err)
	}
	return frame
}

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func TestEveryLengthOfMatchAndOfLiteralsDecodes(t *testing.T) {
	dictionary := noise(1, smallzstd.MaxInput)
	literals := noise(2, smallzstd.MaxInput)
	for n := 0; n <= smallzstd.MaxInput; n++ {
		frame := roundTrip(t, dictionary, append(literals[:n:n], dictionary[n:]...))
		if n < smallzstd.MaxInput/2 && len(frame) > n+32 {
			t.Fatalf("%d literals and one match took %d bytes", n, len(frame))
		}
	}
}

// patchwork mixes noise with pieces of the dictionary and of itself.
func patchwork(random *rand.Rand, dictionary []byte) []byte {
	size, piece := random.IntN(smallzstd.MaxInput+1), 2<<random.IntN(9)
	input := []byte{0}
	for len(input) < size {
		source := [][]byte{dictionary, input, noise(byte(random.Uint32()), piece)}[random.IntN(3)]
		from := random.IntN(len(source))
		input = append(input, source[from:min(len(source), from+1+random.IntN(piece))]...)
	}
	return input[:size]
}

func TestPatchworkDecodes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{1, 9, 1000, smallzstd.MaxDictionary} {
		t.Run(fmt.Sprint("dictionary of ", size), func(t *testing.T) {
			dictionary := noise(3, size)
			for range 300 {
				roundTrip(t, dictionary, patchwork(random, dictionary))
			}
		})
	}
}

func FuzzAppend(f *testing.F) {
	f.Add([]byte("the quick brown fox jumps"), []byte("a quick brown dog, a quick brown fox jumps"))
	f.Add([]byte{}, make([]byte, smallzstd.MaxInput))
	f.Fuzz(func(t *testing.T, dictionary, input []byte) {
		roundTrip(t, dictionary[:min(len(dictionary), smallzstd.MaxDictionary)], input[:min(len(input), smallzstd.MaxInput)])
	})
}
