package acceptance_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/evaluate"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// These tests play someone who can write to the store and goes around the engine.

// forge appends an event that no rule has checked.
func (r *rig) forge(event ledger.Event) {
	event.Rules = ledger.Rules
	r.forgeAsItIs(event)
}

func (r *rig) forgeAsItIs(event ledger.Event) {
	must(r.store.Journal(ledger.Journal).Append(r.ctx, must(r.owner.Status(r.ctx)).Ledger, must(store.Put(r.ctx, r.store, event)).Link()))
}

// plant stores a result in the form that the engine would, so that only its content can give it away.
func (r *rig) plant(result manifest.Result) store.Ref[manifest.Result] {
	batch := r.store.Batch()
	ref := must(must(evaluate.Load(r.ctx, r.store, result.Registration)).Add(batch, result))
	check(batch.Commit(r.ctx))
	return ref
}

func (r *rig) state() *ledger.State { return must(ledger.New(r.store).Read(r.ctx)) }

func (r *rig) events() (events []ledger.Event) {
	for _, entry := range r.state().Entries {
		events = append(events, entry.Event)
	}
	return events
}

func (r *rig) lastEvent(match func(ledger.Event) bool) ledger.Event {
	events := slices.DeleteFunc(r.events(), func(e ledger.Event) bool { return !match(e) })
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
	inflated := r.plant(result.Record).Digest
	r.forge(ledger.Event{Scored: &ledger.Scored{Registration: result.Record.Registration.Digest, Result: inflated}})
	r.wantFault(t, "its observations give another result", inflated)
	r.wantFault(t, inflated.String())
}

func TestVerifyNoticesAnObservationSwappedForABetterOne(t *testing.T) {
	full(t)
	r, plan := registered(), admission("first")
	plan.Method.RequireJudgment = true
	result := r.admit(plan)
	counted := evaluate.ObservationsOf(result.Record)
	observations := counted[result.Primary().Arm]
	better := must(store.Get(r.ctx, r.store, observations[0]))
	better.Findings = append(better.Findings, scoring.Finding{Rule: "planted", Path: "a.js", Line: 1})
	observations[0] = must(store.Put(r.ctx, r.store, better))
	ref := r.plant(must(must(evaluate.Load(r.ctx, r.store, result.Record.Registration)).Result(r.ctx, counted, ledger.Basis{})))
	r.wantFault(t, "the ledger does not record it", ref.Digest)

	event := r.lastEvent(func(e ledger.Event) bool { return e.Scored != nil })
	event.Scored.Result = ref.Digest
	r.forge(event)
	r.wantFault(t, "first completed attempt", ref.Digest)
}

// cutLedger deletes the ledger's last entry.
func (r *rig) cutLedger() *rig {
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(r.files())), func(key string) bool { return !strings.Contains(key, ledger.Journal) })
	check(r.backend.Delete(r.ctx, keys[len(keys)-1]))
	return rigOn(r.backend)
}

func TestVerifyNoticesACutLedger(t *testing.T) {
	full(t)
	admitted().cutLedger().wantFault(t, "the ledger does not pass through")

	r := registered()
	head := must(r.Status(r.ctx)).Ledger
	r = r.cutLedger()
	must(r.owner.Verify(r.ctx, nil))
	wantError(t, errorOf(r.owner.Verify(r.ctx, nil, head)), store.ErrCorrupt, "")
}

func TestABundleIsVerifiedOfflineAndCannotBeSpent(t *testing.T) {
	full(t)
	r := admitted()
	result := r.result("first").Digest
	auditor := r.bundled(t, result)
	found := must(auditor.Verify(r.ctx, []digest.Digest{result}))
	wantEqual(t, "results recomputed", found.Results, 1)
	wantEqual(t, "sealed", found.SealedUnchecked, 0)
	wantEqual(t, "conclusion", statuses(must(auditor.Result(r.ctx, result)).Primary()), "command-injection=GO[]")

	r = registered()
	wantError(t, errorOf(r.bundled(t, r.population("first").Registration).Spend(r.ctx, admission("first"))), assay.ErrRefused, "is a copy")
}
