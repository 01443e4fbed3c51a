package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
)

// Assay holds the activities. They run the assay command in the worker's
// environment, which names the store, the mirrors and any key.
type Assay struct {
	Program string
	// Plans is the directory of registration files.
	Plans string
}

// ReplayShard runs one shard. Failed cases are an outcome and not an error, since assay has retried them already.
func (a *Assay) ReplayShard(ctx context.Context, shard Shard) (Outcome, error) {
	return a.replay(ctx, shard.Plan, fmt.Sprintf("--shard=%d/%d", shard.Index, shard.Count))
}

// Close runs whatever the shards left, and scores the run.
func (a *Assay) Close(ctx context.Context, plan string) (Outcome, error) {
	return a.replay(ctx, plan)
}

func (a *Assay) replay(ctx context.Context, plan string, flags ...string) (Outcome, error) {
	// A plan names programs to run, so whoever starts a workflow may choose only among the worker's own.
	if !filepath.IsLocal(plan) {
		return Outcome{}, temporal.NewNonRetryableApplicationError("the plan lies outside the worker's directory of plans", "BadPlan", nil)
	}
	path, err := filepath.Abs(filepath.Join(a.Plans, plan))
	if err != nil {
		return Outcome{}, withheld("the plan could not be found", err)
	}
	var stdout bytes.Buffer
	cmd := exec.CommandContext(ctx, a.Program, append([]string{"replay", "--json", path}, flags...)...)
	cmd.Stdout, cmd.Stderr = &stdout, os.Stderr
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 30*time.Second
	if err := cmd.Start(); err != nil {
		return Outcome{}, withheld("assay could not be started", err)
	}
	err = waitWithHeartbeats(ctx, cmd)
	if ctx.Err() != nil {
		return Outcome{}, ctx.Err()
	}
	var outcome Outcome
	if unreadable := json.Unmarshal(stdout.Bytes(), &outcome); unreadable != nil || outcome.Registration == "" {
		return Outcome{}, withheld(fmt.Sprintf("assay stopped short (%s)", cmd.ProcessState), errors.Join(err, unreadable))
	}
	outcome.Status = cmd.ProcessState.ExitCode()
	return outcome, nil
}

func waitWithHeartbeats(ctx context.Context, cmd *exec.Cmd) error {
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			return err
		case <-time.After(time.Second):
			activity.RecordHeartbeat(ctx)
		}
	}
}

// withheld logs a cause on the worker, and returns an error without it. Temporal
// would record a wrapped one, and it may name a repository or quote a case.
func withheld(what string, cause error) error {
	log.Printf("%s: %v", what, cause)
	return errors.New(what + "; the reason is in the worker's log")
}

// A Digest names a record in the store. No other text decodes as one.
type Digest string

var digestPattern = regexp.MustCompile(`^(blake3|sha256):[0-9a-f]{64}$`)

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Digest) UnmarshalText(text []byte) error {
	if !digestPattern.Match(text) {
		return errors.New("not a digest")
	}
	*d = Digest(text)
	return nil
}
