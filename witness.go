package assay

import (
	"context"
	"errors"
	"fmt"

	"github.com/assaybench/assay/internal/custody"
	"github.com/assaybench/assay/internal/ledger"
)

// Witness checks that a population's witnesses know this ledger, and no other history of it. If a spend or a result
// awaits their cosignature, or the ledger has grown since the result, it obtains one. It returns the latest
// cosigned checkpoint, as c2sp.org/tlog-checkpoint specifies, which is empty before the spend.
func (e *Engine) Witness(ctx context.Context, name string) (string, error) {
	state, c, err := e.collection(ctx, name)
	if err != nil {
		return "", err
	}
	if !c.HasWitnesses() {
		return "", ledger.Refuse("the policy of %s names no witness, and cannot change; name one in the next", name)
	}
	if c.AwaitsWitness() || c.Scored != nil && state.Entries[len(state.Entries)-1].Event.Witnessed == nil {
		err = e.ledger.Cosign(ctx, name)
	} else {
		err = e.ledger.Consult(ctx, name)
	}
	if err != nil {
		return "", impaired(err)
	}
	if _, c, err = e.collection(ctx, name); err != nil {
		return "", err
	}
	return c.Checkpoint, nil
}

// impaired marks a witness that is down as a fault of the instruments, and not of the request.
func impaired(err error) error {
	if errors.Is(err, custody.ErrWitnessDown) {
		return fmt.Errorf("%w: %w", ErrInstrument, err)
	}
	return err
}

// witnessSpend returns only once the witnesses have cosigned a collection's spend. No case may run before that.
func (e *Engine) witnessSpend(ctx context.Context, name string) error {
	err := e.ledger.Cosign(ctx, name)
	if errors.Is(err, custody.ErrWitnessDown) {
		return fmt.Errorf("%w\nThe spend is on record here, and no case has run; go on with assay admit --resume FILE", impaired(err))
	}
	return err
}

// witnessResume keeps a run from going on in a store that its witnesses know to be behind or apart.
// Once they have cosigned the spend, their being down does not stop it.
func (e *Engine) witnessResume(ctx context.Context, state *ledger.State, c *ledger.Collection) error {
	switch {
	case !c.HasWitnesses():
		return nil
	case c.Scored != nil:
		e.witnessResult(ctx, c.Name)
		return nil
	case c.AwaitsWitness():
		return e.witnessSpend(ctx, c.Name)
	}
	if key, _ := e.ledger.Author.Signer(state, ledger.Event{Spent: c.Spent}); key == nil {
		return nil // Only the producer can speak to them. They will not cosign the result of a second history.
	}
	err := e.ledger.Consult(ctx, c.Name)
	if errors.Is(err, custody.ErrWitnessDown) {
		e.config.Warn(fmt.Errorf("%w\nGoing on, since they cosigned the spend", err))
		return nil
	}
	return err
}

// witnessResult has a result cosigned, if it awaits that. Nothing may keep a result off the record, so it only warns.
func (e *Engine) witnessResult(ctx context.Context, name string) {
	if _, c, err := e.collection(ctx, name); err != nil || !c.AwaitsWitness() {
		return
	}
	if err := e.ledger.Cosign(ctx, name); err != nil {
		e.config.Warn(fmt.Errorf("the result is recorded but not cosigned: %w\nIts release cannot be approved until assay custody witness %s succeeds", err, name))
	}
}
