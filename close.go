package assay

import (
	"context"
	"fmt"

	"github.com/assaybench/assay/internal/custody"
	"github.com/assaybench/assay/internal/tally"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// closed returns the event that closed the run, if it is an admission that has closed.
func (r *Run) closed(ctx context.Context) (custody.Scored, bool, error) {
	if r.plan.registration.Grade != manifest.Admission {
		return custody.Scored{}, false, nil
	}
	_, c, err := r.engine.collection(ctx, r.plan.collection)
	if err != nil || c.Scored == nil {
		return custody.Scored{}, false, err
	}
	return *c.Scored, true, nil
}

// Close scores what has been observed, and records the result. Work that was
// not done is bounded in a draft or development result. An admission refuses to
// close before all is done; when it does, its cases are released in the clear
// and its repositories are reserved.
func (r *Run) Close(ctx context.Context) (*Result, error) {
	scored, closed, err := r.closed(ctx)
	if err != nil {
		return nil, err
	}
	collected, err := r.baseline.Collect(ctx)
	if err != nil {
		return nil, err
	}
	if !closed {
		if r.plan.registration.Grade == manifest.Admission && !collected.Closed {
			return nil, fmt.Errorf("%w: the run has cases left, and shows no score until it closes; finish it with assay admit --resume", ErrInstrument)
		}
		if scored, err = r.engine.score(ctx, r.baseline, collected.Observations); err != nil {
			return nil, err
		}
	}
	if err := r.engine.ledger.Receipt(ctx, scored, r.started, collected.Efforts); err != nil {
		return nil, err
	}
	return r.engine.Result(ctx, scored.Result)
}

func (r *Run) finish(ctx context.Context) (*Result, error) {
	if err := r.Replay(ctx, Shard{}); err != nil {
		return nil, err
	}
	return r.Close(ctx)
}

// score computes and records the result of some observations, under the judgments and proofs on record.
func (e *Engine) score(ctx context.Context, baseline *tally.Baseline, observations tally.Observations) (custody.Scored, error) {
	state, err := e.ledger.Read(ctx)
	if err != nil {
		return custody.Scored{}, err
	}
	inputs := tally.Inputs{Observations: observations, Judgments: state.JudgmentsOn(baseline.Ref.Digest), Proofs: state.ProofRefs()}
	admission := baseline.Registration.Grade == manifest.Admission
	if admission {
		inputs.Earlier = state.Earlier(baseline.Ref.Digest)
	}
	result, err := baseline.Result(ctx, inputs)
	if err != nil {
		return custody.Scored{}, err
	}
	ref, err := store.Put(ctx, e.store, result)
	if err != nil {
		return custody.Scored{}, err
	}
	scored := custody.Scored{Registration: baseline.Ref.Digest, Result: ref.Digest, Statuses: tally.Statuses(result)}
	if admission {
		if err := e.release(ctx, state, baseline, result, &scored); err != nil {
			return scored, err
		}
	}
	return scored, e.ledger.Score(ctx, scored)
}
