package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

func (a *app) sourceCommand() *cobra.Command {
	var draw drawFlags
	var policyFile string
	command := &cobra.Command{
		Use:   "source --advisories PATH [--policy FILE]",
		Short: "Follow advisories into git history and propose candidates",
		Long: `With --policy, source starts the population that the policy names and proposes
its candidates for review. Whoever signs is its producer and cannot review it.
To add fixes, run it again with all the advisories. An admission holds every
repository that it sources, so give it only what you mean to use up.

Without --policy it builds a draft, and prints the digest for assay replay.`,
		Example: `  assay population source --policy policy.toml --advisories osv/ --key ~/.ssh/id_ed25519 --identity custodian.key
  assay population source --advisories fixes.csv`,
		Args: onlyAfterDash(0),
		RunE: a.withSession(mayCreate, func(ctx context.Context, s *session, _ []string) error {
			if policyFile == "" {
				return a.sourceDraft(ctx, s, draw)
			}
			if draw.policy != (manifest.DrawPolicy{}) {
				return errors.New("the policy decides the draw; set it there, under [draw]")
			}
			return a.sourcePopulation(ctx, s, policyFile, draw.advisories)
		}),
	}
	draw.add(command)
	require(command, "advisories")
	command.Flags().StringVar(&policyFile, "policy", "", "policy `file` of a reviewed population")
	return command
}

func (a *app) sourceDraft(ctx context.Context, s *session, draw drawFlags) error {
	draft, err := s.engine.Draft(ctx, draw.policy, draw.advisories...)
	if err != nil {
		return err
	}
	cases, err := store.Get(ctx, s.store, store.Ref[manifest.Population]{Digest: draft})
	if err != nil {
		return err
	}
	sourcing, err := store.Get(ctx, s.store, cases.Sourcing)
	if err != nil {
		return err
	}
	document := struct {
		Grade          manifest.Grade          `json:"grade"`
		Population     string                  `json:"population"`
		Counts         manifest.Counts         `json:"counts"`
		Excluded       []manifest.Exclusion    `json:"excluded"`
		Funnel         manifest.Funnel         `json:"funnel"`
		ShortHistories []manifest.ShortHistory `json:"short_histories,omitempty"`
	}{manifest.Draft, draft.String(), cases.Counts(), cases.Excluded, cases.Funnel(sourcing), cases.ShortHistories}
	return emit(a, document, func(p page) {
		p.line("Draft, which nobody has reviewed: %s", draft)
		f := document.Funnel
		p.line("Advisories: %d read, %d kept, %d merged into those, %d left out", f.Advisories, f.Kept, len(f.Merged), f.Advisories-f.Kept-len(f.Merged))
		p.counts(document.Counts)
		for _, short := range cases.ShortHistories {
			p.line("  short history\t%s\t%s\t%d of %d ordinary pushes", short.Repository, short.Ecosystem, short.Drawn, short.Wanted)
		}
		for _, id := range slices.Sorted(maps.Keys(f.Merged)) {
			p.line("  merged\t%s\tinto %s", id, f.Merged[id])
		}
		p.exclusions(cases.Excluded)
	})
}

func (a *app) sourcePopulation(ctx context.Context, s *session, policyFile string, advisories []string) error {
	policy, err := assay.LoadPolicy(policyFile)
	if err != nil {
		return err
	}
	key, err := a.signer()
	if err != nil {
		return err
	}
	sourced, err := s.engine.Source(ctx, policy, key, advisories...)
	if err != nil {
		return err
	}
	if policy.Grade == manifest.Admission && policy.Parties.Owners == "" {
		a.warn(fmt.Errorf("%s names no owner of a detector, so its result will be marked UNSIGNED. To name one, "+
			"run assay custody abandon %[1]s --reason TEXT --key KEY, and start again from assay population init DIR --name NAME", policy.Name))
	}
	return emitWithNext(ctx, a, s, policy.Name, sourced, func(p page) {
		p.line("%s has %s.", policy.Name, plain.Count(sourced.Candidates, "candidate"))
		p.exclusions(sourced.Excluded)
	})
}

func (p page) exclusions(excluded []manifest.Exclusion) {
	for _, exclusion := range excluded {
		p.line("  left out\t%s\t%s\t%s", exclusion.ID, exclusion.Reason, exclusion.Detail)
	}
}

func (p page) counts(counts manifest.Counts) {
	p.line("%s", plain.Count(counts.Positives, "positive"))
	for _, scope := range counts.Scopes {
		p.line("  %s\t%s\t%d ordinary pushes", scope.Scope, plain.Count(scope.Pairs, "pair"), counts.Ordinary[scope.Scope.Ecosystem])
	}
	for _, reason := range slices.Sorted(maps.Keys(counts.Excluded)) {
		p.line("  left out: %s\t%d", reason, counts.Excluded[reason])
	}
}

func (p page) frozen(frozen assay.Frozen) {
	p.line("Blind manifest  %s", frozen.Digest)
	p.line("Freeze          %s", frozen.Manifest.Freeze)
	p.line("Population      %s", frozen.Manifest.Population)
	if frozen.Manifest.Synthetic {
		p.line("SYNTHETIC: it can give no GO.")
	}
	p.counts(frozen.Manifest.Counts)
	for _, shortfall := range frozen.Manifest.Counts.Shortfalls() {
		p.line("Only a pilot: %s.", shortfall)
	}
}

func (a *app) freezeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "freeze NAME",
		Short: "Fix a population from its reviewed candidates",
		Long: `Freeze takes the candidates that reviewers confirmed, draws their ordinary pushes
and prints the blind manifest. Until it is spent, a population can be frozen
again with more cases, which voids its registration.`,
		Example: "  assay population freeze first --identity custodian.key",
		Args:    cobra.ExactArgs(1),
		RunE: a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
			frozen, err := s.engine.Freeze(ctx, args[0])
			if err != nil {
				return err
			}
			return emitWithNext(ctx, a, s, args[0], frozen, func(p page) { p.frozen(frozen) })
		}),
	}
}

func (a *app) exportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "export NAME|DIGEST DIR",
		Short: "Write the cases that their licences let you publish",
		Long: `Export writes each case that is clearly under a permissive licence, with its label,
patch and credit. Any other appears as a digest alone. A held-out population is refused.`,
		Example: "  assay population export first public/",
		Args:    cobra.ExactArgs(2),
		RunE: a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
			exported, err := s.engine.Export(ctx, args[0], args[1])
			if err != nil {
				return err
			}
			return emit(a, exported, func(p page) {
				p.line("Published %s in %s, and withheld %d.", plain.Count(exported.Published, "case"), args[1], exported.Withheld)
				for _, reason := range slices.Sorted(maps.Keys(exported.Reasons)) {
					p.line("  %s\t%d", reason, exported.Reasons[reason])
				}
			})
		}),
	}
}
