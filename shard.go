package assay

import (
	"context"
	"errors"
	"fmt"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/attempts"
	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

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
		job := r.engine.job(r.plan, i)
		var err error
		if job.Job, err = r.baseline.Job(i); err != nil {
			return nil, err
		}
		job.Shard, job.Locate, job.Waiting = attempts.Shard(shard), r.locate, r.waiting
		if !job.OneShot {
			job.Began = func(slot attempts.Slot, answered bool) { r.reused.note(i, slot, answered) }
		}
		jobs[i] = job
	}
	return jobs, nil
}

// waiting tells [Config.Waiting] of a repository, unless it is held out.
func (r *Run) waiting(id manifest.RepositoryID) (done func()) {
	if r.plan.registration.Grade == manifest.Admission {
		return func() {}
	}
	return r.engine.config.Waiting(string(id))
}

// locate finds a repository. Its error may end up in a batch system's log, so it names nothing held out.
func (r *Run) locate(ctx context.Context, id manifest.RepositoryID) (string, error) {
	defer r.waiting(id)()
	dir, err := r.engine.locateFor(ctx, r.plan.registration, r.baseline.Population, id)
	if err != nil && ctx.Err() == nil && r.plan.registration.Grade == manifest.Admission {
		return "", errors.New("a held-out repository is not at hand; use the mirrors that it was frozen with")
	}
	return dir, err
}

// Replay runs every arm over a shard's cases, skipping those that are done.
// Any number of processes may replay different shards into one store.
// It first probes each arm that has completed nothing, and tells [Config.Warn] of a failure.
// A resumed admission probes each arm that has work left, and stops at a failure.
func (r *Run) Replay(ctx context.Context, shard Shard) error {
	defer r.engine.holdOffPrunes()()
	jobs, err := r.jobs(shard)
	if err != nil {
		return err
	}
	if _, closed, err := r.closed(ctx); closed || err != nil {
		return err
	}
	sign, err := r.signAnswers(ctx, jobs)
	if err != nil {
		return err
	}
	defer sign()
	for _, job := range jobs {
		if !r.probed {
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

// probeIfUnfinished keeps a long run from failing in silence, and one faulty machine
// from using up attempts that an admission never gets back.
func (r *Run) probeIfUnfinished(ctx context.Context, job replay.Job) error {
	counts, err := job.Count(ctx)
	if err == nil && !job.OneShot && counts.Completed == 0 && counts.Failed+counts.Deferred > 0 {
		// A tool may fail on the probe's tiny tree and still work on real ones, and each case has its own checks.
		if err = replay.Probe(ctx, job); errors.Is(err, replay.ErrProbe) {
			r.engine.config.Warn(fmt.Errorf("%w\nGoing on to the cases, which will probably fail in the same way", err))
			return nil
		}
	}
	if err != nil || !job.OneShot || counts.Deferred == 0 {
		return err
	}
	if err := r.checkMirrors(ctx); err != nil {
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
		counts, err := job.Count(ctx)
		if err != nil {
			return ShardStatus{}, err
		}
		status.Completed += counts.Completed
		status.Failed += counts.Failed
		status.Deferred += counts.Deferred
	}
	return status, nil
}
