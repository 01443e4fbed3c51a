package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/opencontainers/go-digest"
)

// A Store is a set of objects, names and journals on a [Backend]. It is safe
// for concurrent use, and any number of processes may share one back end.
type Store struct {
	*core
	sealer   Sealer
	secret   []byte
	unsealer Unsealer
	dividing bool
}

// core is what all views of a store share. It never holds unsealed bytes.
type core struct {
	files
	// config is the frame in the config file.
	config  []byte
	packs   packSet
	loose   looseSet
	written tally
	turn    turn
}

// Options adjust [Open].
type Options struct {
	// Algorithm is the digest of a new store: [BLAKE3], the default, or [SHA256].
	// An existing store keeps its own.
	Algorithm digest.Algorithm
	// MustExist makes Open fail with [ErrNotFound] instead of starting a store.
	MustExist bool
}

// config is the first file of a store. Its kind's version is the format's.
type config struct {
	Algorithm digest.Algorithm `json:"algorithm"`
	Nonce     []byte           `json:"nonce"`
}

func (config) Kind() Kind { return Kind{"store.config", 1} }

// Open opens the store on a back end, and starts one if there is none. In a directory it waits for any [Store.Prune] to end.
func Open(ctx context.Context, backend Backend, options Options) (*Store, error) {
	wanted, ok := algorithmNamed(cmp.Or(options.Algorithm, BLAKE3))
	if !ok {
		return nil, fmt.Errorf("unknown digest algorithm %q: use %s or %s", options.Algorithm, BLAKE3, SHA256)
	}
	c := &core{files: files{backend: backend, algorithm: wanted}}
	c.local, _ = backend.(*directory)
	err := c.readConfig(ctx)
	if errors.Is(err, ErrNotFound) {
		err = c.start(ctx, options)
	}
	if err == nil {
		err = c.shareDirectory(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("open store: %w", err)
	}
	return &Store{core: c}, nil
}

func (c *core) readConfig(ctx context.Context) error {
	data, err := c.read(ctx, configKey)
	if err != nil {
		return err
	}
	for _, c.algorithm = range []algorithm{blake3Code, sha256Code} {
		var stored config
		if stored, err = unframe[config](data, c.algorithm); errors.Is(err, errChecksum) {
			continue
		}
		if err == nil && stored.Algorithm != c.algorithm.name() {
			err = corruptf("unknown digest algorithm %q", stored.Algorithm)
		}
		break
	}
	if errors.Is(err, errChecksum) {
		return fmt.Errorf("%s: %w; either it is damaged or this place holds something other than a store", configKey, err)
	} else if err != nil {
		return inFile(configKey, err)
	}
	c.config = data
	return nil
}

// start writes the config of a new store, unless another process gets there first.
func (c *core) start(ctx context.Context, options Options) error {
	var present []File
	for _, prefix := range []string{configKey + "/", packPrefix, namePrefix, journalPrefix, inventoryPrefix} {
		found, err := c.list(ctx, prefix)
		if err != nil {
			return err
		}
		present = append(present, found...)
	}
	if at := slices.IndexFunc(present, isStoreFile); at >= 0 {
		if err := c.readConfig(ctx); !errors.Is(err, ErrNotFound) {
			return err
		}
		return corruptf("%q is there but %s is missing; restore it from a backup", present[at].Key, configKey)
	}
	if options.MustExist {
		return fmt.Errorf("%w: there is no store here yet", ErrNotFound)
	}
	if len(present) > 0 {
		return fmt.Errorf("this place is in use, as %q shows; start the store in a new or empty one", present[0].Key)
	}
	data, err := frame(config{c.algorithm.name(), newNonce()}, c.algorithm)
	if err != nil {
		return err
	}
	if err := c.create(ctx, configKey, data); err != nil && !errors.Is(err, ErrExists) {
		return err
	}
	return c.readConfig(ctx)
}

// Algorithm returns the algorithm of the store's digests.
func (s *Store) Algorithm() digest.Algorithm { return s.algorithm.name() }

// ID identifies this store in this place. A copy of the store has another ID.
func (s *Store) ID(ctx context.Context) (string, error) {
	place, err := s.backend.Place(ctx)
	if err != nil {
		return "", fmt.Errorf("identify store: %w", err)
	}
	return s.algorithm.sum([]byte(string(s.config) + place)).hex(), nil
}

// Close closes the store and all its views. No write depends on it to be
// durable, but it merges small packs, and records an inventory of the files this Store wrote, by which
// [Store.Verify] can later tell that one has been deleted.
func (s *Store) Close() error {
	if s.closed.Load() {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	s.tidy(ctx)
	err := s.writeInventory(ctx)
	s.endTurn(ctx)
	s.release()
	return err
}

func (c *core) release() {
	c.closed.Store(true)
	c.packs.close()
	c.loose.close()
}

// uncached returns this view with nothing remembered, so that it reads what the
// back end holds now. The caller releases it.
func (s *Store) uncached() *Store {
	view := *s
	view.core = &core{files: files{backend: s.backend, local: s.local, algorithm: s.algorithm}, config: s.config}
	view.loose.bundle = s.loose.bundle
	return &view
}
