// Package format reads what a detector's program wrote: SARIF, lines of text, or any JSON.
package format

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/scoring/sarif"
)

// Errors that a Reader wraps. Any other means that the output is not in its format.
var (
	ErrUnfinished = errors.New("its report says that it did not finish")
	ErrModel      = errors.New("model failure")
)

// Raw is what one run of a program left.
type Raw struct {
	// Report is the standard output, or the file that the program was told to write.
	Report, Stderr []byte
	// Stdout is the standard output, even where Report is a file.
	Stdout []byte
	// StderrCut is set if there was more standard error than could be kept.
	StderrCut bool
	Status    int
	// Changed lists the files that it was asked about.
	Changed []string
	// Root is the directory that it ran in.
	Root string
}

// Relative spells a path that the program reported from the root.
func (r Raw) Relative(path string) string {
	if rest, err := filepath.Rel(r.Root, path); err == nil {
		path = rest
	}
	return filepath.ToSlash(filepath.Clean(path))
}

// A Report is what an arm says about one workspace.
type Report struct {
	Findings []scoring.Finding
	// Read lists the files that the arm says it read.
	Read []string
	// Skipped gives the reason for each file that it could not analyse.
	Skipped  map[string]string
	Stages   []string
	Unparsed int
	Cost     manifest.Cost
}

// Skip notes a file that could not be analysed. The first reason stands.
func (r *Report) Skip(path, reason string) {
	if r.Skipped == nil {
		r.Skipped = map[string]string{}
	}
	if _, known := r.Skipped[path]; !known {
		r.Skipped[path] = reason
	}
}

// A Reader parses one run's output. The report's cost counts even with an error.
type Reader func(context.Context, Raw) (Report, error)

// SARIF is the Reader of SARIF 2.1.0.
func SARIF(_ context.Context, raw Raw) (Report, error) {
	log, err := sarif.Read(raw.Report, raw.Root)
	if err != nil {
		if first, _, _ := bytes.Cut(raw.Report, []byte("\n")); findingIn(first, raw, func(string) bool { return false }) != "" {
			err = errors.New(`it is "path:line: text" and not SARIF; use an arm file with format = "lines" (docs/arms.md)`)
		}
		return Report{}, err
	}
	report := Report{Findings: log.Findings, Read: log.Artifacts, Stages: log.Stages, Unparsed: log.Unparsed, Cost: manifest.Cost(log.Cost)}
	for _, problem := range log.Problems {
		if problem.Path != "" {
			report.Skip(problem.Path, problem.Message)
		} else if !(sarif.Log{Problems: []sarif.Problem{problem}}).CompleteFor(raw.Changed...) {
			return report, fmt.Errorf("%w: %s", ErrUnfinished, problem.Message)
		}
	}
	return report, nil
}

var cweMention = regexp.MustCompile(`(?i)\bCWE[-_ :/]?0*([1-9]\d{0,4})\b`)

// CWEsIn returns the weaknesses that a text mentions, as in "CWE-89".
func CWEsIn(text string) (cwes []scoring.CWE) {
	if !strings.Contains(strings.ToLower(text), "cwe") {
		return nil // The pattern is far slower.
	}
	for _, match := range cweMention.FindAllStringSubmatch(text, -1) {
		number, _ := strconv.Atoi(match[1])
		cwes = append(cwes, scoring.CWE(number))
	}
	return cwes
}
