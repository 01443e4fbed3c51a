package main

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assaybench/assay"
)

func (a *app) statusCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:     "status",
		Short:   "Show what the store holds, and the next step",
		Example: "  assay status",
		Args:    cobra.NoArgs,
	}
	command.Flags().BoolVar(&all, "all", false, "list every result and draft, as --json does, and not only the latest")
	show := a.withSession(mustExist, func(ctx context.Context, s *session, _ []string) error {
		status, err := s.engine.Status(ctx)
		if err != nil {
			return err
		}
		return emit(a, status, func(p page) { p.status(status, all) })
	})
	command.RunE = func(command *cobra.Command, args []string) error {
		err := show(command, args)
		if !errors.Is(err, errNoStore) {
			return err
		}
		empty := assay.Status{Populations: []assay.PopulationStatus{}, Results: []assay.ResultStatus{}, Drafts: []assay.DraftStatus{}, Parked: []string{}, Next: "assay demo, or assay try --advisories PATH --arm bandit"}
		return emit(a, empty, func(p page) {
			p.line("There is no store at %s yet.", a.storeURL)
			p.status(empty, all)
		})
	}
	return command
}

func (p page) status(status assay.Status, all bool) {
	for _, population := range status.Populations {
		p.line("%s: %s", population.Name, strings.TrimPrefix(string(population.Grade)+", "+population.Stage, ", "))
		if frozen := population.Frozen; frozen != nil {
			p.frozen(*frozen)
		} else if population.Reviews > 0 {
			p.line("%d signed reviews", population.Reviews)
		}
		p.next(population.Next)
		p.line("")
	}
	p.results(status.Results, all)
	p.drafts(status.Drafts, all)
	for _, arm := range status.Parked {
		p.line("Parked: %s", arm)
	}
	p.next(status.Next)
}

// population returns the status of one population. It is zero for a draft.
func (s *session) population(ctx context.Context, name string) (assay.PopulationStatus, error) {
	status, err := s.engine.Status(ctx)
	if i := slices.IndexFunc(status.Populations, func(p assay.PopulationStatus) bool { return p.Name == name }); i >= 0 {
		return status.Populations[i], nil
	}
	return assay.PopulationStatus{}, err
}

// emitWithNext is emit for a step in a population's life. People are also told the step after it.
func emitWithNext[T any](ctx context.Context, a *app, s *session, name string, document T, describe func(page)) error {
	population, err := s.population(ctx, name)
	if err != nil {
		return err
	}
	return emit(a, document, func(p page) {
		describe(p)
		p.next(population.Next)
	})
}
