package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/assaybench/assay"
)

func (a *app) pruneCommand() *cobra.Command {
	var (
		olderThan string
		keep      []string
		yes       bool
	)
	command := &cobra.Command{
		Use:   "prune",
		Short: "Drop old drafts and trials, to reclaim their space",
		Long: `Prune shows the drafts, the runs on them and the development runs with a --trial
label that are older than --older-than. With --yes it drops them, with their results,
answers and raw output, and also does what expire does. Running one again costs
what it cost the first time.

Admissions, reviewed populations, reservations, the ledger and any run that someone
has judged or retired always stay. So do runs under rules 1, which this release
cannot make again. Prune is refused while another command uses the store. It is
safe to stop, and the next prune finishes its work.`,
		Example: "  assay store prune\n  assay store prune --older-than 7d --keep 5f1c0a --yes",
		Args:    cobra.NoArgs,
	}
	command.RunE = a.withSession(mustExist, func(ctx context.Context, s *session, _ []string) error {
		age, err := parseAge(olderThan)
		if err != nil {
			return err
		}
		options := assay.PruneOptions{Before: time.Now().Add(-age), DryRun: !yes}
		for _, text := range keep {
			d, err := s.engine.Resolve(ctx, text)
			if err != nil {
				return fmt.Errorf("--keep: %w", err)
			}
			options.Keep = append(options.Keep, d)
		}
		pruned, err := s.engine.Prune(ctx, options)
		if err == nil && yes {
			_, err = s.store.Expire(ctx, time.Now())
		}
		if err != nil {
			return err
		}
		document := struct {
			Dropped bool `json:"dropped"`
			assay.Pruned
		}{yes, pruned}
		return emit(a, document, func(p page) { p.pruned(pruned, olderThan, yes) })
	})
	command.Flags().StringVar(&olderThan, "older-than", "30d", "drop what is at least this `age`, as in 30d or 12h; 0 drops all")
	command.Flags().StringArrayVar(&keep, "keep", nil, "the `digest` of a result or a draft that stays (repeatable)")
	command.Flags().BoolVar(&yes, "yes", false, "drop them; without it, only show what would go")
	return command
}

// parseAge reads a duration, or a number of days such as 30d.
func parseAge(text string) (time.Duration, error) {
	age, err := time.ParseDuration(text)
	if count, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(count, 10, 16)
		age = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || age < 0 {
		return 0, fmt.Errorf("--older-than: %q is not an age; write one as 30d or 12h, or 0 for any age", text)
	}
	return age, nil
}

func (p page) pruned(pruned assay.Pruned, olderThan string, done bool) {
	if len(pruned.Runs)+len(pruned.Drafts)+pruned.Objects+pruned.Names == 0 {
		p.line("There is no draft or trial to drop that is older than %s.", olderThan)
		return
	}
	for _, draft := range pruned.Drafts {
		p.line("%s\tdraft\t%s", draft.At, draft.Digest.Encoded()[:12])
	}
	for _, run := range pruned.Runs {
		what, subject := "unfinished run", run.Registration
		if len(run.Results) > 0 {
			what, subject = "result", run.Results[len(run.Results)-1]
		}
		about := strings.Join(run.Arms, ", ")
		if run.Trial != "" {
			about += ", trial " + run.Trial
		}
		p.line("%s\t%s\t%s\t%s", run.At, what, subject.Encoded()[:12], about)
	}
	if megabytes := float64(pruned.Bytes) / 1e6; done {
		p.line("Dropped %d objects and %d names, and freed %.1f MB.", pruned.Objects, pruned.Names, megabytes)
	} else {
		p.line("That would drop %d objects and %d names, and free about %.1f MB. Nothing has changed; add --yes to drop them.", pruned.Objects, pruned.Names, megabytes)
	}
}
