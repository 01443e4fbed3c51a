package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assaybench/assay"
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
