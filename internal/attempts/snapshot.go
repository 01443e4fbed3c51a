package attempts

import (
	"context"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// A part is a small record that is either inside a sheet, or behind a name and read only if it is needed.
type part[T store.Object] struct {
	value *T
	link  store.Link
}

func (p part[T]) read(ctx context.Context, s *store.Store) (T, error) {
	if p.value != nil {
		return *p.value, nil
	}
	return follow[T](ctx, s, p.link)
}

func follow[T store.Object](ctx context.Context, s *store.Store, link store.Link) (T, error) {
	return store.Get(ctx, s, store.Ref[T](link))
}

// A History is what the store says about one slot.
type History struct {
	// Attempts is the highest attempt started.
	Attempts int
	starts   map[int]part[start]
	// failures has the observation of each attempt that ended and does not count.
	failures map[int]store.Link
	answer   store.Link
}

// Running reports whether the last attempt has no end, as far as the store says.
func (h History) Running() bool { return h.Attempts > 0 && h.failures[h.Attempts].IsZero() }

// Answered reports whether the slot has the observation that counts.
func (h History) Answered() bool { return !h.answer.IsZero() }

// A Snapshot is one reading of a job's attempts.
type Snapshot struct {
	store *store.Store
	slots map[string]History
	// usages holds each session's records of use, by number.
	usages map[string]map[int]part[Usage]
	sheets map[store.Link]bool
}

// Read returns the job's attempts as they stand.
func (j Job) Read(ctx context.Context) (Snapshot, error) {
	s := Snapshot{store: j.Store, slots: map[string]History{}, usages: map[string]map[int]part[Usage]{}, sheets: map[store.Link]bool{}}
	if err := s.readNames(ctx, j); err != nil || j.OneShot {
		return s, err
	}
	sheets, err := j.usableSheets(ctx, s.sheets)
	s.fold(sheets)
	return s, err
}

// Of returns the history of a slot.
func (s Snapshot) Of(slot Slot) History { return s.slots[slot.id()] }

// Starter returns the session that began the last attempt at a slot.
func (s Snapshot) Starter(ctx context.Context, slot Slot) (string, error) {
	h := s.Of(slot)
	began, err := h.starts[h.Attempts].read(ctx, s.store)
	return began.Session, err
}

// Answer returns the observation that counts, of a slot that has one.
func (s Snapshot) Answer(ctx context.Context, slot Slot) (manifest.Observation, error) {
	return follow[manifest.Observation](ctx, s.store, s.Of(slot).answer)
}

func with[V any](numbered map[int]V, number int, value V) map[int]V {
	if numbered == nil {
		numbered = map[int]V{}
	}
	numbered[number] = value
	return numbered
}
