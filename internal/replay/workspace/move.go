//go:build unix

package workspace

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"os"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// maxHands bounds the directories that one move works in at once.
const maxHands = 8

// A move takes a Dir to one tree. It trusts nothing on disk that it has not just checked.
type move struct {
	ctx    context.Context
	dir    *Dir
	source *Source
	hands  errgroup.Group
	bytes  atomic.Int64

	mu sync.Mutex
	// err is the failure at the least path, so that a case's reason does not depend on timing.
	err   error
	errAt string
}

// throughout does work in a directory, and waits for all that it hands out.
func (m *move) throughout(path string, work func(opened)) error {
	m.hands.SetLimit(maxHands)
	m.inside(path, work)
	_ = m.hands.Wait()
	if m.tooLarge() {
		return fmt.Errorf("%w: it holds more than %d GiB", ErrUnusable, maxTreeBytes>>30)
	}
	return m.err
}

func (m *move) tooLarge() bool { return m.bytes.Load() > maxTreeBytes }

func (m *move) fail(path string, err error) {
	if err == nil {
		return
	}
	if errno, ok := err.(unix.Errno); ok { //nolint:errorlint // Only a bare number lacks a path.
		err = &fs.PathError{Op: "check out", Path: path, Err: errno}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.err == nil || path < m.errAt {
		m.err, m.errAt = err, path
	}
}

// An opened is a directory in which to work by name, which spares the kernel walking each path.
type opened struct {
	fd   int
	path string
}

const directoryFlags = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC

// inside hands the work in a directory to a free hand, or else does it at once.
func (m *move) inside(path string, work func(opened)) {
	job := func() error {
		runtime.Gosched() // A write to the store may be waiting for a processor between two syncs.
		fd, err := unix.Open(path, directoryFlags, 0)
		if m.fail(path, err); err == nil {
			defer unix.Close(fd)
			work(opened{fd, path})
		}
		return nil
	}
	if !m.hands.TryGo(job) {
		_ = job()
	}
}

func (o opened) join(name string) string { return o.path + "/" + name }

// place turns old, which may be nil, into n. It returns nil for a file that is left out.
func (m *move) place(in opened, name string, n *node, old *placed) (*placed, error) {
	if len(in.path)+1+len(name) >= unix.PathMax {
		return nil, unix.ENAMETOOLONG
	}
	if old != nil && (old.isDir() != n.isDir || !m.intact(in, name, old, n)) {
		if err := discard(in, name, old); err != nil {
			return nil, err
		}
		old = nil
	}
	if !n.isDir {
		return m.placeFile(in, name, n, old)
	}
	if old == nil {
		if err := unix.Mkdirat(in.fd, name, 0o755); err != nil {
			return nil, err
		}
		old = &placed{children: make(map[string]*placed, len(n.children))}
	}
	m.inside(in.join(name), func(dir opened) { m.fill(dir, n, old) })
	return old, nil
}

// intact reports whether p is as it was left, as far as that matters for turning it into n.
func (m *move) intact(in opened, name string, p *placed, n *node) bool {
	now, accessed, err := stampAt(in.fd, name)
	switch {
	case err != nil || now != p.stamp:
		return false
	case p.isDir() && m.dir.vague:
		entries, err := os.ReadDir(in.join(name))
		return err == nil && len(entries) == len(p.children)
	case !p.isDir() && p.id == n.id && (accessed || m.dir.vague || m.dir.wary):
		// A write through a memory map can leave the stamp as it was.
		p.stamp = stamp{}
		return holds(in, name, p.sum)
	}
	return true
}

func (m *move) fill(dir opened, n *node, p *placed) {
	for name, child := range p.children {
		if now := n.child(name); now == nil || n.completesRepository(now) {
			m.fail(dir.join(name), discard(dir, name, child))
			delete(p.children, name)
		}
	}
	// Directories go first, so that other hands have work meanwhile.
	for _, isDir := range []bool{true, false} {
		for _, child := range n.children {
			if child.isDir != isDir || n.completesRepository(child) || m.tooLarge() || m.ctx.Err() != nil {
				continue
			}
			now, err := m.place(dir, child.name, child, p.children[child.name])
			if p.children[child.name] = now; now == nil {
				delete(p.children, child.name)
			}
			if err != nil {
				m.fail(dir.join(child.name), err)
			}
		}
	}
}

func (m *move) placeFile(in opened, name string, n *node, old *placed) (*placed, error) {
	if old != nil && old.id == n.id {
		m.bytes.Add(old.size)
		return old, nil
	}
	data, err := m.source.content(m.ctx, n)
	switch {
	case errors.Is(err, errLeftOut) && old != nil:
		return nil, discard(in, name, old)
	case errors.Is(err, errLeftOut):
		return nil, nil
	case err != nil:
		return nil, err
	case m.bytes.Add(int64(len(data))) > maxTreeBytes:
		return nil, nil
	}
	return &placed{id: n.id, size: int64(len(data)), sum: maphash.Bytes(seed, data)}, overwrite(in, name, data, old)
}

// pin gives everything below a directory the same times, and remembers its stamps. It is
// a pass of its own, so that the gaps between change times do not show what was written.
func (m *move) pin(dir opened, p *placed) {
	for name, child := range p.children {
		if child.isDir() {
			m.inside(dir.join(name), func(below opened) { m.pin(below, child) })
		}
	}
	for name, child := range p.children {
		if !child.isDir() && !child.stamp.isZero() {
			continue
		}
		var err error
		if child.stamp, err = pinAt(dir.fd, name); err != nil {
			m.fail(dir.join(name), err)
		}
	}
}
