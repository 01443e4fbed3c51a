package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
)

func (a *app) censusCommand() *cobra.Command {
	return parent("census", "Keep the list of repositories that can never be held out",
		a.censusImportCommand(), a.censusAddCommand(), a.censusRelateCommand(), a.censusWhyCommand(), a.censusListCommand())
}

// reserving builds a command that adds what read returns to the census.
func (a *app) reserving(command *cobra.Command, read func(ctx context.Context, args []string) (census.Census, error)) *cobra.Command {
	command.RunE = a.withSession(mayCreate, func(ctx context.Context, s *session, args []string) error {
		more, err := read(ctx, args)
		if err != nil {
			return err
		}
		known, err := s.engine.Census(ctx)
		if err != nil {
			return err
		}
		if err := s.engine.Reserve(ctx, more); err != nil {
			return err
		}
		now, err := s.engine.Census(ctx)
		if err != nil {
			return err
		}
		added := known.Lacks(now)
		return emit(a, map[string]census.Census{"added": added}, func(p page) {
			p.line("Added %s and %s.", plain.Count(len(added.Entries), "entry"), plain.Count(len(added.Relations), "relation"))
		})
	})
	return command
}

const useHelp = "how they were used: selection, tuning, mining, development, or listed, which does not reserve"

func (a *app) censusImportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "import FILE...",
		Short:   "Add the repositories in text, CSV or JSON lists",
		Example: "  assay custody census import --use tuning training-repositories.csv",
		Args:    cobra.MinimumNArgs(1),
	}
	useName := command.Flags().String("use", string(census.Development), useHelp)
	return a.reserving(command, func(_ context.Context, paths []string) (all census.Census, err error) {
		use, err := census.ParseUse(*useName)
		if err != nil {
			return all, err
		}
		for _, path := range paths {
			list, err := census.ReadList(path, use)
			if err != nil {
				return all, err
			}
			all = all.With(list)
		}
		return all, nil
	})
}

func (a *app) censusAddCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "add URL...",
		Short:   "Add repositories; with --mirrors, their root commits too",
		Example: `  assay custody census add git@github.com:acme/shop.git --use tuning --note "source of the prompt's examples"`,
		Args:    cobra.MinimumNArgs(1),
	}
	useName := command.Flags().String("use", string(census.Development), useHelp)
	note := command.Flags().String("note", "", "why, for the record")
	return a.reserving(command, func(ctx context.Context, addresses []string) (census.Census, error) {
		use, err := census.ParseUse(*useName)
		if err != nil {
			return census.Census{}, err
		}
		repositories := make([]manifest.Repository, len(addresses))
		for i, address := range addresses {
			if repositories[i].ID, err = census.Identify(address); err != nil {
				return census.Census{}, err
			}
			repositories[i] = a.withRoots(ctx, repositories[i].ID)
		}
		return census.Of(use, *note, repositories...), nil
	})
}

// withRoots adds a repository's root commits, if --mirrors has it. They are what reveals a fork.
func (a *app) withRoots(ctx context.Context, id manifest.RepositoryID) manifest.Repository {
	if a.mirrors == "" {
		return manifest.Repository{ID: id}
	}
	repository, err := population.Mirrors{Dir: a.mirrors}.Describe(ctx, manifest.Repository{ID: id})
	if err != nil {
		a.tell("Going by the name of %s alone: %v", id, err)
	}
	return repository
}

func (a *app) censusRelateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "relate alias|rename|redirect|fork FROM TO",
		Short:   "Tie two names together, so that a reservation of either covers both",
		Example: "  assay custody census relate rename github.com/acme/store github.com/acme/shop",
		Args:    cobra.ExactArgs(3),
	}
	return a.reserving(command, func(_ context.Context, args []string) (census.Census, error) {
		kind, kindErr := census.ParseRelationKind(args[0])
		from, fromErr := census.Identify(args[1])
		to, toErr := census.Identify(args[2])
		return census.Census{Relations: []census.Relation{{From: from, To: to, Kind: kind}}}, errors.Join(kindErr, fromErr, toErr)
	})
}

func (a *app) censusWhyCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "why URL",
		Short:   "Say whether a repository is reserved, and why",
		Long:    "Why follows names and, with --mirrors, root commits. It never reveals whether a repository is held out.",
		Example: "  assay custody census why https://github.com/acme/shop",
		Args:    cobra.ExactArgs(1),
		RunE: a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
			id, err := census.Identify(args[0])
			if err != nil {
				return err
			}
			known, err := s.engine.Census(ctx)
			if err != nil {
				return err
			}
			answer := struct {
				Identity manifest.RepositoryID `json:"identity"`
				Reserved bool                  `json:"reserved"`
				Why      census.Explanation    `json:"why,omitzero"`
			}{Identity: id}
			answer.Why, answer.Reserved = known.Why(a.withRoots(ctx, id))
			return emit(a, answer, func(p page) {
				if answer.Reserved {
					p.line("%s is reserved: %s", id, answer.Why)
				} else {
					p.line("%s is not in the census.", id)
				}
			})
		}),
	}
}

func (a *app) censusListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the census",
		Example: "  assay custody census list --json > census.json",
		Args:    cobra.NoArgs,
		RunE: a.withSession(mustExist, func(ctx context.Context, s *session, _ []string) error {
			known, err := s.engine.Census(ctx)
			if err != nil {
				return err
			}
			return emit(a, known, func(p page) {
				for _, entry := range known.Entries {
					p.line("%s\t%s\t%s", entry.Repository, entry.Use, entry.Note)
				}
				for _, relation := range known.Relations {
					p.line("%s\t%s\t%s", relation.From, relation.Kind, relation.To)
				}
			})
		}),
	}
}

func (a *app) guardCommand() *cobra.Command {
	var exceptionsFile string
	var names []string
	command := &cobra.Command{
		Use:   "guard DIR",
		Short: "Scan a detector's source for held-out repositories",
		Long: `Guard looks in a source tree for any spelling of the repositories of every frozen
population that is still held out, and exits 1 if it finds one, or 3 if nothing is
held out. It needs a key, and its output names what it finds.
An exception allows one file, by exact path and SHA-256.
Admit runs the same scan, and honours only exceptions that a reviewer approved.`,
		Example: "  assay custody guard ../detector --exceptions exceptions.txt --identity custodian.key",
		Args:    cobra.ExactArgs(1),
		RunE: a.withSession(mustExist, func(ctx context.Context, s *session, args []string) (err error) {
			var exceptions census.Exceptions
			if exceptionsFile != "" {
				if exceptions, err = census.ReadExceptions(exceptionsFile); err != nil {
					return err
				}
			}
			report, err := s.engine.Guard(ctx, args[0], exceptions, names...)
			if err != nil {
				return err
			}
			err = emit(a, report, func(p page) {
				for _, mention := range report.Mentions {
					p.line("%s:%d\tnames %s\t%s", mention.Path, mention.Line, mention.Repository, mention.Digest)
				}
				p.line("%s in %s; %d let through by an exception.", plain.Count(len(report.Mentions), "mention"), plain.Count(report.Files, "file"), report.Excepted)
			})
			if err == nil && len(report.Mentions) > 0 {
				return exitFailed
			}
			return err
		}),
	}
	command.Flags().StringVar(&exceptionsFile, "exceptions", "", "`file` of allowed files, as sha256sum prints them")
	command.Flags().StringArrayVar(&names, "population", nil, "look only for the repositories of this `name` (repeatable)")
	return command
}
