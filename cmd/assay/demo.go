package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/opencontainers/go-digest"
	"github.com/spf13/cobra"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/demo"
	"github.com/assaybench/assay/population/syntax"
	"github.com/assaybench/assay/store"
)

func (a *app) demoCommand() *cobra.Command {
	var dir string
	command := &cobra.Command{
		Use:   "demo",
		Short: "Go through every step, offline, on generated repositories",
		Long: `Demo generates Python and JavaScript repositories, then sources, reviews, freezes,
registers, spends, replays and verifies, offline. Everything in it is synthetic.
It gives the same digests on any machine.`,
		Example: "  assay demo --dir demo",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if dir == "" {
				if dir, err = os.MkdirTemp("", "assay-demo-"); err != nil {
					return err
				}
				a.tell("demo: working in %s", dir)
				a.resumeHint = "resume with assay demo --dir " + dir
			}
			s, _, err := assay.OpenStore(command.Context(), filepath.Join(dir, "store"), store.Options{Algorithm: digest.Algorithm(a.algorithm)}, nil)
			if err != nil {
				return err
			}
			defer func() { err = cmp.Or(err, s.Close()) }()
			config := assay.Config{Store: s, Parser: syntax.New(), Workers: a.workers, Progress: a.progress.update}
			result, audit, err := demo.Run(command.Context(), dir, config, func(step string) { a.tell("demo: %s", step) })
			if err != nil {
				return err
			}
			a.tell("demo: verified %d objects and %d ledger entries, and recomputed the result\n", audit.Objects, audit.Events)
			if a.json {
				return emit(a, result, nil)
			}
			fmt.Fprint(a.stdout, result)
			return emit(a, result, func(p page) {
				p.line("\nTo look around, set ASSAY_STORE=%s and try assay status, assay report and assay store log.", filepath.Join(dir, "store"))
			})
		},
	}
	command.Flags().StringVar(&dir, "dir", "", "`directory` to work in; its store is DIR/store (default: a new temporary one)")
	return command
}
