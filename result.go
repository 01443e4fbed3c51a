package assay

import (
	"context"
	"errors"
	"fmt"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/evaluate"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/internal/outcomes"
	"github.com/assaybench/assay/internal/suite"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// A Result is a stored result, loaded with the records needed to read it.
type Result struct {
	// Digest commits to the result and to everything behind it.
	Digest       digest.Digest
	Record       manifest.Result
	Registration manifest.Registration
	Population   manifest.Population
	// Receipt is zero if the process that scored the run died before writing it.
	Receipt manifest.Receipt
	// Standing says whether the result is still current, and what it entitles the arm to.
	Standing manifest.Standing
	// Reused counts those of the primary arm's completed rolls that were in the store before the run
	// that returned this result. It is zero for an admission, and for a result that was only loaded.
	Reused int

	// sourcing is nil if it is sealed, or not in this store.
	sourcing *manifest.Sourcing
	// identities is keyed by the name of the arm. A combination has none.
	identities map[string]manifest.Arm
	// unjudged has the outcomes of each arm with no judgment counted. It is set by a run or for a report.
	unjudged map[string]outcomes.Sheet
	// saved is set by a run, and check by one that had a baseline.
	saved *outcomes.Sheet
	check *outcomes.Check
	// standings are set for a suite, by a run or for a report.
	standings *outcomes.Standings
}

// Primary returns the part of the result that belongs to the primary arm.
func (r *Result) Primary() manifest.ArmResult { return r.Record.Arms[0] }

// Scopes returns the primary arm's rates, one entry per scope.
func (r *Result) Scopes() []scoring.ScopeScore { return r.Primary().Scorecard.Scopes }

// Result loads the result with this digest.
func (e *Engine) Result(ctx context.Context, result digest.Digest) (*Result, error) {
	state, err := e.ledger.Read(ctx)
	if err != nil {
		return nil, err
	}
	scored, ok := state.Result(result)
	if !ok && state.Dropped()[result] {
		return nil, fmt.Errorf("result %s: %w, since it was pruned; running it again gives it back only if the detector and its answers are the same", result, store.ErrNotFound)
	} else if !ok {
		return nil, fmt.Errorf("result %s: %w in the ledger; give the digest of a result, not of its population or registration; assay status lists the results", result, store.ErrNotFound)
	}
	r := &Result{Digest: result, Standing: state.Standing(scored)}
	if r.Record, err = evaluate.LoadResult(ctx, e.store, store.Ref[manifest.Result]{Digest: result}); err != nil {
		return nil, err
	}
	if len(r.Record.Arms) == 0 {
		return nil, fmt.Errorf("%w: the result %s has no arm", store.ErrCorrupt, result)
	}
	if r.Registration, err = store.Get(ctx, e.store, r.Record.Registration); err != nil {
		return nil, err
	}
	if r.Population, err = store.Get(ctx, e.store, r.Record.Population); err != nil {
		return nil, err
	}
	if sourcing, err := suite.Origin(ctx, e.store, r.Record.Population, r.Population); err == nil {
		r.sourcing = &sourcing
	} else if !errors.Is(err, store.ErrSealed) && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	if r.identities, err = e.identities(ctx, r.Record); err != nil {
		return nil, err
	}
	link, err := e.store.Name(ctx, ledger.ReceiptName(result))
	if err == nil {
		r.Receipt, err = store.Get(ctx, e.store, store.Ref[manifest.Receipt](link))
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	r.Standing.Caveats = state.Unattested(scored, r.Record)
	r.Standing.Eligibility, err = e.eligibility(ctx, state, r)
	return r, err
}

func (e *Engine) identities(ctx context.Context, result manifest.Result) (map[string]manifest.Arm, error) {
	identities := map[string]manifest.Arm{}
	for _, arm := range result.Arms {
		if arm.Arm.IsZero() {
			continue
		}
		identity, err := store.Get(ctx, e.store, arm.Arm)
		if err != nil {
			return nil, err
		}
		identities[arm.Name] = identity
	}
	return identities, nil
}
