package attempts

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// A Recorder writes what one session does. It is safe for concurrent use.
// Start, Fail and Answer return [store.ErrExists] if another session is known to have come first.
type Recorder interface {
	Start(ctx context.Context, t Task) error
	// Fail ends an attempt without settling its slot.
	Fail(ctx context.Context, t Task, o manifest.Observation) error
	// Answer ends an attempt and settles its slot.
	Answer(ctx context.Context, t Task, o manifest.Observation) error
	// SaveUsage writes a record of use, and flushes. The numbers count from 1.
	SaveUsage(ctx context.Context, number int, u Usage) error
	// Flush returns once all that was recorded before it is durable.
	Flush(ctx context.Context) error
}

// Recorder returns the recorder of a session that has read first.
func (j Job) Recorder(session string, first Snapshot) Recorder {
	if j.OneShot {
		return claimer{j, session}
	}
	return &batcher{job: j, session: session, batch: j.Store.Batch(), seen: maps.Clone(first.sheets), nextLook: time.Now().Add(lookEvery), rivals: map[Slot]int{}}
}

const (
	// lookEvery is how out of date a session's knowledge of its rivals may be when it starts an attempt.
	lookEvery = time.Second
	// lookShare keeps looking to one part in so many of a session's time, since many shards make it slow.
	lookShare = 20
)

// A batcher is the [Recorder] that writes sheets. All that was recorded since the last flush, by any worker, shares one write.
type batcher struct {
	job     Job
	session string

	mu    sync.Mutex
	batch *store.Batch
	lines []line
	// places finds an attempt among the lines.
	places map[numbered]int
	lastAt int64

	// talking is held for each exchange with the store.
	talking  sync.Mutex
	unsent   []*store.Batch
	seen     map[store.Link]bool
	nextLook time.Time
	// rivals holds the highest attempt that another session has started since this one began.
	rivals map[Slot]int
}

type numbered struct {
	Slot
	attempt int
}

func (b *batcher) Start(ctx context.Context, t Task) error {
	if taken, err := b.taken(ctx, t); err != nil {
		return err
	} else if taken {
		return store.ErrExists
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lineOf(t)
	return nil
}

func (b *batcher) taken(ctx context.Context, t Task) (bool, error) {
	b.talking.Lock()
	defer b.talking.Unlock()
	if began := time.Now(); !began.Before(b.nextLook) {
		sheets, err := b.job.usableSheets(ctx, b.seen)
		if err != nil {
			return false, err
		}
		for _, sheet := range sheets {
			for _, l := range sheet.Attempts {
				b.rivals[l.slot()] = max(b.rivals[l.slot()], l.Attempt)
			}
		}
		b.nextLook = began.Add(max(lookEvery, lookShare*time.Since(began)))
	}
	return b.rivals[t.Slot] >= t.Attempt, nil
}

// lineOf returns an attempt's line in the next sheet. It needs mu.
func (b *batcher) lineOf(t Task) *line {
	if len(b.lines) == 0 {
		b.places = map[numbered]int{}
	}
	at, ok := b.places[numbered{t.Slot, t.Attempt}]
	if !ok {
		at, b.lines = len(b.lines), append(b.lines, line{Case: t.Case, Roll: t.Roll, Attempt: t.Attempt})
		b.places[numbered{t.Slot, t.Attempt}] = at
	}
	return &b.lines[at]
}

func (b *batcher) Fail(_ context.Context, t Task, o manifest.Observation) error {
	return b.end(t, o, false)
}

func (b *batcher) Answer(_ context.Context, t Task, o manifest.Observation) error {
	return b.end(t, o, true)
}

func (b *batcher) end(t Task, o manifest.Observation, settles bool) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	ref, err := store.Add(b.batch, o)
	if err != nil {
		return err
	}
	l := b.lineOf(t)
	l.Observation, l.Settles = new(ref.Link()), settles
	return nil
}

func (b *batcher) SaveUsage(ctx context.Context, number int, u Usage) error {
	return b.flush(ctx, sheet{Usage: &u, Number: number})
}

func (b *batcher) Flush(ctx context.Context) error { return b.flush(ctx) }

// flush keeps what it could not write, for the next to try again.
func (b *batcher) flush(ctx context.Context, also ...sheet) error {
	b.talking.Lock()
	defer b.talking.Unlock()
	if err := b.closeBatch(also); err != nil {
		return err
	}
	for ; len(b.unsent) > 0; b.unsent = b.unsent[1:] {
		if err := b.unsent[0].Commit(ctx); err != nil {
			return err
		}
	}
	return nil
}

// closeBatch needs talking.
func (b *batcher) closeBatch(sheets []sheet) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.lines) > 0 {
		sheets = append(sheets, sheet{Attempts: b.lines, Limits: limitsOf(b.job.Policy)})
	}
	for _, s := range sheets {
		b.lastAt = max(time.Now().UnixMilli(), b.lastAt+1)
		s.Session, s.At = b.session, b.lastAt
		ref, err := store.Add(b.batch, s)
		if err == nil {
			err = b.batch.Mark(b.job.prefix(), ref.Link())
		}
		if err != nil {
			return err
		}
		b.seen[ref.Link()] = true
	}
	if len(sheets) > 0 {
		b.unsent, b.batch, b.lines = append(b.unsent, b.batch), b.job.Store.Batch(), nil
	}
	return nil
}
