package proof_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/assaybench/assay/population/proof"
)

func ExampleProve() {
	result, err := proof.Prove(context.Background(),
		proof.Fix{Repository: "example.invalid/synthetic/shop", Dir: "shop", Commit: "v1.4.1"},
		proof.Check{Command: []string{"python3", "{check}/traversal.py"}, Files: []string{"checks/traversal.py"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Demonstrated())
}

func ExampleStaticEvaluator_Evaluate() {
	evaluator := proof.StaticEvaluator{RequiredAdded: []string{"confine(path)"}, RequiredRemoved: []string{"open(path, "}}
	for _, name := range []string{"reference", "decoy"} {
		diff, err := os.ReadFile("testdata/outputpath/" + name + ".patch")
		if err != nil {
			log.Fatal(err)
		}
		evaluation, err := evaluator.Evaluate(diff)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: %s\n", name, evaluation)
	}
	// Output:
	// reference: 1/1 added, 1/1 removed: accepted
	// decoy: 1/1 added, 0/1 removed: rejected
}
