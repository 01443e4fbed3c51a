package main

import (
	"fmt"
	"io"
	"os"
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
)

// progress keeps one line up to date on a terminal, and writes nothing anywhere else.
type progress struct {
	terminal *os.File

	mu    sync.Mutex
	drawn time.Time
	width int
}

func newProgress(w io.Writer) *progress {
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return &progress{terminal: file}
	}
	return &progress{}
}

func (p *progress) update(step string, done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.terminal == nil || total <= 0 || done < total && time.Since(p.drawn) < redrawInterval {
		return
	}
	filled := barWidth * min(done, total) / total
	line := fmt.Sprintf("[%s%s] %d/%d %.36s", strings.Repeat("=", filled), strings.Repeat(" ", barWidth-filled), done, total, plain.Text(step))
	// A line that wrapped could not be drawn over.
	if columns, _, err := term.GetSize(int(p.terminal.Fd())); err == nil && columns > 0 {
		line, p.width = fmt.Sprintf("%.*s", columns-1, line), min(p.width, columns-1)
	}
	fmt.Fprintf(p.terminal, "\r%-*s", p.width, line)
	p.drawn, p.width = time.Now(), utf8.RuneCountInString(line)
}

// clear makes way for other output.
func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.width > 0 {
		fmt.Fprintf(p.terminal, "\r%*s\r", p.width, "")
		p.width = 0
	}
}
