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
	"github.com/assaybench/assay/scoring"
)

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
