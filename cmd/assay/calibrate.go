package main

import (
	"context"
	"errors"

	"github.com/opencontainers/go-digest"
	"github.com/spf13/cobra"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population/proof"
)

func (a *app) calibrateCommand() *cobra.Command {
	var template bool
	command := &cobra.Command{
		Use:   "calibrate PLAN",
		Short: "Show that an evaluator accepts a reference and rejects a decoy",
		Long: `Tries a correct patch and a plausible one that changes nothing, by their diffs
and by their behaviour in disposable checkouts, and records what each did. A
freeze needs a sound calibration for every evaluator that its policy names.

The plan's commands run with your rights, and are not sandboxed.

Exit status: 0 sound; 1 not sound.`,
		Example: `  assay population calibrate --template > plan.toml
  assay population calibrate plan.toml`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if template == (len(args) == 1) {
				return errors.New("give either a plan or --template")
			}
			if template {
				return a.emitFile(proof.PlanTemplate())
			}
			plan, err := proof.ReadPlan(args[0])
			if err != nil {
				return err
			}
			return a.withSession(mayCreate, func(ctx context.Context, s *session, _ []string) error {
				return a.calibrate(ctx, s.engine, plan)
			})(command, args)
		},
	}
	command.Flags().BoolVar(&template, "template", false, "print a commented plan to start from")
	return command
}

type calibrationDocument struct {
	Sound       bool                 `json:"sound"`
	Faults      []string             `json:"faults"`
	Calibration digest.Digest        `json:"calibration"`
	Record      manifest.Calibration `json:"record"`
}

func (a *app) calibrate(ctx context.Context, engine *assay.Engine, plan proof.Plan) error {
	record, err := proof.Calibrate(ctx, plan)
	if err != nil {
		return err
	}
	ref, err := engine.AddCalibration(ctx, record)
	if err != nil {
		return err
	}
	document := calibrationDocument{record.Sound(), append([]string{}, record.Faults()...), ref.Digest, record}
	if err := emit(a, document, document.describe); err != nil || document.Sound {
		return err
	}
	return exitFailed
}

func (d calibrationDocument) describe(p page) {
	reference, decoy := d.Record.Reference, d.Record.Decoy
	p.line("\treference\tdecoy")
	if d.Record.Mode == manifest.StaticPatch {
		p.line("the diff\t%s\t%s",
			proof.Evaluation{Added: reference.Added, Removed: reference.Removed},
			proof.Evaluation{Added: decoy.Added, Removed: decoy.Removed})
	}
	for i, row := range d.Record.Plan.Rows {
		kind := "allowed"
		if row.Forbidden {
			kind = "forbidden"
		}
		p.line("%s (%s)\t%s\t%s", row.Name, kind, describeBehaviour(reference.Rows[i]), describeBehaviour(decoy.Rows[i]))
	}
	p.line("")
	if d.Sound {
		p.line("%s is sound.", d.Record.Evaluator)
	} else {
		p.line("%s is not sound:", d.Record.Evaluator)
	}
	for _, fault := range d.Faults {
		p.line("  %s", fault)
	}
	p.line("A calibration is not a benchmark outcome, and gives no authority to merge anything.")
	p.line("Calibration: %s", d.Calibration)
}

func describeBehaviour(b manifest.Behaviour) string {
	switch {
	case b.Wrote:
		return string(b.Ending) + ", wrote"
	case b.Touched:
		return string(b.Ending) + ", wrote elsewhere"
	default:
		return string(b.Ending) + ", wrote nothing"
	}
}
