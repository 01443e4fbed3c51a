package main

import "github.com/spf13/cobra"

func (a *app) addCommands(root *cobra.Command) {
	group := func(id, title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, command := range commands {
			command.GroupID = id
		}
		root.AddCommand(commands...)
	}
	group("measure", "Measure a detector:",
		a.scoreCommand(),
		// measure
	)

	group("evidence", "Prove and claim:")// evidence

	group("setup", "Set up and look into inputs:",
		parent("inspect", "Show how Assay reads an input",
			a.inspectAdvisoryCommand(),
			a.inspectRepositoryCommand(),
			a.inspectFixCommand(),
			a.inspectSARIFCommand(),
			// inspect
		),
	)
}
