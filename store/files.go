package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// files is a back end, with the rules for reading and creating its files.
type files struct {
	backend Backend
	// local is the back end again if it is a directory, which has faster paths.
	local     *directory
	algorithm algorithm
	closed    atomic.Bool
}

func (f *files) ready(ctx context.Context) error {
	if f.closed.Load() {
		return fmt.Errorf("store: %w", fs.ErrClosed)
	}
	return ctx.Err()
}

// read returns a whole file that is not a pack.
func (f *files) read(ctx context.Context, key string) ([]byte, error) {
	if err := f.ready(ctx); err != nil {
		return nil, err
	}
	data, err := f.backend.Get(ctx, key, 0, maxRecordSize+1)
	if len(data) > maxRecordSize {
		return nil, fmt.Errorf("%s: %w", key, corruptf("%w: over %d MiB", ErrTooLarge, maxRecordSize>>20))
	}
	return data, err
}

func (f *files) exists(ctx context.Context, key string) (bool, error) {
	_, err := f.backend.Get(ctx, key, 0, 1)
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

func (f *files) list(ctx context.Context, prefix string) ([]File, error) {
	if err := f.ready(ctx); err != nil {
		return nil, err
	}
	listed, err := f.backend.List(ctx, prefix)
	return slices.DeleteFunc(listed, isLitter), err
}

// readFrame returns the object in a file, and the file's bytes.
func readFrame[T Object](ctx context.Context, f *files, key string) (T, []byte, error) {
	var zero T
	data, err := f.read(ctx, key)
	if err != nil {
		return zero, nil, err
	}
	object, err := unframe[T](data, f.algorithm)
	if err != nil {
		return zero, nil, fmt.Errorf("%s: %w", key, err)
	}
	return object, data, nil
}

// create succeeds if key durably holds data, and wraps ErrExists if it holds
// anything else. So a create whose reply was lost counts as the success it was,
// and files for which there must be one winner carry a nonce.
func (f *files) create(ctx context.Context, key string, data []byte) error {
	if err := f.ready(ctx); err != nil {
		return err
	}
	failure := f.backend.Create(ctx, key, data)
	if failure == nil {
		return nil
	}
	stored, err := f.backend.Get(ctx, key, 0, int64(len(data))+1)
	switch taken := errors.Is(failure, ErrExists); {
	case err != nil && taken:
		// This is not ErrExists, because the file may be ours.
		return fmt.Errorf("%s is taken, but could not be read: %w", key, err)
	case err != nil:
		return failure
	case !taken:
		// The file can be seen but may not be durable. ErrExists promises that it is.
		if err := f.backend.Create(ctx, key, data); err == nil {
			return nil
		} else if !errors.Is(err, ErrExists) {
			return failure
		}
	}
	if !bytes.Equal(stored, data) {
		return fmt.Errorf("%s: %w", key, ErrExists)
	}
	return nil
}

// settle makes sure that files seen under prefix are durable. In a directory, a
// file can be seen a moment before its writer has synced it.
func (f *files) settle(prefix string) error {
	if f.local == nil {
		return nil
	}
	return f.local.settle(prefix)
}

// readers is how many files to fetch at once.
func (f *files) readers() int {
	const remoteRequests = 16
	if f.local == nil {
		return remoteRequests
	}
	return runtime.GOMAXPROCS(0)
}

func newNonce() []byte {
	nonce := make([]byte, 16)
	rand.Read(nonce)
	return nonce
}

// inParallel calls do for 0 to n-1, and returns the error of the lowest that failed.
func inParallel(n, workers int, do func(i int) error) error {
	if n == 1 {
		return do(0)
	}
	var (
		group  sync.WaitGroup
		next   atomic.Int64
		failed atomic.Bool
	)
	errs := make([]error, n)
	for range min(n, workers) {
		group.Go(func() {
			for !failed.Load() {
				i := int(next.Add(1)) - 1
				if i >= n {
					break
				}
				if errs[i] = do(i); errs[i] != nil {
					failed.Store(true)
				}
			}
		})
	}
	group.Wait()
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}
