package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/assaybench/assay"
)

func (a *app) compareCommand() *cobra.Command {
	var before, after assay.Side
	command := &cobra.Command{
		Use:   "compare BEFORE [AFTER]",
		Short: "Compare two arms case by case",
		Long: `Compare sets two arms side by side on the same cases: those gained, lost and
unchanged, the exact McNemar test and an interval for the difference. Give two
results, or one result and its arms. A side with no arm named is the primary arm.

It refuses, and names what changed, if the population, vocabulary, attribution,
scopes, thresholds or outcome mapping differ. It exits 0 whichever arm is better.`,
		Example: `  assay result compare 5f1c9a 77e0b2
  assay result compare 5f1c9a --before shipped --after experimental`,
		Args: cobra.RangeArgs(1, 2),
		RunE: a.withSession(mustExist, func(ctx context.Context, s *session, args []string) (err error) {
			if before.Result, err = s.engine.Resolve(ctx, args[0]); err != nil {
				return err
			}
			if after.Result, err = s.engine.Resolve(ctx, args[len(args)-1]); err != nil {
				return err
			}
			comparison, err := s.engine.Compare(ctx, before, after)
			if err != nil {
				return err
			}
			if a.json {
				return emit(a, comparison, nil)
			}
			_, err = fmt.Fprint(a.stdout, comparison)
			return err
		}),
	}
	command.Flags().StringVar(&before.Arm, "before", "", "the `arm` of BEFORE")
	command.Flags().StringVar(&after.Arm, "after", "", "the `arm` of AFTER, or of BEFORE if there is one result")
	return command
}
