package web_test

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/demo"
	"github.com/assaybench/assay/internal/desk/web"
	"github.com/assaybench/assay/internal/synth"
	"github.com/assaybench/assay/scoring"
)

// noisy is the example detector with hostile words, and a stray finding on every fixed case.
var noisy = assay.DetectorFunc(func(ctx context.Context, w assay.Workspace) (assay.Report, error) {
	report, err := demo.Detector(ctx, w)
	if diff, _ := w.Diff(); strings.Contains(diff, "\n+  const output = child.execFileSync") {
		report.Findings = append(report.Findings, scoring.Finding{Rule: hostile, Path: w.Changed[0], Line: 1, CWEs: []scoring.CWE{78}, Message: hostile})
	}
	return report, err
})

func TestFindingsAreJudgedFromTheKeyboard(t *testing.T) {
	atBothWidths(t, func(t *testing.T, b tab) {
		r := newRig(t, synth.ScopePlan{Scope: shell, Fixes: 5, Blatant: 1})
		r.freeze()
		docket := r.measure(noisy)
		result := docket.Result
		if _, err := web.Findings(r.ctx, docket, web.Seat{Key: producer}); err == nil {
			t.Error("the producer was given a desk")
		}
		link := r.serve(r.findings(docket)).link
		b.Open(link)

		b.want("legend", "flagged for the right reason")
		b.want(".marked", "child.execSync(")
		b.want(".advisory", "Command injection in")
		b.wantExactly("[name=call]", "confirm|overturn")
		b.press("v")
		b.want(".file .at", "child.execSync(")
		b.press(kb.Enter + kb.Escape + "o")
		b.want("#note", ".js:")
		b.inspect("hit")
		b.sign()
		for strings.Contains(b.text("legend"), "does not count as a hit") {
			b.follow("j")
		}
		for strings.Contains(b.text("legend"), "fixed case") {
			b.want("h1", markup+"U+202E")
			b.want(".marked", "import")
			b.wantInert(link)
			b.press("d")
			b.sign()
		}
		b.want("legend", "ordinary push")
		b.press("r")
		b.sign()
		b.want("#faults", "retires the baseline")
		b.inspect("false-alarm")
		if !must(r.Result(r.ctx, result.Digest)).Standing.Current() {
			t.Fatal("the baseline was retired unawares")
		}
		b.press("x")
		b.sign()
		b.wantInert(link)
		if must(r.Result(r.ctx, result.Digest)).Standing.Current() {
			t.Error("a real defect on an ordinary push left the baseline current")
		}

		docket.Result = must(r.Rescore(r.ctx, result.Digest))
		calls := map[scoring.Role]scoring.Call{}
		for _, f := range must(docket.Engine.Findings(r.ctx, docket.Result)) {
			if f.Call != "" {
				calls[f.Role] = f.Call
			}
		}
		if diff := cmp.Diff(map[scoring.Role]scoring.Call{scoring.Vulnerable: scoring.Overturn, scoring.Fixed: scoring.Duplicate, scoring.Ordinary: scoring.Real}, calls); diff != "" {
			t.Error(diff)
		}
		if before, after := result.Primary().Scorecard.Scopes[0].Recall, docket.Result.Primary().Scorecard.Scopes[0].Recall; before.Count != 1 || after.Count != 0 {
			t.Errorf("the overturned hit took recall from %v to %v", before, after)
		}
	})
}

// mislabelling is the example detector under the wrong weakness, so that each hit is a near miss.
var mislabelling = assay.DetectorFunc(func(ctx context.Context, w assay.Workspace) (assay.Report, error) {
	report, err := demo.Detector(ctx, w)
	for i := range report.Findings {
		report.Findings[i].CWEs, report.Findings[i].Family = []scoring.CWE{89}, ""
	}
	return report, err
})

func TestACreditAndItsNoteOutlastARescoring(t *testing.T) {
	atBothWidths(t, func(t *testing.T, b tab) {
		r := newRig(t, synth.ScopePlan{Scope: shell, Fixes: 1, Blatant: 1})
		r.freeze()
		docket := r.measure(mislabelling)
		rescore := func(hits int) {
			t.Helper()
			docket.Result = must(r.Rescore(r.ctx, docket.Result.Digest))
			if recall := docket.Result.Scopes()[0].Recall; recall.Count != hits {
				t.Fatalf("recall is %v, want %d hits", recall, hits)
			}
		}
		b.Open(r.serve(r.findings(docket)).link)
		b.wantExactly("[name=call]", "credit|overturn")
		b.want(".calls", "It becomes a hit: recall rises")
		b.inspect("near-miss")
		b.press("c")
		b.sign()
		b.wantExactly("#faults li", "Choose a call.")
		b.press("tmthe same call, under another name")
		b.sign()
		rescore(1)

		b.Open(r.serve(r.findings(docket)).link)
		b.clickThrough("#queue a", "credit")
		b.wantExactly("[name=call]", "credit|overturn")
		b.wantAnswers("credit")
		b.wantExactly("#note", "the same call, under another name")
		b.want("#signed", "credit, by "+reviewer.Principal)
		b.want(".calls", "It stays a hit")
		b.press("c")
		b.sign()
		credited := must(r.Findings(r.ctx, docket.Result))[0]
		if err := docket.Judge(r.ctx, reviewer, credited, scoring.Confirm, "", false); err == nil || credited.Note != "the same call, under another name" {
			t.Errorf("confirming %+v gave %v", credited, err)
		}
		rescore(1)
	})
}

func TestEachCallOnAFixedCaseDoesWhatItSays(t *testing.T) {
	r := newRig(t, synth.ScopePlan{Scope: shell, Fixes: 1, Blatant: 1})
	r.freeze()
	// This flags the command before the fix, and after it too.
	docket := r.measure(assay.DetectorFunc(func(_ context.Context, w assay.Workspace) (report assay.Report, _ error) {
		source, err := fs.ReadFile(w.Head, w.Changed[0])
		if before, _, found := strings.Cut(string(source), "child.exec"); found {
			report.Findings = []scoring.Finding{{Rule: "exec", Path: w.Changed[0], Line: 1 + strings.Count(before, "\n"), CWEs: []scoring.CWE{78}}}
		}
		return report, err
	}))
	for _, step := range []struct {
		offered string
		call    scoring.Call
		says    string
		correct int
	}{
		{"[confirm overturn]", scoring.Confirm, "no rate changes", 0},
		{"[confirm overturn]", scoring.Overturn, "pair correctness rises", 1},
		{"[credit overturn]", scoring.Overturn, "No rate changes", 1},
		{"[credit overturn]", scoring.Credit, "pair correctness falls", 0},
		{"[credit overturn]", scoring.Credit, "no rate changes", 0},
	} {
		all := must(r.Findings(r.ctx, docket.Result))
		f := all[slices.IndexFunc(all, func(f assay.Finding) bool { return f.Role == scoring.Fixed })]
		if offered := fmt.Sprint(f.Calls); offered != step.offered {
			t.Fatalf("%+v: the calls are %s", step, offered)
		}
		check(docket.Judge(r.ctx, reviewer, f, step.call, "", false))
		effect := docket.Choices(f)[slices.Index(f.Calls, step.call)].Effect
		docket.Result = must(r.Rescore(r.ctx, docket.Result.Digest))
		if got := docket.Result.Scopes()[0].PairCorrectness; got.Count != step.correct || !strings.Contains(effect, step.says) {
			t.Errorf("%+v: it said %q, and pair correctness is %v", step, effect, got)
		}
	}
}

func TestALongQueueSaysWhatItLeavesOutAndNamesArmAndCase(t *testing.T) {
	r := newRig(t, synth.ScopePlan{Scope: shell, Fixes: 1, Blatant: 1})
	r.freeze()
	docket := r.measure(assay.DetectorFunc(func(ctx context.Context, w assay.Workspace) (assay.Report, error) {
		report, err := demo.Detector(ctx, w)
		for i := 0; len(report.Findings) > 0 && i < 120; i++ {
			report.Findings = append(report.Findings, report.Findings[0])
			report.Findings[len(report.Findings)-1].Rule = fmt.Sprint("rule-", i)
		}
		return report, err
	}))
	all := must(r.Findings(r.ctx, docket.Result))
	atBothWidths(t, func(_ *testing.T, b tab) {
		b.Open(r.serve(r.findings(docket)).link)
		b.want("[aria-current]", "example on "+all[0].Case)
		b.wantExactly(".more", fmt.Sprintf("↓ %d more", len(all)-100))
		b.clickThrough(".more a", "more")
		b.want("#position", fmt.Sprint("101 of ", len(all)))
		b.follow("j")
		b.want(".more", "↑ 1 earlier")
		b.inspect("long-queue")
	})
}

func TestAFindingOutsideTheCaseCanStillBeJudged(t *testing.T) {
	r := newRig(t, synth.ScopePlan{Scope: shell, Fixes: 1, Blatant: 1})
	r.freeze()
	docket := r.measure(demo.Detector)
	hit := must(docket.Engine.Findings(r.ctx, docket.Result))[0]
	path := hit.Finding.Path
	for _, place := range []scoring.FindingKey{{Path: path, Line: 1 << 30}, {}, {Path: "src"}, {Path: "../HEAD"}, {Path: "/" + path}, {Path: path + "/x\ny"}} {
		hit.Finding.Path, hit.Finding.Line = place.Path, place.Line
		if evidence, err := docket.Evidence(r.ctx, hit); err != nil || evidence.Source.Text != "" || evidence.Patch == "" {
			t.Errorf("%+v: got %+v, %v", place, evidence.Source, err)
		}
	}
}
