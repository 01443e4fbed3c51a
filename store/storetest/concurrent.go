package storetest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assaybench/assay/store"
)

const racers = 3

// together runs n calls as nearly at once as it can.
func together(n int, call func(i int) error) []error {
	errs, start := make([]error, n), make(chan struct{})
	var calls sync.WaitGroup
	for i := range n {
		calls.Go(func() {
			<-start
			errs[i] = call(i)
		})
	}
	close(start)
	calls.Wait()
	return errs
}

// racingCreates stops early on a server that makes the losers of a race wait.
func (s suite) racingCreates(ctx context.Context) error {
	const rounds, racesPerRound = 25, 8
	for round, start := 0, time.Now(); round < rounds && time.Since(start) < 2*time.Second; round++ {
		races := together(racesPerRound, func(i int) error { return s.race(ctx, fmt.Sprintf("race/%d-%d", round, i)) })
		if err := cmp.Or(races...); err != nil {
			return err
		}
	}
	return nil
}

func (s suite) race(ctx context.Context, key string) error {
	entry := func(i int) string { return strings.Repeat(fmt.Sprint(i), 1000+i) }
	var winners []int
	for i, err := range together(racers, func(i int) error { return s.handle(i).Create(ctx, key, []byte(entry(i))) }) {
		if err == nil {
			winners = append(winners, i)
		} else if !errors.Is(err, store.ErrExists) {
			return unexpected(fmt.Sprintf("Create(%q)", key), err, "success or ErrExists")
		}
	}
	if len(winners) > 1 {
		return fmt.Errorf("%d calls of Create(%q) succeeded", len(winners), key)
	}
	if len(winners) == 0 {
		// A back end that retried may not know it won. Some racer's file must be there.
		data, err := s.handle(0).Get(ctx, key, 0, 1)
		if err != nil || len(data) != 1 {
			return errors.Join(fmt.Errorf("every Create(%q) gave ErrExists, and no file is there", key), err)
		}
		winners = []int{int(data[0] - '0')}
	}
	if err := s.wantContent(ctx, key, entry(winners[0])); err != nil {
		return fmt.Errorf("the file is not the winner's: %w", err)
	}
	return nil
}

// wholeFiles watches files being created.
func (s suite) wholeFiles(ctx context.Context) error {
	data := bytes.Repeat([]byte("whole file "), 50_000)
	for round := range 8 {
		key := fmt.Sprintf("whole/%d/file", round)
		var created atomic.Bool
		err := errors.Join(together(2, func(i int) error {
			if i == 0 {
				defer created.Store(true)
				return s.handle(0).Create(ctx, key, data)
			}
			for !created.Load() {
				if err := wholeOrAbsent(ctx, s.handle(1), key, data); err != nil {
					return err
				}
			}
			return nil
		})...)
		if err != nil {
			return err
		}
	}
	return nil
}

func wholeOrAbsent(ctx context.Context, backend store.Backend, key string, want []byte) error {
	files, err := backend.List(ctx, strings.TrimSuffix(key, "file"))
	if err != nil {
		return fmt.Errorf("a List during Create(%q): %w", key, err)
	}
	for _, f := range files {
		if f != (store.File{Key: key, Size: int64(len(want))}) {
			return fmt.Errorf("a List during Create(%q) of %d bytes gave %+v", key, len(want), f)
		}
	}
	got, err := backend.Get(ctx, key, 0, -1)
	switch {
	case errors.Is(err, store.ErrNotFound) && len(files) == 0:
		return nil
	case err != nil:
		return fmt.Errorf("a Get during Create(%q): %w", key, err)
	case !bytes.Equal(got, want):
		return fmt.Errorf("a Get during Create(%q) gave %d bytes that are not the file's %d", key, len(got), len(want))
	}
	return nil
}

// longListing lists more files than the 1,000 that object stores put on a page.
func (s suite) longListing(ctx context.Context) error {
	keys := make([]string, 1008)
	for i := range keys {
		keys[i] = fmt.Sprintf("long/%04d", i)
	}
	const writers = 8
	share := len(keys) / writers
	err := cmp.Or(together(writers, func(i int) error { return s.create(ctx, keys[i*share:][:share]...) })...)
	if err != nil {
		return err
	}
	return s.wantListing(ctx, "long/", keys...)
}
