package assay

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/assaybench/assay/internal/attempts"
	"github.com/assaybench/assay/internal/evaluate"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// Try measures an arm on advisory files, with every default, and returns a draft result.
func (e *Engine) Try(ctx context.Context, arm Arm, advisories ...string) (*Result, error) {
	return e.TryPlan(ctx, Plan{Arms: []Arm{arm}}, manifest.DrawPolicy{}, advisories...)
}

// TryPlan is [Engine.Try] with the choices that "assay try" offers. It checks that the arms are
// installed, and then is [Engine.Draft] and [Engine.Measure], with the draft as the plan's population.
// A plan with a [Plan.Suite] has its cases already.
func (e *Engine) TryPlan(ctx context.Context, plan Plan, draw manifest.DrawPolicy, advisories ...string) (*Result, error) {
	defer e.holdOffPrunes()()
	if plan.Suite != "" {
		if len(advisories) > 0 || draw != (manifest.DrawPolicy{}) {
			return nil, errors.New("a suite's cases are fixed, so it takes no advisories and no draw policy")
		}
		return e.Measure(ctx, plan)
	}
	if err := plan.check(); err != nil {
		return nil, err
	}
	// Sourcing may clone for a long time, and reserves what it touches, so a missing tool is reported first.
	for _, arm := range plan.Arms {
		if _, err := arm.Identify(ctx); err != nil {
			return nil, err
		}
	}
	draft, err := e.Draft(ctx, draw, advisories...)
	if err != nil {
		return nil, err
	}
	plan.Population = draft.String()
	return e.Measure(ctx, plan)
}

// Measure runs a draft or development plan to its result. A case that the arm
// fails on is no error: the result bounds it, and lists it in [manifest.Work].
func (e *Engine) Measure(ctx context.Context, plan Plan) (*Result, error) {
	defer e.holdOffPrunes()()
	run, err := e.Start(ctx, plan)
	if err != nil {
		return nil, err
	}
	return run.finish(ctx)
}

// A Run is a registered plan whose cases may be replayed. For an admission,
// only a durable spend returns one, and it shows nothing until it closes.
type Run struct {
	engine   *Engine
	plan     *pinned
	baseline *evaluate.Baseline
	// reader opens the population, which may still be sealed.
	reader  *store.Store
	started time.Time
	// probed is set once the arms have passed their probes in this process.
	probed bool
	reused *reuse
}

// Start registers a draft or development plan, so that its replay can be split into shards.
func (e *Engine) Start(ctx context.Context, plan Plan) (*Run, error) {
	defer e.holdOffPrunes()()
	if plan.Grade == manifest.Admission {
		return nil, ledger.Refuse("an admission plan runs only through a spend; use assay admit")
	}
	p, err := e.pin(ctx, plan)
	if err != nil {
		return nil, err
	}
	if err := e.record(ctx, p, false); err != nil {
		return nil, err
	}
	return e.newRun(ctx, p, e.store)
}

func (e *Engine) record(ctx context.Context, p *pinned, replace bool) error {
	if err := p.unsaved.Commit(ctx); err != nil {
		return err
	}
	return e.ledger.Register(ctx, ledger.Facts(p.ref, p.registration, p.identities, p.collection), replace)
}

func (e *Engine) newRun(ctx context.Context, p *pinned, reader *store.Store) (*Run, error) {
	baseline, err := evaluate.Load(ctx, reader, p.ref)
	if err != nil {
		return nil, err
	}
	return &Run{engine: e, plan: p, baseline: baseline, reader: reader, started: time.Now(), reused: new(reuse)}, nil
}

// job returns the work of one arm, without its cases.
func (e *Engine) job(p *pinned, arm int) replay.Job {
	return replay.Job{
		Job: attempts.Job{Store: e.store, Run: p.ref.Digest, Identity: p.registration.Arms[arm], Policy: p.registration.Replay},
		Arm: p.arms[arm], NeedBase: evaluate.NeedsBase(p.registration), Presentation: p.registration.Presentation,
		Workers: e.config.Workers, Hide: e.private(), Locate: e.locate,
		Warn: func(problem error) {
			if _, said := p.warned.LoadOrStore(problem.Error(), true); !said {
				e.config.Warn(problem)
			}
		},
		Progress: func(done, total int) { e.config.Progress("replaying "+p.identities[arm].Name, done, total) },
	}
}

// Probe runs an arm on its canary, or else on a tiny built-in tree, and reports whether it works here.
// It tells [Config.Warn] if there is no sandbox, or if reads cannot be watched.
func (e *Engine) Probe(ctx context.Context, arm Arm) error {
	return replay.Probe(ctx, replay.Job{Job: attempts.Job{Store: e.store, Policy: attempts.DefaultPolicy()}, Arm: arm.replay, Hide: e.private(), Warn: e.config.Warn, Locate: e.locate})
}

// locate finds a repository that is in no population, such as that of an arm's rules.
func (e *Engine) locate(ctx context.Context, id manifest.RepositoryID) (string, error) {
	return e.config.Mirrors.Locate(ctx, manifest.Repository{ID: id})
}

func (e *Engine) private() []string {
	paths := append([]string{e.config.Dir, e.config.Mirrors.Dir, e.config.Mirrors.Cache}, e.config.Private...)
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}
