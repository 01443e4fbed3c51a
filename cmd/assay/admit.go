package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/scoring"
)

func (a *app) registerCommand() *cobra.Command {
	var check, replace bool
	var invitation, out string
	var quality scoring.Quality
	command := &cobra.Command{
		Use:   "register FILE",
		Short: "Pin arms, scopes and thresholds before the labels open",
		Long: `Register pins a registration file on the record, and shows from the blind
manifest's counts whether each gate can be met, how many more cases it needs if
not, and how likely a detector of a given quality is to pass it.

If the policy names owners, the detector's owner runs it first, with --invitation
and no store, and sends the file that it signs to the custodian. The custodian
takes that in with "assay custody receive", and registers the same plan with --key.

It exits 3 if the population is a pilot or no scope is within reach.`,
		Example: `  assay population register --check --true-recall 0.9 registration.toml
  assay population register registration.toml --invitation first.invitation --out first.terms --key ~/.ssh/id_ed25519
  assay population register registration.toml`,
		Args: cobra.ExactArgs(1),
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		if min(quality.Recall, quality.FalseAlarms, quality.PairCorrectness) < 0 || !(max(quality.Recall, quality.FalseAlarms, quality.PairCorrectness) <= 1) {
			return errors.New("a true rate is a fraction from 0 to 1")
		}
		if invited := command.Flags().Changed("invitation"); invited && !check && out == "" || !invited && out != "" {
			return errors.New("an owner answers --invitation FILE with --out FILE, or only looks with --check")
		} else if invited {
			return a.answerInvitation(command.Context(), args[0], invitation, out, quality)
		}
		return a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
			return a.register(ctx, s, args[0], check, replace, quality)
		})(command, args)
	}
	flags := command.Flags()
	flags.BoolVar(&check, "check", false, "show the outlook and record nothing")
	flags.BoolVar(&replace, "replace", false, "void the registration in force, on the record")
	flags.Float64Var(&quality.Recall, "true-recall", 0.95, "recall of the supposed detector")
	flags.Float64Var(&quality.FalseAlarms, "true-false-alarms", 0.01, "its share of ordinary pushes with a false alarm")
	flags.Float64Var(&quality.PairCorrectness, "true-pair-correctness", 0.9, "its pair correctness")
	flags.StringVar(&invitation, "invitation", "", "answer the custodian's invitation `file`, without a store")
	flags.StringVar(&out, "out", "", "`file` to write the signed answer to")
	command.MarkFlagsMutuallyExclusive("check", "replace", "out")
	return command
}

func (a *app) register(ctx context.Context, s *session, path string, check, replace bool, quality scoring.Quality) error {
	plan, err := assay.LoadPlan(path)
	if err != nil {
		return err
	}
	var outlook assay.Outlook
	if check {
		outlook, err = s.engine.Outlook(ctx, plan)
	} else {
		outlook, err = s.engine.Register(ctx, plan, replace)
	}
	if err != nil && !errors.Is(err, assay.ErrInsufficient) {
		return err
	}
	document := forecast(outlook, quality, !check && err == nil)
	if err := emitWithNext(ctx, a, s, plan.Population, document, document.describe); err != nil {
		return err
	}
	if check && !document.withinReach() {
		return exitInsufficient
	}
	return err
}

type registration struct {
	assay.Outlook
	Registered bool     `json:"registered"`
	Chances    []chance `json:"chances"`
	quality    scoring.Quality
}

// A chance is how likely the supposed detector is to pass one gate.
type chance struct {
	scoring.Scope
	Measure scoring.Measure `json:"measure"`
	Chance  float64         `json:"chance"`
}

func forecast(outlook assay.Outlook, quality scoring.Quality, registered bool) registration {
	r := registration{Outlook: outlook, Registered: registered, Chances: []chance{}, quality: quality}
	for _, scope := range outlook.Scopes {
		for _, gate := range scope.Bar.Gates {
			r.Chances = append(r.Chances, chance{scope.Bar.Scope, gate.Measure, gate.Chance(scope.Pairs, scope.Pushes, quality)})
		}
	}
	return r
}

func (r registration) withinReach() bool {
	return len(r.Shortfalls) == 0 && slices.ContainsFunc(r.Scopes, func(scope assay.ScopeOutlook) bool { return scope.Feasibility.Feasible })
}

func (r registration) describeOutlook(p page) {
	for _, scope := range r.Scopes {
		verdict := "within reach"
		if !scope.Feasibility.Feasible {
			verdict = "INSUFFICIENT"
		}
		p.line("%s: %s, %d ordinary pushes: %s", scope.Bar.Scope, plain.Count(scope.Pairs, "pair"), scope.Pushes, verdict)
		for _, gate := range scope.Feasibility.Gates {
			p.line("  %s\t%s", gate.Gate, r.prospect(scope, gate))
		}
		for _, reason := range scope.Feasibility.Reasons {
			p.line("  %s", reason)
		}
	}
	p.line("Chances are for a detector with true recall %g, false alarms %g and pair correctness %g.", r.quality.Recall, r.quality.FalseAlarms, r.quality.PairCorrectness)
	for _, shortfall := range r.Shortfalls {
		p.line("Only a pilot: %s.", shortfall)
	}
}

func (r registration) describe(p page) {
	r.describeOutlook(p)
	if r.Registered {
		p.line("Registered %s", r.Registration)
	} else {
		p.line("Nothing was registered.")
	}
}

func (r registration) prospect(scope assay.ScopeOutlook, gate scoring.GateFeasibility) string {
	if gate.Reachable {
		return fmt.Sprintf("%.0f%% chance of passing", 100*gate.Gate.Chance(scope.Pairs, scope.Pushes, r.quality))
	}
	return "cannot be met"
}

func (a *app) admitCommand() *cobra.Command {
	var resume, spendOnly bool
	command := &cobra.Command{
		Use:   "admit FILE",
		Short: "Run a detector on held-out cases, once, for a GO or a NO-GO",
		Long: `Admit probes the arms, guards the detector's source, spends the population,
replays it, releases it, and prints GO, NO-GO or insufficient for each scope.
The spend cannot be undone. Nothing is spent if a check before it fails. If the
policy names witnesses, no case runs until they have cosigned the spend.

It exits 0 only if every claimed scope is a GO. Otherwise it exits 4 if any case
failed to run, 1 if any scope is a NO-GO, and 3 if not.`,
		Example: `  assay admit registration.toml --identity custodian.key
  assay admit --resume registration.toml --identity custodian.key`,
		Args: cobra.ExactArgs(1),
		RunE: a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
			plan, err := assay.LoadPlan(args[0])
			if err != nil {
				return err
			}
			begin := s.engine.Spend
			if resume {
				begin = s.engine.Resume
			}
			run, err := begin(ctx, plan)
			if err != nil {
				return err
			}
			rest := " " + shellWord(args[0]) + a.keyFlags() + a.place().flags
			a.resumeHint = "continue with assay admit --resume" + rest
			if !spendOnly {
				return a.finish(ctx, run, baselineFlags{})
			}
			return emit(a, map[string]string{"spent": plan.Population}, func(p page) {
				p.line("%s is spent. Back up the store now, if its policy names witnesses.", plan.Population)
				p.line("Next: assay admit --resume%s, after assay replay --shard I/N%[1]s, for each shard, if you use shards", rest)
			})
		}),
	}
	command.Flags().BoolVar(&resume, "resume", false, "continue the run of an earlier spend")
	command.Flags().BoolVar(&spendOnly, "spend-only", false, "stop after the spend, so that shards can do the replay")
	command.MarkFlagsMutuallyExclusive("resume", "spend-only")
	return command
}
