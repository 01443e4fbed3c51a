package assay

import (
	"context"
	"fmt"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/custody"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// An Outlook is what counts alone say about a plan, before anything is spent.
type Outlook struct {
	Registration digest.Digest   `json:"registration"`
	Counts       manifest.Counts `json:"counts"`
	// Shortfalls says why the population is only a pilot, if it is.
	Shortfalls []string       `json:"shortfalls"`
	Scopes     []ScopeOutlook `json:"scopes"`
}

// A ScopeOutlook says whether one bar is within reach. For the chance that a
// detector of some quality clears it, pass Pairs and Pushes to [scoring.Gate.Chance].
type ScopeOutlook struct {
	Bar         scoring.Bar         `json:"bar"`
	Pairs       int                 `json:"pairs"`
	Pushes      int                 `json:"pushes"`
	Feasibility scoring.Feasibility `json:"feasibility"`
}

func (p *pinned) outlook() Outlook {
	outlook := Outlook{Registration: p.ref.Digest, Counts: p.counts, Shortfalls: append([]string{}, p.counts.Shortfalls()...), Scopes: []ScopeOutlook{}}
	for _, bar := range p.registration.Bars {
		pairs, pushes := p.counts.Pairs(bar.Scope), p.counts.Ordinary[bar.Ecosystem]
		outlook.Scopes = append(outlook.Scopes, ScopeOutlook{bar, pairs, pushes, bar.Feasibility(pairs, pushes)})
	}
	return outlook
}

// Outlook says whether each of a plan's gates can be met. It needs no key, and records nothing.
func (e *Engine) Outlook(ctx context.Context, plan Plan) (Outlook, error) {
	p, err := e.pin(ctx, plan)
	if err != nil {
		return Outlook{}, err
	}
	return p.outlook(), nil
}

// Register pins a plan on the record. A population has one admission registration
// at a time; until the spend, replace voids the one in force. Once the blind manifest
// has been reviewed, lowering a bar needs [Config.Key]. If the policy names owners, the
// plan must be the one that was last received from them, and the key must be the
// producer's. The outlook is returned even with [ErrInsufficient], which reports a
// pilot, or that no claimed scope can meet its gates.
func (e *Engine) Register(ctx context.Context, plan Plan, replace bool) (Outlook, error) {
	p, err := e.pinAnew(ctx, plan, replace)
	if err != nil {
		return Outlook{}, err
	}
	if err := e.ledger.Agreed(ctx, p.collection, p.registration, p.identities); err != nil {
		return Outlook{}, err
	}
	return p.outlook(), e.record(ctx, p, replace)
}

// Admit spends a population on its registered plan, replays it and returns the result.
// It is [Engine.Spend], [Run.Replay] and [Run.Close].
func (e *Engine) Admit(ctx context.Context, plan Plan) (*Result, error) {
	run, err := e.Spend(ctx, plan)
	if err != nil {
		return nil, err
	}
	return run.finish(ctx)
}

// Spend opens a population's labels to its registered plan, for good. First it
// probes the arms, guards the detector's source and checks that the repositories
// are at hand and unreserved; if any of that fails, nothing is spent. Of any
// number of calls exactly one succeeds, and the rest get [ErrSpent]. If the
// policy names witnesses, it returns a run only once they have cosigned the spend.
func (e *Engine) Spend(ctx context.Context, plan Plan) (*Run, error) {
	p, state, c, err := e.registered(ctx, plan)
	if err != nil {
		return nil, err
	}
	spent := ledger.Spent{Collection: c.Name, Registration: p.ref.Digest, Guarded: p.registration.Source}
	if spent.Store, err = e.store.ID(ctx); err != nil {
		return nil, err
	}
	if err := state.Spendable(spent); err != nil {
		return nil, err
	}
	if _, err := e.ledger.Author.Signer(state, ledger.Event{Spent: &spent}); err != nil {
		return nil, err
	}
	if c.HasWitnesses() {
		if err := e.ledger.Consult(ctx, c.Name); err != nil {
			return nil, fmt.Errorf("%w\nNothing was spent", impaired(err))
		}
	}
	vault, err := e.ledger.Open(ctx, c, e.config.Identities, "checks before the spend")
	if err != nil {
		return nil, err
	}
	run, err := e.newRun(ctx, p, vault.Reader)
	if err != nil {
		return nil, err
	}
	if spent.Guarded, err = run.preflight(ctx, state.Census, plan.Source); err != nil {
		return nil, err
	}
	_, err = e.ledger.Append(ctx, func(state *ledger.State) (*ledger.Event, error) {
		if err := state.Spendable(spent); err != nil {
			return nil, err
		}
		return &ledger.Event{Spent: &spent}, vault.Uncontaminated(ctx, state, run.baseline.Population.Repositories)
	})
	if err == nil && c.HasWitnesses() {
		err = e.witnessSpend(ctx, c.Name)
	}
	if err != nil {
		return nil, err
	}
	return run, nil
}

// signAnswers has this process sign what an admission's jobs observe, if it has a key. Call flush when they end.
func (r *Run) signAnswers(ctx context.Context, jobs []replay.Job) (flush func(), _ error) {
	if r.plan.registration.Grade != manifest.Admission {
		return func() {}, nil
	}
	state, err := r.engine.ledger.Read(ctx)
	if err != nil {
		return nil, err
	}
	if key, err := r.engine.ledger.Author.Signer(state, ledger.Event{Observed: &ledger.Observed{Collection: r.plan.collection}}); key == nil {
		return func() {}, err
	}
	observer := &custody.Observer{Custodian: r.engine.ledger, Collection: r.plan.collection}
	for i := range jobs {
		jobs[i].Answered = func(observation store.Ref[manifest.Observation]) { observer.Saw(ctx, observation.Digest) }
	}
	return func() {
		if err := observer.Flush(ctx); err != nil {
			r.engine.config.Warn(fmt.Errorf("the last observations could not be signed, and the result will say so: %w", err))
		}
	}, nil
}

// registered pins an admission plan, and refuses it unless it is the one on record.
func (e *Engine) registered(ctx context.Context, plan Plan) (*pinned, *ledger.State, *ledger.Collection, error) {
	if plan.Grade != manifest.Admission {
		return nil, nil, nil, ledger.Refuse("only a plan of the admission grade spends a population; run others with assay replay")
	}
	p, err := e.pin(ctx, plan)
	if err != nil {
		return nil, nil, nil, err
	}
	state, c, err := e.collection(ctx, p.collection)
	if err != nil {
		return nil, nil, nil, err
	}
	return p, state, c, e.ledger.InForce(ctx, c, p.ref, p.registration, p.identities)
}

// Resume continues the run that an earlier [Engine.Spend] of the same plan began, or joins it as a shard.
func (e *Engine) Resume(ctx context.Context, plan Plan) (*Run, error) {
	p, state, c, err := e.registered(ctx, plan)
	if err != nil {
		return nil, err
	}
	id, err := e.store.ID(ctx)
	if err != nil {
		return nil, err
	}
	if err := state.Resumable(c, p.ref.Digest, id); err != nil {
		return nil, err
	}
	if err := e.witnessResume(ctx, state, c); err != nil {
		return nil, err
	}
	vault, err := e.ledger.Open(ctx, c, e.config.Identities, "replay")
	if err != nil {
		return nil, err
	}
	return e.newRun(ctx, p, vault.Reader)
}
