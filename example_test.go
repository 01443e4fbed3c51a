package assay_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/synth"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
	"github.com/assaybench/assay/scoring"
)

// This measures a detector on five generated fixes, and audits the result.
func Example() {
	ctx := context.Background()
	dir := must(os.MkdirTemp("", "assay-example-"))
	defer os.RemoveAll(dir)
	// In your own program, these are your advisories and mirrors.
	scope := scoring.Scope{Family: "sql-injection", Ecosystem: scoring.Python}
	world := must(synth.Generate(ctx, dir, synth.Plan{Scopes: []synth.ScopePlan{{Scope: scope, Fixes: 5, Blatant: 4}}}))

	engine := must(assay.Open(ctx, assay.Config{
		Dir: filepath.Join(dir, "store"), Parser: syntax.New(), Mirrors: population.Mirrors{Dir: world.Mirrors},
	}))
	defer engine.Close()
	detector := assay.DetectorFunc(func(ctx context.Context, w assay.Workspace) (assay.Report, error) {
		findings, err := synth.Detect(ctx, w.Head, w.Changed)
		return assay.Report{Findings: findings}, err
	})
	arm := must(assay.NewArm("mine", "1.0", detector, assay.ArmOptions{}))

	result := must(engine.Try(ctx, arm, world.AdvisoryDir))
	for _, score := range result.Scopes() {
		fmt.Println(result.Record.Grade, score.Scope, "recall", score.Recall)
	}
	fmt.Println("results recomputed:", must(engine.Verify(ctx, []digest.Digest{result.Digest})).Results)
	// Output:
	// draft sql-injection/python recall 80.0% [37.6%, 96.4%] (4/5)
	// results recomputed: 1
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
