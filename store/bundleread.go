package store

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/assaybench/assay/store/internal/disk"
)

// OpenBundle opens a file from [Store.WriteBundle] as a read-only store, and
// returns the roots it was written for. It reads the file once and refuses one
// that is damaged; [Store.Verify] then checks that no link leads out of it.
func OpenBundle(ctx context.Context, path string) (*Store, []Link, error) {
	file, err := disk.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, fmt.Errorf("bundle %s: %w", path, ErrNotFound)
	} else if err != nil {
		return nil, nil, err
	}
	s, roots, err := loadBundle(ctx, file)
	if err != nil {
		_ = file.Close()
		return nil, nil, fmt.Errorf("bundle %s: %w", path, err)
	}
	s.loose.closer = file
	return s, roots, nil
}

func loadBundle(ctx context.Context, file *os.File) (*Store, []Link, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, nil, err
	}
	return readBundle(ctx, file, info.Size())
}

// A bundleFile finds the records of a bundle, which stay on disk.
type bundleFile struct {
	name   string
	data   io.ReaderAt
	roots  []sum
	places map[sum]bundlePlace
}

type bundlePlace struct{ offset, size int64 }

func (b *bundleFile) get(id sum) ([]byte, error) {
	place, ok := b.places[id]
	if !ok {
		return nil, nil
	}
	return readAt(b.data, make([]byte, place.size), place.offset)
}

func readBundle(ctx context.Context, data io.ReaderAt, size int64) (*Store, []Link, error) {
	r := &bundleReader{in: bufio.NewReader(io.NewSectionReader(data, 0, size)), end: size - frameTrailer}
	header, a, err := r.header()
	if err != nil {
		return nil, nil, err
	}
	if err := checkBundleSum(data, r.end, a); err != nil {
		return nil, nil, err
	}
	s, err := Open(ctx, Memory(), Options{Algorithm: header.Algorithm})
	if err != nil {
		return nil, nil, err
	}
	s.loose.bundle = &bundleFile{name: "the bundle", data: data, places: map[sum]bundlePlace{}}
	for r.at < r.end {
		item, err := r.item(maxRecordSize)
		if err == nil {
			err = s.admit(ctx, item, bundlePlace{r.at - int64(len(item)), int64(len(item))})
		}
		if err != nil {
			return nil, nil, fmt.Errorf("before byte %d: %w", r.at, err)
		}
	}
	if err := s.admitHeader(ctx, header); err != nil {
		return nil, nil, err
	}
	s.backend = readOnly{s.backend}
	return s, header.Roots, nil
}

func checkBundleSum(data io.ReaderAt, end int64, a algorithm) error {
	checksum := a.newHash()
	if _, err := io.Copy(checksum, io.NewSectionReader(data, 0, end)); err != nil {
		return err
	}
	trailer, err := readAt(data, make([]byte, frameTrailer), end)
	if err == nil && !bytes.Equal(trailer, checksum.Sum(appendHead(nil, majorBytes, sumSize))) {
		err = corruptf("%w: it was changed or cut short", errChecksum)
	}
	return err
}

// admit takes in one item of a bundle: a journal entry, a transient or a record.
func (s *Store) admit(ctx context.Context, item []byte, place bundlePlace) error {
	r, err := parseRecord(item, s.algorithm)
	if err != nil {
		return err
	}
	if !r.sealed() && r.kind == (carried{}).Kind() {
		return s.admitTransient(ctx, r)
	}
	if r.sealed() || r.kind != (journalEntry{}).Kind() {
		if _, repeated := s.loose.bundle.places[r.id]; repeated {
			return s.about(r.id, corruptf("it occurs twice"))
		}
		s.loose.bundle.places[r.id] = place
		return s.ready(ctx)
	}
	e, err := decodeOwn[journalEntry](r.outline)
	if err != nil {
		return err
	}
	key, err := s.Journal(e.Journal).key(e.Number)
	if err != nil {
		return corruptf("%w", err)
	}
	return s.admitFile(ctx, key, e)
}

func (s *Store) admitTransient(ctx context.Context, r record) error {
	data, err := decode[carried](r.outline)
	if err == nil {
		_, err = s.PutTransient(ctx, data, time.Now())
	}
	return err
}

func (s *Store) admitFile(ctx context.Context, key string, object Object) error {
	data, err := frame(object, s.algorithm)
	if err != nil {
		return err
	}
	if err = s.backend.Create(ctx, key, data); errors.Is(err, ErrExists) {
		return corruptf("%s occurs twice", key)
	}
	return err
}

func (s *Store) admitHeader(ctx context.Context, header bundleHeader) error {
	for _, root := range header.Roots {
		id, err := s.algorithm.parse(root.Digest)
		if err != nil {
			return corruptf("a root is empty")
		}
		s.loose.bundle.roots = append(s.loose.bundle.roots, id)
	}
	for name, target := range header.Names {
		key, err := nameKey(name)
		if err != nil {
			return corruptf("%w", err)
		}
		if err := s.admitFile(ctx, key, binding{Name: name, Target: target}); err != nil {
			return err
		}
	}
	if err := s.followHeads(ctx, header.Heads, func(Entry, []byte) error { return nil }); err != nil {
		if ctx.Err() == nil && !errors.Is(err, ErrCorrupt) {
			return corruptf("%w", err)
		}
		return err
	}
	return nil
}

type bundleReader struct {
	in *bufio.Reader
	// at is the offset of the next byte, and end that of the closing sum.
	at, end int64
	buffer  []byte
}

func (r *bundleReader) header() (bundleHeader, algorithm, error) {
	magic, err := r.in.Peek(len(bundleMagic))
	if err != nil && !errors.Is(err, io.EOF) {
		return bundleHeader{}, 0, err
	}
	if string(magic) != bundleMagic {
		return bundleHeader{}, 0, corruptf("it is not a bundle of a version that this release reads; " +
			"if it is an archive, unpack it, and if it is a file of a store, name the store's directory")
	}
	r.skip(len(bundleMagic))
	item, err := r.item(uint64(headerBounds.size)) //nolint:gosec // It is 1 GiB.
	if err != nil {
		return bundleHeader{}, 0, err
	}
	r.buffer = nil // No later item needs one as large.
	for _, a := range []algorithm{blake3Code, sha256Code} {
		if o, err := scanObject(item, a); err == nil {
			if header, err := decode[bundleHeader](o); err == nil && header.Algorithm == a.name() {
				return header, a, nil
			}
		}
	}
	return bundleHeader{}, 0, corruptf("its header cannot be read")
}

// skip passes over bytes that have been peeked at.
func (r *bundleReader) skip(n int) {
	skipped, _ := r.in.Discard(n)
	r.at += int64(skipped)
}

// item returns the next byte string, which lasts until the next call.
func (r *bundleReader) item(limit uint64) ([]byte, error) {
	const longestHead = 9
	start, _ := r.in.Peek(longestHead) // too few bytes fail just below
	head := scanner{data: start}
	size, err := head.expect(majorBytes)
	if err != nil {
		return nil, corruptf("%w", err)
	}
	if size > limit {
		return nil, corruptf("%w: this item may hold at most %d MiB", ErrTooLarge, limit>>20)
	}
	r.skip(head.at)
	if r.at += int64(size); r.at > r.end {
		return nil, corruptf("%w", errTruncated)
	}
	r.buffer = slices.Grow(r.buffer[:0], int(size))[:size]
	_, err = io.ReadFull(r.in, r.buffer)
	return r.buffer, err
}

// readOnly refuses every write to a back end.
type readOnly struct{ Backend }

var errReadOnly = fmt.Errorf("a bundle is read-only; copy it into a store to write: %w", fs.ErrPermission)

func (readOnly) Create(context.Context, string, []byte) error { return errReadOnly }
func (readOnly) Delete(context.Context, string) error         { return errReadOnly }
