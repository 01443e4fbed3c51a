// Package report draws a result for people and for other programs.
//
// Every figure comes from a [Summary], a type with no field that can hold text.
// A shareable report is drawn from that and from the [Names] its publisher
// chose to show. A full report also has the [Input], for the cases and reasons.
//
// Text, Markdown and HTML are three renderings of one page. Only HTML has its plots and its code.
package report

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/outcomes"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// An Input is a result with the records behind it.
type Input struct {
	Digest       digest.Digest
	Record       manifest.Result
	Registration manifest.Registration
	Population   manifest.Population
	Receipt      manifest.Receipt
	Standing     manifest.Standing
	// Identities is keyed by the name of the arm. It may be empty.
	Identities map[string]manifest.Arm
	// Sourcing is nil when it was not loaded.
	Sourcing *manifest.Sourcing
	// Reused counts the primary arm's answers that its run found in the store.
	Reused int
	// Check is set if the run had a baseline.
	Check *outcomes.Check
	// Unjudged has, by its name, the outcomes of each arm with no judgment counted, if its answers were read.
	Unjudged map[string]outcomes.Sheet
	// Standings set the arms beside the controls and a suite's published presets. Without them the arms are ranked alone.
	Standings *outcomes.Standings
	// CompleteRules has, by the name of its preset, each rule table that lists every rule of a tool.
	CompleteRules map[string]RuleTable
	// SoleFamilies has, by its name, the family of each arm that gives one to all its findings, whatever their CWEs.
	SoleFamilies map[string]scoring.Family
	// FindingsWithheld is set if the store is a publishable proof, which has outcomes and no findings.
	FindingsWithheld bool
	// Remarks are what judges wrote with their calls.
	Remarks []Remark
}

// A Report is a result ready to be written in any format.
type Report struct {
	summary Summary
	names   Names
	private *Input // nil in a shareable report
	brief   bool
	// shelves are set once the cases' code has been read.
	shelves []*shelf
}

// Brief returns the report without its cases, the detail of each scope, and all else that a page folds away.
func (r Report) Brief() Report {
	r.brief = true
	return r
}

// Full returns the report that names every case, finding and reason.
func Full(in Input) Report {
	return Report{summary: Summarize(in), names: in.names(func(string) bool { return true }), private: &in}
}

// Shareable returns the report that can be published.
func Shareable(summary Summary, published Names) Report {
	return Report{summary: summary, names: published}
}

var formats = []struct {
	name  string
	write func(Report, *bytes.Buffer) error
}{
	{"text", func(r Report, w *bytes.Buffer) error { writeText(w, r.page()); return nil }},
	{"json", Report.writeJSON},
	{"markdown", func(r Report, w *bytes.Buffer) error { writeMarkdown(w, r.page()); return nil }},
	{"csv", Report.writeCSV},
	{"junit", Report.writeJUnit},
	{"html", func(r Report, w *bytes.Buffer) error { return r.writeHTML(w) }},
}

// Formats lists the formats that [Report.Write] knows.
func Formats() []string {
	var names []string
	for _, format := range formats {
		names = append(names, format.name)
	}
	return names
}

// Write writes the report whole, or not at all.
func (r Report) Write(w io.Writer, format string) error {
	for _, f := range formats {
		if f.name != format {
			continue
		}
		var out bytes.Buffer
		if err := f.write(r, &out); err != nil {
			return err
		}
		_, err := out.WriteTo(w)
		return err
	}
	return fmt.Errorf("unknown report format %q: use one of %s", format, strings.Join(Formats(), ", "))
}
