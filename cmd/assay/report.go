package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/report"
)

func (a *app) reportCommand() *cobra.Command {
	var options assay.ReportOptions
	command := &cobra.Command{
		Use:   "report DIGEST",
		Short: "Write the report of a result",
		Long: `Report writes a result to stdout: which detector leads and how surely, then the run
record, counts, measures, artifacts and limitations. It exits 0 whatever the verdict.

A full report also lists every case, finding and reason; text does so only with
--full. In HTML each case opens on its code, read from the repositories at hand.
A shareable report keeps to counts, digests and Assay's own words, and numbers the
arms unless --publish names them. It is the default for an admission.`,
		Example: `  assay report 5f1c9a
  assay report --format html 5f1c9a > report.html
  assay report --format markdown --shareable --publish bandit 5f1c9a`,
		Args: cobra.ExactArgs(1),
	}
	flags := command.Flags()
	command.RunE = a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
		if a.json {
			if flags.Changed("format") && options.Format != assay.FormatJSON {
				return errors.New("--json means --format json; leave one of them out")
			}
			options.Format = assay.FormatJSON
		}
		result, err := s.engine.Resolve(ctx, args[0])
		if err != nil {
			return err
		}
		return s.engine.Report(ctx, a.stdout, result, options)
	})
	flags.StringVar((*string)(&options.Format), "format", string(assay.FormatText), "`format`: text, json, markdown, csv, junit or html")
	flags.BoolVar(&options.Shareable, "shareable", false, "leave out cases, repositories, findings, reasons and names")
	flags.BoolVar(&options.Full, "full", false, "list every case, even in text or for an admission")
	flags.StringArrayVar(&options.Publish, "publish", nil, "show this arm's or family's `name` in a shareable report (repeatable)")
	cobra.CheckErr(command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(report.Formats(), cobra.ShellCompDirectiveNoFileComp)))
	return command
}
