// Package goanalysis lets package scoringtest measure a Go analyzer:
//
//	scoringtest.Run(t, scoringtest.Dir("testdata"), goanalysis.Detector(mine.Analyzer))
//
// It is a package of its own so that other users of scoringtest do not build go/packages.
package goanalysis

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/scoring/scoringtest"
)

// Detector runs analyzers over every package of the fixtures, tests included. It needs
// the go command. Fixtures with no go.mod become one module, named "fixtures".
//
// A diagnostic is a finding whose rule is its analyzer's name. Its family is its
// Category, if that is one; otherwise each "CWE-22" in its Category or Message decides.
//
// It is an error if a fixture does not compile, or if the go command passes over one.
func Detector(analyzers ...*analysis.Analyzer) scoringtest.Detector {
	return func(ctx context.Context, dir string) ([]scoring.Finding, error) {
		loaded, err := load(ctx, dir)
		if err != nil {
			return nil, err
		}
		graph, err := checker.Analyze(analyzers, loaded, nil)
		if err != nil {
			return nil, err
		}
		return findings(graph)
	}
}

func load(ctx context.Context, dir string) ([]*packages.Package, error) {
	env := append(os.Environ(), "GOWORK=off")
	if _, err := os.Stat(filepath.Join(dir, "go.mod")); errors.Is(err, fs.ErrNotExist) {
		cmd := exec.CommandContext(ctx, "go", "mod", "init", "fixtures")
		cmd.Dir, cmd.Env = dir, env
		if output, err := cmd.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("go mod init: %w\n%s", err, output)
		}
	}
	// An analyzer's facts are worked out from the syntax of what a package imports.
	loaded, err := packages.Load(&packages.Config{Context: ctx, Dir: dir, Env: env, Mode: packages.LoadAllSyntax | packages.NeedModule, Tests: true}, "./...")
	if err != nil {
		return nil, err
	}
	var faults []error
	read := map[string]bool{}
	for p := range packages.Postorder(loaded) {
		for _, fault := range p.Errors {
			faults = append(faults, fault)
		}
		for _, file := range p.GoFiles {
			read[file] = true
		}
	}
	if len(faults) > 0 {
		return nil, fmt.Errorf("the fixtures must compile, with a go.mod and go.sum among them if they import other modules:\n%w", errors.Join(faults...))
	}
	return loaded, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == "vendor":
			return fs.SkipDir
		case !entry.IsDir() && filepath.Ext(path) == ".go" && !read[path]:
			return fmt.Errorf("the go command passes over the fixture %s; take away its build constraint, or move it out of a nested module, testdata or a name that starts with _ or a dot", path[len(dir)+1:])
		}
		return nil
	})
}

var weakness = regexp.MustCompile(`(?i)\bCWE-(\d{1,5})\b`)

func findings(graph *checker.Graph) ([]scoring.Finding, error) {
	for action := range graph.All() {
		if action.Err != nil {
			return nil, fmt.Errorf("%s: %w", action, action.Err)
		}
	}
	var all []scoring.Finding
	for _, action := range graph.Roots {
		// The main package that runs a package's tests is generated, and is no fixture.
		if filepath.Ext(action.Package.ID) == ".test" && action.Package.Name == "main" {
			continue
		}
		for _, d := range action.Diagnostics {
			start, end := action.Package.Fset.Position(d.Pos), action.Package.Fset.Position(d.End)
			f := scoring.Finding{
				Rule: action.Analyzer.Name, Family: scoring.Family(d.Category), Message: d.Message,
				Path: start.Filename, Line: start.Line, EndLine: end.Line,
			}
			for _, match := range weakness.FindAllStringSubmatch(d.Category+" "+d.Message, -1) {
				n, _ := strconv.Atoi(match[1]) // at most five digits
				f.CWEs = append(f.CWEs, scoring.CWE(n))
			}
			all = append(all, f)
		}
	}
	return all, nil
}
