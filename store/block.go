package store

import (
	"errors"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// A block is one of these bytes and then its content, encoded as the byte says.
const (
	storedBlock = 0
	zstdBlock   = 1
)

var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		// Digests check the content, so zstd's own checksum would add nothing.
		return must(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false),
			zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true)))
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		return must(zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxRecordSize), zstd.WithDecoderConcurrency(0)))
	})
)

func appendBlock(data, content []byte) []byte {
	start := len(data)
	if data = compressor().EncodeAll(content, append(data, zstdBlock)); len(data)-start <= len(content) {
		return data
	}
	return append(append(data[:start], storedBlock), content...)
}

// decodeBlock returns a block's content, in buffer if that has room.
func decodeBlock(block, buffer []byte) ([]byte, error) {
	switch {
	case len(block) > 0 && block[0] == storedBlock:
		return append(buffer[:0], block[1:]...), nil
	case len(block) > 0 && block[0] == zstdBlock:
		content, err := decompressor().DecodeAll(block[1:], buffer[:0])
		if errors.Is(err, zstd.ErrDecoderSizeExceeded) || errors.Is(err, zstd.ErrWindowSizeExceeded) {
			return nil, corruptf("%w: a block holds at most %d MiB", ErrTooLarge, maxRecordSize>>20)
		} else if err != nil {
			return nil, corruptf("a block does not decompress: %w", err)
		}
		return content, nil
	}
	return nil, corruptf("a block has an unknown encoding")
}
