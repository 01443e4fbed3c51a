package evaluate

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// result recomputes a result from its observations, and checks it against the ledger.
func (a auditor) result(ctx context.Context, d digest.Digest) error {
	stored, err := store.Get(ctx, a.store, store.Ref[manifest.Result]{Digest: d})
	if err != nil {
		return err
	}
	baseline, err := LoadFor(ctx, a.store, stored)
	if err != nil {
		return err
	}
	a.noteUnread(baseline)
	if err := CheckRegistration(baseline.Registration, baseline.Arms); err != nil {
		return wrong("its registration: %v", err)
	}
	records := a.records[d]
	if len(records) == 0 {
		return wrong("the ledger does not record it")
	}
	for _, recorded := range records {
		if recorded.Basis, err = a.basisRead(ctx, baseline, stored, recorded); err != nil {
			return err
		}
		if err := a.recorded(ctx, baseline, stored, recorded); err != nil {
			return err
		}
	}
	return errors.Join(a.registration(baseline), a.receiptOf(ctx, d))
}

// basisRead returns what the ledger held when a result was computed. Under rules 1, others could add to it before the
// result was recorded. That is allowed for, with a caveat, unless it replaced a judgment that the result counts.
func (a auditor) basisRead(ctx context.Context, baseline *Baseline, stored manifest.Result, recorded ledger.Recorded) (ledger.Basis, error) {
	if b := recorded.Basis; recorded.Rules != 0 || len(b.Judgments)+len(b.Proofs)+len(b.Earlier) == 0 {
		return recorded.Basis, nil
	}
	due, err := baseline.Result(ctx, ObservationsOf(stored), recorded.Basis)
	superseded := slices.ContainsFunc(stored.Judgments, func(j store.Ref[manifest.Review]) bool { return !slices.Contains(due.Judgments, j) })
	if err != nil || superseded || sameBasis(due, stored) {
		return recorded.Basis, err
	}
	for recorded.Position--; recorded.Position > 0; recorded.Position-- {
		state, err := a.state.Rewound(recorded.Position)
		if err != nil {
			return recorded.Basis, err
		}
		r, c, err := state.Baseline(recorded.Registration)
		if err != nil || r.Grade == manifest.Admission && c.Spent == nil {
			return recorded.Basis, nil //nolint:nilerr // The run had not begun, so no earlier state can be the one that it read.
		}
		basis := state.Basis(recorded.Registration)
		if then, err := baseline.Result(ctx, ObservationsOf(stored), basis); err != nil || sameBasis(then, stored) {
			a.noted["OUTDATED: the result "+recorded.Result.String()+" leaves out judgments, proofs or results that the ledger has ahead of it."] = true
			return basis, err
		}
	}
	return recorded.Basis, nil
}

func sameBasis(a, b manifest.Result) bool {
	return slices.Equal(a.Judgments, b.Judgments) && slices.Equal(a.Proofs, b.Proofs) && slices.EqualFunc(a.Earlier, b.Earlier, sameAttempt)
}

// recorded checks a result against the ledger as it stood at one event that records it.
func (a auditor) recorded(ctx context.Context, baseline *Baseline, stored manifest.Result, recorded ledger.Recorded) error {
	recomputed, err := baseline.Result(ctx, ObservationsOf(stored), recorded.Basis)
	if err != nil {
		return err
	}
	ref, err := baseline.digestOf(recomputed, stored)
	switch {
	case err != nil:
		return err
	case !slices.Equal(stored.Judgments, recomputed.Judgments):
		return wrong("it does not count exactly the signed judgments that stood when it was recorded")
	case !slices.Equal(stored.Proofs, recomputed.Proofs):
		return wrong("it does not count exactly the proofs that were then on record")
	case !slices.EqualFunc(stored.Earlier, recomputed.Earlier, sameAttempt):
		return wrong("it does not list the arm's earlier admissions as they stood")
	case ref.Digest != recorded.Result:
		return wrong("its observations give another result, %s", ref)
	case recorded.Registration != baseline.Ref.Digest || !maps.Equal(recorded.Statuses, Statuses(stored)):
		return wrong("the ledger records it under another registration, or with other conclusions")
	case stored.Grade == manifest.Admission:
		return a.admission(ctx, baseline, stored, recorded.Scored)
	}
	return nil
}

func sameAttempt(a, b manifest.EarlierAttempt) bool {
	return a.Population == b.Population && a.Registration == b.Registration && a.Result == b.Result && maps.Equal(a.Statuses, b.Statuses)
}

// registration checks that the ledger's rules were shown the true facts of a registration.
func (a auditor) registration(baseline *Baseline) error {
	recorded := a.state.Registrations[baseline.Ref.Digest]
	facts := ledger.Facts(baseline.Ref, baseline.Registration, baseline.Arms, recorded.Collection)
	facts.Store, facts.Replaces = recorded.Store, recorded.Replaces
	if recorded.Terms != "" {
		terms, err := store.RefOf(a.store, ledger.TermsOf(baseline.Registration))
		if err != nil {
			return err
		}
		facts.Terms = terms.Digest
	}
	if !reflect.DeepEqual(facts, recorded) {
		return wrong("the ledger describes its registration wrongly")
	}
	if (baseline.Population.Grade == manifest.Draft) != (recorded.Grade == manifest.Draft) {
		return wrong("it mixes grades of evidence")
	}
	return nil
}

func (a auditor) admission(ctx context.Context, baseline *Baseline, result manifest.Result, scored ledger.Scored) error {
	_, c, err := a.state.Baseline(baseline.Ref.Digest)
	if err != nil {
		return err
	}
	if n := ledger.CountReserved(c.CensusAtSpend, baseline.Population.Repositories); n > 0 {
		return wrong("%d of its repositories were reserved before the spend", n)
	}
	collected, err := baseline.Collect(ctx)
	if err != nil {
		return err
	}
	for arm, counted := range collected.Observations {
		cited := ObservationsOf(result)[arm]
		if c.Demoted != nil { // which closes a run early, while a shard may still be answering
			counted = slices.DeleteFunc(counted, func(ref store.Ref[manifest.Observation]) bool { return !slices.Contains(cited, ref) })
		}
		if !slices.Equal(counted, cited) {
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
