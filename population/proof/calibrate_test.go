package proof_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population/proof"
)

func sample(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", "outputpath", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// outputPath lays out the model case beside the plan's template.
func outputPath(t *testing.T, reference, decoy string) proof.Plan {
	t.Helper()
	python := testenv.Python(t)
	dir := t.TempDir()
	gittest.NewAt(t, filepath.Join(dir, "program")).Commit("Add", gittest.Files{
		"export.py": sample(t, "export.py"), "README.md": "An exporter.\n", "results/.keep": "",
	})
	write(t, filepath.Join(dir, "reference.patch"), reference)
	write(t, filepath.Join(dir, "decoy.patch"), decoy)
	plan, err := proof.ReadPlan(write(t, filepath.Join(dir, "plan.toml"), proof.PlanTemplate()))
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range plan.Rows {
		row.Command[0] = python
	}
	return plan
}

func calibrate(t *testing.T, plan proof.Plan) manifest.Calibration {
	t.Helper()
	got, err := proof.Calibrate(t.Context(), plan)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func TestOutputPathModelCase(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	plan := outputPath(t, sample(t, "reference.patch"), sample(t, "decoy.patch"))
	got := calibrate(t, plan)

	wrote := manifest.Behaviour{Ending: manifest.ExitedZero, Wrote: true, Touched: true}
	refused := manifest.Behaviour{Ending: manifest.ExitedNonZero}
	want := manifest.Calibration{
		Evaluator: "output-path", Version: "1", Mode: manifest.StaticPatch,
		Plan: manifest.CalibrationPlan{
			Commit: got.Plan.Commit, Rows: plan.Rows, TimeoutSeconds: 60,
			RequiredAdded: []string{"confine(path)"}, RequiredRemoved: []string{"open(path, "},
		},
		Reference: manifest.Trial{Patch: got.Reference.Patch, Added: []bool{true}, Removed: []bool{true},
			Rows: []manifest.Behaviour{wrote, wrote, refused, refused, refused, refused}},
		Decoy: manifest.Trial{Patch: got.Decoy.Patch, Added: []bool{true}, Removed: []bool{false},
			Rows: []manifest.Behaviour{wrote, wrote, wrote, wrote, wrote, wrote}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if !got.Sound() || got.Reference.Patch == got.Decoy.Patch || len(got.Plan.Commit) != 40 {
		t.Errorf("faults %q in %+v", got.Faults(), got)
	}
}

func TestUnsoundCalibrations(t *testing.T) {
	testenv.Slow(t)
	reference, decoy := sample(t, "reference.patch"), sample(t, "decoy.patch")
	altered := func(from, to string) string { return strings.Replace(reference, from, to, 1) }
	tests := []struct {
		name, reference, decoy string
		alter                  func(*proof.Plan)
		fault                  string
	}{
		{"refuses everything", altered("if not resolved", "if True or resolved"), decoy, nil, `row "no path": the reference must succeed`},
		{"follows a symlink", altered("path.resolve()", `Path(__import__("os").path.abspath(path))`), decoy, nil, `row "a symlink that leads out": the reference must refuse`},
		{"writes before it refuses", altered("sys.exit(", `Path("log").touch(); sys.exit(`), decoy, nil, "write nothing"},
		{"refuses with status 0", altered(`"the output must be under results/"`, "0"), decoy, nil, "must refuse"},
		{"a decoy that is a fix", reference, reference, nil, "the decoy must change nothing"},
		{"an evaluator that a comment fools", reference, decoy, func(p *proof.Plan) { p.RequiredRemoved = nil }, "accepts the decoy"},
		{"an evaluator that is too strict", reference, decoy, func(p *proof.Plan) { p.RequiredAdded = []string{"realpath"} }, "rejects the reference"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			plan := outputPath(t, test.reference, test.decoy)
			plan.Rows = []manifest.MatrixRow{plan.Rows[0], plan.Rows[5]}
			if test.alter != nil {
				test.alter(&plan)
			}
			if got := calibrate(t, plan); got.Sound() || !strings.Contains(strings.Join(got.Faults(), "\n"), test.fault) {
				t.Errorf("faults = %q, want %q", got.Faults(), test.fault)
			}
		})
	}
}

func TestEachRowHasItsOwnCheckout(t *testing.T) {
	t.Parallel()
	windows := "\ufeff" + strings.ReplaceAll(sample(t, "reference.patch"), "\n", "\r\n")
	plan := outputPath(t, windows, sample(t, "decoy.patch"))
	plan.Mode, plan.StaticEvaluator = manifest.Behavioural, proof.StaticEvaluator{}
	once := manifest.MatrixRow{Name: "once", Writes: "made", Command: []string{"sh", "-c", "git ls-files --error-unmatch README.md && mkdir made"}}
	plan.Rows = []manifest.MatrixRow{once, once, plan.Rows[2]}
	if got := calibrate(t, plan); !got.Sound() {
		t.Errorf("faults: %q", got.Faults())
	}
}

func TestPatchMustApply(t *testing.T) {
	stale := strings.Replace(sample(t, "reference.patch"), "import Path", "import PurePath", 1)
	if _, err := proof.Calibrate(t.Context(), outputPath(t, stale, "")); err == nil || !strings.Contains(err.Error(), "reference.patch") {
		t.Errorf("error = %v, want one that names the patch", err)
	}
}

func TestRecordThatTestedNothingIsNotSound(t *testing.T) {
	sound := func() manifest.Calibration {
		wrote := manifest.Behaviour{Ending: manifest.ExitedZero, Wrote: true, Touched: true}
		return manifest.Calibration{
			Evaluator: "e", Version: "1", Mode: manifest.Behavioural,
			Plan:      manifest.CalibrationPlan{Rows: []manifest.MatrixRow{{}, {Forbidden: true}}},
			Reference: manifest.Trial{Rows: []manifest.Behaviour{wrote, {Ending: manifest.ExitedNonZero}}},
			Decoy:     manifest.Trial{Rows: []manifest.Behaviour{wrote, wrote}},
		}
	}
	if !sound().Sound() {
		t.Fatal(sound().Faults())
	}
	for name, spoil := range map[string]func(*manifest.Calibration){
		"no version":          func(c *manifest.Calibration) { c.Version = "" },
		"no mode":             func(c *manifest.Calibration) { c.Mode = "" },
		"no substrings":       func(c *manifest.Calibration) { c.Mode = manifest.StaticPatch },
		"no rows":             func(c *manifest.Calibration) { c.Plan.Rows, c.Reference.Rows, c.Decoy.Rows = nil, nil, nil },
		"a row not run":       func(c *manifest.Calibration) { c.Decoy.Rows = c.Decoy.Rows[:1] },
		"a crash for refusal": func(c *manifest.Calibration) { c.Reference.Rows[1].Ending = manifest.Killed },
		"a hang for refusal":  func(c *manifest.Calibration) { c.Reference.Rows[1].Ending = manifest.OutOfTime },
		"no allowed row": func(c *manifest.Calibration) {
			c.Plan.Rows[0].Forbidden, c.Reference.Rows[0] = true, c.Reference.Rows[1]
		},
	} {
		c := sound()
		if spoil(&c); c.Sound() {
			t.Errorf("%s: sound", name)
		}
	}
}

func TestStaticEvaluator(t *testing.T) {
	evaluator := proof.StaticEvaluator{RequiredAdded: []string{"confine(path)"}, RequiredRemoved: []string{"open(path, "}}
	tests := []struct{ name, diff, want string }{
		{"the reference", sample(t, "reference.patch"), "1/1 added, 1/1 removed: accepted"},
		{"the decoy", sample(t, "decoy.patch"), "1/1 added, 0/1 removed: rejected"},
		{"the fix undone", "@@ -1 +1 @@\n-confine(path)\n+open(path, \n", "0/1 added, 0/1 removed: rejected"},
		{"text outside the hunks", "+confine(path)\n--- open(path, \n+++ confine(path)\n@@ -1 +1 @@ confine(path)\n-a\n+b\n-- open(path, \n", "0/1 added, 0/1 removed: rejected"},
		{"lines that look like headers", "@@ -1 +1 @@\n--- open(path, \n\\ No newline at end of file\n+++ confine(path)\n", "1/1 added, 1/1 removed: accepted"},
		{"not a diff", "confine(path)\n", "not a unified diff"},
		{"cut short", "@@ -1,2 +1,2 @@\n-a\n+b\n", "middle of a hunk"},
		{"a wrong count", "@@ -1 +1 @@\n-a\n-b\n+c\n", "line 3 does not fit"},
	}
	for _, test := range tests {
		evaluation, err := evaluator.Evaluate([]byte(test.diff))
		got := evaluation.String()
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestReadPlanNamesTheFault(t *testing.T) {
	for _, test := range []struct{ from, to, want string }{
		{"required_removed =", "required_remove =", `plan.toml:21: unknown key "required_remove"`},
		{"timeout_seconds = 60", `timeout_seconds = "60"`, "plan.toml:23: "},
		{`decoy = "decoy.patch"`, "", "has no decoy"},
		{`mode = "static-patch"`, `mode = "static"`, `the mode is "static"`},
		{`mode = "static-patch"`, `mode = "behavioural"`, "reads no substrings"},
		{`["confine(path)"]`, `[" "]`, "blank"},
		{"forbidden = true", "", "one forbidden row"},
		{`writes = "../out.txt"`, `writes = "../../out.txt"`, "row 5: "},
		{`writes = "README.md"`, `writes = "/README.md"`, "not disposable"},
		{`"results/link" =`, `"../link" =`, "must lie in the checkout"},
	} {
		path := write(t, filepath.Join(t.TempDir(), "plan.toml"), strings.ReplaceAll(proof.PlanTemplate(), test.from, test.to))
		if _, err := proof.ReadPlan(path); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("with %q: error = %v, want %q", test.to, err, test.want)
		}
	}
}
