package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/crypto/ssh"
	"golang.org/x/term"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/desk"
	"github.com/assaybench/assay/manifest"
)

func (a *app) reviewCommand() *cobra.Command {
	var fix, template, from, gates string
	var site webFlags
	command := &cobra.Command{
		Use:   "review NAME",
		Short: "Review fixes, ordinary pushes and findings, and sign for them",
		Long: `Review shows each fix that you have not reviewed, asks three questions, and signs
your answers as you go. Run it again to resume. --web does the same in a browser.
Every reviewer starts with "assay review disclose". A held-out population needs
--identity, and logs the access. Away from the store, pass the custodian's packet
as --store, and return what you have signed with "assay review send".

For a population named like a subcommand, put the name last: assay review -- list`,
		Example: `  assay review first --key ~/.ssh/id_ed25519 --identity reviewer.key
  assay review first --web --gates registration.toml
  assay review first --template reviews.csv
  assay review first --from reviews.csv`,
	}
	command.RunE = a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
		switch flags := command.Flags(); {
		case site.wanted:
			return a.serveFixes(ctx, s, args[0], gates, site)
		case flags.Changed("gates"):
			return errors.New("--gates is for the page; add --web")
		case flags.Changed("template"):
			return a.writeSheet(ctx, s, args[0], template)
		case flags.Changed("from"):
			return a.signSheet(ctx, s, args[0], from)
		}
		return a.reviewInTerminal(ctx, s, args[0], fix)
	})
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("name the population to review; assay status lists them, and assay review --help the subcommands")
		} else if len(args) > 1 {
			return fmt.Errorf("review takes one name, and has no subcommand %q; see assay review --help", args[0])
		}
		return nil
	}
	flags := command.Flags()
	flags.StringVar(&fix, "fix", "", "review only the candidate with this `id`, even if you have before")
	flags.StringVar(&template, "template", "", "write a CSV `file` to fill in")
	flags.StringVar(&from, "from", "", "sign every review in a filled-in `file`, or none")
	flags.StringVar(&gates, "gates", "", "registration `file` whose gates the page counts towards (default: the one in force)")
	command.MarkFlagsMutuallyExclusive("fix", "template", "from")
	site.add(command, "fix", "template", "from")
	command.AddCommand(
		a.discloseCommand(), a.reviewListCommand(), a.reviewShowCommand(), a.adviseCommand(), a.pushesCommand(),
		a.approvalCommand(manifest.TopicManifest, "the blind manifest", showManifest),
		a.approvalCommand(manifest.TopicExceptions, "the files that the guard lets through", showExceptions),
		a.approvalCommand(manifest.TopicRelease, "the release of a spent population", showRelease),
		a.findingsCommand(), a.reviewExportCommand(), a.sendCommand(),
	)
	command.SetFlagErrorFunc(func(sub *cobra.Command, err error) error {
		if sub == command {
			return err
		}
		return fmt.Errorf("%w; %s", err, namesakeHint(sub))
	})
	return command
}

// reviewArgs checks a subcommand's arguments. With none, its name may have been meant as a population's.
func reviewArgs(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return errors.New(namesakeHint(command))
		}
		return nil
	}
}

func namesakeHint(sub *cobra.Command) string {
	return fmt.Sprintf("use assay review %s (a population named %s is reviewed with assay review -- %[2]s)", sub.Use, sub.Name())
}

func (s *session) dossiers(ctx context.Context, name string) (*assay.Desk, []assay.Dossier, error) {
	opened, err := s.engine.Desk(ctx, name)
	if err != nil {
		return nil, nil, err
	}
	dossiers, err := opened.Dossiers(ctx)
	return opened, dossiers, err
}

// signingDesk loads the key first, so that a missing one costs no logged access.
func (a *app) signingDesk(ctx context.Context, s *session, name string) (*assay.Desk, ssh.Signer, error) {
	key, err := a.signer()
	if err != nil {
		return nil, nil, err
	}
	opened, err := s.engine.Desk(ctx, name)
	return opened, key, err
}

func (a *app) reviewInTerminal(ctx context.Context, s *session, name, only string) error {
	opened, key, err := a.signingDesk(ctx, s, name)
	if err != nil {
		return err
	}
	file, isFile := a.stdin.(*os.File)
	terminal := desk.Terminal{In: a.stdin, Out: a.stdout, Piped: !isFile || !term.IsTerminal(int(file.Fd()))}
	if a.json {
		terminal.Out = a.stderr
	}
	sitting, err := terminal.Review(ctx, opened, key, only)
	if err != nil {
		return err
	}
	return emitWithNext(ctx, a, s, name, sitting, func(p page) {
		p.line("\nSigned %d and skipped %d; %d left for you to review.", sitting.Signed, sitting.Skipped, sitting.Remaining)
	})
}

func (a *app) writeSheet(ctx context.Context, s *session, name, path string) error {
	_, dossiers, err := s.dossiers(ctx, name)
	if err != nil {
		return err
	}
	sheet, err := desk.Template(dossiers)
	if err != nil {
		return err
	}
	if err := createFile(path, sheet, 0o600); err != nil {
		return err
	}
	a.warnUnsealed(path, name)
	document := struct {
		File       string `json:"file"`
		Candidates int    `json:"candidates"`
	}{path, len(dossiers)}
	return emit(a, document, func(p page) {
		p.line("Wrote %d candidates to %s. Read each with %s.", len(dossiers), path, p.place.complete("assay review show "+name+" ID"+a.keyFlags()))
		sign := "assay review " + name + " --from " + shellWord(path) + a.keyFlags()
		if a.key == "" {
			sign += " --key KEY"
		}
		p.next("fill it in, then " + sign)
	})
}

func (a *app) signSheet(ctx context.Context, s *session, name, path string) error {
	opened, key, err := a.signingDesk(ctx, s, name)
	if err != nil {
		return err
	}
	dossiers, err := opened.Dossiers(ctx)
	if err != nil {
		return err
	}
	sheet, err := desk.ReadSheet(path, dossiers)
	if err != nil {
		return err
	}
	if err := opened.Review(ctx, key, sheet.Verdicts...); err != nil {
		return err
	}
	document := struct {
		Signed    int `json:"signed"`
		Untouched int `json:"untouched_rows"`
	}{len(sheet.Verdicts), sheet.Untouched}
	return emitWithNext(ctx, a, s, name, document, func(p page) {
		p.line("Signed %d reviews, and skipped %d untouched rows.", document.Signed, document.Untouched)
	})
}
