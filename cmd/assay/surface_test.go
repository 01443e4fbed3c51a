package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var updateSurface = flag.Bool("update-surface", false, "record today's commands and flags as released")

// surface lists each command, and each flag where it is defined.
func surface(command *cobra.Command) []string {
	path := command.CommandPath()
	lines := []string{path}
	for _, alias := range command.Aliases {
		lines = append(lines, command.Parent().CommandPath()+" "+alias)
	}
	command.LocalFlags().VisitAll(func(f *pflag.Flag) {
		lines = append(lines, fmt.Sprintf("%s --%s %s", path, f.Name, f.Value.Type()))
		if f.Shorthand != "" {
			lines = append(lines, fmt.Sprintf("%s -%s is --%s", path, f.Shorthand, f.Name))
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
	today := surface((&app{stdout: io.Discard, stderr: io.Discard}).rootCommand())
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
