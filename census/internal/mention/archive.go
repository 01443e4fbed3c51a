package mention

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/assaybench/assay/internal/input/textfile"
)

const (
	maxDepth    = 4
	maxZipBytes = 256 << 20
	// An archive may unpack to baseAllowance plus maxExpansion times what has been read of it.
	baseAllowance = 16 << 20
	maxExpansion  = 200
)

var errTooLarge = fmt.Errorf("it unpacks to more than %d times its size", maxExpansion)

// InFile looks in a file's content, unpacking it if need be. After an error, found may be incomplete.
func (f *Finder) InFile(ctx context.Context, content io.Reader, found Found) error {
	u := &unpacker{Finder: f, ctx: ctx, found: found, allowance: baseAllowance}
	return u.scan(meter{content, u, maxExpansion}, 0)
}

type unpacker struct {
	*Finder
	ctx       context.Context
	found     Found
	allowance int64
}

// A meter changes the allowance by rate for each byte read.
type meter struct {
	source   io.Reader
	unpacker *unpacker
	rate     int64
}

func (m meter) Read(p []byte) (int, error) {
	if m.unpacker.allowance < 0 {
		return 0, errTooLarge
	}
	if err := m.unpacker.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.source.Read(p)
	m.unpacker.allowance += m.rate * int64(n)
	return n, err
}

func (u *unpacker) scan(source io.Reader, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("archives are nested more than %d deep", maxDepth)
	}
	content := bufio.NewReader(source)
	magic, err := content.Peek(tarMagicAt + len("ustar"))
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	is := func(at int, mark string) bool { return len(magic) > at && bytes.HasPrefix(magic[at:], []byte(mark)) }
	switch {
	case is(0, "PK\x03\x04"):
		return u.scanZip(content, depth)
	case is(tarMagicAt, "ustar") && bytes.IndexByte(magic, 0) >= 0:
		return u.scanTar(content, depth)
	case is(0, "\x1f\x8b\x08"):
		unpacked, err := gzip.NewReader(content)
		if err != nil {
			return err
		}
		u.InPath(unpacked.Name, u.found)
		return u.scanUnpacked(unpacked, depth)
	case is(0, "BZh") && is(4, "1AY&SY"):
		return u.scanUnpacked(bzip2.NewReader(content), depth)
	case is(0, "\x28\xb5\x2f\xfd"):
		unpacked, err := zstd.NewReader(content, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
		if err != nil {
			return err
		}
		defer unpacked.Close()
		return u.scanUnpacked(unpacked, depth)
	case is(0, "\xfd7zXZ\x00"), is(0, "7z\xbc\xaf\x27\x1c"), is(0, "Rar!\x1a\x07"), is(0, "\x04\x22\x4d\x18"):
		return errors.New("it is packed with xz, 7z, rar or lz4")
	}
	return u.inStream(content, depth == 0, u.found)
}

func (u *unpacker) scanUnpacked(content io.Reader, depth int) error {
	return u.scan(meter{content, u, -1}, depth+1)
}

func (u *unpacker) scanZip(content io.Reader, depth int) error {
	whole, err := textfile.ReadAll(content, maxZipBytes)
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(bytes.NewReader(whole), int64(len(whole)))
	if err != nil {
		return err
	}
	u.InPath(archive.Comment, u.found)
	for _, member := range archive.File {
		u.InPath(member.Name, u.found)
		unpacked, err := member.Open()
		if err != nil {
			return err
		}
		err = u.scanUnpacked(unpacked, depth)
		unpacked.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

const tarMagicAt = 257

func (u *unpacker) scanTar(content io.Reader, depth int) error {
	archive := tar.NewReader(content)
	for {
		member, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return u.inStream(content, false, u.found) // Archives can be joined end to end.
		} else if err != nil {
			return err
		}
		u.InPath(member.Name+"\n"+member.Linkname, u.found)
		if err := u.scanUnpacked(archive, depth); err != nil {
			return err
		}
	}
}
