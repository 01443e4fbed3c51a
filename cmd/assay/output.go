package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/store"
)

// An exitCode is returned as an error by a command that has already said what happened.
type exitCode int

const (
	exitDone         exitCode = 0
	exitFailed       exitCode = 1
	exitUsage        exitCode = 2
	exitInsufficient exitCode = 3
	exitImpaired     exitCode = 4
	exitInterrupted  exitCode = 130
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// A page collects a command's answer for people. Whatever is written to it
// reaches the terminal as text, and tabs line up as columns.
type page struct {
	table *tabwriter.Writer
	place place
}

// line writes one line. Its arguments cannot start another line or column.
func (p page) line(format string, args ...any) {
	for i, arg := range args {
		switch arg.(type) {
		case int, int64, uint64, float64, bool:
		default:
			args[i] = plain.Text(fmt.Sprint(arg))
		}
	}
	fmt.Fprintf(p.table, format+"\n", args...)
}

// emit prints a command's answer: document under --json, and otherwise what describe writes.
func emit[T any](a *app, document T, describe func(page)) error {
	a.progress.clear()
	a.printed = true
	if a.json {
		return writeJSON(a.stdout, document)
	}
	p := page{tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0), a.place()}
	describe(p)
	return p.table.Flush()
}

func writeJSON[T any](w io.Writer, document T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}

// tell prints a message for people on stderr.
func (a *app) tell(format string, args ...any) {
	a.progress.aside(func() {
		for line := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
			fmt.Fprintln(a.stderr, plain.Text(line))
		}
	})
}

func (a *app) warn(problem error) { a.tell("assay: warning: %v", problem) }

// exitStatus reports err and returns the process's exit status.
func (a *app) exitStatus(ctx context.Context, err error) int {
	if err == nil {
		return int(exitDone)
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	code := classify(err)
	if ctx.Err() != nil {
		code, err = exitInterrupted, errors.New("interrupted; "+a.resumeHint)
	}
	a.tell("assay: %v", err)
	if a.json && !a.printed {
		_ = writeJSON(a.stdout, map[string]string{"error": err.Error()}) // the message is on stderr already
	}
	return int(code)
}

func classify(err error) exitCode {
	switch {
	case errors.Is(err, assay.ErrInstrument):
		return exitImpaired
	case errors.Is(err, assay.ErrInsufficient):
		return exitInsufficient
	case errors.Is(err, store.ErrCorrupt):
		return exitFailed
	}
	return exitUsage
}
