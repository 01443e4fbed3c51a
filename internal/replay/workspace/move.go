package workspace

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// A move first arranges a Dir's directories, then fills in the files that differ.
type move struct {
	dir    *Dir
	dirs   []*placed
	writes []write
}

type write struct {
	node              *node
	file, old, parent *placed
}

// arrange turns old, which may be nil, into n, but for the content of files.
func (m *move) arrange(n *node, path string, old, parent *placed) (*placed, error) {
	if old != nil && (old.children != nil) != n.isDir {
		if err := remove(old); err != nil {
			return nil, err
		}
		old = nil
	}
	p := &placed{path: path, id: n.id, recent: m.dir.coarse}
	if !n.isDir {
		m.writes = append(m.writes, write{n, p, old, parent})
		return p, nil
	}
	if old == nil {
		if err := os.Mkdir(path, 0o755); err != nil {
			return nil, err
		}
		old = &placed{children: make(map[string]*placed, len(n.children))}
	}
	m.dirs, p.children = append(m.dirs, p), old.children
	for name, child := range p.children {
		if n.child(name) == nil {
			if err := remove(child); err != nil {
				return nil, err
			}
			delete(p.children, name)
		}
	}
	for _, child := range n.children {
		was := p.children[child.name]
		if was != nil && was.id == child.id && child.id != "" {
			continue
		}
		var err error
		if p.children[child.name], err = m.arrange(child, path+"/"+child.name, was, p); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// remove is quicker than RemoveAll, since it knows what is there.
func remove(p *placed) error {
	if p.children == nil {
		return os.NewSyscallError("unlink", unix.Unlink(p.path))
	}
	for _, child := range p.children {
		if err := remove(child); err != nil {
			return err
		}
	}
	return os.NewSyscallError("rmdir", unix.Rmdir(p.path))
}

func (m *move) fill(ctx context.Context, tree Tree) (err error) {
	files := make([]*node, len(m.writes))
	for i, w := range m.writes {
		files[i] = w.node
	}
	var total int64
	tree.source.fetch(ctx, files, func(i int, content fetched) bool {
		if total += int64(len(content.data)); total > maxTreeBytes {
			err = fmt.Errorf("%w: it holds more than %d GiB", ErrUnusable, maxTreeBytes>>30)
		} else {
			err = m.put(m.writes[i], content)
		}
		return err == nil
	})
	if err != nil {
		return err
	}
	for _, dir := range m.dirs {
		if dir.stamp, err = pin(dir.path); err != nil {
			return err
		}
	}
	return nil
}

func (m *move) put(w write, content fetched) (err error) {
	if errors.Is(content.err, errLeftOut) {
		delete(w.parent.children, w.node.name)
		return RemoveAll(w.file.path)
	}
	if content.err != nil {
		return content.err
	}
	if w.file.recent {
		w.file.sum = maphash.Bytes(m.dir.seed, content.data)
	}
	if err := overwrite(w.file.path, content.data, w.old); err != nil {
		return &fs.PathError{Op: "write", Path: w.file.path, Err: err}
	}
	w.file.stamp, err = pin(w.file.path)
	return err
}

// overwrite reuses the old file's pages and inode, and makes fewer system calls than os.WriteFile.
func overwrite(path string, data []byte, old *placed) error {
	flags := unix.O_WRONLY | unix.O_NOFOLLOW | unix.O_CLOEXEC
	if old == nil {
		flags |= unix.O_CREAT | unix.O_EXCL
	}
	fd, err := unix.Open(path, flags, 0o644)
	if err != nil {
		return err
	}
	for rest := data; len(rest) > 0 && err == nil; {
		var n int
		if n, err = unix.Write(fd, rest); err == nil {
			rest = rest[n:]
		}
	}
	if err == nil && old != nil && old.stamp.size > int64(len(data)) {
		err = unix.Ftruncate(fd, int64(len(data)))
	}
	return errors.Join(err, unix.Close(fd))
}
