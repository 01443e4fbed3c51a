package store

import (
	"bufio"
	"context"
	"io"
	"slices"

	"github.com/opencontainers/go-digest"
)

// A bundle is a CBOR sequence: bundleMagic, and then byte strings that hold a
// header, journal entries, records, and last the sum of all that came before.
// Nothing is compressed, so that a checker needs only CBOR and a hash function.
const bundleMagic = "\x6eassay-bundle/1"

type bundleHeader struct {
	Algorithm digest.Algorithm `json:"algorithm"`
	Roots     []Link           `json:"roots"`
	Heads     []Head           `json:"heads"`
	Names     map[string]Link  `json:"names"`
}

func (bundleHeader) Kind() Kind { return Kind{"store.bundle", 1} }

// WriteBundle writes one file that holds the roots, each journal up to its
// head, the names, and every object that any of those leads to. Sealed objects
// stay sealed. [OpenBundle] reads it.
func (s *Store) WriteBundle(ctx context.Context, w io.Writer, roots []Link, heads []Head, names []string) error {
	header := bundleHeader{s.Algorithm(), roots, heads, map[string]Link{}}
	reachable := slices.Clone(roots)
	for _, name := range slices.Sorted(slices.Values(names)) {
		target, err := s.Name(ctx, name)
		if err != nil {
			return err
		}
		header.Names[name], reachable = target, append(reachable, target)
	}
	data, _, err := marshalAndScan(header, s.algorithm, wholeBounds)
	if err != nil {
		return err
	}
	checksum := s.algorithm.newHash()
	out := bufio.NewWriter(io.MultiWriter(w, checksum))
	_, _ = out.WriteString(bundleMagic) // a bufio.Writer repeats its error at Flush
	if err := writeByteString(out, data); err != nil {
		return err
	}
	written := map[Head]bool{}
	err = s.followHeads(ctx, heads, func(e Entry, data []byte) error {
		if written[e.Head] {
			return nil
		}
		written[e.Head], reachable = true, append(reachable, e.Payload)
		return writeByteString(out, data[:len(data)-frameTrailer])
	})
	if err != nil {
		return err
	}
	if err := s.traverse(ctx, reachable, func(r record) error { return writeByteString(out, r.data) }, nil); err != nil {
		return err
	}
	if err := out.Flush(); err != nil {
		return err
	}
	return writeByteString(w, checksum.Sum(nil))
}

func writeByteString(w io.Writer, data []byte) error {
	if _, err := w.Write(appendHead(nil, majorBytes, uint32(len(data)))); err != nil {
		return err
	}
	_, err := w.Write(data)
	return err
}
