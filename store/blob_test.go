package store_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"

	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/store"
)

const mebibyte = 1 << 20

func noise(size int64) io.Reader { return io.LimitReader(rand.NewChaCha8([32]byte{}), size) }

func TestBlobsReadBackHoweverTheyArrive(t *testing.T) {
	testenv.Slow(t)
	s := open(t, store.Memory())
	for _, size := range []int64{0, 1, mebibyte, mebibyte + 1, 9*mebibyte - 1} {
		want := try(io.ReadAll(noise(size))).of(t)
		ref := try(s.PutBlob(t.Context(), bytes.NewReader(want))).of(t)
		if again := try(s.PutBlob(t.Context(), iotest.DataErrReader(iotest.HalfReader(bytes.NewReader(want))))).of(t); again != ref {
			t.Errorf("%d bytes are both %s and %s", size, ref, again)
		}
		var got bytes.Buffer
		if check(t, s.GetBlob(t.Context(), &got, ref)); !bytes.Equal(got.Bytes(), want) {
			t.Errorf("%d bytes came back as %d others", size, got.Len())
		}
	}
}

func TestABlobIsStoredAsItIsRead(t *testing.T) {
	testenv.Slow(t)
	backend := store.Memory()
	_, err := open(t, backend).PutBlob(t.Context(), io.MultiReader(noise(20*mebibyte), iotest.ErrReader(io.ErrUnexpectedEOF)))
	refused(t, err, io.ErrUnexpectedEOF)
	if chunks := indexedRecords(t, backend); chunks < 12 {
		t.Errorf("only %d of 20 chunks had left memory", chunks)
	}
}

func TestABlobMustBeTheSizeItClaims(t *testing.T) {
	s := open(t, store.Memory())
	blob := try(store.Get(t.Context(), s, try(s.PutBlob(t.Context(), noise(mebibyte))).of(t))).of(t)
	for _, blob.Size = range []int64{-1, 0, mebibyte - 1, mebibyte + 1} {
		refused(t, s.GetBlob(t.Context(), io.Discard, try(store.Put(t.Context(), s, blob)).of(t)), store.ErrCorrupt, "size")
	}
}
