package main

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/assaybench/assay/internal/synth"
	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/internal/testing/testenv"
)

func TestMeasuringScripts(t *testing.T) {
	testenv.Slow(t)
	for _, tool := range []string{"sh", "bash", "awk", "bandit"} {
		testenv.Tool(t, tool)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/measure",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, "HOME="+env.WorkDir, "ASSAY_MIRRORS="+env.WorkDir+"/mirrors")
			return os.CopyFS(env.WorkDir+"/detector", os.DirFS("testdata/detector"))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "generate": generate(synth.Plan{}), "capture": reviewCapture, "lines": countLines,
			"shop": func(ts *testscript.TestScript, _ bool, _ []string) { shop(t, ts) },
		},
	})
}

// countLines runs "lines COUNT FILE".
func countLines(ts *testscript.TestScript, _ bool, args []string) {
	if got := strconv.Itoa(strings.Count(ts.ReadFile(args[1]), "\n")); got != args[0] {
		ts.Fatalf("%s has %s lines, want %s", args[1], got, args[0])
	}
}

// shop writes a repository with one fix and one ordinary push, $PUSH. The fix changes a file whose name would trip a shell.
func shop(t *testing.T, ts *testscript.TestScript) {
	const awkward = "shop/it's $(touch owned) \x1b[2J.py"
	repo := gittest.NewAt(t, ts.MkAbs("mirrors/synthetic/shop"))
	repo.Commit("Start", gittest.Files{
		"shop/run.py":  "import os\n\n\ndef run(name):\n    os.system('ls ' + name)\n",
		awkward:        "def size(text):\n    return 1\n",
		"shop/cart.py": "def total(items):\n    return 0\n",
		"notes.txt":    "unchanged\n",
	})
	push := repo.Commit("Add up the cart", gittest.Files{"shop/cart.py": "def total(items):\n    assert items\n    return sum(items)\n"})
	fix := repo.Commit("List directly", gittest.Files{
		"shop/run.py": "import os\n\n\ndef run(name):\n    os.listdir(name)\n",
		awkward:       "def size(text):\n    return len(text)\n",
	})
	ts.Setenv("PUSH", string(push)[:7])
	ts.Setenv("FIX", string(fix)[:7])
	ts.Check(os.WriteFile(ts.MkAbs("fixes.csv"), []byte("id,repository,commit,cwe\nSHOP-1,https://synthetic.invalid/synthetic/shop,"+string(fix)+",78\n"), 0o600))
}
