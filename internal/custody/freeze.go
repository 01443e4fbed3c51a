package custody

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// minOrdinary is the fewest ordinary pushes per positive that a frozen population may have.
const minOrdinary = 20

// minSeed is long enough that the seed of an admission cannot be guessed from its public mark.
const minSeed = 32

// CheckPolicy refuses a policy that could not lead to a valid freeze.
func CheckPolicy(policy manifest.Policy) error {
	switch {
	case policy.Grade != manifest.Development && policy.Grade != manifest.Admission:
		return Refuse("the grade of a population is %q or %q, not %q", manifest.Development, manifest.Admission, policy.Grade)
	case policy.Draw.OrdinaryPerPositive < minOrdinary:
		return Refuse("a frozen population needs %d or more ordinary pushes per positive", minOrdinary)
	case policy.Grade == manifest.Admission && len(policy.Draw.Seed) < minSeed:
		return Refuse("the seed of an admission is a secret of %d or more characters; assay init writes one", minSeed)
	}
	return CheckName(policy.Name)
}

// A Standing candidate is one with what a freeze would now make of it.
type Standing struct {
	Ref       store.Ref[manifest.Candidate]
	Candidate manifest.Candidate
	// Labels is empty exactly when Exclusion says why.
	Labels    []scoring.Label
	Exclusion manifest.Exclusion
}

// A Tally is a collection's candidates weighed against its reviews and a census.
type Tally struct {
	Sourcing   store.Ref[manifest.Sourcing]
	Census     census.Census
	Reviews    Reviews
	Candidates []Standing
}

// Weigh decides each candidate. It reads nothing but its arguments, so an auditor can repeat it.
func (c *Collection) Weigh(ctx context.Context, s *store.Store, past PastFreeze, known census.Census) (Tally, error) {
	tally := Tally{Sourcing: store.Ref[manifest.Sourcing]{Digest: past.Sourcing}, Census: known}
	if past.Sourcing == "" {
		return tally, Refuse("%s has no candidates yet; run assay source", c.Name)
	}
	sourcing, err := store.Get(ctx, s, tally.Sourcing)
	if err != nil {
		return tally, err
	}
	if tally.Reviews, err = c.Count(ctx, s, past.Statements); err != nil {
		return tally, err
	}
	reserved := map[manifest.RepositoryID]bool{}
	for _, repository := range sourcing.Repositories {
		_, reserved[repository.ID] = known.Why(repository)
	}
	for _, ref := range sourcing.Candidates {
		standing := Standing{Ref: ref}
		if standing.Candidate, err = store.Get(ctx, s, ref); err != nil {
			return tally, err
		}
		if reserved[standing.Candidate.Repository] {
			standing.Exclusion = manifest.Exclusion{Reason: manifest.Reserved, Detail: "its repository is in the reservation census"}
		} else {
			standing.Labels, standing.Exclusion = tally.Reviews.Labels(ref.Digest, c.Review.Reviewers)
		}
		standing.Exclusion.ID = standing.Candidate.ID
		tally.Candidates = append(tally.Candidates, standing)
	}
	return tally, nil
}

// Tally weighs the collection as it stands now.
func (v *Vault) Tally(ctx context.Context, state *State) (Tally, error) {
	c := state.Collections[v.Policy.Name]
	// Development may use reserved repositories, so the census has no say in it.
	var known census.Census
	if c.Sealed() {
		known = state.Census
	}
	return c.Weigh(ctx, v.Store, PastFreeze{Sourcing: c.Sourcing, Statements: c.Statements}, known)
}

// Selection returns the input of the draw. defects are those found by judging earlier results.
func (t Tally) Selection(policy manifest.Policy, defects map[string]string) population.Selection {
	selection := population.Selection{Name: policy.Name, Grade: policy.Grade, Sourcing: t.Sourcing, Synthetic: t.Synthetic(policy), DroppedPushes: maps.Clone(defects)}
	maps.Copy(selection.DroppedPushes, t.Reviews.DroppedPushes())
	for _, standing := range t.Candidates {
		if len(standing.Labels) == 0 {
			selection.Excluded = append(selection.Excluded, standing.Exclusion)
		} else {
			selection.Chosen = append(selection.Chosen, population.Choice{Candidate: standing.Ref, Labels: standing.Labels})
		}
	}
	return selection
}

// Synthetic reports whether anyone who made the population is a demo identity.
func (t Tally) Synthetic(policy manifest.Policy) bool {
	for _, counted := range t.Reviews {
		if slices.ContainsFunc(counted, func(one Counted) bool { return one.Review.Reviewer.Synthetic() }) {
			return true
		}
	}
	return policy.Review.Producer.Synthetic()
}

// Freeze draws the population from the reviewed candidates, and binds it to its evidence.
func (l *Ledger) Freeze(ctx context.Context, vault *Vault, builder *population.Builder) (Frozen, error) {
	name := vault.Policy.Name
	before, err := l.Read(ctx)
	if err != nil {
		return Frozen{}, err
	}
	frozen, repositories, err := l.bind(ctx, before, vault, builder)
	if err != nil {
		return Frozen{}, err
	}
	_, err = l.Append(ctx, func(state *State) (*Event, error) {
		c, was := state.Collections[name], before.Collections[name]
		if c.Sourcing != was.Sourcing || len(c.Statements) != len(was.Statements) {
			return nil, Refuse("%s was reviewed or sourced during the freeze; freeze it again", name)
		}
		if c.Frozen != nil && c.Frozen.Manifest == frozen.Manifest && !c.Stale {
			return nil, c.Changeable()
		}
		if c.Grade == manifest.Admission {
			if err := vault.Uncontaminated(ctx, state, repositories); err != nil {
				return nil, err
			}
		}
		return &Event{Frozen: &frozen}, nil
	})
	return frozen, err
}

func (l *Ledger) bind(ctx context.Context, state *State, vault *Vault, builder *population.Builder) (Frozen, []manifest.Repository, error) {
	fail := func(err error) (Frozen, []manifest.Repository, error) { return Frozen{}, nil, err }
	c := state.Collections[vault.Policy.Name]
	freeze := manifest.Freeze{Policy: store.Ref[manifest.Policy]{Digest: c.Origin}}
	var err error
	if freeze.Calibrations, err = state.calibrations(ctx, vault.Policy.Evaluators); err != nil {
		return fail(err)
	}
	tally, err := vault.Tally(ctx, state)
	if err != nil {
		return fail(err)
	}
	if freeze.Population, err = builder.Assemble(ctx, tally.Selection(vault.Policy, state.Defects)); err != nil {
		return fail(err)
	}
	cases, err := store.Get(ctx, vault.Store, freeze.Population)
	if err != nil {
		return fail(err)
	}
	if len(cases.Positives) == 0 {
		return fail(Refuse("no candidate of %s can be frozen%s; assay review list shows why", c.Name, leftOut(cases.Counts())))
	}
	snapshot, err := store.Put(ctx, vault.Store, tally.Census)
	if err != nil {
		return fail(err)
	}
	freeze.Census, freeze.Reviews = snapshot.Link(), tally.Reviews.Refs()
	bound, err := store.Put(ctx, vault.Store, freeze)
	if err != nil {
		return fail(err)
	}
	frozen := Frozen{
		Collection: c.Name, Freeze: bound.Digest, Population: freeze.Population.Digest,
		Synthetic: cases.Synthetic, Counts: cases.Counts(),
	}
	blind, err := store.Put(ctx, l.store, frozen.Blind(c.Grade))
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
func (s *State) calibrations(ctx context.Context, evaluators []string) ([]store.Ref[manifest.Calibration], error) {
	var refs []store.Ref[manifest.Calibration]
	for _, evaluator := range evaluators {
		event, ok := s.Calibrations[evaluator]
		if !ok {
			return nil, Refuse("the evaluator %q has no calibration record; run assay calibrate", evaluator)
		}
		ref := store.Ref[manifest.Calibration]{Digest: event.Calibration}
		calibration, err := store.Get(ctx, s.store, ref)
		if err != nil {
			return nil, err
		}
		if calibration.Evaluator != evaluator || !calibration.Sound() {
			return nil, Refuse("the evaluator %q failed its latest calibration; mend it and run assay calibrate again", evaluator)
		}
		refs = append(refs, ref)
	}
	return refs, nil
}
