package store

import "context"

// A Backend holds a store's files. Its comments are the whole contract, and
// package storetest checks an implementation against them.
//
// A key is a slash-separated path of at most 900 bytes. Each of its elements is
// 1 to 255 bytes of lower-case letters, digits and "-_.%=", and does not begin
// with a dot. A store never uses a key that is also a directory of another key.
//
// Files never change once created. Every method is safe for concurrent use,
// from many processes, and sees the effect of every call that has returned.
//
// A back end that keeps old versions of files should also have the method
//
//	ListDeleted(ctx context.Context, prefix string) ([]File, error)
//
// It lists the keys that List no longer shows but whose versions remain, so
// that [Store.Expire] can delete those too.
type Backend interface {
	// Get returns length bytes of a file from offset, or all bytes from offset
	// if length is negative. It returns fewer, possibly none, only when the
	// file ends first. The caller may keep and modify the result.
	// If there is no such file the error wraps [ErrNotFound].
	Get(ctx context.Context, key string, offset, length int64) ([]byte, error)

	// List returns the files whose keys begin with prefix, sorted by key.
	// The prefix may be empty, and may end in the middle of an element.
	List(ctx context.Context, prefix string) ([]File, error)

	// Create writes a file unless the key is taken, in which case the error
	// wraps [ErrExists]. Of several racing calls at most one succeeds. A file
	// appears whole or not at all, and is durable when Create returns nil or
	// ErrExists. Create neither keeps nor modifies data.
	//
	// After any other error the file may or may not exist. A back end that
	// retries may also report ErrExists for a file it created itself. The
	// store settles both by reading the file back.
	Create(ctx context.Context, key string, data []byte) error

	// Delete removes a file, with any earlier versions of it. Deleting a file
	// that does not exist is not an error. Outside [Store.Prune], a store deletes only
	// packs that it has compacted, transient records that have expired, and markers and leases.
	Delete(ctx context.Context, key string) error

	// Place fingerprints where the files physically live. It is the same for
	// every process that opens this back end, and differs for any copy.
	Place(ctx context.Context) (string, error)
}

// A File is an entry of a back end's listing.
type File struct {
	Key  string
	Size int64
}
