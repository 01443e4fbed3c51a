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
		a.demoCommand(),
		a.tryCommand(),
		a.scoreCommand(),
		a.replayCommand(),
		a.rescoreCommand(),
		a.outputCommand(),
		a.reportCommand(),
		a.compareCommand(),
	)

	group("admission", "Build a reviewed population and admit a detector:",
		a.initCommand(),
		a.statusCommand(),
		a.sourceCommand(),
		a.reviewCommand(),
		a.freezeCommand(),
		a.registerCommand(),
		a.admitCommand(),
	)
	group("custody", "Keep custody:",
		a.censusCommand(),
		a.guardCommand(),
		a.importCommand(),
		a.withdrawCommand(),
		a.demoteCommand(),
		a.abandonCommand(),
		a.retireCommand(),
		a.parkCommand(),
		a.unparkCommand(),
		a.exportCommand(),
	)
	group("audit", "Audit and keep a store:",
		a.verifyCommand(),
		a.showCommand(),
		a.logCommand(),
		a.diffCommand(),
		a.bundleCommand(),
		a.copyCommand(),
		a.expireCommand(),
	)
	group("evidence", "Prove and claim:",
		a.proveCommand(),
		a.calibrateCommand(),
		a.claimCommand(),
	)

	group("setup", "Set up and look into inputs:",
		a.doctorCommand(),
		a.keygenCommand(),
		a.starterCommand(),
		parent("inspect", "Show how Assay reads an input",
			a.inspectAdvisoryCommand(),
			a.inspectRepositoryCommand(),
			a.inspectFixCommand(),
			a.inspectSARIFCommand(),
		),
	)
}
