package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assaybench/assay"
)

func (a *app) inspectPresetCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "preset [NAME]",
		Short:   "Print a preset's arm file, to read or edit, or list the presets",
		Example: "  assay inspect preset bandit > mine.toml\n  assay try --advisories fixes.csv --arm mine.toml",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			files := assay.Presets()
			names := slices.Sorted(maps.Keys(files))
			if len(args) == 0 {
				return emit(a, map[string][]string{"presets": names}, func(p page) {
					for _, name := range names {
						p.line("%s", name)
					}
				})
			}
			text, known := files[strings.ToLower(args[0])]
			if !known {
				return fmt.Errorf("there is no preset %q; the presets are %s", args[0], strings.Join(names, ", "))
			}
			if a.json {
				return emit(a, map[string]string{"file": text}, nil)
			}
			_, err := io.WriteString(a.stdout, text)
			return err
		},
	}
}
