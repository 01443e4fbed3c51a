package replay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// heartbeat is how often a run writes a tally, which also shows others that it is alive.
const heartbeat = 10 * time.Second

// The raw output kept of one stream of one run, and the amount that forces a tally.
const (
	maxLoggedStream = 256 << 10
	maxUnsavedLog   = 8 << 20
)

// A tally is what one call of Run has used since it began.
type tally struct {
	Milliseconds int64         `json:"milliseconds"`
	Cost         manifest.Cost `json:"cost,omitempty"`
	// Log is the transient record of the raw output since the tally before.
	Log digest.Digest `json:"log,omitempty"`
}

// Kind implements [store.Object].
func (tally) Kind() store.Kind { return store.Kind{Name: "replay-tally", Version: 1} }

func (t tally) runtime() time.Duration { return time.Duration(t.Milliseconds) * time.Millisecond }

// used sums the last tallies of the chosen sessions.
func (l ledger) used(ctx context.Context, s *store.Store, chosen func(session string) bool) (tally, error) {
	var sum tally
	for session, links := range l.tallies {
		if !chosen(session) {
			continue
		}
		last, err := follow[tally](ctx, s, links[slices.Max(slices.Collect(maps.Keys(links)))])
		if err != nil {
			return tally{}, err
		}
		sum.Milliseconds += last.Milliseconds
		sum.Cost += last.Cost
	}
	return sum, nil
}

// A meter keeps one session's tallies and its budgets.
type meter struct {
	job     Job
	rig     *rig
	session string
	began   time.Time
	// earlier holds the sessions whose use does not count against the budgets.
	earlier map[string]map[int]store.Link

	mu     sync.Mutex
	saved  tally
	number int
	others tally
	log    []byte
}

func (m *meter) now() tally {
	return tally{Milliseconds: time.Since(m.began).Milliseconds(), Cost: manifest.Cost(m.rig.spent.Load())}
}

// count takes in what other shards, and in a one-shot job earlier runs, have used.
func (m *meter) count(ctx context.Context, names ledger) error {
	if m.job.Policy.BudgetSeconds == 0 && m.job.Policy.BudgetCost == 0 {
		return nil
	}
	others, err := names.used(ctx, m.job.Store, func(session string) bool { return session != m.session && m.earlier[session] == nil })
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
	if limit := time.Duration(policy.BudgetSeconds) * time.Second; limit > 0 && own.runtime()+m.others.runtime() >= limit {
		return failure{manifest.BudgetExhausted, fmt.Sprintf("the budget of %s ran out", limit)}
	}
	if policy.BudgetCost > 0 && own.Cost+m.others.Cost >= policy.BudgetCost {
		return failure{manifest.BudgetExhausted, "the budget of cost ran out"}
	}
	return failure{}
}

// note adds raw output, and saves a tally at once if money was spent, so that a kill cannot undo that.
func (m *meter) note(ctx context.Context, log []byte) error {
	m.mu.Lock()
	m.log = append(m.log, log...)
	due := len(m.log) > maxUnsavedLog || m.now().Cost != m.saved.Cost
	m.mu.Unlock()
	if !due {
		return nil
	}
	return m.save(ctx)
}

func (m *meter) save(ctx context.Context) (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	next := m.now()
	if len(m.log) > 0 {
		if next.Log, err = m.job.Store.PutTransient(ctx, m.log, time.Now().AddDate(0, 0, m.job.Policy.RetentionDays)); err != nil {
			return fmt.Errorf("keeping raw output: %w", err)
		}
	}
	m.number++
	if _, err := store.Claim(ctx, m.job.Store, m.job.name(m.session, m.number, tallyName), next); err != nil {
		return err
	}
	m.saved, m.log = next, nil
	return nil
}

// beat saves tallies until stop is closed.
func (m *meter) beat(ctx context.Context, stop <-chan struct{}) error {
	for {
		select {
		case <-stop:
			return nil
		case <-time.After(heartbeat):
		}
		if err := m.save(ctx); err != nil {
			return err
		}
		if m.job.Policy.BudgetSeconds == 0 && m.job.Policy.BudgetCost == 0 {
			continue
		}
		names, err := readLedger(ctx, m.job)
		if err != nil {
			return err
		}
		if err := m.count(ctx, names); err != nil {
			return err
		}
	}
}

// keep adds a run's raw output to the log, which reaches the store only after the answers in it have.
func (w *worker) keep(result scan) {
	if w.policy.RetentionDays == 0 || len(result.stdout)+len(result.stderr) == 0 {
		return
	}
	w.log = fmt.Appendf(w.log, "=== %s\n", w.heading)
	for _, stream := range []struct {
		name string
		data []byte
	}{{"report", result.stdout}, {"standard error", result.stderr}} {
		if len(stream.data) > 0 {
			// Cutting first could leave half of a secret.
			text := w.scrub.text(string(stream.data[:min(len(stream.data), 4*maxLoggedStream)]))
			w.log = fmt.Appendf(w.log, "--- %s\n%s\n", stream.name, clip(text, maxLoggedStream))
		}
	}
}

// WriteLogs writes the raw output of a job that has not yet expired. It needs only
// the job's Store, Run and Identity. The text is the tool's: private, and not safe for a terminal.
func WriteLogs(ctx context.Context, job Job, w io.Writer) error {
	names, err := readLedger(ctx, job)
	if err != nil {
		return err
	}
	for _, session := range slices.Sorted(maps.Keys(names.tallies)) {
		links := names.tallies[session]
		for _, number := range slices.Sorted(maps.Keys(links)) {
			t, err := follow[tally](ctx, job.Store, links[number])
			if err != nil {
				return err
			}
			if t.Log == "" {
				continue
			}
			log, err := job.Store.GetTransient(ctx, t.Log)
			if err != nil && !errors.Is(err, store.ErrNotFound) {
				return err
			}
			if _, err := w.Write(log); err != nil {
				return err
			}
		}
	}
	return nil
}
