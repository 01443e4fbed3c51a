package store

import (
	"context"
	"errors"
	"fmt"
	"io"
)

const (
	chunkSize = 1 << 20
	maxChunks = 1 << 20
)

// A Blob is a stream of up to 1 TiB, stored as chunks of 1 MiB.
type Blob struct {
	Size   int64  `json:"size"`
	Chunks []Link `json:"chunks"`
}

// Kind implements [Object].
func (Blob) Kind() Kind { return Kind{"store.blob", 1} }

type chunk []byte

func (chunk) Kind() Kind { return Kind{"store.chunk", 1} }

// PutBlob stores all that r yields, holding only a few chunks in memory at a time.
func (s *Store) PutBlob(ctx context.Context, r io.Reader) (Ref[Blob], error) {
	var blob Blob
	batch, buffer := s.Batch(), make([]byte, chunkSize)
	for ended := false; !ended; {
		n, err := fill(r, buffer)
		if ended = errors.Is(err, io.EOF); err != nil && !ended {
			return Ref[Blob]{}, fmt.Errorf("read blob: %w", err)
		}
		if n == 0 {
			break
		}
		if len(blob.Chunks) == maxChunks {
			return Ref[Blob]{}, fmt.Errorf("%w: a blob holds at most 1 TiB", ErrTooLarge)
		}
		ref, err := Add(batch, chunk(buffer[:n]))
		if err = errors.Join(err, ctx.Err()); err == nil {
			err = batch.flush(ctx)
		}
		if err != nil {
			return Ref[Blob]{}, err
		}
		blob.Size, blob.Chunks = blob.Size+int64(n), append(blob.Chunks, ref.Link())
	}
	ref, err := Add(batch, blob)
	if err == nil {
		err = batch.Commit(ctx)
	}
	if err != nil {
		return Ref[Blob]{}, err
	}
	return ref, nil
}

// fill is io.ReadFull, except that it passes on the reader's own error, so that
// a stream that broke off is not taken for one that ended.
func fill(r io.Reader, buffer []byte) (filled int, err error) {
	for filled < len(buffer) && err == nil {
		var n int
		n, err = r.Read(buffer[filled:])
		filled += n
	}
	return filled, err
}

// GetBlob writes a blob's bytes to w. It checks each chunk before writing it.
func (s *Store) GetBlob(ctx context.Context, w io.Writer, ref Ref[Blob]) error {
	blob, err := Get(ctx, s, ref)
	if err != nil {
		return err
	}
	wrongSize := fmt.Errorf("blob %s: %w", ref, corruptf("its chunks do not add up to its size"))
	left := blob.Size
	for _, link := range blob.Chunks {
		data, err := Get(ctx, s, Ref[chunk](link))
		if err != nil {
			return err
		}
		if len(data) == 0 || int64(len(data)) != min(left, chunkSize) {
			return wrongSize
		}
		if _, err := w.Write(data); err != nil {
			return err
		}
		left -= int64(len(data))
	}
	if left != 0 {
		return wrongSize
	}
	return nil
}
