package main

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/zeebo/blake3"
)

// A floor is the least that verifying a pack can cost: decompressing its blocks
// and hashing its records, from memory, on every core, with nothing else checked.
type floor struct {
	decoder *zstd.Decoder
	blocks  []floorBlock
}

type floorBlock struct {
	offset  int
	data    []byte
	records []floorRecord
}

type floorRecord struct {
	sum          [32]byte
	offset, size int
}

// newFloor reads the one pack of the store in dir, as docs/format.md lays it out.
func newFloor(dir string) (*floor, error) {
	const headerSize, entrySize = 20, 48
	packs, _ := filepath.Glob(filepath.Join(dir, "packs", "*.pack"))
	if len(packs) != 1 {
		return nil, errors.New("the batch did not make exactly one pack")
	}
	pack, err := os.ReadFile(packs[0])
	if err != nil {
		return nil, err
	}
	field := func(at int) int { return int(binary.BigEndian.Uint32(pack[at:])) }
	indexEnd := headerSize + entrySize*field(8)
	byOffset := map[int]floorBlock{}
	for at := headerSize; at < indexEnd; at += entrySize {
		offset := field(at + 32)
		record := floorRecord{[32]byte(pack[at:]), field(at + 40), field(at + 44)}
		byOffset[offset] = floorBlock{offset, pack[offset : offset+field(at+36)], append(byOffset[offset].records, record)}
	}
	f := &floor{}
	for _, block := range byOffset {
		f.blocks = append(f.blocks, block)
	}
	slices.SortFunc(f.blocks, func(a, b floorBlock) int { return a.offset - b.offset })
	f.decoder, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(0))
	return f, err
}

func (f *floor) check() error {
	shares := slices.Collect(slices.Chunk(f.blocks, len(f.blocks)/runtime.GOMAXPROCS(0)+1))
	errs := make([]error, len(shares))
	var group sync.WaitGroup
	for i, share := range shares {
		group.Go(func() { errs[i] = f.checkBlocks(share) })
	}
	group.Wait()
	return errors.Join(errs...)
}

func (f *floor) checkBlocks(blocks []floorBlock) (err error) {
	var buffer []byte
	for _, block := range blocks {
		content := block.data[1:]
		if compressed := block.data[0] != 0; compressed {
			if buffer, err = f.decoder.DecodeAll(content, buffer[:0]); err != nil {
				return err
			}
			content = buffer
		}
		for _, r := range block.records {
			if blake3.Sum256(content[r.offset:][:r.size]) != r.sum {
				return errors.New("a record does not match its digest")
			}
		}
	}
	return nil
}
