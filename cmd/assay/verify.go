package main

import (
	"context"
	"errors"

	"github.com/opencontainers/go-digest"
	"github.com/spf13/cobra"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/store"
)

type verification struct {
	OK bool `json:"ok"`
	assay.Verification
	Recomputed bool   `json:"recomputed"`
	Error      string `json:"error,omitempty"`
}

func (a *app) verifyCommand() *cobra.Command {
	var headTexts []string
	command := &cobra.Command{
		Use:   "verify [DIGEST | BUNDLE]",
		Short: "Audit a digest, a bundle or the whole store",
		Long: `Verify checks every digest, link, journal and signature and the order of custody,
and recomputes each result from its observations. It names the first thing that
is wrong, and exits 1. Without a key it checks only the envelopes of sealed objects.

A ledger cannot show that its own tail was cut off. Keep the head that verify
prints, and pass it to a later audit with --head.`,
		Example: `  assay verify
  assay verify blake3:5f1c...
  assay verify result.bundle --head ledger@12:blake3:9b2e...`,
		Args: cobra.MaximumNArgs(1),
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		heads := make([]store.Head, len(headTexts))
		for i, text := range headTexts {
			var err error
			if heads[i], err = store.ParseHead(text); err != nil {
				return err
			}
		}
		if len(args) == 1 && isFile(args[0]) {
			a.storeURL, args = args[0], nil
		}
		err := a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
			return a.verify(ctx, s, args, heads)
		})(command, args)
		if errors.Is(err, store.ErrCorrupt) {
			return a.printVerification(assay.Verification{}, err)
		}
		return err
	}
	command.Flags().StringArrayVar(&headTexts, "head", nil, "a journal `head` from an earlier audit, which must still be there (repeatable)")
	return command
}

func (a *app) verify(ctx context.Context, s *session, args []string, heads []store.Head) error {
	var roots []digest.Digest
	for _, root := range s.roots {
		roots = append(roots, root.Digest)
	}
	if len(args) == 1 {
		root, err := s.resolve(ctx, args[0])
		if err != nil {
			return err
		}
		roots = []digest.Digest{root}
	}
	found, err := s.engine.Verify(ctx, roots, heads...)
	if ctx.Err() != nil {
		return err
	}
	return a.printVerification(found, err, roots...)
}

func (a *app) printVerification(found assay.Verification, fault error, roots ...digest.Digest) error {
	document := verification{OK: fault == nil, Verification: found, Recomputed: fault == nil && found.Results > 0}
	if fault != nil {
		document.Error = fault.Error()
		a.tell("assay: %v", fault)
	}
	err := emit(a, document, func(p page) {
		if fault != nil {
			p.line("NOT VERIFIED")
			return
		}
		if len(roots) > 0 {
			p.line("Verified %s", roots[0])
		}
		p.line("OK: %d objects and %d ledger entries checked, %d results recomputed.", found.Objects, found.Events, found.Results)
		if found.SealedUnchecked > 0 {
			p.line("%d objects are sealed, and only their envelopes were checked.", found.SealedUnchecked)
		}
		if found.Events > 0 {
			p.line("Ledger head: %s", found.Ledger)
		}
	})
	if err == nil && fault != nil {
		return exitFailed
	}
	return err
}
