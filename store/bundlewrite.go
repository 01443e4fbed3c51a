package store

import (
	"bufio"
	"context"
	"errors"
	"io"
	"maps"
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

// headerBounds leave room for a name for every attempt of a large admission.
var headerBounds = bounds{dividedBounds.size, maxElements}

// A carried is the data of a transient record, as an item of a bundle.
type carried []byte

func (carried) Kind() Kind { return Kind{"store.transient", 1} }

// withheldText stands for the ciphertext in the envelope of an object that was left out.
const withheldText = "withheld"

func (r record) withheld() bool { return string(r.ciphertext) == withheldText }

// BundleContents say what [Store.WriteBundleOf] writes.
type BundleContents struct {
	Roots []Link
	Heads []Head
	// Names are as the bundle will have them, whether or not the store does.
	Names map[string]Link
	// Unsaved, if set, holds further objects, which need not be committed.
	Unsaved *Batch
	// Transients are carried if they are still there. The bundle keeps them past their deadline.
	Transients []digest.Digest
	// Withhold, if set, chooses objects to leave out. Of each, only the digest and the kind are
	// written, and its links are not followed. A reader finds it sealed to nobody: see [Raw.Withheld].
	Withhold func(digest.Digest, Kind) (bool, error)
}

// WriteBundle writes one file that holds the roots, each journal up to its
// head, the names, and every object that any of those leads to. Sealed objects
// stay sealed. [OpenBundle] reads it.
func (s *Store) WriteBundle(ctx context.Context, w io.Writer, roots []Link, heads []Head, names []string) error {
	contents := BundleContents{Roots: roots, Heads: heads, Names: map[string]Link{}}
	for _, name := range names {
		var err error
		if contents.Names[name], err = s.Name(ctx, name); err != nil {
			return err
		}
	}
	return s.WriteBundleOf(ctx, w, contents)
}

// WriteBundleOf is [Store.WriteBundle] for a bundle that holds more than that, or less.
func (s *Store) WriteBundleOf(ctx context.Context, w io.Writer, contents BundleContents) error {
	header := bundleHeader{s.Algorithm(), contents.Roots, contents.Heads, contents.Names}
	reachable := slices.Clone(contents.Roots)
	for _, name := range slices.Sorted(maps.Keys(contents.Names)) {
		if _, err := nameKey(name); err != nil {
			return err
		}
		reachable = append(reachable, contents.Names[name])
	}
	data, _, err := marshalAndScan(header, s.algorithm, headerBounds)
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
	err = s.followHeads(ctx, contents.Heads, func(e Entry, data []byte) error {
		if written[e.Head] {
			return nil
		}
		written[e.Head], reachable = true, append(reachable, e.Payload)
		return writeByteString(out, data[:len(data)-frameTrailer])
	})
	if err != nil {
		return err
	}
	if err := s.writeRecords(ctx, out, reachable, contents); err != nil {
		return err
	}
	if err := s.writeTransients(ctx, out, contents.Transients); err != nil {
		return err
	}
	if err := out.Flush(); err != nil {
		return err
	}
	return writeByteString(w, checksum.Sum(nil))
}

func (s *Store) writeRecords(ctx context.Context, w io.Writer, reachable []Link, contents BundleContents) error {
	t := traversal{core: s.core, seen: map[sum]bool{}, enter: func(r record) error { return writeByteString(w, r.data) }}
	if unsaved := contents.Unsaved; unsaved != nil {
		unsaved.mu.Lock()
		defer unsaved.mu.Unlock()
		for _, p := range unsaved.pending {
			t.seen[p.id], reachable = true, append(reachable, s.algorithm.links(p.links)...)
			if err := writeByteString(w, p.data); err != nil {
				return err
			}
		}
	}
	if contents.Withhold != nil {
		t.replace = func(r record) (record, error) {
			a := s.algorithm
			if withhold, err := contents.Withhold(a.digest(r.id), r.kind); !withhold || err != nil {
				return r, err
			}
			data, err := frame(envelope{a.digest(r.id), r.kind, nil, []byte(withheldText), a.digest(a.sum([]byte(withheldText)))}, a)
			return record{id: r.id, data: data}, err
		}
	}
	return t.run(ctx, reachable)
}

func (s *Store) writeTransients(ctx context.Context, w io.Writer, transients []digest.Digest) error {
	for _, d := range slices.Compact(slices.Sorted(slices.Values(transients))) {
		data, err := s.GetTransient(ctx, d)
		if errors.Is(err, ErrNotFound) {
			continue
		}
		if err == nil {
			data, _, err = marshalAndScan(carried(data), s.algorithm, wholeBounds)
		}
		if err == nil {
			err = writeByteString(w, data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func writeByteString(w io.Writer, data []byte) error {
	if _, err := w.Write(appendHead(nil, majorBytes, uint32(len(data)))); err != nil {
		return err
	}
	_, err := w.Write(data)
	return err
}
