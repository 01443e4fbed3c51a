package assay

import (
	"context"
	"errors"

	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/manifest"
)

// An Estimate is the work that a plan has left for one arm, if no attempt fails.
type Estimate struct {
	Arm string `json:"arm"`
	// Rolls counts each case once for each roll. Answered are those that the store already has an answer to.
	Rolls    int `json:"rolls"`
	Answered int `json:"answered"`
	// Unavailable counts the commits of the plan's suite that cannot be read. Their cases are in no other count.
	Unavailable int `json:"unavailable,omitempty"`
	// Calls counts the runs of the detector on the rest. One that works file by file makes fewer, in batches.
	Calls int `json:"calls"`
	// Checks is the most further runs on its probe and canaries.
	Checks int `json:"checks"`
	// SourceBytes sums the changed files of those calls, and DiffBytes their diffs.
	// The detector's own prompt, and other files that it chooses to read, come on top.
	SourceBytes int64 `json:"source_bytes"`
	DiffBytes   int64 `json:"diff_bytes"`
	// Cost is that of the rest at the mean of the answered rolls. It is zero if none of those reported a cost.
	Cost manifest.Cost `json:"cost_millionths,omitempty"`
}

// Estimate says what [Engine.Measure] would ask of each arm of a plan. It runs no case, and registers nothing.
func (e *Engine) Estimate(ctx context.Context, plan Plan) ([]Estimate, error) {
	if plan.Grade == manifest.Admission {
		return nil, errors.New("an admission's cases are held out, so their sizes are secret; assay population register --check gives their numbers")
	}
	p, err := e.pin(ctx, plan)
	if err != nil {
		return nil, err
	}
	if err := p.unsaved.Commit(ctx); err != nil {
		return nil, err
	}
	run, err := e.newRun(ctx, p, e.store)
	if err != nil {
		return nil, err
	}
	jobs, err := run.jobs(Shard{})
	if err != nil {
		return nil, err
	}
	estimates := make([]Estimate, len(jobs))
	for i, job := range jobs {
		job.Progress = func(done, total int) { e.config.Progress("sizing the cases", done, total) }
		d, err := replay.Estimate(ctx, job)
		if err != nil {
			return nil, err
		}
		estimates[i] = Estimate{
			Arm: job.Arm.Name(), Rolls: d.Rolls, Answered: d.Answered, Calls: d.Calls, Checks: d.Checks, SourceBytes: d.SourceBytes, DiffBytes: d.DiffBytes,
			Unavailable: len(run.baseline.Population.Unavailable),
			Cost:        manifest.Cost(float64(d.Spent) / float64(max(d.Answered, 1)) * float64(d.Rolls-d.Answered)),
		}
	}
	return estimates, nil
}
