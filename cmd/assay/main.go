// Assay measures what a security detector really finds, in a form a stranger can verify.
//
// Start with "assay demo", then "assay try". "assay help" leads to every command.
package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"
	"time"
)

func main() {
	if os.Getenv("GOGC") == "" {
		// A run makes much garbage and keeps little, so collecting at Go's pace takes a tenth of its time.
		debug.SetGCPercent(200)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second Ctrl-C ends the process at once; the store survives that too.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr, progress: newProgress(stderr), resumeHint: "run the same command again to resume"}
	root := a.rootCommand()
	root.SetArgs(args)
	stop := a.progress.run()
	err := root.ExecuteContext(ctx)
	stop()
	if err != nil && asksForJSON(args) {
		a.json = true // Parsing stops at the first mistake, which may come before the flag.
	}
	if childDied(err) {
		// Ctrl-C reaches git as well, and its death can be noticed before the signal is.
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
	return a.exitStatus(ctx, err)
}

func childDied(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && !exit.Exited() || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.EPIPE)
}

func asksForJSON(args []string) bool {
	if dash := slices.Index(args, "--"); dash >= 0 {
		args = args[:dash]
	}
	return slices.Contains(args, "--json") || slices.Contains(args, "--json=true")
}
