package report_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/report"
	"github.com/assaybench/assay/internal/testing/testenv"
)

func atBothWidths(t *testing.T, page string, check func(tab)) {
	for name, width := range map[string]int64{"desktop": 1280, "phone": 375} {
		t.Run(name, func(t *testing.T) {
			b := newTab(t)
			b.view(width, "light")
			address := b.show(page)
			check(b)
			if diff := cmp.Diff([]string{address}, b.Requests()); diff != "" || len(b.Problems()) > 0 {
				t.Errorf("the page asked for more than itself, or the browser complained: %q\n%s", b.Problems(), diff)
			}
		})
	}
}

// follow clicks the first link with some text under a selector, and returns the cases then shown beside its target.
func (b tab) follow(selector, text string) []string {
	b.t.Helper()
	return testenv.Eval[[]string](b.Browser, fmt.Sprintf(`[...document.querySelectorAll(%q)].find((a) => a.textContent === %q).click();
		[...document.querySelector(":target").parentElement.querySelectorAll(".case")].filter((c) => c.checkVisibility()).map((c) => c.firstChild.textContent)`, selector, text))
}

func (b tab) await(condition string) {
	b.t.Helper()
	for !testenv.Eval[bool](b.Browser, condition) { // The tab's deadline ends this.
		time.Sleep(10 * time.Millisecond)
	}
}

func (b tab) holds(what, condition string) {
	b.t.Helper()
	if !testenv.Eval[bool](b.Browser, condition) {
		b.t.Errorf("it is not so that %s", what)
	}
}

func TestACountLeadsToItsCasesAndACaseToItsCode(t *testing.T) {
	f := newForge(t, 3, strings.NewReplacer("\r", "", "\n", "").Replace(hostile)+strings.Repeat("w", 2000))
	atBothWidths(t, f.draw(t, report.Full(quotable(t, f, shipped, steady("steady", 5, 7)))), func(b tab) {
		for _, count := range []struct {
			selector, text, each string
			cases                int
		}{
			{".grid a", "47.1% (8/17)", "shipped: hit", 8},
			{".grid a", "3.5 (7/200)", "steady: false alarm", 7},
			{"#language-2-cases > .filter a", "31", "shipped: hit", 31},
			{"#scope-3-cases .filter a", "12", "steady: miss", 12},
		} {
			shown := b.follow(count.selector, count.text)
			if len(shown) != count.cases || strings.Count(strings.Join(shown, "\n"), count.each) != count.cases {
				b.t.Errorf("%s shows %q", count.text, shown)
			}
		}
		b.follow(":target a", "Show all")
		b.holds("every case is back", `[...document.querySelectorAll(".case")].every((c) => c.checkVisibility())`)

		b.holds("code starts folded", `!document.querySelector(".source").checkVisibility()`)
		b.Do(chromedp.Focus("#scope-2-cases .case:nth-of-type(2) summary"), chromedp.KeyEvent("\r"))
		b.Do(chromedp.WaitVisible(".case[open] .flagged mark"))
		says(b.t.(*testing.T), testenv.Eval[string](b.Browser, `document.querySelector(".case[open] .flagged").innerText`),
			"value_12 = lookup(", "<script>window.owned=1</script>", "U+202E", "shipped rule-path-traversal")
		b.holds("code stays text", `!document.querySelector("script, img") && !("owned" in window)`)
		b.holds("sites, findings and other lines look different", `new Set([".flagged", ".site:not(.flagged)", "div:not([class])"]
			.map((s) => getComputedStyle(document.querySelector(".case[open] .source " + s)).backgroundColor)).size === 3`)
		b.unfold()
		b.checkFits()
		checkAccessible(b)
	})
}

func TestTheTopOfThePageHasTheAnswerThePlotAndTheGrid(t *testing.T) {
	in := onSuite(t, steady("mine", 2, 4), steady("bandit", 12, 50), steady("ruff", 9, 4), steady("semgrep", 9, 4), smallDiff)
	atBothWidths(t, write(t, report.Full(in), "html"), func(b tab) {
		b.holds("the answer is on the first screen", `document.querySelector(".answer").getBoundingClientRect().bottom < 600`)
		b.holds("the plot is between it and the grid", `[...document.querySelectorAll(".answer, .chart, .grid")].map((e) => e.className).join().includes("answer,chart,grid")`)
		// The places of bandit's marks, as shares of the axes.
		got := testenv.Eval[[]float64](b.Browser, `(() => {
			const axes = document.querySelector(".chance").getBBox(), marks = document.querySelector(".panel g.colour-2");
			const dot = marks.querySelector(".dot"), whisker = marks.querySelector(".recall");
			const up = (y) => 1 - (y.baseVal.value - axes.y) / axes.height;
			return [((dot.cx.baseVal.value - axes.x) / axes.width) ** 2, up(dot.cy), up(whisker.y2), up(whisker.y1)];
		})()`)
		if diff := cmp.Diff([]float64{0.25, 24.0 / 41, 0.434, 0.722}, got, cmp.Comparer(func(a, b float64) bool { return math.Abs(a-b) < 0.005 })); diff != "" {
			b.t.Errorf("the marks are misplaced:\n%s", diff)
		}
		if got := [4]int{b.count(".panel"), b.count(".panel .measured"), b.count(".panel .published"), b.count(".panel .control")}; got != [4]int{1, 1, 3, 1} {
			b.t.Errorf("panels, arms, presets and controls: %v", got)
		}
		b.holds("no name covers another", `[...document.querySelectorAll(".panel .label")].map((e) => e.getBoundingClientRect()).every((a, i, all) =>
			all.slice(0, i).every((b) => a.right < b.left || b.right < a.left || a.bottom < b.top + 4 || b.bottom < a.top + 4))`)
		b.holds("headings stay in view, above their columns", `(() => {
			const grid = document.querySelectorAll(".grid")[1], row = [...grid.rows].findLast((r) => r.cells.length > 1 && r.getBoundingClientRect().bottom < grid.getBoundingClientRect().bottom - 100);
			row.scrollIntoView();
			const box = (e) => e.getBoundingClientRect();
			return box(grid).top < -100 && Math.abs(box(grid.tHead).top) < 1 && [...row.cells].every((c, i) => Math.abs(box(c).left - box(grid.rows[0].cells[i]).left) < 2);
		})()`)
		b.unfold()
		b.checkFits()
	})
}

func TestEveryLinkOfALargeReportLeadsSomewhere(t *testing.T) {
	b := newTab(t)
	b.show(write(t, report.Full(large(t, 3, 1, nil)), "html"))
	b.holds("each link has one target", `(() => {
		const ids = [...document.querySelectorAll("[id]")].map((e) => "#" + e.id), known = new Set(ids);
		return known.size === ids.length && [...document.links].every((a) => !a.hash || known.has(a.hash));
	})()`)
	if shown := b.follow(".grid .count a", "2 missed"); len(shown) != 2 {
		t.Errorf("2 missed shows %q", shown)
	}
	// Shelves far from view have a guessed height, which must not lead the page astray.
	b.await(`document.querySelector(":target").checkVisibility({contentVisibilityAuto: true})`)
	b.holds("the chosen cases are in view", `(({top}) => top >= 0 && top < innerHeight / 2)(document.querySelector(":target").getBoundingClientRect())`)
	b.Do(chromedp.Click(`nav a[href="#cases"]`))
	b.await(`document.querySelector(".case").checkVisibility({contentVisibilityAuto: true})`)
}

// BenchmarkLargestSuite draws and opens the report of five detectors on 600 fixes and 12,000 pushes.
func BenchmarkLargestSuite(b *testing.B) {
	f := newForge(b, 30, "")
	r := report.Full(large(b, 6, 6, f))
	page := f.draw(b, r)
	b.Run("draw", func(b *testing.B) {
		for b.Loop() {
			f.draw(b, r)
		}
		b.ReportMetric(float64(len(page))/1e6, "MB")
		b.ReportMetric(float64(strings.Count(page, `<details class="case`)), "cases")
	})
	b.Run("open", func(b *testing.B) {
		browser := newTab(b)
		if _, err := chromedp.Call(browser.Context, performance.Enable, performance.EnableParams{}); err != nil {
			b.Fatal(err)
		}
		address := browser.show(page)
		before := browser.processorSeconds()
		for b.Loop() {
			browser.Open(address)
			testenv.Eval[float64](browser.Browser, "document.body.getBoundingClientRect().height") // waits for the layout
		}
		b.ReportMetric((browser.processorSeconds()-before)/float64(b.N), "cpu-s/op")
	})
}

// processorSeconds is the time that the tab's process has used.
func (b tab) processorSeconds() float64 {
	got, err := chromedp.Call(b.Context, performance.GetMetrics, cdp.Empty{})
	if err != nil {
		b.t.Fatal(err)
	}
	return got.Metrics[slices.IndexFunc(got.Metrics, func(m *performance.Metric) bool { return m.Name == "ProcessTime" })].Value
}
