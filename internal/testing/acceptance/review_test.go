package acceptance_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/demo"
	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

func TestOnlyThreeConfirmationsMakeALabel(t *testing.T) {
	for name, tc := range map[string]struct {
		change func(*assay.FixVerdict)
		want   manifest.Reason
	}{
		"confirmed":           {func(*assay.FixVerdict) {}, ""},
		"no defect":           {func(v *assay.FixVerdict) { v.ParentHasDefect = manifest.No }, manifest.ReviewRejected},
		"not removed":         {func(v *assay.FixVerdict) { v.FixRemovesIt = manifest.No }, manifest.ReviewRejected},
		"perhaps unreachable": {func(v *assay.FixVerdict) { v.Reachable = manifest.Unsure }, manifest.ReviewRejected},
		"no ecosystem":        {func(v *assay.FixVerdict) { v.Ecosystem = "" }, manifest.NoScopeEvidence},
	} {
		t.Run(name, func(t *testing.T) {
			r := sourced()
			desk, dossiers := r.desk("small")
			verdict := demo.Confirm(dossiers[0])
			tc.change(&verdict)
			check(desk.Review(r.ctx, reviewer, verdict, demo.Confirm(dossiers[1])))
			counts := must(r.Freeze(r.ctx, "small")).Manifest.Counts
			wantEqual(t, "unreviewed candidates", counts.Excluded[manifest.NotReviewed], 2)
			if tc.want == "" {
				wantEqual(t, "positives", counts.Positives, 2)
				wantEqual(t, "ordinary pushes", counts.Ordinary[scoring.JavaScript], 40)
				return
			}
			wantEqual(t, "positives", counts.Positives, 1)
			wantEqual(t, "left out as "+string(tc.want), counts.Excluded[tc.want], 1)
		})
	}
}

func TestAnIncompleteVerdictIsRefusedWithItsBatch(t *testing.T) {
	r := sourced()
	desk, dossiers := r.desk("small")
	for words, change := range map[string]func(*assay.FixVerdict){
		"yes, no or unsure": func(v *assay.FixVerdict) { v.Reachable = "" },
		"entry point":       func(v *assay.FixVerdict) { v.EntryPoint = " " },
		"choose a family":   func(v *assay.FixVerdict) { v.Sites = nil },
		"is not a family":   func(v *assay.FixVerdict) { v.Sites = map[scoring.Family][]int{"xs": {0}} },
		"it has only":       func(v *assay.FixVerdict) { v.Sites[caught.Family] = []int{99} },
		`not "python"`:      func(v *assay.FixVerdict) { v.Ecosystem = scoring.Python },
		"no candidate has":  func(v *assay.FixVerdict) { v.Candidate = digest.FromString("other content") },
	} {
		verdict := demo.Confirm(dossiers[0])
		change(&verdict)
		wantError(t, desk.Review(r.ctx, reviewer, demo.Confirm(dossiers[1]), verdict), assay.ErrRefused, words)
	}
	wantEqual(t, "reviews on record", r.population("small").Reviews, 0)
}

func TestAModelsAdviceIsKeptAndNeverCounts(t *testing.T) {
	r := sourced()
	desk, dossiers := r.desk("small")
	for _, model := range []string{"model-a", "model-b", "model-c"} {
		check(desk.Advise(r.ctx, manifest.Advice{Candidate: store.Ref[manifest.Candidate]{Digest: dossiers[0].Digest}, Model: model, Text: "yes, yes, yes"}))
	}
	advised := must(desk.Dossiers(r.ctx))[0]
	wantEqual(t, "opinions shown", len(advised.Advice), 3)
	wantEqual(t, "its standing", advised.Exclusion.Reason, manifest.NotReviewed)
	wantError(t, errorOf(r.Freeze(r.ctx, "small")), assay.ErrRefused, "no candidate")
}

func TestNobodyReviewsTheirOwnPopulation(t *testing.T) {
	respelt := demo.NewActor("another key")
	respelt.Principal = "Producer+review@Example.Test"
	alias := producer
	alias.Principal = "alias@example.test"
	chained := demo.NewActor("yet another key")
	chained.Principal = alias.Principal

	p := policy("own")
	p.Roster = demo.Roster(producer, alias, respelt, chained, reviewer)
	r := empty()
	must(r.Source(r.ctx, p, producer, advisoriesOf(smallWorld())...))
	desk, dossiers := r.desk("own")
	for _, actor := range []demo.Actor{producer, respelt, chained} {
		wantError(t, r.Disclose(r.ctx, "own", actor, "none"), assay.ErrRefused, "is the producer")
		wantError(t, desk.Review(r.ctx, actor, demo.Confirm(dossiers[0])), assay.ErrRefused, "is the producer")
	}
	wantError(t, errorOf(r.Source(r.ctx, p, reviewer, advisoriesOf(smallWorld())...)), assay.ErrRefused, "another policy, roster or producer")
}

func TestAReviewerIsOnTheRosterAndHasDisclosed(t *testing.T) {
	full(t)
	r := frozen()
	desk, dossiers := r.desk("first")
	wantError(t, r.Disclose(r.ctx, "first", outsider, "none"), assay.ErrRefused, "not on the roster")
	wantError(t, desk.Review(r.ctx, outsider, demo.Confirm(dossiers[0])), assay.ErrRefused, "not on the roster")
	wantError(t, desk.Review(r.ctx, second, demo.Confirm(dossiers[0])), assay.ErrRefused, "disclosure")
	wantError(t, r.Disclose(r.ctx, "first", second, " "), assay.ErrRefused, "cannot be empty")
	approval := assay.Approval{Topic: manifest.TopicManifest, Subject: r.population("first").Frozen.Digest}
	wantError(t, r.Approve(r.ctx, "first", second, approval), assay.ErrRefused, "disclosure")
	wantError(t, r.Approve(r.ctx, "first", producer, approval), assay.ErrRefused, "is the producer")
}

func TestTwoReviewersMustBeTwoPeopleWhoAgree(t *testing.T) {
	twin := demo.NewActor("the reviewer's second key")
	twin.Principal = strings.ToUpper(reviewer.Principal)
	p := policy("two")
	p.Reviewers, p.Roster = 2, demo.Roster(producer, reviewer, twin, second)
	r := empty()
	r.review(p, smallWorld())
	check(r.Disclose(r.ctx, "two", second, "none"))
	desk, dossiers := r.desk("two")
	otherFamily, rejection := demo.Confirm(dossiers[2]), demo.Confirm(dossiers[3])
	otherFamily.Sites = map[scoring.Family][]int{"xss": otherFamily.Sites[caught.Family]}
	rejection.Reachable = manifest.No
	check(desk.Review(r.ctx, twin, demo.Confirm(dossiers[0])))
	check(desk.Review(r.ctx, second, demo.Confirm(dossiers[1]), otherFamily, rejection))
	for i, want := range []manifest.Reason{manifest.NotReviewed, "", manifest.ReviewersDisagree, manifest.ReviewRejected} {
		wantEqual(t, dossiers[i].Candidate.ID, must(desk.Dossiers(r.ctx))[i].Exclusion.Reason, want)
	}
}

func TestACorrectionStandsAndTheOldReviewCannotReturn(t *testing.T) {
	r := sourced()
	desk, dossiers := r.desk("small")
	confirmation, correction := demo.Confirm(dossiers[0]), demo.Confirm(dossiers[0])
	correction.Reachable = manifest.No
	check(desk.Review(r.ctx, reviewer, confirmation))
	check(desk.Review(r.ctx, reviewer, confirmation))
	wantEqual(t, "reviews after sending one twice", r.population("small").Reviews, 1)
	old := r.last("reviewed")
	check(desk.Review(r.ctx, reviewer, correction))
	wantError(t, r.state().Allows(old), assay.ErrRefused, "a signature is used once")
	wantEqual(t, "standing", must(desk.Dossiers(r.ctx))[0].Exclusion.Reason, manifest.ReviewRejected)
	check(desk.Review(r.ctx, reviewer, confirmation))
	wantEqual(t, "standing once it is signed anew", must(desk.Dossiers(r.ctx))[0].Exclusion.Reason, "")
}

func TestAReviewDoesNotCarryOverToOtherContent(t *testing.T) {
	r := empty()
	r.review(policy("small"), smallWorld())
	paths := advisoriesOf(smallWorld())
	edited := strings.Replace(string(must(os.ReadFile(paths[0]))), `"summary": "`, `"summary": "Edited. `, 1)
	paths[0] = filepath.Join(sourceTree(t.TempDir(), map[string]string{"edited.json": edited}), "edited.json")
	must(r.Source(r.ctx, policy("small"), producer, paths...))
	counts := must(r.Freeze(r.ctx, "small")).Manifest.Counts
	wantEqual(t, "positives", counts.Positives, 3)
	wantEqual(t, "unreviewed", counts.Excluded[manifest.NotReviewed], 1)
}

func TestEverySignatureChecksOutWithSSHKeygen(t *testing.T) {
	keygen := testenv.Tool(t, "ssh-keygen")
	r := developed()
	log := must(r.owner.Log(r.ctx))
	reviews := log[slices.IndexFunc(log, func(e assay.LogEntry) bool { return strings.HasSuffix(e.Detail, "signed: fix") })]
	wantEqual(t, "signatures", len(reviews.Signatures), 4)
	for review, signature := range reviews.Signatures {
		dir := sourceTree(t.TempDir(), map[string]string{"roster": development("dev").Roster, "signature": signature})
		verify := func(message string) error {
			command := exec.Command(keygen, "-Y", "verify", "-f", "roster", "-I", reviewer.Principal, "-n", manifest.SignatureNamespace, "-s", "signature")
			command.Dir, command.Stdin = dir, strings.NewReader(message)
			return command.Run()
		}
		wantEqual(t, "verifying the review's digest", verify(review.String()), nil)
		wantError(t, verify(digest.FromString("another review").String()), nil, "exit status")
	}
}
