// Package ledger keeps the one journal that orders every hold, review,
// registration, spend and lifecycle change in a store.
//
// This code may never drift. Each rule is written once, in the apply method of
// the event it guards, and the same code admits a new event and audits an old
// one. So every event names the version of the rules that it was made under, and
// what a released version accepts and derives is frozen, along with all that it
// calls. A stricter rule needs a new version.
package ledger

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

// Rules is the version under which new work is done. Records made under rules 1 name none, and so read as zero.
const Rules = 2

// ErrLaterRules reports a record that this release cannot judge. It is no fault of the store.
var ErrLaterRules = errors.New("it was made under later rules than this release knows; upgrade Assay")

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

// New returns the ledger of s, which must not be a sealing view.
func New(s *store.Store) *Ledger { return &Ledger{store: s} }

// Store returns the store that holds the ledger.
func (l *Ledger) Store() *store.Store { return l.store }

// Read checks every event against the rules, in order, and returns where they lead.
func (l *Ledger) Read(ctx context.Context) (*State, error) {
	entries, err := l.catchUp(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the ledger: %w", err)
	}
	state, err := fold(newState(l.store, &l.signers), entries)
	if err == nil {
		state.rules = Rules
	}
	return state, err
}

// Rewound returns the state after only the first entries.
func (s *State) Rewound(entries int) (*State, error) {
	return fold(newState(s.store, s.signers), s.Entries[:entries])
}

func fold(state *State, entries []Entry) (*State, error) {
	for _, entry := range entries {
		if entry.Event.Rules > Rules {
			return nil, fmt.Errorf("ledger entry %d: %w", entry.Head.Length, ErrLaterRules)
		}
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
		event.At, event.Rules = time.Now().UTC().Format(time.RFC3339), Rules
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
