package disk

import (
	"errors"
	"os"
)

// ErrLocked reports that a lock is held in a way that excludes the one asked for.
var ErrLocked = errors.New("it is locked")

// A Lock is an advisory lock on a file. The system releases it when its process dies.
type Lock struct{ file *os.File }

// TryLock locks a file that exists, without waiting.
func TryLock(path string, exclusive bool) (*Lock, error) {
	mode := os.O_RDONLY
	if exclusive {
		mode = os.O_RDWR // as NFS demands
	}
	file, err := os.OpenFile(path, mode|nonBlocking, 0)
	if err != nil {
		return nil, err
	}
	if err := lock(file, exclusive); err != nil {
		_ = file.Close()
		return nil, err
	}
	return &Lock{file}, nil
}

// Release lets go of a lock, which may be nil.
func (l *Lock) Release() {
	if l != nil {
		// Closing alone would leave it with a child process that is about to start.
		unlock(l.file)
		_ = l.file.Close()
	}
}
