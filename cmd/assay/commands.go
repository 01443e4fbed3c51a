package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

func (a *app) addCommands(root *cobra.Command) {
	section := func(id, title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, command := range commands {
			command.GroupID = id
		}
		root.AddCommand(commands...)
	}
	// twice makes commands for a group. Each also answers to its bare name, which the help leaves out.
	twice := func(makers ...func() *cobra.Command) (members []*cobra.Command) {
		for _, newCommand := range makers {
			bare := newCommand()
			bare.Hidden = true
			root.AddCommand(bare)
			members = append(members, newCommand())
		}
		return members
	}

	section("measure", "Measure a detector:",
		a.demoCommand(),
		a.tryCommand(),
		a.scoreCommand(),
		a.replayCommand(),
		a.reportCommand(),
		group("result", "Work with a result",
			twice(a.compareCommand, a.outputCommand, a.checkoutCommand, a.rerunCommand, a.rescoreCommand, a.claimCommand, a.reproduceCommand, a.attestCommand)...),
		group("suite", "Use a ready-made set of cases",
			append([]*cobra.Command{a.suiteListCommand(), a.suiteSaveCommand()}, twice(a.starterCommand)...)...),
	)
	section("admission", "Qualify a detector on reviewed cases:",
		a.statusCommand(),
		group("population", "Build a set of cases",
			twice(a.initCommand, a.sourceCommand, a.freezeCommand, a.registerCommand, a.proveCommand, a.calibrateCommand, a.exportCommand)...),
		a.reviewCommand(),
		a.admitCommand(),
		group("custody", "Keep cases and detectors apart",
			append(twice(a.keygenCommand, a.censusCommand, a.guardCommand, a.importCommand, a.withdrawCommand,
				a.demoteCommand, a.abandonCommand, a.retireCommand, a.parkCommand, a.unparkCommand),
				a.inviteCommand(), a.packetCommand(), a.receiveCommand(), a.witnessCommand())...),
	)
	section("check", "Check the evidence, the inputs and this machine:",
		a.verifyCommand(),
		group("store", "Read and keep a store",
			twice(a.logCommand, a.showCommand, a.diffCommand, a.bundleCommand, a.copyCommand, a.expireCommand, a.pruneCommand)...),
		group("inspect", "Show how Assay reads an input",
			a.inspectAdvisoryCommand(), a.inspectRepositoryCommand(), a.inspectFixCommand(), a.inspectSARIFCommand(), a.inspectPresetCommand(), a.inspectFamiliesCommand(), a.inspectKeyCommand()),
		a.doctorCommand(),
	)

	showUsageOnWrongArguments(root)

	// The help's own text names these two, and its list leaves them out.
	root.CompletionOptions.HiddenDefaultCmd = true
	root.SetHelpCommandGroupID("check")
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), `(or .IsAvailableCommand (eq .Name "help"))`, ".IsAvailableCommand"))
}

// showUsageOnWrongArguments adds the cure to messages such as cobra's "accepts 1 arg(s), received 0".
func showUsageOnWrongArguments(command *cobra.Command) {
	for _, child := range command.Commands() {
		showUsageOnWrongArguments(child)
	}
	if check := command.Args; check != nil && !command.HasSubCommands() {
		command.Args = func(command *cobra.Command, args []string) error {
			err := check(command, args)
			if err != nil && !strings.Contains(err.Error(), command.Use) {
				err = fmt.Errorf("%w\nusage: %s", err, command.UseLine())
			}
			return err
		}
	}
}

// group returns a parent whose line in the help names its members, so that one screen leads to every command.
func group(name, job string, members ...*cobra.Command) *cobra.Command {
	names := make([]string, len(members))
	for i, member := range members {
		names[i] = member.Name()
	}
	command := parent(name, job+": "+strings.Join(names, ", "), members...)
	command.Long = job + "."
	return command
}
