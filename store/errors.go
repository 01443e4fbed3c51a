package store

import (
	"errors"
	"fmt"
)

// Errors that a caller can act on. Test for them with [errors.Is].
var (
	// ErrNotFound reports that a store, object, name or file does not exist.
	ErrNotFound = errors.New("not found")
	// ErrExists reports that a name or file is already taken.
	ErrExists = errors.New("already exists")
	// ErrConflict reports that another writer extended a journal first, or is in the way of a prune.
	ErrConflict = errors.New("another writer appended first")
	// ErrSealed reports that an object is sealed and no key at hand opens it.
	ErrSealed = errors.New("sealed")
	// ErrCorrupt reports stored bytes that are damaged or break the format.
	ErrCorrupt = errors.New("corrupt")
	// ErrType reports a sound object that was read as a Go type of another kind, version or schema.
	ErrType = errors.New("wrong type")
	// ErrTooLarge reports input beyond one of the format's limits.
	ErrTooLarge = errors.New("too large")
)

func corruptf(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrCorrupt, fmt.Errorf(format, args...))
}
