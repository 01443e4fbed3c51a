package main

import (
	"context"
	"errors"
	"strings"

	"github.com/opencontainers/go-digest"
	"github.com/spf13/cobra"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay"
)

func (a *app) reproduceCommand() *cobra.Command {
	var armName, statement string
	command := &cobra.Command{
		Use:   "reproduce RESULT|BUNDLE [--arm PRESET|FILE | -- COMMAND ARG...]",
		Short: "Run a result's detector afresh, and say which answers match",
		Long: `Reproduce verifies a result, derives its cases again from git, and runs a detector
on them under the result's settings. It reuses no answer and stores nothing.
Two answers are identical if they have the same findings, whatever their messages.

It exits 1 if any answer differs, and 4 if none could be compared.`,
		Example: `  assay result reproduce proof.bundle --arm bandit
  assay result reproduce 5f1c0a --arm scanner.toml --sign reproduced.json --key ~/.ssh/id_ed25519`,
		Args: func(command *cobra.Command, args []string) error {
			if before, after := splitAtDash(command, args); len(before) != 1 || (armName == "") == (len(after) == 0) {
				return errors.New("give one result or bundle, and its detector: with --arm, or as a command after --")
			}
			return nil
		},
	}
	command.RunE = a.withResult(func(ctx context.Context, s *session, result digest.Digest, files, argv []string) (err error) {
		var key ssh.Signer
		if statement != "" {
			if key, err = a.attester(statement); err != nil {
				return err
			}
		}
		var arm assay.Arm
		if armName != "" {
			arm, err = assay.LoadArm(armName)
		} else {
			arm, err = assay.Command(argv...)
		}
		if err != nil {
			return err
		}
		r, err := s.engine.Reproduce(ctx, result, arm)
		if err != nil {
			return err
		}
		if err := emit(a, r, func(p page) { p.reproduction(r) }); err != nil {
			return err
		}
		if key != nil {
			envelope, err := r.Sign(ctx, key, files...)
			if err == nil {
				err = createFile(statement, string(envelope), 0o644)
			}
			if err != nil {
				return err
			}
			a.tell("Wrote this, signed, to %s.", statement)
		}
		switch {
		case r.Different > 0:
			return exitFailed
		case r.Identical == 0:
			return exitImpaired
		}
		return nil
	})
	command.Flags().StringVar(&armName, "arm", "", "a preset or arm `file`")
	command.Flags().StringVar(&statement, "sign", "", "write the outcome to this `file` as an in-toto statement, signed with --key")
	return command
}

func (p page) reproduction(r *assay.Reproduction) {
	if r.Different == 0 && r.Identical > 0 {
		p.line("Reproduced %s in result %s", r.Arm, r.Result)
	} else {
		p.line("NOT REPRODUCED: %s in result %s", r.Arm, r.Result)
	}
	if len(r.ArmDifferences) > 0 {
		p.line("ANOTHER ARM: the detector that ran is not the one registered: %s.", strings.Join(r.ArmDifferences, "; "))
	}
	for _, caveat := range r.Caveats {
		p.line("%s", caveat)
	}
	p.line("  Identical answers\t%d", r.Identical)
	p.line("  Different answers\t%d", r.Different)
	if r.Unanswered > 0 {
		p.line("  Not tried, or failed both times\t%d", r.Unanswered)
	}
	if r.Different == 0 {
		return
	}
	p.line("")
	p.line("  Before judgments\tRecorded\tReproduced")
	p.line("  Recall\t%s\t%s", r.Recorded.Recall, r.Reproduced.Recall)
	p.line("  False alarms\t%s\t%s", r.Recorded.FalseAlarms, r.Reproduced.FalseAlarms)
	p.line("  Pair correctness\t%s\t%s", r.Recorded.PairCorrectness, r.Reproduced.PairCorrectness)
	p.line("")
	const most = 20
	for _, d := range r.Differences[:min(r.Different, most)] {
		p.line("  %s (%s, roll %d): %s", d.ID, d.Role, d.Roll, d.How)
	}
	if r.Different > most {
		p.line("  and %d more, which --json lists", r.Different-most)
	}
}
