// Generate writes the locks of the shipped suites, full and quick, from public data sets at pinned
// commits and the tables in a recipe directory. The same inputs give the same bytes.
//
//	go run ./internal/suite/generate -mirrors DIR
//
// docs/suites.md says what the tables hold and how to make the mirrors.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

type options struct{ recipe, mirrors, store, out, worksheet string }

func run(ctx context.Context, args []string, stdout io.Writer) error {
	var o options
	flags := flag.NewFlagSet("generate", flag.ExitOnError)
	flags.StringVar(&o.recipe, "recipe", "internal/suite/generate/recipe", "the `directory` of recipe.toml and its tables")
	flags.StringVar(&o.mirrors, "mirrors", os.Getenv("ASSAY_MIRRORS"), "the `directory` with a mirror of each source and repository")
	flags.StringVar(&o.store, "store", "", "a store `directory` that keeps the work for the next run (default: a temporary one)")
	flags.StringVar(&o.out, "out", "internal/suite/locks", "the `directory` to write the locks to")
	flags.StringVar(&o.worksheet, "worksheet", "", "a `file` for every candidate with its advisories and diff, as JSON lines; never commit it")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if o.mirrors == "" {
		return errors.New("give -mirrors; docs/suites.md says how to make them")
	}
	scratch, err := os.MkdirTemp("", "assay-generate-")
	if err != nil {
		return err
	}
	return errors.Join(generate(ctx, o, scratch, stdout), os.RemoveAll(scratch))
}

func generate(ctx context.Context, o options, scratch string, stdout io.Writer) error {
	r, err := readRecipe(o.recipe)
	if err != nil {
		return err
	}
	mirrors := population.Mirrors{Dir: o.mirrors}
	published, err := readSources(ctx, mirrors, r.Sources, filepath.Join(scratch, "sources"))
	if err != nil {
		return err
	}
	b := &population.Builder{Parser: syntax.New(), Mirrors: population.Mirrors{Dir: filepath.Join(scratch, "mirrors")}}
	if err := rewind(ctx, mirrors, r.repositories, b.Mirrors.Dir); err != nil {
		return err
	}
	if o.store == "" {
		o.store = filepath.Join(scratch, "store")
	}
	backend, err := store.Dir(o.store)
	if err != nil {
		return err
	}
	if b.Store, err = store.Open(ctx, backend, store.Options{}); err != nil {
		return err
	}
	sourcing, err := b.Source(ctx, r.policy(), scoring.DefaultVocabulary(), published.joined)
	if err != nil {
		return err
	}
	fixes, err := choose(ctx, b.Store, sourcing, r, published)
	if err != nil {
		return err
	}
	if o.worksheet != "" {
		if err := writeWorksheet(o.worksheet, fixes); err != nil {
			return err
		}
	}
	found, err := applyReadings(fixes, r)
	if err != nil {
		return err
	}
	full, err := fullLock(ctx, b, sourcing, r, fixes)
	if err != nil {
		return err
	}
	quick, err := quickLock(ctx, b, r, full, fixes)
	if err != nil {
		return err
	}
	if err := writeLocks(o.out, full, quick); err != nil {
		return err
	}
	_, err = io.WriteString(stdout, describe(full)+describe(quick)+found.String())
	return err
}
