package population

import (
	"context"

	"github.com/assaybench/assay/manifest"
)

// Describe returns a repository with its tip and root commits, by which a census recognises its forks.
func (m Mirrors) Describe(ctx context.Context, id manifest.RepositoryID) (manifest.Repository, error) {
	local := &localCopy{mirrors: m, repository: manifest.Repository{ID: id}}
	defer local.close()
	pinned, err := local.pin(ctx)
	return manifest.Repository{ID: id, Tip: pinned.Tip, Roots: pinned.Roots}, err
}
