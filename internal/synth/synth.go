// Package synth generates a small world to measure a detector in: Python, JavaScript,
// Go and Java repositories with real git histories, and advisories that name
// their fixes. The same [Plan] gives the same commits on every machine.
//
// Most repositories have an MIT licence and every fourth has none. Every second
// JavaScript repository is written in TypeScript. In each ecosystem, every
// fiftieth ordinary commit adds harmless code that [Detect] flags.
package synth

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// The families that can be generated, in any of the ecosystems.
const (
	SQLInjection     scoring.Family = "sql-injection"
	CommandInjection scoring.Family = "command-injection"
	PathTraversal    scoring.Family = "path-traversal"
)

// A Plan describes a world. Worlds that differ in Host or Owner share no commit
// and no advisory id, and those that differ in Owner can share a directory.
type Plan struct {
	// Host defaults to "synthetic.invalid".
	Host string
	// Owner defaults to "demo".
	Owner  string
	Scopes []ScopePlan
	// FixesPerRepository is the most that one repository holds. It defaults to 3.
	FixesPerRepository int
	// OrdinaryPerFix defaults to 20. Each repository gets a few to spare.
	OrdinaryPerFix int
}

// A ScopePlan asks for fixes in one scope.
type ScopePlan struct {
	Scope scoring.Scope
	Fixes int
	// Blatant is how many of the defects [Detect] finds.
	Blatant int
}

// A World is what [Generate] wrote.
type World struct {
	// Mirrors holds the bare repositories, as owner/name.git.
	Mirrors string
	// Advisories has one advisory for each fix, sorted by id.
	Advisories []manifest.Advisory
	// AdvisoryDir holds the same advisories as OSV files.
	AdvisoryDir  string
	Repositories []manifest.RepositoryID
}

// Generate writes the world under dir. Running it there again is harmless.
func Generate(ctx context.Context, dir string, plan Plan) (World, error) {
	plan = plan.withDefaults()
	if err := plan.check(); err != nil {
		return World{}, fmt.Errorf("synthetic plan: %w", err)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return World{}, err
	}
	world := World{
		Mirrors:     filepath.Join(dir, "mirrors"),
		AdvisoryDir: filepath.Join(dir, "advisories", plan.Owner),
	}
	projects := plan.projects()
	advisories := make([][]manifest.Advisory, len(projects))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	for i, p := range projects {
		group.Go(func() (err error) {
			advisories[i], err = p.generate(ctx, filepath.Join(world.Mirrors, plan.Owner, p.name+".git"))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return World{}, err
	}
	for i, p := range projects {
		world.Repositories = append(world.Repositories, p.id)
		world.Advisories = append(world.Advisories, advisories[i]...)
	}
	if err := writeAdvisories(world.AdvisoryDir, world.Advisories); err != nil {
		return World{}, err
	}
	return world, nil
}

func (p Plan) withDefaults() Plan {
	p.Host = cmp.Or(p.Host, "synthetic.invalid")
	p.Owner = cmp.Or(p.Owner, "demo")
	p.FixesPerRepository = cmp.Or(p.FixesPerRepository, 3)
	p.OrdinaryPerFix = cmp.Or(p.OrdinaryPerFix, 20)
	return p
}

var plainName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]*$`)

func (p Plan) check() error {
	for _, name := range []string{p.Host, p.Owner} {
		if !plainName.MatchString(name) {
			return fmt.Errorf("%q is not a lower-case host or owner name", name)
		}
	}
	if p.FixesPerRepository < 0 || p.OrdinaryPerFix < 0 {
		return fmt.Errorf("%d fixes per repository and %d ordinary commits per fix: neither may be negative",
			p.FixesPerRepository, p.OrdinaryPerFix)
	}
	for _, s := range p.Scopes {
		_, known := weaknesses[s.Scope.Family]
		if !known || languageOf(s.Scope.Ecosystem, false) == (language{}) {
			return fmt.Errorf("there is no sample code for %s", s.Scope)
		}
		if s.Blatant < 0 || s.Blatant > s.Fixes {
			return fmt.Errorf("%s: cannot make %d of %d fixes blatant", s.Scope, s.Blatant, s.Fixes)
		}
	}
	return nil
}
