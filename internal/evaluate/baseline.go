// Package evaluate turns stored observations into a result, and audits a store as a
// stranger would. Scoring a run and checking one are the same code, which goes by the
// version of the rules that the registration names. It runs no program.
package evaluate

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// A Baseline is a registration with the records it pins.
type Baseline struct {
	Ref          store.Ref[manifest.Registration]
	Registration manifest.Registration
	Population   manifest.Population
	// Manifest is zero for a draft.
	Manifest manifest.BlindManifest
	Arms     []manifest.Arm

	store *store.Store
	// unavailable says, by id, why a fix or a push has no case to run.
	unavailable map[string]string
	// cases holds those that have been read, by reference. Nobody may change one.
	cases sync.Map
	// slots holds the answers of [Baseline.Slots], and observed the latest of [Baseline.Observed] for each arm.
	slots, observed sync.Map
	// wordless is set in a publishable proof, where standIns has the bare form of each observation that is withheld.
	wordless bool
	standIns map[digest.Digest]store.Ref[manifest.Observation]
}

// Load reads a baseline. For an admission that is still sealed, s must hold a key.
func Load(ctx context.Context, s *store.Store, ref store.Ref[manifest.Registration]) (*Baseline, error) {
	b := &Baseline{Ref: ref, store: s}
	var err error
	if b.Registration, err = store.Get(ctx, s, ref); err != nil {
		return nil, err
	}
	if b.Registration.Rules > ledger.Rules {
		return nil, fmt.Errorf("the registration %s: %w", ref, ledger.ErrLaterRules)
	}
	if b.Population, err = store.Get(ctx, s, b.Registration.Population); err != nil {
		return nil, err
	}
	b.unavailable = map[string]string{}
	for _, lost := range b.Population.Unavailable {
		b.unavailable[lost.ID] = lost.Detail
	}
	if !b.Registration.Manifest.IsZero() {
		if b.Manifest, err = store.Get(ctx, s, b.Registration.Manifest); err != nil {
			return nil, err
		}
	}
	b.Arms, err = getAll(ctx, s, b.Registration.Arms)
	return b, err
}

func getAll[T store.Object](ctx context.Context, s *store.Store, refs []store.Ref[T]) ([]T, error) {
	values := make([]T, len(refs))
	for i, ref := range refs {
		var err error
		if values[i], err = store.Get(ctx, s, ref); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// Case reads a case once, however many steps of a run need it.
func (b *Baseline) Case(ctx context.Context, ref store.Ref[manifest.Case]) (*manifest.Case, error) {
	if known, ok := b.cases.Load(ref); ok {
		return known.(*manifest.Case), nil
	}
	c, err := store.Get(ctx, b.store, ref)
	if err == nil {
		b.cases.Store(ref, &c)
	}
	return &c, err
}

// A Slot is a case in one of its roles.
type Slot struct {
	ID     string
	Role   scoring.Role
	Scopes []scoring.Scope
	Case   store.Ref[manifest.Case]
}

// Scopes returns those that an arm is scored in: the registered ones, or else
// all that have pairs, in the ecosystems it can read.
func (b *Baseline) Scopes(arm manifest.Arm) []scoring.Scope {
	scopes := slices.Clone(b.Registration.Method.Scopes)
	if len(scopes) == 0 {
		for _, count := range b.Population.Counts().Scopes {
			scopes = append(scopes, count.Scope)
		}
	}
	return slices.DeleteFunc(scopes, func(scope scoring.Scope) bool { return !arm.Reads(scope.Ecosystem) })
}

// Slots returns the cases that the scopes need. Nobody may change them.
func (b *Baseline) Slots(scopes []scoring.Scope) []Slot {
	key := fmt.Sprintf("%#v", scopes)
	if known, ok := b.slots.Load(key); ok {
		return known.([]Slot)
	}
	var slots []Slot
	for _, positive := range b.Population.Positives {
		var own []scoring.Scope
		for _, label := range positive.Labels {
			if slices.Contains(scopes, label.Scope) {
				own = append(own, label.Scope)
			}
		}
		if len(own) > 0 {
			slots = append(slots, Slot{positive.ID, scoring.Vulnerable, own, positive.Vulnerable}, Slot{positive.ID, scoring.Fixed, own, positive.Fixed})
		}
	}
	byEcosystem := map[scoring.Ecosystem][]scoring.Scope{}
	for _, scope := range scopes {
		byEcosystem[scope.Ecosystem] = append(byEcosystem[scope.Ecosystem], scope)
	}
	for _, push := range b.Population.Ordinary {
		if own := slices.Clip(byEcosystem[push.Ecosystem]); len(own) > 0 {
			slots = append(slots, Slot{push.ID(), scoring.Ordinary, own, push.Case})
		}
	}
	b.slots.Store(key, slots)
	return slots
}

// Cases returns the distinct cases that an arm must be run on.
func (b *Baseline) Cases(arm manifest.Arm) []store.Ref[manifest.Case] {
	var cases []store.Ref[manifest.Case]
	seen := map[store.Ref[manifest.Case]]bool{}
	for _, slot := range b.Slots(b.Scopes(arm)) {
		if _, lost := b.unavailable[slot.ID]; !lost && !seen[slot.Case] {
			seen[slot.Case], cases = true, append(cases, slot.Case)
		}
	}
	return cases
}

// The most bytes of findings that one arm's result lists. Rules 1 listed them all, but
// could store no result with more than an object holds, so none that exists is changed.
const (
	listBytes       = 16 << 20
	listBytesRules1 = 64 << 20
)

func (b *Baseline) method(arm manifest.Arm) scoring.Method {
	method := arm.Method(b.Registration.Method)
	method.Scopes, method.Overall = b.Scopes(arm), b.hasControls()
	if method.ListBytes = listBytes; b.Registration.Rules == 0 {
		method.ListBytes = listBytesRules1
	}
	return method
}
