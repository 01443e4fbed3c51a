package store

import (
	"bytes"
	"errors"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/assaybench/assay/store/internal/smallzstd"
)

// A block is one of these bytes and then its content, encoded as the byte says.
const (
	storedBlock = 0
	zstdBlock   = 1
	// dictionaryBlock is zstd with the pack's dictionary as raw content.
	dictionaryBlock = 2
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

// A dictionary is a sample of a pack's small records. It lets each be
// compressed against the others and still be read alone. A nil dictionary is
// that of a pack that has none.
type dictionary struct {
	content []byte
	decoder *zstd.Decoder
	// matches is set only while a pack is being written.
	matches *smallzstd.Dictionary
}

func newDictionary(content []byte) (*dictionary, error) {
	if len(content) == 0 {
		return nil, nil
	}
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderDictRaw(0, content),
		zstd.WithDecoderMaxMemory(maxDictionarySize), zstd.WithDecoderConcurrency(0))
	return &dictionary{content: content, decoder: decoder}, err
}

// sampleDictionary takes records evenly from all through a pack.
func sampleDictionary(items []packItem) (*dictionary, error) {
	const leastWorthwhile, sparsest = 4 << 10, 8
	total := 0
	for _, item := range items {
		if len(item.data) <= smallzstd.MaxInput {
			total += len(item.data)
		}
	}
	if total < leastWorthwhile {
		return nil, nil
	}
	var content []byte
	stride, passed := max(sparsest, total/smallzstd.MaxDictionary), 0
	for _, item := range items {
		if len(item.data) > smallzstd.MaxInput {
			continue
		}
		if passed >= len(content)*stride && len(content)+len(item.data) <= smallzstd.MaxDictionary {
			content = append(content, item.data...)
		}
		passed += len(item.data)
	}
	d, err := newDictionary(content)
	if err == nil {
		d.matches = smallzstd.NewDictionary(content)
	}
	return d, err
}

// A blockWriter holds the scratch space of one goroutine.
type blockWriter struct {
	blocks   []byte
	encoder  smallzstd.Encoder
	readBack []byte
}

func (w *blockWriter) append(data, content []byte, d *dictionary) []byte {
	if d == nil || len(content) > smallzstd.MaxInput {
		return appendBlock(data, content)
	}
	start := len(data)
	data = w.encoder.Append(append(data, dictionaryBlock), content, d.matches)
	// The encoder is our own, so nothing it makes is stored until the library has decoded it.
	var err error
	w.readBack, err = d.decode(data[start:], w.readBack)
	if err != nil || !bytes.Equal(w.readBack, content) || len(data)-start > len(content) {
		return appendBlock(data[:start], content)
	}
	return data
}

// appendBlock encodes content without a dictionary.
func appendBlock(data, content []byte) []byte {
	start := len(data)
	if data = compressor().EncodeAll(content, append(data, zstdBlock)); len(data)-start <= len(content) {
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
