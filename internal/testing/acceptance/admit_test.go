package acceptance_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/internal/demo"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// admit registers a plan in place of the one in force, and admits it.
func (r *rig) admit(plan assay.Plan) *assay.Result {
	must(r.owner.Register(r.ctx, plan, true))
	return must(r.Admit(r.ctx, plan))
}

// wantUnspent fails unless spending is refused in these words, and leaves the population unspent.
func (r *rig) wantUnspent(t *testing.T, plan assay.Plan, target error, words string) {
	t.Helper()
	wantError(t, errorOf(r.Spend(r.ctx, plan)), target, words)
	wantEqual(t, "spends", r.count("spent"), 0)
}

func TestEachScopeAndArmGetsItsOwnConclusion(t *testing.T) {
	full(t)
	plan := admission("first")
	plan.Arms = append(plan.Arms, arm("experimental", "2", blind), arm("twin", "3", demo.Detector))
	plan.Combinations = []manifest.Combination{{Name: "agreed", Rule: scoring.AllOf, Of: []string{"example", "experimental"}}}
	plan.Bars = append(plan.Bars, recallBar(thin, "0.5"))
	r := registered()
	result := r.admit(plan)
	for i, want := range []string{
		"command-injection=GO[] path-traversal=insufficient[]",
		"command-injection=NO-GO[recall] path-traversal=insufficient[]",
		"command-injection=gates-met[] path-traversal=insufficient[]",
		"command-injection=NO-GO[recall] path-traversal=insufficient[]",
	} {
		wantEqual(t, result.Record.Arms[i].Name, statuses(result.Record.Arms[i]), want)
	}
	wantEqual(t, "scopes scored, of the three that have pairs", len(result.Scopes()), 2)
	wantEqual(t, "cases per arm", result.Record.Arms[1].Work.Completed, 110)
	wantEqual(t, "results recomputed", must(r.owner.Verify(r.ctx, nil)).Results, 1)
}

func TestAResultSaysWhatWasMeasured(t *testing.T) {
	full(t)
	r := admitted()
	result, blind := r.result("first"), r.population("first").Frozen
	registration := result.Registration
	wantEqual(t, "population", result.Record.Population, blind.Manifest.Population)
	wantEqual(t, "freeze", result.Record.Freeze, blind.Manifest.Freeze)
	wantEqual(t, "manifest", registration.Manifest.Digest, blind.Digest)
	wantEqual(t, "arm", must(store.Get(r.ctx, r.store, registration.Arms[0])).Version, "1")
	wantEqual(t, "attribution", registration.Method.Attribution, scoring.InChangedFunction)
	wantEqual(t, "vocabulary", slices.Contains(registration.Method.Vocabulary.Families[caught.Family], 78), true)
	wantEqual(t, "threshold", registration.Bars[0].Gates[0].Threshold.String(), "0.5")
	wantEqual(t, "ledger pinned", result.Receipt.Ledger.Length > 0, true)
}

func TestARegistrationCannotChangeBeforeOrAfterTheSpend(t *testing.T) {
	full(t)
	configured := must(assay.NewArm("example", "1", demo.Detector, assay.ArmOptions{Rules: map[string][]scoring.Family{"any": {"xss"}}}))
	changes := map[string]func(*assay.Plan){
		"scopes or thresholds":          func(p *assay.Plan) { p.Bars = []scoring.Bar{recallBar(caught, "0.4")} },
		`example (its version is "1.1"`: func(p *assay.Plan) { p.Arms = []assay.Arm{arm("example", "1.1", demo.Detector)} },
		"example (its table of rules":   func(p *assay.Plan) { p.Arms = []assay.Arm{configured} },
		"number of arms":                func(p *assay.Plan) { p.Arms = append(p.Arms, arm("more", "1", blind)) },
		"the method":                    func(p *assay.Plan) { p.Method.Attribution = scoring.OnChangedLine },
		"replay policy":                 func(p *assay.Plan) { p.Replay.Attempts = 50 },
		"source tree":                   func(p *assay.Plan) { p.Source = sourceTree(t.TempDir(), map[string]string{"rules.txt": "other"}) },
	}
	before, after := registered(), registered()
	must(after.Spend(after.ctx, admission("first")))
	for words, change := range changes {
		plan := admission("first")
		change(&plan)
		before.wantUnspent(t, plan, assay.ErrRefused, words)
		wantError(t, errorOf(before.Register(before.ctx, plan, false)), assay.ErrRefused, "already has the registration")
		wantError(t, errorOf(after.Resume(after.ctx, plan)), assay.ErrRefused, words)
		wantError(t, errorOf(after.Register(after.ctx, plan, true)), assay.ErrSpent, "first")
	}
}

func TestAProgramThatChangesIsNoticedAtEachRun(t *testing.T) {
	full(t)
	script := filepath.Join(t.TempDir(), "scan")
	write := func(comment string) {
		text := "#!/bin/sh\n# " + comment + "\nfind . -type f -exec cat {} + >/dev/null\n" +
			`echo '{"version":"2.1.0","runs":[{"tool":{"driver":{"name":"scan"}},"results":[]}]}'` + "\n"
		check(os.WriteFile(script, []byte(text), 0o755))
	}
	r, plan := registered(), admission("first")
	write("as registered")
	plan.Arms = []assay.Arm{must(assay.Command(script))}
	must(r.Register(r.ctx, plan, true))
	write("tuned")
	r.wantUnspent(t, plan, assay.ErrRefused, "scan (its program has other bytes) changed")
	write("as registered")
	run := must(r.Spend(r.ctx, plan))
	write("tuned after the spend")
	wantError(t, run.Replay(r.ctx, assay.Shard{}), nil, "changed")
}

func TestNothingIsSpentUntilEveryCheckPasses(t *testing.T) {
	full(t)
	t.Run("no registration", func(t *testing.T) {
		frozen().wantUnspent(t, admission("first"), assay.ErrRefused, "has no registration")
	})
	t.Run("not frozen", func(t *testing.T) {
		sourced().wantUnspent(t, admission("small"), assay.ErrRefused, "is not frozen")
	})
	t.Run("no key", func(t *testing.T) {
		r := registered()
		r.Engine = r.owner
		r.wantUnspent(t, admission("first"), store.ErrSealed, "held out")
	})
	t.Run("no mirrors", func(t *testing.T) {
		r := registered()
		r.Engine = must(assay.Open(r.ctx, assay.Config{Store: r.store, Identities: identities(), Mirrors: population.Mirrors{Dir: t.TempDir()}}))
		r.wantUnspent(t, admission("first"), assay.ErrInstrument, "not at hand")
	})
	t.Run("shallow mirrors", func(t *testing.T) {
		r, dir := registered(), t.TempDir()
		for _, id := range fullWorld().Repositories {
			path := strings.TrimPrefix(string(id), host) + ".git"
			check(exec.Command("git", "clone", "--quiet", "--bare", "--depth=1", "file://"+fullWorld().Mirrors+path, dir+path).Run())
		}
		shallow := must(assay.Open(r.ctx, assay.Config{Store: r.store, Identities: identities(), Mirrors: population.Mirrors{Dir: dir}}))
		wantError(t, errorOf(shallow.Spend(r.ctx, admission("first"))), assay.ErrInstrument, "nothing was spent")

		// Nor does a shard that has them use up any attempt.
		run := must(r.Spend(r.ctx, admission("first")))
		wantError(t, must(shallow.Resume(r.ctx, admission("first"))).Replay(r.ctx, assay.Shard{}), assay.ErrInstrument, "shallow")
		wantEqual(t, "failed cases", must(run.Status(r.ctx, assay.Shard{})).Failed, 0)
	})
	t.Run("an arm's own file names a held-out repository", func(t *testing.T) {
		r, plan := registered(), admission("first")
		rules := filepath.Join(sourceTree(t.TempDir(), map[string]string{"rules": "# from " + string(fullWorld().Repositories[0]) + "\n"}), "rules")
		plan.Arms = []assay.Arm{must(assay.Command("cat", rules))}
		must(r.Register(r.ctx, plan, true))
		r.wantUnspent(t, plan, assay.ErrRefused, "outside the source tree, names a held-out repository")
	})
	t.Run("a detector that reads nothing", func(t *testing.T) {
		r, plan := registered(), admission("first")
		plan.Arms = []assay.Arm{arm("idle", "1", assay.DetectorFunc(func(context.Context, assay.Workspace) (assay.Report, error) { return assay.Report{}, nil }))}
		must(r.Register(r.ctx, plan, true))
		r.wantUnspent(t, plan, assay.ErrInstrument, "nothing was spent")
	})
	t.Run("a review after the freeze", func(t *testing.T) {
		r := registered()
		desk, dossiers := r.desk("first")
		doubt := demo.Confirm(dossiers[0])
		doubt.Reachable = manifest.No
		check(desk.Review(r.ctx, reviewer, doubt))
		r.wantUnspent(t, admission("first"), assay.ErrRefused, "changed since its freeze")
	})
}

func TestTheBlindManifestIsReviewedBeforeTheSpend(t *testing.T) {
	full(t)
	r := frozen()
	must(r.owner.Register(r.ctx, admission("first"), false))
	r.wantUnspent(t, admission("first"), assay.ErrRefused, "needs an independent review")

	approval := assay.Approval{Topic: manifest.TopicManifest, Subject: digest.FromString("another manifest")}
	wantError(t, r.Approve(r.ctx, "first", reviewer, approval), assay.ErrRefused, "not the one that was reviewed")

	r.approve("first", manifest.TopicManifest)
	check(r.Disclose(r.ctx, "first", second, "none"))
	approval.Subject, approval.Reject = r.population("first").Frozen.Digest, true
	check(r.Approve(r.ctx, "first", second, approval))
	r.wantUnspent(t, admission("first"), assay.ErrRefused, "needs an independent review")
}

func TestFeasibilityIsProvedFromCountsAlone(t *testing.T) {
	full(t)
	r, plan := frozen(), admission("first")
	plan.Bars = []scoring.Bar{recallBar(caught, "0.9"), recallBar(bulk, "0.9")}
	outlook := must(r.owner.Outlook(r.ctx, plan))
	wantEqual(t, "35 pairs reach 0.9", outlook.Scopes[1].Feasibility.Feasible, true)
	wantEqual(t, "pairs that 4 lack", outlook.Scopes[0].Feasibility.MorePairs, 31)

	plan.Bars = plan.Bars[:1]
	wantError(t, errorOf(r.owner.Register(r.ctx, plan, false)), assay.ErrInsufficient, "no claimed scope")
	plan.Bars = nil
	wantError(t, errorOf(r.owner.Register(r.ctx, plan, false)), assay.ErrRefused, "must declare the scopes")
	wantEqual(t, "registrations", r.count("registered"), 0)
}

func TestAPlanThatCouldNotBeScoredIsRefused(t *testing.T) {
	full(t)
	r := frozen()
	pythonOnly := must(assay.NewArm("example", "1", demo.Detector, assay.ArmOptions{Ecosystems: []scoring.Ecosystem{scoring.Python}}))
	for words, change := range map[string]func(*assay.Plan){
		"has no arm":     func(p *assay.Plan) { p.Arms = nil },
		"two arms":       func(p *assay.Plan) { p.Arms = append(p.Arms, p.Arms[0]) },
		"neither an arm": func(p *assay.Plan) { p.Primary = "absent" },
		"twice":          func(p *assay.Plan) { p.Bars = append(p.Bars, p.Bars[0]) },
		"does not read":  func(p *assay.Plan) { p.Arms = []assay.Arm{pythonOnly} },
		"source tree":    func(p *assay.Plan) { p.Source = "" },
		"must be python": func(p *assay.Plan) { p.Bars[0].Ecosystem = "typescript" },
		"no finding can": func(p *assay.Plan) { p.Bars[0].Family = "command_injection" },
		"lies inside":    func(p *assay.Plan) { p.Source = scratch },
		"does not fit":   func(p *assay.Plan) { p.Grade = manifest.Draft },
		"is held out":    func(p *assay.Plan) { p.Grade = manifest.Development },
		"which is not an ": func(p *assay.Plan) {
			p.Combinations = []manifest.Combination{{Name: "c", Rule: scoring.AnyOf, Of: []string{"example", "absent"}}}
		},
	} {
		plan := admission("first")
		change(&plan)
		wantError(t, errorOf(r.owner.Register(r.ctx, plan, false)), nil, words)
	}
}

func TestTheGuardPassesOnlyWithReviewedExactExceptions(t *testing.T) {
	full(t)
	r, plan := registered(), admission("first")
	history := "We once scanned git@" + string(fullWorld().Repositories[0])[:len(host)] + ":" + string(fullWorld().Repositories[0])[len(host)+1:] + ".git\n"
	plan.Source = sourceTree(t.TempDir(), map[string]string{"docs/history.md": history})
	must(r.Register(r.ctx, plan, true))
	r.wantUnspent(t, plan, assay.ErrRefused, "names a held-out repository")
	wantEqual(t, "mentions", len(must(r.Guard(r.ctx, plan.Source, census.Exceptions{})).Mentions), 1)

	except := func(content string) {
		plan.Exceptions = filepath.Join(sourceTree(t.TempDir(), map[string]string{"list": digest.FromString(content).Encoded() + "  docs/history.md\n"}), "list")
		must(r.Register(r.ctx, plan, true))
		r.wantUnspent(t, plan, assay.ErrRefused, "exceptions need an independent review")
		r.approve("first", manifest.TopicExceptions)
	}
	except("an earlier version of the file")
	r.wantUnspent(t, plan, assay.ErrRefused, "names a held-out repository")
	except(history)
	must(r.Spend(r.ctx, plan))
}

func TestDevelopmentUseDisqualifiesThePopulationThatHeldIt(t *testing.T) {
	full(t)
	r := registered()
	must(r.owner.Draft(r.ctx, manifest.DrawPolicy{}, advisoriesOf(fullWorld())[0]))
	r.wantUnspent(t, admission("first"), assay.ErrRefused, "is disqualified")

	// Without that repository, what is left is a pilot.
	wantEqual(t, "fewer positives", must(r.Freeze(r.ctx, "first")).Manifest.Counts.Positives < 40, true)
	wantEqual(t, "registration in force", r.population("first").Registration, "")
	wantError(t, errorOf(r.Register(r.ctx, admission("first"), false)), assay.ErrInsufficient, "is a pilot")
}

func TestAPopulationIsSpentOnce(t *testing.T) {
	full(t)
	r := admitted()
	first := r.result("first")
	wantError(t, errorOf(r.Admit(r.ctx, admission("first"))), assay.ErrSpent, first.Digest.String())
	wantError(t, errorOf(r.Freeze(r.ctx, "first")), assay.ErrSpent, "first")
	wantEqual(t, "result on resuming", must(must(r.Resume(r.ctx, admission("first"))).Close(r.ctx)).Digest, first.Digest)

	again := policy("renamed")
	must(r.Source(r.ctx, again, producer, advisoriesOf(fullWorld())[0]))
	check(demo.ReviewAll(r.ctx, r.Engine, "renamed", reviewer))
	wantError(t, errorOf(r.Freeze(r.ctx, "renamed")), assay.ErrRefused, "reserved: 1")

	plan := admission("first")
	plan.Grade = manifest.Development
	result := must(r.owner.Measure(r.ctx, plan))
	wantEqual(t, "a later run", string(result.Record.Grade)+" "+statuses(result.Primary()), "development command-injection=gates-met[]")
}

func TestACopyOfTheStoreCannotSpend(t *testing.T) {
	full(t)
	r := registered()
	copied := r.copyTo(store.Memory(), "elsewhere")
	must(copied.owner.Verify(r.ctx, nil))
	copied.wantUnspent(t, admission("first"), assay.ErrRefused, "is a copy")
	plan := admission("first")
	plan.Trial = "in the copy"
	wantError(t, errorOf(copied.Register(r.ctx, plan, true)), assay.ErrRefused, "is a copy")
	wantError(t, errorOf(copied.Source(r.ctx, policy("fresh"), producer, advisoriesOf(smallWorld())...)), assay.ErrRefused, "is a copy")

	must(r.Spend(r.ctx, admission("first")))
	wantError(t, errorOf(r.copyTo(store.Memory(), "elsewhere").Resume(r.ctx, admission("first"))), assay.ErrRefused, "is a copy")
}

func TestAnAdmissionShowsNothingUntilItCloses(t *testing.T) {
	full(t)
	r := registered()
	wantError(t, errorOf(r.Resume(r.ctx, admission("first"))), assay.ErrRefused, "has not been spent")
	wantError(t, errorOf(r.Start(r.ctx, admission("first"))), assay.ErrRefused, "only through a spend")
	run := must(r.Spend(r.ctx, admission("first")))
	check(run.Replay(r.ctx, assay.Shard{Index: 0, Count: 2}))
	wantError(t, errorOf(run.Close(r.ctx)), assay.ErrInstrument, "shows no score")
	wantError(t, errorOf(store.Get(r.ctx, r.store, r.population("first").Frozen.Manifest.Population)), store.ErrSealed, "")

	check(must(r.Resume(r.ctx, admission("first"))).Replay(r.ctx, assay.Shard{Index: 1, Count: 2}))
	wantEqual(t, "result of two shards", must(run.Close(r.ctx)).Digest, admitted().result("first").Digest)
}

func TestASecondTryAtACaseNeverCounts(t *testing.T) {
	full(t)
	var lucky atomic.Bool
	moody := assay.DetectorFunc(func(ctx context.Context, w assay.Workspace) (assay.Report, error) {
		if lucky.Load() {
			return demo.Detector(ctx, w)
		}
		return blind(ctx, w)
	})
	r, plan := registered(), admission("first")
	plan.Arms = []assay.Arm{arm("moody", "1", moody)}
	must(r.Register(r.ctx, plan, true))
	check(must(r.Spend(r.ctx, plan)).Replay(r.ctx, assay.Shard{}))
	lucky.Store(true)
	run := must(r.Resume(r.ctx, plan))
	check(run.Replay(r.ctx, assay.Shard{}))
	wantEqual(t, "conclusion", statuses(must(run.Close(r.ctx)).Primary()), "command-injection=NO-GO[recall]")
}

func TestFailedCasesCountAgainstAGate(t *testing.T) {
	full(t)
	crashesOnHits := assay.DetectorFunc(func(ctx context.Context, w assay.Workspace) (assay.Report, error) {
		report, err := demo.Detector(ctx, w)
		if len(report.Findings) > 0 {
			return report, errors.New("crashed")
		}
		return report, err
	})
	plan := admission("first")
	plan.Arms = []assay.Arm{arm("fragile", "1", crashesOnHits)}
	result := registered().admit(plan)
	wantEqual(t, "conclusion", statuses(result.Primary()), "command-injection=NO-GO[recall]")
	wantEqual(t, "recall", result.Scopes()[0].Recall, scoring.Rate{Of: 4, Unknown: 4, Rolls: 1})
	wantEqual(t, "retries shown", len(result.Receipt.Efforts["fragile"].Retried), 2*len(result.Primary().Work.Failures))
}

func TestAReleaseBindsEveryCaseAndIsReviewed(t *testing.T) {
	full(t)
	r := admitted()
	result := r.result("first")
	release := must(store.Get(r.ctx, r.store, store.Ref[manifest.Release]{Digest: result.Standing.Release}))
	wantEqual(t, "result", release.Result.Digest, result.Digest)
	wantEqual(t, "manifest", release.Manifest, result.Registration.Manifest)
	roles := map[scoring.Role]int{}
	for _, released := range release.Cases {
		roles[released.Role]++
		if released.Scopes[0] == caught {
			wantEqual(t, "observed case", must(store.Get(r.ctx, r.store, released.Evidence[0])).Case, released.Case)
		}
	}
	wantEqual(t, "roles", [3]int{roles[scoring.Vulnerable], roles[scoring.Fixed], roles[scoring.Ordinary]}, [3]int{40, 40, 800})

	wantEqual(t, "eligible scopes before the review", len(result.Standing.Eligibility), 0)
	approval := assay.Approval{Topic: manifest.TopicRelease, Subject: result.Standing.Release}
	wantError(t, r.Approve(r.ctx, "first", producer, approval), assay.ErrRefused, "is the producer")
	r.approve("first", manifest.TopicRelease)
	wantEqual(t, "eligibility", slices.Equal(r.result("first").Standing.Eligibility, []manifest.Eligibility{{Scope: caught}}), true)
	wantEqual(t, "stage", r.population("first").Stage, "complete")

	approval.Reject, approval.Note = true, "a case is missing"
	check(r.Approve(r.ctx, "first", reviewer, approval))
	wantEqual(t, "standing", r.result("first").Standing.Retired, reviewer.Principal+" rejected its release: a case is missing")
	wantEqual(t, "next step", strings.Fields(r.population("first").Next)[2], "withdraw")
}

func proofOf(positive manifest.Positive, seenOnFixed bool) manifest.Proof {
	return manifest.Proof{
		Repository: positive.Repository, Commit: positive.Commit, Parent: "parent", Check: digest.FromString("check"),
		Vulnerable: []manifest.Sighting{{Ending: manifest.ExitedZero, MarkerSeen: true}},
		Fixed:      []manifest.Sighting{{Ending: manifest.ExitedZero, MarkerSeen: seenOnFixed}},
	}
}

func TestBlockingNeedsAProofForEveryFlaggedPair(t *testing.T) {
	full(t)
	r := admitted()
	r.approve("first", manifest.TopicRelease)
	pairs := slices.DeleteFunc(r.result("first").Population.Positives, func(p manifest.Positive) bool { return p.Labels[0].Scope != caught })
	for i, positive := range pairs {
		must(r.AddProof(r.ctx, proofOf(positive, i == 0)))
	}
	wantEqual(t, "may block with one pair not demonstrated", r.result("first").Standing.Eligibility[0].MayBlock, false)
	must(r.AddProof(r.ctx, proofOf(pairs[0], false)))
	wantEqual(t, "may block", r.result("first").Standing.Eligibility[0].MayBlock, true)
}

func TestAResultListsTheArmsEarlierAttempts(t *testing.T) {
	full(t)
	r := admitted()
	r.review(policy("second"), otherWorld())
	must(r.Freeze(r.ctx, "second"))
	r.approve("second", manifest.TopicManifest)
	plan := admission("second")
	plan.Arms = []assay.Arm{arm("renamed", "2", demo.Detector)}
	earlier := r.admit(plan).Record.Earlier
	if len(earlier) != 1 || earlier[0].Result != r.population("first").Result || earlier[0].Statuses[caught.String()] != manifest.Go {
		t.Errorf("earlier attempts: %+v", earlier)
	}
	wantEqual(t, "results recomputed", must(r.owner.Verify(r.ctx, nil)).Results, 2)
}

func TestOnlyARealAdmissionGivesAGo(t *testing.T) {
	bars := []scoring.Bar{recallBar(caught, "0.2")}
	arms := []assay.Arm{arm("example", "1", demo.Detector)}
	r := developed()
	draft := must(r.Draft(r.ctx, manifest.DrawPolicy{}, advisoriesOf(smallWorld())...))
	for name, refusal := range map[string]string{draft.String(): "stands only for a draft", "dev": "is not held out"} {
		plan := assay.Plan{Population: name, Arms: arms, Bars: bars}
		wantEqual(t, name, statuses(must(r.Measure(r.ctx, plan)).Primary()), "command-injection=gates-met[]")
		plan.Grade, plan.Source = manifest.Admission, cleanSource()
		wantError(t, errorOf(r.Register(r.ctx, plan, false)), assay.ErrRefused, refusal)
	}

	pilot := sourced()
	check(demo.ReviewAll(pilot.ctx, pilot.Engine, "small", reviewer))
	must(pilot.Freeze(pilot.ctx, "small"))
	wantError(t, errorOf(pilot.Register(pilot.ctx, admission("small"), false)), assay.ErrInsufficient, "4 positives of the 40")
}

func TestASyntheticAdmissionGivesNoGo(t *testing.T) {
	full(t)
	actor, p := demo.NewActor("reviewer@synthetic.invalid"), policy("first")
	p.Roster = demo.Roster(producer, reviewer, actor)
	r := empty()
	must(r.Source(r.ctx, p, producer, advisoriesOf(fullWorld())...))
	check(demo.ReviewAll(r.ctx, r.Engine, "first", actor))
	must(r.Freeze(r.ctx, "first"))
	check(r.Disclose(r.ctx, "first", reviewer, "none"))
	r.approve("first", manifest.TopicManifest)
	wantEqual(t, "conclusion", statuses(r.admit(admission("first")).Primary()), "command-injection=gates-met[]")
	r.approve("first", manifest.TopicRelease)
	wantEqual(t, "eligible scopes", len(r.result("first").Standing.Eligibility), 0)
	wantEqual(t, "the population, as exported, is synthetic", r.result("first").Population.Synthetic, true)
}

func TestAnAdmissionLeavesTheDetectorAsItWas(t *testing.T) {
	full(t)
	plan := admission("first")
	plan.Source = sourceTree(t.TempDir(), map[string]string{"rules.txt": "flag string-built commands\n", "rollout.toml": "enabled = false\n"})
	before := must(census.TreeDigest(plan.Source))
	wantEqual(t, "conclusion", statuses(registered().admit(plan).Primary()), "command-injection=GO[]")
	wantEqual(t, "source tree", must(census.TreeDigest(plan.Source)), before)
}

func TestASyntheticIdentityApprovesNothingReal(t *testing.T) {
	actor, p := demo.NewActor("reviewer@synthetic.invalid"), policy("small")
	p.Roster = demo.Roster(producer, reviewer, actor)
	r := empty()
	r.review(p, smallWorld())
	check(r.Disclose(r.ctx, "small", actor, "none"))
	approval := assay.Approval{Topic: manifest.TopicManifest, Subject: must(r.Freeze(r.ctx, "small")).Digest}
	wantError(t, r.Approve(r.ctx, "small", actor, approval), assay.ErrRefused, "is a synthetic identity")
}
