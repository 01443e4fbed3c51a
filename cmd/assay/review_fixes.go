package main

import (
	"context"
	"errors"
	"strings"

	"github.com/opencontainers/go-digest"
	"github.com/spf13/cobra"

	"github.com/assaybench/assay/internal/desk"
	"github.com/assaybench/assay/manifest"
)

func (a *app) discloseCommand() *cobra.Command {
	var conflicts string
	command := &cobra.Command{
		Use:     "disclose NAME --conflicts TEXT",
		Short:   "File your conflicts of interest, before any review",
		Long:    "A disclosure is public, so it should name no held-out case.",
		Example: "  assay review disclose first --conflicts none --key ~/.ssh/id_ed25519",
		Args:    reviewArgs(1, 1),
		RunE: a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
			key, err := a.signer()
			if err != nil {
				return err
			}
			if err := s.engine.Disclose(ctx, args[0], key, conflicts); err != nil {
				return err
			}
			return emitWithNext(ctx, a, s, args[0], map[string]string{"population": args[0], "conflicts": conflicts}, func(p page) {
				p.line("Signed your disclosure for %s: %s", args[0], conflicts)
			})
		}),
	}
	command.Flags().StringVar(&conflicts, "conflicts", "", "`text` that states your ties to the detectors and the cases, or none")
	require(command, "conflicts")
	return command
}

type listedCandidate struct {
	ID         string                `json:"id"`
	Digest     digest.Digest         `json:"digest"`
	Repository manifest.RepositoryID `json:"repository"`
	Reviews    int                   `json:"reviews"`
	Standing   string                `json:"standing"`
	Detail     string                `json:"detail"`
}

func (a *app) reviewListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list NAME",
		Short:   "List the candidates, and what a freeze would do with each",
		Example: "  assay review list first --identity reviewer.key",
		Args:    reviewArgs(1, 1),
		RunE: a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
			_, dossiers, err := s.dossiers(ctx, args[0])
			if err != nil {
				return err
			}
			listed, confirmed := make([]listedCandidate, len(dossiers)), 0
			for i, d := range dossiers {
				standing, detail := desk.Standing(d)
				listed[i] = listedCandidate{d.Candidate.ID, d.Digest, d.Candidate.Repository, len(d.Reviews), standing, detail}
				confirmed += min(len(d.Labels), 1)
			}
			return emit(a, map[string][]listedCandidate{"candidates": listed}, func(p page) {
				for _, c := range listed {
					p.line("%s\t%s\t%s\t%s", c.ID, c.Repository, c.Standing, c.Detail)
				}
				p.line("%d of %d candidates are confirmed.", confirmed, len(listed))
			})
		}),
	}
}

func (a *app) reviewShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show NAME ID",
		Short:   "Show one candidate: its advisory, fix, sites, advice and reviews",
		Example: "  assay review show first CVE-2024-0001 --json",
		Args:    reviewArgs(2, 2),
		RunE: a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
			_, dossiers, err := s.dossiers(ctx, args[0])
			if err != nil {
				return err
			}
			d, err := desk.Find(dossiers, args[1])
			if err != nil {
				return err
			}
			return emit(a, d, func(p page) {
				desk.Describe(a.stdout, d)
				standing, detail := desk.Standing(d)
				p.line("\n== Standing: %s (%s)", standing, detail)
				for _, review := range d.Reviews {
					fix := review.Fix
					p.line("\n== Review by %s", review.Reviewer.Principal)
					p.line("Parent has the defect: %s. Fix removes it: %s. Reachable: %s.", fix.ParentHasDefect, fix.FixRemovesIt, fix.Reachable)
					p.field("Entry point", fix.EntryPoint)
					for _, label := range fix.Labels {
						for _, site := range label.Sites {
							p.line("%s: %s in %s", label.Scope, site.Function, site.Path)
						}
					}
					p.field("Note", review.Note)
				}
			})
		}),
	}
}

func (p page) field(name, value string) {
	if value != "" {
		p.line("%s: %s", name, value)
	}
}

func (a *app) adviseCommand() *cobra.Command {
	var model, from string
	command := &cobra.Command{
		Use:   "advise NAME --model MODEL --from FILE",
		Short: "Store a model's advice, which reviewers see and which never counts",
		Long: `The file gives an id and a text for each candidate, as CSV, a JSON array or JSON
lines. "assay review show --json" prints all that a model needs. Sending a
held-out case to a hosted model shows it to that model's provider.`,
		Example: "  assay review advise first --model local-model-1 --from advice.jsonl",
		Args:    reviewArgs(1, 1),
		RunE: a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
			if model = strings.TrimSpace(model); model == "" {
				return errors.New("--model must name the model that gave the advice")
			}
			opened, dossiers, err := s.dossiers(ctx, args[0])
			if err != nil {
				return err
			}
			advice, err := desk.ReadAdvice(from, model, dossiers)
			if err != nil {
				return err
			}
			if err := opened.Advise(ctx, advice...); err != nil {
				return err
			}
			return emit(a, map[string]int{"stored": len(advice)}, func(p page) {
				p.line("Stored %d opinions of %s. None counts as a review.", len(advice), model)
			})
		}),
	}
	command.Flags().StringVar(&model, "model", "", "`name` and version of the model")
	command.Flags().StringVar(&from, "from", "", "`file` of advice")
	require(command, "model", "from")
	return command
}
