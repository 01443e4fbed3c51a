package acceptance_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/custody"
	"github.com/assaybench/assay/internal/demo"
	"github.com/assaybench/assay/internal/evaluate"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

func TestTheLatestJudgmentsDecide(t *testing.T) {
	full(t)
	r := awaitingJudgment()
	first := r.result("first")
	var confirmed *assay.Result
	for _, step := range []struct {
		call scoring.Call
		want manifest.Status
	}{{scoring.Overturn, manifest.NoGo}, {scoring.Confirm, manifest.Go}, {scoring.Overturn, manifest.NoGo}} {
		r.judgeHits(first, step.call)
		wantEqual(t, "current before the rescore", r.result("first").Standing.Current(), false)
		approval := assay.Approval{Topic: manifest.TopicRelease, Subject: r.population("first").Release}
		wantError(t, r.Approve(r.ctx, "first", reviewer, approval), assay.ErrRefused, "rescore")
		rescored := must(r.Rescore(r.ctx, first.Digest))
		wantEqual(t, "the population's result", r.population("first").Result, rescored.Digest)
		wantEqual(t, "after "+string(step.call), rescored.Primary().Decisions[0].Status, step.want)
		if step.call == scoring.Confirm {
			confirmed = rescored
		}
	}
	r.approve("first", manifest.TopicRelease)
	wantEqual(t, "the GO is current", must(r.Result(r.ctx, confirmed.Digest)).Standing.Current(), false)
	wantEqual(t, "eligible scopes", len(r.result("first").Standing.Eligibility), 0)
	wantEqual(t, "caveats", len(must(r.owner.Verify(r.ctx, nil)).Caveats()), 0)
}

func TestAJudgmentAfterTheReleaseEndsTheGoThatItContradicts(t *testing.T) {
	full(t)
	r := awaitingJudgment()
	r.judgeHits(r.result("first"), scoring.Confirm)
	result := must(r.Rescore(r.ctx, r.population("first").Result))
	r.approve("first", manifest.TopicRelease)
	wantEqual(t, "eligible scopes", len(r.result("first").Standing.Eligibility), 1)
	r.judgeHits(result, scoring.Overturn)
	wantEqual(t, "eligible scopes once overturned", len(r.result("first").Standing.Eligibility), 0)
	r.wantCaveats(t, []digest.Digest{result.Digest}, "RETIRED", "UNSIGNED", "UNWITNESSED", "OUTDATED")
}

func TestRetiringDoesNotKeepAnOverturnedGoOnTheRecord(t *testing.T) {
	full(t)
	r := awaitingJudgment()
	first := r.result("first")
	r.judgeHits(first, scoring.Confirm)
	must(r.Rescore(r.ctx, first.Digest))
	r.judgeHits(first, scoring.Overturn)
	check(r.Retire(r.ctx, first.Record.Registration.Digest, producer, "going badly"))
	wantEqual(t, "conclusion", statuses(must(r.Rescore(r.ctx, first.Digest)).Primary()), "command-injection=NO-GO[recall]")
}

func TestJudgmentsThatAnAdmissionCannotCountAreACaveat(t *testing.T) {
	full(t)
	r := admitted()
	r.judgeHits(r.result("first"), scoring.Overturn)
	r.wantCaveats(t, nil, "OUTDATED")
}

func TestAJudgmentCannotBeReplayedOverItsCorrection(t *testing.T) {
	r := developed()
	result := must(r.Measure(r.ctx, measure("dev")))
	judgment := must(r.Findings(r.ctx, result))[0].Judgment(scoring.Confirm)
	check(r.Judge(r.ctx, result, "example", reviewer, judgment, ""))
	confirmation := r.last("judged")
	check(r.Judge(r.ctx, result, "example", reviewer, judgment, ""))
	wantEqual(t, "judgments after saying the same twice", r.count("judged"), 1)
	judgment.Call = scoring.Overturn
	check(r.Judge(r.ctx, result, "example", reviewer, judgment, ""))

	elsewhere, plan := r.clone(), measure("dev")
	plan.Trial = "another baseline"
	r.forge(confirmation)
	r.wantFault(t, "does not follow the one that stands")
	confirmation.Judged.Registration = must(elsewhere.Measure(r.ctx, plan)).Record.Registration.Digest
	elsewhere.forge(confirmation)
	elsewhere.wantFault(t, "signed for another population or baseline")
}

func TestNothingAfterTheSpendKeepsItsResultOffTheRecord(t *testing.T) {
	full(t)
	plan := admission("first")
	plan.Arms = []assay.Arm{arm("example", "1", blind)}
	spent := stage(registered, func(r *rig) {
		must(r.Register(r.ctx, plan, true))
		check(must(r.Spend(r.ctx, plan)).Replay(r.ctx, assay.Shard{Index: 0, Count: 2}))
	})
	for name, giveUp := range map[string]func(r *rig) error{
		"retired": func(r *rig) error {
			return r.owner.Retire(r.ctx, r.population("first").Registration, producer, "going badly")
		},
		"withdrawn": func(r *rig) error { return r.owner.Withdraw(r.ctx, "first", reviewer, "going badly", "second") },
		"demoted":   func(r *rig) error { return r.Demote(r.ctx, "first", "going badly") },
		"a push dropped": func(r *rig) error {
			desk, _ := r.desk("first")
			return desk.Drop(r.ctx, reviewer, must(desk.Draw(r.ctx)).Ordinary[0], "going badly")
		},
	} {
		r := spent()
		run := must(r.Resume(r.ctx, plan))
		check(giveUp(r))
		check(run.Replay(r.ctx, assay.Shard{}))
		result := must(run.Close(r.ctx))
		wantEqual(t, name+": conclusion", statuses(result.Primary()), "command-injection=NO-GO[recall]")
		wantEqual(t, name+": current", result.Standing.Current(), false)
		_, reserved := must(r.Census(r.ctx)).Why(manifest.Repository{ID: fullWorld().Repositories[0]})
		wantEqual(t, name+": reserved", reserved, true)
		wantEqual(t, name+": results recomputed", must(r.owner.Verify(r.ctx, nil)).Results, 1)
	}
}

func TestARefusedResultIsNotStored(t *testing.T) {
	full(t)
	r := admitted()
	r.judgeHits(r.result("first"), scoring.Overturn)
	before := len(r.files())
	wantError(t, errorOf(r.Rescore(r.ctx, r.population("first").Result)), assay.ErrSpent, "gave the result")
	wantEqual(t, "files in the store", len(r.files()), before)
}

func TestAnAdmissionRefusesASeedThatIsInTheClear(t *testing.T) {
	secret := policy("small")
	open := development("dev")
	open.Draw.Seed = secret.Draw.Seed
	for name, expose := range map[string]func(r *rig) error{
		"a development policy": func(r *rig) error { return errorOf(r.Source(r.ctx, open, producer, advisoriesOf(smallWorld())[0])) },
		"a draft":              func(r *rig) error { return errorOf(r.Draft(r.ctx, open.Draw, advisoriesOf(smallWorld())[0])) },
	} {
		t.Run(name, func(t *testing.T) {
			r := empty()
			check(expose(r))
			wantError(t, errorOf(r.Source(r.ctx, secret, producer, smallWorld().AdvisoryDir)), assay.ErrRefused, "already stored in the clear")
			wantError(t, expose(sourced()), assay.ErrRefused, "is the secret of small")
		})
	}
}

func (r *rig) callAPushReal(key ssh.Signer) string {
	draft := must(r.owner.Try(r.ctx, arm("example", "every line", flagsEveryLine), advisoriesOf(smallWorld())...))
	alarm := draft.Scopes()[0].Pushes[0]
	judgment := scoring.Judgment{Case: alarm.ID, Role: scoring.Ordinary, Scope: caught, Finding: alarm.Findings[0].Finding.Key(), Call: scoring.Real}
	check(r.owner.Judge(r.ctx, draft, "example", key, judgment, "it builds a command"))
	return alarm.ID
}

func TestOnlyItsOwnReviewersChangeAPopulation(t *testing.T) {
	r := developed()
	before := r.population("dev").Frozen.Digest
	for _, key := range []ssh.Signer{outsider, producer, second} { // the last has filed no disclosure
		r.callAPushReal(key)
		wantEqual(t, "the freeze", must(r.Freeze(r.ctx, "dev")).Digest, before)
	}
	push := r.callAPushReal(reviewer)
	cases := must(store.Get(r.ctx, r.store, must(r.Freeze(r.ctx, "dev")).Manifest.Population))
	wantEqual(t, "still drawn", slices.ContainsFunc(cases.Ordinary, func(o manifest.Ordinary) bool { return o.ID() == push }), false)
	must(r.owner.Verify(r.ctx, nil))
}

func TestACallOnADraftLeavesAnUnrelatedAdmissionAlone(t *testing.T) {
	full(t)
	r := registered()
	before := r.population("first").Frozen.Manifest.Population
	r.callAPushReal(outsider)
	r.callAPushReal(reviewer)
	wantEqual(t, "the population", must(r.Freeze(r.ctx, "first")).Manifest.Population, before)
}

func TestADraftCannotBeMadeToRetireAReviewedPopulation(t *testing.T) {
	r := developed()
	reviewed := must(r.Measure(r.ctx, measure("dev")))
	r.callAPushReal(outsider)
	posing, judgment := r.last("registered"), *r.last("judged").Judged.Statement.Review
	posing.Registered.Registration, posing.Registered.Population = digest.FromString("posing"), reviewed.Record.Population.Digest
	r.forge(posing)
	check(custody.Custodian{Ledger: ledger.New(r.store)}.Judge(r.ctx, posing.Registered.Registration, outsider, judgment))
	wantEqual(t, "current", must(r.Result(r.ctx, reviewed.Digest)).Standing.Current(), true)

	own := development("own")
	own.Roster = demo.Roster(second, outsider)
	must(r.Source(r.ctx, own, second, advisoriesOf(smallWorld())[0]))
	check(r.Disclose(r.ctx, "own", outsider, "none"))
	posing.Registered.Registration, posing.Registered.Collection = digest.FromString("posing again"), "own"
	r.forge(posing)
	check(custody.Custodian{Ledger: ledger.New(r.store)}.Judge(r.ctx, posing.Registered.Registration, outsider, judgment))
	wantEqual(t, "current after a call in the stranger's own population", must(r.Result(r.ctx, reviewed.Digest)).Standing.Current(), true)

	posing.Registered.Registration = reviewed.Record.Registration.Digest
	r.forge(posing)
	r.wantFault(t, "on record with other facts")
}

func TestASignatureIsGoodForOneTopicAndOnePopulation(t *testing.T) {
	twins := stage(developed, func(r *rig) {
		r.review(development("twin"), smallWorld())
		must(r.Freeze(r.ctx, "twin"))
	})
	onTopic := func(r *rig, topic manifest.Topic) ledger.Signed {
		return r.lastEvent(func(e ledger.Event) bool {
			return e.Reviewed != nil && e.Reviewed.Collection == "dev" && e.Reviewed.Statements[0].Topic == topic
		}).Reviewed.Statements[0]
	}
	for words, forgery := range map[string]struct {
		from, to   manifest.Topic
		bare       bool
		population string
	}{
		"is not a push review":          {manifest.TopicDisclosure, manifest.TopicPush, true, "dev"},
		"is not the push review by":     {manifest.TopicFix, manifest.TopicPush, false, "dev"},
		"signed for another population": {manifest.TopicFix, manifest.TopicFix, false, "twin"},
	} {
		r := twins()
		signed := onTopic(r, forgery.from)
		if signed.Topic = forgery.to; forgery.bare {
			signed.Review = nil
		}
		event := ledger.Event{Reviewed: &ledger.Reviewed{Collection: forgery.population, Statements: []ledger.Signed{signed}}}
		underOldRules := r.clone()
		r.forge(event)
		r.wantFault(t, words)
		underOldRules.forgeAsItIs(event)
		underOldRules.wantFault(t, "goes back to rules 1")
	}
}

func TestLaterRulesAreNotCalledCorrupt(t *testing.T) {
	r := developed()
	r.forgeAsItIs(ledger.Event{Rules: ledger.Rules + 1, Proved: &ledger.Proved{}})
	_, err := r.Verify(r.ctx, nil)
	wantError(t, err, nil, "upgrade Assay")
	wantEqual(t, "called corrupt", errors.Is(err, store.ErrCorrupt), false)
	later := must(store.Put(r.ctx, r.store, manifest.Registration{Rules: ledger.Rules + 1, Population: developed().population("dev").Frozen.Manifest.Population}))
	wantError(t, errorOf(evaluate.Load(r.ctx, r.store, later)), nil, "upgrade Assay")
}

// wantCaveats fails unless the store verifies, with caveats of just these labels.
func (r *rig) wantCaveats(t *testing.T, roots []digest.Digest, labels ...string) {
	t.Helper()
	var got []string
	for _, caveat := range must(r.owner.Verify(r.ctx, roots)).Caveats() {
		label, _, _ := strings.Cut(caveat, ":")
		got = append(got, label)
	}
	wantEqual(t, "caveats", strings.Join(got, ", "), strings.Join(labels, ", "))
}
