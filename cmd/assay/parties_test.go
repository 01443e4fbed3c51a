package main

import (
	"os"
	"regexp"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/assaybench/assay/internal/synth"
	"github.com/assaybench/assay/internal/testing/testenv"
)

func TestThreePartiesShareOnlyTheFilesHandedOver(t *testing.T) {
	testenv.Slow(t)
	for _, tool := range []string{"sh", "awk", "ssh-keygen"} {
		testenv.Tool(t, tool)
	}
	witness := testenv.NewWitness(t, "witness.example.test")
	testscript.Run(t, testscript.Params{
		Files: []string{"testdata/parties/admission.txtar"},
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, "ASSAY_MIRRORS=mirrors", "WITNESS_KEY="+witness.Key, "WITNESS_URL="+witness.URL)
			return os.CopyFS(env.WorkDir+"/owner/detector", os.DirFS("testdata/detector"))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "generate": generate(synth.Plan{Host: "git.example.test", Owner: "heldout"}), "capture": reviewCapture, "fill": reviewFill,
			"as": as, "witness": operate(witness),
		},
	})
}

// as runs "as PARTY", which moves to that party's directory, with their home and their keys.
func as(ts *testscript.TestScript, _ bool, args []string) {
	home := ts.Getenv("WORK") + "/" + args[0]
	ts.Check(os.MkdirAll(home+"/mirrors", 0o700))
	ts.Check(ts.Chdir(home))
	ts.Setenv("HOME", home)
	for variable, file := range map[string]string{"ASSAY_KEY": "ssh", "ASSAY_IDENTITY": "age.key"} {
		if _, err := os.Stat(home + "/" + file); err != nil {
			file = ""
		}
		ts.Setenv(variable, file)
	}
}

// operate returns the command "witness start|stop|add". The last adds the log that the last stderr asks for.
func operate(witness *testenv.Witness) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, _ bool, args []string) {
		switch args[0] {
		case "start":
			witness.Start()
		case "stop":
			witness.Stop()
		default:
			asked := regexp.MustCompile(`the origin (\S+) and the key (\S+)`).FindStringSubmatch(ts.ReadFile("stderr"))
			if asked == nil {
				ts.Fatalf("stderr names no log to add")
			}
			witness.AddLog(asked[1], asked[2])
		}
	}
}
