package attempts

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// Usage is what one session has used since it began.
type Usage struct {
	Milliseconds int64         `json:"milliseconds"`
	Cost         manifest.Cost `json:"cost,omitempty"`
	// Log is the transient record of the raw output since the session's record before.
	Log digest.Digest `json:"log,omitempty"`
}

// Kind implements [store.Object].
func (Usage) Kind() store.Kind { return store.Kind{Name: "replay-tally", Version: 1} }

// Runtime returns the time used.
func (u Usage) Runtime() time.Duration { return time.Duration(u.Milliseconds) * time.Millisecond }

// Beats returns how many records of use a session has written. It grows while the session lives.
func (s Snapshot) Beats(session string) int { return len(s.usages[session]) }

// Used sums the last records of the chosen sessions.
func (s Snapshot) Used(ctx context.Context, chosen func(session string) bool) (Usage, error) {
	var sum Usage
	for session, records := range s.usages {
		if !chosen(session) {
			continue
		}
		last, err := records[slices.Max(slices.Collect(maps.Keys(records)))].read(ctx, s.store)
		if err != nil {
			return Usage{}, err
		}
		sum.Milliseconds += last.Milliseconds
		sum.Cost += last.Cost
	}
	return sum, nil
}
