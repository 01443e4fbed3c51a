package claim

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/assaybench/assay/internal/plain"
)

// ErrIncomplete is wrapped by the error of [WriteReport] when a document has gaps.
var ErrIncomplete = errors.New("the document is incomplete")

// WriteReport writes a document as Markdown. Every run follows one template:
// run record, counts, measures, artifacts, limitations. While anything is
// missing it writes nothing.
func WriteReport(w io.Writer, document Document) error {
	if missing := document.Missing(); len(missing) > 0 {
		return fmt.Errorf("%w: %d gaps, of which the first is %s", ErrIncomplete, len(missing), missing[0])
	}
	var r report
	document.write(&r)
	_, err := io.WriteString(w, r.String()[1:])
	return err
}

type report struct{ strings.Builder }

// markup holds each character that could make a person's words into a link, a tag or a table cell.
var markup = strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "[", `\[`, "]", `\]`, "<", `\<`, "|", `\|`, "&", `\&`, "~", `\~`)

func text(a Answer) string {
	return markup.Replace(plain.Text(strings.Join(strings.Fields(string(a)), " ")))
}

func (r *report) heading(level int, title string) {
	fmt.Fprintf(r, "\n%s %s\n", strings.Repeat("#", level), title)
}

func (r *report) table(level int, title, left, right string) {
	r.heading(level, title)
	fmt.Fprintf(r, "\n| %s | %s |\n|---|---|\n", left, right)
}

func (r *report) row(name, value string) { fmt.Fprintf(r, "| %s | %s |\n", name, value) }

func (r *report) answer(name string, a Answer) {
	if !a.blank() {
		r.row(name, text(a))
	}
}

func (c Claim) write(r *report) {
	r.heading(1, "Claim: "+text(c.Run.Tool+" "+c.Run.ToolVersion))
	r.run(2, c.Run, c.Results, c.Artifacts)
}

func (s CaseStudy) write(r *report) {
	r.table(1, "Case study: "+text(s.Repository), "Question", "Answer")
	r.answer("Authorization", s.Authorization)
	r.answer("Commit", s.Commit)
	r.answer("Tool commit", s.ToolCommit)
	r.answer("Description", s.Description)
	r.answer("Fix", s.Fix)
	r.answer("Permission to attribute", s.Attribution)
	r.row("Known before", strconv.FormatBool(*s.KnownBefore))
	r.run(2, s.Run, nil, []Answer{s.EvidenceTrail, s.RegressionProof})
}

func (c Comparison) write(r *report) {
	r.table(1, "Comparison", "Question", "Answer")
	r.row("Metrics", strings.Join(c.Metrics, ", "))
	for _, tool := range c.Tools {
		r.answer("Access of "+text(tool.Run.Tool), tool.Access)
	}
	r.answer("Why access is comparable", c.AccessNote)
	r.answer("Limitations", c.Limitations)
	for _, tool := range c.Tools {
		r.heading(2, text(tool.Run.Tool+" "+tool.Run.ToolVersion))
		r.run(3, tool.Run, []Result{tool.Result}, []Answer{tool.RawResults})
	}
}

func (r *report) run(level int, run RunRecord, results []Result, artifacts []Answer) {
	r.runRecord(level, run)
	for _, result := range results {
		cases := fmt.Sprintf("%s (%s)", text(result.Cases), result.Origin)
		r.table(level, "Counts: "+cases, "Count", "Number")
		for _, c := range result.counts() {
			r.row(c.title, strconv.Itoa(*c.count))
		}
		r.table(level, "Measures: "+cases, "Measure", "Rate")
		for _, measure := range result.Measures().list() {
			r.row(measure.title, measure.rate.String())
		}
		r.answer("Evidence policy", result.EvidencePolicy)
	}
	r.table(level, "Artifacts", "Artifact", "Where")
	r.answer("Report", run.Report)
	for _, artifact := range artifacts {
		r.answer("Evidence", artifact)
	}
	r.table(level, "Limitations", "Question", "Answer")
	r.answer("Limitations", run.Limitations)
	r.answer("Blocked checks", run.BlockedChecks)
}

func (r *report) runRecord(level int, run RunRecord) {
	r.table(level, "Run record", "Question", "Answer")
	r.answer("Tool", run.Tool+" "+run.ToolVersion)
	for _, scanner := range run.Scanners {
		r.answer("Scanner", scanner.Name+" "+scanner.Version)
	}
	r.answer("Model provider", run.ModelProvider)
	r.answer("Model version", run.ModelVersion)
	r.answer("Agent host", run.AgentHost)
	r.answer("Prompt", run.Prompt)
	r.answer("Configuration", run.Configuration)
	r.answer("Seeds", run.Seeds)
	r.answer("Target", run.TargetVersion)
	r.answer("Environment", run.Environment)
	r.answer("Mode", run.Mode)
	r.row("Start", run.Start.Format(time.RFC3339))
	r.row("End", run.End.Format(time.RFC3339))
	r.answer("Expected labels", run.ExpectedLabels)
	r.answer("Observed labels", run.ObservedLabels)
	r.answer("Verifier's outcome", run.VerifierOutcome)
	r.answer("Retest", run.Retest)
}
