package population_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// A draft takes three calls. Neither advisory here can be used, and the population says why.
func Example() {
	ctx := context.Background()
	s, err := store.Open(ctx, store.Memory(), store.Options{})
	if err != nil {
		log.Fatal(err)
	}
	builder := population.Builder{Store: s, Parser: syntax.New(), Mirrors: population.Mirrors{Dir: os.TempDir()}}
	advisories := []manifest.Advisory{
		{ID: "DEMO-1", CWEs: []scoring.CWE{22}, Fixes: []manifest.Fix{{Repository: "forge.invalid/acme/shop", Commit: "3f2a91c"}}},
		{ID: "DEMO-2", CWEs: []scoring.CWE{89}},
	}
	sourcing, err := builder.Source(ctx, population.DefaultDrawPolicy(), scoring.DefaultVocabulary(), advisories)
	if err != nil {
		log.Fatal(err)
	}
	selection, err := builder.Unreviewed(ctx, sourcing)
	if err != nil {
		log.Fatal(err)
	}
	ref, err := builder.Assemble(ctx, selection)
	if err != nil {
		log.Fatal(err)
	}
	draft, err := store.Get(ctx, s, ref)
	if err != nil {
		log.Fatal(err)
	}
	for _, excluded := range draft.Excluded {
		fmt.Println(excluded.ID, excluded.Reason)
	}
	// Output:
	// DEMO-1 repository-unavailable
	// DEMO-2 no-fix-commit
}
