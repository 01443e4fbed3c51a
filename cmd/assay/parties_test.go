package main

import (
	"bytes"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/assaybench/assay/internal/synth"
	"github.com/assaybench/assay/internal/testing/outside"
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
			env.Values[scriptsTest{}] = env.T()
			env.Vars = append(env.Vars, "ASSAY_MIRRORS=mirrors", "WITNESS_KEY="+witness.Key, "WITNESS_URL="+witness.URL)
			return os.CopyFS(env.WorkDir+"/owner/detector", os.DirFS("testdata/detector"))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "generate": generate(synth.Plan{Host: "git.example.test", Owner: "heldout"}), "capture": reviewCapture, "fill": reviewFill,
			"as": as, "witness": operate(witness), "second-opinion": secondOpinion, "cosign": cosign,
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

type scriptsTest struct{}

// apart runs a step as a test of its own, so that a missing program skips only that.
func apart(ts *testscript.TestScript, name string, step func(testing.TB)) {
	ts.Value(scriptsTest{}).(testscript.T).Run(name, func(t testscript.T) { step(t.(testing.TB)) })
}

// secondOpinion runs "second-opinion BUNDLE", which has examples/verify-ts check it, and pycddl all but its many cases.
func secondOpinion(ts *testscript.TestScript, _ bool, args []string) {
	apart(ts, "TypeScript", func(t testing.TB) {
		if _, err := outside.TypeScript(t, ts.MkAbs(args[0])); err != nil {
			t.Error(err)
		}
	})
	apart(ts, "pycddl", func(t testing.TB) {
		items := slices.DeleteFunc(outside.Items(t, ts.MkAbs(args[0])), func(item []byte) bool { return bytes.HasPrefix(item[2:], []byte("case")) })
		if faults := strings.Join(outside.Schema(t, items), ""); faults != "" {
			t.Error(faults)
		}
	})
}

// cosign runs "cosign ARG...", which verifies an attestation in a namespace with no network.
func cosign(ts *testscript.TestScript, _ bool, args []string) {
	apart(ts, "cosign", func(t testing.TB) {
		offline := []string{"--unshare-net", "--dev-bind", "/", "/", testenv.Tool(t, "cosign"), "verify-blob-attestation", "--insecure-ignore-tlog", "--new-bundle-format=false"}
		if err := ts.Exec(testenv.Tool(t, "bwrap"), append(offline, args...)...); err != nil {
			t.Errorf("%v\n%s", err, ts.ReadFile("stderr"))
		}
	})
}
