package starter_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/assaybench/assay/internal/starter"
	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/population/proof"
	"github.com/assaybench/assay/scoring"
)

func pairs(t *testing.T) []starter.Pair {
	t.Helper()
	all, err := starter.Pairs()
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestEveryAreaHasThreePairsInEachEcosystem(t *testing.T) {
	vocabulary := starter.Vocabulary()
	count, paths := map[scoring.Scope]int{}, map[string]bool{}
	for _, pair := range pairs(t) {
		count[pair.Scope]++
		paths[pair.Path(pair.Vulnerable)], paths[pair.Path(pair.Clean)] = true, true
		if !slices.Equal(vocabulary.FamiliesOf(pair.CWE), []scoring.Family{pair.Scope.Family}) || pair.Defect == "" {
			t.Errorf("%s needs a defect whose CWE belongs to %s alone", pair.File, pair.Scope.Family)
		}
	}
	for _, area := range []scoring.Family{"authorization", "injection", "state-machine", "race", "secrets-and-supply-chain", "ai-agent"} {
		for _, ecosystem := range []scoring.Ecosystem{scoring.Python, scoring.JavaScript} {
			if scope := (scoring.Scope{Family: area, Ecosystem: ecosystem}); count[scope] != 3 {
				t.Errorf("%s has %d pairs", scope, count[scope])
			}
		}
	}
	if len(paths) != 72 {
		t.Errorf("the 72 cases have %d paths", len(paths))
	}
}

func TestEveryPairHasADifferentialProof(t *testing.T) {
	if testing.Short() {
		t.Skip("runs every program twice")
	}
	for _, pair := range pairs(t) {
		t.Run(pair.File, func(t *testing.T) {
			t.Parallel()
			interpreter := testenv.Tool(t, pair.Interpreter())
			if pair.Scope.Ecosystem == scoring.Python {
				interpreter = testenv.Python(t)
			}
			repo := gittest.New(t)
			repo.Commits(
				gittest.Change{Message: "Add", Files: gittest.Files{pair.File: string(pair.Vulnerable)}},
				gittest.Change{Message: "Fix", Files: gittest.Files{pair.File: string(pair.Clean)}},
			)
			check := filepath.Join(t.TempDir(), pair.CheckFile())
			if err := os.WriteFile(check, pair.Check, 0o600); err != nil {
				t.Fatal(err)
			}
			var output bytes.Buffer
			got, err := proof.Prove(t.Context(),
				proof.Fix{Repository: "example.invalid/synthetic/starter", Dir: repo.Dir, Commit: "HEAD"},
				proof.Check{Command: []string{interpreter, "{check}/" + pair.CheckFile()}, Files: []string{check}, Output: &output})
			if err != nil || !got.Demonstrated() {
				t.Errorf("not demonstrated: %+v, %v\n%s", got, err, &output)
			}
		})
	}
}
