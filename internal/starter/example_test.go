package starter_test

import (
	"fmt"
	"log"

	"github.com/assaybench/assay/internal/starter"
)

func ExamplePairs() {
	pairs, err := starter.Pairs()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(pairs), "pairs, starting with", pairs[0].File, "in", pairs[0].Scope)
	// Output: 36 pairs, starting with actions.js in ai-agent/javascript
}
