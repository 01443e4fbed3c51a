package population

import (
	"context"

	"github.com/assaybench/assay/manifest"
)

// waitingKey carries [Builder.Waiting] from a step to the places where it opens a repository.
type waitingKey struct{}

func waitFor(ctx context.Context, id manifest.RepositoryID) (done func()) {
	if waiting, _ := ctx.Value(waitingKey{}).(func(string) func()); waiting != nil {
		return waiting(string(id))
	}
	return func() {}
}
