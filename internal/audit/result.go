package audit

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/custody"
	"github.com/assaybench/assay/internal/tally"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// result recomputes a result from its observations, and checks it against the ledger.
func (a auditor) result(ctx context.Context, d digest.Digest) error {
	stored, err := store.Get(ctx, a.store, store.Ref[manifest.Result]{Digest: d})
	if err != nil {
		return err
	}
	baseline, err := tally.Load(ctx, a.store, stored.Registration)
	if err != nil {
		return err
	}
	if err := custody.CheckRegistration(baseline.Registration, baseline.Arms); err != nil {
		return wrong("its registration: %v", err)
	}
	recomputed, err := baseline.Result(ctx, tally.InputsOf(stored))
	if err != nil {
		return err
	}
	ref, err := store.RefOf(a.store, recomputed)
	if err != nil {
		return err
	}
	if ref.Digest != d {
		return wrong("its observations give another result, %s", ref)
	}
	scored, ok := a.state.Result(d)
	if !ok || scored.Registration != baseline.Ref.Digest || !maps.Equal(scored.Statuses, tally.Statuses(stored)) {
		return wrong("the ledger does not record it")
	}
	if err := errors.Join(a.registration(baseline), a.citations(stored), a.receiptOf(ctx, d)); err != nil {
		return err
	}
	if stored.Grade != manifest.Admission {
		return nil
	}
	return a.admission(ctx, baseline, stored, scored)
}

// registration checks that the ledger's rules were shown the true facts of a registration.
func (a auditor) registration(baseline *tally.Baseline) error {
	recorded := a.state.Registrations[baseline.Ref.Digest]
	facts := custody.Facts(baseline.Ref, baseline.Registration, baseline.Arms, recorded.Collection)
	facts.Store, facts.Replaces = recorded.Store, recorded.Replaces
	if !reflect.DeepEqual(facts, recorded) {
		return wrong("the ledger describes its registration wrongly")
	}
	if (baseline.Population.Grade == manifest.Draft) != (recorded.Grade == manifest.Draft) {
		return wrong("it mixes grades of evidence")
	}
	return nil
}

func (a auditor) citations(result manifest.Result) error {
	signed, proved := a.state.JudgmentsOn(result.Registration.Digest), a.state.ProofRefs()
	for _, judgment := range result.Judgments {
		if !slices.Contains(signed, judgment) {
			return wrong("nobody signed the judgment %s", judgment)
		}
	}
	for _, proof := range result.Proofs {
		if !slices.Contains(proved, proof) {
			return wrong("the ledger does not record the proof %s", proof)
		}
	}
	return nil
}

func (a auditor) admission(ctx context.Context, baseline *tally.Baseline, result manifest.Result, scored custody.Scored) error {
	_, c, err := a.state.Baseline(baseline.Ref.Digest)
	if err != nil {
		return err
	}
	if n := custody.CountReserved(c.CensusAtSpend, baseline.Population.Repositories); n > 0 {
		return wrong("%d of its repositories were reserved before the spend", n)
	}
	sameRegistration := func(a, b manifest.EarlierAttempt) bool { return a.Registration == b.Registration }
	if !slices.EqualFunc(result.Earlier, a.state.Earlier(baseline.Ref.Digest), sameRegistration) {
		return wrong("it does not list the arm's earlier admissions")
	}
	collected, err := baseline.Collect(ctx)
	if err != nil {
		return err
	}
	for arm, counted := range collected.Observations {
		if !slices.Equal(counted, tally.InputsOf(result).Observations[arm]) {
			return wrong("it does not count the first completed attempt at every case")
		}
	}
	release, err := baseline.Release(ctx, store.Ref[manifest.Result]{Digest: scored.Result}, result)
	if err != nil {
		return err
	}
	ref, err := store.RefOf(a.store, release)
	if err == nil && ref.Digest != scored.Release {
		return wrong("its release %s does not bind its cases", scored.Release)
	}
	return err
}
