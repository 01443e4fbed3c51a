package acceptance_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"
	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// These tests take up stores that commit 0f87b06 wrote, under rules 1. See testdata/rules1.

// resultAtRelease is what 0f87b06 itself got on finishing the store that it left half-way.
const resultAtRelease digest.Digest = "blake3:91d30b77e1dfc2e88352611ec3d86202c663e8a0f21d356b0f0de4e3d9cc09f6"

// underRules1 opens the base store with what some stories added to it.
func underRules1(t *testing.T, stories ...string) *rig {
	full(t)
	backend, mirrors := homed{store.Memory(), "home"}, t.TempDir()
	var identities []age.Identity
	for _, story := range append([]string{"base"}, stories...) {
		archive := must(zip.OpenReader(filepath.Join("testdata", "rules1", story+".zip")))
		for _, file := range archive.File {
			data := must(fs.ReadFile(archive, file.Name))
			switch folder, name, _ := strings.Cut(file.Name, "/"); folder {
			case "store":
				check(backend.Create(t.Context(), name, data))
			case "mirrors":
				bundle := filepath.Join(sourceTree(t.TempDir(), map[string]string{"bundle": string(data)}), "bundle")
				check(exec.Command("git", "clone", "--quiet", "--mirror", bundle, filepath.Join(mirrors, "heldout", name+".git")).Run())
			default:
				identities = must(age.ParseIdentities(bytes.NewReader(data)))
			}
		}
		check(archive.Close())
	}
	r := rigOn(backend)
	r.Engine = must(assay.Open(r.ctx, assay.Config{Store: r.store, Parser: syntax.New(), Mirrors: population.Mirrors{Dir: mirrors}, Identities: identities}))
	return r
}

var flagsExec = assay.DetectorFunc(func(_ context.Context, w assay.Workspace) (report assay.Report, err error) {
	for _, path := range w.Changed {
		for i, line := range bytes.Split(must(fs.ReadFile(w.Head, path)), []byte("\n")) {
			if bytes.Contains(line, []byte("exec")) {
				report.Findings = append(report.Findings, scoring.Finding{Rule: "exec", Path: path, Line: i + 1, CWEs: []scoring.CWE{78}})
			}
		}
	}
	return report, nil
})

func planUnderRules1() assay.Plan {
	plan := admission("first")
	plan.Arms, plan.Method.RequireJudgment = []assay.Arm{arm("example", "1", flagsExec)}, true
	return plan
}

func (r *rig) resume(plan assay.Plan) *assay.Result {
	run := must(r.Resume(r.ctx, plan))
	check(run.Replay(r.ctx, assay.Shard{}))
	return must(run.Close(r.ctx))
}

func TestAnAdmissionLeftHalfWayUnderRules1Finishes(t *testing.T) {
	r, plan := underRules1(t, "halfway"), planUnderRules1()
	plan.Method.Vocabulary.Families = map[scoring.Family][]scoring.CWE{caught.Family: {20, 78}}
	wantError(t, errorOf(r.Resume(r.ctx, plan)), assay.ErrRefused, "the method changed")
	plan.Method.Vocabulary = scoring.DefaultVocabulary() // as in a plan read from a file
	result := r.resume(plan)
	wantEqual(t, "result", result.Digest, resultAtRelease)

	r.judgeHits(result, scoring.Confirm)
	must(r.Rescore(r.ctx, result.Digest))
	r.approve("first", manifest.TopicRelease)
	wantEqual(t, "eligible scopes", len(r.result("first").Standing.Eligibility), 1)
	r.wantCaveats(t, nil)
}

func TestARegistrationUnderRules1CanBeSpent(t *testing.T) {
	r := underRules1(t)
	must(r.Register(r.ctx, planUnderRules1(), false))
	wantEqual(t, "result", must(r.Admit(r.ctx, planUnderRules1())).Digest, resultAtRelease)
}

func TestAPopulationBegunUnderRules1StaysUndone(t *testing.T) {
	r, plan := underRules1(t), planUnderRules1()
	plan.Presentation = manifest.Fresh
	if _, err := r.Register(r.ctx, plan, true); err == nil || !strings.Contains(err.Error(), "only be presented undone") {
		t.Errorf("asking for fresh: %v", err)
	}
	plan.Presentation = ""
	pinned := must(r.Register(r.ctx, plan, true)).Registration
	wantEqual(t, "presentation", must(store.Get(r.ctx, r.store, store.Ref[manifest.Registration]{Digest: pinned})).Presentation, manifest.Undone)
}

func TestRules1StartNothingNew(t *testing.T) {
	r := underRules1(t)
	old := r.last("registered")
	must(r.Register(r.ctx, planUnderRules1(), true))
	wantEqual(t, "rules of the replacement", must(r.Admit(r.ctx, planUnderRules1())).Registration.Rules, ledger.Rules)
	r.wantCaveats(t, nil)

	r = underRules1(t)
	old.Registered.Replaces = old.Registered.Registration
	r.forge(old)
	r.wantFault(t, "a new registration is made under rules 2")
}

func TestVerifyFailsOnForgeriesUnderRules1(t *testing.T) {
	underRules1(t, "halfway", "closed", "forged-judgments").wantFault(t, "exactly the signed judgments")
	r := underRules1(t, "halfway", "closed", "forged-topic")
	r.wantFault(t, "passes off a signature as a push review of first")
	r.wantFault(t, "passes off a signature", resultAtRelease)

	r = underRules1(t, "halfway", "closed", "seeds-and-strangers")
	drop := r.last("reviewed")
	drop.Reviewed.Collection = "first"
	r.forgeAsItIs(drop)
	r.wantFault(t, "passes off a signature as a push review of first")
	r.bundled(t, resultAtRelease).wantFault(t, "passes off a signature as a push review of first", resultAtRelease)

	// Without a key, only the ledger shows that a sealed review of a fix is not one of a push, nor of another population.
	for _, topic := range []manifest.Topic{manifest.TopicPush, manifest.TopicFix} {
		r = underRules1(t)
		fixes := r.lastEvent(func(e ledger.Event) bool {
			return e.Reviewed != nil && e.Reviewed.Statements[0].Topic == manifest.TopicFix
		})
		twin, disclosure := r.events()[0], r.lastEvent(func(e ledger.Event) bool {
			return e.Reviewed != nil && e.Reviewed.Statements[0].Topic == manifest.TopicDisclosure
		})
		twin.Opened.Name, twin.Opened.SeedMark, disclosure.Reviewed.Collection, fixes.Reviewed.Collection = "twin", "", "twin", "twin"
		fixes.Reviewed.Statements = fixes.Reviewed.Statements[:1]
		fixes.Reviewed.Statements[0].Topic = topic
		for _, event := range []ledger.Event{twin, disclosure, fixes} {
			r.forgeAsItIs(event)
		}
		wantError(t, errorOf(r.owner.Verify(r.ctx, nil)), store.ErrCorrupt, "passes off a signature")
	}
}

// A bundle of 0f87b06 left out the reviews that came after a freeze, and so does a store that was made from one.
func TestAStoreThatLacksALaterReviewUnderRules1StillBundles(t *testing.T) {
	drop := underRules1(t, "halfway", "closed", "seeds-and-strangers").last("reviewed")
	drop.Reviewed.Collection = "first"
	r := underRules1(t, "halfway", "closed")
	r.forgeAsItIs(drop)
	must(r.bundled(t, resultAtRelease).Verify(r.ctx, []digest.Digest{resultAtRelease}))
}

// bundled returns what an auditor has of one digest.
func (r *rig) bundled(t *testing.T, root digest.Digest) *rig {
	path := filepath.Join(t.TempDir(), "bundle")
	file := must(os.Create(path))
	check(errors.Join(r.owner.Bundle(r.ctx, file, root), file.Close()))
	auditor, _ := openBundle(t, path)
	return auditor
}

func openBundle(t *testing.T, path string) (*rig, digest.Digest) {
	bundle, roots, err := store.OpenBundle(t.Context(), path)
	check(err)
	t.Cleanup(func() { check(bundle.Close()) })
	r := &rig{ctx: t.Context(), store: bundle}
	r.owner, r.Engine = r.engine(0), r.engine(0, custodian)
	return r, roots[0].Digest
}

// In this bundle, a second call reached the ledger while 0f87b06 was scoring the first.
func TestAResultThatLostARaceUnderRules1StillVerifies(t *testing.T) {
	r, result := openBundle(t, filepath.Join("testdata", "rules1", "judged-while-scoring.bundle"))
	r.wantCaveats(t, []digest.Digest{result}, "OUTDATED")
}

func TestLapsesUnderRules1AreCaveats(t *testing.T) {
	underRules1(t, "halfway", "closed").wantCaveats(t, nil)

	r := underRules1(t, "halfway", "closed", "outdated")
	r.wantCaveats(t, nil, "OUTDATED")
	wantEqual(t, "eligible scopes", len(r.result("first").Standing.Eligibility), 0)

	r = underRules1(t, "halfway", "retired-mid-run")
	r.wantCaveats(t, nil, "UNSEALED", "NO RESULT")
	wantEqual(t, "the result that was suppressed", r.resume(planUnderRules1()).Digest, resultAtRelease)
	r.wantCaveats(t, nil)

	r = underRules1(t, "halfway", "closed", "seeds-and-strangers")
	r.wantCaveats(t, nil, "SEED EXPOSED", "OUTSIDE INFLUENCE")
	r.wantCaveats(t, []digest.Digest{resultAtRelease}, "UNREVIEWED", "UNSIGNED", "UNWITNESSED")
	wantError(t, errorOf(r.engine(0, custodian).Source(r.ctx, policy("drafted"), producer, smallWorld().AdvisoryDir)), assay.ErrRefused, "already stored in the clear")
}
