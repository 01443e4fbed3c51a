package store

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/opencontainers/go-digest"
)

// The first byte of a transient's file says whether the block after it is sealed.
const (
	plainTransient  = 0
	sealedTransient = 1
)

// PutTransient keeps up to 64 MiB of data, such as a log, until a deadline.
// Records cite it by the digest returned and never link to it, so a store
// verifies without it. A sealing view encrypts it, but does not salt its digest.
//
// Unlike every other write, a transient may be lost if the power fails.
func (s *Store) PutTransient(ctx context.Context, data []byte, expires time.Time) (digest.Digest, error) {
	if len(data) > maxObjectSize {
		return "", fmt.Errorf("%w: a transient record holds at most %d MiB", ErrTooLarge, maxObjectSize>>20)
	}
	if err := s.ready(ctx); err != nil {
		return "", err
	}
	file := appendBlock([]byte{plainTransient}, data)
	if s.sealer != nil {
		ciphertext, err := s.encrypt(file[1:])
		if err != nil {
			return "", fmt.Errorf("seal transient record: %w", err)
		}
		file = append([]byte{sealedTransient}, ciphertext...)
	}
	id := s.algorithm.sum(data)
	key := transientKey(id, expires, time.Now())
	var err error
	if s.local != nil {
		err = withCure(s.local.create(ctx, key, file, false))
	} else {
		err = s.create(ctx, key, file)
	}
	if err != nil && !errors.Is(err, ErrExists) {
		return "", fmt.Errorf("store transient record: %w", err)
	}
	return s.algorithm.digest(id), nil
}

// transientKey is "transient/<days>d/<sum>.<deadline>". Each period of retention
// has its own prefix, for a bucket's lifecycle rule to match.
func transientKey(id sum, expires, now time.Time) string {
	const day = 24 * 60 * 60
	days := max((expires.Unix()-now.Unix()+day-1)/day, 1)
	return fmt.Sprintf("%s%dd/%s.%d", transientPrefix, days, id.hex(), expires.Unix())
}

func parseTransientKey(key string) (id sum, deadline int64, ok bool) {
	name, seconds, _ := strings.Cut(path.Base(key), ".")
	id, ok = parseSum(name)
	deadline, err := strconv.ParseInt(seconds, 10, 64)
	return id, deadline, ok && err == nil
}

// GetTransient returns transient data, or [ErrNotFound] once it has been removed.
func (s *Store) GetTransient(ctx context.Context, d digest.Digest) ([]byte, error) {
	want, err := s.algorithm.parse(d)
	if err != nil {
		return nil, err
	}
	listed, err := s.list(ctx, transientPrefix)
	if err != nil {
		return nil, err
	}
	failure := ErrNotFound
	for _, file := range listed {
		if id, _, ok := parseTransientKey(file.Key); ok && id == want {
			data, err := s.readTransient(ctx, file.Key, id)
			if err == nil {
				return data, nil
			}
			failure = err
		}
	}
	return nil, fmt.Errorf("transient record %s: %w", d, failure)
}

func (s *Store) readTransient(ctx context.Context, key string, id sum) ([]byte, error) {
	file, err := s.read(ctx, key)
	if err != nil {
		return nil, err
	}
	if len(file) == 0 || file[0] > sealedTransient {
		return nil, corruptf("it has an unknown encoding")
	}
	block := file[1:]
	if file[0] == sealedTransient {
		if block, err = s.decrypt(block); err != nil {
			return nil, err
		}
	}
	data, err := decodeBlock(block)
	if err == nil && s.algorithm.sum(data) != id {
		return nil, corruptf("the bytes do not match the digest")
	}
	return data, err
}

type deletedLister interface {
	ListDeleted(ctx context.Context, prefix string) ([]File, error)
}

// Expire deletes the transient records whose deadline is at or before now, and
// returns how many. It also clears away what killed writers left.
func (s *Store) Expire(ctx context.Context, now time.Time) (int, error) {
	listed, err := s.list(ctx, transientPrefix)
	if err != nil {
		return 0, err
	}
	if versioned, ok := s.backend.(deletedLister); ok {
		hidden, err := versioned.ListDeleted(ctx, transientPrefix)
		if err != nil {
			return 0, err
		}
		listed = append(listed, hidden...)
	}
	removed := 0
	for _, file := range listed {
		if _, deadline, ok := parseTransientKey(file.Key); !ok || deadline > now.Unix() {
			continue
		}
		if err := s.backend.Delete(ctx, file.Key); err != nil {
			return removed, fmt.Errorf("expire transient records: %w", err)
		}
		removed++
	}
	if s.local != nil {
		return removed, withCure(s.local.sweep())
	}
	return removed, s.expireLeases(ctx)
}
