package storetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/assaybench/assay/store"
)

func (s suite) listing(ctx context.Context) error {
	// "-" and "." sort before "/", so walking directories in order gets this wrong.
	sorted := []string{"l/a-b", "l/a.b", "l/a/b/c", "l/a/c", "l/a0", "l/ab/c", "m"}
	if err := s.create(ctx, "l/ab/c", "l/a/c", "m", "l/a.b", "l/a0", "l/a/b/c", "l/a-b"); err != nil {
		return err
	}
	return errors.Join(
		s.wantListing(ctx, "", sorted...),
		s.wantListing(ctx, "l/", sorted[:6]...),
		s.wantListing(ctx, "l/a", sorted[:6]...),
		s.wantListing(ctx, "l/a/", sorted[2:4]...),
		s.wantListing(ctx, "l/a0", "l/a0"),
		s.wantListing(ctx, "l/a0/"),
		s.wantListing(ctx, "l/z"),
		s.wantListing(ctx, "nowhere/at/all"),
	)
}

func (s suite) missing(ctx context.Context) error {
	if err := s.wantMissing(ctx, "missing/file"); err != nil {
		return err
	}
	if err := s.create(ctx, "missing/file"); err != nil {
		return err
	}
	return errors.Join(s.wantContent(ctx, "missing/file", "missing/file"), s.wantMissing(ctx, "missing/fil"))
}

func (s suite) contents(ctx context.Context) error {
	// The largest is past the size at which object stores begin to split files.
	for _, size := range []int{0, 1, 4097, 9<<20 + 1} {
		key, data := fmt.Sprintf("contents/%d", size), make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data)
		if err := s.handle(0).Create(ctx, key, data); err != nil {
			return fmt.Errorf("Create(%q): %w", key, err)
		}
		err := errors.Join(
			s.wantContent(ctx, key, string(data)),
			s.wantRange(ctx, key, int64(size/2), int64(size)+1, string(data[size/2:])),
		)
		if err != nil {
			return err
		}
	}
	return nil
}

func (s suite) keys(ctx context.Context) error {
	longest := "keys/" + strings.Repeat(strings.Repeat("x", 255)+"/", 3)
	longest += strings.Repeat("y", 900-len(longest))
	sorted := []string{"keys/%", "keys/%61", "keys/-_.=", "keys/a", "keys/a%2fb", "keys/a..b", longest}
	if err := s.create(ctx, sorted...); err != nil {
		return err
	}
	for _, key := range sorted {
		if err := s.wantContent(ctx, key, key); err != nil {
			return err
		}
	}
	return errors.Join(s.wantListing(ctx, "keys/", sorted...), s.wantListing(ctx, "keys/%6", "keys/%61"))
}

func (s suite) ranges(ctx context.Context) error {
	const key = "0123456789"
	if err := s.create(ctx, key); err != nil {
		return err
	}
	for _, r := range []struct {
		offset, length int64
		want           string
	}{
		{0, 10, key}, {0, 1, "0"}, {3, 4, "3456"}, {9, 1, "9"}, {7, -1, "789"}, {7, 100, "789"},
		{7, math.MaxInt64, "789"}, {0, 0, ""}, {4, 0, ""}, {10, 1, ""}, {10, -1, ""}, {99, 5, ""},
	} {
		if err := s.wantRange(ctx, key, r.offset, r.length, r.want); err != nil {
			return err
		}
	}
	return nil
}

func (s suite) sharedMemory(ctx context.Context) error {
	const key, text = "shared", "original"
	data := []byte(text)
	if err := s.handle(0).Create(ctx, key, data); err != nil {
		return fmt.Errorf("Create(%q): %w", key, err)
	}
	if !bytes.Equal(data, []byte(text)) {
		return errors.New("the data given to Create was modified")
	}
	clear(data)
	if err := s.wantContent(ctx, key, text); err != nil {
		return fmt.Errorf("after the caller reused what it gave Create: %w", err)
	}
	got, err := s.handle(0).Get(ctx, key, 0, -1)
	if err != nil {
		return fmt.Errorf("Get(%q): %w", key, err)
	}
	clear(got)
	if err := s.wantContent(ctx, key, text); err != nil {
		return fmt.Errorf("after the caller modified what Get returned: %w", err)
	}
	return nil
}

func (s suite) writeOnce(ctx context.Context) error {
	for i, first := range []string{"first", ""} {
		key := fmt.Sprintf("once/%d", i)
		if err := s.handle(0).Create(ctx, key, []byte(first)); err != nil {
			return fmt.Errorf("Create(%q): %w", key, err)
		}
		for n, again := range []string{first, "second", ""} {
			if err := s.handle(n).Create(ctx, key, []byte(again)); !errors.Is(err, store.ErrExists) {
				return unexpected(fmt.Sprintf("Create(%q) of a taken key", key), err, "ErrExists")
			}
		}
		if err := s.wantContent(ctx, key, first); err != nil {
			return err
		}
	}
	return nil
}

func (s suite) deletion(ctx context.Context) error {
	if err := s.create(ctx, "delete/a", "delete/ab", "delete/only/child"); err != nil {
		return err
	}
	for i, key := range []string{"delete/a", "delete/a", "delete/only/child", "delete/never/made"} {
		if err := s.handle(i+1).Delete(ctx, key); err != nil {
			return fmt.Errorf("Delete(%q): %w", key, err)
		}
		if err := s.wantMissing(ctx, key); err != nil {
			return err
		}
	}
	if err := s.wantListing(ctx, "delete/", "delete/ab"); err != nil {
		return err
	}
	if err := s.create(ctx, "delete/a", "delete/only/child"); err != nil {
		return fmt.Errorf("after deleting it: %w", err)
	}
	return s.wantListing(ctx, "delete/", "delete/a", "delete/ab", "delete/only/child")
}

func (s suite) place(ctx context.Context) error {
	want, err := s.handle(0).Place(ctx)
	if err != nil {
		return err
	}
	if want == "" {
		return errors.New("it is empty")
	}
	if err := s.create(ctx, "place"); err != nil {
		return err
	}
	for _, h := range s.handles {
		got, err := h.Place(ctx)
		if err != nil {
			return err
		}
		if got != want {
			return fmt.Errorf("it is both %q and %q", want, got)
		}
	}
	return nil
}
