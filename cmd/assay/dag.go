package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/assaybench/assay/internal/dag"
)

func (a *app) showCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show DIGEST",
		Short:   "Print one stored object, field by field",
		Long:    "Show prints any object. Of a sealed one it prints only the kind and the links, whatever key you hold.",
		Example: "  assay show 5f1c0a\n  assay show --json blake3:5f1c... | jq .body",
		Args:    cobra.ExactArgs(1),
		RunE: a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
			object, err := s.object(ctx, args[0])
			if err != nil {
				return err
			}
			return emit(a, object, func(p page) { p.object(object) })
		}),
	}
}

func (s *session) object(ctx context.Context, text string) (dag.Object, error) {
	d, err := s.resolve(ctx, text)
	if err != nil {
		return dag.Object{}, err
	}
	return dag.Read(ctx, s.store, d)
}

func (p page) object(object dag.Object) {
	p.line("%s %s", object.Kind, object.Digest)
	if object.Sealed {
		p.line("sealed")
		for _, link := range object.Links {
			p.line("  links to %s", link)
		}
		return
	}
	paths, leaves := dag.Leaves(object.Body)
	for _, path := range paths {
		p.line("  %s: %v", path, leaves[path])
	}
}

func (a *app) diffCommand() *cobra.Command {
	var depth int
	command := &cobra.Command{
		Use:     "diff DIGEST DIGEST",
		Short:   "List the fields in which two stored objects differ",
		Long:    "Diff compares records, such as two registrations. To compare detectors, use assay compare.",
		Example: "  assay diff 5f1c0a 9b2e77 --depth 2",
		Args:    cobra.ExactArgs(2),
		RunE: a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
			before, err := s.object(ctx, args[0])
			if err != nil {
				return err
			}
			after, err := s.object(ctx, args[1])
			if err != nil {
				return err
			}
			differences, err := dag.Diff(ctx, s.store, before.Digest, after.Digest, depth)
			if err != nil {
				return err
			}
			return emit(a, map[string][]dag.Difference{"differences": differences}, func(p page) { p.differences(differences) })
		}),
	}
	command.Flags().IntVar(&depth, "depth", 1, "`levels` of differing links to follow")
	return command
}

func (p page) differences(differences []dag.Difference) {
	if len(differences) == 0 {
		p.line("They are the same object.")
	}
	for _, difference := range differences {
		p.line("%s", difference.Path)
		if difference.Before != nil {
			p.line("  - %v", difference.Before)
		}
		if difference.After != nil {
			p.line("  + %v", difference.After)
		}
	}
}
