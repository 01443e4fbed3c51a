package census

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/opencontainers/go-digest"
)

// A treeEntry is a regular file, a symbolic link or an empty directory.
type treeEntry struct {
	path string // from the root, with forward slashes
	disk string
	mode fs.FileMode
}

// listTree lists a directory in a fixed order, leaving out only its own .git. A file is a tree of one.
func listTree(ctx context.Context, dir string) ([]treeEntry, error) {
	if info, err := os.Stat(dir); err == nil && info.Mode().IsRegular() {
		return []treeEntry{{path: filepath.Base(dir), disk: dir}}, nil
	}
	var entries []treeEntry
	var walk func(relative string) error
	walk = func(relative string) error {
		disk := filepath.Join(dir, filepath.FromSlash(relative))
		children, err := os.ReadDir(disk)
		if err != nil {
			return fmt.Errorf("%w; the guard must read every directory", err)
		}
		if len(children) == 0 {
			entries = append(entries, treeEntry{path: relative, disk: disk, mode: fs.ModeDir})
		}
		for _, child := range children {
			entry := treeEntry{path: path.Join(relative, child.Name()), disk: filepath.Join(disk, child.Name()), mode: child.Type()}
			switch {
			case entry.path == ".git":
			case entry.mode.IsDir():
				if err := walk(entry.path); err != nil {
					return err
				}
			case entry.mode.IsRegular(), entry.isLink():
				entries = append(entries, entry)
			default:
				return fmt.Errorf("%s is a pipe, socket or device, which the guard cannot read; remove it", entry.disk)
			}
		}
		return ctx.Err()
	}
	if err := walk("."); err != nil {
		return nil, err
	}
	return entries, nil
}

func (e treeEntry) isLink() bool { return e.mode&fs.ModeSymlink != 0 }

// open returns a file's content, or a link's target as text.
func (e treeEntry) open() (io.ReadCloser, error) {
	if !e.isLink() {
		return os.Open(e.disk)
	}
	target, err := os.Readlink(e.disk)
	return io.NopCloser(strings.NewReader(target)), err
}

// read passes an entry's content to scan and returns the digest of those very bytes.
func (e treeEntry) read(ctx context.Context, scan func(io.Reader)) (digest.Digest, error) {
	file, err := e.open()
	if err != nil {
		return "", fmt.Errorf("%w; the guard must read every file", err)
	}
	defer file.Close()
	digester := digest.SHA256.Digester()
	content := &stickyReader{ctx: ctx, source: io.TeeReader(file, digester.Hash())}
	scan(content)
	if _, err := io.Copy(io.Discard, content); err != nil {
		return "", fmt.Errorf("reading %s: %w", e.disk, err)
	}
	return digester.Digest(), nil
}

// A stickyReader repeats its first error, so that no reader above it can swallow one.
type stickyReader struct {
	ctx    context.Context
	source io.Reader
	err    error
}

func (r *stickyReader) Read(p []byte) (n int, err error) {
	if r.err == nil {
		r.err = r.ctx.Err()
	}
	if r.err == nil {
		n, r.err = r.source.Read(p)
	}
	return n, r.err
}

// addTo writes an entry's line of the tree digest. No path holds a NUL.
func (e treeEntry) addTo(tree digest.Digester, content digest.Digest) {
	kind := "file"
	if e.isLink() {
		kind = "link"
	}
	fmt.Fprintf(tree.Hash(), "%s %s %s\x00", kind, content, e.path)
}

// TreeDigest returns the digest that [Guard] reports for a directory. It covers the path
// and content of every file and symbolic link outside the directory's own .git, and
// neither times, permissions nor empty directories.
func TreeDigest(dir string) (digest.Digest, error) {
	ctx := context.Background()
	entries, err := listTree(ctx, dir)
	if err != nil {
		return "", err
	}
	tree := digest.SHA256.Digester()
	for _, entry := range entries {
		if entry.mode.IsDir() {
			continue
		}
		content, err := entry.read(ctx, func(io.Reader) {})
		if err != nil {
			return "", err
		}
		entry.addTo(tree, content)
	}
	return tree.Digest(), nil
}
