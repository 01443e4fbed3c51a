package assay_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

const registration = `population = "first"
grade = "admission"
source = "detector"

[[arm]]
preset = "bandit"

[[scope]]
family = "sql-injection"
ecosystem = "python"
recall = 0.9
false_alarms = "5%"
point_estimate = ["false_alarms"]

[replay]
timeout = "1500ms"
budget_cost = 12.50
`

func saved(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestARegistrationIsReadExactlyHoweverItIsSaved(t *testing.T) {
	want := []scoring.Bar{{Scope: scoring.Scope{Family: "sql-injection", Ecosystem: scoring.Python}, Gates: []scoring.Gate{
		{Measure: scoring.Recall, Threshold: scoring.Ratio{Num: 9, Den: 10}},
		{Measure: scoring.FalseAlarms, Threshold: scoring.Ratio{Num: 1, Den: 20}, PointEstimate: true},
	}}}
	for _, text := range []string{registration, "\uFEFF" + strings.ReplaceAll(registration, "\n", "\r\n"), strings.Replace(registration, "0.9", `"9/10"`, 1)} {
		path := saved(t, "registration.toml", text)
		plan, err := assay.LoadPlan(path)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, plan.Bars); diff != "" {
			t.Error(diff)
		}
		if diff := cmp.Diff(manifest.ReplayPolicy{TimeoutSeconds: 2, BudgetCost: 12_500_000}, plan.Replay); diff != "" {
			t.Error(diff)
		}
		if plan.Source != filepath.Join(filepath.Dir(path), "detector") {
			t.Errorf("the source tree is %s, not the one beside the file", plan.Source)
		}
	}
}

func TestAFaultInARegistrationIsNamed(t *testing.T) {
	for _, tc := range []struct{ from, to, words string }{
		{"recall", "recal", "recal"},
		{"0.9", "90", "90"},
		{"0.9", `"high"`, "high"},
		{`"1500ms"`, `"soon"`, "not a length of time"},
		{"12.50", `"$12"`, "not a cost"},
		{`["false_alarms"]`, `["precision"]`, "has no threshold"},
		{`"bandit"`, `"bandido"`, "bandido"},
		{`"admission"`, `"Admission"`, "is not a grade"},
		{`grade = "admission"`, "", "needs population, grade"},
	} {
		_, err := assay.LoadPlan(saved(t, "registration.toml", strings.Replace(registration, tc.from, tc.to, 1)))
		if err == nil || !strings.Contains(err.Error(), "registration.toml") || !strings.Contains(err.Error(), tc.words) {
			t.Errorf("with %s for %s: got %v, want the file's name and %q", tc.to, tc.from, err, tc.words)
		}
	}
}
