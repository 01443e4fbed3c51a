package s3store_test

import (
	"context"
	"fmt"
	"log"

	"github.com/assaybench/assay/store"
	"github.com/assaybench/assay/store/s3store"
)

func Example() {
	ctx := context.Background()
	backend, err := s3store.Open(ctx, "s3://evidence/assay")
	if err != nil {
		log.Fatal(err)
	}
	s, err := store.Open(ctx, backend, store.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()
	fmt.Println(s.ID(ctx))
}

func ExampleSetRetention() {
	// Raw tool output goes after 30 days, even if nobody calls Store.Expire.
	if err := s3store.SetRetention(context.Background(), "s3://evidence/assay", 30); err != nil {
		log.Fatal(err)
	}
}
