package replay

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/assaybench/assay/internal/attempts"
	"github.com/assaybench/assay/manifest"
)

// heartbeat is how often a run records its use, which also shows others that it is alive.
const heartbeat = 10 * time.Second

// maxUnsavedLog is the amount of raw output that forces a record.
const maxUnsavedLog = 8 << 20

// runsPerLog is how many runs' raw output waits to share a file, so that a slow arm does not leave one for each case.
const runsPerLog = 50

// A meter keeps one session's records of use and its budgets.
type meter struct {
	job      Job
	rig      *rig
	session  string
	recorder attempts.Recorder
	began    time.Time
	// earlier holds the sessions whose use does not count against the budgets.
	earlier attempts.Snapshot

	mu     sync.Mutex
	saved  attempts.Usage
	number int
	others attempts.Usage
	log    []byte
}

func (m *meter) now() attempts.Usage {
	return attempts.Usage{Milliseconds: time.Since(m.began).Milliseconds(), Cost: manifest.Cost(m.rig.spent.Load())}
}

// count takes in what other shards, and in a one-shot job earlier runs, have used.
func (m *meter) count(ctx context.Context, names attempts.Snapshot) error {
	if m.job.Policy.BudgetSeconds == 0 && m.job.Policy.BudgetCost == 0 {
		return nil
	}
	others, err := names.Used(ctx, func(session string) bool { return session != m.session && m.earlier.Beats(session) == 0 })
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.others = others
	return nil
}

func (m *meter) exhausted() failure {
	m.mu.Lock()
	defer m.mu.Unlock()
	own, policy := m.now(), m.job.Policy
	if limit := time.Duration(policy.BudgetSeconds) * time.Second; limit > 0 && own.Runtime()+m.others.Runtime() >= limit {
		return failure{state: manifest.BudgetExhausted, reason: fmt.Sprintf("the budget of %s ran out", limit)}
	}
	if policy.BudgetCost > 0 && own.Cost+m.others.Cost >= policy.BudgetCost {
		return failure{state: manifest.BudgetExhausted, reason: "the budget of cost ran out"}
	}
	return failure{}
}

// note adds raw output, and saves it at once if money was spent, so that a kill cannot undo that.
func (m *meter) note(ctx context.Context, log []byte) error {
	m.mu.Lock()
	m.log = append(m.log, log...)
	due := len(m.log) > maxUnsavedLog || m.now().Cost != m.saved.Cost
	m.mu.Unlock()
	if !due {
		return nil
	}
	return m.save(ctx, false)
}

func (m *meter) save(ctx context.Context, last bool) (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	next := m.now()
	if len(m.log) > 0 && (last || m.job.OneShot || len(m.log) > maxUnsavedLog || bytes.Count(m.log, []byte("\n")) >= runsPerLog) {
		if next.Log, err = m.job.Store.PutTransient(ctx, m.log, time.Now().AddDate(0, 0, m.job.Policy.RetentionDays)); err != nil {
			return fmt.Errorf("keeping raw output: %w", err)
		}
	}
	m.number++
	if err := m.recorder.SaveUsage(ctx, m.number, next); err != nil {
		return err
	}
	if m.saved = next; next.Log != "" {
		m.log = nil
	}
	return nil
}

// beat saves the use until stop is closed.
func (m *meter) beat(ctx context.Context, stop <-chan struct{}) error {
	for {
		select {
		case <-stop:
			return nil
		case <-time.After(heartbeat):
		}
		if err := m.save(ctx, false); err != nil {
			return err
		}
		if m.job.Policy.BudgetSeconds == 0 && m.job.Policy.BudgetCost == 0 {
			continue
		}
		names, err := m.job.Read(ctx)
		if err != nil {
			return err
		}
		if err := m.count(ctx, names); err != nil {
			return err
		}
	}
}
