package assay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/custody"
	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/internal/tally"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// Try measures an arm on advisory files, with every default, and returns a draft result.
// It is [Engine.Draft] and then [Engine.Measure].
func (e *Engine) Try(ctx context.Context, arm Arm, advisories ...string) (*Result, error) {
	draft, err := e.Draft(ctx, manifest.DrawPolicy{}, advisories...)
	if err != nil {
		return nil, err
	}
	return e.Measure(ctx, Plan{Population: draft.String(), Arms: []Arm{arm}})
}

// Measure runs a draft or development plan to its result. A case that the arm
// fails on is no error: the result bounds it, and lists it in [manifest.Work].
func (e *Engine) Measure(ctx context.Context, plan Plan) (*Result, error) {
	run, err := e.Start(ctx, plan)
	if err != nil {
		return nil, err
	}
	return run.finish(ctx)
}

// A Run is a registered plan whose cases may be replayed. For an admission,
// only a durable spend returns one, and it shows nothing until it closes.
type Run struct {
	engine   *Engine
	plan     *pinned
	baseline *tally.Baseline
	// reader opens the population, which may still be sealed.
	reader  *store.Store
	started time.Time
	// probed is set once the arms have passed their probes in this process.
	probed bool
}

// Start registers a draft or development plan, so that its replay can be split into shards.
func (e *Engine) Start(ctx context.Context, plan Plan) (*Run, error) {
	if plan.Grade == manifest.Admission {
		return nil, custody.Refuse("an admission plan runs only through a spend; use assay admit")
	}
	p, err := e.pin(ctx, plan)
	if err != nil {
		return nil, err
	}
	if err := e.record(ctx, p, false); err != nil {
		return nil, err
	}
	return e.newRun(ctx, p, e.store)
}

func (e *Engine) record(ctx context.Context, p *pinned, replace bool) error {
	if err := p.unsaved.Commit(ctx); err != nil {
		return err
	}
	return e.ledger.Register(ctx, custody.Facts(p.ref, p.registration, p.identities, p.collection), replace)
}

func (e *Engine) newRun(ctx context.Context, p *pinned, reader *store.Store) (*Run, error) {
	baseline, err := tally.Load(ctx, reader, p.ref)
	if err != nil {
		return nil, err
	}
	return &Run{engine: e, plan: p, baseline: baseline, reader: reader, started: time.Now()}, nil
}

// job returns the work of one arm, without its cases.
func (e *Engine) job(p *pinned, arm int) replay.Job {
	return replay.Job{
		Store: e.store, Run: p.ref.Digest, Arm: p.arms[arm], Identity: p.registration.Arms[arm], Policy: p.registration.Replay,
		NeedBase: tally.NeedsBase(p.registration), Workers: e.config.Workers,
		Hide:     e.private(),
		Progress: func(done, total int) { e.config.Progress("replaying "+p.identities[arm].Name, done, total) },
	}
}

// A Shard is part Index of Count of a run's cases, counted from zero. The zero Shard is all of them.
type Shard struct{ Index, Count int }

const maxShards = 1_000_000

// jobs returns each arm's part of a shard.
func (r *Run) jobs(shard Shard) ([]replay.Job, error) {
	if shard != (Shard{}) && (shard.Index < 0 || shard.Index >= shard.Count || shard.Count > maxShards) {
		return nil, fmt.Errorf("there is no shard %d of %d; shards count from 0, and a run has at most %d", shard.Index, shard.Count, maxShards)
	}
	jobs := make([]replay.Job, len(r.plan.arms))
	for i := range jobs {
		job, err := r.baseline.Job(r.engine.job(r.plan, i), i)
		if err != nil {
			return nil, err
		}
		job.Shard, job.Locate = replay.Shard(shard), r.locate
		jobs[i] = job
	}
	return jobs, nil
}

// locate finds a repository. Its error may end up in a batch system's log, so it names nothing held out.
func (r *Run) locate(ctx context.Context, id manifest.RepositoryID) (string, error) {
	dir, err := r.engine.config.Mirrors.Locate(ctx, r.baseline.Population.Repository(id))
	if err != nil && ctx.Err() == nil && r.plan.registration.Grade == manifest.Admission {
		return "", errors.New("a held-out repository is not at hand; use the mirrors that it was frozen with")
	}
	return dir, err
}

// Replay runs every arm over a shard's cases, skipping those that are done.
// Any number of processes may replay different shards into one store.
// A resumed admission first probes each arm that has work left.
func (r *Run) Replay(ctx context.Context, shard Shard) error {
	jobs, err := r.jobs(shard)
	if err != nil {
		return err
	}
	if _, closed, err := r.closed(ctx); closed || err != nil {
		return err
	}
	for _, job := range jobs {
		if job.OneShot && !r.probed {
			if err := r.probeIfUnfinished(ctx, job); err != nil {
				return stopped(ctx, err)
			}
		}
		if err := replay.Run(ctx, job); err != nil {
			return stopped(ctx, err)
		}
	}
	return nil
}

// stopped marks a fault of the machine or of the store's server, such as a full disk, as an instrument failure.
func stopped(ctx context.Context, err error) error {
	if ctx.Err() != nil || errors.Is(err, ErrInstrument) || errors.Is(err, replay.ErrIdentity) || errors.Is(err, store.ErrCorrupt) {
		return err
	}
	return fmt.Errorf("%w: the replay stopped, and can be resumed: %w", ErrInstrument, err)
}

// probeIfUnfinished keeps one faulty machine from using up attempts that an admission never gets back.
func (r *Run) probeIfUnfinished(ctx context.Context, job replay.Job) error {
	counts, err := replay.Count(ctx, job)
	if err != nil || counts.Deferred == 0 {
		return err
	}
	if err := r.atHand(ctx); err != nil {
		return err
	}
	return replay.Probe(ctx, job)
}

// A ShardStatus counts the rolls of a shard, over all arms. It holds no score
// and nothing of any case, so it may be shown while an admission is open.
type ShardStatus struct {
	// Registration is the same in all shards of one run.
	Registration digest.Digest `json:"registration"`
	Completed    int           `json:"completed"`
	Failed       int           `json:"failed"`
	// Deferred rolls have not been tried, or are still being tried.
	Deferred int `json:"deferred"`
}

// Status says how far a shard has come, whichever processes did the work.
func (r *Run) Status(ctx context.Context, shard Shard) (ShardStatus, error) {
	jobs, err := r.jobs(shard)
	if err != nil {
		return ShardStatus{}, err
	}
	status := ShardStatus{Registration: r.plan.ref.Digest}
	for _, job := range jobs {
		counts, err := replay.Count(ctx, job)
		if err != nil {
			return ShardStatus{}, err
		}
		status.Completed += counts.Completed
		status.Failed += counts.Failed
		status.Deferred += counts.Deferred
	}
	return status, nil
}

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

// Probe runs an arm on its canary, or else on a tiny built-in tree, and reports whether it works here.
func (e *Engine) Probe(ctx context.Context, arm Arm) error {
	return replay.Probe(ctx, replay.Job{Store: e.store, Arm: arm.replay, Policy: replay.DefaultPolicy(), Hide: e.private()})
}

func (e *Engine) private() []string {
	paths := append([]string{e.config.Dir, e.config.Mirrors.Dir, e.config.Mirrors.Cache}, e.config.Private...)
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

// Logs writes the raw output that is still kept of the attempts behind a result.
// It is the tools' own text, unescaped, and may quote the cases.
func (e *Engine) Logs(ctx context.Context, w io.Writer, result *Result) error {
	_, baseline, err := e.baseline(ctx, result)
	if err != nil {
		return err
	}
	for i := range baseline.Arms {
		job, err := baseline.Job(replay.Job{}, i)
		if err != nil {
			return err
		}
		if err := replay.WriteLogs(ctx, job, w); err != nil {
			return err
		}
	}
	return nil
}
