//go:build cgo

// Llm-reviewer measures a language model as a security reviewer, through any
// endpoint that speaks OpenAI's chat completions. See README.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"os/signal"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	result, err := run(ctx, os.Args[1:], os.Getenv, os.Stderr)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "llm-reviewer:", err)
	} else {
		fmt.Print(result)
	}
	os.Exit(exitStatus(result, err))
}

// exitStatus follows the assay command: 2 for bad input and 4 for an impaired run.
func exitStatus(result *assay.Result, err error) int {
	switch {
	case errors.Is(err, assay.ErrInstrument), err == nil && result.Primary().Work.Impaired():
		return 4
	case err != nil:
		return 2
	}
	return 0
}

func run(ctx context.Context, args []string, getenv func(string) string, stderr io.Writer) (*assay.Result, error) {
	config := assay.Config{Parser: syntax.New(), Warn: func(problem error) { fmt.Fprintln(stderr, "llm-reviewer: warning:", problem) }}
	var plan assay.Plan
	flags := flag.NewFlagSet("llm-reviewer", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.StringVar(&config.Dir, "store", ".assay", "the store's directory")
	mirrors := flags.String("mirrors", "", "a directory of git repositories, so that nothing is cloned")
	flags.IntVar(&config.Workers, "workers", 4, "requests to make at once")
	flags.IntVar(&plan.Sample, "sample", 0, "ask about only this many fixes; raise it later to widen the sample")
	flags.IntVar(&plan.Replay.Rolls, "rolls", 3, "how often to ask about each case")
	flags.IntVar(&plan.Replay.CanaryEvery, "canary-every", 10, "cases between canaries")
	flags.IntVar(&plan.Replay.BudgetSeconds, "budget-seconds", 0, "stop after this much time (default: no limit)")
	budget := flags.Float64("budget", 0, "stop at this cost, in the currency of the prices (default: no limit)")
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	if flags.NArg() == 0 {
		return nil, errors.New("name one or more advisory files after the flags")
	}
	config.Mirrors = population.Mirrors{Dir: *mirrors}
	plan.Replay.BudgetCost = manifest.Cost(math.Ceil(*budget * 1e6))

	r, err := newReviewer(getenv)
	if err != nil {
		return nil, err
	}
	if *budget != 0 && !r.chat.priced() {
		return nil, errors.New("a budget needs LLM_INPUT_PRICE and LLM_OUTPUT_PRICE")
	}
	arm, err := r.arm()
	if err != nil {
		return nil, err
	}
	plan.Arms = append(plan.Arms, arm)
	return measure(ctx, config, plan, flags.Args())
}

func measure(ctx context.Context, config assay.Config, plan assay.Plan, advisories []string) (_ *assay.Result, err error) {
	engine, err := assay.Open(ctx, config)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	return engine.TryPlan(ctx, plan, manifest.DrawPolicy{}, advisories...)
}
