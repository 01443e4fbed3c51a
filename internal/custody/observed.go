package custody

import (
	"context"
	"slices"
	"sync"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/ledger"
)

// signEvery bounds how many observations a killed process leaves unsigned.
const signEvery = 100

// An Observer signs the observations that one process makes of an admission. It is safe for concurrent use.
type Observer struct {
	Custodian
	Collection string

	mu       sync.Mutex
	unsigned []digest.Digest
}

// Saw notes an observation. One that cannot be signed yet is kept for [Observer.Flush].
func (o *Observer) Saw(ctx context.Context, observation digest.Digest) {
	o.mu.Lock()
	o.unsigned = append(o.unsigned, observation)
	due := len(o.unsigned)%signEvery == 0
	o.mu.Unlock()
	if due {
		_ = o.Flush(ctx)
	}
}

// Flush signs what has been seen since it last did, even if ctx is done: nobody else can.
func (o *Observer) Flush(ctx context.Context) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.unsigned) == 0 {
		return nil
	}
	observed := ledger.Observed{Collection: o.Collection, Observations: slices.Sorted(slices.Values(o.unsigned))}
	err := o.Record(context.WithoutCancel(ctx), ledger.Event{Observed: &observed})
	if err == nil {
		o.unsigned = nil
	}
	return err
}
