// Package process runs a program within limits, in a sandbox if there is one, and leaves nothing of it running.
package process

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"
)

// maxStderr is how much of the standard error is kept. The rest is dropped.
const maxStderr = 1 << 20

// Limits bound one run. A zero field sets no limit.
type Limits struct {
	Timeout time.Duration
	// Stall is how long the program may go without output or use of a processor.
	Stall time.Duration
	// Memory bounds the resident memory of the program and its descendants, in bytes.
	Memory int64
	// Output bounds the standard output, in bytes.
	Output int64
}

// A Command is a program and all that it is given.
type Command struct {
	Args []string
	Dir  string
	// Env is the whole environment. If it is nil, the program gets this process's.
	Env []string
	// Temp is a private directory, which becomes TMPDIR and marks the processes of this run. A sandbox needs one.
	Temp  string
	Stdin io.Reader
	// Stdout and Stderr, where set, get the output that the Result would.
	Stdout, Stderr io.Writer
	Limits         Limits
	// Sandbox is nil for a program that runs in a plain process group.
	Sandbox *Sandbox
	// Read and Write list further directories that the sandbox shows to this run alone.
	Read, Write []string
}

// An Ending is why a run is over.
type Ending int

// The endings. Only a program that Exited has a status.
const (
	Exited Ending = iota
	NotStarted
	Signalled
	TimedOut
	Stalled
	Exhausted
	cancelled
)

// A Result is how a run ended.
type Result struct {
	Stdout, Stderr []byte
	// StderrCut is set if there was more standard error than is kept.
	StderrCut bool
	Status    int
	Ending    Ending
	// Reason explains any ending but Exited. It names no path.
	Reason string
}

// Err returns nil for a program that exited with status 0.
func (r Result) Err() error {
	if r.Ending == Exited && r.Status == 0 {
		return nil
	}
	return errors.New(cmp.Or(r.Reason, fmt.Sprintf("exit status %d", r.Status)))
}

// Run runs a command. When it returns, the command's process group has been killed,
// and so has any process that left the group but kept Temp as its TMPDIR.
// The only error is that of the context.
func Run(ctx context.Context, c Command) (Result, error) {
	args := c.Args
	if c.Sandbox != nil {
		args = c.Sandbox.wrap(c)
	}
	stdout, stderr := &capture{to: c.Stdout, limit: c.Limits.Output, full: make(chan struct{})}, &capture{to: c.Stderr}
	if c.Stderr == nil {
		stderr.limit = maxStderr
	}
	cmd := exec.Command(args[0], args[1:]...) //nolint:noctx // supervise ends the whole group.
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Dir, c.Env, c.Stdin, stdout, stderr
	cmd.SysProcAttr, cmd.WaitDelay = attributes(), 2*time.Second
	if c.Temp != "" {
		cmd.Env = append(cmd.Environ(), "TMPDIR="+c.Temp)
	}
	// The kernel kills the child when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		return Result{Ending: NotStarted, Reason: "the program did not start: " + cmp.Or(errors.Unwrap(err), err).Error()}, ctx.Err()
	}
	pid := cmd.Process.Pid
	exited, verdict := make(chan struct{}), make(chan Result, 1)
	go func() {
		result := supervise(ctx, pid, c.Limits, stdout, stderr, exited)
		if result.Ending != Exited {
			killGroup(cmd.Process)
			EndUsers(c.Temp)
		}
		verdict <- result
	}()
	awaitExit(pid)
	err := cmd.Wait()
	killGroup(cmd.Process)
	close(exited)
	if errors.Is(err, exec.ErrWaitDelay) {
		EndUsers(c.Temp)
	} else if c.Sandbox == nil {
		endStrays(pid, c.Temp)
	}
	result := <-verdict
	result.Stdout, result.Stderr, result.Status = stdout.data.Bytes(), stderr.data.Bytes(), cmd.ProcessState.ExitCode()
	result.StderrCut = stderr.overflowed()
	switch status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus); {
	case result.Ending != Exited:
	case stdout.overflowed():
		result.Ending, result.Reason = Exhausted, TooMuchOutput(c.Limits.Output)
	case status.Signaled():
		result.Ending, result.Reason = Signalled, "the program was ended by a signal: "+status.Signal().String()
	}
	return result, ctx.Err()
}

// TooMuchOutput words the reason for output past a limit.
func TooMuchOutput(limit int64) string {
	return fmt.Sprintf("the program wrote more than %d MiB of output", limit>>20)
}

// supervise returns when the program exits, or with the reason to end it.
func supervise(ctx context.Context, pid int, limits Limits, stdout, stderr *capture, exited <-chan struct{}) Result {
	var timeout <-chan time.Time
	if limits.Timeout > 0 {
		timeout = time.After(limits.Timeout)
	}
	// A look reads all of /proc, so a program that runs for long is looked at less often.
	const soonest, latest = 100 * time.Millisecond, 400 * time.Millisecond
	started, ticker := time.Now(), time.NewTicker(soonest)
	defer ticker.Stop()
	var progress int64
	progressed := time.Now()
	for {
		select {
		case <-exited:
			return Result{Ending: Exited}
		case <-ctx.Done():
			return Result{Ending: cancelled}
		case <-timeout:
			return Result{Ending: TimedOut, Reason: fmt.Sprintf("no answer within %s", limits.Timeout)}
		case <-stdout.full:
			return Result{Ending: Exhausted, Reason: TooMuchOutput(limits.Output)}
		case <-ticker.C:
		}
		ticker.Reset(min(max(time.Since(started)/10, soonest), latest))
		memory, ticks, measured := usage(pid)
		if limits.Memory > 0 && memory > limits.Memory {
			return Result{Ending: Exhausted, Reason: fmt.Sprintf("the program used more than %d MiB of memory", limits.Memory>>20)}
		}
		if now := ticks + stdout.total.Load() + stderr.total.Load(); now != progress || !measured {
			progress, progressed = now, time.Now()
		}
		if limits.Stall > 0 && time.Since(progressed) > limits.Stall {
			return Result{Ending: Stalled, Reason: fmt.Sprintf("no output and no work for %s", limits.Stall)}
		}
	}
}

// A capture keeps output up to a limit, and closes full, if it has one, on passing it.
type capture struct {
	to    io.Writer
	limit int64
	full  chan struct{}
	data  bytes.Buffer
	total atomic.Int64
}

func (c *capture) overflowed() bool { return c.limit > 0 && c.total.Load() > c.limit }

func (c *capture) Write(p []byte) (int, error) {
	was := c.overflowed()
	c.total.Add(int64(len(p)))
	if !c.overflowed() {
		return cmp.Or[io.Writer](c.to, &c.data).Write(p)
	}
	if !was && c.full != nil {
		close(c.full)
	}
	return len(p), nil
}
