package evaluate

import (
	"context"

	"github.com/assaybench/assay/internal/attempts"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// Observations holds the counted observations of each arm.
type Observations map[store.Ref[manifest.Arm]][]store.Ref[manifest.Observation]

// NeedsBase reports whether arms must also run on each case's base tree.
func NeedsBase(r manifest.Registration) bool { return r.Method.Attribution == scoring.NewSinceBase }

// Job returns the cases of the arm at an index, and where its observations are kept.
func (b *Baseline) Job(arm int) (attempts.Job, error) {
	r := b.Registration
	job := attempts.Job{
		Store: b.store, Run: b.Ref.Digest, Identity: r.Arms[arm], Policy: r.Replay,
		Cases: b.Cases(b.Arms[arm]), Case: b.Case, OneShot: r.Grade == manifest.Admission,
	}
	if job.OneShot {
		return job, nil
	}
	// Other runs share observations unless they differ in something that an observation depends on,
	// so a new threshold, a longer timeout, one more roll or a wider sample repeats no finished work.
	shared := manifest.Registration{
		Rules: r.Rules, Trial: r.Trial,
		Replay: manifest.ReplayPolicy{RequireIsolation: r.Replay.RequireIsolation, CanaryEvery: r.Replay.CanaryEvery},
	}
	if r.Rules == 0 {
		shared.Population = r.Population // Rules 1 kept each population's answers apart.
	}
	if !b.Arms[arm].HeadOnly {
		shared.Presentation = r.Presentation
	}
	if NeedsBase(r) {
		shared.Method.Attribution = scoring.NewSinceBase
	}
	ref, err := store.RefOf(b.store, shared)
	job.Run = ref.Digest
	return job, err
}

// Collected is what the replay of a baseline has stored so far.
type Collected struct {
	Observations Observations
	Efforts      map[string]manifest.Effort
	// Closed says that no roll is left to try.
	Closed bool
}

// Collect reads the counted observation of every arm, case and roll.
func (b *Baseline) Collect(ctx context.Context) (Collected, error) {
	all := Collected{Observations{}, map[string]manifest.Effort{}, true}
	for i, arm := range b.Arms {
		job, err := b.Job(i)
		if err != nil {
			return all, err
		}
		collected, err := job.Collect(ctx)
		if err != nil {
			return all, err
		}
		all.Observations[job.Identity] = collected.Observations
		all.Efforts[arm.Name] = manifest.Effort{RuntimeMillis: collected.Runtime.Milliseconds(), Retried: collected.Retried}
		all.Closed = all.Closed && collected.Closed
	}
	return all, nil
}
