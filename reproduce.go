package assay

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/opencontainers/go-digest"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay/internal/attempts"
	"github.com/assaybench/assay/internal/custody"
	"github.com/assaybench/assay/internal/evaluate"
	"github.com/assaybench/assay/internal/intoto"
	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/internal/suite"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// A Reproduction says how far a fresh run gave the answers that a result records. An answer is one roll of one
// case. Two are identical if both completed with the same findings, whatever those findings' messages.
type Reproduction struct {
	Result digest.Digest `json:"result"`
	// Arm names the arm of the result whose answers were compared.
	Arm string `json:"arm"`
	// ArmDifferences says in what the detector that ran is not that arm.
	ArmDifferences []string `json:"arm_differences"`
	Identical      int      `json:"identical"`
	Different      int      `json:"different"`
	// Unanswered counts the rolls that the result never tried, or that failed both times.
	Unanswered  int          `json:"unanswered"`
	Differences []Difference `json:"differences"`
	// Recorded and Reproduced are the rates over all the arm's scopes, from each set of answers, with no judgment counted.
	Recorded   scoring.Rates `json:"recorded"`
	Reproduced scoring.Rates `json:"reproduced"`
	// Caveats are those of [Verification.Caveats], and then the reproduction's own.
	Caveats []string `json:"caveats"`
	// Assay is the version that ran it.
	Assay string `json:"assay"`
}

// A Difference is an answer that was not reproduced.
type Difference struct {
	ID   string       `json:"id"`
	Role scoring.Role `json:"role"`
	Roll int          `json:"roll"`
	// How is for people. It quotes no source.
	How string `json:"how"`
}

// Sign returns the reproduction as a signed statement, as [Engine.Attest] does a verdict.
func (r *Reproduction) Sign(ctx context.Context, key ssh.Signer, files ...string) ([]byte, error) {
	return intoto.Sign(ctx, key, reproductionType, r, r.Result, files)
}

// Reproduce verifies a result, derives its cases again from git, and runs a detector on them under the result's
// settings. It reuses no answer and stores nothing, so the store may be a bundle or a publishable proof.
// The answers are held against those of the result's arm with the same identity, or else name, or else of its first.
func (e *Engine) Reproduce(ctx context.Context, result digest.Digest, arm Arm) (*Reproduction, error) {
	r, verified, err := e.verifiedResult(ctx, result)
	if err != nil {
		return nil, err
	}
	if r.Registration.Rules == 0 && arm.replay != nil {
		arm.replay = arm.replay.UnderRules1()
	}
	identity, err := arm.Identify(ctx)
	if err != nil {
		return nil, err
	}
	baseline, err := evaluate.LoadFor(ctx, e.store, r.Record)
	if err != nil {
		return nil, err
	}
	scratch, err := store.Open(ctx, store.Memory(), store.Options{Algorithm: e.store.Algorithm()})
	if err != nil {
		return nil, err
	}
	defer scratch.Close()
	state, err := e.ledger.Read(ctx)
	if err != nil {
		return nil, err
	}
	_, c, err := state.Baseline(baseline.Ref.Digest)
	if err != nil {
		return nil, err
	}
	rerun := evaluate.Rerun{Baseline: baseline, Arm: counterpart(baseline.Arms, identity), Rules: identity.Rules, Store: scratch, Current: c != nil && c.Rules != 0}
	if arm.replay.IsBareCommand() { // It has no way to give a table of rules.
		rerun.Rules = baseline.Arms[rerun.Arm].Rules
	}
	derived, err := e.deriveAgain(ctx, scratch, rerun.Outline())
	if err != nil {
		return nil, err
	}
	cases, err := rerun.Match(ctx, derived)
	if err != nil {
		return nil, err
	}
	job := replay.Job{
		Job: attempts.Job{Store: scratch, Run: result, Policy: r.Registration.Replay, Cases: cases},
		Arm: arm.replay, NeedBase: evaluate.NeedsBase(r.Registration), Presentation: r.Registration.Presentation,
		Workers: e.config.Workers, Hide: e.private(), Warn: e.config.Warn,
		Progress: func(done, total int) { e.config.Progress("reproducing "+identity.Name, done, total) },
		Waiting:  func(id manifest.RepositoryID) func() { return e.config.Waiting(string(id)) },
		Locate: func(ctx context.Context, id manifest.RepositoryID) (string, error) {
			if slices.ContainsFunc(r.Population.Repositories, func(r manifest.Repository) bool { return r.ID == id }) {
				return suite.Mirrors(e.config.Mirrors).Locate(ctx, r.Population.Repository(id))
			}
			return e.locate(ctx, id)
		},
	}
	fresh, err := runAfresh(ctx, job, identity)
	if err != nil {
		return nil, err
	}
	compared, err := rerun.Compare(ctx, r.Record, fresh)
	if err != nil {
		return nil, err
	}
	registered := baseline.Arms[rerun.Arm]
	reproduction := &Reproduction{
		Result: result, Arm: registered.Name, ArmDifferences: append([]string{}, identity.Differences(registered)...),
		Identical: compared.Identical, Different: len(compared.Differences), Unanswered: compared.Unanswered, Differences: []Difference{},
		Recorded: compared.Recorded, Reproduced: compared.Reproduced, Caveats: append(verified.Caveats(), compared.Caveats...), Assay: custody.Version(),
	}
	for _, difference := range compared.Differences {
		reproduction.Differences = append(reproduction.Differences, Difference(difference))
	}
	return reproduction, nil
}

func counterpart(arms []manifest.Arm, identity manifest.Arm) int {
	if i := slices.IndexFunc(arms, func(arm manifest.Arm) bool { return len(identity.Differences(arm)) == 0 }); i >= 0 {
		return i
	}
	return max(0, slices.IndexFunc(arms, func(arm manifest.Arm) bool { return arm.Name == identity.Name }))
}

// deriveAgain makes the cases of an outline from its commits alone. A commit that is at hand and gives no case is left out.
func (e *Engine) deriveAgain(ctx context.Context, scratch *store.Store, outline manifest.Population) (derived manifest.Population, _ error) {
	builder, err := e.builder(scratch)
	if err != nil {
		return derived, err
	}
	builder.Waiting = e.config.Waiting // The outline was read with no key, so nothing in it is held out.
	unread, err := suite.Fetch(ctx, *builder, outline)
	if err == nil && len(unread) == 0 {
		builder.Mirrors = suite.Mirrors(builder.Mirrors)
		derived, unread, err = builder.Complete(ctx, outline)
	}
	absent := []manifest.Reason{manifest.RepositoryUnavailable, manifest.CommitNotFound, manifest.ObjectsMissing, manifest.ShallowHistory}
	unread = slices.DeleteFunc(unread, func(left manifest.Exclusion) bool { return !slices.Contains(absent, left.Reason) })
	if err == nil && len(unread) > 0 {
		err = fmt.Errorf("%s cannot be read, the first being that of %s: %s; give --mirrors a directory with a full clone of each repository",
			plain.Count(len(unread), "commit"), unread[0].ID, unread[0].Detail)
	}
	return derived, err
}

func runAfresh(ctx context.Context, job replay.Job, identity manifest.Arm) (_ []store.Ref[manifest.Observation], err error) {
	if job.Identity, err = store.Put(ctx, job.Store, identity); err != nil {
		return nil, err
	}
	job.Policy.RetentionDays = 0
	if err = replay.Probe(ctx, job); errors.Is(err, replay.ErrProbe) {
		job.Warn(err)
	} else if err != nil {
		return nil, err
	}
	if err := replay.Run(ctx, job); err != nil {
		return nil, err
	}
	collected, err := job.Collect(ctx)
	return collected.Observations, err
}
