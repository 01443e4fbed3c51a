package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/opencontainers/go-digest"
	"github.com/spf13/cobra"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population/proof"
)

func (a *app) proveCommand() *cobra.Command {
	var fix proof.Fix
	var check proof.Check
	var showOutput bool
	command := &cobra.Command{
		Use:   "prove REPOSITORY COMMIT -- COMMAND [ARG...]",
		Short: "Run your own check on both sides of a fix",
		Long: `Runs a check twice on a fix and twice on its parent, each time in the root of a
new checkout with a new random word in ASSAY_MARKER. The defect is demonstrated
if the word reaches standard output, or the file named by ASSAY_EFFECT, on the
parent and never on the fix. The check must exit 0 on both.

The check runs with your rights, and is not sandboxed. Its output is not stored.
A proof names its repository and so reserves it: prove a held-out pair only
after its release.

Exit status: 0 demonstrated; 1 not demonstrated; 4 the check failed or timed out.`,
		Example: `  assay population prove example.org/acme/shop 4f2a91c --repo ../shop \
    --file traversal.py -- python3 {check}/traversal.py`,
		Args: func(command *cobra.Command, args []string) error {
			if command.ArgsLenAtDash() != 2 || len(args) < 3 {
				return errors.New("give the repository's address and the fix's commit, then -- and the check's command")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) (err error) {
			if fix.Repository, err = census.Identify(args[0]); err != nil {
				return err
			}
			fix.Commit, check.Command = args[1], args[2:]
			return a.withSession(mayCreate, func(ctx context.Context, s *session, _ []string) error {
				return a.prove(ctx, s.engine, fix, check, showOutput)
			})(command, args)
		},
	}
	flags := command.Flags()
	flags.StringVar(&fix.Dir, "repo", "", "a local `directory` that holds the repository (default: from --mirrors, or cloned)")
	flags.StringArrayVar(&check.Files, "file", nil, "a `file` of the check, copied to {check} and covered by the proof's digest; may be repeated")
	flags.DurationVar(&check.Timeout, "timeout", time.Minute, "the limit for each run")
	flags.BoolVar(&showOutput, "show-output", false, "print the start of the check's output on stderr")
	return command
}

type proofDocument struct {
	Demonstrated bool           `json:"demonstrated"`
	Proof        digest.Digest  `json:"proof"`
	Record       manifest.Proof `json:"record"`
}

func (a *app) prove(ctx context.Context, engine *assay.Engine, fix proof.Fix, check proof.Check, showOutput bool) error {
	if fix.Dir == "" {
		config, err := a.config()
		if err != nil {
			return err
		}
		if fix.Dir, err = config.Mirrors.Locate(ctx, manifest.Repository{ID: fix.Repository}); err != nil {
			return err
		}
	}
	var output firstBytes
	check.Output = &output
	record, err := proof.Prove(ctx, fix, check)
	if showOutput {
		a.tell("%s", strings.TrimSuffix(string(output), "\n"))
	}
	if missing, ok := errors.AsType[*fs.PathError](err); ok && missing.Op == "starting" {
		return fmt.Errorf("%w\n%s", err, ownFilesHint)
	}
	if err != nil {
		return err
	}
	ref, err := engine.AddProof(ctx, record)
	if err != nil {
		return err
	}
	conclusion, status := concludeProof(record)
	err = emit(a, proofDocument{record.Demonstrated(), ref.Digest, record}, func(p page) {
		p.line("vulnerable\t%.12s\t%s", record.Parent, describeSightings(record.Vulnerable))
		p.line("fixed\t%.12s\t%s", record.Commit, describeSightings(record.Fixed))
		for line := range strings.SplitSeq(conclusion, "\n") {
			p.line("%s", line)
		}
		p.line("Proof: %s", ref)
	})
	if err != nil || status == exitDone {
		return err
	}
	return status
}

const ownFilesHint = "The check runs in a checkout: give each file of your own with --file, and name it as {check}/NAME."

func concludeProof(record manifest.Proof) (string, exitCode) {
	broken := func(s manifest.Sighting) bool { return s.Ending != manifest.ExitedZero }
	seen := func(s manifest.Sighting) bool { return s.MarkerSeen }
	switch {
	case record.Demonstrated():
		return "Demonstrated.", exitDone
	case slices.ContainsFunc(slices.Concat(record.Vulnerable, record.Fixed), broken):
		return "Not demonstrated: the check must exit 0 on both revisions. --show-output shows what it printed.\n" + ownFilesHint, exitImpaired
	case slices.ContainsFunc(record.Fixed, seen):
		return "Not demonstrated: the marker also shows on the fix. Make sure that the check does not just repeat its input.", exitFailed
	default:
		return "Not demonstrated: the marker does not show in every run on the parent. That does not mean the defect is absent.", exitFailed
	}
}

func describeSightings(sightings []manifest.Sighting) string {
	var runs []string
	for _, s := range sightings {
		run := "no marker"
		if s.MarkerSeen {
			run = "marker seen"
		}
		if s.Ending != manifest.ExitedZero {
			run += " (" + string(s.Ending) + ")"
		}
		runs = append(runs, run)
	}
	return strings.Join(runs, ", ")
}

// firstBytes keeps the start of a stream that may have no end.
type firstBytes []byte

func (f *firstBytes) Write(p []byte) (int, error) {
	const limit = 64 << 10
	*f = append(*f, p[:min(len(p), limit-len(*f))]...)
	return len(p), nil
}
