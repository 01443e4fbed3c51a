package main

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/assaybench/assay/internal/starter"
)

type starterDocument struct {
	Dir    string `json:"dir"`
	Cases  int    `json:"cases"`
	Origin string `json:"origin"`
}

func (a *app) starterCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "starter DIR",
		Short: "Write a small synthetic suite to try a detector on",
		Long: `Writes vulnerable programs and their clean twins, in each language, for
authorization, injection, state machines, races, secrets and supply chain, and
AI agents. Searching for keywords does no better than chance on them.

The cases are synthetic and model-labelled. DIR must be new or empty.`,
		Example: `  assay suite starter suite && cd suite
  your-detector cases > findings.sarif
  assay score --truth truth.csv --vocabulary vocabulary.toml --root cases --findings findings.sarif`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			dir := args[0]
			cases, err := starter.Write(dir)
			if err != nil {
				return err
			}
			return emit(a, starterDocument{dir, cases, starter.Notice}, func(p page) {
				p.line("Wrote %d cases (%s) under %s.", cases, starter.Notice, filepath.Join(dir, "cases"))
				p.line("Scan them, then score the findings as %s says.", filepath.Join(dir, "README.md"))
			})
		},
	}
}
