package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

const caseHelp = `An ID is an advisory's, or the start of the commit of a fix or an ordinary push,
as assay report --full lists them. A fix means its vulnerable case, unless you
add --role fixed.`

// A chosenCase is one case of a result, as RESULT and ID name it.
type chosenCase struct {
	role, armName string

	result *assay.Result
	ref    store.Ref[manifest.Case]
}

func (c *chosenCase) addRole(command *cobra.Command) {
	command.Flags().StringVar(&c.role, "role", "", "the case's `role`: vulnerable (the default for a fix), fixed or ordinary")
}

// addArm makes a command take n arguments, and an arm.
func (c *chosenCase) addArm(command *cobra.Command, n int) {
	c.addRole(command)
	command.Flags().StringVar(&c.armName, "arm", "", "a preset or arm `file`; it is needed unless the result's arm is a preset")
	command.Args = func(command *cobra.Command, args []string) error {
		if before, _ := splitAtDash(command, args); len(before) != n {
			return errors.New("use assay result " + command.Use)
		}
		return nil
	}
}

func (c *chosenCase) find(ctx context.Context, s *session, args []string) (err error) {
	if c.result, err = s.result(ctx, args[0]); err != nil {
		return err
	}
	if len(args) > 1 {
		c.ref, err = c.result.Case(args[1], scoring.Role(strings.ToLower(c.role)))
	} else if c.role != "" {
		err = errors.New("--role needs the id of a case after the result")
	}
	return err
}

var errNoArm = errors.New("a store keeps no command line, so name the detector with --arm, or give its command after --")

// arm returns the one that the user gave, or else the first preset of the result's that reads the case and is installed as it was.
func (c *chosenCase) arm(ctx context.Context, s *session, argv []string) (assay.Arm, error) {
	switch {
	case c.armName != "" && len(argv) > 0:
		return assay.Arm{}, errors.New("give --arm or a command, not both")
	case c.armName != "":
		return assay.LoadArm(c.armName)
	case len(argv) > 0:
		return assay.Command(argv...)
	}
	push, err := store.Get(ctx, s.store, c.ref)
	if err != nil {
		return assay.Arm{}, err
	}
	for _, scored := range c.result.Record.Arms {
		arm, err := assay.Preset(scored.Name)
		if err != nil {
			continue
		}
		if identity, err := arm.Identify(ctx); err == nil && identity.Reads(push.Ecosystem) {
			if ref, err := store.RefOf(s.store, identity); err == nil && ref == scored.Arm {
				return arm, nil
			}
		}
	}
	return assay.Arm{}, errNoArm
}

// sites returns where the case's defect is labelled to be, or to have been.
func (c *chosenCase) sites() []scoring.Label {
	labels := []scoring.Label{}
	for _, positive := range c.result.Population.Positives {
		for _, label := range positive.Labels {
			if positive.Vulnerable == c.ref {
				labels = append(labels, scoring.Label{Scope: label.Scope, Sites: label.Sites})
			} else if positive.Fixed == c.ref {
				labels = append(labels, scoring.Label{Scope: label.Scope, Sites: label.FixedSites})
			}
		}
	}
	return labels
}

func (c *chosenCase) describe(line func(format string, args ...any)) {
	for _, label := range c.sites() {
		for _, site := range label.Sites {
			line("Site of %s: %s, in %s:%d-%d", label.Scope.Family, site.Function, site.Path, site.StartLine, site.EndLine)
		}
	}
}

func (a *app) outputCommand() *cobra.Command {
	var c chosenCase
	command := &cobra.Command{
		Use:     "output RESULT [ID]",
		Short:   "Print the detector's own output, on one case or on all, while it is kept",
		Long:    "Output prints what the detector wrote during the run behind a result.\n\n" + caseHelp,
		Example: "  assay result output 5f1c0a | less\n  assay result output 5f1c0a CVE-2022-24065 --role fixed",
		Args:    cobra.RangeArgs(1, 2),
		RunE: a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
			if err := c.find(ctx, s, args); err != nil {
				return err
			}
			var logs strings.Builder
			if err := s.engine.CaseOutput(ctx, &logs, c.result, c.ref); err != nil {
				return err
			}
			if a.json {
				return emit(a, map[string]string{"output": logs.String()}, nil)
			}
			if logs.Len() == 0 {
				a.tell("No output is kept for this. assay result rerun runs a case again, and shows it.")
			}
			_, err := fmt.Fprint(a.stdout, plain.Lines(logs.String()))
			return err
		}),
	}
	c.addRole(command)
	return command
}

func (a *app) rerunCommand() *cobra.Command {
	var c chosenCase
	command := &cobra.Command{
		Use:   "rerun RESULT ID [--arm PRESET|FILE | -- COMMAND ARG...]",
		Short: "Run a detector on one case, and show all that it prints",
		Long: `Rerun runs one case as a replay would, and prints the detector's output, its
findings and the labelled sites. Nothing is stored. It exits 4 if the case fails.

` + caseHelp,
		Example: "  assay result rerun 5f1c0a CVE-2022-24065\n  assay result rerun 5f1c0a 3fa9c1e --arm edited.toml",
	}
	command.RunE = a.withSession(mustExist, func(ctx context.Context, s *session, args []string) error {
		if err := c.find(ctx, s, args); err != nil {
			return err
		}
		arm, err := c.arm(ctx, s, args[2:])
		if err != nil {
			return err
		}
		identity, err := arm.Identify(ctx)
		if err != nil {
			return err
		}
		var output strings.Builder
		seen, err := s.engine.Rerun(ctx, &output, c.result, c.ref, arm)
		if err != nil {
			return err
		}
		document := struct {
			State    manifest.State    `json:"state"`
			Reason   string            `json:"reason,omitempty"`
			Findings []scoring.Finding `json:"findings"`
			Labels   []scoring.Label   `json:"labels"`
			Cost     manifest.Cost     `json:"cost_millionths,omitempty"`
			Output   string            `json:"output"`
		}{seen.State, seen.Reason, append([]scoring.Finding{}, seen.Findings...), c.sites(), seen.Cost, output.String()}
		err = emit(a, document, func(p page) {
			fmt.Fprintln(a.stdout, plain.Lines(output.String()))
			c.describe(p.line)
			p.observation(seen, identity.Method(c.result.Registration.Method).Vocabulary)
		})
		if err == nil && seen.State != manifest.Completed {
			return exitImpaired
		}
		return err
	})
	c.addArm(command, 2)
	return command
}

func (p page) observation(seen manifest.Observation, vocabulary scoring.Vocabulary) {
	if seen.State == manifest.Completed {
		p.line("Completed, with %s in the changed files.", plain.Count(len(seen.Findings), "finding"))
	} else {
		p.line("Not completed (%s): %s", seen.State, seen.Reason)
	}
	for _, f := range seen.Findings {
		families := "no family"
		if named := vocabulary.Classify(f); len(named) > 0 {
			families = strings.Trim(fmt.Sprint(named), "[]")
		}
		p.line("  %s:%d\t%s\t%s\t%s", f.Path, f.Line, f.Rule, families, f.Message)
	}
	if seen.Cost > 0 {
		p.line("It cost %s.", costText(seen.Cost))
	}
}

func (a *app) checkoutCommand() *cobra.Command {
	var c chosenCase
	var options assay.CheckoutOptions
	command := &cobra.Command{
		Use:   "checkout RESULT ID DIR [--arm PRESET|FILE | -- COMMAND ARG...]",
		Short: "Write a case's files to a directory, and print the detector's command",
		Long: `Checkout writes the head tree of one case, as a detector is shown it, into a new or
empty directory. On stdout it prints the command that runs the detector there. That
command has no sandbox, and the files are someone else's code.

` + caseHelp,
		Example: `  assay result checkout 5f1c0a CVE-2022-24065 head
  assay result checkout 5f1c0a CVE-2022-24065 head --base base --diff change.diff --arm reviewer.toml`,
	}
	command.RunE = a.withSession(mustExist, func(ctx context.Context, s *session, args []string) (err error) {
		if err := c.find(ctx, s, args); err != nil {
			return err
		}
		options.Head = args[2]
		if options.Arm, err = c.arm(ctx, s, args[3:]); err != nil && !errors.Is(err, errNoArm) {
			return err
		}
		invocation, err := s.engine.Checkout(ctx, c.result, c.ref, options)
		if err != nil {
			return err
		}
		document := struct {
			Head       string            `json:"head"`
			Base       string            `json:"base,omitempty"`
			Diff       string            `json:"diff,omitempty"`
			Labels     []scoring.Label   `json:"labels"`
			Invocation *assay.Invocation `json:"invocation,omitempty"`
			Command    string            `json:"command,omitempty"`
		}{options.Head, options.Base, options.Diff, c.sites(), invocation, ""}
		if invocation != nil {
			if document.Command, err = shellLine(*invocation); err != nil {
				return err
			}
		}
		return emit(a, document, func(page) {
			a.tell("Wrote %s.", strings.Join(slices.DeleteFunc([]string{options.Head, options.Base, options.Diff}, func(s string) bool { return s == "" }), ", "))
			c.describe(a.tell)
			if invocation == nil {
				a.tell("No command is shown: %v.", errNoArm)
			} else {
				fmt.Fprintln(a.stdout, document.Command)
			}
		})
	})
	c.addArm(command, 3)
	command.Flags().StringVar(&options.Base, "base", "", "also write the base tree to this `directory`")
	command.Flags().StringVar(&options.Diff, "diff", "", "also write the diff to this `file`")
	return command
}

// shellLine returns one line for bash or zsh. No file name can act as a command or reach the terminal
// raw, and a secret appears only by its name.
func shellLine(in assay.Invocation) (line string, err error) {
	quote := func(words ...string) (quoted string) {
		for _, word := range words {
			text, problem := syntax.Quote(word, syntax.LangBash)
			quoted, err = quoted+" "+text, errors.Join(err, problem)
		}
		return quoted
	}
	line = "(cd" + quote(in.Dir) + " && home=$(mktemp -d) && "
	if in.Prepare != nil {
		line += `HOME="$home" TMPDIR="$home"` + quote(in.Prepare...) + " && "
	}
	line += `env -i HOME="$home" TMPDIR="$home"` + quote(in.Env...)
	for _, name := range in.Secrets {
		if !syntax.ValidName(name) {
			return "", fmt.Errorf("no shell can pass on the variable %q", name)
		}
		line += fmt.Sprintf(` %s="$%[1]s"`, name)
	}
	line += quote(in.Args...) + ")"
	return line, err
}
