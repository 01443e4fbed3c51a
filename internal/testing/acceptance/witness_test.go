package acceptance_test

import (
	"context"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/demo"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

func TestWitnessesKeepALedgerToOneHistory(t *testing.T) {
	full(t)
	p, witnesses := policy("first"), []*testenv.Witness{}
	p.Parties = manifest.Parties{Origin: "example.test/assay", Quorum: 2}
	for _, name := range []string{"a", "b", "c"} {
		w := testenv.NewWitness(t, name+".example.test")
		witnesses, p.Parties.Witnesses = append(witnesses, w), append(p.Parties.Witnesses, manifest.Witness{Key: w.Key, URL: w.URL})
	}
	r, plan := empty().as(producer), admission("first")
	// interrupt runs once, in the probe: after the witnesses were consulted, and before the spend.
	var interrupt func()
	plan.Arms[0] = arm("example", "1", assay.DetectorFunc(func(ctx context.Context, w assay.Workspace) (assay.Report, error) {
		if now := interrupt; now != nil {
			interrupt = nil
			now()
		}
		return demo.Detector(ctx, w)
	}))
	r.review(p, fullWorld())
	must(r.Freeze(r.ctx, "first"))
	r.approve("first", manifest.TopicManifest)
	must(r.Register(r.ctx, plan, false))
	backup := func() *rig { return r.copyTo(store.Memory(), "another disk").as(producer) }
	unspent, forked := r.clone().as(producer), backup()

	wantError(t, errorOf(r.Spend(r.ctx, plan)), assay.ErrRefused, "Ask its operator to add the log")
	for _, w := range witnesses {
		w.AddLog(p.Parties.Origin, must(ledger.NewLog(p.Parties, r.state().Collections["first"].Review.Producer)).Key)
	}
	wantError(t, errorOf(r.as(reviewer).Spend(r.ctx, plan)), assay.ErrRefused, "the producer of first")
	wantEqual(t, "spends", r.count("spent"), 0)

	// Two copies both pass the check and record a spend, while the witnesses go down.
	stopTwo := func() { witnesses[0].Stop(); witnesses[1].Stop() }
	interrupt = stopTwo
	wantError(t, errorOf(forked.Spend(r.ctx, plan)), assay.ErrInstrument, "no case has run")
	witnesses[0].Start()
	witnesses[1].Start()
	// The third has now seen the fork, and is outvoted from here on.
	interrupt = stopTwo
	wantError(t, errorOf(r.Spend(r.ctx, plan)), nil, "no case has run")
	wantError(t, errorOf(r.as(second).Resume(r.ctx, plan)), assay.ErrRefused, "the producer of first")
	witnesses[0].Start()
	witnesses[1].Start()
	must(r.Resume(r.ctx, plan))
	wantError(t, errorOf(forked.Resume(r.ctx, plan)), assay.ErrRefused, "another history")
	wantError(t, errorOf(unspent.Spend(r.ctx, plan)), assay.ErrRefused, "another history")
	// A ledger that has grown past the witnesses' size is no better off.
	for range 10 {
		unspent.desk("first")
	}
	wantError(t, errorOf(unspent.Spend(r.ctx, plan)), assay.ErrRefused, "another history")
	wantEqual(t, "spends in the restored store", unspent.count("spent"), 0)

	borrowed := forked.clone()
	borrowed.forge(r.last("witnessed"))
	borrowed.wantFault(t, "another ledger")
	short, event := backup(), r.last("witnessed")
	lines := strings.SplitAfter(event.Witnessed.Checkpoint, "\n")
	event.Witnessed.Checkpoint = strings.Join(lines[:len(lines)-2], "") + lines[len(lines)-3]
	short.forge(event)
	short.wantFault(t, "1 of the 2 cosignatures")

	// Two copies of the cosigned spend finish while the witnesses are down. Only one result can be approved.
	restored := backup()
	stopTwo()
	witnesses[2].Stop()
	for _, copied := range []*rig{restored, r} {
		run := must(copied.Resume(r.ctx, plan))
		check(run.Replay(r.ctx, assay.Shard{}))
		result := must(run.Close(r.ctx))
		wantEqual(t, "last caveat", result.Standing.Caveats[len(result.Standing.Caveats)-1][:40], "UNWITNESSED: this ledger holds no cosign")
		wantError(t, copied.Approve(r.ctx, "first", reviewer, assay.Approval{Topic: manifest.TopicRelease, Subject: result.Standing.Release}), assay.ErrRefused, "assay custody witness first")
	}
	wantError(t, errorOf(restored.Witness(r.ctx, "first")), assay.ErrInstrument, "too few witnesses")
	witnesses[0].Start()
	witnesses[1].Start()
	must(restored.Witness(r.ctx, "first"))
	wantError(t, errorOf(r.Witness(r.ctx, "first")), assay.ErrRefused, "another history")
	restored.approve("first", manifest.TopicRelease)
	caveats := must(restored.owner.Verify(r.ctx, []digest.Digest{restored.result("first").Digest})).Caveats()
	wantEqual(t, "caveats", strings.Join(caveats, "\n"), "UNSIGNED: nobody signed the terms, as the detector's owner.")
}

func TestAPolicyWhoseWitnessesCouldNotDoTheirJobIsRefused(t *testing.T) {
	const key = "w.example.test+ae0ae0ae+BAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
	one := manifest.Witness{Key: key, URL: "http://127.0.0.1:1"}
	other := manifest.Witness{Key: "other." + key, URL: one.URL}
	for words, parties := range map[string]manifest.Parties{
		"cannot be the ledger's origin": {Origin: "two words", Witnesses: []manifest.Witness{one}},
		"is not a verifier key":         {Origin: "o", Witnesses: []manifest.Witness{{Key: "ssh-ed25519 AAAA", URL: one.URL}}},
		"is used twice":                 {Origin: "o", Witnesses: []manifest.Witness{one, one}},
		"more than half":                {Origin: "o", Witnesses: []manifest.Witness{one, other}, Quorum: 1},
	} {
		r, p := empty(), policy("small")
		p.Parties = parties
		wantError(t, errorOf(r.Source(r.ctx, p, producer, smallWorld().AdvisoryDir)), assay.ErrRefused, words)
		wantEqual(t, "events", len(r.events()), 0)
	}
}
