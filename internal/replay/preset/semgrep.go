package preset

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/assaybench/assay/internal/replay/format"
	"github.com/assaybench/assay/scoring"
)

// A semgrepError has a path if it concerns one file.
type semgrepError struct {
	Message, Path string
	Location      struct{ Path string }
}

func (e semgrepError) String() string {
	first, _, _ := strings.Cut(e.Message, "\n")
	return strings.TrimRight(first, ": ")
}

// readSemgrep reads Semgrep's JSON, since its SARIF lists no files and calls every run successful.
func readSemgrep(_ context.Context, raw format.Raw) (format.Report, error) {
	var report struct {
		Errors  []semgrepError
		Paths   *struct{ Scanned []string }
		Results []struct {
			Rule       string `json:"check_id"`
			Path       string
			Start, End struct{ Line int }
			Extra      struct {
				Message  string
				Metadata struct{ CWE json.RawMessage }
			}
		}
		Time struct {
			FixpointTimeouts []semgrepError `json:"fixpoint_timeouts"`
		}
	}
	if err := json.Unmarshal(raw.Report, &report); err != nil {
		return format.Report{}, err
	}
	if report.Paths == nil || report.Results == nil {
		return format.Report{}, errors.New("it has no paths or no results")
	}
	var output format.Report
	for _, problem := range report.Errors {
		if problem.Path == "" {
			return output, fmt.Errorf("%w: %s", format.ErrUnfinished, problem)
		}
		output.Skip(raw.Relative(problem.Path), problem.String())
	}
	for _, timeout := range report.Time.FixpointTimeouts {
		output.Skip(raw.Relative(timeout.Location.Path), "its data-flow analysis of a function timed out")
	}
	for _, path := range report.Paths.Scanned {
		output.Read = append(output.Read, raw.Relative(path))
	}
	for _, path := range raw.Changed {
		if !slices.Contains(output.Read, path) {
			output.Skip(path, "Semgrep did not scan it; it goes by the file's extension and its own exclusions")
		}
	}
	for _, result := range report.Results {
		output.Findings = append(output.Findings, scoring.Finding{
			Rule: result.Rule, Path: raw.Relative(result.Path), Line: result.Start.Line, EndLine: result.End.Line,
			Message: result.Extra.Message, CWEs: format.CWEsIn(string(result.Extra.Metadata.CWE)),
		})
	}
	return output, addFlows(output.Findings, string(raw.Stdout))
}

// What Semgrep's text says before a flow's first step, and before its last.
const (
	flowSource = "Taint comes from:"
	flowSink   = "This is how taint reaches the sink:"
)

// excerptLine matches a numbered line of source in Semgrep's text, or the rest of one that was wrapped.
var excerptLine = regexp.MustCompile(`^(?: {10,12}(\d+)┆| {15})`)

// addFlows gives findings the steps of their data flows, which the free engine prints only in its text.
// That shows the same findings in the same order, each as an excerpt, followed by one for each step.
func addFlows(findings []scoring.Finding, text string) error {
	if !strings.Contains(text, flowSource) {
		return nil
	}
	var shown, previous int
	var inFlow, atSink bool
	for line := range strings.Lines(text) {
		match := excerptLine.FindStringSubmatch(line)
		switch heading := strings.TrimSpace(line); {
		case heading == flowSource && previous == 0:
			inFlow = shown > 0
		case heading == flowSink && previous == 0:
			atSink = inFlow
		case match == nil || heading == "":
			if previous > 0 && atSink {
				inFlow, atSink = false, false
			}
			previous = 0
		case match[1] != "":
			number, _ := strconv.Atoi(match[1])
			if inFlow && !atSink {
				addStep(&findings[shown-1], number)
			} else if !inFlow && previous == 0 && shown < len(findings) && findings[shown].Line == number {
				shown++
			}
			previous = number
		}
	}
	if shown < len(findings) {
		return errors.New("its text and its JSON do not show the same findings, so its data flows cannot be placed")
	}
	return nil
}

func addStep(finding *scoring.Finding, line int) {
	if step := (scoring.Location{Path: finding.Path, Line: line, Flow: true}); !slices.Contains(finding.Also, step) {
		finding.Also = append(finding.Also, step)
	}
}
