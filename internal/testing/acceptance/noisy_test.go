package acceptance_test

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// noisy reports so many findings on the longest new line of a push's first file, each with the longest message that is kept.
func noisy(findings int) assay.Detector {
	message := strings.Repeat("wordy ", 333)
	return assay.DetectorFunc(func(ctx context.Context, w assay.Workspace) (assay.Report, error) {
		report, err := blind(ctx, w)
		base, _ := fs.ReadFile(w.Base, w.Changed[0]) // A new file has none.
		line, longest := 1, 0
		for i, text := range bytes.Split(must(fs.ReadFile(w.Head, w.Changed[0])), []byte("\n")) {
			if len(text) > longest && !bytes.Contains(base, text) {
				line, longest = i+1, len(text)
			}
		}
		for n := range findings {
			report.Findings = append(report.Findings, scoring.Finding{Rule: fmt.Sprint("rule", n), Path: w.Changed[0], Line: line, CWEs: []scoring.CWE{78}, Message: message})
		}
		return report, err
	})
}

func TestANoisyDetectorGetsItsResult(t *testing.T) {
	r := empty()
	result := must(r.TryPlan(r.ctx, assay.Plan{Arms: []assay.Arm{arm("noisy", "1", noisy(1000))}}, manifest.DrawPolicy{OrdinaryPerPositive: 1}, smallWorld().AdvisoryDir))
	card := result.Primary().Scorecard
	if card.Unlisted == 0 || result.Primary().Work.Impaired() || len(card.Scopes[0].Pairs[0].Findings) != 16 {
		t.Errorf("%d findings are unlisted, a pair lists %d, and the work is %+v", card.Unlisted, len(card.Scopes[0].Pairs[0].Findings), result.Primary().Work)
	}
	wantEqual(t, "hits", card.Scopes[0].Recall.Count, 4)
	wantEqual(t, "results recomputed", must(r.Verify(r.ctx, []digest.Digest{result.Digest})).Results, 1)

	stored := must(store.Get(r.ctx, r.store, store.Ref[manifest.Result]{Digest: result.Digest})).Arms[0].Scorecard.Scopes[0]
	if stored.Recall != card.Scopes[0].Recall || slices.ContainsFunc(stored.Pairs, func(p scoring.PairOutcome) bool { return len(p.Findings) > 0 }) {
		t.Error("the stored result should hold the rates, and none of the tool's words")
	}
}

// What is left of this admission gives more findings than the first release could store a result for.
func TestANoisyAdmissionUnderRules1Closes(t *testing.T) {
	r, plan := underRules1(t, "halfway"), planUnderRules1()
	plan.Arms = []assay.Arm{arm("example", "1", noisy(900))}
	result := r.resume(plan)
	if result.Registration.Rules != 0 || result.Primary().Scorecard.Unlisted == 0 {
		t.Errorf("under rules %d, %d findings are unlisted", result.Registration.Rules, result.Primary().Scorecard.Unlisted)
	}
	wantEqual(t, "stage", r.population("first").Stage, "released")
	wantEqual(t, "results recomputed", must(r.Verify(r.ctx, []digest.Digest{result.Digest})).Results, 1)
}
