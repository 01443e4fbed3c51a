package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/synth"
	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/scoring"
)

func TestItPrintsADraftThatVerifies(t *testing.T) {
	testenv.Slow(t)
	testenv.Tool(t, "bandit")
	scope := scoring.Scope{Family: synth.CommandInjection, Ecosystem: scoring.Python}
	world := must(synth.Generate(t.Context(), t.TempDir(), synth.Plan{Scopes: []synth.ScopePlan{{Scope: scope, Fixes: 3, Blatant: 3}}}))
	t.Chdir(t.TempDir())
	t.Setenv("ASSAY_MIRRORS", world.Mirrors)

	printed := runMain(t, world.AdvisoryDir)

	named := regexp.MustCompile(`assay verify (\S+)`).FindStringSubmatch(printed)
	if named == nil || !strings.Contains(printed, "DRAFT") {
		t.Fatalf("the summary lacks its grade or its digest:\n%s", printed)
	}
	engine := must(assay.Open(t.Context(), assay.Config{Dir: ".assay"}))
	defer engine.Close()
	result := must(engine.Result(t.Context(), digest.Digest(named[1])))
	if got := result.Scopes()[0]; got.Scope != scope || got.Recall.Count != 3 || got.FalseAlarms.Of != 60 {
		t.Errorf("%s: recall %s, false alarms %s; want 3 hits and 60 pushes", got.Scope, got.Recall, got.FalseAlarms)
	}
	if audit, err := engine.Verify(t.Context(), []digest.Digest{result.Digest}); err != nil || audit.Results != 1 {
		t.Errorf("verifying: %+v, %v", audit, err)
	}
}

func runMain(t *testing.T, args ...string) string {
	t.Helper()
	out := must(os.CreateTemp(t.TempDir(), "stdout"))
	defer out.Close()
	defer func(args []string, stdout *os.File) { os.Args, os.Stdout = args, stdout }(os.Args, os.Stdout)
	os.Args, os.Stdout = append([]string{"try"}, args...), out
	main()
	return string(must(os.ReadFile(out.Name())))
}
