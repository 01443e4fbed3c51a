// Package disk holds every call by which the directory back end changes a file
// system, so that a test can make any one of them fail.
package disk

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// A Writer changes a file system.
type Writer interface {
	Mkdir(path string) error
	// Create opens a new file for writing.
	Create(path string) (File, error)
	// Publish moves a file, or fails with fs.ErrExist if the target is taken.
	Publish(from, to string) error
	// SyncDir makes a directory's entries durable.
	SyncDir(path string) error
	Remove(path string) error
}

// A File is a new file, open for writing.
type File interface {
	io.WriteCloser
	Sync() error
}

// OS is the real file system.
type OS struct{}

// Mkdir implements [Writer].
func (OS) Mkdir(path string) error { return os.Mkdir(path, 0o777) }

// Create implements [Writer].
func (OS) Create(path string) (File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|nonBlocking, 0o666)
}

// Publish implements [Writer].
func (OS) Publish(from, to string) error {
	if err := renameExclusive(from, to); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	if err := os.Link(from, to); err != nil {
		return err
	}
	_ = os.Remove(from) // the file is published; a leftover is swept later
	return nil
}

// SyncDir implements [Writer].
func (OS) SyncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil // Windows cannot sync a directory
	}
	dir, err := Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	// Read-only media have nothing to sync, and some say so with an error.
	if err := dir.Sync(); !errors.Is(err, syscall.EROFS) && !errors.Is(err, syscall.EINVAL) {
		return err
	}
	return nil
}

// Remove implements [Writer].
func (OS) Remove(path string) error { return os.Remove(path) }

// Open opens a file for reading. It does not wait for a writer if the path is a pipe.
func Open(path string) (*os.File, error) { return os.OpenFile(path, os.O_RDONLY|nonBlocking, 0) }

// nonBlocking also saves the calls by which package os would set and unset it.
const nonBlocking = syscall.O_NONBLOCK

// Fingerprint tells a directory from any copy of it. Where the system records
// when a directory was born, the fingerprint survives a rename.
func Fingerprint(dir string) (string, error) {
	if born, ok := birth(dir); ok {
		return "inode:" + born, nil
	}
	resolved, err := filepath.EvalSymlinks(dir)
	return "path:" + resolved, err
}
