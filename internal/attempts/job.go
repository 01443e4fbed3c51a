// Package attempts records which attempts at a job started, and what each answered.
//
// In a one-shot job each roll of each case has write-once names in the store: one for
// the start of each attempt, one for each attempt that failed, and one for the answer
// that counts. So nobody can choose among several answers. Any other job writes the
// same facts in batches, called sheets, which cost no file of their own. Resuming and
// sharding are nothing more than reading them again, so they need no coordinator.
package attempts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// A Job is one arm over one set of cases.
type Job struct {
	// Store may be an unsealing view.
	Store *store.Store
	// Run is the digest of whatever else an answer depends on, such as a
	// registration. Jobs with the same Run and Identity share their answers.
	Run      digest.Digest
	Identity store.Ref[manifest.Arm]
	Policy   manifest.ReplayPolicy
	// Cases may repeat. Those outside the arm's ecosystems are ignored.
	Cases []store.Ref[manifest.Case]
	// Case, if set, reads a case in place of the store, for a caller that has them in memory.
	Case func(context.Context, store.Ref[manifest.Case]) (*manifest.Case, error)
	// OneShot makes the cap on attempts and the budgets hold across restarts, and
	// the last failure final. Otherwise each session has a fresh allowance.
	OneShot bool
	Shard   Shard
	// Answered, if set, is told of each answer that this process stores for a one-shot job. It may be called concurrently.
	Answered func(store.Ref[manifest.Observation])
}

// A Shard is part Index, from 0, of Count parts of a job. The zero Shard is the whole.
type Shard struct{ Index, Count int }

// A Slot is one roll of one case.
type Slot struct {
	Case store.Ref[manifest.Case]
	Roll int
}

func (s Slot) id() string {
	_, hex, _ := strings.Cut(s.Case.String(), ":")
	return hex + "." + strconv.Itoa(s.Roll)
}

// A Task is a slot with its case, and the number of the attempt to make.
type Task struct {
	Slot
	Push    *manifest.Case
	Attempt int
}

func (j Job) readCase(ctx context.Context, ref store.Ref[manifest.Case]) (*manifest.Case, error) {
	if j.Case != nil {
		return j.Case(ctx, ref)
	}
	push, err := store.Get(ctx, j.Store, ref)
	return &push, err
}

// Tasks returns the slots of the job's shard, in an order that every machine agrees on.
func (j Job) Tasks(ctx context.Context) ([]Task, error) {
	if j.Store == nil || j.Run == "" || j.Identity.IsZero() {
		return nil, errors.New("a job needs a store, a run and an arm's identity")
	}
	count := max(j.Shard.Count, 1)
	if j.Shard.Count < 0 || j.Shard.Index < 0 || j.Shard.Index >= count {
		return nil, fmt.Errorf("there is no shard %d of %d; they count from 0", j.Shard.Index, j.Shard.Count)
	}
	arm, err := store.Get(ctx, j.Store, j.Identity)
	if err != nil {
		return nil, fmt.Errorf("reading the arm's identity: %w", err)
	}
	var cases []Task
	known := map[store.Ref[manifest.Case]]bool{}
	for _, ref := range j.Cases {
		if known[ref] {
			continue
		}
		known[ref] = true
		push, err := j.readCase(ctx, ref)
		if err != nil {
			return nil, fmt.Errorf("reading a case: %w", err)
		}
		if len(arm.Ecosystems) == 0 || slices.Contains(arm.Ecosystems, push.Ecosystem) {
			cases = append(cases, Task{Slot: Slot{Case: ref}, Push: push})
		}
	}
	// Shards are even, and each needs few repositories.
	slices.SortFunc(cases, func(a, b Task) int {
		return cmp.Or(cmp.Compare(a.Push.Repository, b.Push.Repository), cmp.Compare(a.Case.Digest, b.Case.Digest))
	})
	var tasks []Task
	for _, t := range cases[len(cases)*j.Shard.Index/count : len(cases)*(j.Shard.Index+1)/count] {
		for roll := range j.Policy.Rolls {
			t.Roll = manifest.FirstRoll + roll
			tasks = append(tasks, t)
		}
	}
	return tasks, nil
}
