package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"filippo.io/age"
	"github.com/opencontainers/go-digest"
	"github.com/spf13/cobra"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/dag"
	"github.com/assaybench/assay/internal/input/textfile"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
	"github.com/assaybench/assay/store"
	"github.com/assaybench/assay/store/s3store"
)

// A session is an open store with an engine on it.
type session struct {
	engine *assay.Engine
	store  *store.Store
	// roots are those of a bundle, and nil for any other store.
	roots []store.Link
}

// Whether a command may start a store. One that only reads never does, so a mistyped path is an error.
const (
	mustExist = true
	mayCreate = false
)

func (a *app) open(ctx context.Context, existing bool) (*session, error) {
	config, err := a.config()
	if err != nil {
		return nil, err
	}
	s := &session{}
	if s.store, s.roots, err = openStore(ctx, a.storeURL, store.Options{MustExist: existing, Algorithm: digest.Algorithm(a.algorithm)}); err != nil {
		return nil, err
	}
	config.Store = s.store
	s.engine, err = assay.Open(ctx, config)
	return s, err
}

func (s *session) Close() error { return s.store.Close() }

// withSession makes a command's RunE of a function that needs the store.
func (a *app) withSession(existing bool, run func(context.Context, *session, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		s, err := a.open(command.Context(), existing)
		if err != nil {
			return err
		}
		err = run(command.Context(), s, args)
		if closeErr := s.Close(); err == nil {
			return closeErr
		}
		return err
	}
}

var errNoStore = errors.New("there is no store")

func isS3(address string) bool { return strings.HasPrefix(address, "s3://") }

func openStore(ctx context.Context, address string, options store.Options) (*store.Store, []store.Link, error) {
	var backend store.Backend
	var err error
	switch {
	case isS3(address):
		backend, err = s3store.Open(ctx, address)
	case strings.Contains(address, "://"):
		err = errors.New("a store is a directory, a bundle file or s3://bucket/prefix")
	case isFile(address):
		return store.OpenBundle(ctx, address)
	default:
		backend, err = store.Dir(address)
	}
	if err != nil {
		return nil, nil, err
	}
	s, err := store.Open(ctx, backend, options)
	if errors.Is(err, store.ErrNotFound) {
		// An unpacked archive, a demo or a project holds its store one level down.
		for _, name := range []string{"store", ".assay"} {
			if inner := filepath.Join(address, name); isFile(filepath.Join(inner, "config")) {
				return nil, nil, fmt.Errorf("%w at %s; try --store %s", errNoStore, address, inner)
			}
		}
		return nil, nil, fmt.Errorf("%w at %s; name one with --store or ASSAY_STORE, or start one with assay try", errNoStore, address)
	}
	return s, nil, err
}

// config returns all of the engine's settings but its store.
func (a *app) config() (assay.Config, error) {
	config := assay.Config{Parser: syntax.New(), Workers: a.workers, Progress: a.progress.update, Mirrors: population.Mirrors{Dir: a.mirrors}}
	if a.workers < 0 {
		return config, errors.New("--workers must be 1 or more")
	}
	if !isS3(a.storeURL) {
		config.Private = append(config.Private, a.storeURL)
	}
	if a.mirrors == "" {
		// Clones stay out of the store, where they would give held-out repositories away.
		if cache, err := os.UserCacheDir(); err == nil {
			config.Mirrors.Cache = filepath.Join(cache, "assay", "mirrors")
		}
	} else if info, err := os.Stat(a.mirrors); err != nil || !info.IsDir() {
		return config, fmt.Errorf("--mirrors: %s is not a directory", a.mirrors)
	}
	if a.identity == "" {
		return config, nil
	}
	text, err := textfile.Read(a.identity, 1<<20)
	if err != nil {
		return config, fmt.Errorf("--identity: %w", err)
	}
	if config.Identities, err = age.ParseIdentities(bytes.NewReader(text)); err != nil {
		// The parser's own message may quote the key.
		return config, fmt.Errorf("--identity: %s is not an age key file, such as assay custody keygen writes", a.identity)
	}
	config.Private = append(config.Private, a.identity)
	return config, nil
}

const shortestPrefix = 6

// resolve reads a digest, or the start of one that the ledger leads to.
func (s *session) resolve(ctx context.Context, text string) (digest.Digest, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	full, parseErr := store.ParseDigest(text)
	if parseErr == nil {
		return full, nil
	}
	prefix := strings.TrimPrefix(text, s.store.Algorithm().String()+":")
	if full, err := store.ParseDigest(s.store.Algorithm().String() + ":" + prefix); err == nil {
		return full, nil
	}
	if len(prefix) < shortestPrefix || strings.Trim(prefix, "0123456789abcdef") != "" {
		return "", fmt.Errorf("%w; give a digest, or its first %d or more digits", parseErr, shortestPrefix)
	}
	log, err := s.engine.Log(ctx)
	if err != nil {
		return "", err
	}
	var all, matches []digest.Digest
	for _, entry := range log {
		all = append(all, entry.Cites...)
	}
	for _, cited := range all {
		if strings.HasPrefix(cited.Encoded(), prefix) && !slices.Contains(matches, cited) {
			matches = append(matches, cited)
		}
	}
	if len(matches) == 0 {
		if matches, err = dag.Starting(ctx, s.store, all, prefix); err != nil {
			return "", err
		}
	}
	if len(matches) == 0 {
		return "", fmt.Errorf("no digest that the ledger leads to starts with %s; check --store, or give the whole digest", prefix)
	}
	if len(matches) != 1 {
		return "", fmt.Errorf("%d digests in the ledger start with %s; give the whole digest", len(matches), prefix)
	}
	return matches[0], nil
}

// result loads the result that text names.
func (s *session) result(ctx context.Context, text string) (*assay.Result, error) {
	d, err := s.resolve(ctx, text)
	if err != nil {
		return nil, err
	}
	return s.engine.Result(ctx, d)
}
