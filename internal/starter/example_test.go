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
	fmt.Println(pairs[0].File, "is in", pairs[0].Scope)
	// Output: Mailbox.java is in ai-agent/java
}
