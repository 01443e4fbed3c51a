//go:build unix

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
	// stamp is zero from a write, or a read, until the file is pinned.
	stamp    stamp
	children map[string]*placed // nil for a file
	// id, size and sum describe a file's content.
	id   string
	size int64
	sum  uint64
}

func (p *placed) isDir() bool { return p.children != nil }

// A Dir is a directory that moves from tree to tree, writing only what differs.
type Dir struct {
	path string
	root *placed
	wary bool
	// vague is set where a read, or a change that follows another at once, can leave a file's times as they were.
	vague bool
}

// NewDir returns a Dir that owns path, whose parent must exist.
//
// A wary Dir is for a detector that has no other way to remember or to learn what changed, and may
// try to hide a write. Each move then reads every file that it keeps, and renews its change time.
func NewDir(path string, wary bool) *Dir { return &Dir{path: path, wary: wary} }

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
		d.vague = !keepsGoodTimes(d.path)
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
