// Package custody keeps the ledger: the one journal that orders every hold,
// review, registration, spend and lifecycle change in a store.
//
// Each rule is written once, in the apply method of the event it guards. The
// same code admits a new event and audits an old one, so a rule for an event
// version that has been released may be loosened but never tightened.
package custody

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/assaybench/assay/store"
)

// Journal is the name of the ledger's journal.
const Journal = "ledger"

// A Ledger reads and extends a store's ledger. It is safe for concurrent use.
type Ledger struct {
	store *store.Store

	mu      sync.Mutex
	entries []Entry
	// signers remembers checked signatures, since every read folds the ledger from its start.
	signers signerCache
}

// An Entry is an event with its place in the ledger.
type Entry struct {
	Head  store.Head
	Event Event
}

// NewLedger returns the ledger of s, which must not be a sealing view.
func NewLedger(s *store.Store) *Ledger { return &Ledger{store: s} }

// Read checks every event against the rules, in order, and returns where they lead.
func (l *Ledger) Read(ctx context.Context) (*State, error) {
	entries, err := l.catchUp(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the ledger: %w", err)
	}
	state := newState(l.store, &l.signers)
	for _, entry := range entries {
		if err := state.apply(entry.Event); err != nil {
			//nolint:errorlint // A broken history must not pass for a refusal of the caller's own request.
			return nil, fmt.Errorf("%w: ledger entry %d breaks the order of custody: %v", store.ErrCorrupt, entry.Head.Length, err)
		}
		state.Head = entry.Head
	}
	state.Entries = entries
	return state, nil
}

func (l *Ledger) catchUp(ctx context.Context) ([]Entry, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var after store.Head
	if len(l.entries) > 0 {
		after = l.entries[len(l.entries)-1].Head
	}
	fresh, err := l.store.Journal(Journal).Read(ctx, after)
	if err != nil {
		return nil, err
	}
	for _, entry := range fresh {
		event, err := store.Get(ctx, l.store, store.Ref[Event](entry.Payload))
		if errors.Is(err, store.ErrNotFound) {
			return nil, fmt.Errorf("%w: entry %d has lost its event: %w", store.ErrCorrupt, entry.Head.Length, err)
		}
		if err != nil {
			return nil, err
		}
		l.entries = append(l.entries, Entry{entry.Head, event})
	}
	return slices.Clip(l.entries), nil
}

// Append adds the event that decide returns, if the rules allow it, and returns
// the state after it. After losing a race it asks decide again, at the new head.
// A nil event means that there is nothing to record.
func (l *Ledger) Append(ctx context.Context, decide func(*State) (*Event, error)) (*State, error) {
	for {
		state, err := l.Read(ctx)
		if err != nil {
			return nil, err
		}
		event, err := decide(state)
		if err != nil {
			return nil, err
		}
		if event == nil {
			return state, nil
		}
		event.At = time.Now().UTC().Format(time.RFC3339)
		if err := state.apply(*event); err != nil {
			return nil, err
		}
		ref, err := store.Put(ctx, l.store, *event)
		if err != nil {
			return nil, err
		}
		state.Head, err = l.store.Journal(Journal).Append(ctx, state.Head, ref.Link())
		if err == nil {
			return state, nil
		}
		if !errors.Is(err, store.ErrConflict) {
			return nil, err
		}
	}
}

// Record appends an event that does not depend on the state.
func (l *Ledger) Record(ctx context.Context, event Event) error {
	_, err := l.Append(ctx, func(*State) (*Event, error) { return &event, nil })
	return err
}
