package acceptance_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"filippo.io/age"
	"github.com/opencontainers/go-digest"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/internal/custody"
	"github.com/assaybench/assay/internal/demo"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

var detectorOwner = demo.NewActor("owner@example.test")

// as returns the rig with an engine that signs as someone.
func (r *rig) as(author demo.Actor) *rig {
	signing := *r
	signing.Engine = must(assay.Open(r.ctx, assay.Config{
		Store: r.store, Parser: syntax.New(), Mirrors: population.Mirrors{Dir: filepath.Join(scratch, "mirrors")},
		Identities: []age.Identity{custodian}, Key: func() (ssh.Signer, error) { return author, nil },
	}))
	return &signing
}

func owned(name string) assay.Policy {
	p := policy(name)
	p.Parties.Owners = demo.Roster(detectorOwner)
	return p
}

func fileOf(t *testing.T, content *bytes.Buffer) string {
	path := filepath.Join(t.TempDir(), "file")
	check(os.WriteFile(path, content.Bytes(), 0o600))
	return path
}

// away returns a reviewer's working copy of a packet.
func (r *rig) away(t *testing.T, name string) *rig {
	var packet bytes.Buffer
	check(r.owner.Packet(r.ctx, &packet, name))
	away := &rig{ctx: r.ctx, store: must(assay.OpenPacket(r.ctx, fileOf(t, &packet), custodian))}
	t.Cleanup(func() { check(away.store.Close()) })
	away.Engine, away.owner = away.engine(0, custodian), away.engine(0)
	return away
}

func (r *rig) sent(t *testing.T, name string, by demo.Actor) string {
	var reviews bytes.Buffer
	must(r.Send(r.ctx, &reviews, name, by.PublicKey()))
	return fileOf(t, &reviews)
}

func TestThePersonsLatestReviewStandsInWhateverOrderTheFilesCome(t *testing.T) {
	r := sourced()
	var files []string
	for _, reachable := range []manifest.Answer{manifest.Yes, manifest.Unsure, manifest.No} {
		away := r.away(t, "small")
		desk, dossiers := away.desk("small")
		verdict := demo.Confirm(dossiers[0])
		verdict.Reachable = reachable
		check(desk.Review(r.ctx, reviewer, verdict))
		files = append(files, away.sent(t, "small", reviewer))
	}
	for _, order := range [][]int{{0, 1, 2}, {2, 1, 0}, {1, 2, 0, 1}, {0, 2, 1}} {
		home := r.clone()
		for _, i := range order {
			wantEqual(t, "refusals", len(must(home.Receive(r.ctx, files[i])).Refused), 0)
		}
		_, dossiers := home.desk("small")
		wantEqual(t, "the answer that stands", dossiers[0].Reviews[0].Fix.Reachable, manifest.No)
		must(home.Verify(r.ctx, nil))
	}
}

func TestAReviewSignedInACopyReachesAStoreThatHasMovedOn(t *testing.T) {
	r := sourced()
	copied := r.copyTo(store.Memory(), "elsewhere")
	desk, dossiers := copied.desk("small")
	check(desk.Review(r.ctx, reviewer, demo.Confirm(dossiers[0]), demo.Confirm(dossiers[1])))
	kept := slices.DeleteFunc(advisoriesOf(smallWorld()), func(path string) bool { return strings.Contains(path, dossiers[0].Candidate.ID) })
	must(r.Source(r.ctx, policy("small"), producer, kept...))

	file := copied.sent(t, "small", reviewer)
	wantError(t, errorOf(r.owner.Receive(r.ctx, file)), store.ErrSealed, "--identity")
	received := must(r.Receive(r.ctx, file))
	wantEqual(t, "taken", received.Taken[manifest.TopicFix], 1)
	wantEqual(t, "refused", strings.Join(received.Refused, "|"), "a fix statement: refused: its candidate has changed or gone since the packet was made; send the reviewer a new one")
	wantEqual(t, "positives", must(r.Freeze(r.ctx, "small")).Manifest.Counts.Positives, 1)
	wantError(t, errorOf(developed().Receive(r.ctx, file)), assay.ErrRefused, "a population that this store does not have")
}

func TestAReviewThatTheDeskCouldNotHaveMadeIsNotTakenIn(t *testing.T) {
	r := sourced()
	away := r.away(t, "small")
	_, dossiers := away.desk("small")
	k := custody.Custodian{Ledger: ledger.New(away.store)}
	vault := must(k.Open(r.ctx, away.state().Collections["small"], []age.Identity{custodian}, "review"))
	fix := manifest.FixReview{
		ParentHasDefect: manifest.Yes, FixRemovesIt: manifest.Yes, Reachable: manifest.Yes, EntryPoint: "main",
		Labels: []scoring.Label{{Scope: caught, Sites: []scoring.Site{{Path: "elsewhere.js", Function: "f", StartLine: 1, EndLine: 9999}}}},
	}
	check(k.ReviewCases(r.ctx, vault, reviewer, []manifest.Review{{Topic: manifest.TopicFix, Subject: dossiers[0].Digest, Fix: &fix}}))
	wantEqual(t, "refusals", len(must(r.Receive(r.ctx, away.sent(t, "small", reviewer))).Refused), 1)
	wantEqual(t, "reviews", r.population("small").Reviews, 0)
}

func TestAPushDroppedInAPacketRetiresTheBaselineEvenAfterTheRelease(t *testing.T) {
	full(t)
	r := registered()
	away := r.away(t, "first")
	desk, _ := away.desk("first")
	check(desk.Drop(r.ctx, reviewer, must(desk.Draw(r.ctx)).Ordinary[0], "it adds an injection"))
	must(r.Admit(r.ctx, admission("first")))
	wantEqual(t, "taken", must(r.Receive(r.ctx, away.sent(t, "first", reviewer))).Taken[manifest.TopicPush], 1)
	wantEqual(t, "retired", r.result("first").Standing.Retired, ledger.DefectFound)
	must(r.state().Collections["first"].Count(r.ctx, r.store, r.state().Collections["first"].Statements)) // it needs no key
	must(r.owner.Verify(r.ctx, nil))
}

func TestJudgmentsAndARetirementComeBackFromAPacket(t *testing.T) {
	r := developed()
	result := must(r.Measure(r.ctx, measure("dev")))
	away := r.away(t, "dev")
	theirs := must(away.Result(r.ctx, result.Digest))
	finding := must(away.Findings(r.ctx, theirs))[0]
	for _, call := range []scoring.Call{scoring.Confirm, scoring.Overturn} {
		check(away.Judge(r.ctx, theirs, "example", reviewer, finding.Judgment(call), ""))
	}
	check(away.Retire(r.ctx, result.Record.Registration.Digest, reviewer, "it flags the wrong call"))
	wantEqual(t, "refusals", len(must(r.Receive(r.ctx, away.sent(t, "dev", reviewer))).Refused), 0)
	rescored := must(r.Rescore(r.ctx, result.Digest))
	wantEqual(t, "hits", rescored.Scopes()[0].Recall.Count, result.Scopes()[0].Recall.Count-1)
	wantEqual(t, "retired", rescored.Standing.Retired, "it flags the wrong call")
	must(r.Verify(r.ctx, nil))
}

func TestOnlyAListedOwnerSignsTermsAndOnlyForOneAdmission(t *testing.T) {
	r := empty()
	must(r.Source(r.ctx, owned("small"), producer, smallWorld().AdvisoryDir))
	invitation := must(r.owner.Invite(r.ctx, "small"))
	var signed bytes.Buffer
	wantError(t, errorOf(invitation.Sign(r.ctx, &signed, admission("small"), reviewer)), assay.ErrRefused, "does not list the key")
	wantError(t, errorOf(invitation.Sign(r.ctx, &signed, admission("other"), detectorOwner)), assay.ErrRefused, `population = "small"`)

	edited := invitation
	edited.Owners = demo.Roster(outsider)
	must(edited.Sign(r.ctx, &signed, admission("small"), outsider))
	received := must(r.Receive(r.ctx, fileOf(t, &signed)))
	if len(received.Taken) > 0 || !strings.Contains(received.Refused[0], "among its owners") {
		t.Errorf("a stranger's terms gave %+v", received)
	}
}

func TestWithoutAKeyNobodyCanTryAGuessAgainstAnAdmissionWithOwners(t *testing.T) {
	r := empty()
	must(r.Source(r.ctx, owned("small"), producer, smallWorld().AdvisoryDir))
	for _, guess := range []manifest.RepositoryID{smallWorld().Repositories[0], host + "/never/sourced"} {
		more := census.Of(census.Tuning, "", manifest.Repository{ID: guess})
		wantError(t, r.owner.Reserve(r.ctx, more), assay.ErrRefused, "has this step signed by someone on its roster")
		wantError(t, r.as(detectorOwner).Reserve(r.ctx, more), assay.ErrRefused, "is not on the roster")
	}
	wantEqual(t, "the census is empty", must(r.Census(r.ctx)).IsEmpty(), true)
}

func TestAnAuthorsSignatureIsGoodForOneEventInOnePlace(t *testing.T) {
	r := empty()
	r.review(owned("small"), smallWorld())
	before := r.clone()
	must(r.as(producer).Freeze(r.ctx, "small"))
	for words, alter := range map[string]func(*ledger.Event){
		"signed by producer@example.test": func(e *ledger.Event) { e.Author = nil },
		"signed another event":            func(e *ledger.Event) { e.Frozen.Counts.Positives++ },
		"another place in the ledger":     func(*ledger.Event) {},
	} {
		event, forged := r.last("frozen"), before.clone()
		alter(&event)
		forged.forge(event)
		forged.wantFault(t, words)
	}
}

func TestALedgerCannotClaimAnOwnersSignatureThatItLacks(t *testing.T) {
	full(t)
	r := registered()
	event := r.last("registered")
	registration := must(store.Get(r.ctx, r.store, store.Ref[manifest.Registration]{Digest: event.Registered.Registration}))
	event.Registered.Terms = must(store.RefOf(r.store, ledger.TermsOf(registration))).Digest
	r = r.cutLedger()
	r.forge(event)
	r.wantFault(t, "nobody can have signed its terms")
}

func TestOwnersCannotBeNamedUnderRules1(t *testing.T) {
	r := empty()
	must(r.Source(r.ctx, owned("small"), producer, smallWorld().AdvisoryDir))
	event, forged := r.last("opened"), empty()
	event.Rules = 0
	forged.forgeAsItIs(event)
	forged.wantFault(t, "under rules 1 has no owners")
}

func TestOnlySomeoneOnTheRosterCanLowerABar(t *testing.T) {
	full(t)
	r, plan := registered(), admission("first")
	replace := func(by *rig, bars ...scoring.Bar) error {
		plan.Bars = bars
		return errorOf(by.Register(r.ctx, plan, true))
	}
	unreviewed := frozen()
	check(replace(unreviewed, recallBar(caught, "0.5")))
	check(replace(unreviewed, recallBar(caught, "0.01")))

	byPoint, otherGate := recallBar(caught, "0.5"), recallBar(caught, "0.5")
	byPoint.Gates[0].PointEstimate, otherGate.Gates[0].Measure = true, scoring.Precision
	check(replace(r, recallBar(bulk, "0.6")))
	check(replace(r, recallBar(bulk, "0.7")))
	for _, eased := range []scoring.Bar{recallBar(bulk, "0.6"), recallBar(caught, "0.01"), byPoint, otherGate} {
		wantError(t, replace(r, eased), assay.ErrRefused, "lowers a bar")
		wantError(t, replace(r.as(outsider), eased), assay.ErrRefused, "lowers a bar")
	}
	check(replace(r.as(producer), recallBar(caught, "0.01")))
	log := must(r.Log(r.ctx))
	wantEqual(t, "its author", log[len(log)-1].Authors[0].Principal, producer.Principal)
}

func TestAResultSaysWhatWasUnsignedOrUnwitnessed(t *testing.T) {
	full(t)
	r := spent()
	check(must(r.Resume(r.ctx, admission("first"))).Replay(r.ctx, assay.Shard{Index: 0, Count: 2}))
	run := must(r.as(second).Resume(r.ctx, admission("first")))
	check(run.Replay(r.ctx, assay.Shard{}))
	result := must(run.Close(r.ctx))
	wantEqual(t, "caveats", strings.Join(result.Standing.Caveats, "\n"), `UNSIGNED: nobody signed the freeze; the registration; the spend; 54 of the 108 observations; the terms, as the detector's owner.
UNWITNESSED: the policy names no witness, so nothing shows that a cut or restored ledger was not spent again.`)
	audited := must(r.owner.Verify(r.ctx, []digest.Digest{result.Digest})).Caveats()
	for _, caveat := range result.Standing.Caveats {
		wantEqual(t, "the audit says "+caveat, slices.Contains(audited, caveat), true)
	}
}

func TestStatusDoesNotAdviseAStepThatCannotWork(t *testing.T) {
	full(t)
	next := func(engine *assay.Engine) string {
		status := must(engine.Status(t.Context())).Populations[0]
		return status.Stage + ": " + strings.Join(strings.Fields(status.Next)[:3], " ")
	}
	r := registered()
	check(r.Reserve(r.ctx, census.Of(census.Tuning, "", manifest.Repository{ID: host + "/never/sourced"})))
	wantEqual(t, "with a key", next(r.Engine), "registered: assay admit FILE")
	wantEqual(t, "without one", next(r.owner), "registered: assay status --identity")
	check(r.Reserve(r.ctx, census.Of(census.Tuning, "", manifest.Repository{ID: fullWorld().Repositories[0]})))
	wantEqual(t, "disqualified, with a key", next(r.Engine), "disqualified: assay population freeze")
	wantEqual(t, "disqualified, without one", next(r.owner), "registered: assay status --identity")

	restored := spent().copyTo(store.Memory(), "another disk")
	if advice := restored.population("first").Next; strings.Contains(advice, "--resume") || !strings.Contains(advice, "assay custody demote first") {
		t.Errorf("a restored store is told to %s", advice)
	}
	check(restored.Demote(r.ctx, "first", "the original is lost"))
	wantEqual(t, "its result is current", restored.result("first").Standing.Current(), false)
}

func TestKeyCommentsStayOutOfTheLedger(t *testing.T) {
	r, p := empty(), development("dev")
	bare := p.Roster
	p.Roster = "# our team\n" + strings.ReplaceAll(bare, "\n", " me@my-laptop\r\n")
	must(r.Source(r.ctx, p, producer, smallWorld().AdvisoryDir))
	wantEqual(t, "the roster on record", r.last("opened").Opened.Review.Roster, bare)
}
