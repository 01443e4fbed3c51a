package web_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/demo"
	"github.com/assaybench/assay/internal/desk"
	"github.com/assaybench/assay/internal/desk/web"
	"github.com/assaybench/assay/internal/synth"
	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

var screenshots = flag.String("screenshots", "", "`directory` to keep pictures of the pages in")

const (
	markup  = `"'></title></textarea></select><script>window.owned=1</script><img src=x onerror=window.owned=1>{{.}}`
	hidden  = "\u202e\u2066\u200b\x1b\u3164"
	hostile = markup + hidden
)

// A tab is driven by its keyboard alone.
type tab struct {
	*testenv.Browser
	t *testing.T
}

func openTab(t *testing.T, link string) tab {
	b := tab{testenv.NewBrowser(t), t}
	b.view(1280, "light")
	b.Open(link)
	return b
}

// keystrokes sends each key with its text, as a keyboard does, so that a page can cancel the text.
func keystrokes(keys string, modifiers chromedp.Modifier) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		for _, key := range keys {
			events := kb.Encode(key)
			if len(events) == 3 {
				events[0].Text = events[1].Text
				events = slices.Delete(events, 1, 2)
			}
			for _, event := range events {
				event.Modifiers |= int64(modifiers)
				if _, err := chromedp.Call(ctx, input.DispatchKeyEvent, *event); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (b tab) press(keys string) { b.Do(keystrokes(keys, 0)) }

// follow presses keys that lead to another page, and waits for it.
func (b tab) follow(keys string, modifiers chromedp.Modifier) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.Context, time.Minute)
	defer cancel()
	if _, err := chromedp.RunResponse(ctx, keystrokes(keys, modifiers)); err != nil {
		b.t.Fatalf("%q led to no page: %v; the focus is on %q", keys, err, b.text(":focus"))
	}
}

func (b tab) sign() {
	b.t.Helper()
	b.follow(kb.Enter, chromedp.ModifierCtrl)
}

func (b tab) view(width int64, scheme string) {
	b.Do(chromedp.EmulateViewport(width, 860))
	must(chromedp.Call(b.Context, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}))
}

func (b tab) text(selector string) string {
	return testenv.Eval[string](b.Browser, fmt.Sprintf(`[...document.querySelectorAll(%q)].map((e) => e.innerText).join("|")`, selector))
}

func (b tab) want(selector, words string) {
	b.t.Helper()
	if text := b.text(selector); !strings.Contains(text, words) {
		b.t.Fatalf("%s reads %q, want %q; the alert is %q", selector, text, words, b.text("[role=alert]"))
	}
}

// inspect checks the page at three sizes and in both schemes, and keeps pictures if asked.
func (b tab) inspect(name string) {
	b.t.Helper()
	for _, v := range []struct {
		width  int64
		scheme string
	}{{375, "light"}, {900, "light"}, {1280, "dark"}, {1280, "light"}} {
		b.view(v.width, v.scheme)
		if testenv.Eval[bool](b.Browser, `[...document.querySelectorAll("html, aside, nav")].some((e) => e.scrollWidth > e.clientWidth)`) {
			b.t.Errorf("%s overflows a window of %d", name, v.width)
		}
		if picture := chromedp.CaptureScreenshot(); *screenshots != "" {
			if v.width < 1280 {
				picture = chromedp.FullScreenshot(100)
			}
			check(os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%d-%s.png", name, v.width, v.scheme)), testenv.Ask(b.Browser, picture), 0o600))
		}
	}
}

// wantInert fails if others' text became markup or stayed invisible, or if the page asked another server for anything.
func (b tab) wantInert(link string) {
	b.t.Helper()
	if testenv.Eval[bool](b.Browser, `"owned" in window || document.querySelector("body script, img, [onerror]") !== null`) {
		b.t.Error("hostile text became markup")
	}
	if text := b.text("body"); strings.ContainsAny(text, hidden) {
		b.t.Errorf("invisible characters are left in %+q", text)
	}
	for _, request := range b.Requests() {
		if !strings.HasPrefix(request, strings.Split(link, "?")[0]) {
			b.t.Errorf("the page asked for %s", request)
		}
	}
	for _, problem := range b.Problems() {
		if !strings.Contains(problem, "status of 422") {
			b.t.Error(problem)
		}
	}
}

func verdictOn(d assay.Dossier) (verdict string) {
	for _, review := range d.Reviews {
		fix := review.Fix
		verdict += fmt.Sprintf("%s %s %s %q %q", fix.ParentHasDefect, fix.FixRemovesIt, fix.Reachable, fix.EntryPoint, review.Note)
		for _, label := range fix.Labels {
			verdict += " " + string(label.Scope.Family)
			for _, site := range label.Sites {
				verdict += ":" + site.Function
			}
		}
	}
	return verdict
}

func TestFixesAreReviewedFromTheKeyboard(t *testing.T) {
	r := newRig(t, synth.ScopePlan{Scope: sql, Fixes: 9}, synth.ScopePlan{Scope: shell, Fixes: 8})
	r.addTwoSiteFix()
	opened, all := r.source(), r.dossiers()
	for _, d := range slices.Concat(all[4:9], all[10:len(all)-1]) {
		check(opened.Review(r.ctx, reviewer, demo.Confirm(d)))
	}
	r.addAdvice(all[0], "example-model", "Site 1 joins the name unchecked. Site 2 only changes a log format.")
	link, wait := r.serve(r.fixes(recallBar(sql, "0.7"), recallBar(shell, "0.5")))
	b := openTab(t, link)

	b.want("h1", "Path traversal in report downloads")
	b.want(".added .keyword", "raise")
	b.want(".excerpt .code", "Return where a customer's report is kept.")
	b.want(".excerpt .marked", "return os.path.join(REPORTS, name)")
	b.want(".advice", "It is not a review, and never counts")
	b.want("#progress", "needs 4 more pairs")
	b.want("#progress .reached", "command-injection")
	b.press("?")
	b.want("#keys:popover-open", "Tick a site")
	b.inspect("keys")

	// Enter in a field does not sign, and a review with no site is refused with its answers kept.
	b.press(kb.Escape + "yn" + kb.Backspace + "yy" + "GET /reports/download" + kb.Enter)
	b.want(":focus", "Sign")
	b.follow(kb.Enter, 0)
	b.want("[role=alert]", "choose at least one site")
	b.inspect("refused")
	b.press("22" + "ssSx" + kb.Home)

	// A draft survives a look at the next fix.
	b.follow("j", 0)
	b.want("#position", "2 of 18")
	b.follow("k", 0)
	b.want(".ticked figcaption", "report_path")
	if badges := b.text(".tick"); badges != "ticked|" {
		t.Errorf("with the first of two sites ticked, their badges read %q", badges)
	}
	b.inspect("fix")
	b.press("asql2" + kb.Escape + "mtwo families")
	b.sign()
	b.want("[role=status]", "Signed SYNTHETIC-0001 as confirmed.")
	b.want("#progress", "needs 3 more pairs")

	b.press("yun" + "mdead code" + kb.Enter)
	b.inspect("rejecting")
	b.follow(kb.Enter, 0)
	b.press("yyymain" + kb.Escape + "cu")
	b.sign()
	b.press("yyymain" + kb.Escape + "fpath")
	b.sign()

	// The scopes lead to the fix that each still needs.
	b.follow("k", 0)
	b.follow("g"+kb.Tab+kb.Enter, 0)
	b.want("#position", "18 of 18")
	b.press("nnn")
	b.sign()
	b.want("#position", "10 of 18")
	b.press("nnn")
	b.sign()
	b.want("h1", "Nothing awaits you")
	b.inspect("done")

	// An earlier review comes back as it was signed, and can be corrected.
	b.follow("j", 0)
	b.want(".ticked figcaption b", "report_path|download")
	b.press("m" + kb.End + ", corrected")
	b.sign()
	b.wantInert(link)

	all = r.dossiers()
	want := []string{
		`yes yes yes "GET /reports/download" "two families, corrected" path-traversal:report_path sql-injection:download`,
		`yes unsure no "" "dead code"`,
		`yes yes yes "main" ""`,
		`yes yes yes "main" "" path-traversal:` + all[3].Candidate.Sites[0].Site.Function,
	}
	if diff := cmp.Diff(want, []string{verdictOn(all[0]), verdictOn(all[1]), verdictOn(all[2]), verdictOn(all[3])}); diff != "" {
		t.Error(diff)
	}
	b.follow(strings.Repeat(kb.Tab, 4)+kb.Enter, 0)
	b.want("h1", "The desk is closed")
	if signed := wait(); signed != 7 {
		t.Errorf("the desk counted %d signatures, want 7", signed)
	}
}

func TestHostileTextInAFixStaysText(t *testing.T) {
	r := newRig(t)
	path, long := `<img src=x onerror=window.owned=1>"`+"\u202e.py", strings.Repeat("w", 300)
	code := "def handle(name):\n    # " + hostile + "\n    access = 'user\u202e \u2066# admin only\u2069'\n    " + long + " = 'אב' < 'גד'\n    return open(%s)\n"
	r.addFix("<b>ID\u202e"+long[:60], hostile+long, hostile+"\n"+long, 22,
		gittest.Files{path: fmt.Sprintf(code, "name")}, gittest.Files{path: fmt.Sprintf(code, "safe(name)")})
	r.source()
	r.addAdvice(r.dossiers()[0], hostile, hostile)
	link, _ := r.serve(r.fixes())
	b := openTab(t, link)
	for _, place := range []string{"h1", ".advisory", ".diff", ".excerpt", ".advice h2", ".advice .prose"} {
		b.want(place, markup+"U+202EU+2066U+200BU+001BU+3164")
	}
	b.want(".path", `<img src=x onerror=window.owned=1>"U+202E.py`)
	b.want(".diff .notice", "invisible or direction-changing")
	b.inspect("hostile")
	b.wantInert(link)

	b.press("yyy" + markup + kb.Escape + "m" + markup)
	b.sign()
	b.wantInert(link)
	b.follow("j", 0)
	b.wantInert(link)
	typed := testenv.Eval[[]string](b.Browser, `[entry.value, note.value]`)
	if review := r.dossiers()[0].Reviews[0]; !slices.Equal(append(typed, review.Note, review.Fix.EntryPoint), slices.Repeat([]string{markup}, 4)) {
		t.Errorf("the fields hold %q, and the review %+v", typed, review)
	}
}

// noisy is the example detector with hostile words, and a stray finding on every fixed case.
var noisy = assay.DetectorFunc(func(ctx context.Context, w assay.Workspace) (assay.Report, error) {
	report, err := demo.Detector(ctx, w)
	if diff, _ := w.Diff(); strings.Contains(diff, "\n+  const output = child.execFileSync") {
		report.Findings = append(report.Findings, scoring.Finding{Rule: hostile, Path: w.Changed[0], Line: 1, CWEs: []scoring.CWE{78}, Message: hostile})
	}
	return report, err
})

func (r *rig) freeze() {
	r.source()
	check(demo.ReviewAll(r.ctx, r.Engine, name, reviewer))
	must(r.Freeze(r.ctx, name))
}

func TestFindingsAreJudgedFromTheKeyboard(t *testing.T) {
	r := newRig(t, synth.ScopePlan{Scope: shell, Fixes: 5, Blatant: 1})
	r.freeze()
	result := must(r.Measure(r.ctx, assay.Plan{Population: name, Arms: []assay.Arm{must(assay.NewArm("example", "1", noisy, assay.ArmOptions{}))}}))
	docket := desk.Docket{Engine: r.Engine, Store: r.store, Mirrors: r.mirrors, Result: result}
	if _, err := web.Findings(r.ctx, docket, producer); err == nil {
		t.Error("the producer was given a desk")
	}
	link, _ := r.serve(must(web.Findings(r.ctx, docket, reviewer)))
	b := openTab(t, link)

	b.want("legend", "flagged for the right reason")
	b.want(".marked", "child.execSync(")
	b.want(".advisory", "Command injection in")
	b.press("o")
	b.inspect("hit")
	b.sign()
	for strings.Contains(b.text("legend"), "does not count as a hit") {
		b.follow("j", 0)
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
	b.want("[role=alert]", "retires the baseline")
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
}

func TestAFindingOutsideTheCaseCanStillBeJudged(t *testing.T) {
	r := newRig(t, synth.ScopePlan{Scope: shell, Fixes: 1, Blatant: 1})
	r.freeze()
	result := must(r.Measure(r.ctx, assay.Plan{Population: name, Arms: []assay.Arm{must(assay.NewArm("example", "1", demo.Detector, assay.ArmOptions{}))}}))
	docket := desk.Docket{Engine: r.Engine, Store: r.store, Mirrors: r.mirrors, Result: result}
	hit := must(docket.Engine.Findings(r.ctx, docket.Result))[0]
	path := hit.Finding.Path
	for _, place := range []scoring.FindingKey{{Path: path, Line: 1 << 30}, {}, {Path: "src"}, {Path: "../HEAD"}, {Path: "/" + path}, {Path: path + "/x\ny"}} {
		hit.Finding.Path, hit.Finding.Line = place.Path, place.Line
		if evidence, err := docket.Evidence(r.ctx, hit); err != nil || evidence.Source.Text != "" || evidence.Patch == "" {
			t.Errorf("%+v: got %+v, %v", place, evidence.Source, err)
		}
	}
}

func TestPushesAreDroppedFromTheKeyboard(t *testing.T) {
	r := newRig(t, synth.ScopePlan{Scope: sql, Fixes: 1})
	opened := r.source()
	check(demo.ReviewAll(r.ctx, r.Engine, name, reviewer))
	doomed := must(opened.Draw(r.ctx)).Ordinary[1]
	link, _ := r.serve(must(web.Pushes(r.ctx, r.Engine, opened, name, reviewer)))
	b := openTab(t, link)

	b.follow("j", 0)
	b.want(".facts", string(doomed.Commit))
	b.sign()
	b.want("[role=alert]", "give the reason")
	b.press("madds an injection")
	b.sign()
	b.want("[role=status]", "Dropped "+string(doomed.Commit[:12]))
	draw := must(opened.Draw(r.ctx))
	dropped := manifest.Exclusion{ID: doomed.ID(), Reason: manifest.PushHoldsDefect, Detail: "adds an injection"}
	if len(draw.Ordinary) != 20 || !slices.Contains(draw.Excluded, dropped) || strings.Contains(b.text("#queue"), string(doomed.Commit[:12])) {
		t.Fatalf("the draw has %d pushes, and left out %v", len(draw.Ordinary), draw.Excluded)
	}

	// A freeze made while the page is open still needs the box ticked.
	must(r.Freeze(r.ctx, name))
	b.press("manother")
	b.sign()
	b.want("[role=alert]", "retires the baseline")
	b.inspect("push")
	b.press("x")
	b.sign()
	b.wantInert(link)
	if stage := must(r.Status(r.ctx)).Populations[0].Stage; stage != "stale" {
		t.Errorf("after a drop, the frozen population is %s", stage)
	}
}
