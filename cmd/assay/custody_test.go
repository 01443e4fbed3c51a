package main

import (
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/assaybench/assay/internal/synth"
	"github.com/assaybench/assay/internal/testing/testenv"
)

func TestCustodyScripts(t *testing.T) {
	for _, tool := range []string{"sh", "awk"} {
		testenv.Tool(t, tool)
	}
	testscript.Run(t, testscript.Params{
		Dir:   "testdata/custody",
		Setup: custodyCast,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "generate": generate(synth.Plan{Host: "git.example.test", Owner: "heldout"}), "capture": reviewCapture, "fill": reviewFill,
		},
	})
}

// custodyCast is the cast of the review scripts under names that are not marked
// synthetic, so that the way to a GO can be tested, with a detector to admit.
func custodyCast(env *testscript.Env) error {
	if err := reviewCast(env); err != nil {
		return err
	}
	roster, err := os.ReadFile(env.WorkDir + "/allowed_signers")
	if err != nil {
		return err
	}
	if err := os.WriteFile(env.WorkDir+"/allowed_signers", []byte(strings.ReplaceAll(string(roster), "synthetic.invalid", "example.test")), 0o600); err != nil {
		return err
	}
	return os.CopyFS(env.WorkDir+"/detector", os.DirFS("testdata/detector"))
}
