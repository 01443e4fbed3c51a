package assay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/internal/attempts"
	"github.com/assaybench/assay/internal/config"
	"github.com/assaybench/assay/internal/evaluate"
	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/internal/outcomes"
	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// A Plan says which arms to run on which cases, and how to judge them.
type Plan struct {
	// Population is the name of a frozen population, or a digest from [Engine.Draft], which may be cut short.
	Population string
	// Suite, in place of Population, is a shipped suite, as NAME or NAME@EDITION, or the path of a suite's file.
	// Only the cases that pass Filter, in the ecosystems that some arm reads, are fetched and run.
	Suite  string
	Filter manifest.SuiteFilter
	// Sample, if set, keeps only that many of a draft's fixes, spread evenly over its scopes, with their share of its
	// ordinary pushes. With the same SampleSeed, a larger sample holds a smaller one, whose answers it reuses.
	Sample     int
	SampleSeed string
	// Grade defaults to draft for a digest and to development for a name.
	Grade manifest.Grade
	// Arms all run over the same cases, and are reported apart.
	Arms         []Arm
	Combinations []manifest.Combination
	// Primary names the one arm or combination that can earn a GO. The default is the first arm.
	Primary string
	// Method says how findings are read. Its scopes are those of Bars, if there are any.
	Method scoring.Method
	// Presentation is how each change is shown to the arms. The default is fresh, unless the
	// attribution compares with the real base, or the population was begun under rules 1.
	Presentation manifest.Presentation
	// Bars are the scopes claimed, with their thresholds. An admission needs at least one.
	Bars []scoring.Bar
	// Replay takes defaults for its zero fields.
	Replay manifest.ReplayPolicy
	// Source is the detector's source tree. An admission pins it and guards it before the spend.
	Source string
	// Exceptions is a file that lists what the guard lets through, for [census.ReadExceptions].
	Exceptions string
	// Trial is any label. A new one runs the arms afresh instead of reusing their stored answers.
	Trial string
	// Baseline, if set, is what [Result.CheckBaseline] holds the primary arm to. Since a detector can change while
	// its identity does not, the only stored answers then reused are those of a preset that needs no network.
	Baseline Baseline
}

// pinned is a plan with every part measured and named by its digest.
type pinned struct {
	ref          store.Ref[manifest.Registration]
	registration manifest.Registration
	arms         []*replay.Arm
	identities   []manifest.Arm
	exceptions   census.Exceptions
	counts       manifest.Counts
	// cases and sample are those of a draft.
	cases  outcomes.Cases
	sample outcomes.Sample
	// collection is empty for a draft.
	collection string
	// onlyUndone is set for a population whose cases have no fresh base.
	onlyUndone bool
	// doubts are what looks like a slip in the plan, and may be meant.
	doubts []error
	// warned holds what [Config.Warn] has been told of the arms.
	warned sync.Map
	// inForce is the collection's registration, if the plan is for its admission.
	inForce  digest.Digest
	baseline *pinnedBaseline
	// unsaved holds the registration and its parts until they are needed.
	unsaved *store.Batch
}

func (e *Engine) pin(ctx context.Context, plan Plan) (*pinned, error) {
	return e.pinAnew(ctx, plan, false)
}

// pinAnew pins a plan under today's rules, unless it continues an admission that is registered
// under earlier ones and is not to be replaced.
func (e *Engine) pinAnew(ctx context.Context, plan Plan, replace bool) (*pinned, error) {
	if err := plan.check(); err != nil {
		return nil, err
	}
	p := &pinned{unsaved: e.store.Batch(), registration: manifest.Registration{Rules: ledger.Rules}, sample: outcomes.Sample{Fixes: plan.Sample, Seed: plan.SampleSeed}}
	plan, err := e.pinSuite(ctx, p, plan)
	if err != nil {
		return nil, err
	}
	if err := e.pinPopulation(ctx, p, plan); err != nil {
		return nil, err
	}
	if p.inForce != "" && !replace {
		was, err := store.Get(ctx, e.store, store.Ref[manifest.Registration]{Digest: p.inForce})
		if err != nil {
			return nil, err
		}
		if p.registration.Rules = was.Rules; was.Rules != ledger.Rules {
			plan.Method.Vocabulary.Families = registeredFamilies(plan.Method.Vocabulary.Families, was.Method.Vocabulary.Families)
		}
	}
	if err := p.pinTerms(ctx, plan, e.private()); err != nil {
		return nil, err
	}
	if err := evaluate.CheckRegistration(p.registration, p.identities); err != nil {
		return nil, err
	}
	for _, doubt := range p.doubts {
		e.config.Warn(doubt)
	}
	p.ref, err = store.Add(p.unsaved, p.registration)
	return p, err
}

// check finds the faults of a plan that need no cases, which may take long to fetch.
func (plan Plan) check() error {
	_, err := plan.presentation()
	return cmp.Or(err, plan.checkSample(), plan.checkBaseline())
}

// pinTerms pins all of a plan but its population.
func (p *pinned) pinTerms(ctx context.Context, plan Plan, private []string) error {
	if err := p.pinPresentation(plan); err != nil {
		return err
	}
	if err := p.pinArms(ctx, plan); err != nil {
		return err
	}
	if err := p.pinMethod(plan); err != nil {
		return err
	}
	if err := p.pinBaseline(plan); err != nil {
		return err
	}
	return p.pinGuard(plan, private)
}

// registeredFamilies returns the families that an earlier release registered, if a plan differs from them only
// where it takes today's built-in ones. The plan's author chose none of those, and the release's own were meant.
func registeredFamilies(planned, registered map[scoring.Family][]scoring.CWE) map[scoring.Family][]scoring.CWE {
	builtIn := scoring.DefaultVocabulary().Families
	for family, cwes := range planned {
		if !slices.Equal(cwes, builtIn[family]) && !slices.Equal(cwes, registered[family]) {
			return planned
		}
	}
	return registered
}

func (e *Engine) pinPopulation(ctx context.Context, p *pinned, plan Plan) error {
	r := &p.registration
	spelt, err := e.spellDraft(ctx, plan.Population)
	if err != nil {
		return err
	}
	if draft, err := store.ParseDigest(spelt); err == nil {
		r.Grade, r.Population.Digest = cmp.Or(plan.Grade, manifest.Draft), draft
		cases, err := store.Get(ctx, e.store, r.Population)
		if err == nil && (cases.Grade != manifest.Draft || r.Grade != manifest.Draft) {
			return ledger.Refuse("a digest stands only for a draft; give a reviewed population by its name")
		}
		if err == nil && plan.Sample > 0 {
			cases = sample(cases, plan.Sample, plan.SampleSeed)
			r.Population, err = store.Add(p.unsaved, cases)
		}
		if p.counts, p.cases = cases.Counts(), casesOf(cases); err == nil && r.Suite == nil {
			p.onlyUndone, err = e.lacksFreshBases(ctx, cases)
		}
		return err
	}
	if plan.Sample > 0 {
		return ledger.Refuse("a reviewed population is run whole; take the sample from a draft, with assay try")
	}
	_, c, err := e.collection(ctx, plan.Population)
	if err != nil {
		return err
	}
	if c.Frozen == nil {
		return cmp.Or(c.Changeable(), ledger.Refuse("%s is not frozen; run assay population freeze %[1]s", c.Name))
	}
	r.Grade, r.Population.Digest, r.Manifest.Digest = cmp.Or(plan.Grade, manifest.Development), c.Frozen.Population, c.Frozen.Manifest
	p.collection, p.counts, p.onlyUndone = c.Name, c.Frozen.Counts, c.Rules == 0
	if r.Grade == manifest.Admission {
		p.inForce = c.Registration
	}
	return nil
}

func (p *pinned) pinArms(ctx context.Context, plan Plan) error {
	if len(plan.Arms) == 0 {
		return errors.New("the plan has no arm")
	}
	for _, arm := range plan.Arms {
		if p.registration.Rules == 0 && arm.replay != nil {
			arm.replay = arm.replay.UnderRules1()
		}
		identity, err := arm.Identify(ctx)
		if err != nil {
			return err
		}
		ref, err := store.Add(p.unsaved, identity)
		if err != nil {
			return err
		}
		p.arms, p.identities, p.registration.Arms = append(p.arms, arm.replay), append(p.identities, identity), append(p.registration.Arms, ref)
	}
	p.registration.Primary, p.registration.Combinations = cmp.Or(plan.Primary, p.identities[0].Name), plan.Combinations
	return nil
}

// pinMethod spells out every default, so that a later release's defaults cannot change a stored registration's meaning.
func (p *pinned) pinMethod(plan Plan) error {
	r := &p.registration
	r.Method, r.Replay, r.Trial = plan.Method, plan.Replay, plan.Trial
	if r.Method.Rolls != 0 && r.Replay.Rolls != 0 && r.Method.Rolls != r.Replay.Rolls {
		return fmt.Errorf("the plan's method has %d rolls and its replay policy %d; set one", r.Method.Rolls, r.Replay.Rolls)
	}
	r.Replay.Rolls = cmp.Or(r.Replay.Rolls, r.Method.Rolls)
	r.Replay = config.ReplayDefaults(r.Replay)
	r.Method.Rolls, r.Method.Attribution = r.Replay.Rolls, cmp.Or(r.Method.Attribution, scoring.InChangedFunction)
	if v := r.Method.Vocabulary; r.Rules == 0 {
		r.Method.Vocabulary = scoring.Vocabulary{Families: v.Families, Rules: v.Rules}
	} else {
		r.Method.Vocabulary, r.Method.Match = v.WithDefaults(), cmp.Or(r.Method.Match, scoring.AnyLocationOrFlow)
	}
	if err := p.checkFamilies(); err != nil {
		return err
	}
	r.Bars = slices.SortedFunc(slices.Values(plan.Bars), func(a, b scoring.Bar) int { return a.Compare(b.Scope) })
	if len(r.Bars) > 0 {
		r.Method.Scopes = nil
		for _, bar := range r.Bars {
			if lang.Of(bar.Ecosystem) == nil {
				return fmt.Errorf("the ecosystem of the scope %s must be %s", bar.Scope, lang.Choices())
			}
			r.Method.Scopes = append(r.Method.Scopes, bar.Scope)
		}
	}
	return attempts.CheckPolicy(r.Replay)
}

func (p *pinned) checkFamilies() error {
	if p.registration.Rules == 0 {
		return nil // An admission that is under way must be able to finish.
	}
	for _, arm := range p.arms {
		doubts, err := arm.CheckFamilies(p.registration.Method.Vocabulary)
		if err != nil {
			return fmt.Errorf("arm %s: %w", arm.Name(), err)
		}
		for _, doubt := range doubts {
			p.doubts = append(p.doubts, fmt.Errorf("arm %s: %w", arm.Name(), doubt))
		}
	}
	return nil
}

func (p *pinned) pinGuard(plan Plan, private []string) (err error) {
	if p.registration.Grade != manifest.Admission || plan.Source == "" {
		return nil
	}
	if i := slices.IndexFunc(private, func(path string) bool { return within(plan.Source, path) }); i >= 0 {
		return ledger.Refuse("%s lies inside the detector's source tree, %s; keep the store, mirrors and keys outside it", private[i], plan.Source)
	}
	if p.registration.Source, err = census.TreeDigest(plan.Source); err != nil {
		return fmt.Errorf("the detector's source tree: %w", err)
	}
	if plan.Exceptions == "" {
		return nil
	}
	if p.exceptions, err = census.ReadExceptions(plan.Exceptions); err != nil {
		return err
	}
	ref, err := store.Add(p.unsaved, p.exceptions)
	p.registration.Exceptions = ref.Link()
	return err
}
