package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/opencontainers/go-digest"
	"github.com/spf13/cobra"

	"github.com/assaybench/assay/manifest/audit"
)

func (a *app) bundleCommand() *cobra.Command {
	var publishable, withOutput bool
	command := &cobra.Command{
		Use:   "bundle DIGEST FILE",
		Short: "Write everything under a digest to one file, for an auditor or to publish",
		Long: `A bundle holds what assay verify needs to audit the digest offline. That includes
labels, source excerpts, findings and the whole ledger; what is sealed stays sealed.

With --publishable it is a proof of a result that holds no source text, advisory
text or message of the detector. Its rates and custody still verify.`,
		Example: "  assay store bundle 5f1c0a result.bundle\n  assay store bundle --publishable 5f1c0a proof.bundle\n  assay verify proof.bundle",
		Args:    cobra.ExactArgs(2),
	}
	command.RunE = a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
		write := s.engine.Bundle
		switch {
		case publishable && withOutput:
			return errors.New("raw output can quote source, so give --publishable or --with-output, not both")
		case publishable:
			write = s.engine.Publish
		case withOutput:
			write = s.engine.BundleWithOutput
		}
		root, err := s.engine.Resolve(ctx, args[0])
		if err != nil {
			return err
		}
		if err := vacantFile(args[1]); err != nil {
			return err
		}
		partial, err := os.CreateTemp(filepath.Dir(args[1]), ".assay-bundle-")
		if err != nil {
			return fmt.Errorf("cannot write %s: %w", args[1], errors.Unwrap(err))
		}
		defer os.Remove(partial.Name())
		if err := errors.Join(write(ctx, partial, root), partial.Sync(), partial.Close()); err != nil {
			return err
		}
		var proof audit.Report
		if publishable {
			if proof, err = audit.Bundle(ctx, partial.Name(), root); err != nil {
				return fmt.Errorf("the proof would not verify, so it was not written: %w", err)
			}
			if err := os.Chmod(partial.Name(), 0o644); err != nil {
				return err
			}
		}
		if err := os.Rename(partial.Name(), args[1]); err != nil {
			return err
		}
		document := struct {
			Root    digest.Digest `json:"root"`
			File    string        `json:"file"`
			Caveats []string      `json:"caveats,omitempty"`
		}{root, args[1], proof.Caveats}
		return emit(a, document, func(p page) {
			p.line("Wrote %s to %s.", root, args[1])
			if publishable {
				p.line("It verifies. Publish its digest and the head %s with it.", proof.Ledger)
			}
			for _, caveat := range proof.Caveats {
				p.line("%s", caveat)
			}
		})
	})
	command.Flags().BoolVar(&publishable, "publishable", false, "leave out all source text, so that the file may be published")
	command.Flags().BoolVar(&withOutput, "with-output", false, "add the detector's raw output, for assay result output to show")
	return command
}

func vacantFile(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists already; move it away or choose another name", path)
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fmt.Errorf("cannot write %s: there is no directory %s", path, filepath.Dir(path))
	}
	return nil
}
