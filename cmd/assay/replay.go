package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/manifest"
)

func (a *app) replayCommand() *cobra.Command {
	var arms armFlags
	var baseline baselineFlags
	var population, shardText string
	command := &cobra.Command{
		Use:   "replay (FILE | --population NAME|DIGEST --arm PRESET|FILE)",
		Short: "Run detectors on cases that you have built, whole or in parts",
		Long: `Replay runs the arms of a registration file, or those given by flags, and prints
the result. Finished cases are not run again.

With --shard it runs one part of the cases, prints how many completed, and exits 4
unless all did. Once every shard has run against the same store, run it without
--shard to finish and score.
Shards of an admission need assay admit --spend-only first.`,
		Example: `  assay replay registration.toml
  assay replay --population blake3:5f1c... --arm bandit --shard 0/3 --store s3://bucket/assay`,
		Args: onlyAfterDash(1),
	}
	command.RunE = a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
		// An empty value is more likely a variable that was not set than a wish to run everything.
		sharded := command.Flags().Changed("shard")
		shard, err := parseShard(shardText)
		if sharded && err != nil {
			return err
		}
		plan, err := planFrom(command, args, population, arms)
		if err != nil {
			return err
		}
		if err := baseline.prepare(command, &plan); err != nil {
			return err
		}
		if arms.estimate {
			return a.estimate(ctx, s, plan)
		}
		begin := s.engine.Start
		if plan.Grade == manifest.Admission {
			begin = s.engine.Resume
		}
		run, err := begin(ctx, plan)
		if err != nil {
			return err
		}
		if !sharded {
			return a.finish(ctx, run, baseline)
		}
		return a.replayShard(ctx, run, shard)
	})
	arms.add(command)
	baseline.add(command)
	command.Flags().StringVar(&population, "population", "", "a frozen population's `name`, or a draft's digest from assay population source")
	command.Flags().StringVar(&shardText, "shard", "", "run only part `I/N` of the cases; I counts from 0")
	for _, whole := range []string{"estimate", "baseline", "save-baseline"} {
		command.MarkFlagsMutuallyExclusive("shard", whole)
	}
	return command
}

// besideAPlanFile are the flags that set nothing which a registration file holds.
var besideAPlanFile = []string{"shard", "estimate", "baseline", "save-baseline", "allow-lost-hits", "allow-new-alarms", "summary"}

func planFrom(command *cobra.Command, args []string, population string, arms armFlags) (assay.Plan, error) {
	files, argv := splitAtDash(command, args)
	if len(files) == 0 {
		if population == "" {
			return assay.Plan{}, errors.New("give a registration file, or --population with --arm")
		}
		plan, err := arms.build(argv)
		plan.Population = population
		return plan, err
	}
	if _, err := os.Stat(files[0]); errors.Is(err, fs.ErrNotExist) {
		return assay.Plan{}, fmt.Errorf("there is no registration file %s; for a population's name or a draft's digest, write --population %[1]s with --arm", files[0])
	}
	var ignored []string
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && !slices.Contains(besideAPlanFile, flag.Name) {
			ignored = append(ignored, "--"+flag.Name)
		}
	})
	if ignored = append(ignored, argv...); len(ignored) > 0 {
		return assay.Plan{}, fmt.Errorf("%s holds the whole plan; set %s there", files[0], ignored[0])
	}
	return assay.LoadPlan(files[0])
}

func parseShard(text string) (assay.Shard, error) {
	indexText, countText, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(indexText)
	count, countErr := strconv.Atoi(countText)
	if indexErr != nil || countErr != nil || index < 0 || index >= count {
		return assay.Shard{}, fmt.Errorf("--shard %q: write I/N with I from 0 to N-1, as in 0/3, 1/3 and 2/3", text)
	}
	return assay.Shard{Index: index, Count: count}, nil
}

// shardDocument says how one shard ended. It is safe to keep in a batch system's log.
type shardDocument struct {
	Shard  int `json:"shard"`
	Shards int `json:"shards"`
	assay.ShardStatus
}

func (a *app) replayShard(ctx context.Context, run *assay.Run, shard assay.Shard) error {
	if err := run.Replay(ctx, shard); err != nil {
		return err
	}
	status, err := run.Status(ctx, shard)
	if err != nil {
		return err
	}
	err = emit(a, shardDocument{shard.Index, shard.Count, status}, func(p page) {
		p.line("Shard %d/%d: %d completed, %d failed, %d deferred.", shard.Index, shard.Count, status.Completed, status.Failed, status.Deferred)
		p.line("Registration %s", status.Registration)
		p.line("Once every shard has ended, run again without --shard for the result and the reasons for any failures.")
	})
	if err == nil && status.Failed+status.Deferred > 0 {
		return exitImpaired
	}
	return err
}

func (a *app) finish(ctx context.Context, run *assay.Run, baseline baselineFlags) error {
	if err := run.Replay(ctx, assay.Shard{}); err != nil {
		return err
	}
	result, err := run.Close(ctx)
	if err != nil {
		return err
	}
	return a.printGated(result, baseline)
}

func (a *app) rescoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "rescore RESULT",
		Short:   "Score a result's observations again, under new judgments and proofs",
		Example: "  assay result rescore 5f1c0a",
		Args:    cobra.ExactArgs(1),
		RunE: a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
			previous, err := s.engine.Resolve(ctx, args[0])
			if err != nil {
				return err
			}
			result, err := s.engine.Rescore(ctx, previous)
			if err != nil {
				return err
			}
			return a.printResult(result)
		}),
	}
}
