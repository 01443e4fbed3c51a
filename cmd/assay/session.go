package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"filippo.io/age"
	"github.com/opencontainers/go-digest"
	"github.com/spf13/cobra"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/custody"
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

var errNoStore = errors.New("name one with --store or ASSAY_STORE, or start one with assay try")

func (a *app) open(ctx context.Context, existing bool) (*session, error) {
	config, err := a.config()
	if err != nil {
		return nil, err
	}
	s := &session{}
	if custody.IsPacket(a.storeURL) {
		s.store, err = assay.OpenPacket(ctx, a.storeURL, config.Identities...)
	} else {
		s.store, s.roots, err = assay.OpenStore(ctx, a.storeURL, store.Options{MustExist: existing, Algorithm: digest.Algorithm(a.algorithm)}, a.openS3)
	}
	if errors.Is(err, store.ErrNotFound) {
		return nil, fmt.Errorf("%w; %w", err, errNoStore)
	} else if err != nil {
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

func (a *app) openS3(ctx context.Context, address string) (store.Backend, error) {
	return s3store.Options{Waiting: a.progress.waitingForServer}.Open(ctx, address)
}

func isS3(address string) bool { return strings.HasPrefix(address, "s3://") }

// config returns all of the engine's settings but its store.
func (a *app) config() (assay.Config, error) {
	config := assay.Config{Parser: syntax.New(), Workers: a.workers, Progress: a.progress.update, Waiting: a.progress.waitingForRepository, Warn: a.warn, Mirrors: population.Mirrors{Dir: a.mirrors}}
	if a.workers < 0 {
		return config, errors.New("--workers must be 1 or more")
	}
	if a.key != "" {
		config.Key, config.Private = a.signer, append(config.Private, a.key)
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

// result loads the result that text names.
func (s *session) result(ctx context.Context, text string) (*assay.Result, error) {
	d, err := s.engine.Resolve(ctx, text)
	if err != nil {
		return nil, err
	}
	return s.engine.Result(ctx, d)
}
