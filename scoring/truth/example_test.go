package truth_test

import (
	"fmt"
	"log"

	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/scoring/truth"
)

func Example() {
	expected, err := truth.Read("testdata/truth.csv", scoring.DefaultVocabulary())
	if err != nil {
		log.Fatal(err)
	}
	result, err := expected.Score("testdata/findings.sarif", "")
	if err != nil {
		log.Fatal(err)
	}
	for _, scope := range result.Scopes {
		fmt.Println(scope.Scope, "recall", scope.Recall)
	}
	fmt.Println(result.Notes)
	// Output:
	// sql-injection/python recall 33.3% to 66.7% [6.1%, 93.9%] (1/3, 1 unknown)
	// [findings.sarif: shop/legacy.py: cannot parse]
}
