package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

func (a *app) outputCommand() *cobra.Command {
	var c chosenCase
	command := &cobra.Command{
		Use:     "output RESULT [ID]",
		Short:   "Print the detector's own output, on one case or on all, while it is kept",
		Long:    "Output prints what the detector wrote during the run behind a result.\n\n" + caseHelp,
		Example: "  assay result output 5f1c0a | less\n  assay result output 5f1c0a CVE-2022-24065 --role fixed",
		Args:    cobra.RangeArgs(1, 2),
		RunE: a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
			if err := c.find(ctx, s, args); err != nil {
				return err
			}
			var logs strings.Builder
			if err := s.engine.CaseOutput(ctx, &logs, c.result, c.ref); err != nil {
				return err
			}
			if a.json {
				return emit(a, map[string]string{"output": logs.String()}, nil)
			}
			if logs.Len() == 0 {
				a.tell("No output is kept for this. assay result rerun runs a case again, and shows it.\n" +
					"A bundle has output only if it was made --with-output, and a result of the first release only as a whole, with no ID.")
			}
			_, err := fmt.Fprint(a.stdout, plain.Lines(logs.String()))
			return err
		}),
	}
	c.addRole(command)
	return command
}

func (a *app) rerunCommand() *cobra.Command {
	var c chosenCase
	command := &cobra.Command{
		Use:   "rerun RESULT ID [--arm PRESET|FILE | -- COMMAND ARG...]",
		Short: "Run a detector on one case, and show all that it prints",
		Long: `Rerun runs one case as a replay would, and prints the detector's output, its
findings and the labelled sites. Nothing is stored. It exits 4 if the case fails.

` + caseHelp,
		Example: "  assay result rerun 5f1c0a CVE-2022-24065\n  assay result rerun 5f1c0a 3fa9c1e --arm edited.toml",
	}
	command.RunE = a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
		if err := c.find(ctx, s, args); err != nil {
			return err
		}
		arm, err := c.arm(ctx, s, args[2:])
		if err != nil {
			return err
		}
		identity, err := arm.Identify(ctx)
		if err != nil {
			return err
		}
		var output strings.Builder
		seen, err := s.engine.Rerun(ctx, &output, c.result, c.ref, arm)
		if err != nil {
			return err
		}
		document := struct {
			State    manifest.State    `json:"state"`
			Reason   string            `json:"reason,omitempty"`
			Findings []scoring.Finding `json:"findings"`
			Labels   []scoring.Label   `json:"labels"`
			Cost     manifest.Cost     `json:"cost_millionths,omitempty"`
			Output   string            `json:"output"`
		}{seen.State, seen.Reason, append([]scoring.Finding{}, seen.Findings...), c.sites(), seen.Cost, output.String()}
		err = emit(a, document, func(p page) {
			fmt.Fprintln(a.stdout, plain.Lines(output.String()))
			c.describe(p.line)
			p.observation(seen, identity.Method(c.result.Registration.Method).Vocabulary)
		})
		if err == nil && seen.State != manifest.Completed {
			return exitImpaired
		}
		return err
	})
	c.addArm(command, 2)
	return command
}

func (p page) observation(seen manifest.Observation, vocabulary scoring.Vocabulary) {
	if seen.State == manifest.Completed {
		p.line("Completed, with %s in the changed files.", plain.Count(len(seen.Findings), "finding"))
	} else {
		p.line("Not completed (%s): %s", seen.State, seen.Reason)
	}
	for _, f := range seen.Findings {
		families := "no family"
		if named := vocabulary.Classify(f); len(named) > 0 {
			families = strings.Trim(fmt.Sprint(named), "[]")
		}
		p.line("  %s:%d\t%s\t%s\t%s", f.Path, f.Line, f.Rule, families, f.Message)
	}
	if seen.Cost > 0 {
		p.line("It cost %s.", costText(seen.Cost))
	}
}
