package workspace

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// epoch is the modification time of everything, so that times say nothing about what changed.
var epoch = time.Date(2001, time.January, 1, 0, 0, 0, 0, time.UTC)

// A stamp changes whenever a file does. No program can set the change time.
type stamp struct {
	inode, links      uint64
	mode              uint32
	size              int64
	modified, changed unix.Timespec
}

func stampOf(path string) (stamp, error) {
	var st unix.Stat_t
	if err := unix.Lstat(path, &st); err != nil {
		return stamp{}, &fs.PathError{Op: "lstat", Path: path, Err: err}
	}
	return stamp{st.Ino, uint64(st.Nlink), uint32(st.Mode), st.Size, st.Mtim, st.Ctim}, nil //nolint:unconvert // The types differ by system.
}

// A placed is a file or directory as it was left on disk.
type placed struct {
	path     string
	id       string
	stamp    stamp
	children map[string]*placed // nil for a file
	// recent is set from a write until the next check. Where clocks are coarse,
	// a second write that follows at once can leave the stamp as it was.
	recent bool
	sum    uint64
}

// A Dir is a directory that moves from tree to tree, writing only what differs.
type Dir struct {
	path    string
	root    *placed
	seed    maphash.Seed
	coarse  bool
	written int64
}

// NewDir returns a Dir that owns path, whose parent must exist.
func NewDir(path string) *Dir { return &Dir{path: path, seed: maphash.MakeSeed()} }

// Path returns the directory's path.
func (d *Dir) Path() string { return d.path }

// MoveTo makes the directory hold exactly a tree. If anyone has touched it since
// the last move, it is rebuilt from nothing.
func (d *Dir) MoveTo(ctx context.Context, tree Tree) error {
	if d.root == nil || !d.intact(d.root) {
		if err := RemoveAll(d.path); err != nil {
			return err
		}
		d.root, d.coarse = nil, coarseClock(d.path)
	}
	d.written = 0
	var err error
	d.root, err = d.place(ctx, tree, tree.root, d.path, d.root)
	if errors.Is(err, unix.ENAMETOOLONG) || errors.Is(err, unix.EEXIST) || errors.Is(err, unix.EILSEQ) {
		return fmt.Errorf("%w: this file system cannot hold one of its names", ErrUnusable)
	}
	return err
}

func (d *Dir) intact(p *placed) bool {
	if now, err := stampOf(p.path); err != nil || now != p.stamp {
		return false
	}
	if p.recent && !d.sameContent(p) {
		return false
	}
	p.recent = false
	for _, child := range p.children {
		if !d.intact(child) {
			return false
		}
	}
	return true
}

func (d *Dir) sameContent(p *placed) bool {
	if p.children != nil {
		entries, err := os.ReadDir(p.path)
		return err == nil && len(entries) == len(p.children)
	}
	data, err := os.ReadFile(p.path)
	return err == nil && maphash.Bytes(d.seed, data) == p.sum
}

// coarseClock reports whether two changes to a file at path can get one change time.
func coarseClock(path string) bool {
	defer os.Remove(path)
	if os.WriteFile(path, nil, 0o600) != nil {
		return true
	}
	var last stamp
	for range 8 {
		now, err := pin(path)
		if err != nil || now == last {
			return true
		}
		last = now
	}
	return false
}

// place turns old, which may be nil, into n. It returns nil for a file that is left out.
func (d *Dir) place(ctx context.Context, tree Tree, n *node, path string, old *placed) (*placed, error) {
	if old != nil && old.id == n.id && n.id != "" {
		return old, nil
	}
	if old != nil && (old.children != nil) != n.isDir {
		if err := RemoveAll(path); err != nil {
			return nil, err
		}
		old = nil
	}
	p := &placed{path: path, id: n.id, recent: d.coarse}
	var err error
	if n.isDir {
		err = d.placeDir(ctx, tree, n, p, old)
	} else {
		err = d.placeFile(ctx, tree, n, p, old != nil)
	}
	if errors.Is(err, errLeftOut) {
		return nil, RemoveAll(path)
	}
	if err != nil {
		return nil, err
	}
	if p.stamp, err = pin(path); err != nil {
		return nil, err
	}
	return p, nil
}

func (d *Dir) placeDir(ctx context.Context, tree Tree, n *node, p, old *placed) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if old == nil {
		if err := os.Mkdir(p.path, 0o755); err != nil {
			return err
		}
		old = &placed{}
	}
	for name, child := range old.children {
		if n.child(name) == nil {
			if err := RemoveAll(child.path); err != nil {
				return err
			}
		}
	}
	p.children = make(map[string]*placed, len(n.children))
	for _, child := range n.children {
		next, err := d.place(ctx, tree, child, p.path+"/"+child.name, old.children[child.name])
		if err != nil {
			return err
		}
		if next != nil {
			p.children[child.name] = next
		}
	}
	return nil
}

func (d *Dir) placeFile(ctx context.Context, tree Tree, n *node, p *placed, exists bool) error {
	data, err := tree.content(ctx, n)
	if err != nil {
		return err
	}
	if d.written += int64(len(data)); d.written > maxTreeBytes {
		return fmt.Errorf("%w: it holds more than %d GiB", ErrUnusable, maxTreeBytes>>30)
	}
	if p.recent {
		p.sum = maphash.Bytes(d.seed, data)
	}
	if err := overwrite(p.path, data, exists); err != nil {
		return &fs.PathError{Op: "write", Path: p.path, Err: err}
	}
	return nil
}

// overwrite reuses a file's pages and inode, and makes far fewer system calls than os.WriteFile.
func overwrite(path string, data []byte, exists bool) error {
	flags := unix.O_WRONLY | unix.O_NOFOLLOW | unix.O_CLOEXEC
	if !exists {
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
	if exists && err == nil {
		err = unix.Ftruncate(fd, int64(len(data)))
	}
	return errors.Join(err, unix.Close(fd))
}

func pin(path string) (stamp, error) {
	if err := os.Chtimes(path, epoch, epoch); err != nil {
		return stamp{}, err
	}
	return stampOf(path)
}

// RemoveAll removes a path, even if a detector took away the permission to. It follows no link.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700) // The removal below reports what still fails.
		}
		return nil
	})
	return os.RemoveAll(path)
}
