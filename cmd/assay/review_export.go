package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/assaybench/assay/internal/desk"
	"github.com/assaybench/assay/manifest"
)

const verifyByHand = "ssh-keygen -Y verify -n " + manifest.SignatureNamespace + " -f " + desk.RosterFile + " -I PRINCIPAL -s STEM.sig < STEM.digest"

func (a *app) reviewExportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "export NAME DIR",
		Short: "Write every review and its signature, for ssh-keygen to check",
		Long: `Export writes the roster and, for each review, the signed message (STEM.digest),
its signature (STEM.sig), the bytes that the digest covers (STEM.cbor) and a
readable copy (STEM.json). Check one with

  ` + verifyByHand + `

A held-out review has the last two only with --identity, and the access is logged.`,
		Example: "  assay review export first signed/",
		Args:    reviewArgs(2, 2),
		RunE: a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
			config, err := a.config()
			if err != nil {
				return err
			}
			reviews, err := desk.Export(ctx, s.store, args[0], config.Identities, args[1])
			if err != nil {
				return err
			}
			if len(config.Identities) > 0 {
				a.warnUnsealed(args[1], args[0])
			}
			return emit(a, map[string][]desk.Exported{"reviews": reviews}, func(p page) {
				for _, review := range reviews {
					content := "with its content"
					if review.Sealed {
						content = "content sealed"
					}
					p.line("%s\t%s\t%s", review.Stem, review.Principal, content)
				}
				p.line("Check each in %s with: %s", args[1], verifyByHand)
			})
		}),
	}
}

func (a *app) warnUnsealed(path, name string) {
	a.tell("Warning: %s names the cases of %s, unsealed. If they are held out, keep it from anyone who works on a detector.", path, name)
}
