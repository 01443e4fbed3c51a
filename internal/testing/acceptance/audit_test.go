package acceptance_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/custody"
	"github.com/assaybench/assay/internal/tally"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// These tests play someone who can write to the store and goes around the engine.

// forge appends an event that no rule has checked.
func (r *rig) forge(event custody.Event) {
	must(r.store.Journal(custody.Journal).Append(r.ctx, must(r.owner.Status(r.ctx)).Ledger, must(store.Put(r.ctx, r.store, event)).Link()))
}

func (r *rig) events() (events []custody.Event) {
	for _, entry := range must(custody.NewLedger(r.store).Read(r.ctx)).Entries {
		events = append(events, entry.Event)
	}
	return events
}

func (r *rig) lastEvent(match func(custody.Event) bool) custody.Event {
	events := slices.DeleteFunc(r.events(), func(e custody.Event) bool { return !match(e) })
	return events[len(events)-1]
}

func (r *rig) wantFault(t *testing.T, words string, roots ...digest.Digest) {
	t.Helper()
	wantError(t, errorOf(r.Verify(r.ctx, roots)), store.ErrCorrupt, words)
}

func TestVerifyRecomputesAResultFromItsObservations(t *testing.T) {
	r := developed()
	result := must(r.Measure(r.ctx, measure("dev")))
	wantEqual(t, "results recomputed", must(r.Verify(r.ctx, []digest.Digest{result.Digest})).Results, 1)

	result.Record.Arms[0].Scorecard.Scopes[0].Recall.Count++
	inflated := must(store.Put(r.ctx, r.store, result.Record)).Digest
	r.forge(custody.Event{Scored: &custody.Scored{Registration: result.Record.Registration.Digest, Result: inflated}})
	r.wantFault(t, "its observations give another result", inflated)
	r.wantFault(t, inflated.String())
}

func TestVerifyNoticesAnObservationSwappedForABetterOne(t *testing.T) {
	r, plan := registered(), admission("first")
	plan.Method.RequireJudgment = true
	result := r.admit(plan)
	inputs := tally.InputsOf(result.Record)
	observations := inputs.Observations[result.Primary().Arm]
	better := must(store.Get(r.ctx, r.store, observations[0]))
	better.Findings = append(better.Findings, scoring.Finding{Rule: "planted", Path: "a.js", Line: 1})
	observations[0] = must(store.Put(r.ctx, r.store, better))
	forged := must(must(tally.Load(r.ctx, r.store, result.Record.Registration)).Result(r.ctx, inputs))
	ref := must(store.Put(r.ctx, r.store, forged))
	r.wantFault(t, "the ledger does not record it", ref.Digest)

	event := r.lastEvent(func(e custody.Event) bool { return e.Scored != nil })
	event.Scored.Result = ref.Digest
	r.forge(event)
	r.wantFault(t, "first completed attempt", ref.Digest)
}

func TestVerifyNoticesALabelThatNoReviewerConfirmed(t *testing.T) {
	r := developed()
	event := r.lastEvent(func(e custody.Event) bool { return e.Frozen != nil })
	freeze := must(store.Get(r.ctx, r.store, store.Ref[manifest.Freeze]{Digest: event.Frozen.Freeze}))
	cases := must(store.Get(r.ctx, r.store, freeze.Population))
	cases.Positives[0].Labels[0].Sites[0].EndLine += 1000
	freeze.Population = must(store.Put(r.ctx, r.store, cases))
	event.Frozen.Population, event.Frozen.Freeze = freeze.Population.Digest, must(store.Put(r.ctx, r.store, freeze)).Digest
	event.Frozen.Manifest = must(store.Put(r.ctx, r.store, event.Frozen.Blind(manifest.Development))).Digest
	r.forge(event)
	r.wantFault(t, "not those its reviewers confirmed")
}

// cutLedger deletes the ledger's last entry.
func (r *rig) cutLedger() *rig {
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(r.files())), func(key string) bool { return !strings.Contains(key, custody.Journal) })
	check(r.backend.Delete(r.ctx, keys[len(keys)-1]))
	return rigOn(r.backend)
}

func TestVerifyNoticesACutLedger(t *testing.T) {
	admitted().cutLedger().wantFault(t, "")

	r := registered()
	head := must(r.Status(r.ctx)).Ledger
	r = r.cutLedger()
	must(r.owner.Verify(r.ctx, nil))
	wantError(t, errorOf(r.owner.Verify(r.ctx, nil, head)), store.ErrCorrupt, "")
}

func TestABundleIsVerifiedOfflineAndCannotBeSpent(t *testing.T) {
	open := func(r *rig, root digest.Digest) *assay.Engine {
		path := filepath.Join(t.TempDir(), "bundle")
		file := must(os.Create(path))
		check(r.owner.Bundle(r.ctx, file, root))
		check(file.Close())
		bundle, _, err := store.OpenBundle(r.ctx, path)
		check(err)
		t.Cleanup(func() { check(bundle.Close()) })
		return must(assay.Open(r.ctx, assay.Config{Store: bundle, Identities: identities()}))
	}
	r := admitted()
	result := r.result("first").Digest
	auditor := open(r, result)
	found := must(auditor.Verify(r.ctx, []digest.Digest{result}))
	wantEqual(t, "results recomputed", found.Results, 1)
	wantEqual(t, "sealed", found.SealedUnchecked, 0)
	wantEqual(t, "conclusion", statuses(must(auditor.Result(r.ctx, result)).Primary()), "command-injection=GO[]")

	r = registered()
	wantError(t, errorOf(open(r, r.population("first").Registration).Spend(r.ctx, admission("first"))), assay.ErrRefused, "is a copy")
}
