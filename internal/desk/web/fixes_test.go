package web_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/demo"
	"github.com/assaybench/assay/internal/desk/web"
	"github.com/assaybench/assay/internal/synth"
	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/internal/testing/testenv"
)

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

// newTwoFixRig has the fix with two sites, and one after it.
func newTwoFixRig(t *testing.T) *rig {
	r := newRig(t, synth.ScopePlan{Scope: sql, Fixes: 1})
	r.addTwoSiteFix()
	return r
}

// choose types the start of an option into the list that a key opens.
func (b tab) choose(key, option string) {
	b.t.Helper()
	b.press(key)
	b.want("select:open", "")
	b.press(option + kb.Enter)
	b.wantExactly("select:open", "")
	b.want("select:focus", option)
}

func TestFixesAreReviewedFromTheKeyboard(t *testing.T) {
	atBothWidths(t, func(t *testing.T, b tab) {
		r := newRig(t, synth.ScopePlan{Scope: sql, Fixes: 9}, synth.ScopePlan{Scope: shell, Fixes: 8})
		r.addTwoSiteFix()
		opened, all := r.source(), r.dossiers()
		for _, d := range slices.Concat(all[4:9], all[10:len(all)-1]) {
			check(opened.Review(r.ctx, reviewer, demo.Confirm(d)))
		}
		r.addAdvice(all[0], "example-model", "Site 1 joins the name unchecked. Site 2 only changes a log format.")
		desk := r.serve(r.fixes(recallBar(sql, "0.7"), recallBar(shell, "0.5")))
		b.Open(desk.link)

		b.want("h1", "Path traversal in report downloads")
		b.want(".added .keyword", "raise")
		b.want(".excerpt .code", "Return where a customer's report is kept.")
		b.want(".excerpt .marked", "return os.path.join(REPORTS, name)")
		b.want(".advice", "It is not a review, and never counts")
		b.want("#progress", "needs 4 more pairs")
		b.want("#progress .reached", "command-injection")

		// Enter in a field does not sign.
		b.press("yn" + kb.Backspace + "yy" + "GET /reports/download" + kb.Enter)
		b.want(":focus", "Sign")
		b.press("22" + "ssSx")
		b.wantExactly(".ticked b", "report_path")
		b.inspect("fix")
		b.press("v")
		b.want(".file .at", "def report_path")
		b.press("]" + kb.Enter)
		b.wantExactly("#entry", "app/reports.py:15 in download")
		b.inspect("manual")
		b.press("z" + kb.Escape)
		b.choose("a", "sql")
		b.press("2" + "mtwo families" + kb.Enter)
		b.follow(kb.Enter)
		b.want("[role=status]", "Signed SYNTHETIC-0001 as confirmed.")
		b.want("#progress", "needs 3 more pairs")

		b.press("yun" + "mdead code")
		b.sign()
		b.press("yyymain" + kb.Escape)
		b.choose("c", "uns")
		b.press("mfits no scope")
		b.sign()
		b.press("yyymain" + kb.Escape)
		b.choose("f", "path")
		b.sign()

		// The scopes lead to the fix that each still needs.
		b.follow("k")
		b.follow("g" + kb.Tab + kb.Enter)
		b.want("#position", "18 of 18")
		b.press("nnnmno")
		b.sign()
		b.want("#position", "10 of 18")
		b.press("nnnmno")
		b.sign()
		b.want("h1", "Nothing awaits you")
		b.inspect("done")

		// An earlier review comes back as it was signed, and can be corrected.
		b.follow("j")
		b.wantExactly(".ticked figcaption b", "report_path|download")
		b.press("m" + kb.End + ", corrected")
		b.sign()
		b.wantInert(desk.link)

		all = r.dossiers()
		want := []string{
			`yes yes yes "GET /reports/download" "two families, corrected" path-traversal:report_path sql-injection:download`,
			`yes unsure no "" "dead code"`,
			`yes yes yes "main" "fits no scope"`,
			`yes yes yes "main" "" path-traversal:` + all[3].Candidate.Sites[0].Site.Function,
		}
		if diff := cmp.Diff(want, []string{verdictOn(all[0]), verdictOn(all[1]), verdictOn(all[2]), verdictOn(all[3])}); diff != "" {
			t.Error(diff)
		}
		b.clickThrough("#close", "Close")
		b.want("h1", "The desk is closed")
		if tally := desk.wait(); tally != (web.Tally{Signed: 7}) {
			t.Errorf("the desk counted %+v, want 7 signed and none left", tally)
		}
	})
}

func TestKeysAndListsChangeOnlyWhatIsMeant(t *testing.T) {
	atBothWidths(t, func(t *testing.T, b tab) {
		r := newTwoFixRig(t)
		r.source()
		r.addAdvice(r.dossiers()[0], "example-model", strings.Repeat("A page that is long enough to scroll.\n", 20))
		b.Open(r.serve(r.fixes()).link)

		b.press("1")
		b.click("summary", "Another family")
		b.click("#family1", "")
		b.want("select:open", "")
		b.press(kb.Escape)
		b.click("details .site", "download")
		b.click("#family1", "")
		b.want("select:open", "")
		b.press(kb.Escape)
		b.wantAnswers("1|2")

		b.click(".question .yes", "Yes")
		before := testenv.Eval[float64](b.Browser, "scrollY")
		b.press(kb.ArrowDown)
		if after := testenv.Eval[float64](b.Browser, "scrollY"); after <= before {
			t.Errorf("Down took the page from %v to %v", before, after)
		}
		b.wantAnswers("yes|1|2")

		b.press("?")
		b.want("#keys", "Tick a site")
		b.inspect("keys")
		b.press("n1jb")
		b.Do(keystrokes(kb.Enter, chromedp.ModifierCtrl))
		b.press(kb.Escape)
		b.wantExactly("#keys, #faults, #repository", "")
		b.wantAnswers("yes|1|2")

		b.choose("c", "python")
		b.press(kb.ArrowDown + kb.ArrowRight + kb.End + "t")
		b.follow("j")
		b.want("#position", "2 of 2")
		b.follow("k")
		b.wantExactly("#ecosystem", "python")
	})
}

func TestARefusalGivesEveryFaultAndBackStillWorks(t *testing.T) {
	atBothWidths(t, func(t *testing.T, b tab) {
		r := newTwoFixRig(t)
		r.source()
		b.Open(r.serve(r.fixes()).link)

		b.press("yy")
		b.sign()
		b.wantExactly("#faults li", "Answer “Does an entry point in the repository reach it?”|"+
			"Name the entry point: type it, or pick its line in the repository.|"+
			"Tick the sites that hold the path-traversal, or set that family to none.")
		b.inspect("refused")
		b.click("#faults a", "Name the entry point")
		b.want("#entry:focus", "")

		b.press(kb.Escape + "n")
		b.sign()
		b.wantExactly("#faults li", "Say in the note why the fix is left out.")
		b.follow("j")
		b.back()
		b.want("#position", "1 of 2")
		b.wantAnswers("yes|yes|no")
		if reviews := r.dossiers()[0].Reviews; len(reviews) > 0 {
			t.Errorf("a refused form signed %v", reviews)
		}
	})
}

func TestADiffThatStartsInADocstringKeepsItsColours(t *testing.T) {
	atBothWidths(t, func(t *testing.T, b tab) {
		r := newRig(t)
		// The colon would make a guess from the diff alone take the closing quotes for opening ones.
		code := "def read(name):\n    \"\"\"Read a report.\n" + strings.Repeat("    More words.\n", 9) + "    Returns:\n    \"\"\"\n    return open(%s)\n"
		r.addFix("SYNTHETIC-0001", "", "", 22, gittest.Files{"read.py": fmt.Sprintf(code, "name")}, gittest.Files{"read.py": fmt.Sprintf(code, "safe(name)")})
		r.source()
		b.Open(r.serve(r.fixes()).link)
		b.wantExactly(".diff .keyword", "return|return")
		b.want(".diff .string", "More words.")
	})
}

func TestHostileTextInAFixStaysText(t *testing.T) {
	atBothWidths(t, func(t *testing.T, b tab) {
		r := newRig(t)
		path, long := `<img src=x onerror=window.owned=1>"`+"\u202e.py", strings.Repeat("w", 300)
		code := "def handle(name):\n    # " + hostile + "\n    access = 'user\u202e \u2066# admin only\u2069'\n    " + long + " = 'אב' < 'גד'\n    return open(%s)\n"
		r.addFix("<b>ID\u202e"+long[:60], hostile+long, hostile+"\n"+long, 22,
			gittest.Files{path: fmt.Sprintf(code, "name")}, gittest.Files{path: fmt.Sprintf(code, "safe(name)")})
		r.source()
		r.addAdvice(r.dossiers()[0], hostile, hostile)
		link := r.serve(r.fixes()).link
		b.Open(link)
		const revealed = markup + "U+202EU+2066U+200BU+001BU+3164"
		for _, place := range []string{"h1", ".advisory", ".diff", ".excerpt", ".advice h2", ".advice .prose"} {
			b.want(place, revealed)
		}
		b.want(".path", `<img src=x onerror=window.owned=1>"U+202E.py`)
		b.want(".diff .notice", "invisible or direction-changing")
		b.inspect("hostile")
		b.wantInert(link)

		for _, view := range []struct{ keys, selector, words string }{
			{"v", ".file", revealed},
			{"-", "button.stop", `onerror=window.owned=1>"U+202E.py`},
			{"/" + markup + kb.Enter, ".search .stop", revealed},
		} {
			b.press(view.keys)
			b.want(view.selector, view.words)
			b.inspect("hostile-repository")
			b.wantInert(link)
		}

		b.press(kb.Escape + "yyy" + markup + kb.Escape + "m" + markup)
		b.sign()
		b.wantInert(link)
		b.follow("j")
		b.wantInert(link)
		b.wantExactly("#entry, #note", markup+"|"+markup)
		if review := r.dossiers()[0].Reviews[0]; review.Note != markup || review.Fix.EntryPoint != markup {
			t.Errorf("the review is %+v", review)
		}
	})
}
