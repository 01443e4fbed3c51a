package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assaybench/assay/scoring/claim"
)

func (a *app) claimCommand() *cobra.Command {
	return parent("claim", "Check a claim, case study or comparison before you publish it",
		&cobra.Command{
			Use:       "template claim|case-study|comparison",
			Short:     "Print a commented file to fill in",
			Example:   "  assay result claim template case-study > study.toml",
			Args:      cobra.ExactArgs(1),
			ValidArgs: []string{string(claim.KindClaim), string(claim.KindCaseStudy), string(claim.KindComparison)},
			RunE: func(_ *cobra.Command, args []string) error {
				template, err := claim.Template(claim.Kind(args[0]))
				if err != nil {
					return err
				}
				return a.emitFile(template)
			},
		},
		&cobra.Command{
			Use:     "check FILE",
			Short:   "Say what is missing; the exit status is 1 if anything is",
			Example: "  assay result claim check claim.toml",
			Args:    cobra.ExactArgs(1),
			RunE: func(_ *cobra.Command, args []string) error {
				document, err := claim.Read(args[0])
				if err != nil {
					return err
				}
				return a.checkClaim(args[0], document)
			},
		},
		&cobra.Command{
			Use:     "report FILE",
			Short:   "Print a complete file as Markdown, with its measures",
			Example: "  assay result claim report study.toml > study.md",
			Args:    cobra.ExactArgs(1),
			RunE:    func(_ *cobra.Command, args []string) error { return a.reportClaim(args[0]) },
		},
	)
}

type claimCheck struct {
	Complete bool        `json:"complete"`
	Missing  []claim.Gap `json:"missing"`
}

func (a *app) checkClaim(path string, document claim.Document) error {
	missing := append([]claim.Gap{}, document.Missing()...)
	err := emit(a, claimCheck{len(missing) == 0, missing}, func(p page) {
		if len(missing) == 0 {
			p.line("%s is complete. Whether its answers are true was not checked.", path)
			return
		}
		p.line("%s is not ready to publish:", path)
		for _, gap := range missing {
			p.line("  %s\t%s", gap.Field, gap.Problem)
		}
	})
	if err == nil && len(missing) > 0 {
		return exitFailed
	}
	return err
}

func (a *app) reportClaim(path string) error {
	document, err := claim.Read(path)
	if err != nil {
		return err
	}
	var report strings.Builder
	err = claim.WriteReport(&report, document)
	switch {
	case errors.Is(err, claim.ErrIncomplete) && a.json:
		return a.checkClaim(path, document)
	case errors.Is(err, claim.ErrIncomplete):
		a.tell("assay: %s: %v\n\"assay result claim check\" lists them all.", path, err)
		return exitFailed
	case err != nil:
		return fmt.Errorf("%s: %w", path, err)
	}
	return a.emitFile(report.String())
}

// emitFile prints text that is meant to be saved as it is.
func (a *app) emitFile(text string) error {
	if a.json {
		return emit(a, map[string]string{"text": text}, nil)
	}
	_, err := io.WriteString(a.stdout, text)
	return err
}
