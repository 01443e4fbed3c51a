package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/store"
)

func (a *app) checkStore(ctx context.Context) check {
	s, _, err := assay.OpenStore(ctx, a.storeURL, store.Options{MustExist: true}, a.openS3)
	if errors.Is(err, store.ErrNotFound) {
		return check{"store", checkAbsent, "none at " + a.storeURL + " yet"}
	}
	if err != nil {
		return outcome("store", "", err)
	}
	defer s.Close()
	engine, err := assay.Open(ctx, assay.Config{Store: s})
	if err != nil {
		return outcome("store", "", err)
	}
	status, err := engine.Status(ctx)
	if err == nil {
		if err = a.tryWriting(ctx); err != nil {
			err = fmt.Errorf("%s can be read and verified, but nothing can be run in it: %w", a.storeURL, err)
		}
	}
	return outcome("store", fmt.Sprintf("%s opens and can be written, with %d ledger entries in order; assay verify checks the rest", a.storeURL, status.Ledger.Length), err)
}

// tryWriting makes and removes files that are no part of the store.
func (a *app) tryWriting(ctx context.Context) error {
	if isFile(a.storeURL) {
		return errors.New("it is a bundle; assay store copy makes a store of one")
	}
	if isS3(a.storeURL) {
		backend, err := a.openS3(ctx, a.storeURL)
		if err != nil {
			return err
		}
		lapsedLease := "leases/0." + strings.ToLower(rand.Text()) + ".write"
		if err := backend.Create(ctx, lapsedLease, nil); err != nil {
			return err
		}
		return backend.Delete(ctx, lapsedLease)
	}
	return fs.WalkDir(os.DirFS(a.storeURL), ".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if strings.Count(dir, "/") > 1 || dir == "lost+found" || dir[0] == '.' && dir != "." && dir != ".tmp" {
			return fs.SkipDir
		}
		file, err := os.CreateTemp(filepath.Join(a.storeURL, dir), ".doctor-")
		if err != nil {
			return fmt.Errorf("%s: %w; run as the store's owner, on a file system that is mounted for writing", filepath.Join(a.storeURL, dir), errors.Unwrap(err))
		}
		return errors.Join(file.Close(), os.Remove(file.Name()))
	})
}
