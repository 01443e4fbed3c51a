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
	path   string
	root   *placed
	seed   maphash.Seed
	coarse bool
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
	m := move{dir: d}
	root, err := m.arrange(tree.root, d.path, d.root, nil)
	if err == nil {
		err = m.fill(ctx, tree)
	}
	if d.root = nil; err == nil {
		d.root = root
	}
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
