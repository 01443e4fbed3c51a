package main

import (
	"github.com/spf13/cobra"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/manifest"
)

func (a *app) inspectRepositoryCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "repository URL",
		Short:   "Show the identity that every spelling of an address shares",
		Example: "  assay inspect repository git@github.com:Acme/Shop.git",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			id, err := census.Identify(args[0])
			if err != nil {
				return err
			}
			document := struct {
				Identity manifest.RepositoryID `json:"identity"`
			}{id}
			return emit(a, document, func(p page) { p.line("%s", id) })
		},
	}
}
