package starter_test

import (
	"bytes"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"testing"

	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/internal/starter"
	"github.com/assaybench/assay/internal/testing/testenv"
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
		for _, ecosystem := range lang.Ecosystems() {
			if scope := (scoring.Scope{Family: area, Ecosystem: ecosystem}); count[scope] != 3 {
				t.Errorf("%s has %d pairs", scope, count[scope])
			}
		}
	}
	if cases := 2 * len(pairs(t)); len(paths) != cases {
		t.Errorf("the %d cases have %d paths", cases, len(paths))
	}
}

func written(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "suite")
	if _, err := starter.Write(dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

// Each check is run as the guide says. It fails if honest use does, and shows the marker only through the defect.
func TestEveryPairHasADifferentialProof(t *testing.T) {
	testenv.Slow(t)
	const marker = "5EEN0B1C9D"
	suite := written(t)
	for _, pair := range pairs(t) {
		t.Run(pair.File, func(t *testing.T) {
			t.Parallel()
			command := pair.Command()
			if testenv.Tool(t, command[0]); command[0] == "sh" {
				testenv.Tool(t, string(pair.Scope.Ecosystem))
			}
			for twin, vulnerable := range map[string]bool{pair.Path(pair.Vulnerable): true, pair.Path(pair.Clean): false} {
				cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
				cmd.Dir, cmd.Env = filepath.Join(suite, "cases", path.Dir(twin)), append(os.Environ(), "ASSAY_MARKER="+marker)
				if output, err := cmd.CombinedOutput(); err != nil || bytes.Contains(output, []byte(marker)) != vulnerable {
					t.Errorf("vulnerable is %t, but the check gave %v and:\n%s", vulnerable, err, output)
				}
			}
		})
	}
}

func TestTheGoCasesAreAModuleThatVetAccepts(t *testing.T) {
	testenv.Slow(t)
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "go"), "vet", "-trimpath", "./...")
	cmd.Dir = filepath.Join(written(t), "cases")
	if output, err := cmd.CombinedOutput(); err != nil || len(output) > 0 {
		t.Errorf("%v\n%s", err, output)
	}
}
