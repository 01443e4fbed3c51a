package endtoend_test

import (
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/assaybench/assay/internal/testing/testenv"
)

// onTerminal runs a process with stderr, and perhaps stdout, on a terminal, and returns what was sent to it.
func onTerminal(p *process, columns int, withStdout bool) string {
	screen, terminal, err := pty.Open()
	check(err)
	defer screen.Close()
	check(pty.Setsize(terminal, &pty.Winsize{Rows: 24, Cols: uint16(columns)}))
	if p.cmd.Stderr = terminal; withStdout {
		p.cmd.Stdout = terminal
	}
	p.start()
	check(terminal.Close())
	sent, _ := io.ReadAll(screen) // On Linux it ends with an error, once the other side has closed.
	p.wait(0)
	return string(sent)
}

// visible returns what stays on the screen, where a carriage return writes over the line.
func visible(sent string) string {
	lines := strings.Split(sent, "\n")
	for i, line := range lines {
		var cells []rune
		for pass := range strings.SplitSeq(line, "\r") {
			written := []rune(pass)
			cells = append(written, cells[min(len(written), len(cells)):]...)
		}
		lines[i] = strings.TrimRight(string(cells), " ")
	}
	return strings.Join(lines, "\n")
}

func tryDetector(flags ...string) []string {
	return append(onSmallWorld("try", flags...), "--", "sh", detector, "{changed}")
}

func TestProgressIsDrawnOnlyOnATerminalAndLeavesNoTrace(t *testing.T) {
	t.Parallel()
	piped := newMachine(t).run(0, tryDetector()...)
	wantEqual(t, "stderr on a pipe", testenv.WithoutProgress(piped.stderr.String()), "")

	sent := onTerminal(newMachine(t, "TERM=xterm-256color", "NO_COLOR=1").command(tryDetector()...), 120, true)
	wantWords(t, sent, "] 0/24 replaying detector.sh", "=] 24/24 replaying detector.sh")
	wantEqual(t, "what stays on the screen", visible(sent), piped.stdout.String())
	if strings.Contains(sent, "\x1b") {
		t.Errorf("an escape sequence was sent under NO_COLOR: %q", sent)
	}
}

func TestProgressFitsANarrowTerminalAndStaysOutOfJSON(t *testing.T) {
	t.Parallel()
	const columns = 40
	p := newMachine(t).command(tryDetector("--json")...)
	sent := onTerminal(p, columns, false)
	wantWords(t, sent, "24/24")
	wantEqual(t, "completed", p.document().Completed, smallCases)
	for _, line := range regexp.MustCompile(`[^\r\n]+`).FindAllString(sent, -1) {
		if len(line) >= columns {
			t.Errorf("%q would wrap", line)
		}
	}
}
