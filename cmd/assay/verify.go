package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/opencontainers/go-digest"
	"github.com/spf13/cobra"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/store"
)

type verification struct {
	OK      bool      `json:"ok"`
	Subject *verified `json:"subject,omitempty"`
	assay.Verification
	Recomputed bool     `json:"recomputed"`
	Caveats    []string `json:"caveats"`
	Error      string   `json:"error,omitempty"`
}

// digestLike is tried before the file system, so that no file can stand in for the digest it is named after.
var digestLike = regexp.MustCompile(`(?i)^\s*((blake3|sha256):)?[0-9a-f]+\s*$`)

func (a *app) verifyCommand() *cobra.Command {
	var headTexts []string
	command := &cobra.Command{
		Use:   "verify [DIGEST | BUNDLE]",
		Short: "Audit a digest, a bundle or the whole store",
		Long: `Verify checks every digest, link, journal and signature and the order of custody,
and recomputes each result from its observations. It names the first thing that
is wrong, and exits 1. Without a key it checks only the envelopes of sealed objects.
What is sound but may be unfit to cite gets a caveat, and exits 0.

A ledger cannot show that its own tail was cut off. Keep the head that verify
prints, and pass it to a later audit with --head.`,
		Example: `  assay verify
  assay verify blake3:5f1c...
  assay verify result.bundle
  assay verify --store result.bundle blake3:5f1c... --head ledger@12:blake3:9b2e...`,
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
		if len(args) == 1 && !digestLike.MatchString(args[0]) {
			if !isFile(args[0]) {
				return fmt.Errorf("%s is neither a digest nor a bundle file; to verify a store, name it with --store", args[0])
			}
			a.storeURL, args = args[0], nil
		}
		err := a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
			return a.verify(ctx, s, args, heads)
		})(command, args)
		if errors.Is(err, store.ErrCorrupt) {
			return a.printVerification(assay.Verification{}, err, nil)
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
		root, err := s.engine.Resolve(ctx, args[0])
		if err != nil {
			return err
		}
		roots = []digest.Digest{root}
	}
	found, err := s.engine.Verify(ctx, roots, heads...)
	if err == nil && s.roots != nil {
		// What a bundle holds beside its roots is checked too.
		_, err = s.store.Verify(ctx, store.VerifyOptions{})
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	var subject *verified
	if err == nil && len(roots) > 0 {
		var raw store.Raw
		raw, err = s.store.Read(ctx, roots[0])
		subject = &verified{Digest: roots[0], Kind: raw.Kind.Name, Caveats: found.Caveats()}
	}
	return a.printVerification(found, err, subject)
}

// verified is the object that was asked about. A sound result may still be unfit to cite.
type verified struct {
	Digest digest.Digest `json:"digest"`
	Kind   string        `json:"kind"`
	// Caveats are for people, and their words may change.
	Caveats []string `json:"caveats"`
}

func (a *app) printVerification(found assay.Verification, fault error, subject *verified) error {
	document := verification{OK: fault == nil, Subject: subject, Verification: found, Recomputed: fault == nil && found.Results > 0, Caveats: found.Caveats()}
	if fault != nil {
		document.Error = fault.Error()
		a.tell("assay: %v", fault)
	}
	err := emit(a, document, func(p page) {
		if fault != nil {
			p.line("NOT VERIFIED")
			return
		}
		p.verified(found, subject)
	})
	if err == nil && fault != nil {
		return exitFailed
	}
	return err
}

func (p page) verified(found assay.Verification, subject *verified) {
	if subject == nil {
		p.line("Verified the whole store")
	} else {
		p.line("Verified %s %s", subject.Kind, subject.Digest)
	}
	for _, caveat := range found.Caveats() {
		p.line("%s", caveat)
	}
	p.line("  Objects checked\t%d", found.Objects)
	if found.SealedUnchecked > 0 {
		p.line("  Sealed, so only by envelope\t%d (--identity opens any that are not withheld)", found.SealedUnchecked)
	}
	p.line("  Results recomputed\t%d", found.Results)
	p.line("  Ledger entries checked\t%d", found.Events)
	if found.Events > 0 && p.place.packet {
		p.line("  Head of this copy\t%s (not the store's, once you have signed in it)", found.Ledger)
	} else if found.Events > 0 {
		p.line("  Ledger head\t%s", found.Ledger)
	}
}
