package preset

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/process"
	"github.com/assaybench/assay/internal/replay/format"
	"github.com/assaybench/assay/scoring"
)

// inspectBandit finds bandit's own code, and any other package that adds checks to it.
func inspectBandit(_ context.Context, tool Installation) (Setup, error) {
	var setup Setup
	for _, info := range tool.Packages() {
		points, _ := os.ReadFile(filepath.Join(info, "entry_points.txt"))
		name := strings.TrimSuffix(filepath.Base(info), ".dist-info")
		switch {
		case strings.HasPrefix(name, "bandit-"):
			if code := process.Resolve(filepath.Join(filepath.Dir(info), "bandit")); code != "" {
				setup.Code = append(setup.Code, code)
			}
		case strings.Contains(string(points), "[bandit.plugins]") || strings.Contains(string(points), "[bandit.blacklists]"):
			setup.Versions = append(setup.Versions, name)
		}
	}
	return setup, nil
}

// banditCrash is all that bandit says when a check raises an exception. Its report lists no error.
var banditCrash = regexp.MustCompile(`Bandit internal error running: (\S+) on file (.+?) at line (\d+)`)

func readBandit(_ context.Context, raw format.Raw) (format.Report, error) {
	var report struct {
		Errors  []struct{ Filename, Reason string }
		Metrics map[string]json.RawMessage
		Results []struct {
			Filename string
			Rule     string                   `json:"test_id"`
			Text     string                   `json:"issue_text"`
			Line     int                      `json:"line_number"`
			Lines    []int                    `json:"line_range"`
			CWE      struct{ ID scoring.CWE } `json:"issue_cwe"`
		}
	}
	if err := json.Unmarshal(raw.Report, &report); err != nil {
		return format.Report{}, err
	}
	if report.Metrics == nil || report.Results == nil {
		return format.Report{}, errors.New("it has no metrics or no results")
	}
	output := format.Report{}
	for name := range report.Metrics {
		output.Read = append(output.Read, raw.Relative(name))
	}
	for _, problem := range report.Errors {
		output.Skip(raw.Relative(problem.Filename), problem.Reason)
	}
	for _, crash := range banditCrash.FindAllStringSubmatch(string(raw.Stderr), -1) {
		output.Skip(raw.Relative(crash[2]), fmt.Sprintf("its check %s crashed at line %s", crash[1], crash[3]))
	}
	if raw.StderrCut {
		return output, fmt.Errorf("%w: it wrote too much to standard error to tell which checks crashed", format.ErrUnfinished)
	}
	for _, result := range report.Results {
		finding := scoring.Finding{
			Rule: result.Rule, Path: raw.Relative(result.Filename), Message: result.Text,
			Line: result.Line, EndLine: slices.Max(append(result.Lines, result.Line)),
		}
		if result.CWE.ID > 0 {
			finding.CWEs = []scoring.CWE{result.CWE.ID}
		}
		output.Findings = append(output.Findings, finding)
	}
	return output, nil
}

func readRuff(_ context.Context, raw format.Raw) (format.Report, error) {
	var results []struct {
		Code, Filename, Message string
		Start                   struct{ Row int } `json:"location"`
		End                     struct{ Row int } `json:"end_location"`
	}
	if err := json.Unmarshal(raw.Report, &results); err != nil {
		return format.Report{}, err
	}
	output := format.Report{}
	for _, result := range results {
		path := raw.Relative(result.Filename)
		// Older versions give a syntax error no code, or E999.
		if !slices.Contains([]string{"", "invalid-syntax", "io-error", "panic", "E902", "E999"}, result.Code) {
			output.Findings = append(output.Findings, scoring.Finding{
				Rule: result.Code, Path: path, Line: result.Start.Row, EndLine: result.End.Row, Message: result.Message,
			})
		} else {
			output.Skip(path, result.Message)
		}
	}
	return output, nil
}
