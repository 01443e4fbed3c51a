package custody

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// Reveal stores a collection in the clear, and returns the reservations that this calls for.
// reader must hold a key. Call it only once the ledger shows a spend or a demotion.
func Reveal(ctx context.Context, c *ledger.Collection, reader *store.Store, use census.Use) (census.Census, error) {
	if c.Spent == nil && c.Demoted == nil {
		return census.Census{}, ledger.Refuse("%s has not been spent", c.Name)
	}
	roots := append([]digest.Digest{c.Origin}, c.Sourcings...)
	for _, past := range c.Freezes {
		roots = append(roots, past.Freeze)
	}
	// Corrected reviews lie under no freeze, but an auditor needs them to see that none was passed over.
	for _, statement := range c.Statements {
		roots = append(roots, statement.Content)
	}
	var links []store.Link
	for _, root := range append(roots, c.Advice...) {
		links = append(links, store.Link{Digest: root})
	}
	if err := reader.Reveal(ctx, links...); err != nil {
		return census.Census{}, err
	}
	var reserved census.Census
	for _, d := range c.Sourcings {
		sourcing, err := store.Get(ctx, reader, store.Ref[manifest.Sourcing]{Digest: d})
		if err != nil {
			return census.Census{}, err
		}
		reserved = reserved.With(census.Of(use, "opened with "+c.Name, sourcing.Repositories...))
	}
	return reserved, nil
}

// UnderEveryName adds to each repository the names that the census ties to it.
func UnderEveryName(known census.Census, repositories []manifest.Repository) []manifest.Repository {
	named := make([]manifest.Repository, len(repositories))
	for i, repository := range repositories {
		named[i] = manifest.Repository{ID: repository.ID, Roots: repository.Roots}
		for _, mark := range known.Marks(repository) {
			if strings.Contains(mark, "/") && mark != string(repository.ID) {
				named[i].FormerNames = append(named[i].FormerNames, manifest.RepositoryID(mark))
			}
		}
	}
	return named
}

// Receipt names a recorded result with the time, the environment and the ledger's head. The first receipt stands.
func (k Custodian) Receipt(ctx context.Context, scored ledger.Scored, started time.Time, efforts map[string]manifest.Effort) error {
	name := ledger.ReceiptName(scored.Result)
	if _, err := k.Store().Name(ctx, name); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	state, err := k.Read(ctx)
	if err != nil {
		return err
	}
	receipt, err := store.Put(ctx, k.Store(), manifest.Receipt{
		Result:  store.Ref[manifest.Result]{Digest: scored.Result},
		Started: started.UTC().Format(time.RFC3339), Finished: time.Now().UTC().Format(time.RFC3339),
		Assay: Version(), Commit: Commit(), Environment: runtime.Version() + " " + runtime.GOOS + "/" + runtime.GOARCH,
		Ledger: state.Head, Efforts: efforts,
	})
	if err != nil {
		return err
	}
	if err := k.Store().SetName(ctx, name, receipt.Link()); !errors.Is(err, store.ErrExists) {
		return err
	}
	return nil
}
