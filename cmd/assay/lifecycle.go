package main

import (
	"context"

	"github.com/spf13/cobra"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay/internal/config"
)

// decision builds a command that signs one lifecycle decision, with its reason, about its one argument.
func (a *app) decision(command *cobra.Command, done string, decide func(ctx context.Context, s *session, key ssh.Signer, subject, reason string) error) *cobra.Command {
	reason := command.Flags().String("reason", "", "why, for the record")
	require(command, "reason")
	command.Args = cobra.ExactArgs(1)
	command.RunE = a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
		key, err := a.signer()
		if err != nil {
			return err
		}
		if err := decide(ctx, s, key, args[0], *reason); err != nil {
			return err
		}
		return emit(a, map[string]string{done: args[0]}, func(p page) { p.line("%s is %s.", args[0], done) })
	})
	return command
}

func (a *app) withdrawCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "withdraw NAME --reason TEXT --replacement TEXT",
		Short: "Make a population inadmissible, keeping its bytes",
		Long: `Withdraw needs the key of an independent reviewer of the population. Its results
stop being current evidence. Nothing is deleted, and its repositories stay held.`,
		Example: `  assay custody withdraw pilot --reason "its cases were used in tuning" --replacement second --key reviewer_key`,
	}
	replacement := command.Flags().String("replacement", "", "what takes its place")
	require(command, "replacement")
	return a.decision(command, "withdrawn", func(ctx context.Context, s *session, key ssh.Signer, name, reason string) error {
		return s.engine.Withdraw(ctx, name, key, reason, *replacement)
	})
}

func (a *app) abandonCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "abandon NAME --reason TEXT",
		Short: "Close a held-out population unopened, to start it over",
		Long: `Abandon is for a slip in a policy, or a lost key. It needs the producer's SSH key.
The population can never be opened again, so a new one may take its repositories.
If its cases have leaked or shaped a detector, withdraw or demote it instead.`,
		Example: `  assay custody abandon first --reason "the roster lacks a reviewer" --key my_key`,
	}
	return a.decision(command, "abandoned", func(ctx context.Context, s *session, key ssh.Signer, name, reason string) error {
		return s.engine.Abandon(ctx, name, key, reason)
	})
}

func (a *app) retireCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "retire RESULT|REGISTRATION --reason TEXT",
		Short:   "End a baseline; its results stay as they were",
		Example: `  assay custody retire 5f1c0a --reason "an ordinary push holds a real defect" --key reviewer_key`,
	}
	return a.decision(command, "retired", func(ctx context.Context, s *session, key ssh.Signer, text, reason string) error {
		registration, err := s.engine.Resolve(ctx, text)
		if err != nil {
			return err
		}
		status, err := s.engine.Status(ctx)
		if err != nil {
			return err
		}
		for _, result := range status.Results {
			if result.Digest == registration {
				registration = result.Registration
			}
		}
		return s.engine.Retire(ctx, registration, key, reason)
	})
}

func (a *app) parkCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "park ARM --reason TEXT",
		Short:   "Keep an arm out of admissions until a maintainer decides",
		Example: `  assay custody park access-control --reason "not ready" --maintainers allowed_signers --key my_key`,
	}
	path := command.Flags().String("maintainers", "", "allowed_signers `file` of those who may also unpark it")
	return a.decision(command, "parked", func(ctx context.Context, s *session, key ssh.Signer, arm, reason string) (err error) {
		var maintainers string
		if *path != "" {
			if maintainers, err = config.ReadRoster(*path); err != nil {
				return err
			}
		}
		return s.engine.Park(ctx, arm, key, reason, maintainers)
	})
}

func (a *app) unparkCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "unpark ARM --reason TEXT",
		Short:   "Record a maintainer's decision that a parked arm may qualify",
		Example: `  assay custody unpark access-control --reason "agreed at the maintainers' meeting" --key my_key`,
	}
	return a.decision(command, "unparked", func(ctx context.Context, s *session, key ssh.Signer, arm, reason string) error {
		return s.engine.Unpark(ctx, arm, key, reason)
	})
}

func (a *app) demoteCommand() *cobra.Command {
	var reason string
	command := &cobra.Command{
		Use:   "demote NAME --reason TEXT",
		Short: "Give up a held-out population for development",
		Long: `Use demote when a held-out population's cases have shaped a detector, or are
about to. It opens the labels and reserves the repositories, for good.`,
		Example: `  assay custody demote first --reason "needed to debug the matcher" --identity custodian.key`,
		Args:    cobra.ExactArgs(1),
		RunE: a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
			if err := s.engine.Demote(ctx, args[0], reason); err != nil {
				return err
			}
			return emitWithNext(ctx, a, s, args[0], map[string]string{"demoted": args[0]}, func(p page) {
				p.line("%s is open, and its repositories are reserved.", args[0])
			})
		}),
	}
	command.Flags().StringVar(&reason, "reason", "", "why, for the record")
	require(command, "reason")
	return command
}

func (a *app) importCommand() *cobra.Command {
	var rosterFile string
	command := &cobra.Command{
		Use:   "import NAME PATH... --roster FILE",
		Short: "Keep a population made elsewhere, so that it can be withdrawn",
		Long: `Import stores files byte for byte, with their SHA-256 digests, and reads nothing
in them. Add the repositories they name with assay custody census import.`,
		Example: "  assay custody import pilot old/pilot/ --roster allowed_signers --key my_key",
		Args:    cobra.MinimumNArgs(2),
		RunE: a.withSession(mayCreate, func(ctx context.Context, s *session, args []string) error {
			roster, err := config.ReadRoster(rosterFile)
			if err != nil {
				return err
			}
			key, err := a.signer()
			if err != nil {
				return err
			}
			imported, err := s.engine.Import(ctx, args[0], roster, key, args[1:]...)
			if err != nil {
				return err
			}
			return emitWithNext(ctx, a, s, args[0], imported, func(p page) {
				for _, file := range imported.Files {
					p.line("%s  %s", file.SHA256, file.Path)
				}
			})
		}),
	}
	command.Flags().StringVar(&rosterFile, "roster", "", "allowed_signers `file` with you and those who may review its withdrawal")
	require(command, "roster")
	return command
}
