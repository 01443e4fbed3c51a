package assay

import (
	"context"
	"slices"
	"time"

	"github.com/opencontainers/go-digest"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay/internal/evaluate"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/internal/suite"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// Patch returns one of a result's cases as a unified diff.
func (e *Engine) Patch(ctx context.Context, result *Result, c store.Ref[manifest.Case]) (string, error) {
	mirrors := e.config.Mirrors
	if result.Registration.Suite != nil {
		mirrors = suite.Mirrors(mirrors)
	}
	return e.patch(ctx, e.store, mirrors, result.Population, c)
}

func (e *Engine) patch(ctx context.Context, s *store.Store, mirrors population.Mirrors, cases manifest.Population, ref store.Ref[manifest.Case]) (string, error) {
	builder, err := e.builder(s)
	if err != nil {
		return "", err
	}
	c, err := store.Get(ctx, s, ref)
	if err != nil {
		return "", err
	}
	builder.Mirrors = mirrors
	return builder.Patch(ctx, cases.Repository(c.Repository), c)
}

// Judge signs a person's call on one finding of the named arm. For a reviewed
// population the key must be an independent reviewer's. The stored result does
// not change; see [Engine.Rescore]. [Finding.Calls] lists the calls that do what
// they say, though any that the role allows is taken. Calling a finding on an ordinary push real
// has the effect of [Desk.Drop], and later drafts leave that push out.
// So do the freezes of each population that the key's owner reviews.
func (e *Engine) Judge(ctx context.Context, result *Result, arm string, key ssh.Signer, judgment scoring.Judgment, note string) error {
	if err := judgment.Validate(); err != nil {
		return err
	}
	baseline, err := e.baseline(ctx, result)
	if err != nil {
		return err
	}
	observation, err := baseline.Sighting(ctx, result.Record, arm, judgment)
	if err != nil {
		return err
	}
	err = e.ledger.Judge(ctx, baseline.Ref.Digest, key, manifest.Review{Topic: manifest.TopicFinding, Subject: observation, Judgment: &judgment, Note: note})
	if err != nil || judgment.Role != scoring.Ordinary || judgment.Call != scoring.Real {
		return err
	}
	return e.ledger.DropEverywhere(ctx, key, judgment.Case, note)
}

func (e *Engine) baseline(ctx context.Context, result *Result) (*evaluate.Baseline, error) {
	return evaluate.Load(ctx, e.store, result.Record.Registration)
}

// Rescore scores a result's observations again, under the judgments and proofs
// now on record. No arm runs. An admission can be rescored only if it registered
// that hits need a judgment, and only until its release is reviewed. A release
// cannot be approved while there are judgments that its result does not count.
func (e *Engine) Rescore(ctx context.Context, previous digest.Digest) (*Result, error) {
	started := time.Now()
	result, err := e.Result(ctx, previous)
	if err != nil {
		return nil, err
	}
	baseline, err := e.baseline(ctx, result)
	if err != nil {
		return nil, err
	}
	scored, err := e.score(ctx, baseline, evaluate.ObservationsOf(result.Record))
	if err != nil {
		return nil, err
	}
	if err := e.ledger.Receipt(ctx, scored, started, result.Receipt.Efforts); err != nil {
		return nil, err
	}
	if result, err = e.Result(ctx, scored.Result); err != nil {
		return nil, err
	}
	return result, result.prepareReport(ctx, e.store, false)
}

// eligibility lists the scopes in which a current, reviewed GO lets the primary arm advise or block.
func (e *Engine) eligibility(ctx context.Context, state *ledger.State, r *Result) ([]manifest.Eligibility, error) {
	eligible := []manifest.Eligibility{}
	if !r.Standing.Current() || !r.Standing.ReleaseReviewed {
		return eligible, nil
	}
	proven, _, err := evaluate.Proven(ctx, e.store, r.Population, state.Proofs)
	for _, decision := range r.Primary().Decisions {
		if decision.Status != manifest.Go {
			continue
		}
		score, _ := r.Primary().Scorecard.Scope(decision.Verdict.Scope)
		flagged := slices.DeleteFunc(slices.Clone(score.Pairs), func(pair scoring.PairOutcome) bool { return pair.Hits == 0 })
		unproven := slices.ContainsFunc(flagged, func(pair scoring.PairOutcome) bool { return !slices.Contains(proven, pair.ID) })
		eligible = append(eligible, manifest.Eligibility{Scope: score.Scope, MayBlock: len(flagged) > 0 && !unproven})
	}
	return eligible, err
}
