package assay

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/internal/custody"
	"github.com/assaybench/assay/internal/evaluate"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// closed returns the event that closed the run, if it is an admission that has closed.
func (r *Run) closed(ctx context.Context) (ledger.Scored, bool, error) {
	if r.plan.registration.Grade != manifest.Admission {
		return ledger.Scored{}, false, nil
	}
	_, c, err := r.engine.collection(ctx, r.plan.collection)
	if err != nil || c.Scored == nil {
		return ledger.Scored{}, false, err
	}
	return c.Scored.Scored, true, nil
}

// Close scores what has been observed, and records the result. Work that was
// not done is bounded in a draft or development result. An admission refuses to
// close before all is done; when it does, its cases are released in the clear
// and its repositories are reserved. One that was retired or withdrawn after
// its spend closes too, and its result is marked so.
func (r *Run) Close(ctx context.Context) (*Result, error) {
	defer r.engine.holdOffPrunes()()
	scored, closed, err := r.closed(ctx)
	if err != nil {
		return nil, err
	}
	defer r.engine.doing("scoring")()
	collected, err := r.baseline.Collect(ctx)
	if err != nil {
		return nil, err
	}
	if !closed {
		if r.plan.registration.Grade == manifest.Admission && !collected.Closed {
			return nil, fmt.Errorf("%w: the run has cases left, and shows no score until it closes; finish it with assay admit --resume FILE", ErrInstrument)
		}
		if scored, err = r.engine.score(ctx, r.baseline, collected.Observations); err != nil {
			return nil, err
		}
	}
	if err := r.engine.ledger.Receipt(ctx, scored, r.started, collected.Efforts); err != nil {
		return nil, err
	}
	result, err := r.engine.Result(ctx, scored.Result)
	if err != nil {
		return nil, err
	}
	result.Reused = r.reused.of(r.baseline)
	if err := result.setAsideJudgments(ctx, r.baseline); err != nil {
		return result, err
	}
	if result.Registration.Suite != nil {
		err = result.rank(ctx, r.baseline)
	}
	return result, errors.Join(err, r.plan.gate(result))
}

func (r *Run) finish(ctx context.Context) (*Result, error) {
	if err := r.Replay(ctx, Shard{}); err != nil {
		return nil, err
	}
	return r.Close(ctx)
}

// score computes and records the result of some observations, under all that is on record when it is.
func (e *Engine) score(ctx context.Context, baseline *evaluate.Baseline, observations evaluate.Observations) (scored ledger.Scored, err error) {
	state, err := e.ledger.Append(ctx, func(state *ledger.State) (*ledger.Event, error) {
		result, err := baseline.Result(ctx, observations, state.Basis(baseline.Ref.Digest))
		if err != nil {
			return nil, err
		}
		unsaved := e.store.Batch()
		ref, err := baseline.Add(unsaved, result)
		if err != nil {
			return nil, err
		}
		scored = ledger.Scored{Registration: baseline.Ref.Digest, Result: ref.Digest, Statuses: evaluate.Statuses(result)}
		if state.Has(scored) {
			return nil, nil
		}
		if result.Grade != manifest.Admission {
			return &ledger.Event{Scored: &scored}, unsaved.Commit(ctx)
		}
		return &ledger.Event{Scored: &scored}, e.release(ctx, state, baseline, result, unsaved, &scored)
	})
	if err == nil && baseline.Registration.Grade == manifest.Admission {
		e.witnessResult(ctx, state.Registrations[scored.Registration].Collection)
	}
	return scored, err
}

// release opens a spent population for good, and completes the event that will say so.
// The result names cases, so it stays unsaved unless the ledger will take it.
func (e *Engine) release(ctx context.Context, state *ledger.State, baseline *evaluate.Baseline, result manifest.Result, unsaved *store.Batch, scored *ledger.Scored) error {
	r, c, err := state.Baseline(baseline.Ref.Digest)
	if err != nil {
		return err
	}
	if err := state.Closable(c, r); err != nil {
		return err
	}
	if _, err := e.ledger.Author.Signer(state, ledger.Event{Scored: scored}); err != nil {
		return err
	}
	release, err := baseline.Release(ctx, store.Ref[manifest.Result]{Digest: scored.Result}, result)
	if err != nil {
		return err
	}
	ref, err := store.Add(unsaved, release)
	if err != nil {
		return err
	}
	if err := unsaved.Commit(ctx); err != nil {
		return err
	}
	reserved, err := custody.Reveal(ctx, c, custody.Unsealing(e.store, e.config.Identities...), census.Spent)
	scored.Release, scored.Census = ref.Digest, &reserved
	return err
}

// closeEarly records what a spent population's run has found so far, with the rest unknown.
func (e *Engine) closeEarly(ctx context.Context, reader *store.Store, registration digest.Digest) error {
	started := time.Now()
	baseline, err := evaluate.Load(ctx, reader, store.Ref[manifest.Registration]{Digest: registration})
	if err != nil {
		return err
	}
	collected, err := baseline.Collect(ctx)
	if err != nil {
		return err
	}
	scored, err := e.score(ctx, baseline, collected.Observations)
	if err != nil {
		return err
	}
	return e.ledger.Receipt(ctx, scored, started, collected.Efforts)
}
