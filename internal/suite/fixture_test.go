package suite_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/suite"
	"github.com/assaybench/assay/internal/synth"
	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// A user has an empty store.
type user struct {
	*assay.Engine
	store *store.Store

	mu       sync.Mutex
	warnings []string
}

func newUser(t testing.TB, mirrors population.Mirrors, options ...store.Options) *user {
	u := &user{store: must(store.Open(t.Context(), store.Memory(), append(options, store.Options{})[0]))}
	u.Engine = must(assay.Open(t.Context(), assay.Config{Store: u.store, Parser: syntax.New(), Mirrors: mirrors, Warn: func(problem error) {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.warnings = append(u.warnings, problem.Error())
	}}))
	return u
}

// reading returns a plan whose arm reads these ecosystems, or all.
func reading(file string, ecosystems ...scoring.Ecosystem) assay.Plan {
	detect := assay.DetectorFunc(func(ctx context.Context, w assay.Workspace) (assay.Report, error) {
		findings, err := synth.Detect(ctx, w.Head, w.Changed)
		return assay.Report{Findings: findings}, err
	})
	return assay.Plan{Suite: file, Arms: []assay.Arm{must(assay.NewArm("mine", "1", detect, assay.ArmOptions{Ecosystems: ecosystems}))}}
}

// A saved is a suite's file, with the draft's result that it was saved from.
type saved struct {
	mirrors population.Mirrors
	draft   *assay.Result
	file    string
}

func save(t *testing.T, mirrors string, pushesPerFix int, advisories ...string) saved {
	s := saved{mirrors: population.Mirrors{Dir: mirrors}, file: filepath.Join(t.TempDir(), "ours.toml")}
	maker := newUser(t, s.mirrors)
	s.draft = must(maker.TryPlan(t.Context(), reading(""), manifest.DrawPolicy{OrdinaryPerPositive: pushesPerFix}, advisories...))
	check(os.WriteFile(s.file, must(maker.SuiteFile(t.Context(), s.draft, "ours")), 0o600))
	return s
}

const host = "git.example.test"

var (
	pythonSQL   = scoring.Scope{Family: synth.SQLInjection, Ecosystem: scoring.Python}
	pythonPaths = scoring.Scope{Family: synth.PathTraversal, Ecosystem: scoring.Python}
	goCommands  = scoring.Scope{Family: synth.CommandInjection, Ecosystem: scoring.Go}
)

// threeRepositories saves a suite with one fix and two pushes in each.
func threeRepositories(t *testing.T) (saved, synth.World) {
	plan := synth.Plan{Host: host, FixesPerRepository: 1, OrdinaryPerFix: 12}
	for _, scope := range []scoring.Scope{pythonSQL, pythonPaths, goCommands} {
		plan.Scopes = append(plan.Scopes, synth.ScopePlan{Scope: scope, Fixes: 1, Blatant: 1})
	}
	world := must(synth.Generate(t.Context(), t.TempDir(), plan))
	return save(t, world.Mirrors, 2, world.AdvisoryDir), world
}

// rewrite saves a changed lock, with a checksum that agrees.
func (s saved) rewrite(change func(*suite.Lock)) {
	lock := must(suite.Read(s.file))
	change(&lock)
	check(os.WriteFile(s.file, must(lock.Marshal()), 0o600))
}

func (s saved) repositoryOf(scope scoring.Scope) manifest.RepositoryID {
	for _, p := range s.draft.Population.Positives {
		if p.Labels[0].Scope == scope {
			return p.Repository
		}
	}
	panic("no fix in " + scope.String())
}

// serve offers mirrors on loopback, and returns where to fetch into.
func serve(t *testing.T, mirrors population.Mirrors) (*gittest.Server, population.Mirrors) {
	return gittest.Serve(t, func(id string) string {
		dir, _ := mirrors.Locate(context.Background(), manifest.Repository{ID: manifest.RepositoryID(id)})
		return dir
	}), population.Mirrors{Cache: t.TempDir()}
}

func (s saved) mustBeGivenBy(t *testing.T, result *assay.Result) {
	t.Helper()
	if got, want := result.Record.Population, s.draft.Record.Population; got != want || result.Registration.Suite.Population != want.Digest {
		t.Fatalf("the suite gives %s, and its draft is %s; unavailable: %v", got, want, result.Population.Unavailable)
	}
	if work := result.Primary().Work; work.Impaired() {
		t.Fatalf("the run is impaired: %+v", work)
	}
}

func mustSay(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got %v, want an error that says %q", err, phrase)
		}
	}
}
