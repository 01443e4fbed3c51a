package evaluate

import (
	"context"
	"errors"
	"iter"
	"maps"
	"reflect"
	"slices"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// freeze checks a blind manifest against the population and reviews behind it, unless they are sealed.
func (a auditor) freeze(ctx context.Context, blind digest.Digest) error {
	recorded := false
	for c, past := range a.freezesOf(blind) {
		if err := a.frozen(ctx, c, past); errors.Is(err, store.ErrSealed) {
			a.unopened[blind] = true
		} else if err != nil {
			return err
		}
		recorded = true
	}
	if !recorded {
		return wrong("the ledger does not record its freeze")
	}
	return nil
}

// freezesOf yields the first freeze with this blind manifest in each collection that claims one.
func (a auditor) freezesOf(blind digest.Digest) iter.Seq2[*ledger.Collection, ledger.PastFreeze] {
	return func(yield func(*ledger.Collection, ledger.PastFreeze) bool) {
		for _, name := range a.state.Names() {
			c := a.state.Collections[name]
			i := slices.IndexFunc(c.Freezes, func(past ledger.PastFreeze) bool { return past.Manifest == blind })
			if i >= 0 && !yield(c, c.Freezes[i]) {
				return
			}
		}
	}
}

func (a auditor) frozen(ctx context.Context, c *ledger.Collection, past ledger.PastFreeze) error {
	freeze, err := store.Get(ctx, a.store, store.Ref[manifest.Freeze]{Digest: past.Freeze})
	if err != nil {
		return err
	}
	policy, err := store.Get(ctx, a.store, freeze.Policy)
	if err != nil {
		return err
	}
	cases, err := store.Get(ctx, a.store, freeze.Population)
	if err != nil {
		return err
	}
	known, err := store.Get(ctx, a.store, store.Ref[census.Census](freeze.Census))
	if err != nil {
		return err
	}
	weighing, err := a.weigh(ctx, c, past, known, cases)
	if err != nil {
		return err
	}
	switch {
	case freeze.Policy.Digest != c.Origin || policy.Review != c.Review || !reflect.DeepEqual(policy.Parties, c.Parties) || policy.Grade != c.Grade || ledger.CheckPolicy(policy) != nil:
		return wrong("it was not made under the policy of %s", c.Name)
	case freeze.Population.Digest != past.Population || cases.Sourcing != weighing.Sourcing || !sameCounts(cases.Counts(), past.Counts):
		return wrong("its counts or digests are not those of its population")
	case !slices.Equal(past.Counts.Ecosystems, policy.Ecosystems):
		return wrong("the ecosystems that it needs are not those of its policy")
	case past.Synthetic != (cases.Synthetic || weighing.Synthetic(policy)):
		return wrong("it is wrongly marked as synthetic or real")
	case !slices.Equal(freeze.Reviews, weighing.Reviews.Refs()):
		return wrong("it does not bind exactly the signed reviews that stood when it was made")
	case len(cases.Ordinary) < policy.Draw.OrdinaryPerPositive*len(cases.Positives):
		return wrong("it has too few ordinary pushes")
	case past.Rules != 0 && droppedByStrangers(cases, past, weighing.Reviews):
		return wrong("it leaves out a push that none of its reviewers dropped")
	}
	return errors.Join(confirmed(cases, weighing), a.calibrated(ctx, policy, freeze))
}

// droppedByStrangers reports whether a freeze passed over a push on the word of someone who is not its reviewer.
func droppedByStrangers(cases manifest.Population, past ledger.PastFreeze, reviews ledger.Reviews) bool {
	dropped := reviews.DroppedPushes()
	maps.Copy(dropped, past.Defects)
	return slices.ContainsFunc(cases.Excluded, func(left manifest.Exclusion) bool {
		_, reviewed := dropped[left.ID]
		return left.Reason == manifest.PushHoldsDefect && !reviewed
	})
}

func sameCounts(a, b manifest.Counts) bool {
	return a.Positives == b.Positives && slices.Equal(a.Scopes, b.Scopes) && maps.Equal(a.Ordinary, b.Ordinary) && maps.Equal(a.Excluded, b.Excluded) &&
		slices.Equal(a.Ecosystems, b.Ecosystems)
}

// confirmed checks that every label is one that the reviews establish.
func confirmed(cases manifest.Population, weighing ledger.Weighing) error {
	for i, positive := range cases.Positives {
		backs := func(weighed ledger.Weighed) bool {
			return weighed.Ref == positive.Candidate && len(weighed.Labels) > 0 && reflect.DeepEqual(weighed.Labels, positive.Labels)
		}
		at := slices.IndexFunc(weighing.Candidates, backs)
		if at < 0 {
			return wrong("the labels of positive %d are not those its reviewers confirmed", i+1)
		}
		shown := weighing.Candidates[at].Candidate
		if shown.Repository != positive.Repository || shown.Commit != positive.Commit {
			return wrong("the commit of positive %d is not the one that its reviewers were shown", i+1)
		}
		if !reflect.DeepEqual(shown.Stated, positive.Stated) || !slices.Equal(shown.Parts, positive.Parts) {
			return wrong("the stated lines or the parts of positive %d are not those its reviewers were shown", i+1)
		}
	}
	return nil
}

func (a auditor) calibrated(ctx context.Context, policy manifest.Policy, freeze manifest.Freeze) error {
	if len(freeze.Calibrations) != len(policy.Evaluators) {
		return wrong("an evaluator that it relies on has no calibration")
	}
	for i, ref := range freeze.Calibrations {
		calibration, err := store.Get(ctx, a.store, ref)
		if errors.Is(err, store.ErrSealed) {
			a.noted[withoutCalibration] = true
			continue
		}
		if err != nil {
			return err
		}
		if calibration.Evaluator != policy.Evaluators[i] || !calibration.Sound() {
			return wrong("the calibration %s is not a sound one of its evaluator", ref)
		}
	}
	return nil
}
