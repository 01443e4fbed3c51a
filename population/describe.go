package population

import (
	"context"

	"github.com/assaybench/assay/manifest"
)

// Describe returns a repository with its tip and root commits, by which a census recognises its forks.
// If they cannot be read, it returns the repository as it was given, with the error.
func (m Mirrors) Describe(ctx context.Context, repository manifest.Repository) (manifest.Repository, error) {
	local := &localCopy{mirrors: m, repository: repository}
	defer local.close()
	pinned, err := local.pin(ctx)
	if err == nil {
		repository.Tip, repository.Roots = pinned.Tip, pinned.Roots
	}
	return repository, err
}

// Named returns every repository that the advisories name, and stores nothing.
// Those that [Builder.Source] would read, and can, come with their root commits.
func (b *Builder) Named(ctx context.Context, advisories []manifest.Advisory) ([]manifest.Repository, error) {
	current, wanted := currentNames(advisories), map[manifest.RepositoryID]bool{}
	for _, advisory := range advisories {
		for _, fix := range advisory.Fixes {
			wanted[current[fix.Repository]] = wanted[current[fix.Repository]] || screen(advisory) == nil
		}
	}
	surveys := planSurveys(advisories, current)
	named := make([]manifest.Repository, len(surveys))
	err := b.inParallel(ctx, "identifying", len(surveys), func(ctx context.Context, i int) error {
		if named[i] = surveys[i].repository; wanted[named[i].ID] {
			named[i], _ = b.Mirrors.Describe(ctx, named[i]) // Source says why it cannot be read.
		}
		return ctx.Err()
	})
	return named, err
}
