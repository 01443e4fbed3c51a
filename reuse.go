package assay

import (
	"slices"
	"sync"

	"github.com/assaybench/assay/internal/attempts"
	"github.com/assaybench/assay/internal/evaluate"
	"github.com/assaybench/assay/manifest"
)

// reuse remembers which rolls had an answer when a run first came to them.
type reuse struct {
	mu       sync.Mutex
	answered map[armRoll]bool
}

type armRoll struct {
	arm int
	attempts.Slot
}

func (r *reuse) note(arm int, slot attempts.Slot, answered bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.answered == nil {
		r.answered = map[armRoll]bool{}
	}
	if _, met := r.answered[armRoll{arm, slot}]; !met {
		r.answered[armRoll{arm, slot}] = answered
	}
}

// of counts the primary arm's reused rolls as [manifest.Work] counts the completed: a combination's are its contributors'.
func (r *reuse) of(b *evaluate.Baseline) (count int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	names := []string{b.Registration.Primary}
	for _, combination := range b.Registration.Combinations {
		if combination.Name == b.Registration.Primary {
			names = combination.Of
		}
	}
	for i, arm := range b.Arms {
		if !slices.Contains(names, arm.Name) {
			continue
		}
		for _, slot := range b.Slots(b.Scopes(arm)) {
			for roll := range b.Registration.Replay.Rolls {
				if r.answered[armRoll{i, attempts.Slot{Case: slot.Case, Roll: manifest.FirstRoll + roll}}] {
					count++
				}
			}
		}
	}
	return count
}
