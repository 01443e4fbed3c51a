package attempts

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// Overtaken is the reason why an attempt that completed does not count.
const Overtaken = "another attempt answered first"

// Collected is all that the store holds of a job.
type Collected struct {
	// Observations holds the one that counts for each roll of each case that has
	// one, sorted by the case's digest and then by roll.
	Observations []store.Ref[manifest.Observation]
	// Retried lists the other attempts, in the same order.
	Retried []manifest.Attempt
	// Deferred counts the rolls that have no observation yet.
	Deferred int
	// Closed reports that none is deferred. A closed one-shot job never changes.
	Closed bool
	// Runtime and Cost are summed over every session that tried one of these cases, canaries and
	// failed attempts included. Jobs over other cases may share the names.
	Runtime time.Duration
	Cost    manifest.Cost
}

// Collect reads what has been observed in all shards of a job.
func (j Job) Collect(ctx context.Context) (Collected, error) {
	if err := CheckPolicy(j.Policy); err != nil {
		return Collected{}, err
	}
	j.Shard = Shard{}
	tasks, err := j.Tasks(ctx)
	if err != nil {
		return Collected{}, err
	}
	slices.SortFunc(tasks, func(a, b Task) int {
		return cmp.Or(cmp.Compare(a.Case.Digest, b.Case.Digest), cmp.Compare(a.Roll, b.Roll))
	})
	names, err := j.Read(ctx)
	if err != nil {
		return Collected{}, err
	}
	var all Collected
	ours := map[string]bool{}
	for _, t := range tasks {
		h := names.Of(t.Slot)
		link, number := h.counted(j.OneShot)
		if link.IsZero() {
			all.Deferred++
		} else {
			all.Observations = append(all.Observations, store.Ref[manifest.Observation](link))
		}
		retried, err := h.others(ctx, j.Store, t.Slot, number)
		if err != nil {
			return Collected{}, err
		}
		all.Retried = append(all.Retried, retried...)
		for _, record := range h.starts {
			began, err := record.read(ctx, j.Store)
			if err != nil {
				return Collected{}, err
			}
			ours[began.Session] = true
		}
	}
	all.Closed = all.Deferred == 0
	used, err := names.Used(ctx, func(session string) bool { return j.OneShot || ours[session] })
	all.Runtime, all.Cost = used.Runtime(), used.Cost
	return all, err
}

// counted returns the observation that counts, if any yet, and the attempt that gave or may give it.
func (h History) counted(oneShot bool) (store.Link, int) {
	number := h.Attempts
	switch {
	case !h.answer.IsZero():
		// An attempt that lost the race for the answer says so.
		for number > 0 && !h.failures[number].IsZero() {
			number--
		}
		return h.answer, number
	case h.Running():
		return store.Link{}, number
	case oneShot:
		return store.Link{}, 0
	}
	return h.failures[number], number
}

func (h History) others(ctx context.Context, s *store.Store, of Slot, except int) ([]manifest.Attempt, error) {
	var attempts []manifest.Attempt
	for number := 1; number <= h.Attempts; number++ {
		if number == except {
			continue
		}
		attempt := manifest.Attempt{Case: of.Case, Roll: of.Roll, Number: number, State: manifest.Abandoned, Reason: "it was started and never finished"}
		if link := h.failures[number]; !link.IsZero() {
			observation, err := follow[manifest.Observation](ctx, s, link)
			if errors.Is(err, store.ErrSealed) { // A publishable proof withholds why it failed.
				continue
			}
			if err != nil {
				return nil, err
			}
			if attempt.Reason = Overtaken; observation.State != manifest.Completed {
				attempt.State, attempt.Reason = observation.State, observation.Reason
			}
		}
		attempts = append(attempts, attempt)
	}
	return attempts, nil
}
