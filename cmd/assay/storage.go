package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/store"
	"github.com/assaybench/assay/store/s3store"
)

func (a *app) copyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "copy [SOURCE] DESTINATION",
		Short: "Copy a store or a bundle into another store",
		Long: `Copy verifies the source, which is --store unless given, and adds what the
destination lacks. Run it again to resume or to bring a copy up to date. A copy
can be verified and read, but unless its policy names witnesses, an admission can
be spent only in the original.`,
		Example: "  assay store copy .assay s3://bucket/backup",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 2 {
				a.storeURL, args = args[0], args[1:]
			}
			return a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
				destination, err := a.openDestination(ctx, s.store, args[0])
				if err != nil {
					return err
				}
				copied, err := store.Copy(ctx, destination, s.store)
				if err := errors.Join(err, destination.Close()); err != nil {
					return err
				}
				return emit(a, map[string]int{"objects": copied.Objects}, func(p page) { p.line("%s now has all %d objects.", args[0], copied.Objects) })
			})(command, args)
		},
	}
}

func (a *app) openDestination(ctx context.Context, source *store.Store, address string) (*store.Store, error) {
	switch {
	case a.algorithm != "" && a.algorithm != source.Algorithm().String():
		return nil, fmt.Errorf("a copy keeps every digest, so it must be a %s store; leave out --digest", source.Algorithm())
	case isFile(address):
		return nil, fmt.Errorf("%s is a file; copy into a directory or to S3, or write one file with assay store bundle", address)
	case holdsOtherFiles(address):
		return nil, fmt.Errorf("%s holds files and is not a store; copy into a new or empty directory", address)
	}
	destination, _, err := assay.OpenStore(ctx, address, store.Options{Algorithm: source.Algorithm()}, a.openS3)
	if err != nil {
		return nil, err
	}
	from, fromErr := source.ID(ctx)
	to, toErr := destination.ID(ctx)
	if err = errors.Join(fromErr, toErr); err == nil && from == to {
		err = fmt.Errorf("%s is the source itself; name another place to copy to", address)
	}
	if err != nil {
		return nil, errors.Join(err, destination.Close())
	}
	return destination, nil
}

func holdsOtherFiles(dir string) bool {
	entries, _ := os.ReadDir(dir) // what is not a readable directory is left to the store
	visible := func(entry os.DirEntry) bool {
		return !strings.HasPrefix(entry.Name(), ".") && entry.Name() != "lost+found"
	}
	return !isFile(filepath.Join(dir, "config")) && slices.ContainsFunc(entries, visible)
}

func (a *app) expireCommand() *cobra.Command {
	var days int
	command := &cobra.Command{
		Use:   "expire",
		Short: "Remove raw output and logs that are past their deadline",
		Long: `Expire removes transient records at their registered deadline, with any earlier
versions of them. No result depends on one.`,
		Example: "  assay store expire\n  assay store expire --store s3://bucket/assay --lifecycle 30",
		Args:    cobra.NoArgs,
	}
	command.RunE = a.withSession(mustExist, func(ctx context.Context, s *session, _ []string) error {
		if command.Flags().Changed("lifecycle") {
			if !isS3(a.storeURL) {
				return errors.New("only an S3 store has lifecycle rules; run assay store expire on a schedule instead")
			}
			if err := s3store.SetRetention(ctx, a.storeURL, days); err != nil {
				return err
			}
		}
		removed, err := s.store.Expire(ctx, time.Now())
		if err != nil {
			return err
		}
		return emit(a, map[string]int{"removed": removed}, func(p page) { p.line("Transient records removed: %d", removed) })
	})
	command.Flags().IntVar(&days, "lifecycle", 0, "also have the S3 bucket itself remove them after this many `days`")
	return command
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
