package testenv

import (
	"context"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// A Browser is one tab of a headless Chromium that can resolve no name but loopback's.
type Browser struct {
	// Context is for calls to chromedp that the methods here do not cover.
	Context context.Context

	t        testing.TB
	mu       sync.Mutex
	requests []string
	problems []string
}

// NewBrowser starts the chromium on PATH with an empty profile, and ends it with the test.
func NewBrowser(t testing.TB) *Browser {
	t.Helper()
	var own Chromium
	t.Cleanup(own.Close)
	return own.Tab(t)
}

// A Chromium is one process for the tests of a package to share. It starts with its first tab.
type Chromium struct {
	mu      sync.Mutex
	browser context.Context
	stop    func()
}

// Close ends the process, if it was started.
func (c *Chromium) Close() {
	if c.stop != nil {
		c.stop()
	}
}

func (c *Chromium) start(t testing.TB) {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(Tool(t, "chromium")),
		chromedp.DisableGPU,
		chromedp.WindowSize(1280, 900),
		chromedp.WSURLReadTimeout(2*time.Minute), // a busy machine is slow to start it
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1, EXCLUDE ::1"),
	)
	if os.Geteuid() == 0 { // Chromium refuses to start as root with its sandbox
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stopProcess := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeBrowser := chromedp.NewContext(ctx)
	c.stop = func() { closeBrowser(); stopProcess() }
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("starting chromium: %v", err)
	}
	c.browser = ctx
}

// Tab opens a tab, which ends with the test. Tabs share cookies and storage.
func (c *Chromium) Tab(t testing.TB) *Browser {
	t.Helper()
	Slow(t)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.browser == nil {
		c.start(t)
	}
	ctx, stopClock := context.WithTimeout(c.browser, 5*time.Minute)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeTab(); stopClock() })
	b := &Browser{Context: ctx, t: t}
	if err := chromedp.Listen(ctx, b.record); err != nil {
		t.Fatalf("opening a tab: %v", err)
	}
	return b
}

func (b *Browser) record(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch event := event.(type) {
	case *network.EventRequestWillBeSent:
		b.requests = append(b.requests, event.Request.URL)
	case *runtime.EventExceptionThrown:
		b.problems = append(b.problems, "exception: "+event.ExceptionDetails.Text)
	case *page.EventJavascriptDialogOpening:
		b.problems = append(b.problems, "dialog: "+event.Message)
	case *log.EventEntryAdded:
		if event.Entry.Level == "error" {
			b.problems = append(b.problems, event.Entry.Text)
		}
	}
}

// Open loads a file: URL or one on loopback.
func (b *Browser) Open(address string) {
	b.t.Helper()
	if !isLocal(address) {
		b.t.Fatalf("%s is neither a file nor on loopback", address)
	}
	b.Do(chromedp.Navigate(address))
}

func isLocal(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	if u.Scheme == "file" {
		return u.Host == ""
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	return u.Hostname() == "localhost" || ip.IsLoopback()
}

// Do runs actions such as chromedp.Click and chromedp.KeyEvent.
func (b *Browser) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.Context, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// Ask runs an action that has a value, such as chromedp.Text or chromedp.FullScreenshot.
func Ask[T any](b *Browser, action chromedp.Action[T]) T {
	b.t.Helper()
	value, err := chromedp.Run(b.Context, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

// Eval returns the value of a JavaScript expression, whatever the page's content security policy.
func Eval[T any](b *Browser, expression string) T {
	b.t.Helper()
	return Ask(b, chromedp.Evaluate[T](expression))
}

// Requests lists every URL that the tab has asked for.
func (b *Browser) Requests() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.requests)
}

// Problems lists the uncaught exceptions, dialogs, failed loads and policy violations so far.
func (b *Browser) Problems() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.problems)
}
