//go:build unix

package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const scratchPrefix = "assay-scratch-"

// A Scratch is a private temporary directory. Its owner holds a lock on it, so
// whoever comes next can tell that the owner was killed, and clean up.
type Scratch struct {
	Path string
	lock *os.File
	stop func(dir string)
}

// ScratchParent returns where scratch directories go: $TMPDIR, or else memory if there is plenty.
func ScratchParent() string {
	return cmp.Or(os.Getenv("TMPDIR"), memoryDir(), os.TempDir())
}

// NewScratch makes a scratch directory in parent, and removes those whose owners are dead.
// Before a directory goes, stop is called to end the processes that still use it.
func NewScratch(parent string, stop func(dir string)) (_ *Scratch, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("making scratch space (set TMPDIR to choose where): %w", err)
		}
	}()
	if parent, err = filepath.Abs(parent); err != nil {
		return nil, err
	}
	if parent, err = filepath.EvalSymlinks(parent); err != nil {
		return nil, err
	}
	sweep(parent, stop)
	dir, err := os.MkdirTemp(parent, scratchPrefix)
	if err != nil {
		return nil, err
	}
	lock, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	scratch := &Scratch{Path: dir, lock: lock, stop: stop}
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX); err != nil {
		return nil, errors.Join(err, scratch.Close())
	}
	if err := os.WriteFile(filepath.Join(dir, "locked"), nil, 0o600); err != nil {
		return nil, errors.Join(err, scratch.Close())
	}
	return scratch, nil
}

// Close ends the processes that use the directory, and removes it.
func (s *Scratch) Close() error {
	s.stop(s.Path)
	return errors.Join(RemoveAll(s.Path), s.lock.Close())
}

func sweep(parent string, stop func(string)) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), scratchPrefix) || !entry.IsDir() {
			continue
		}
		dir := filepath.Join(parent, entry.Name())
		var st unix.Stat_t
		if unix.Lstat(dir, &st) != nil || int(st.Uid) != os.Getuid() {
			continue
		}
		if _, err := os.Lstat(filepath.Join(dir, "locked")); err != nil && time.Since(time.Unix(st.Mtim.Unix())) < time.Hour {
			continue // Its owner may be about to lock it.
		}
		lock, err := os.Open(dir)
		if err != nil {
			continue
		}
		if unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
			stop(dir)
			_ = RemoveAll(dir) // The next sweep tries again.
		}
		_ = lock.Close()
	}
}
