package workspace

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"path"
	"time"
)

// epoch is the modification time of everything, so that times say nothing about what changed.
var epoch = time.Date(2001, time.January, 1, 0, 0, 0, 0, time.UTC)

// FS returns a read-only view of the tree that touches no disk. It calls onRead,
// from any goroutine, with the path of each file whose content is read.
func (t Tree) FS(ctx context.Context, onRead func(path string)) fs.FS {
	return treeFS{ctx, t, onRead}
}

type treeFS struct {
	ctx    context.Context
	tree   Tree
	onRead func(string)
}

func (f treeFS) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	n := f.tree.lookup(name)
	if n == nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	opened := &file{entry: entry{fs: f, node: n, path: name}, unlisted: n.children}
	if !n.isDir {
		data, err := f.tree.source.content(f.ctx, n)
		if err != nil {
			return nil, &fs.PathError{Op: "open", Path: name, Err: err}
		}
		opened.content, opened.size = bytes.NewReader(data), int64(len(data))
	}
	return opened, nil
}

// An entry is both the fs.DirEntry and the fs.FileInfo of a node.
type entry struct {
	fs   treeFS
	node *node
	path string
	size int64
}

func (e entry) Name() string       { return path.Base(e.path) }
func (e entry) IsDir() bool        { return e.node.isDir }
func (e entry) Type() fs.FileMode  { return e.Mode().Type() }
func (e entry) Size() int64        { return e.size }
func (e entry) ModTime() time.Time { return epoch }
func (e entry) Sys() any           { return nil }

func (e entry) Mode() fs.FileMode {
	if e.node.isDir {
		return fs.ModeDir | 0o555
	}
	return 0o444
}

func (e entry) Info() (fs.FileInfo, error) { return fs.Stat(e.fs, e.path) }

type file struct {
	entry    entry
	content  *bytes.Reader
	size     int64
	unlisted []*node
}

func (f *file) Close() error { return nil }

func (f *file) Stat() (fs.FileInfo, error) {
	info := f.entry
	info.size = f.size
	return info, nil
}

func (f *file) Read(p []byte) (int, error) {
	if f.content == nil {
		return 0, &fs.PathError{Op: "read", Path: f.entry.path, Err: fs.ErrInvalid}
	}
	f.entry.fs.onRead(f.entry.path)
	return f.content.Read(p)
}

func (f *file) ReadDir(limit int) ([]fs.DirEntry, error) {
	if f.content != nil {
		return nil, &fs.PathError{Op: "readdir", Path: f.entry.path, Err: fs.ErrInvalid}
	}
	count := len(f.unlisted)
	if limit > 0 {
		if count == 0 {
			return nil, io.EOF
		}
		count = min(count, limit)
	}
	entries := make([]fs.DirEntry, count)
	for i, child := range f.unlisted[:count] {
		entries[i] = entry{fs: f.entry.fs, node: child, path: path.Join(f.entry.path, child.name)}
	}
	f.unlisted = f.unlisted[count:]
	return entries, nil
}
