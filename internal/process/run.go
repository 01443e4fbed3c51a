// Package process runs a detector's program within limits, in a sandbox if there is one.
package process

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/assaybench/assay/manifest"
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
	// Args begins with the program's absolute path.
	Args []string
	Dir  string
	// Home is a private directory, which becomes HOME and TMPDIR.
	Home   string
	Env    []string
	Limits Limits
	// Sandbox is nil for a program that runs in a plain process group.
	Sandbox *Sandbox
}

// A Result is how a run ended.
type Result struct {
	Stdout, Stderr []byte
	Status         int
	// State is Completed if the program exited by itself, with any status.
	State  manifest.State
	Reason string
}

// Run runs a command. When it returns, the command's process group has been killed,
// and so has any process that left the group but kept its environment.
// The only error is that of the context.
func Run(ctx context.Context, c Command) (Result, error) {
	args := c.Args
	if c.Sandbox != nil {
		args = c.Sandbox.wrap(c)
	}
	stdout, stderr := &capture{limit: c.Limits.Output, full: make(chan struct{})}, &capture{limit: maxStderr}
	cmd := &exec.Cmd{
		Path: args[0], Args: args, Dir: c.Dir, Stdout: stdout, Stderr: stderr,
		Env:         append([]string{"HOME=" + c.Home, "TMPDIR=" + c.Home}, c.Env...),
		SysProcAttr: attributes(),
		WaitDelay:   2 * time.Second,
	}
	// The kernel kills the child when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		var errno syscall.Errno
		errors.As(err, &errno)
		return Result{State: manifest.InstrumentFailure, Reason: "the program did not start: " + errno.Error()}, ctx.Err()
	}
	pid := cmd.Process.Pid
	exited, verdict := make(chan struct{}), make(chan Result, 1)
	go func() {
		result := supervise(ctx, pid, c.Limits, stdout, stderr, exited)
		if result.State != manifest.Completed {
			_ = syscall.Kill(-pid, syscall.SIGKILL)
			EndUsers(c.Home)
		}
		verdict <- result
	}()
	awaitExit(pid)
	err := reap(cmd, exited)
	if errors.Is(err, exec.ErrWaitDelay) {
		EndUsers(c.Home)
	} else if c.Sandbox == nil {
		endStrays(pid, c.Home)
	}
	result := <-verdict
	result.Stdout, result.Stderr, result.Status = stdout.data.Bytes(), stderr.data.Bytes(), cmd.ProcessState.ExitCode()
	switch status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus); {
	case result.State != manifest.Completed:
	case stdout.overflowed():
		result.State, result.Reason = manifest.ResourceExhausted, TooMuchOutput(c.Limits.Output)
	case status.Signaled():
		result.State, result.Reason = manifest.InstrumentFailure, "the program was ended by a signal: "+status.Signal().String()
	}
	return result, ctx.Err()
}

// reap waits for the program, and leaves nothing of its process group.
func reap(cmd *exec.Cmd, exited chan<- struct{}) error {
	err := cmd.Wait()
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	close(exited)
	return err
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
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	var progress int64
	progressed := time.Now()
	for {
		select {
		case <-exited:
			return Result{State: manifest.Completed}
		case <-ctx.Done():
			return Result{State: manifest.Abandoned}
		case <-timeout:
			return Result{State: manifest.TimedOut, Reason: fmt.Sprintf("no answer within %s", limits.Timeout)}
		case <-stdout.full:
			return Result{State: manifest.ResourceExhausted, Reason: TooMuchOutput(limits.Output)}
		case <-ticker.C:
		}
		memory, ticks, measured := usage(pid)
		if limits.Memory > 0 && memory > limits.Memory {
			return Result{State: manifest.ResourceExhausted, Reason: fmt.Sprintf("the program used more than %d MiB of memory", limits.Memory>>20)}
		}
		if now := ticks + stdout.total.Load() + stderr.total.Load(); now != progress || !measured {
			progress, progressed = now, time.Now()
		}
		if limits.Stall > 0 && time.Since(progressed) > limits.Stall {
			return Result{State: manifest.Stalled, Reason: fmt.Sprintf("no output and no work for %s", limits.Stall)}
		}
	}
}

// A capture keeps output up to a limit, and closes full, if it has one, on passing it.
type capture struct {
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
		return c.data.Write(p)
	}
	if !was && c.full != nil {
		close(c.full)
	}
	return len(p), nil
}
