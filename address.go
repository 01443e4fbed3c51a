package assay

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/dag"
	"github.com/assaybench/assay/store"
)

// OpenStore opens what an address names, for [Config.Store]: a directory, a bundle
// file, whose roots it also returns, or s3://bucket/prefix. For the last, pass
// s3store.Open as s3; a program that passes nil is built without the AWS SDK.
// If a store must exist and does not, the error wraps [store.ErrNotFound].
func OpenStore(ctx context.Context, address string, options store.Options, s3 func(context.Context, string) (store.Backend, error)) (*store.Store, []store.Link, error) {
	var backend store.Backend
	var err error
	switch onS3 := strings.HasPrefix(address, "s3://"); {
	case onS3 && s3 == nil:
		err = fmt.Errorf("%s is on S3; pass s3store.Open to OpenStore", address)
	case onS3:
		backend, err = s3(ctx, address)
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
		err = noStoreError(address)
	}
	return s, nil, err
}

type noStoreError string

func (noStoreError) Unwrap() error { return store.ErrNotFound }

func (address noStoreError) Error() string {
	text := "there is no store at " + string(address)
	// An unpacked archive, a demo or a project holds its store one level down.
	for _, name := range []string{"store", ".assay"} {
		if inner := filepath.Join(string(address), name); isFile(filepath.Join(inner, "config")) {
			return text + ", but there is one at " + inner
		}
	}
	return text
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

const shortestDigest = 6

// shortDigest returns the digits of a digest that a person has cut short, if text could be one.
func (e *Engine) shortDigest(text string) (prefix string, ok bool) {
	prefix = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), e.store.Algorithm().String()+":")
	return prefix, len(prefix) >= shortestDigest && strings.Trim(prefix, "0123456789abcdef") == ""
}

// Resolve reads a digest as a person types it: whole, with or without its algorithm,
// or as the first six or more digits of a draft, or of anything that the ledger leads to.
func (e *Engine) Resolve(ctx context.Context, text string) (digest.Digest, error) {
	full, parseErr := store.ParseDigest(strings.ToLower(strings.TrimSpace(text)))
	if parseErr == nil {
		return full, nil
	}
	prefix, short := e.shortDigest(text)
	if full, err := store.ParseDigest(e.store.Algorithm().String() + ":" + prefix); err == nil {
		return full, nil
	}
	if !short && isFile(text) {
		return "", fmt.Errorf("%w; if that file is a bundle, give it as --store, and the digest that assay status lists there", parseErr)
	}
	if !short {
		return "", fmt.Errorf("%w; give a digest, or its first %d or more digits", parseErr, shortestDigest)
	}
	state, err := e.ledger.Read(ctx)
	if err != nil {
		return "", err
	}
	drafts, err := e.drafts(ctx, state)
	if err != nil {
		return "", err
	}
	var cited []digest.Digest
	for _, draft := range drafts {
		cited = append(cited, draft.Digest)
	}
	for _, entry := range state.Entries {
		cited = append(cited, entry.Event.Summary().Cites...)
	}
	slices.Sort(cited)
	matches := slices.DeleteFunc(slices.Compact(slices.Clone(cited)), func(d digest.Digest) bool { return !strings.HasPrefix(d.Encoded(), prefix) })
	if len(matches) == 0 {
		if matches, err = dag.Starting(ctx, e.store, cited, prefix); err != nil {
			return "", err
		}
	}
	switch len(matches) {
	case 0:
		return "", fmt.Errorf("no digest that the ledger leads to starts with %s; check that this is the right store, or give the whole digest", prefix)
	case 1:
		return matches[0], nil
	}
	return "", fmt.Errorf("%d digests in the ledger start with %s; give the whole digest", len(matches), prefix)
}
