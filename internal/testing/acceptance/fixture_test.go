package acceptance_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"filippo.io/age"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/demo"
	"github.com/assaybench/assay/internal/synth"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// These identities and repositories are made up, but avoid the .invalid names
// that the engine treats as synthetic, so that the path to a GO can be tested.
const host = "git.example.test"

var (
	producer = demo.NewActor("producer@example.test")
	reviewer = demo.NewActor("reviewer@example.test")
	second   = demo.NewActor("second@example.test")
	outsider = demo.NewActor("outsider@example.test")

	// Most tests claim only the small scopes, which need 128 cases and not 880.
	bulk   = scoring.Scope{Family: synth.SQLInjection, Ecosystem: scoring.Python}
	caught = scoring.Scope{Family: synth.CommandInjection, Ecosystem: scoring.JavaScript}
	thin   = scoring.Scope{Family: synth.PathTraversal, Ecosystem: scoring.JavaScript}

	scratch   string
	custodian *age.X25519Identity
)

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) != "" {
		os.Exit(child())
	}
	scratch, custodian = must(os.MkdirTemp("", "assay-acceptance-")), must(age.GenerateX25519Identity())
	code := m.Run()
	check(os.RemoveAll(scratch))
	os.Exit(code)
}

// must and check are for set-up, where an error means that nothing can be tested.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// full marks a test that builds a full population of 880 cases, which takes seconds.
func full(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs a full population")
	}
}

func generate(owner string, scopes ...synth.ScopePlan) func() synth.World {
	return sync.OnceValue(func() synth.World {
		return must(synth.Generate(context.Background(), scratch, synth.Plan{Host: host, Owner: owner, Scopes: scopes, FixesPerRepository: 5}))
	})
}

var (
	fullScopes = []synth.ScopePlan{{Scope: bulk, Fixes: 35, Blatant: 35}, {Scope: caught, Fixes: 4, Blatant: 4}, {Scope: thin, Fixes: 1, Blatant: 1}}
	fullWorld  = generate("heldout", fullScopes...)
	otherWorld = generate("elsewhere", fullScopes...)
	smallWorld = generate("small", synth.ScopePlan{Scope: caught, Fixes: 4, Blatant: 3})
)

// homed gives a back end a fixed place, so that a test can start from a copy of a prepared store.
type homed struct {
	store.Backend
	place string
}

func (h homed) Place(context.Context) (string, error) { return h.place, nil }

type rig struct {
	ctx     context.Context
	backend store.Backend
	store   *store.Store
	// Engine holds the custodian's key, and owner, the detector's owner, holds none.
	*assay.Engine
	owner *assay.Engine
}

func rigOn(backend store.Backend) *rig {
	r := &rig{ctx: context.Background(), backend: backend}
	r.store = must(store.Open(r.ctx, backend, store.Options{}))
	r.owner = r.engine(0)
	r.Engine = r.engine(0, custodian)
	return r
}

func (r *rig) engine(workers int, identities ...age.Identity) *assay.Engine {
	mirrors := population.Mirrors{Dir: filepath.Join(scratch, "mirrors")}
	return must(assay.Open(r.ctx, assay.Config{Store: r.store, Parser: syntax.New(), Mirrors: mirrors, Identities: identities, Workers: workers}))
}

func empty() *rig { return rigOn(homed{store.Memory(), "home"}) }

// files returns every file of the store, by key.
func (r *rig) files() map[string][]byte {
	files := map[string][]byte{}
	for _, file := range must(r.backend.List(r.ctx, "")) {
		files[file.Key] = must(r.backend.Get(r.ctx, file.Key, 0, -1))
	}
	return files
}

func (r *rig) copyTo(backend store.Backend, place string) *rig {
	for key, data := range r.files() {
		check(backend.Create(r.ctx, key, data))
	}
	return rigOn(homed{backend, place})
}

func (r *rig) clone() *rig { return r.copyTo(store.Memory(), "home") }

// stage prepares a store once, and gives each caller a clone of it.
func stage(from func() *rig, prepare func(*rig)) func() *rig {
	prepared := sync.OnceValue(func() *rig {
		r := from()
		prepare(r)
		return r
	})
	return func() *rig { return prepared().clone() }
}

var (
	// sourced has the small admission "small", with disclosures and no reviews.
	sourced = stage(empty, func(r *rig) {
		must(r.Source(r.ctx, policy("small"), producer, smallWorld().AdvisoryDir))
		check(r.Disclose(r.ctx, "small", reviewer, "none"))
		check(r.Disclose(r.ctx, "small", second, "none"))
	})
	// frozen has the full admission "first", with its manifest not yet reviewed.
	frozen = stage(empty, func(r *rig) {
		r.review(policy("first"), fullWorld())
		must(r.Freeze(r.ctx, "first"))
	})
	registered = stage(frozen, func(r *rig) {
		r.approve("first", manifest.TopicManifest)
		must(r.Register(r.ctx, admission("first"), false))
	})
	admitted = stage(registered, func(r *rig) { must(r.Admit(r.ctx, admission("first"))) })
	// developed has the small development population "dev", frozen.
	developed = stage(empty, func(r *rig) {
		r.review(development("dev"), smallWorld())
		must(r.Freeze(r.ctx, "dev"))
	})
)

func policy(name string) assay.Policy {
	return assay.Policy{
		Name: name, Grade: manifest.Admission, Roster: demo.Roster(producer, reviewer, second), Keyholders: []string{custodian.Recipient().String()},
		Draw: manifest.DrawPolicy{Seed: "the secret seed of the population " + name},
	}
}

func development(name string) assay.Policy {
	return assay.Policy{Name: name, Grade: manifest.Development, Roster: demo.Roster(producer, reviewer, second)}
}

func (r *rig) review(p assay.Policy, world synth.World) {
	must(r.Source(r.ctx, p, producer, advisoriesOf(world)...))
	check(demo.ReviewAll(r.ctx, r.Engine, p.Name, reviewer))
}

func advisoriesOf(world synth.World) (paths []string) {
	for _, advisory := range world.Advisories {
		paths = append(paths, filepath.Join(world.AdvisoryDir, advisory.ID+".json"))
	}
	return paths
}

func (r *rig) population(name string) assay.PopulationStatus {
	for _, status := range must(r.owner.Status(r.ctx)).Populations {
		if status.Name == name {
			return status
		}
	}
	panic("no population " + name)
}

func (r *rig) approve(name string, topic manifest.Topic) {
	status := r.population(name)
	approval := assay.Approval{Topic: topic, Subject: status.Frozen.Digest}
	switch topic {
	case manifest.TopicRelease:
		approval.Subject = status.Release
	case manifest.TopicExceptions:
		approval.Subject = status.Exceptions
	}
	check(r.owner.Approve(r.ctx, name, reviewer, approval))
}

func (r *rig) result(name string) *assay.Result {
	return must(r.owner.Result(r.ctx, r.population(name).Result))
}

func (r *rig) desk(name string) (*assay.Desk, []assay.Dossier) {
	desk := must(r.Desk(r.ctx, name))
	return desk, must(desk.Dossiers(r.ctx))
}

func (r *rig) count(action string) (n int) {
	for _, entry := range must(r.owner.Log(r.ctx)) {
		if entry.Action == action {
			n++
		}
	}
	return n
}

func arm(name, version string, detector assay.Detector) assay.Arm {
	return must(assay.NewArm(name, version, detector, assay.ArmOptions{}))
}

// blind reads every change and flags nothing.
var blind = assay.DetectorFunc(func(ctx context.Context, w assay.Workspace) (assay.Report, error) {
	_, err := demo.Detector(ctx, w)
	return assay.Report{}, err
})

func recallBar(scope scoring.Scope, threshold string) scoring.Bar {
	return scoring.Bar{Scope: scope, Gates: []scoring.Gate{{Measure: scoring.Recall, Threshold: must(scoring.ParseRatio(threshold))}}}
}

func sourceTree(dir string, files map[string]string) string {
	for name, text := range files {
		check(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

var cleanSource = sync.OnceValue(func() string {
	return sourceTree(filepath.Join(scratch, "detector"), map[string]string{"rules.txt": "flag string-built commands\n"})
})

func admission(name string) assay.Plan {
	return assay.Plan{
		Population: name, Grade: manifest.Admission, Source: cleanSource(),
		Arms: []assay.Arm{arm("example", "1", demo.Detector)}, Bars: []scoring.Bar{recallBar(caught, "0.5")},
	}
}

// wantError fails unless err wraps target and says the given words.
func wantError(t testing.TB, err, target error, words string) {
	t.Helper()
	if err == nil || target != nil && !errors.Is(err, target) || !strings.Contains(err.Error(), words) {
		t.Fatalf("got the error %v, want %v saying %q", err, target, words)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func statuses(arm manifest.ArmResult) string {
	var all []string
	for _, decision := range arm.Decisions {
		all = append(all, fmt.Sprintf("%s=%s%v", decision.Verdict.Family, decision.Status, decision.Verdict.FailedGates))
	}
	return strings.Join(all, " ")
}

func wantEqual[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
