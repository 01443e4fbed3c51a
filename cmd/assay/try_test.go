package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/synth"
	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
	"github.com/assaybench/assay/scoring"
)

// picky works on a real tree, and fails on the probe's, which has no pyproject.toml.
const picky = `name = "picky"
command = ["sh", "-c", '''cat pyproject.toml "$@" >/dev/null && echo '{"version":"2.1.0","runs":[{"tool":{"driver":{"name":"x"}},"results":[]}]}' ''', "sh", "{changed}"]
ecosystems = ["python"]
`

func TestTheCommandAndTheEngineTryAlike(t *testing.T) {
	testenv.Tool(t, "sh")
	ctx, dir := t.Context(), t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	world, err := synth.Generate(ctx, dir, synth.Plan{Scopes: []synth.ScopePlan{{Scope: scoring.Scope{Family: synth.SQLInjection, Ecosystem: scoring.Python}, Fixes: 1}}})
	check(err)
	var warnings strings.Builder
	engine, err := assay.Open(ctx, assay.Config{
		Dir: filepath.Join(dir, "engine"), Parser: syntax.New(), Mirrors: population.Mirrors{Dir: world.Mirrors},
		Warn: func(problem error) { warnings.WriteString("assay: warning: " + problem.Error() + "\n") },
	})
	check(err)
	defer engine.Close()
	var stdout, stderr strings.Builder
	both := func(armText string) (status int, _ *assay.Result, _ error) {
		file := filepath.Join(dir, "arm.toml")
		check(os.WriteFile(file, []byte(armText), 0o600))
		arm, err := assay.LoadArm(file)
		check(err)
		stdout.Reset()
		stderr.Reset()
		warnings.Reset()
		args := []string{"try", "--json", "--store", filepath.Join(dir, "command"), "--mirrors", world.Mirrors, "--advisories", world.AdvisoryDir, "--arm", file}
		result, err := engine.Try(ctx, arm, world.AdvisoryDir)
		return run(ctx, args, nil, &stdout, &stderr), result, err
	}

	status, _, err := both(strings.Replace(picky, `["sh"`, `["no-such-shell"`, 1))
	if !errors.Is(err, assay.ErrInstrument) || status != int(exitImpaired) || testenv.WithoutProgress(stderr.String()) != "assay: "+err.Error()+"\n" {
		t.Errorf("with a missing tool the engine says %v, and the command exits %d with %s", err, status, &stderr)
	}
	if log, err := engine.Log(ctx); err != nil || len(log) > 0 {
		t.Errorf("a missing tool was not noticed before the draft: %v, %v", log, err)
	}

	for _, wantsProbe := range []bool{true, false} { // The second time, every case has its answer.
		status, result, err := both(picky)
		check(err)
		var printed struct{ Result string }
		check(json.Unmarshal([]byte(stdout.String()), &printed))
		if status != 0 || printed.Result != result.Digest.String() {
			t.Errorf("the command exits %d with %s, and the engine gives %s", status, printed.Result, result.Digest)
		}
		if strings.Contains(warnings.String(), "failed its probe") != wantsProbe || warnings.String() != testenv.WithoutProgress(stderr.String()) {
			t.Errorf("the engine warns of %q, and the command of %q", &warnings, &stderr)
		}
	}
}
