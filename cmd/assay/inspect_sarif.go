package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/scoring/sarif"
)

func (a *app) inspectSARIFCommand() *cobra.Command {
	var root string
	command := &cobra.Command{
		Use:   "sarif [--root DIR] FILE",
		Short: "Show the findings read from a SARIF log, and whether it is complete",
		Long: `Shows each finding with its path relative to the root, and everything in the log
that says the tool left work undone. A result with several locations is shown at
each of them. It exits 0 even if the log is not complete.`,
		Example: "  assay inspect sarif --root . findings.sarif",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			log, err := sarif.ReadFile(args[0], root)
			if err != nil {
				return err
			}
			log.Findings = atEachLocation(log.Findings)
			return emit(a, log, func(p page) { describeLog(p, log) })
		},
	}
	command.Flags().StringVar(&root, "root", ".", "the `directory` that was scanned")
	return command
}

// atEachLocation repeats a finding at each of its locations. The steps of its flows stay with the first.
func atEachLocation(findings []scoring.Finding) []scoring.Finding {
	all := []scoring.Finding{}
	for _, finding := range findings {
		first, also := len(all), finding.Also
		finding.Also = nil
		all = append(all, finding)
		for _, place := range also {
			if place.Flow {
				all[first].Also = append(all[first].Also, place)
			} else {
				finding.Path, finding.Line, finding.EndLine = place.Path, place.Line, place.EndLine
				all = append(all, finding)
			}
		}
	}
	return all
}

func describeLog(p page, log sarif.Log) {
	if len(log.Findings) > 0 {
		p.line("PLACE\tRULE\tWEAKNESS")
	}
	for _, finding := range log.Findings {
		weakness := "none given"
		if len(finding.CWEs) > 0 {
			weakness = "CWE " + strings.Trim(fmt.Sprint(finding.CWEs), "[]")
		}
		place := finding.Path
		if finding.Line > 0 {
			place += fmt.Sprint(":", finding.Line)
		}
		p.line("%s\t%s\t%s", place, finding.Rule, weakness)
		for _, step := range finding.Also {
			p.line("  through %s:%d\t\t", step.Path, step.Line)
		}
	}
	p.line("Findings: %d. Results that could not be read or placed under the root: %d.", len(log.Findings), log.Unparsed)
	if log.Complete {
		p.line("The log is complete.")
		return
	}
	p.line("The log is NOT complete:")
	for _, problem := range log.Problems {
		p.line("  %s", problem)
	}
}
