package acceptance_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/demo"
	"github.com/assaybench/assay/internal/evaluate"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/manifest/audit"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// A quoter puts whole files into its messages, and into the error of its first attempt. It notes every line that it sees.
type quoter struct {
	lines  sync.Map
	failed atomic.Bool
}

func (q *quoter) Detect(ctx context.Context, w assay.Workspace) (assay.Report, error) {
	report, err := demo.Detector(ctx, w)
	for _, path := range w.Changed {
		for line := range strings.Lines(string(must(fs.ReadFile(w.Head, path)))) {
			if line = strings.TrimSpace(line); len(line) >= 16 {
				q.lines.Store(line, true)
			}
		}
	}
	for i, f := range report.Findings {
		report.Findings[i].Message = strings.Split(string(must(fs.ReadFile(w.Head, f.Path))), "\n")[f.Line-1]
	}
	if len(report.Findings) > 0 && !q.failed.Swap(true) {
		return report, errors.New(report.Findings[0].Message)
	}
	return report, err
}

func (q *quoter) quotedIn(path string) (quoted []string) {
	data := must(os.ReadFile(path))
	for line := range q.lines.Range {
		if bytes.Contains(data, []byte(line.(string))) {
			quoted = append(quoted, line.(string))
		}
	}
	return quoted
}

func written(t *testing.T, write func(context.Context, io.Writer, digest.Digest) error, root digest.Digest) string {
	t.Helper()
	var file bytes.Buffer
	check(write(t.Context(), &file, root))
	path := filepath.Join(t.TempDir(), "bundle")
	check(os.WriteFile(path, file.Bytes(), 0o600))
	return path
}

// auditorOf returns an engine that has a bundle and the repositories, and no key.
func auditorOf(t *testing.T, path string) (*assay.Engine, *store.Store) {
	s, _, err := store.OpenBundle(t.Context(), path)
	check(err)
	t.Cleanup(func() { _ = s.Close() })
	return must(assay.Open(t.Context(), assay.Config{Store: s, Parser: syntax.New(), Mirrors: population.Mirrors{Dir: filepath.Join(scratch, "mirrors")}})), s
}

func wantCaveat(t *testing.T, caveats []string, start string) {
	t.Helper()
	if !slices.ContainsFunc(caveats, func(caveat string) bool { return strings.HasPrefix(caveat, start) }) {
		t.Errorf("no caveat starts %q in %q", start, caveats)
	}
}

func TestAPublishableProofHoldsNoSourceAndStillVerifiesAndReproduces(t *testing.T) {
	full(t)
	r, q := frozen(), &quoter{}
	plan := admission("first")
	plan.Arms = []assay.Arm{arm("example", "1", q)}
	r.approve("first", manifest.TopicManifest)
	must(r.Register(r.ctx, plan, false))
	result := must(r.Admit(r.ctx, plan))
	if len(result.Receipt.Efforts["example"].Retried) != 1 {
		t.Fatalf("no attempt failed, so no reason quotes source: %+v", result.Receipt.Efforts)
	}

	private, proof := written(t, r.Bundle, result.Digest), written(t, r.Publish, result.Digest)
	if quoted := q.quotedIn(private); len(quoted) < 10 {
		t.Fatalf("the search finds only %q in a private bundle", quoted)
	}
	if quoted := q.quotedIn(proof); len(quoted) > 0 {
		t.Errorf("the proof quotes %q", quoted)
	}

	head := must(r.Verify(r.ctx, nil)).Ledger
	report := must(audit.Bundle(r.ctx, proof, result.Digest, head))
	wantEqual(t, "the decisions", statuses(report.Result.Arms[0]), statuses(result.Primary()))
	wantEqual(t, "the rates", report.Result.Arms[0].Scorecard.Overall, result.Primary().Scorecard.Overall)
	wantCaveat(t, report.Caveats, "WITHHELD: the detector's messages")
	wantCaveat(t, report.Caveats, "WITHHELD: the advisories")
	if all := strings.Join(append(must(audit.Bundle(r.ctx, private, "")).Caveats, ""), "\n"); strings.Contains(all, "WITHHELD") {
		t.Errorf("a private bundle has the caveats %s", all)
	}

	auditor, _ := auditorOf(t, proof)
	same := must(auditor.Reproduce(r.ctx, result.Digest, plan.Arms[0]))
	wantEqual(t, "identical answers", same.Identical, result.Primary().Work.Completed)
	wantEqual(t, "other answers", same.Different+same.Unanswered+len(same.ArmDifferences), 0)
	wantEqual(t, "the rates reproduced", same.Reproduced, result.Primary().Scorecard.Overall)

	for name, write := range map[string]func(context.Context, io.Writer, digest.Digest) error{"published": auditor.Publish, "bundled": auditor.Bundle} {
		if _, err := audit.Bundle(r.ctx, written(t, write, result.Digest), result.Digest, head); err != nil {
			t.Errorf("a proof that is %s again: %v", name, err)
		}
	}
}

func TestAProofOfDoctoredRatesOrLabelsIsRefused(t *testing.T) {
	r := developed()
	plan := measure("dev")
	plan.Arms = []assay.Arm{arm("example", "1", &quoter{})}
	honest := must(r.Measure(r.ctx, plan))

	event := r.last("scored")
	flattered := r.cutLedger()
	top := must(store.Get(r.ctx, r.store, store.Ref[manifest.Result]{Digest: honest.Digest}))
	top.Arms[0].Scorecard.Scopes[0].Recall.Count++
	event.Scored.Result = must(store.Put(r.ctx, flattered.store, top)).Digest
	flattered.forge(event)
	wantError(t, errorOf(audit.Bundle(r.ctx, written(t, flattered.Publish, event.Scored.Result), "")), store.ErrCorrupt, "its observations give another result")

	relabelled := developed()
	relabelled.forgeFreeze(func(d *doctoredFreeze) { d.cases.Positives[0].Labels[0].Sites[0].EndLine += 1000 })
	result := must(relabelled.Measure(r.ctx, plan))
	wantError(t, errorOf(audit.Bundle(r.ctx, written(t, relabelled.Publish, result.Digest), "")), store.ErrCorrupt, "not those its reviewers confirmed")
}

func TestWithholdingMoreThanAProofDoesIsRefusedOrSaid(t *testing.T) {
	r := developed()
	plan := measure("dev")
	plan.Arms = []assay.Arm{arm("example", "1", &quoter{})}
	result := must(r.Measure(r.ctx, plan))
	proof := written(t, r.Publish, result.Digest)
	without := func(kind string) (audit.Report, error) {
		s, roots, err := store.OpenBundle(r.ctx, proof)
		check(err)
		defer s.Close()
		contents := store.BundleContents{
			Roots: roots, Heads: []store.Head{must(r.Verify(r.ctx, nil)).Ledger},
			Withhold: func(_ digest.Digest, k store.Kind) (bool, error) { return k.Name == kind, nil },
		}
		return audit.Bundle(r.ctx, written(t, func(ctx context.Context, w io.Writer, _ digest.Digest) error {
			return s.WriteBundleOf(ctx, w, contents)
		}, ""), "")
	}
	for _, kind := range []string{"result", "registration", "population", "case", "arm", "observation", "bare-answers", "event", "blind-manifest"} {
		wantError(t, errorOf(without(kind)), nil, "withheld")
	}
	for _, kind := range []string{"review", "policy", "freeze", "census"} {
		wantCaveat(t, must(without(kind)).Caveats, "UNCHECKED: part of what froze the cases")
	}
}

func TestPublishingWarnsOfASignedNoteOrARuleThatQuotesAFix(t *testing.T) {
	r := developed()
	result := must(r.Measure(r.ctx, measure("dev")))
	var warned []error
	e := must(assay.Open(r.ctx, assay.Config{Store: r.store, Warn: func(problem error) { warned = append(warned, problem) }}))
	written(t, e.Publish, result.Digest)
	wantEqual(t, "warnings of plain notes", len(warned), 0)

	fix := result.Population.Positives[0]
	check(r.Disclose(r.ctx, "dev", second, "I wrote "+must(store.Get(r.ctx, r.store, fix.Candidate)).Sites[0].Source))
	written(t, e.Publish, result.Digest)
	wantError(t, errors.Join(warned...), nil, "quotes the source of "+fix.ID)

	r, warned = developed(), nil
	plan := measure("dev")
	plan.Arms = []assay.Arm{arm("names-rules-by-their-lines", "1", assay.DetectorFunc(func(ctx context.Context, w assay.Workspace) (assay.Report, error) {
		report, err := demo.Detector(ctx, w)
		for i, f := range report.Findings {
			report.Findings[i].Rule = strings.Split(string(must(fs.ReadFile(w.Head, f.Path))), "\n")[f.Line-1]
		}
		return report, err
	}))}
	e = must(assay.Open(r.ctx, assay.Config{Store: r.store, Warn: func(problem error) { warned = append(warned, problem) }}))
	written(t, e.Publish, must(r.Measure(r.ctx, plan)).Digest)
	wantError(t, errors.Join(warned...), nil, "quotes the source of")
}

func TestReproducingNoticesAnotherDetectorAndACaseThatGitDoesNotGive(t *testing.T) {
	r := developed()
	result := must(r.Measure(r.ctx, measure("dev")))
	files := len(r.files())
	other := must(r.Reproduce(r.ctx, result.Digest, arm("example", "2", blind)))
	flagged := 0
	for _, ref := range evaluate.ObservationsOf(result.Record)[result.Primary().Arm] {
		flagged += min(1, len(must(store.Get(r.ctx, r.store, ref)).Findings))
	}
	if flagged == 0 || other.Different != flagged || other.Identical != result.Primary().Work.Completed-flagged || other.Reproduced.Recall.Count != 0 {
		t.Errorf("%d answers have findings, and a blind detector gives %+v", flagged, other)
	}
	wantEqual(t, "how the arm differs", strings.Join(other.ArmDifferences, "; "), `its version is "2", not "1"`)
	wantEqual(t, "files in the store", len(r.files()), files)

	// With no function marked as changed, a push can raise no false alarm. Verify has no repository to tell it so.
	for _, passedOffAsOld := range []bool{false, true} {
		r = developed()
		var doctored string
		r.forgeFreeze(func(d *doctoredFreeze) {
			push := &d.cases.Ordinary[0]
			c := must(store.Get(d.ctx, d.store, push.Case))
			if c.Changes[0].Functions = nil; passedOffAsOld {
				c.Cuts = nil
			}
			push.Case, doctored = must(store.Put(d.ctx, d.store, c)), push.ID()
		})
		plan := measure("dev")
		plan.Presentation = manifest.Undone
		got := must(r.Reproduce(r.ctx, must(r.Measure(r.ctx, plan)).Digest, arm("example", "1", demo.Detector)))
		want := []assay.Difference{{ID: doctored, Role: scoring.Ordinary, Roll: 1, How: "its commit does not give the case or the sites that are recorded"}}
		if !slices.Equal(got.Differences, want) {
			t.Errorf("got %+v, want %+v", got.Differences, want)
		}
	}
}

func TestReproducingNoticesADraftWhoseSitesWereWidened(t *testing.T) {
	r := empty()
	draft := must(r.Draft(r.ctx, manifest.DrawPolicy{OrdinaryPerPositive: 1}, smallWorld().AdvisoryDir))
	cases := must(store.Get(r.ctx, r.store, store.Ref[manifest.Population]{Digest: draft}))
	cases.Positives[0].Labels[0].Sites[0].EndLine += 1000
	result := must(r.Measure(r.ctx, measure(must(store.Put(r.ctx, r.store, cases)).String())))
	got := must(r.Reproduce(r.ctx, result.Digest, arm("example", "1", demo.Detector)))
	if got.Different != 2 || got.Differences[0].ID != cases.Positives[0].ID || got.Identical != result.Primary().Work.Completed-2 {
		t.Errorf("got %+v", got)
	}
}
