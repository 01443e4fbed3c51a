package report_test

import (
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/report"
	"github.com/assaybench/assay/internal/testing/testenv"
)

var screenshots = flag.String("screenshots", "", "`directory` to keep pictures of the pages in")

const hostile = `"'></title></style></svg><script>window.owned=1</script><img src=x.png onerror=window.owned=1>` +
	"[link](javascript:owned) @someone http://forge.invalid/ `|*bold*\x1b[2J\u202e\r\n# {{.}} ]]>\xff"

// leastContrast finds the worst ratio, as WCAG defines it, between a text and its background.
const leastContrast = `(() => {
	const luminance = (color) => {
		const [r, g, b] = color.match(/[\d.]+/g).map((c) => (c /= 255) <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
		return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
	};
	const background = (e) => {
		const color = getComputedStyle(e).backgroundColor;
		return color === "rgba(0, 0, 0, 0)" ? background(e.parentElement) : color;
	};
	return Math.min(...[...document.querySelectorAll("body *")].filter((e) => e.firstChild?.nodeType === Node.TEXT_NODE).map((e) => {
		const ratio = luminance(getComputedStyle(e).color) / luminance(background(e));
		return Math.max(ratio, 1 / ratio);
	}));
})()`

var chromium testenv.Chromium

func TestMain(m *testing.M) {
	defer chromium.Close()
	m.Run()
}

type tab struct {
	*testenv.Browser
	t testing.TB
}

func newTab(t testing.TB) tab { return tab{chromium.Tab(t), t} }

func (b tab) show(html string) string {
	path := filepath.Join(b.t.TempDir(), "report.html")
	if err := os.WriteFile(path, []byte(html), 0o600); err != nil {
		b.t.Fatal(err)
	}
	b.Open("file://" + path)
	return "file://" + path
}

func (b tab) view(width int64, scheme string) {
	b.Do(chromedp.EmulateViewport(width, 900))
	media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
	if _, err := chromedp.Call(b.Context, emulation.SetEmulatedMedia, media); err != nil {
		b.t.Fatal(err)
	}
}

func (b tab) count(selector string) int {
	return testenv.Eval[int](b.Browser, fmt.Sprintf("document.querySelectorAll(%q).length", selector))
}

// unfold opens every fold, and has the browser lay out even what is far from view.
func (b tab) unfold() {
	testenv.Eval[bool](b.Browser, `document.querySelectorAll("details").forEach((d) => d.open = true);
		document.querySelectorAll("article, .shelf").forEach((e) => e.style.contentVisibility = "visible"); true`)
}

// checkFits fails if anything reaches past the window, or holds more than its own width.
func (b tab) checkFits() {
	b.t.Helper()
	wide := testenv.Eval[[]string](b.Browser, `[...document.querySelectorAll("body *:not(svg *, h2, thead .graphic span)")]
		.filter((e) => e.getBoundingClientRect().right > document.documentElement.clientWidth + 1 || e.clientWidth > 0 && e.scrollWidth > e.clientWidth + 1 && e.tagName !== "svg")
		.map((e) => innerWidth + ": " + e.outerHTML.slice(0, 100))`)
	if len(wide) > 0 {
		b.t.Errorf("%d elements are wider than their box, such as %q", len(wide), wide[len(wide)-1])
	}
}

func (b tab) keep(name string, content chromedp.Action[[]byte]) {
	if *screenshots == "" {
		return
	}
	if err := os.WriteFile(filepath.Join(*screenshots, name), testenv.Ask(b.Browser, content), 0o600); err != nil {
		b.t.Fatal(err)
	}
}

func TestPageInABrowser(t *testing.T) {
	b := newTab(t)
	var opened []string
	for name, in := range map[string]report.Input{"hostile": tainted(t, hostile+strings.Repeat("w", 200)), "planted": planted(hostile)} {
		opened = append(opened, b.show(write(t, report.Full(in), "html")))
		b.unfold()
		if n := b.count(`script, img, [onerror], a:not([href^="#"])`); n > 0 || testenv.Eval[bool](b.Browser, `"owned" in window`) {
			t.Errorf("%s: hostile text became %d elements, or ran", name, n)
		}
		if text := testenv.Eval[string](b.Browser, "document.body.innerText"); !strings.Contains(text, "<script>window.owned=1</script>") || strings.ContainsAny(text, "\x1b\u202e") {
			t.Errorf("%s: hostile text is not shown as plain text", name)
		}
		for _, width := range []int64{375, 1280} {
			b.view(width, "light")
			b.checkFits()
		}
		b.keep(name+".png", chromedp.CaptureScreenshot())
	}

	in := admitted(world(t, shipped, experimental))
	html := write(t, report.Full(in), "html")
	opened = append(opened, b.show(html))
	b.unfold()
	checkPlot(b, in)
	checkAccessible(b)
	checkPrint(b)
	if diff := cmp.Diff(opened, b.Requests()); diff != "" {
		t.Errorf("the pages asked for more than themselves:\n%s", diff)
	}
	if problems := b.Problems(); len(problems) > 0 {
		t.Errorf("the browser complained: %q", problems)
	}

	b.show(strings.Replace(html, "<main>", "<main><script>window.owned=1</script>", 1))
	if testenv.Eval[bool](b.Browser, `"owned" in window`) {
		t.Error("the page's policy lets a script run")
	}
}

// checkPlot measures where the browser drew the first recall of path traversal.
func checkPlot(b tab, in report.Input) {
	got := testenv.Eval[[]float64](b.Browser, `(() => {
		const plot = document.querySelector("#scope-3 .plot");
		const at = (mark, end) => plot.querySelector(mark)[end].baseVal.value / plot.getBoundingClientRect().width;
		return [at(".wilson", "x1"), at(".estimate", "x1"), at(".wilson", "x2"), at(".gate", "x1"), at(".clustered", "x1")];
	})()`)
	score, _ := in.Record.Arms[0].Scorecard.Scope(traversal)
	clustered, _ := score.Clustered("recall")
	want := []float64{0.7976, 23.0 / 24, 0.9926, 0.7, clustered.Low}
	if diff := cmp.Diff(want, got, cmp.Comparer(func(a, b float64) bool { return math.Abs(a-b) < 0.005 })); diff != "" {
		b.t.Errorf("the marks are misplaced:\n%s", diff)
	}
}

func checkPrint(b tab) {
	const a4 = 680 // pixels between the margins
	b.Do(chromedp.EmulateViewport(a4, 900))
	if _, err := chromedp.Call(b.Context, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "print"}); err != nil {
		b.t.Fatal(err)
	}
	if !testenv.Eval[bool](b.Browser, `document.querySelector("#cases details").open = false; document.querySelector("#cases details p").checkVisibility()`) {
		b.t.Error("folded cases would not be printed")
	}
	if testenv.Eval[bool](b.Browser, "document.documentElement.scrollWidth > innerWidth") {
		b.t.Error("the page is wider than the paper")
	}
	b.keep("print.png", chromedp.FullScreenshot(100))
}

func checkAccessible(b tab) {
	if n := b.count(`svg:not([aria-hidden], [role=img][aria-label]), th:not([scope]), thead th:has(> span:empty)`); n > 0 {
		b.t.Errorf("%d pictures or headers have no name", n)
	}
	if testenv.Eval[bool](b.Browser, `[...document.links].some((a) => a.hash && !document.querySelector(a.hash))`) {
		b.t.Error("a link leads nowhere")
	}
	backgrounds := map[string]bool{}
	for _, scheme := range []string{"dark", "light"} {
		b.view(1280, scheme)
		backgrounds[testenv.Eval[string](b.Browser, "getComputedStyle(document.body).backgroundColor")] = true
		if ratio := testenv.Eval[float64](b.Browser, leastContrast); ratio < 4.5 {
			b.t.Errorf("%s: some text has a contrast of %.2f", scheme, ratio)
		}
		b.keep(scheme+".png", chromedp.FullScreenshot(100))
	}
	if len(backgrounds) != 2 {
		b.t.Error("the page ignores the colour scheme")
	}
}
