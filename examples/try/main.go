// Try is "assay try --arm bandit" from Go. Its arguments are advisory files.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
)

func main() {
	ctx := context.Background()
	mirrors := population.Mirrors{Dir: os.Getenv("ASSAY_MIRRORS"), Cache: ".assay-clones"}
	engine := must(assay.Open(ctx, assay.Config{Dir: ".assay", Parser: syntax.New(), Mirrors: mirrors}))
	defer engine.Close()
	bandit := must(assay.Preset("bandit"))
	fmt.Print(must(engine.Try(ctx, bandit, os.Args[1:]...)))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
