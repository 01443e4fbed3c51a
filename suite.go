package assay

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/internal/suite"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// A Suite describes a set of cases that comes with Assay. Name it in [Plan.Suite].
type Suite struct {
	Name         string                  `json:"name"`
	Edition      int                     `json:"edition"`
	Grade        manifest.Grade          `json:"grade"`
	Population   digest.Digest           `json:"population"`
	Fixes        int                     `json:"fixes"`
	Pushes       int                     `json:"pushes"`
	Scopes       []manifest.ScopeCount   `json:"scopes"`
	Repositories []manifest.RepositoryID `json:"repositories"`
}

// Suites returns every edition of the shipped suites, by name, the latest of each first.
func Suites() ([]Suite, error) {
	locks, err := suite.Shipped()
	if err != nil {
		return nil, err
	}
	suites := make([]Suite, len(locks))
	for i, lock := range locks {
		whole, err := lock.Select(manifest.SuiteFilter{})
		if err != nil {
			return nil, err
		}
		suites[i] = Suite{lock.Name, lock.Edition, manifest.Draft, lock.Population, len(whole.Positives), len(whole.Ordinary), whole.Counts().Scopes, nil}
		for _, repository := range whole.Repositories {
			suites[i].Repositories = append(suites[i].Repositories, repository.ID)
		}
	}
	return suites, nil
}

// SuiteFile returns the cases of a draft's result as the text of a suite with this name. Given
// as [Plan.Suite], that file gives the same population however far the repositories have moved on.
func (e *Engine) SuiteFile(ctx context.Context, result *Result, name string) ([]byte, error) {
	lock, err := suite.FromDraft(ctx, e.store, result.Record.Population, name)
	if err != nil {
		return nil, err
	}
	if from := result.Registration.Suite; from != nil {
		lock.Credit(*from)
	} else if result.sourcing != nil {
		lock.CreditStated(*result.sourcing)
	}
	return lock.Marshal()
}

// pinSuite derives the cases of a plan's suite, if it has one, and returns the plan with those as its population.
func (e *Engine) pinSuite(ctx context.Context, p *pinned, plan Plan) (Plan, error) {
	filter := plan.Filter
	switch {
	case plan.Suite == "" && (len(filter.Ecosystems)+len(filter.Families) > 0 || filter.NoModelLabels):
		return plan, errors.New("a filter chooses among the fixes of a suite, and the plan names no suite")
	case plan.Suite == "":
		return plan, nil
	case plan.Population != "":
		return plan, errors.New("the plan names both a suite and a population; leave one out")
	case plan.Grade != "" && plan.Grade != manifest.Draft:
		return plan, ledger.Refuse("a suite is a draft: its cases are public and unreviewed, and can never be held out")
	}
	lock, err := suite.Open(plan.Suite)
	if err != nil {
		return plan, err
	}
	part, err := lock.Select(filter)
	if err != nil {
		return plan, err
	}
	if part, err = e.claimed(ctx, plan, lock, part); err != nil {
		return plan, err
	}
	if plan.Sample > 0 {
		part = sample(part, plan.Sample, plan.SampleSeed)
		plan.Sample, plan.SampleSeed = 0, ""
	}
	draft, err := e.derive(ctx, lock, part)
	if err != nil {
		return plan, err
	}
	if len(filter.Families) > 0 && len(plan.Method.Scopes) == 0 {
		// A fix may have other families too.
		for _, count := range part.Counts().Scopes {
			if slices.Contains(filter.Families, count.Scope.Family) {
				plan.Method.Scopes = append(plan.Method.Scopes, count.Scope)
			}
		}
	}
	plan.Population, p.registration.Suite = draft.String(), new(lock.Record(filter, part))
	return plan, nil
}

// claimed keeps the ecosystems that some arm reads. Fetching may take long, so it first checks that the arms can run.
func (e *Engine) claimed(ctx context.Context, plan Plan, lock suite.Lock, part manifest.Population) (manifest.Population, error) {
	trial := &pinned{unsaved: e.store.Batch(), registration: manifest.Registration{Rules: ledger.Rules}}
	if err := errors.Join(trial.pinPresentation(plan), trial.pinArms(ctx, plan)); err != nil {
		return part, err
	}
	if err := trial.pinMethod(plan); err != nil {
		return part, err
	}
	scopes := trial.registration.Method.Scopes
	part = suite.Keep(part, func(fix manifest.Positive) bool {
		ecosystem := fix.Labels[0].Scope.Ecosystem
		return slices.ContainsFunc(trial.identities, func(arm manifest.Arm) bool { return arm.Reads(ecosystem) }) &&
			(len(scopes) == 0 || slices.ContainsFunc(scopes, func(s scoring.Scope) bool { return s.Ecosystem == ecosystem }))
	})
	if len(part.Positives) == 0 {
		return part, fmt.Errorf("%w: no arm reads the ecosystem of any fix chosen from %s; choose another arm, filter or suite", ErrInsufficient, lock.Title())
	}
	for _, arm := range trial.arms {
		if _, err := replay.Rulesets(ctx, replay.Job{Arm: arm, Locate: e.locate}); err != nil {
			return part, fmt.Errorf("%w: %s: %w", ErrInstrument, arm.Name(), err)
		}
	}
	return part, nil
}

func (e *Engine) derive(ctx context.Context, lock suite.Lock, part manifest.Population) (none store.Ref[manifest.Population], _ error) {
	builder, err := e.builder(e.store)
	if err != nil {
		return none, err
	}
	if err := e.ledger.ExposeSeed(ctx, lock.Draw.Seed); err != nil {
		return none, err
	}
	if _, err := e.ledger.Reserve(ctx, census.Of(census.Development, "used in a draft", part.Repositories...)); err != nil {
		return none, err
	}
	ref, err := lock.Derive(ctx, *builder, part)
	if err != nil {
		return none, err
	}
	draft, err := store.Get(ctx, e.store, ref)
	if len(draft.Unavailable) > 0 {
		e.config.Warn(unavailable(draft.Unavailable, e.config.Mirrors.Dir))
	}
	return ref, err
}

func unavailable(cases []manifest.Exclusion, mirrors string) error {
	const mostShown = 5
	var reasons []string
	for _, c := range cases {
		reasons = append(reasons, c.Detail)
	}
	if reasons = slices.Compact(slices.Sorted(slices.Values(reasons))); len(reasons) > mostShown {
		reasons = append(reasons[:mostShown], fmt.Sprintf("and %d more, which assay report lists", len(reasons)-mostShown))
	}
	if mirrors != "" {
		reasons = append(reasons, "Only the mirrors in "+mirrors+" were searched. Without --mirrors and ASSAY_MIRRORS, Assay fetches what it needs.")
	}
	return fmt.Errorf("the rates will count as unknown the %s that cannot be read:\n  %s",
		plain.Count(len(cases), "commit"), strings.Join(reasons, "\n  "))
}

// locateFor finds a repository that a run needs: one of its cases', or that of an arm's rules.
func (e *Engine) locateFor(ctx context.Context, r manifest.Registration, cases manifest.Population, id manifest.RepositoryID) (string, error) {
	return e.mirrorsFor(r, cases, id).Locate(ctx, cases.Repository(id))
}

func (e *Engine) mirrorsFor(r manifest.Registration, cases manifest.Population, id manifest.RepositoryID) population.Mirrors {
	mirrors := e.config.Mirrors
	if r.Suite != nil && slices.ContainsFunc(cases.Repositories, func(r manifest.Repository) bool { return r.ID == id }) {
		mirrors = suite.Mirrors(mirrors)
	}
	return mirrors
}
