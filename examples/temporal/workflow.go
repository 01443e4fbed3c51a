package main

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// Temporal keeps every argument, result and error in its history, which far more
// people can read than the store. So these types hold no text that assay printed.

// A Request starts a run.
type Request struct {
	// Plan is the name of a registration file in each worker's directory of plans.
	Plan   string `json:"plan"`
	Shards int    `json:"shards"`
	// Attempts is how many times each shard, and the closing step, may be started.
	Attempts int32 `json:"attempts"`
	// Takeover is how long a worker may be silent before its shard goes to another.
	Takeover time.Duration `json:"takeover"`
}

// A Shard is part Index of Count of a plan's cases.
type Shard struct {
	Plan  string `json:"plan"`
	Index int    `json:"index"`
	Count int    `json:"count"`
}

// An Outcome is how one run of assay ended. It says nothing of Temporal or its workers.
type Outcome struct {
	// Status is assay's exit status.
	Status       int    `json:"status"`
	Registration Digest `json:"registration"`
	// Result is empty for a shard.
	Result    Digest `json:"result,omitempty"`
	Completed int    `json:"completed"`
	Failed    int    `json:"failed"`
	Deferred  int    `json:"deferred"`
}

// Temporal needs a limit on each activity. The plan's own timeouts and budgets come first.
const longestStep = 7 * 24 * time.Hour

// Replay is the workflow: it runs every shard, and then scores the run.
func Replay(ctx workflow.Context, request Request) (Outcome, error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: longestStep,
		HeartbeatTimeout:    request.Takeover,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: request.Attempts},
	})
	var assay *Assay // It only names the activities.
	shards := make([]workflow.Future, request.Shards)
	for i := range shards {
		shards[i] = workflow.ExecuteActivity(ctx, assay.ReplayShard, Shard{request.Plan, i, request.Shards})
	}
	for i, shard := range shards {
		if err := shard.Get(ctx, nil); temporal.IsCanceledError(err) {
			return Outcome{}, err
		} else if err != nil {
			workflow.GetLogger(ctx).Warn("The closing step will run what this shard left", "shard", i, "error", err)
		}
	}
	var outcome Outcome
	err := workflow.ExecuteActivity(ctx, assay.Close, request.Plan).Get(ctx, &outcome)
	return outcome, err
}
