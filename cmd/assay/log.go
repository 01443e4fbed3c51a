package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assaybench/assay"
)

func (a *app) logCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "log [NAME]",
		Short:   "List the ledger: every access, review, freeze, spend and withdrawal",
		Long:    "Log lists the ledger, or one population's part of it, with who signed each event. With --json it also gives each signature.",
		Example: "  assay store log first",
		Args:    cobra.MaximumNArgs(1),
		RunE: a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
			log, err := s.engine.Log(ctx)
			if err != nil {
				return err
			}
			if len(args) > 0 {
				if log = slices.DeleteFunc(log, func(entry assay.LogEntry) bool { return entry.Population != args[0] }); len(log) == 0 {
					return fmt.Errorf("this store has no population %q; assay status lists them", args[0])
				}
			}
			return emit(a, map[string][]assay.LogEntry{"entries": log}, func(p page) {
				for _, entry := range log {
					cited := ""
					if len(entry.Cites) > 0 {
						cited = entry.Cites[0].Encoded()[:12]
					}
					authors := make([]string, len(entry.Authors))
					for i, author := range entry.Authors {
						authors[i] = "by " + author.Principal
					}
					p.line("%d\t%s\t%s\t%s\t%s\t%s\t%s", entry.Head.Length, entry.At, entry.Action, entry.Population, cited, strings.Join(authors, ", "), entry.Detail)
				}
			})
		}),
	}
}
