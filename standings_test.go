package assay_test

import (
	"context"
	"encoding/json"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
	"github.com/assaybench/assay/scoring"
)

// With no mirror every case is unknown, so all that is measured in these standings came with Assay.
func TestThePublishedOutcomesCoverTheirSuites(t *testing.T) {
	silent := must(assay.NewArm("mine", "1", assay.DetectorFunc(func(context.Context, assay.Workspace) (assay.Report, error) {
		return assay.Report{}, nil
	}), assay.ArmOptions{}))
	for suite, want := range map[string]map[scoring.Ecosystem][]string{
		"quick@1": {"go": {"gosec", "semgrep"}, "java": {"semgrep"}, "javascript": {"eslint", "semgrep"}, "python": {"bandit", "ruff", "semgrep"}},
		"full@1":  {"go": {"semgrep"}, "java": {"semgrep"}, "javascript": {"eslint", "semgrep"}, "python": {"bandit", "ruff", "semgrep"}},
	} {
		engine := must(assay.Open(t.Context(), assay.Config{Dir: t.TempDir(), Parser: syntax.New(), Mirrors: population.Mirrors{Dir: t.TempDir()}}))
		defer engine.Close()
		var document struct {
			Standings struct {
				Ecosystems []struct {
					Ecosystem scoring.Ecosystem
					Rows      []struct {
						Arm, Kind, Version, Rules, Command string
						Rank                               int `json:"best_rank"`
					}
				}
			}
		}
		if err := json.Unmarshal(must(json.Marshal(must(engine.Measure(t.Context(), assay.Plan{Suite: suite, Arms: []assay.Arm{silent}})))), &document); err != nil {
			t.Fatal(err)
		}
		got := map[scoring.Ecosystem][]string{}
		for _, table := range document.Standings.Ecosystems {
			for _, row := range table.Rows {
				if (row.Rank > 0) != (row.Kind == "published") {
					t.Errorf("in %s, %s has the rank %d", suite, row.Arm, row.Rank)
				}
				if row.Kind == "published" && row.Version != "" && row.Rules != "" && row.Command == "assay try --suite "+suite+" --arm "+row.Arm {
					got[table.Ecosystem] = append(got[table.Ecosystem], row.Arm)
				}
			}
			slices.Sort(got[table.Ecosystem])
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("the published detectors of %s (-want +got):\n%s", suite, diff)
		}
	}
}
