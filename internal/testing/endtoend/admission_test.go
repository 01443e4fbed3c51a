package endtoend_test

import (
	"path/filepath"
	"strings"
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
	"github.com/assaybench/assay/store/s3store"
)

// An admission needs 40 fixes. The one scope that is claimed has 4, which keeps the replay short.
const (
	heldOutOwner   = "heldout"
	admissionCases = 4 * (2 + 20)
	registration   = `population = "first"
grade = "admission"
source = "detector"

[[scope]]
family = "sql-injection"
ecosystem = "python"
recall = 0.75
point_estimate = ["recall"]

[[arm]]
` + steeredArm
)

// freezeAdmission gives a store the admission "first", ready to register.
func freezeAdmission(t *testing.T, backend store.Backend, custodian *age.X25519Identity) {
	ctx, producer, reviewer := t.Context(), demo.NewActor("producer@synthetic.invalid"), demo.NewActor("reviewer@synthetic.invalid")
	world := must(synth.Generate(ctx, scratch, synth.Plan{Owner: heldOutOwner, FixesPerRepository: 5, Scopes: []synth.ScopePlan{
		{Scope: queries, Fixes: 4, Blatant: 3},
		{Scope: scoring.Scope{Family: synth.CommandInjection, Ecosystem: scoring.JavaScript}, Fixes: 36},
	}}))
	s := must(store.Open(ctx, backend, store.Options{}))
	engine := must(assay.Open(ctx, assay.Config{
		Store: s, Parser: syntax.New(), Mirrors: population.Mirrors{Dir: world.Mirrors}, Identities: []age.Identity{custodian},
	}))
	must(engine.Source(ctx, assay.Policy{
		Name: "first", Grade: manifest.Admission, Roster: demo.Roster(producer, reviewer),
		Keyholders: []string{custodian.Recipient().String()}, Draw: manifest.DrawPolicy{Seed: "a synthetic seed for the sharded admission"},
	}, producer, world.AdvisoryDir))
	check(demo.ReviewAll(ctx, engine, "first", reviewer))
	frozen := must(engine.Freeze(ctx, "first"))
	check(engine.Approve(ctx, "first", reviewer, assay.Approval{Topic: manifest.TopicManifest, Subject: frozen.Digest}))
	check(s.Close())
}

func testShardedAdmission(t *testing.T, address string, env []string) {
	key := must(age.GenerateX25519Identity())
	newNode := func(t *testing.T, env ...string) *machine {
		m := newSteeredMachine(t, append([]string{"ASSAY_IDENTITY=custodian.key"}, env...)...)
		m.write("custodian.key", key.String()+"\n")
		m.write("registration.toml", registration)
		return m
	}
	// Synthetic cases never give a GO, so an admission whose gates are met exits 3.
	const gatesMet = 3
	alone, custodian := newNode(t), newNode(t, env...)
	freezeAdmission(t, must(store.Dir(filepath.Join(alone.dir, ".assay"))), key)
	freezeAdmission(t, must(s3store.Open(t.Context(), address)), key)
	alone.run(0, "register", "registration.toml")
	want := alone.run(gatesMet, "admit", "registration.toml", "--json").document()
	wantEqual(t, "hits on one machine", want.Scopes[0].Recall.Count, 3)

	replay := []string{"replay", "registration.toml", "--workers", "1", "--json"}
	custodian.run(0, "register", "registration.toml")
	wantWords(t, custodian.run(2, shard(0, replay)...).document().Error, "has not been spent")
	custodian.run(0, "admit", "--spend-only", "registration.toml")

	// None of these may use up an attempt, or name a held-out repository.
	faulty := newNode(t, env...)
	refused := func(status int, words string, flags ...string) {
		t.Helper()
		p := faulty.run(status, append(shard(0, replay), flags...)...)
		wantWords(t, p.document().Error, words)
		if said := p.stdout.String() + p.stderr.String(); strings.Contains(said, heldOutOwner) {
			t.Errorf("a held-out repository is named: %s", said)
		}
	}
	refused(2, "pass the age key", "--identity=")
	refused(4, "not at hand", "--mirrors", t.TempDir())
	faulty.steer("broken", "")
	refused(4, "failed its probe")
	faulty.write("detector/detector.sh", "exit 0\n")
	refused(2, "regist")

	calls := replayThroughDisaster(t, env, replay, admissionCases, newNode)
	wantEqual(t, "runs of the detector, with one lost in each shard", calls, admissionCases+shards)

	got := custodian.run(gatesMet, "admit", "--resume", "registration.toml", "--json").document()
	wantEqual(t, "result", got.Result, want.Result)
	wantEqual(t, "completed, failed and retried", [3]int{got.Completed, got.Failed, len(got.Retried)}, [3]int{admissionCases, 0, shards})
	wantEqual(t, "result from replay", custodian.run(gatesMet, replay...).document().Result, want.Result)
	wantEqual(t, "runs of the detector by the custodian", custodian.calls(), 0)
	newMachine(t, env...).verify(got.Result)
}
