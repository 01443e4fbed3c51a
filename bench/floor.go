package main

import (
	"bytes"
	"errors"
	"slices"

	"github.com/zeebo/blake3"
)

// A floor is the least that verifying can cost: decompressing and hashing, from
// memory, on every core. Its objects share large frames, which decompress
// fastest, though no store that offers random reads could use them.
type floor []floorFrame

type floorFrame struct {
	compressed []byte
	sizes      []int
	sums       [][32]byte
}

func newFloor(objects [][]byte) floor {
	const objectsPerFrame = 128
	var f floor
	for group := range slices.Chunk(objects, objectsPerFrame) {
		frame := floorFrame{compressed: compressor.EncodeAll(bytes.Join(group, nil), nil)}
		for _, object := range group {
			frame.sizes, frame.sums = append(frame.sizes, len(object)), append(frame.sums, blake3.Sum256(object))
		}
		f = append(f, frame)
	}
	return f
}

func (f floor) check() error {
	return inShares(f, func(frames []floorFrame) (err error) {
		var buffer []byte
		for _, frame := range frames {
			if buffer, err = decompressor.DecodeAll(frame.compressed, buffer[:0]); err != nil {
				return err
			}
			rest := buffer
			for i, size := range frame.sizes {
				if blake3.Sum256(rest[:size]) != frame.sums[i] {
					return errors.New("an object does not match its digest")
				}
				rest = rest[size:]
			}
		}
		return nil
	})
}
