//go:build cgo

package main

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// maxQuestionBytes bounds what one push can cost.
const maxQuestionBytes = 200_000

var (
	//go:embed prompt.txt
	prompt string
	//go:embed canary
	canary embed.FS
)

// A reviewer asks a model about each push, once per roll.
type reviewer struct {
	chat  chat
	model manifest.Model
}

func newReviewer(getenv func(string) string) (reviewer, error) {
	c, err := newChat(getenv)
	return reviewer{c, manifest.Model{
		Provider:       cmp.Or(getenv("LLM_PROVIDER"), "openai-compatible"),
		Version:        c.model,
		TrainingCutoff: scoring.Date(getenv("LLM_TRAINING_CUTOFF")),
	}}, err
}

func (r reviewer) arm() (assay.Arm, error) {
	return assay.NewArm("llm-reviewer", "2", r, assay.ArmOptions{
		Configuration: fmt.Appendf(nil, "%s\nprices: %v, %v\nwindow: %d", prompt, r.chat.inputPrice, r.chat.outputPrice, r.chat.window),
		Model:         &r.model,
		SecretEnv:     []string{"LLM_KEY"},
		// An endpoint that has died can look like a reviewer that finds nothing.
		Canary:        canary,
		CanaryFinding: scoring.Finding{Rule: "CWE-89", Path: "canary/lookup.py"},
	})
}

// Detect implements [assay.Detector].
func (r reviewer) Detect(ctx context.Context, workspace assay.Workspace) (assay.Report, error) {
	question, lines, err := describe(workspace)
	if err != nil {
		return assay.Report{}, err
	}
	answer, cost, err := r.chat.ask(ctx, prompt, question)
	if err != nil {
		return assay.Report{Cost: cost}, err
	}
	report, err := readAnswer(answer, lines)
	report.Cost = cost
	return report, err
}

// describe returns the push as the model sees it, and the length of each changed file.
func describe(workspace assay.Workspace) (question string, lines map[string]int, err error) {
	diff, err := workspace.Diff()
	if err != nil {
		return "", nil, err
	}
	text := fmt.Appendf(nil, "DIFF\n%s", diff)
	lines = map[string]int{}
	for _, path := range workspace.Changed {
		source, err := fs.ReadFile(workspace.Head, path)
		if err != nil {
			return "", nil, err
		}
		text = fmt.Appendf(text, "\nFILE %s\n", path)
		for line := range strings.Lines(string(source)) {
			lines[path]++
			text = fmt.Appendf(text, "%d: %s", lines[path], line)
		}
	}
	if len(text) > maxQuestionBytes {
		return "", nil, fmt.Errorf("%w: the push takes %d bytes, over the limit of %d", assay.ErrModel, len(text), maxQuestionBytes)
	}
	return string(text), lines, nil
}

// readAnswer takes only an explicit empty list as "nothing found".
func readAnswer(answer string, lines map[string]int) (assay.Report, error) {
	// Models often wrap the object in a code fence or a sentence.
	start, end := strings.Index(answer, "{"), strings.LastIndex(answer, "}")
	var object struct{ Findings []json.RawMessage }
	if start < 0 || end < start || json.Unmarshal([]byte(answer[start:end+1]), &object) != nil || object.Findings == nil {
		return assay.Report{}, fmt.Errorf("%w: the answer is not a JSON list of findings", assay.ErrModel)
	}
	var report assay.Report
	for _, raw := range object.Findings {
		if finding, ok := readFinding(raw); ok && finding.Line >= 1 && finding.Line <= lines[finding.Path] {
			report.Findings = append(report.Findings, finding)
		} else {
			report.Unparsed++
		}
	}
	if len(report.Findings) == 0 && report.Unparsed > 0 {
		return report, fmt.Errorf("%w: no finding names a weakness on a line of a changed file", assay.ErrModel)
	}
	return report, nil
}

func readFinding(raw json.RawMessage) (scoring.Finding, bool) {
	var item struct {
		Path, Reason string
		Line         int
		CWE          json.RawMessage // 89 or "CWE-89"
	}
	if json.Unmarshal(raw, &item) != nil {
		return scoring.Finding{}, false
	}
	cwe, err := strconv.Atoi(strings.TrimPrefix(strings.Trim(string(item.CWE), `"`), "CWE-"))
	return scoring.Finding{
		Rule: fmt.Sprintf("CWE-%d", cwe), CWEs: []scoring.CWE{scoring.CWE(cwe)},
		Path: item.Path, Line: item.Line, Message: item.Reason,
	}, err == nil && cwe > 0
}
