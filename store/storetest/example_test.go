package storetest_test

import (
	"context"
	"fmt"

	"github.com/assaybench/assay/store"
	"github.com/assaybench/assay/store/storetest"
)

// forgetful claims to delete files, and keeps them.
type forgetful struct{ store.Backend }

func (forgetful) Delete(context.Context, string) error { return nil }

func ExampleTestBackend() {
	ctx := context.Background()
	fmt.Println(storetest.TestBackend(ctx, store.Memory()))
	fmt.Println(storetest.TestBackend(ctx, forgetful{store.Memory()}))
	// Output:
	// <nil>
	// deletion: Get("delete/a", 0, -1) succeeded, want ErrNotFound
}
