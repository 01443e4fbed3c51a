package floor

import (
	"context"
	"fmt"
	"log"

	"github.com/assaybench/assay/scoring/scoringtest"
)

// Measure gives the scores behind the floor, outside a test.
func ExampleDetect() {
	scores, err := scoringtest.Measure(context.Background(), scoringtest.Dir("testdata"), Detect)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(scores[0].Name, scores[0].Recall)
	// Output: sql-injection 75.0% [30.1%, 95.4%] (3/4)
}
