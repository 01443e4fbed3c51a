package custody

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/store"
)

// Weigh weighs the collection as it stands now.
func (v *Vault) Weigh(ctx context.Context, state *ledger.State) (ledger.Weighing, error) {
	c := state.Collections[v.Policy.Name]
	// Development may use reserved repositories, so the census has no say in it.
	var known census.Census
	if c.Sealed() {
		known = state.Census
	}
	return c.Weigh(ctx, v.Store, ledger.PastFreeze{Sourcing: c.Sourcing, Statements: c.Statements}, known)
}

// Selection returns the input of the draw.
func (v *Vault) Selection(state *ledger.State, weighing ledger.Weighing) population.Selection {
	policy, defects := v.Policy, state.Defects(state.Collections[v.Policy.Name])
	selection := population.Selection{
		Name: policy.Name, Grade: policy.Grade, Ecosystems: policy.Ecosystems,
		Sourcing: weighing.Sourcing, Synthetic: weighing.Synthetic(policy), DroppedPushes: defects,
	}
	maps.Copy(selection.DroppedPushes, weighing.Reviews.DroppedPushes())
	for _, weighed := range weighing.Candidates {
		if len(weighed.Labels) == 0 {
			selection.Excluded = append(selection.Excluded, weighed.Exclusion)
		} else {
			selection.Chosen = append(selection.Chosen, population.Choice{Candidate: weighed.Ref, Labels: weighed.Labels})
		}
	}
	return selection
}

// Freeze draws the population from the reviewed candidates, and binds it to its evidence.
func (k Custodian) Freeze(ctx context.Context, vault *Vault, builder *population.Builder) (ledger.Frozen, error) {
	name := vault.Policy.Name
	before, err := k.Read(ctx)
	if err != nil {
		return ledger.Frozen{}, err
	}
	if _, err := k.Author.Signer(before, ledger.Event{Frozen: &ledger.Frozen{Collection: name}}); err != nil {
		return ledger.Frozen{}, err
	}
	frozen, repositories, err := k.bind(ctx, before, vault, builder)
	if err != nil {
		return ledger.Frozen{}, err
	}
	_, err = k.Append(ctx, func(state *ledger.State) (*ledger.Event, error) {
		c, was := state.Collections[name], before.Collections[name]
		if c.Sourcing != was.Sourcing || len(c.Statements) != len(was.Statements) {
			return nil, ledger.Refuse("%s was reviewed or sourced during the freeze; freeze it again", name)
		}
		if c.Frozen != nil && c.Frozen.Manifest == frozen.Manifest && !c.Stale {
			return nil, c.Changeable()
		}
		if c.Grade == manifest.Admission {
			if err := vault.Uncontaminated(ctx, state, repositories); err != nil {
				return nil, err
			}
		}
		return &ledger.Event{Frozen: &frozen}, nil
	})
	return frozen, err
}

func (k Custodian) bind(ctx context.Context, state *ledger.State, vault *Vault, builder *population.Builder) (ledger.Frozen, []manifest.Repository, error) {
	fail := func(err error) (ledger.Frozen, []manifest.Repository, error) { return ledger.Frozen{}, nil, err }
	c := state.Collections[vault.Policy.Name]
	freeze := manifest.Freeze{Policy: store.Ref[manifest.Policy]{Digest: c.Origin}}
	var err error
	if freeze.Calibrations, err = k.calibrations(ctx, state, vault.Policy.Evaluators); err != nil {
		return fail(err)
	}
	weighing, err := vault.Weigh(ctx, state)
	if err != nil {
		return fail(err)
	}
	if freeze.Population, err = builder.Assemble(ctx, vault.Selection(state, weighing)); err != nil {
		return fail(err)
	}
	cases, err := store.Get(ctx, vault.Store, freeze.Population)
	if err != nil {
		return fail(err)
	}
	if len(cases.Positives) == 0 {
		return fail(ledger.Refuse("no candidate of %s can be frozen%s; assay review list shows why", c.Name, leftOut(cases.Counts())))
	}
	snapshot, err := store.Put(ctx, vault.Store, weighing.Census)
	if err != nil {
		return fail(err)
	}
	freeze.Census, freeze.Reviews = snapshot.Link(), weighing.Reviews.Refs()
	bound, err := store.Put(ctx, vault.Store, freeze)
	if err != nil {
		return fail(err)
	}
	frozen := ledger.Frozen{
		Collection: c.Name, Freeze: bound.Digest, Population: freeze.Population.Digest,
		Synthetic: cases.Synthetic, Counts: cases.Counts(),
	}
	blind, err := store.Put(ctx, k.Store(), frozen.Blind(c.Grade))
	frozen.Manifest = blind.Digest
	return frozen, cases.Repositories, err
}

func leftOut(counts manifest.Counts) (text string) {
	for _, reason := range slices.Sorted(maps.Keys(counts.Excluded)) {
		text += fmt.Sprintf("; %s: %d", reason, counts.Excluded[reason])
	}
	return text
}

// calibrations returns the latest calibration of each evaluator, and refuses unless all are sound.
func (k Custodian) calibrations(ctx context.Context, s *ledger.State, evaluators []string) ([]store.Ref[manifest.Calibration], error) {
	var refs []store.Ref[manifest.Calibration]
	for _, evaluator := range evaluators {
		event, ok := s.Calibrations[evaluator]
		if !ok {
			return nil, ledger.Refuse("the evaluator %q has no calibration record; run assay population calibrate", evaluator)
		}
		ref := store.Ref[manifest.Calibration]{Digest: event.Calibration}
		calibration, err := store.Get(ctx, k.Store(), ref)
		if err != nil {
			return nil, err
		}
		if calibration.Evaluator != evaluator || !calibration.Sound() {
			return nil, ledger.Refuse("the evaluator %q failed its latest calibration; mend it and run assay population calibrate again", evaluator)
		}
		refs = append(refs, ref)
	}
	return refs, nil
}
