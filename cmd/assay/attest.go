package main

import (
	"context"
	"fmt"

	"github.com/opencontainers/go-digest"
	"github.com/spf13/cobra"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay/internal/input/textfile"
	"github.com/assaybench/assay/internal/intoto"
)

// withResult is withSession for a command whose first argument is a result's digest, or a bundle of one.
// The files are those that a statement about the result is also about.
func (a *app) withResult(run func(ctx context.Context, s *session, result digest.Digest, files, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		isDigest := digestLike.MatchString(args[0])
		if !isDigest {
			if !isFile(args[0]) {
				return fmt.Errorf("%s is neither a result's digest nor a bundle file; name a store with --store", args[0])
			}
			a.storeURL = args[0]
		}
		return a.withSession(mustExist, func(ctx context.Context, s *session, args []string) (err error) {
			var result digest.Digest
			var files []string
			if len(s.roots) > 0 {
				result, files = s.roots[0].Digest, []string{a.storeURL}
			}
			if isDigest {
				if result, err = s.engine.Resolve(ctx, args[0]); err != nil {
					return err
				}
			}
			return run(ctx, s, result, files, args[1:])
		})(command, args)
	}
}

// attester returns the key that will sign a statement to path, so that neither is found wanting after a long run.
func (a *app) attester(path string) (ssh.Signer, error) {
	if err := vacantFile(path); err != nil {
		return nil, err
	}
	key, err := a.signer()
	if err != nil {
		return nil, err
	}
	return key, intoto.CheckKey(key.PublicKey())
}

func (a *app) attestCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "attest RESULT|BUNDLE FILE",
		Short: "Sign a result's verdict, in a form that cosign verifies",
		Long: `Attest verifies a result, and writes its rates and decisions as an in-toto statement
in a DSSE envelope, signed with --key. Given a bundle, the statement is about that
file too. assay inspect key turns the signer's public key into what cosign reads.`,
		Example: "  assay result attest proof.bundle verdict.json --key ~/.ssh/id_ed25519",
		Args:    cobra.ExactArgs(2),
		RunE: a.withResult(func(ctx context.Context, s *session, result digest.Digest, files, args []string) error {
			key, err := a.attester(args[0])
			if err != nil {
				return err
			}
			envelope, err := s.engine.Attest(ctx, result, key, files...)
			if err != nil {
				return err
			}
			if err := createFile(args[0], string(envelope), 0o644); err != nil {
				return err
			}
			signer := ssh.FingerprintSHA256(key.PublicKey())
			return emit(a, map[string]string{"result": result.String(), "file": args[0], "key": signer}, func(p page) {
				p.line("Wrote the verdict of %s to %s, signed by %s.", result, args[0], signer)
			})
		}),
	}
}

func (a *app) inspectKeyCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "key FILE",
		Short:   "Print an SSH public key in PEM, as cosign reads it",
		Example: "  assay inspect key custodian.pub > custodian.pem",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			text, err := textfile.Read(args[0], 1<<20)
			if err != nil {
				return err
			}
			key, _, _, rest, err := ssh.ParseAuthorizedKey(textfile.UnixLines(text))
			if err != nil {
				return fmt.Errorf("%s is not an SSH public key; name the file that ends in .pub", args[0])
			}
			if _, _, _, _, err := ssh.ParseAuthorizedKey(rest); err == nil {
				return fmt.Errorf("%s holds several keys; put the signer's line in a file of its own", args[0])
			}
			encoded, err := intoto.PEM(key)
			if err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			if a.json {
				return emit(a, map[string]string{"fingerprint": ssh.FingerprintSHA256(key), "pem": string(encoded)}, nil)
			}
			_, err = a.stdout.Write(encoded)
			return err
		},
	}
}
