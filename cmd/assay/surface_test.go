package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var updateSurface = flag.Bool("update-surface", false, "record today's commands and flags as released")

func commands(out io.Writer) *cobra.Command { return (&app{stdout: out, stderr: out}).rootCommand() }

// surface lists each command, and each flag where it is defined.
func surface(command *cobra.Command) []string {
	name := command.CommandPath()
	lines := []string{name}
	for _, alias := range command.Aliases {
		lines = append(lines, command.Parent().CommandPath()+" "+alias)
	}
	command.LocalFlags().VisitAll(func(f *pflag.Flag) {
		lines = append(lines, fmt.Sprintf("%s --%s %s", name, f.Name, f.Value.Type()))
		if f.Shorthand != "" {
			lines = append(lines, fmt.Sprintf("%s -%s is --%s", name, f.Shorthand, f.Name))
		}
	})
	for _, child := range command.Commands() {
		lines = append(lines, surface(child)...)
	}
	slices.Sort(lines)
	return lines
}

func TestNoReleasedCommandOrFlagIsRemoved(t *testing.T) {
	const file = "testdata/surface.txt"
	today := surface(commands(io.Discard))
	if *updateSurface {
		if err := os.WriteFile(file, []byte(strings.Join(today, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	released, err := os.ReadFile(file)
	if err != nil || len(released) == 0 {
		t.Fatalf("%s is missing or empty: %v", file, err)
	}
	for line := range strings.Lines(string(released)) {
		if line = strings.TrimSpace(line); !slices.Contains(today, line) {
			t.Errorf("%q was released, and is gone or has changed its type", line)
		}
	}
}

func TestTheHelpListsSixteenCommandsAtMostAndNamesEveryOther(t *testing.T) {
	var help strings.Builder
	root := commands(&help)
	root.SetArgs([]string{"--help"})
	if err := root.Execute(); err != nil {
		t.Fatal(err)
	}
	_, list, _ := strings.Cut(help.String(), "\nMeasure a detector:\n")
	if listed := regexp.MustCompile(`(?m)^  [a-z]+ `).FindAllString(list, -1); len(listed) < 10 || len(listed) > 16 {
		t.Errorf("the help lists %d commands:\n%s", len(listed), &help)
	}
	for _, command := range root.Commands() {
		if !regexp.MustCompile(`\b` + command.Name() + `\b`).MatchString(help.String()) {
			t.Errorf("the help does not name %s", command.Name())
		}
	}
}
