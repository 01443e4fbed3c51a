// This command runs the shards of an Assay replay on Temporal workers.
//
//	assay-temporal worker -plans DIR
//	assay-temporal run -shards N PLAN
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
)

// These follow assay's own exit statuses.
const (
	exitUsage    = 2
	exitImpaired = 4
)

// mostShards is Temporal's default limit on a workflow's pending activities.
const mostShards = 2000

var errUsage = errors.New("usage: worker -plans DIR [-assay PROGRAM], or run [-shards N] [-attempts N] [-takeover DURATION] [-id ID] PLAN")

func main() {
	status, err := 0, errUsage
	switch {
	case len(os.Args) > 1 && os.Args[1] == "worker":
		err = work(os.Args[2:])
	case len(os.Args) > 1 && os.Args[1] == "run":
		status, err = run(os.Args[2:])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		if status = exitImpaired; errors.Is(err, errUsage) {
			status = exitUsage
		}
	}
	os.Exit(status)
}

// A cluster says where workers and runs meet.
type cluster struct{ address, namespace, queue string }

func (c *cluster) flags(command string) *flag.FlagSet {
	flags := flag.NewFlagSet(command, flag.ExitOnError)
	flags.StringVar(&c.address, "address", client.DefaultHostPort, "Temporal's `host:port`")
	flags.StringVar(&c.namespace, "namespace", client.DefaultNamespace, "Temporal's namespace")
	flags.StringVar(&c.queue, "queue", "assay", "the task queue")
	return flags
}

func (c *cluster) dial() (client.Client, error) {
	// The default logger writes to stdout.
	return client.Dial(client.Options{HostPort: c.address, Namespace: c.namespace, Logger: log.NewStructuredLogger(slog.Default())})
}

func work(args []string) error {
	var c cluster
	var assay Assay
	flags := c.flags("worker")
	flags.StringVar(&assay.Program, "assay", "assay", "the assay `program`")
	flags.StringVar(&assay.Plans, "plans", "", "`directory` of the registration files that this worker may run")
	if err := flags.Parse(args); err != nil || assay.Plans == "" || flags.NArg() > 0 {
		return errUsage
	}
	server, err := c.dial()
	if err != nil {
		return err
	}
	defer server.Close()
	// One shard uses every core.
	w := worker.New(server, c.queue, worker.Options{MaxConcurrentActivityExecutionSize: 1})
	w.RegisterWorkflow(Replay)
	w.RegisterActivity(&assay)
	return w.Run(worker.InterruptCh())
}

// run starts a workflow and waits for it. It returns assay's exit status.
func run(args []string) (int, error) {
	var c cluster
	flags := c.flags("run")
	shards := flags.Int("shards", 3, "how many shards to split the cases into")
	attempts := flags.Int("attempts", 3, "how many times a shard may be started")
	takeover := flags.Duration("takeover", time.Minute, "how long a worker may be silent before its shard goes to another")
	id := flags.String("id", "", "the workflow's id (default: a random one)")
	if err := flags.Parse(args); err != nil || flags.NArg() != 1 {
		return 0, errUsage
	}
	if *shards < 1 || *shards > mostShards || *attempts < 1 || *attempts > 100 || *takeover < 5*time.Second {
		return 0, fmt.Errorf("-shards is 1 to %d, -attempts is 1 to 100, and -takeover is 5s or more\n%w", mostShards, errUsage)
	}
	server, err := c.dial()
	if err != nil {
		return 0, err
	}
	defer server.Close()
	ctx, request := context.Background(), Request{Plan: flags.Arg(0), Shards: *shards, Attempts: int32(*attempts), Takeover: *takeover}
	started, err := server.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: *id, TaskQueue: c.queue}, Replay, request)
	if err != nil {
		return 0, err
	}
	fmt.Fprintln(os.Stderr, "waiting for workflow", started.GetID())
	var outcome Outcome
	if err := started.Get(ctx, &outcome); err != nil {
		return 0, err
	}
	return outcome.Status, json.NewEncoder(os.Stdout).Encode(outcome)
}
