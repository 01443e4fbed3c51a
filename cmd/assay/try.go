package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/config"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// drawFlags say which cases a draft takes.
type drawFlags struct {
	advisories []string
	policy     manifest.DrawPolicy
}

func (f *drawFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVar(&f.advisories, "advisories", nil, "OSV records or a CSV of fixes: a file, directory or zip at this `path` (repeatable)")
	flags.StringVar(&f.policy.Seed, "seed", "", "seed of the ordinary draw (default assay)")
	flags.Var(ordinaryFlag{&f.policy}, "ordinary", "ordinary pushes to draw per fix; 0 draws none, and measures no false alarms (default 20)")
	flags.IntVar(&f.policy.MaxPositivesPerRepository, "max-per-repository", 0, "most fixes to take from one repository (default 5)")
}

// ordinaryFlag tells "--ordinary 0" from no flag at all, which a zero field would not.
type ordinaryFlag struct{ policy *manifest.DrawPolicy }

func (ordinaryFlag) Type() string     { return "int" }
func (f ordinaryFlag) String() string { return strconv.Itoa(f.policy.OrdinaryPerPositive) }

func (f ordinaryFlag) Set(text string) error {
	n, err := strconv.ParseInt(text, 0, 0)
	if err != nil || n < 0 {
		return errors.New("give a whole number, 0 or more")
	}
	f.policy.OrdinaryPerPositive, f.policy.NoOrdinary = int(n), n == 0
	return nil
}

// armFlags describe a plan without a file.
type armFlags struct {
	arms                []string
	attribution, cost   string
	timeout, budgetTime time.Duration
	estimate            bool
	plan                assay.Plan
}

func (f *armFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVar(&f.arms, "arm", nil, "an arm `file`, or a preset: "+strings.Join(slices.Sorted(maps.Keys(assay.Presets())), ", ")+" (repeatable)")
	flags.StringVar(&f.attribution, "attribution", "", "which findings belong to a push: changed-function (default), changed-line or new-since-base")
	flags.StringVar((*string)(&f.plan.Presentation), "presentation", "", "how a change is shown: fresh (default), as newly written code, or undone, as a fix being reverted")
	flags.IntVar(&f.plan.Replay.Rolls, "rolls", 0, "times to run each case (default 1)")
	flags.IntVar(&f.plan.Replay.Attempts, "attempts", 0, "most tries at a case that fails (default 3)")
	flags.DurationVar(&f.timeout, "timeout", 0, "longest that one run of the detector may take (default 10m)")
	flags.DurationVar(&f.budgetTime, "budget-time", 0, "stop once the detector has run this long in all")
	flags.StringVar(&f.cost, "budget-cost", "0", "stop once the detector has reported this `amount` of cost; 0 is no limit")
	flags.BoolVar(&f.plan.Replay.RequireIsolation, "require-isolation", false, "refuse to run outside bubblewrap")
	flags.StringVar(&f.plan.Trial, "trial", "", "a new `label` runs the detector afresh instead of reusing its stored answers")
	flags.IntVar(&f.plan.Sample, "sample", 0, "run only this many `fixes` of a draft, spread evenly over its scopes; raise it later to widen the sample")
	flags.StringVar(&f.plan.SampleSeed, "sample-seed", "", "another `seed` gives another sample")
	flags.BoolVar(&f.estimate, "estimate", false, "count the calls and bytes that are left to run, and run nothing")
}

// build returns the plan, less its population. argv is a command to run as one more arm.
func (f *armFlags) build(argv []string) (plan assay.Plan, err error) {
	plan = f.plan
	plan.Method.Attribution = scoring.Attribution(f.attribution)
	if f.timeout < 0 || f.budgetTime < 0 {
		return plan, errors.New("--timeout and --budget-time cannot be negative")
	}
	plan.Replay.TimeoutSeconds, plan.Replay.BudgetSeconds = config.Seconds(f.timeout), config.Seconds(f.budgetTime)
	if plan.Replay.BudgetCost, err = config.ParseCost(f.cost); err != nil {
		return plan, err
	}
	if plan.Arms, err = loadArms(f.arms, argv); err != nil {
		return plan, err
	}
	if len(plan.Arms) == 0 {
		return plan, errors.New("name a detector with --arm, or give its command after --")
	}
	return plan, plan.Method.Validate()
}

// loadArms returns the presets and arm files with these names, and then the command, if there is one.
func loadArms(names, argv []string) (arms []assay.Arm, _ error) {
	for _, name := range names {
		arm, err := assay.LoadArm(name)
		if err != nil {
			return nil, err
		}
		arms = append(arms, arm)
	}
	if len(argv) == 0 {
		return arms, nil
	}
	arm, err := assay.Command(argv...)
	return append(arms, arm), err
}

// onlyAfterDash allows at most n arguments before "--".
func onlyAfterDash(n int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if before, _ := splitAtDash(command, args); len(before) > n {
			return errors.New("unexpected argument " + before[n] + "; each name or path goes after a flag of its own, and a detector's command after --")
		}
		return nil
	}
}

func splitAtDash(command *cobra.Command, args []string) (before, after []string) {
	if dash := command.ArgsLenAtDash(); dash >= 0 {
		return args[:dash], args[dash:]
	}
	return args, nil
}

func (a *app) tryCommand() *cobra.Command {
	var suite suiteFlags
	var draw drawFlags
	var arms armFlags
	var baseline baselineFlags
	command := &cobra.Command{
		Use:   "try (--suite NAME|FILE | --advisories PATH) (--arm PRESET|FILE | -- COMMAND ARG...)",
		Short: "Measure a detector on real fixes that nobody has reviewed",
		Long: `Try replays a detector on real fixes and on ordinary commits from the same
histories, and prints its rates for each scope. A suite names those commits, and
only they are fetched. With advisories, try follows them to their fixes and draws
the rest. No reviewer has signed the labels, so the result is a draft. Run it
again to resume.

A command runs in a checkout of each case, and prints SARIF on stdout. Its rules
need CWEs; for a tool that gives none, use a preset or an arm file with [rules].`,
		Example: `  assay try --suite quick --arm semgrep
  assay try --suite full --ecosystem python --family sql-injection --arm bandit
  assay try --advisories fixes.csv --arm bandit
  assay try --advisories osv.zip --advisories families.csv --mirrors ~/mirrors --arm ruff --arm bandit
  assay try --advisories fixes.csv -- my-scanner --sarif .`,
		Args: cobra.MatchAll(onlyAfterDash(0), suite.check),
	}
	command.RunE = a.withSession(mayCreate, func(ctx context.Context, s *session, argv []string) error {
		plan, err := arms.build(argv)
		if err != nil {
			return err
		}
		suite.apply(&plan)
		if err := baseline.prepare(command, &plan); err != nil {
			return err
		}
		if arms.estimate && plan.Suite == "" {
			draft, err := s.engine.Draft(ctx, draw.policy, draw.advisories...)
			if err != nil {
				return err
			}
			plan.Population = draft.String()
		}
		if arms.estimate {
			return a.estimate(ctx, s, plan)
		}
		result, err := s.engine.TryPlan(ctx, plan, draw.policy, draw.advisories...)
		if err = explainQuoting(err, argv); errors.Is(err, assay.ErrInstrument) && a.json {
			a.printed = true
			return errors.Join(err, writeJSON(a.stdout, unusable(err)))
		}
		if err != nil {
			return err
		}
		return a.printGated(result, baseline)
	})
	suite.add(command)
	draw.add(command)
	arms.add(command)
	baseline.add(command)
	return command
}

// explainQuoting adds the cure to an error about a whole command line that was given as one word.
func explainQuoting(err error, argv []string) error {
	if !errors.Is(err, assay.ErrInstrument) || len(argv) != 1 || !strings.Contains(argv[0], " ") || !strings.Contains(err.Error(), argv[0]) {
		return err
	}
	return fmt.Errorf("%w; the command runs with no shell, so leave out the quotes around it, or put sh -c before it", err)
}

// unmeasured is try's document when the detector could not be run at all. It has no rate to misread.
type unmeasured struct {
	Grade     manifest.Grade       `json:"grade"`
	State     manifest.State       `json:"state"`
	Error     string               `json:"error"`
	Scopes    []scoring.ScopeScore `json:"scopes"`
	Completed int                  `json:"completed"`
	Failed    int                  `json:"failed"`
	Excluded  []manifest.Exclusion `json:"excluded"`
}

func unusable(err error) unmeasured {
	return unmeasured{manifest.Draft, manifest.InstrumentFailure, err.Error(), []scoring.ScopeScore{}, 0, 1, []manifest.Exclusion{}}
}
