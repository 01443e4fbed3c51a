package replay

import (
	"context"

	"github.com/assaybench/assay/manifest"
)

// Counts says how the rolls of a job's shard stand.
type Counts struct {
	Completed, Failed int
	// Deferred rolls have no observation that counts yet.
	Deferred int
}

// Count reads how far the job's shard has come. It needs no Arm, and writes nothing.
func Count(ctx context.Context, job Job) (Counts, error) {
	tasks, err := job.tasks(ctx)
	if err != nil {
		return Counts{}, err
	}
	names, err := readLedger(ctx, job)
	if err != nil {
		return Counts{}, err
	}
	var counts Counts
	for _, t := range tasks {
		h := names.slots[t.id()]
		link, _ := h.counted(job.OneShot)
		completed := !h.answer.IsZero()
		if completed && job.OneShot { // Only there can a failure be the answer.
			observation, err := follow[manifest.Observation](ctx, job.Store, link)
			if err != nil {
				return Counts{}, err
			}
			completed = observation.State == manifest.Completed
		}
		switch {
		case completed:
			counts.Completed++
		case link.IsZero():
			counts.Deferred++
		default:
			counts.Failed++
		}
	}
	return counts, nil
}
