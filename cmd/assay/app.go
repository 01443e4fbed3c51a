package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assaybench/assay/internal/custody"
)

// app holds the streams and the flags that every command shares.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	storeURL  string
	mirrors   string
	identity  string
	key       string
	algorithm string
	workers   int
	json      bool

	progress *progress
	// resumeHint says how to go on after an interruption.
	resumeHint string
	printed    bool // a JSON document is already on stdout
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "assay",
		Short: "Measure what a security detector really finds",
		Long: `Assay replays a security detector over real vulnerability fixes and ordinary
commits, and scores each kind of defect in each language apart, in a form that
anyone can verify. "assay help COMMAND" explains a command, and "assay completion"
sets up your shell.

Exit status: 0 done or GO; 1 NO-GO or a failed check; 2 bad usage or input;
3 insufficient; 4 impaired (instrument failure, timeout, budget); 130 interrupted.`,
		Example: `  assay demo
  assay try --advisories fixes.csv --arm bandit
  assay verify`,
		Version:       custody.Version(),
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRun: func(command *cobra.Command, _ []string) {
			// A review waits for a person, and a server for its clients.
			if path := command.CommandPath(); !strings.HasPrefix(path, "assay review") && command.Name() != "serve" {
				a.progress.working()
			}
		},
	}
	cobra.EnableCommandSorting = false
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	flags := root.PersistentFlags()
	flags.StringVar(&a.storeURL, "store", envOr("ASSAY_STORE", ".assay"), "the store: a `directory`, s3://bucket/prefix, a bundle or a packet (ASSAY_STORE)")
	flags.StringVar(&a.mirrors, "mirrors", os.Getenv("ASSAY_MIRRORS"), "`directory` of git repositories; nothing is cloned (ASSAY_MIRRORS)")
	flags.StringVar(&a.identity, "identity", os.Getenv("ASSAY_IDENTITY"), "age key `file` of a custodian or reviewer (ASSAY_IDENTITY)")
	flags.StringVar(&a.key, "key", os.Getenv("ASSAY_KEY"), "SSH key `file` to sign with; a .pub file uses your agent (ASSAY_KEY)")
	flags.StringVar(&a.algorithm, "digest", "", "`algorithm` of a new store: blake3 (default) or sha256")
	flags.IntVar(&a.workers, "workers", 0, "cases to work on at once (default: one per core)")
	flags.BoolVar(&a.json, "json", false, "print one JSON document on stdout")
	a.addCommands(root)
	return root
}

func envOr(name, fallback string) string {
	if value := os.Getenv(name); value != "" {
		return value
	}
	return fallback
}

// parent returns a command that only holds others. Unlike cobra's default, it
// refuses a misspelt subcommand, which would otherwise exit 0.
func parent(use, short string, children ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{
		Use:   use,
		Short: short,
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if asJSON, _ := command.Flags().GetBool("json"); asJSON {
				return fmt.Errorf("name a subcommand; %s --help lists them", command.CommandPath())
			}
			return command.Help()
		},
	}
	command.AddCommand(children...)
	return command
}

// require marks flags that a command cannot do without.
func require(command *cobra.Command, flags ...string) {
	for _, name := range flags {
		cobra.CheckErr(command.MarkFlagRequired(name))
	}
}
