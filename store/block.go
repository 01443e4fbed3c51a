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
	// dictionaryBlock is zstd with the pack's dictionary as raw content.
	dictionaryBlock = 2
)

func newCompressor(options ...zstd.EOption) func() *zstd.Encoder {
	return sync.OnceValue(func() *zstd.Encoder {
		// Digests check the content, so zstd's own checksum would add nothing.
		return must(zstd.NewWriter(nil, append(options, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false),
			zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true))...))
	})
}

var (
	largeCompressor = newCompressor()
	// Entropy tables would double the time to write a small block, and triple the time to read it.
	smallCompressor = newCompressor(zstd.WithNoEntropyCompression(true))
	decompressor    = sync.OnceValue(func() *zstd.Decoder {
		return must(zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxRecordSize), zstd.WithDecoderConcurrency(0)))
	})
)

// A dictionary is content that a pack's blocks may refer to. This release reads
// dictionaries and writes none. A nil dictionary is that of a pack that has none.
type dictionary struct{ decoder *zstd.Decoder }

func newDictionary(content []byte) (*dictionary, error) {
	if len(content) == 0 {
		return nil, nil
	}
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderDictRaw(0, content),
		zstd.WithDecoderMaxMemory(maxDictionarySize), zstd.WithDecoderConcurrency(0))
	return &dictionary{decoder}, err
}

// appendBlock appends content to data as a block.
func appendBlock(data, content []byte) []byte {
	start, compressor := len(data), largeCompressor
	if len(content) <= blockTarget {
		compressor = smallCompressor
	}
	data = compressor().EncodeAll(content, append(data, zstdBlock))
	if len(data)-start <= len(content) {
		return data
	}
	return append(append(data[:start], storedBlock), content...)
}

// decodeBlock decodes a block that needs no dictionary.
func decodeBlock(block []byte) ([]byte, error) { return (*dictionary)(nil).decode(block, nil) }

// decode returns a block's content, in buffer if that has room.
func (d *dictionary) decode(block, buffer []byte) (content []byte, err error) {
	switch {
	case len(block) == 0:
		return nil, corruptf("a block is empty")
	case block[0] == storedBlock:
		return append(buffer[:0], block[1:]...), nil
	case block[0] == zstdBlock:
		content, err = decompressor().DecodeAll(block[1:], buffer[:0])
	case block[0] == dictionaryBlock && d != nil:
		content, err = d.decoder.DecodeAll(block[1:], buffer[:0])
	default:
		return nil, corruptf("a block has an unknown encoding")
	}
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) || errors.Is(err, zstd.ErrWindowSizeExceeded) {
		return nil, corruptf("%w: a block holds at most %d MiB, or %d KiB with a dictionary",
			ErrTooLarge, maxRecordSize>>20, maxDictionarySize>>10)
	} else if err != nil {
		return nil, corruptf("a block does not decompress: %w", err)
	}
	return content, nil
}
