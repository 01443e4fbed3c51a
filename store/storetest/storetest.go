// Package storetest checks that a [store.Backend] keeps its contract.
//
// One call tests a whole implementation:
//
//	if err := storetest.TestBackend(t.Context(), backend); err != nil {
//		t.Fatal(err)
//	}
//
// It cannot see whether a file survives a loss of power, nor that a copy of the
// files has another Place. Test those in whatever way suits the medium.
package storetest

import (
	"context"
	"errors"
	"fmt"

	"github.com/assaybench/assay/store"
)

// TestBackend exercises an empty back end and returns every breach of the
// contract that it finds, joined into one error. It leaves files behind.
//
// Any others are further handles on the same files, opened as another process
// would open them. Calls are spread over all handles, which shows up a back end
// that relies on a cache or a lock of its own.
func TestBackend(ctx context.Context, backend store.Backend, others ...store.Backend) error {
	s := suite{append([]store.Backend{backend}, others...)}
	files, err := backend.List(ctx, "")
	if err != nil {
		return fmt.Errorf("listing an empty back end: %w", err)
	}
	if len(files) > 0 {
		return fmt.Errorf("the back end must start empty, and lists %q", files[0].Key)
	}
	var breaches []error
	for _, check := range []struct {
		name string
		run  func(context.Context) error
	}{
		{"listing", s.listing}, // First, because it expects no other files.
		{"missing files", s.missing},
		{"contents", s.contents},
		{"keys", s.keys},
		{"ranges", s.ranges},
		{"shared memory", s.sharedMemory},
		{"write once", s.writeOnce},
		{"deletion", s.deletion},
		{"place", s.place},
		{"racing creates", s.racingCreates},
		{"whole files", s.wholeFiles},
		{"long listing", s.longListing},
	} {
		if err := check.run(ctx); err != nil {
			breaches = append(breaches, fmt.Errorf("%s: %w", check.name, err))
		}
	}
	return errors.Join(breaches...)
}

type suite struct{ handles []store.Backend }

func (s suite) handle(n int) store.Backend { return s.handles[n%len(s.handles)] }

// create writes files that each hold their own key.
func (s suite) create(ctx context.Context, keys ...string) error {
	for i, key := range keys {
		if err := s.handle(i).Create(ctx, key, []byte(key)); err != nil {
			return fmt.Errorf("Create(%q): %w", key, err)
		}
	}
	return nil
}

func (s suite) wantContent(ctx context.Context, key, want string) error {
	return s.wantRange(ctx, key, 0, -1, want)
}

func (s suite) wantRange(ctx context.Context, key string, offset, length int64, want string) error {
	for _, h := range s.handles {
		got, err := h.Get(ctx, key, offset, length)
		if err != nil {
			return fmt.Errorf("Get(%q, %d, %d): %w", key, offset, length, err)
		}
		if string(got) != want {
			return fmt.Errorf("Get(%q, %d, %d) gave %d bytes %.40q, want %d bytes %.40q",
				key, offset, length, len(got), got, len(want), want)
		}
	}
	return nil
}

func (s suite) wantMissing(ctx context.Context, key string) error {
	for _, h := range s.handles {
		for _, length := range []int64{-1, 0, 1} {
			if _, err := h.Get(ctx, key, 0, length); !errors.Is(err, store.ErrNotFound) {
				return unexpected(fmt.Sprintf("Get(%q, 0, %d)", key, length), err, "ErrNotFound")
			}
		}
	}
	return nil
}

// wantListing expects exactly these keys, of files made by create.
func (s suite) wantListing(ctx context.Context, prefix string, keys ...string) error {
	for _, h := range s.handles {
		files, err := h.List(ctx, prefix)
		if err != nil {
			return fmt.Errorf("List(%q): %w", prefix, err)
		}
		if len(files) != len(keys) {
			return fmt.Errorf("List(%q) gave %d files, want %d", prefix, len(files), len(keys))
		}
		for i, key := range keys {
			if want := (store.File{Key: key, Size: int64(len(key))}); files[i] != want {
				return fmt.Errorf("List(%q) has %+v at position %d, want %+v", prefix, files[i], i, want)
			}
		}
	}
	return nil
}

func unexpected(call string, err error, want string) error {
	if err == nil {
		return fmt.Errorf("%s succeeded, want %s", call, want)
	}
	return fmt.Errorf("%s: want %s, got: %w", call, want, err)
}
