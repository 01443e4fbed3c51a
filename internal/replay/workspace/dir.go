package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// A placed is a file or directory as it was left on disk.
type placed struct {
	stamp    stamp
	children map[string]*placed // nil for a file
	// id and sum describe a file's content.
	id  string
	sum uint64
}

func (p *placed) isDir() bool { return p.children != nil }

// A Dir is a directory that moves from tree to tree, writing only what differs.
type Dir struct {
	path string
	root *placed
	// coarse is set where a change that follows another at once can leave a stamp as it was.
	coarse bool
}

// NewDir returns a Dir that owns path, whose parent must exist.
func NewDir(path string) *Dir { return &Dir{path: path} }

// Path returns the directory's path.
func (d *Dir) Path() string { return d.path }

// MoveTo makes the directory hold exactly a tree. Each file or directory that
// anyone has touched since the last move is made anew.
func (d *Dir) MoveTo(ctx context.Context, tree Tree) error {
	old := d.root
	if d.root = nil; old == nil {
		if err := RemoveAll(d.path); err != nil {
			return err
		}
		d.coarse = coarseClock(d.path)
	}
	m := &move{ctx: ctx, dir: d, source: tree.source}
	parent, name := filepath.Dir(d.path), filepath.Base(d.path)
	var root *placed
	err := m.throughout(parent, func(in opened) {
		var err error
		root, err = m.place(in, name, tree.root, old)
		m.fail(d.path, err)
	})
	if err = cmp.Or(ctx.Err(), err); err == nil {
		err = m.throughout(parent, func(in opened) { m.pin(in, &placed{children: map[string]*placed{name: root}}) })
	}
	if err == nil {
		d.root = root
	}
	if errors.Is(err, unix.ENAMETOOLONG) || errors.Is(err, unix.EEXIST) || errors.Is(err, unix.EILSEQ) {
		return fmt.Errorf("%w: this file system cannot hold one of its names", ErrUnusable)
	}
	return err
}
