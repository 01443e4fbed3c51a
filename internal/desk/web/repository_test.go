package web_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/population"
)

const (
	filterBefore = "class Filter:\n    def visit_call(self, node):\n        return eval(node.text)\n\n\ndef parse(text):\n    return Filter().visit(text)\n"
	filterAfter  = "class Filter:\n    def visit_call(self, node):\n        return int(node.text)\n\n\ndef parse(text):\n    return Filter().visit(text)\n\n\n# only after the fix\n"
	routes       = "from app.filter import parse\n\n\ndef health():\n    return 'unparsed'\n\n\n@app.get('/people')\ndef people():\n    return find(parse(request.args['where']))\n"
)

// newFarRig has a fix whose entry point is two steps away, in a file that it did not change.
func newFarRig(t *testing.T) *rig {
	r := newRig(t)
	r.addFix("SYNTHETIC-0001", "Code injection in filters", "This advisory is synthetic.", 94,
		gittest.Files{"app/filter.py": filterBefore, "app/routes.py": routes, "README.md": "Call parse.\n", "logo.png": "\x89PNG\x00", "long.txt": strings.Repeat("line\n", 1500)},
		gittest.Files{"app/filter.py": filterAfter})
	r.source()
	return r
}

func TestAnEntryPointIsTracedFromTheKeyboard(t *testing.T) {
	atBothWidths(t, func(t *testing.T, b tab) {
		r := newFarRig(t)
		link := r.serve(r.fixes()).link
		b.Open(link)
		address := testenv.Eval[string](b.Browser, "location.href")

		b.press("yyw")
		b.wantExactly(".search h2 code", "visit_call|Filter")
		b.inspect("mentions")
		b.press("jj")
		b.want(".at", "in parse")
		b.press("w")
		b.want(".search h2", "Mentions of parse 4 lines")
		b.wantExactly(".search figcaption", "app/filter.py|app/routes.py|README.md")
		b.press("]" + kb.ArrowDown + kb.Enter)
		b.want(".file .at", "return find(parse(")
		b.press("[" + kb.Enter)
		b.wantExactly("#entry", "app/routes.py:8 in people")
		b.inspect("repository")

		b.press(kb.Backspace)
		b.want(".search .at", "in people")
		b.back()
		b.want(".search h2", "Mentions of Filter")
		b.press(kb.Escape)
		b.want("h1", "Code injection")
		b.press("b")
		b.want(".search h2", "Mentions of Filter")
		if now := testenv.Eval[string](b.Browser, "location.href"); now != address {
			t.Errorf("the browser's history has %s", now)
		}

		b.press("y")
		b.sign()
		b.wantInert(link)
		if got := r.dossiers()[0].Reviews[0].Fix.EntryPoint; got != "app/routes.py:8 in people" {
			t.Errorf("the entry point is %q", got)
		}
	})
}

func TestAnyFileOfTheParentOpensAndAClickRecordsItsLine(t *testing.T) {
	atBothWidths(t, func(t *testing.T, b tab) {
		r := newFarRig(t)
		b.Open(r.serve(r.fixes()).link)
		b.press("etyped by hand")
		b.click("#browse", "Repository")
		b.wantExactly(".stop", "app/|README.md|logo.png|long.txt")
		b.click(".stop", "logo.png")
		b.want(".view [role=alert]", "it is not text")
		b.click("#crumbs button", "own/")
		b.click(".stop", "long.txt")
		b.click("button.stop", "Lines 1002 to 1500")
		b.want(".file .row.at", "1002")

		b.click("#search", "")
		b.press("only after the fix" + kb.Enter)
		b.want(".search h2", "0 lines")
		b.press("ROUTES" + kb.Enter)
		b.wantExactly(".search h2", "ROUTES 0 lines")
		b.press("routes" + kb.Enter)
		b.click(".search .stop", "app/routes.py")
		b.click(".file .row code", "def people")
		b.wantExactly("#entry", "app/routes.py:9 in people")
		b.click("#cited button", "Undo")
		b.wantExactly("#entry", "typed by hand")
		b.click(".file .row code", "@app.get")
		b.click("#mentions", "Mentions")
		b.want(".search h2", "Mentions of people")
		b.click("#back", "")
		b.click(".file .link", "mentions")
		b.want(".search h2", "Mentions of health")
		b.click("#trace", "Trace it")
		b.want(".search h2", "Mentions of visit_call")

		b.press(kb.Escape)
		b.follow("R")
		b.wantExactly("#entry", "")
	})
}

func TestAFixCanBeReviewedWithoutItsRepository(t *testing.T) {
	atBothWidths(t, func(t *testing.T, b tab) {
		r := newFarRig(t)
		r.seat.Mirrors = population.Mirrors{Dir: t.TempDir()}
		b.Open(r.serve(r.fixes()).link)
		b.want(".excerpt", "eval(node.text)")
		b.press("v")
		b.want(".view [role=alert]", "clone it to DIR/synthetic.invalid/demo/own, and pass --mirrors DIR")
		b.press(kb.Escape + "yyypeople")
		b.sign()
		b.want("[role=status]", "as confirmed")
	})
}
