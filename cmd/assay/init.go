package main

import (
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"filippo.io/age"
	"github.com/spf13/cobra"

	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
)

//go:embed templates
var templates embed.FS

// blanks are what the templates leave open.
type blanks struct {
	Name, Seed, Keyholder, Origin string
	Grade                         manifest.Grade
}

func (a *app) initCommand() *cobra.Command {
	var name string
	var development bool
	command := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a commented policy, registration and roster to start from",
		Long: `Init writes policy.toml with a fresh seed, registration.toml and allowed_signers,
and for an admission the file owners, for the keys of the detector's owners.
With --identity, that key is listed as a keyholder. It overwrites nothing.`,
		Example: "  assay custody keygen custodian.key\n  assay population init --name first --identity custodian.key",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			config, err := a.config()
			if err := errors.Join(err, ledger.CheckName(name)); err != nil {
				return err
			}
			values := blanks{Name: name, Grade: manifest.Admission, Seed: rand.Text() + rand.Text(), Origin: "assay/" + name + "/" + strings.ToLower(rand.Text())}
			if development {
				values.Grade = manifest.Development
			}
			for _, identity := range config.Identities {
				if key, ok := identity.(*age.X25519Identity); ok {
					values.Keyholder = key.Recipient().String()
				}
			}
			written, err := writeTemplates(append(args, ".")[0], values)
			if err != nil {
				return err
			}
			return emit(a, map[string][]string{"written": written}, func(p page) {
				p.line("Wrote %s.", strings.Join(written, ", "))
				source := "assay population source --policy " + shellWord(written[0]) + " --advisories PATH --key KEY"
				if development {
					p.next("list the producer and reviewers in allowed_signers, then " + source)
				} else {
					p.next("list the producer and reviewers in allowed_signers, the detector's owner in owners, and keyholders and witnesses in the policy, then " + source + " --identity AGE_KEY")
				}
			})
		},
	}
	command.Flags().StringVar(&name, "name", "first", "name of the population")
	command.Flags().BoolVar(&development, "development", false, "start a development population instead of an admission")
	return command
}

func writeTemplates(dir string, values blanks) ([]string, error) {
	parsed, err := template.ParseFS(templates, "templates/*")
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	var written []string
	for _, file := range []struct {
		name string
		mode os.FileMode
	}{{"policy.toml", 0o600}, {"registration.toml", 0o644}, {"allowed_signers", 0o644}, {"owners", 0o644}} {
		path := filepath.Join(dir, file.name)
		// A roster or registration that is there already can serve the new population too.
		if len(written) > 0 && isFile(path) || file.name == "owners" && values.Grade != manifest.Admission {
			continue
		}
		var text strings.Builder
		if err := parsed.ExecuteTemplate(&text, file.name, values); err != nil {
			return nil, fmt.Errorf("%s: %w", file.name, err)
		}
		if err := createFile(path, text.String(), file.mode); err != nil {
			return nil, err
		}
		written = append(written, path)
	}
	return written, nil
}
