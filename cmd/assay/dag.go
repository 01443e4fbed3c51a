package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assaybench/assay/internal/dag"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/store"
)

// longestList is the longest list that show prints without being asked for it by name.
const longestList = 10

func (a *app) showCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "show DIGEST [FIELD]",
		Short: "Print one stored object, field by field",
		Long: `Show prints any object, or with ledger@N the event of that entry. A FIELD picks one
part, and may lead through links. Long lists are folded unless they are the field,
or with --json. Of a sealed object it prints only the kind and the links, whatever
key you hold.`,
		Example: `  assay store show 5f1c0a
  assay store show 5f1c0a registration.bars
  assay store show ledger@12`,
		Args: cobra.RangeArgs(1, 2),
		RunE: a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
			object, err := s.object(ctx, args[0])
			if err == nil && len(args) == 2 {
				object, err = dag.Select(ctx, s.store, object, args[1])
			}
			if err != nil {
				return err
			}
			return emit(a, object, func(p page) { p.object(object) })
		}),
	}
}

var ledgerEntry = regexp.MustCompile(`^` + ledger.Journal + `@([0-9]+)(?::(.+))?$`)

// object reads what a digest names, or the event of a ledger entry. It does not
// fold the ledger for that, so an auditor can read the entry that verify rejects.
func (s *session) object(ctx context.Context, text string) (dag.Object, error) {
	match := ledgerEntry.FindStringSubmatch(text)
	if match == nil {
		d, err := s.engine.Resolve(ctx, text)
		if err != nil {
			return dag.Object{}, err
		}
		return dag.Read(ctx, s.store, d)
	}
	entries, err := s.store.Journal(ledger.Journal).Read(ctx, store.Head{})
	if err != nil {
		return dag.Object{}, err
	}
	number, err := strconv.Atoi(match[1])
	if err != nil || number < 1 || number > len(entries) {
		return dag.Object{}, fmt.Errorf("there is no entry %s in a ledger of %d; assay store log lists them", match[1], len(entries))
	}
	entry := entries[number-1]
	if match[2] != "" && match[2] != entry.Head.Digest.String() {
		return dag.Object{}, fmt.Errorf("this ledger has %s, not %s", entry.Head, text)
	}
	return dag.Read(ctx, s.store, entry.Payload.Digest)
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
	for _, field := range dag.Fields(object.Field, object.Body, longestList) {
		p.value("  "+cmp.Or(field.Path, "content")+": ", "    | ", field.Value)
	}
}

// value prints a passage, such as a patch, under its label and behind a margin that no field has.
func (p page) value(label, margin string, value dag.Value) {
	text := dag.Text(value)
	if !strings.Contains(text, "\n") {
		p.line("%s%s", label, text)
		return
	}
	p.line("%s", strings.TrimRight(label, " "))
	for line := range strings.Lines(text) {
		p.line("%s%s", margin, strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    "))
	}
}

func (a *app) diffCommand() *cobra.Command {
	var depth int
	command := &cobra.Command{
		Use:     "diff DIGEST DIGEST",
		Short:   "List the fields in which two stored objects differ",
		Long:    "Diff compares records, such as two registrations. To compare detectors, use assay result compare.",
		Example: "  assay store diff 5f1c0a 9b2e77 --depth 2",
		Args:    cobra.ExactArgs(2),
		RunE: a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
			if depth < 0 {
				return errors.New("--depth must be 0 or more")
			}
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
		p.line("%s", cmp.Or(difference.Path, "(the whole object)"))
		if difference.Before != nil {
			p.value("  - ", "    | ", difference.Before)
		}
		if difference.After != nil {
			p.value("  + ", "    | ", difference.After)
		}
	}
}
