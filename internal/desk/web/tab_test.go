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
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/assaybench/assay/internal/testing/testenv"
)

var (
	screenshots = flag.String("screenshots", "", "`directory` to keep pictures of the pages in")
	chromium    testenv.Chromium
)

func TestMain(m *testing.M) {
	defer chromium.Close()
	m.Run()
}

const (
	markup  = `"'></title></textarea></select><script>window.owned=1</script><img src=x onerror=window.owned=1>{{.}}`
	hidden  = "\u202e\u2066\u200b\x1b\u3164"
	hostile = markup + hidden
)

const desktop, phone = 1280, 375

// A tab is driven by its keyboard and its mouse alone.
type tab struct {
	*testenv.Browser
	t     *testing.T
	width int64
}

// atBothWidths runs a test in a blank tab of each width.
func atBothWidths(t *testing.T, test func(t *testing.T, b tab)) {
	t.Run("desktop", func(t *testing.T) { test(t, newTab(t, desktop)) })
	t.Run("phone", func(t *testing.T) { test(t, newTab(t, phone)) })
}

func newTab(t *testing.T, width int64) tab {
	b := tab{chromium.Tab(t), t, width}
	b.view(width, "light")
	b.toFront()
	return b
}

func (b tab) toFront() { must(chromedp.Call(b.Context, page.BringToFront, struct{}{})) }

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

// load does something that leads to another page, and waits for it.
func (b tab) load(what string, action chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.Context, time.Minute)
	defer cancel()
	if _, err := chromedp.RunResponse(ctx, action); err != nil {
		b.t.Fatalf("%q led to no page: %v; the focus is on %q", what, err, b.text(":focus"))
	}
}

func (b tab) follow(keys string) {
	b.t.Helper()
	b.load(keys, keystrokes(keys, 0))
}

func (b tab) sign() {
	b.t.Helper()
	b.load("Ctrl-Enter", keystrokes(kb.Enter, chromedp.ModifierCtrl))
}

// clicking scrolls to the first element shown that has the words, and clicks whatever is on top there.
func (b tab) clicking(selector, words string) chromedp.Action[chromedp.Void] {
	b.t.Helper()
	b.want(selector, words)
	at := testenv.Eval[[2]float64](b.Browser, fmt.Sprintf(`{
		const target = %s.find((e) => e.innerText.includes(%q));
		target.scrollIntoView({block: "center"});
		const box = target.getClientRects()[0];
		[box.x + box.width / 2, box.y + box.height / 2];
	}`, shown(selector), words))
	return chromedp.MouseClickXY(at[0], at[1])
}

func (b tab) click(selector, words string) {
	b.t.Helper()
	b.Do(b.clicking(selector, words))
}

func (b tab) clickThrough(selector, words string) {
	b.t.Helper()
	b.load(selector, b.clicking(selector, words))
}

// back is the browser's own button.
func (b tab) back() { testenv.Eval[bool](b.Browser, `history.back(), true`) }

func (b tab) view(width int64, scheme string) {
	b.Do(chromedp.EmulateViewport(width, 860))
	must(chromedp.Call(b.Context, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}))
}

func shown(selector string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].filter((e) => e.checkVisibility({visibilityProperty: true}))`, selector)
}

// reading gives the text of each element shown, or the value of a field.
func reading(selector string) string {
	return shown(selector) + `.map((e) => e.matches("input, select, textarea") ? e.value : e.innerText).join("|")`
}

func (b tab) text(selector string) string { return testenv.Eval[string](b.Browser, reading(selector)) }

// eventually reports whether an expression comes true. It outlasts a change of page.
func (b tab) eventually(expression string) bool {
	ctx, cancel := context.WithTimeout(b.Context, time.Minute)
	defer cancel()
	for poll := time.Tick(25 * time.Millisecond); ctx.Err() == nil; <-poll {
		if holds, _ := chromedp.Run(ctx, chromedp.Evaluate[bool](`document.readyState === "complete" && `+expression)); holds {
			return true
		}
	}
	return false
}

func (b tab) want(selector, words string) {
	b.t.Helper()
	if !b.eventually(fmt.Sprintf(`%s.length > 0 && %s.includes(%q)`, shown(selector), reading(selector), words)) {
		b.t.Fatalf("%s reads %q, want %q; the alert is %q; %q", selector, b.text(selector), words, b.text("[role=alert]"), b.Problems())
	}
}

func (b tab) wantExactly(selector, text string) {
	b.t.Helper()
	if !b.eventually(fmt.Sprintf(`%s === %q`, reading(selector), text)) {
		b.t.Fatalf("%s reads %q, want %q; %q", selector, b.text(selector), text, b.Problems())
	}
}

// wantAnswers checks the radio buttons and boxes that are ticked.
func (b tab) wantAnswers(values string) {
	b.t.Helper()
	b.wantExactly("input:checked", values)
}

// inspect checks that the page fits its window, and keeps pictures if asked.
func (b tab) inspect(name string) {
	b.t.Helper()
	if testenv.Eval[bool](b.Browser, `[...document.querySelectorAll("html, aside, nav, dialog")].some((e) => e.scrollWidth > e.clientWidth)`) {
		b.t.Errorf("%s overflows a window of %d", name, b.width)
	}
	if *screenshots == "" {
		return
	}
	for _, scheme := range []string{"dark", "light"} {
		b.view(b.width, scheme)
		picture := testenv.Ask(b.Browser, chromedp.CaptureScreenshot())
		check(os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%d-%s.png", name, b.width, scheme)), picture, 0o600))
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
		b.t.Error(problem)
	}
}
