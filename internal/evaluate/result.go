package evaluate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// ObservationsOf returns the observations that a result counts.
func ObservationsOf(result manifest.Result) Observations {
	observations := Observations{}
	for _, arm := range result.Arms {
		observations[arm.Arm] = arm.Observations
	}
	return observations
}

// Result scores every arm and combination of the baseline. Judgments and proofs that do not apply are left out.
func (b *Baseline) Result(ctx context.Context, observations Observations, in ledger.Basis) (manifest.Result, error) {
	result := manifest.Result{
		Registration: b.Ref, Population: b.Registration.Population, Freeze: b.Manifest.Freeze,
		Grade: b.Registration.Grade, Synthetic: b.Population.Synthetic || b.Manifest.Synthetic, Earlier: in.Earlier,
	}
	demonstrated, proofs, err := Proven(ctx, b.store, b.Population, in.Proofs)
	if err != nil {
		return result, err
	}
	result.Proofs = proofs
	runs := map[string]armRun{}
	var bare []bareAnswer
	for i, arm := range b.Arms {
		ref := b.Registration.Arms[i]
		run := armRun{arm: arm, demonstrated: demonstrated}
		if run.observed, err = b.Observed(ctx, ref, observations[ref]); err != nil {
			return result, err
		}
		run.judgments, bare = latestCalls(run.observed, in.Judgments, &result), append(bare, run.observed.bare...)
		scored, err := b.scoreArm(ctx, run)
		if err != nil {
			return result, fmt.Errorf("scoring %s: %w", arm.Name, err)
		}
		scored.Arm, scored.Observations = ref, observations[ref]
		runs[arm.Name], result.Arms = run, append(result.Arms, scored)
	}
	for _, combination := range b.Registration.Combinations {
		scored, err := b.scoreCombination(ctx, combination, runs)
		if err != nil {
			return result, fmt.Errorf("scoring %s: %w", combination.Name, err)
		}
		result.Arms = append(result.Arms, scored)
	}
	slices.SortFunc(result.Judgments, func(a, b store.Ref[manifest.Review]) int { return cmp.Compare(a.Digest, b.Digest) })
	b.decide(&result)
	result.Bare, err = b.digestOfBare(bare)
	return result, err
}

type armRun struct {
	arm          manifest.Arm
	observed     Observed
	judgments    []scoring.Judgment
	demonstrated []string
}

// contributor returns an arm's evidence. What goes wrong in reading it, once it is scored, is left in failure.
func (b *Baseline) contributor(ctx context.Context, run armRun, scopes []scoring.Scope, failure *error) (scoring.Contributor, error) {
	evidence, err := b.evidence(ctx, scopes)
	cases := map[caseName]store.Ref[manifest.Case]{}
	for _, slot := range b.Slots(scopes) {
		cases[caseName{slot.ID, slot.Role}] = slot.Case
	}
	evidence.Load = func(id string, role scoring.Role) (rolls []scoring.Observation) {
		if *failure == nil {
			rolls, *failure = run.observed.forScoring(ctx, cases[caseName{id, role}])
		}
		return rolls
	}
	evidence.Judgments = run.judgments
	for _, pair := range evidence.Pairs {
		if slices.Contains(run.demonstrated, pair.ID) {
			evidence.Demonstrated = append(evidence.Demonstrated, pair.ID)
		}
	}
	return scoring.Contributor{Method: b.method(run.arm), Evidence: evidence}, err
}

func (b *Baseline) scoreArm(ctx context.Context, run armRun) (manifest.ArmResult, error) {
	scored := manifest.ArmResult{Name: run.arm.Name, Work: b.work(run.arm, run.observed)}
	var unread error
	own, err := b.contributor(ctx, run, b.Scopes(run.arm), &unread)
	if err != nil {
		return scored, err
	}
	if scored.Scorecard, err = scoring.Score(own.Method, own.Evidence); err != nil || unread != nil {
		return scored, cmp.Or(err, unread)
	}
	scored.Controls, err = b.controls(ctx, scored.Scorecard)
	return scored, err
}

// contributors returns the evidence of those arms of a combination that have a scope, on the cases of them all.
func (b *Baseline) contributors(ctx context.Context, combination manifest.Combination, runs map[string]armRun, failure *error) (contributors []scoring.Contributor, _ error) {
	var scopes []scoring.Scope
	for _, name := range combination.Of {
		scopes = append(scopes, b.Scopes(runs[name].arm)...)
	}
	for _, name := range combination.Of {
		contributor, err := b.contributor(ctx, runs[name], scopes, failure)
		if err != nil {
			return nil, err
		}
		// An arm with no scopes would be read as claiming them all.
		if len(contributor.Method.Scopes) > 0 {
			contributors = append(contributors, contributor)
		}
	}
	return contributors, nil
}

func (b *Baseline) scoreCombination(ctx context.Context, combination manifest.Combination, runs map[string]armRun) (manifest.ArmResult, error) {
	scored := manifest.ArmResult{Name: combination.Name}
	for _, name := range combination.Of {
		work := b.work(runs[name].arm, runs[name].observed)
		scored.Work.Completed += work.Completed
		scored.Work.Deferred += work.Deferred
		scored.Work.Cost += work.Cost
		scored.Work.Failures = append(scored.Work.Failures, work.Failures...)
	}
	var unread error
	contributors, err := b.contributors(ctx, combination, runs, &unread)
	if err != nil {
		return scored, err
	}
	if scored.Scorecard, err = scoring.Combine(combination.Rule, contributors...); err != nil || unread != nil {
		return scored, cmp.Or(err, unread)
	}
	scored.Controls, err = b.controls(ctx, scored.Scorecard)
	return scored, err
}

// latestCalls returns the latest call on each finding of one arm, and cites those in result.
func latestCalls(observed Observed, statements []ledger.Signed, result *manifest.Result) []scoring.Judgment {
	var judgments []scoring.Judgment
	called := map[scoring.Judgment]bool{}
	for _, signed := range slices.Backward(statements) {
		review := signed.Review
		if !observed.Has(review.Subject) {
			continue
		}
		finding := *review.Judgment
		finding.Call = ""
		if !called[finding] {
			called[finding], judgments = true, append(judgments, *review.Judgment)
			result.Judgments = append(result.Judgments, store.Ref[manifest.Review]{Digest: signed.Digest})
		}
	}
	return judgments
}

// decide holds every arm against the bars, and puts the primary arm first.
func (b *Baseline) decide(result *manifest.Result) {
	for i := range result.Arms {
		arm := &result.Arms[i]
		qualifies := arm.Name == b.Registration.Primary && result.Grade == manifest.Admission &&
			!result.Synthetic && len(b.Population.Counts().Shortfalls()) == 0
		for _, bar := range b.Registration.Bars {
			if score, claimed := arm.Scorecard.Scope(bar.Scope); claimed {
				arm.Decisions = append(arm.Decisions, decision(bar.Judge(score), qualifies))
			}
		}
	}
	if i := slices.IndexFunc(result.Arms, func(arm manifest.ArmResult) bool { return arm.Name == b.Registration.Primary }); i > 0 {
		primary := result.Arms[i]
		result.Arms = slices.Insert(slices.Delete(result.Arms, i, i+1), 0, primary)
	}
}

func decision(verdict scoring.Verdict, qualifies bool) manifest.Decision {
	status := manifest.Insufficient
	switch {
	case verdict.Outcome == scoring.Failed:
		status = manifest.NoGo
	case verdict.Outcome == scoring.Met && qualifies:
		status = manifest.Go
	case verdict.Outcome == scoring.Met:
		status = manifest.GatesMet
	}
	return manifest.Decision{Status: status, Verdict: verdict}
}

// Statuses returns the primary arm's conclusions, by scope.
func Statuses(result manifest.Result) map[string]manifest.Status {
	statuses := map[string]manifest.Status{}
	for _, decision := range result.Arms[0].Decisions {
		scope := decision.Verdict.Scope
		statuses[scope.String()] = decision.Status
	}
	return statuses
}

// Release binds every case of an admission to its role and to what each arm said of it.
func (b *Baseline) Release(ctx context.Context, ref store.Ref[manifest.Result], result manifest.Result) (manifest.Release, error) {
	release := manifest.Release{Registration: b.Ref, Manifest: b.Registration.Manifest, Result: ref}
	scopes := slices.Clone(b.Registration.Method.Scopes)
	for _, count := range b.Manifest.Counts.Scopes {
		if !slices.Contains(scopes, count.Scope) {
			scopes = append(scopes, count.Scope)
		}
	}
	for _, slot := range b.Slots(scopes) {
		release.Cases = append(release.Cases, manifest.ReleasedCase{ID: slot.ID, Role: slot.Role, Scopes: slot.Scopes, Case: slot.Case})
	}
	for _, arm := range result.Arms {
		observed, err := b.Observed(ctx, arm.Arm, arm.Observations)
		if err != nil {
			return release, err
		}
		for i, released := range release.Cases {
			release.Cases[i].Evidence = append(release.Cases[i].Evidence, observed.Of(released.Case)...)
		}
	}
	return release, nil
}
