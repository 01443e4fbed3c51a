//go:build !unix

package workspace

import (
	"context"
	"errors"
	"os"
	"runtime"
)

// Supported refuses this system, whose files cannot be trusted to show what a detector did to them.
func Supported() error {
	return errors.New("a detector cannot be run on " + runtime.GOOS + "; use Linux, as under WSL, or macOS. Results can be verified and read here")
}

// A Dir would be a directory that moves from tree to tree.
type Dir struct{ path string }

// NewDir returns a Dir that refuses to move.
func NewDir(path string, _ bool) *Dir { return &Dir{path} }

// Path returns the directory's path.
func (d *Dir) Path() string { return d.path }

// MoveTo refuses.
func (*Dir) MoveTo(context.Context, Tree) error { return Supported() }

// A Scratch would be a private temporary directory.
type Scratch struct{ Path string }

// ScratchParent returns where scratch directories would go.
func ScratchParent() string { return os.TempDir() }

// NewScratch refuses.
func NewScratch(string, func(string)) (*Scratch, error) { return nil, Supported() }

// Close does nothing.
func (*Scratch) Close() error { return nil }

// RemoveAll removes a path.
func RemoveAll(path string) error { return os.RemoveAll(path) }
