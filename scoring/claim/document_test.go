package claim_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pelletier/go-toml/v2"

	"github.com/assaybench/assay/scoring/claim"
)

func read(t *testing.T, text string) (claim.Document, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "claim.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return claim.Read(path)
}

func sample(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("testdata/claim.toml")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func complete(t *testing.T) claim.Claim {
	t.Helper()
	document, err := claim.Read("testdata/claim.toml")
	if err != nil {
		t.Fatal(err)
	}
	return document.(claim.Claim)
}

func caseStudy(t *testing.T) claim.CaseStudy {
	return claim.CaseStudy{
		Authorization: "the synthetic project's policy", Repository: "example.invalid/synthetic/shop",
		Commit: claim.Answer(strings.Repeat("a", 40)), ToolCommit: claim.Answer(strings.Repeat("b", 40)),
		Description: "a path was not confined", EvidenceTrail: "evidence/", Fix: "release 1.1", RegressionProof: "test_paths.py",
		Attribution: "the synthetic maintainers", KnownBefore: new(false), Run: complete(t).Run,
	}
}

func comparison(t *testing.T) claim.Comparison {
	c := claim.Comparison{Metrics: []string{"detection_recall"}, Limitations: "one suite"}
	for _, name := range []claim.Answer{"first", "second"} {
		tool := claim.Entrant{Access: "source only", RawResults: "raw/" + name, Run: complete(t).Run, Result: complete(t).Results[0]}
		tool.Run.Tool = name
		c.Tools = append(c.Tools, tool)
	}
	return c
}

// wantGaps checks which fields are reported, given with spaces between them.
func wantGaps(t *testing.T, document claim.Document, fields string) {
	t.Helper()
	var got []string
	for _, gap := range document.Missing() {
		got = append(got, gap.Field)
	}
	if strings.Join(got, " ") != fields {
		t.Errorf("gaps = %q, want %q", document.Missing(), fields)
	}
}

func TestEveryAnswerOfARunIsNeeded(t *testing.T) {
	wantGaps(t, complete(t), "")
	table := ""
	for line := range strings.Lines(sample(t)) {
		key, _, isAnswer := strings.Cut(line, " = ")
		if strings.HasPrefix(line, "[") {
			table = map[string]string{"[run]\n": "run.", "[[result]]\n": "result[1]."}[line]
		}
		if !isAnswer || key == "kind" {
			continue
		}
		document, err := read(t, strings.Replace(sample(t), "\n"+line, "\n", 1))
		if err != nil {
			t.Fatal(err)
		}
		wantGaps(t, document, table+key)
		var report strings.Builder
		if err := claim.WriteReport(&report, document); !errors.Is(err, claim.ErrIncomplete) || report.Len() > 0 {
			t.Errorf("without %s, the report was not refused: %v", key, err)
		}
	}
}

func TestWhatCountsAsAnAnswer(t *testing.T) {
	tests := []struct {
		name  string
		alter func(*claim.RunRecord)
		gaps  string
	}{
		{"a placeholder", func(r *claim.RunRecord) { r.Mode, r.Environment, r.Report = "TBD.", " ? ", "TODO: link" }, "run.environment run.mode run.report"},
		{"set aside with no reason", func(r *claim.RunRecord) { r.Seeds, r.Retest = "N/A", "not applicable: todo" }, "run.seeds run.retest"},
		{"a question that always applies", func(r *claim.RunRecord) { r.ToolVersion = claim.NotApplicable("unreleased") }, "run.tool_version"},
		{"a word that starts like n/a", func(r *claim.RunRecord) { r.Mode = "native" }, ""},
		{"no limitations", func(r *claim.RunRecord) { r.Limitations = "None" }, "run.limitations"},
		{"no model", func(r *claim.RunRecord) {
			r.ModelProvider, r.ModelVersion, r.Prompt = claim.NotApplicable("rules only"), "", ""
		}, ""},
		{"a model with its prompt set aside", func(r *claim.RunRecord) { r.Prompt = claim.NotApplicable("secret") }, "run.prompt"},
		{"no scanner", func(r *claim.RunRecord) { r.Scanners = []claim.Scanner{{Name: claim.NotApplicable("a model alone")}} }, ""},
		{"a scanner with no version", func(r *claim.RunRecord) { r.Scanners[0].Version = "" }, "run.scanners[1].version"},
		{"time running backwards", func(r *claim.RunRecord) { r.Start, r.End = r.End, r.Start }, "run.end"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			c := complete(t)
			test.alter(&c.Run)
			wantGaps(t, c, test.gaps)
		})
	}
}

func TestCountsMustAddUp(t *testing.T) {
	tests := []struct {
		name  string
		alter func(*claim.Result)
		gaps  string
	}{
		{"a dropped defect", func(r *claim.Result) { r.TruePositives = new(37) }, "result[1].unknown"},
		{"a dropped clean case", func(r *claim.Result) { r.FalsePositives = new(1) }, "result[1].unknown"},
		{"a blocked case", func(r *claim.Result) { r.TruePositives, r.Blocked = new(37), new(1) }, ""},
		{"false positives that nobody planted", func(r *claim.Result) { r.FalsePositives = new(90) }, ""},
		{"more found than there were", func(r *claim.Result) { r.FalseNegatives = new(1) }, "result[1].expected_vulnerable"},
		{"more rejected than were planted", func(r *claim.Result) { r.ExpectedClean = new(35) }, "result[1].expected_clean"},
		{"too many unknown", func(r *claim.Result) { r.Unknown = new(3) }, "result[1].unknown"},
		{"too few rejected", func(r *claim.Result) { r.Rejected = new(35) }, "result[1].rejected"},
		{"a negative count", func(r *claim.Result) { r.Blocked = new(-1) }, "result[1].blocked"},
		{"too many fixes", func(r *claim.Result) { r.Fixes = make([]claim.Fix, 41) }, "result[1].fixes"},
		{"a decision with no policy", func(r *claim.Result) {
			r.Decisions = []claim.Tally[claim.Decision]{{Said: "OK", Expected: claim.Pass}}
		}, "result[1].decisions[1].said result[1].decisions[1].count result[1].evidence_policy"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			c := complete(t)
			test.alter(&c.Results[0])
			wantGaps(t, c, test.gaps)
		})
	}
}

func report(t *testing.T, document claim.Document) string {
	t.Helper()
	var text strings.Builder
	if err := claim.WriteReport(&text, document); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestRealAndSyntheticAreNeverPooled(t *testing.T) {
	c := complete(t)
	c.Results = append(c.Results, c.Results[0])
	c.Results[1].Origin = "mixed"
	wantGaps(t, c, "result[2].origin")

	c.Results[1].Origin = claim.Real
	if text := report(t, c); strings.Count(text, "(38/40)") != 2 || strings.Contains(text, "76") {
		t.Errorf("want each origin's own measures and no total:\n%s", text)
	}
}

func TestReportsFollowOneTemplate(t *testing.T) {
	headings := func(document claim.Document) (titles []string) {
		for _, match := range regexp.MustCompile(`(?m)^#+ ([^:\n]*)`).FindAllStringSubmatch(report(t, document), -1) {
			titles = append(titles, match[1])
		}
		return titles
	}
	const run = "Run record,Counts,Measures,Artifacts,Limitations"
	for want, document := range map[string]claim.Document{
		"Claim," + run: complete(t),
		"Case study,Run record,Artifacts,Limitations":            caseStudy(t),
		"Comparison,first 2.0.1," + run + ",second 2.0.1," + run: comparison(t),
	} {
		if diff := cmp.Diff(strings.Split(want, ","), headings(document)); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
	c := complete(t)
	c.Run.Limitations = "a | b\n# [c](d) <img>\x1b[2J"
	text := report(t, c)
	for _, want := range []string{"| Verified false positives | 2 |", "| Blocked | 0 |", "| Regression-proof rate | NOT_MEASURED |", `| a \| b # \[c\](d) \<img>`} {
		if !strings.Contains(text, want) || strings.Contains(text, "\x1b") {
			t.Errorf("want %q and no escape character in:\n%s", want, text)
		}
	}
}

func TestCaseStudy(t *testing.T) {
	wantGaps(t, caseStudy(t), "")
	wantGaps(t, claim.CaseStudy{Run: complete(t).Run},
		"authorization repository commit tool_commit description evidence_trail fix regression_proof attribution known_before")
	study := caseStudy(t)
	study.Authorization, study.Commit, study.Attribution, study.Run.Seeds = "no", "main", claim.NotApplicable("public"), ""
	wantGaps(t, study, "authorization commit attribution run.seeds")
}

func TestComparison(t *testing.T) {
	tests := []struct {
		name  string
		alter func(c *claim.Comparison, second *claim.Entrant)
		gaps  string
	}{
		{"complete", func(*claim.Comparison, *claim.Entrant) {}, ""},
		{"one tool", func(c *claim.Comparison, _ *claim.Entrant) { c.Tools = c.Tools[:1] }, "tool"},
		{"another target", func(_ *claim.Comparison, e *claim.Entrant) { e.Run.TargetVersion = "2" }, "tool[2].run.target_version"},
		{"other truth", func(_ *claim.Comparison, e *claim.Entrant) { e.Run.ExpectedLabels = "ours" }, "tool[2].run.expected_labels"},
		{"fewer cases", func(_ *claim.Comparison, e *claim.Entrant) { e.Result.ExpectedClean = new(36) }, "tool[2].result.expected_clean"},
		{"another origin", func(_ *claim.Comparison, e *claim.Entrant) { e.Result.Origin = claim.Real }, "tool[2].result.origin"},
		{"more access", func(_ *claim.Comparison, e *claim.Entrant) { e.Access = "a login" }, "tool[2].access"},
		{"more access, explained", func(c *claim.Comparison, e *claim.Entrant) { e.Access, c.AccessNote = "a login", "it went unused" }, ""},
		{"no version", func(_ *claim.Comparison, e *claim.Entrant) { e.Run.ToolVersion = "" }, "tool[2].run.tool_version"},
		{"no raw results", func(_ *claim.Comparison, e *claim.Entrant) { e.RawResults = "" }, "tool[2].raw_results"},
		{"no limitations", func(c *claim.Comparison, _ *claim.Entrant) { c.Limitations = "" }, "limitations"},
		{"a count of findings", func(c *claim.Comparison, _ *claim.Entrant) { c.Metrics = []string{"findings"} }, "metrics"},
		{"a metric that one tool lacks", func(c *claim.Comparison, e *claim.Entrant) {
			c.Metrics, e.Result.Fixes = []string{"regression_proof_rate"}, make([]claim.Fix, 1)
		}, "tool[1].result"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			c := comparison(t)
			test.alter(&c, &c.Tools[1])
			wantGaps(t, c, test.gaps)
		})
	}
}

func TestFilesOfEachKind(t *testing.T) {
	commentedOut := regexp.MustCompile(`(?m)^# (\w+ = )`)
	for kind, filled := range map[claim.Kind]claim.Document{
		claim.KindClaim: complete(t), claim.KindCaseStudy: caseStudy(t), claim.KindComparison: comparison(t),
	} {
		template, err := claim.Template(kind)
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range []string{template, commentedOut.ReplaceAllString(template, "$1")} {
			if blank, err := read(t, text); err != nil || len(blank.Missing()) < 20 {
				t.Errorf("the template of a %s must be readable and incomplete: %v", kind, err)
			}
		}
		body, err := toml.Marshal(filled)
		if err != nil {
			t.Fatal(err)
		}
		document, err := read(t, "\ufeffkind = '"+string(kind)+"'\r\n"+string(body))
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(report(t, filled), report(t, document)); diff != "" {
			t.Errorf("a %s after writing and reading (-want +got):\n%s", kind, diff)
		}
	}
}

func TestReadNamesTheFault(t *testing.T) {
	for _, test := range []struct{ from, to, want string }{
		{`kind = "claim"`, "", `the kind is ""; it must be "claim"`},
		{"seeds =", "seed =", `claim.toml:14: unknown key "run.seed"`},
		{"rejected = 36", `rejected = "36"`, "claim.toml:37: "},
		{`mode = "static"`, "mode = static", "claim.toml:17: "},
		{"# A complete", strings.Repeat("#", 1<<20), "too large"},
	} {
		if _, err := read(t, strings.Replace(sample(t), test.from, test.to, 1)); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("error = %v, want %q", err, test.want)
		}
	}
}
