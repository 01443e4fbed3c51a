package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/outcomes"
)

// baselineFlags make a run a gate for CI.
type baselineFlags struct {
	check         assay.Baseline
	save, summary string
}

func (f *baselineFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.save, "save-baseline", "", "write what the detector did on each case to this `file`, to commit")
	flags.StringVar(&f.check.File, "baseline", "", "exit 1 if the detector is worse than in this `file`")
	flags.IntVar(&f.check.LostHits, "allow-lost-hits", 0, "with --baseline, how many `hits` may be lost")
	flags.IntVar(&f.check.NewAlarms, "allow-new-alarms", 0, "with --baseline, how many false `alarms` may be added")
	flags.StringVar(&f.summary, "summary", "", "with --baseline, append the outcome to this Markdown `file` (default $GITHUB_STEP_SUMMARY)")
	command.MarkFlagsMutuallyExclusive("save-baseline", "estimate")
}

// prepare puts the baseline in the plan, and refuses what would otherwise fail only after the run.
func (f *baselineFlags) prepare(command *cobra.Command, plan *assay.Plan) error {
	// An empty value is more likely a variable that was not set than a wish to check nothing.
	for name, file := range map[string]string{"baseline": f.check.File, "save-baseline": f.save} {
		if command.Flags().Changed(name) && file == "" {
			return fmt.Errorf("--%s is empty; name a file", name)
		}
	}
	if f.check.File == "" && (f.check != assay.Baseline{} || f.summary != "") {
		return errors.New("--allow-lost-hits, --allow-new-alarms and --summary need --baseline")
	}
	if sameFile(f.summary, f.check.File) || sameFile(f.summary, f.save) {
		return fmt.Errorf("--summary would add Markdown to the baseline %s; name another file", f.summary)
	}
	if err := appendTo(f.summary, ""); err != nil {
		return fmt.Errorf("--summary: %w; name a file in a directory that you can write to", err)
	}
	if plan.Baseline = f.check; f.save == "" {
		return nil
	}
	plan.Baseline.Saving = true
	return outcomes.CheckWritable(f.save)
}

// printGated is printResult for a run that may check or save a baseline. Cases that had
// not completed in the baseline either are named, and do not fail the gate.
func (a *app) printGated(result *assay.Result, f baselineFlags) error {
	status := a.printResult(result)
	if _, printed := errors.AsType[exitCode](status); status != nil && !printed {
		return status
	}
	if f.check.File != "" {
		if err := appendTo(f.summaryFile(), result.BaselineSummary()); err != nil {
			return fmt.Errorf("the summary: %w", err)
		}
		if status = gateStatus(result, status); status != nil && f.save != "" {
			a.tell("%s was not written, since the run did not pass. To accept it, leave out --baseline.", f.save)
			return status
		}
	}
	if f.save == "" {
		return status
	}
	if err := result.SaveBaseline(f.save); err != nil {
		return err
	}
	a.tell("Wrote the baseline %s. Commit it, and check later runs with --baseline.", f.save)
	// A baseline counts no judgment, and the result's recall may.
	judged := len(result.Record.Judgments) > 0 || result.Registration.Method.RequireJudgment
	if !judged && result.Primary().Scorecard.Overall.Recall.Count == 0 {
		a.warn(errors.New("the baseline has no hit to lose, so a detector that finds nothing would pass it"))
	}
	return status
}

func gateStatus(result *assay.Result, ungated error) error {
	switch err := result.CheckBaseline(); {
	case errors.Is(err, assay.ErrWorse):
		return exitFailed
	case err != nil:
		return exitImpaired
	case errors.Is(ungated, exitImpaired):
		return nil
	}
	return ungated
}

func (f *baselineFlags) summaryFile() string {
	if f.summary != "" {
		return f.summary
	}
	return os.Getenv("GITHUB_STEP_SUMMARY")
}

// sameFile also knows two spellings of a path at which nothing is yet.
func sameFile(a, b string) bool {
	if a == "" || b == "" {
		return false
	}
	a, _ = filepath.Abs(a)
	b, _ = filepath.Abs(b)
	one, oneErr := os.Stat(a)
	other, otherErr := os.Stat(b)
	return a == b || oneErr == nil && otherErr == nil && os.SameFile(one, other)
}

func appendTo(path, text string) error {
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
