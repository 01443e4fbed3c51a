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
	// Author signs the events that decide an outcome. Set it before the first use.
	Author Author

	store   *store.Store
	signers signerCache

	mu     sync.Mutex
	folded *State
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

// Read checks each event that it has not yet seen against the rules, and returns where they all lead.
func (l *Ledger) Read(ctx context.Context) (*State, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.folded == nil {
		l.folded = newState(l.store, &l.signers)
	}
	fresh, err := l.entriesAfter(ctx, l.folded.Head)
	if err != nil {
		return nil, fmt.Errorf("reading the ledger: %w", err)
	}
	if len(fresh) == 0 {
		return l.folded, nil
	}
	state, err := fold(l.folded.clone(), fresh)
	if err != nil {
		return nil, err
	}
	state.rules, l.folded = Rules, state
	return state, nil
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
		state.Head, state.Entries = entry.Head, append(state.Entries, entry)
	}
	state.mergeCensus()
	return state, nil
}

func (l *Ledger) entriesAfter(ctx context.Context, head store.Head) ([]Entry, error) {
	fresh, err := l.store.Journal(Journal).Read(ctx, head)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(fresh))
	for i, entry := range fresh {
		event, err := store.Get(ctx, l.store, store.Ref[Event](entry.Payload))
		if errors.Is(err, store.ErrNotFound) {
			return nil, fmt.Errorf("%w: entry %d has lost its event: %w", store.ErrCorrupt, entry.Head.Length, err)
		}
		if err != nil {
			return nil, err
		}
		entries[i] = Entry{entry.Head, event}
	}
	return entries, nil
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
		decided, err := decide(state)
		if err != nil {
			return nil, err
		}
		if decided == nil {
			return state, nil
		}
		event := *decided
		event.At, event.Rules = time.Now().UTC().Format(time.RFC3339), Rules
		if err := l.Author.sign(state, &event); err != nil {
			return nil, err
		}
		next := state.clone()
		if err := next.apply(event); err != nil {
			return nil, err
		}
		ref, err := store.Put(ctx, l.store, event)
		if err != nil {
			return nil, err
		}
		next.Head, err = l.store.Journal(Journal).Append(ctx, state.Head, ref.Link())
		if err == nil {
			next.Entries = append(next.Entries, Entry{next.Head, event})
			next.mergeCensus()
			return next, nil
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
