package claim_test

import (
	"fmt"
	"log"

	"github.com/assaybench/assay/scoring/claim"
)

func Example() {
	document, err := claim.Read("testdata/claim.toml")
	if err != nil {
		log.Fatal(err)
	}
	statement := document.(claim.Claim)
	statement.Run.Prompt = "TODO"
	for _, gap := range statement.Missing() {
		fmt.Println(gap)
	}
	// Output: run.prompt: give the prompt, since a model ran
}

func ExampleResult_Measures() {
	result := claim.Result{TruePositives: new(38), FalsePositives: new(2)}
	fmt.Println(result.Measures().VerifiedPrecision)
	fmt.Println(result.Measures().DetectionRecall)
	// Output:
	// 95.0% [83.5%, 98.6%] (38/40)
	// NOT_MEASURED
}
