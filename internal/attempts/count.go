package attempts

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

// Count reads how far the job's shard has come.
func (j Job) Count(ctx context.Context) (Counts, error) {
	tasks, err := j.Tasks(ctx)
	if err != nil {
		return Counts{}, err
	}
	names, err := j.Read(ctx)
	if err != nil {
		return Counts{}, err
	}
	var counts Counts
	for _, t := range tasks {
		h := names.Of(t.Slot)
		link, _ := h.counted(j.OneShot)
		completed := !h.answer.IsZero()
		if completed && j.OneShot { // Only there can a failure be the answer.
			observation, err := follow[manifest.Observation](ctx, j.Store, link)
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
