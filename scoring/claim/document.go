package claim

import (
	"regexp"
	"slices"
	"strings"
)

// A Document is a [Claim], a [CaseStudy] or a [Comparison].
type Document interface {
	// Missing lists what must be added or corrected before publication.
	Missing() []Gap

	write(*report)
}

// A Claim is a public statement of how one tool did in one run.
type Claim struct {
	Run     RunRecord `toml:"run"`
	Results []Result  `toml:"result"`
	// Artifacts say where a reader can inspect the evidence.
	Artifacts []Answer `toml:"artifacts"`
}

// Missing implements [Document].
func (c Claim) Missing() []Gap {
	var g gaps
	g.under("run", c.Run.Missing())
	if len(c.Results) == 0 {
		g.add("result", "give the counts for at least one set of cases")
	}
	for i, result := range c.Results {
		g.under(nth("result", i), result.missing())
	}
	if !slices.ContainsFunc(c.Artifacts, Answer.given) {
		g.add("artifacts", "give at least one place where the evidence can be inspected")
	}
	return g
}

// A CaseStudy is the public account of one defect that a tool found.
type CaseStudy struct {
	// Authorization says who allowed the test, and where that is recorded.
	Authorization Answer `toml:"authorization"`
	Repository    Answer `toml:"repository"`
	Commit        Answer `toml:"commit"`
	ToolCommit    Answer `toml:"tool_commit"`
	// Description must be safe to publish: no exploit and no secret.
	Description     Answer `toml:"description"`
	EvidenceTrail   Answer `toml:"evidence_trail"`
	Fix             Answer `toml:"fix"`
	RegressionProof Answer `toml:"regression_proof"`
	// Attribution says who gave permission to name the project.
	Attribution Answer `toml:"attribution"`
	// KnownBefore is nil until somebody has said whether the defect was already known.
	KnownBefore *bool     `toml:"known_before"`
	Run         RunRecord `toml:"run"`
}

var commitID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// Missing implements [Document].
func (s CaseStudy) Missing() []Gap {
	var g gaps
	requireCommit := func(field string, a Answer) {
		if !commitID.MatchString(a.folded()) {
			g.add(field, "give the full commit id; a branch or a tag can move")
		}
	}
	g.require("authorization", s.Authorization, "who authorized the test")
	g.require("repository", s.Repository, "the repository")
	requireCommit("commit", s.Commit)
	requireCommit("tool_commit", s.ToolCommit)
	g.require("description", s.Description, "a description that is safe to publish")
	g.require("evidence_trail", s.EvidenceTrail, "the trail of evidence")
	g.require("fix", s.Fix, "the fix")
	g.require("regression_proof", s.RegressionProof, "the test that fails before the fix and passes after it")
	g.require("attribution", s.Attribution, "who gave permission to attribute")
	if s.KnownBefore == nil {
		g.add("known_before", "say whether the defect was known before: true or false")
	}
	g.under("run", s.Run.Missing())
	return g
}

// An Entrant is one tool in a [Comparison].
type Entrant struct {
	// Access is what the tool was given: source, credentials, network, time.
	Access Answer `toml:"access"`
	// RawResults says where the tool's own output can be inspected.
	RawResults Answer    `toml:"raw_results"`
	Run        RunRecord `toml:"run"`
	Result     Result    `toml:"result"`
}

// A Comparison sets tools side by side on the same targets and truth.
type Comparison struct {
	// Metrics are the JSON names of the [Measures] on which all tools are compared.
	Metrics []string  `toml:"metrics"`
	Tools   []Entrant `toml:"tool"`
	// AccessNote explains why access is comparable, where it is not the same.
	AccessNote  Answer `toml:"access_note"`
	Limitations Answer `toml:"limitations"`
}

// Missing implements [Document].
func (c Comparison) Missing() []Gap {
	var g gaps
	c.checkMetrics(&g)
	g.require("limitations", c.Limitations, "the limitations of the comparison")
	if len(c.Tools) < 2 {
		g.add("tool", "a comparison needs two tools or more")
	}
	for i, tool := range c.Tools {
		g.under(nth("tool", i), c.entrantGaps(tool))
	}
	return g
}

func (c Comparison) checkMetrics(g *gaps) {
	var names []string
	for _, measure := range (Measures{}).list() {
		names = append(names, measure.key)
	}
	if len(c.Metrics) == 0 {
		g.add("metrics", "give one or more of %s", strings.Join(names, ", "))
	}
	for _, metric := range c.Metrics {
		if !slices.Contains(names, metric) {
			g.add("metrics", "%q is not a measure of accuracy; use %s", metric, strings.Join(names, ", "))
		}
	}
}

func (c Comparison) entrantGaps(tool Entrant) []Gap {
	var g gaps
	g.require("access", tool.Access, "what the tool was given")
	g.require("raw_results", tool.RawResults, "where the tool's own output can be inspected")
	g.under("run", tool.Run.Missing())
	g.under("result", tool.Result.missing())
	for _, measure := range tool.Result.Measures().list() {
		if slices.Contains(c.Metrics, measure.key) && !measure.rate.Measured() {
			g.add("result", "%s is NOT_MEASURED; every tool needs every metric", measure.key)
		}
	}

	first := c.Tools[0]
	sameAsFirst := func(field string, same bool) {
		if !same {
			g.add(field, "it differs from the first tool's; all need the same targets and truth")
		}
	}
	sameAsFirst("run.target_version", tool.Run.TargetVersion == first.Run.TargetVersion)
	sameAsFirst("run.expected_labels", tool.Run.ExpectedLabels == first.Run.ExpectedLabels)
	sameAsFirst("result.cases", tool.Result.Cases == first.Result.Cases)
	sameAsFirst("result.origin", tool.Result.Origin == first.Result.Origin)
	sameAsFirst("result.expected_vulnerable", agree(tool.Result.ExpectedVulnerable, first.Result.ExpectedVulnerable))
	sameAsFirst("result.expected_clean", agree(tool.Result.ExpectedClean, first.Result.ExpectedClean))
	sameAsFirst("result.evidence_policy", tool.Result.EvidencePolicy == first.Result.EvidencePolicy ||
		!slices.Contains(c.Metrics, "release_gate_accuracy"))
	if tool.Access.folded() != first.Access.folded() && !c.AccessNote.given() {
		g.add("access", "it differs from the first tool's; say in access_note why the two are comparable")
	}
	return g
}

// agree leaves a count that was not given to the check that reports it.
func agree(a, b *int) bool { return a == nil || b == nil || *a == *b }
