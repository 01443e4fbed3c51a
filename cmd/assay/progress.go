package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/assaybench/assay/internal/plain"
)

const (
	barWidth       = 24
	redrawInterval = 100 * time.Millisecond
	// lineInterval is how often a log gets a line. Work that ends sooner prints none.
	lineInterval = 10 * time.Second
	// noticeableWait is how long something is waited for before it is named.
	noticeableWait = 3 * time.Second
)

// progress says how far long work has come: on a terminal in one line that
// it keeps up to date, and anywhere else in a new line now and then.
type progress struct {
	out      io.Writer
	terminal *os.File

	mu sync.Mutex
	// began is zero unless a command is at work that will not talk to its user until it ends.
	began time.Time
	step  step
	waits []*wait
	drawn time.Time
	width int
}

// A step is under way while done is below total.
type step struct {
	name        string
	done, total int
	// The step had come to first at since. What was done before then tells nothing of its pace.
	first int
	since time.Time
}

type wait struct {
	what     string
	isServer bool
	since    time.Time
}

func newProgress(w io.Writer) *progress {
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return &progress{out: w, terminal: file}
	}
	return &progress{out: w}
}

// run speaks until stop is called.
func (p *progress) run() (stop func()) {
	ticker, stopped := time.NewTicker(lineInterval), make(chan struct{})
	if p.terminal != nil {
		ticker.Reset(time.Second)
	}
	var speaking sync.WaitGroup
	speaking.Go(func() {
		for {
			select {
			case <-ticker.C:
				p.tick()
			case <-stopped:
				return
			}
		}
	})
	return func() {
		ticker.Stop()
		close(stopped)
		speaking.Wait()
	}
}

// working has a log hear from the command between its steps too, until it prints its answer.
func (p *progress) working() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.began = time.Now()
}

func (p *progress) update(name string, done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := p.step; s.name != name || s.total != total || done < s.done {
		p.step = step{name: name, total: total, first: done, since: time.Now()}
	}
	if p.step.done = done; p.terminal != nil && total > 0 && (done >= total || time.Since(p.drawn) >= redrawInterval) {
		p.draw()
	}
}

func (p *progress) waitingForRepository(name string) (done func()) {
	return p.waitingFor(&wait{what: name})
}

func (p *progress) waitingForServer(address string) (done func()) {
	return p.waitingFor(&wait{what: address, isServer: true})
}

// waitingFor names something for as long as it holds the work up.
func (p *progress) waitingFor(w *wait) (done func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w.since = time.Now()
	p.waits = append(p.waits, w)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.waits = slices.DeleteFunc(p.waits, func(other *wait) bool { return other == w })
	}
}

func (p *progress) tick() {
	p.mu.Lock()
	defer p.mu.Unlock()
	busy, remarks := p.step.done < p.step.total, p.remarks()
	switch {
	case p.terminal != nil && (busy || remarks != ""):
		p.draw()
	case p.terminal != nil:
	case busy && p.step.total == 1:
		fmt.Fprintf(p.out, "assay: %s: %s so far%s\n", plain.Text(p.step.name), rough(time.Since(p.step.since)), remarks)
	case busy:
		fmt.Fprintf(p.out, "assay: %s: %d of %d%s\n", plain.Text(p.step.name), p.step.done, p.step.total, remarks)
	case !p.began.IsZero():
		fmt.Fprintf(p.out, "assay: still working after %s%s\n", rough(time.Since(p.began)), remarks)
	case remarks != "":
		fmt.Fprintf(p.out, "assay: still working%s\n", remarks)
	}
}

// remarks gives the time left at the step's pace so far, and the longest waits. A server comes first, since it may hold up the rest.
func (p *progress) remarks() (text string) {
	const mostNamed = 3
	if s := p.step; s.first < s.done && s.done < s.total && time.Since(s.since) >= noticeableWait {
		text = ", about " + rough(time.Since(s.since)/time.Duration(s.done-s.first)*time.Duration(s.total-s.done)) + " left"
	}
	var seen, named []string
	for _, servers := range []bool{true, false} {
		for _, w := range p.waits {
			if waited := time.Since(w.since); w.isServer == servers && waited >= noticeableWait && len(seen) < mostNamed && !slices.Contains(seen, w.what) {
				seen, named = append(seen, w.what), append(named, fmt.Sprintf("%s (%s)", plain.Text(w.what), rough(waited)))
			}
		}
	}
	if len(named) > 0 {
		text += "; waiting for " + strings.Join(named, ", ")
	}
	return text
}

func rough(d time.Duration) string {
	switch {
	case d < 100*time.Second:
		return fmt.Sprintf("%.0f s", max(d.Seconds(), 1))
	case d < 100*time.Minute:
		return fmt.Sprintf("%.0f min", d.Minutes())
	}
	return fmt.Sprintf("%.1f h", d.Hours())
}

func (p *progress) draw() {
	line := strings.TrimPrefix(p.remarks(), "; ")
	if s := p.step; s.total > 0 {
		filled := barWidth * min(s.done, s.total) / s.total
		line = fmt.Sprintf("[%s%s] %d/%d %.36s%s", strings.Repeat("=", filled), strings.Repeat(" ", barWidth-filled), s.done, s.total, plain.Text(s.name), p.remarks())
	}
	// A line that wrapped could not be drawn over.
	if columns, _, err := term.GetSize(int(p.terminal.Fd())); err == nil && columns > 0 {
		line, p.width = fmt.Sprintf("%.*s", columns-1, line), min(p.width, columns-1)
	}
	fmt.Fprintf(p.terminal, "\r%-*s", p.width, line)
	p.drawn, p.width = time.Now(), utf8.RuneCountInString(line)
}

// clear ends the work that is being shown, to make way for the command's answer.
func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.step, p.began = step{}, time.Time{}
	p.erase()
}

// aside writes a message while the work goes on.
func (p *progress) aside(write func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	write()
}

func (p *progress) erase() {
	if p.width > 0 {
		fmt.Fprintf(p.terminal, "\r%*s\r", p.width, "")
		p.width = 0
	}
}
