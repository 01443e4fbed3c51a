package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/assaybench/assay/internal/compat"
	"github.com/assaybench/assay/internal/testing/testenv"
)

const golden = "../../internal/compat/testdata/v1"

// auditScripts runs each script in its own copy of the golden folder, with that store's digests in the environment.
func auditScripts(t *testing.T, pattern string, variables ...string) {
	pins, err := compat.ReadPins(golden)
	if err != nil {
		t.Fatal(err)
	}
	scripts, err := filepath.Glob(pattern)
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Files: scripts,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, variables...)
			env.Setenv("ASSAY_STORE", compat.StoreDir)
			env.Setenv("HEAD", pins.Store.Ledger)
			env.Setenv("HELD", pins.Bundles["held.bundle"].Root.String())
			for name, result := range pins.Results {
				env.Setenv(strings.ToUpper(name), result.String())
			}
			return os.CopyFS(env.WorkDir, os.DirFS(golden))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "damage": damage, "capture": captureOutput},
	})
}

func TestAuditing(t *testing.T) { auditScripts(t, "testdata/audit/*.txtar") }

func TestAuditingOnS3(t *testing.T) {
	server := testenv.Seaweed(t)
	auditScripts(t, "testdata/audit/s3/*.txtar", append(server.Env(server.Owner),
		"BUCKET=s3://"+server.Bucket, "AUDITOR_KEY="+server.Auditor.AccessKey, "AUDITOR_SECRET="+server.Auditor.SecretKey)...)
}

// damage runs "damage flip|cut|delete GLOB" on the last file that matches, and names that file in $DAMAGED.
func damage(ts *testscript.TestScript, _ bool, args []string) {
	files, err := filepath.Glob(ts.MkAbs(args[1]))
	if err != nil || len(files) == 0 {
		ts.Fatalf("nothing matches %s", args[1])
	}
	file := files[len(files)-1]
	ts.Setenv("DAMAGED", filepath.Base(file))
	data := []byte(ts.ReadFile(file))
	ts.Check(os.Remove(file))
	switch args[0] {
	case "flip":
		data[len(data)/2] ^= 1
		ts.Check(os.WriteFile(file, data, 0o600))
	case "cut":
		ts.Check(os.WriteFile(file, data[:len(data)/2], 0o600))
	}
}

// captureOutput runs "capture NAME PREFIX", which sets $NAME to the word after PREFIX in the last output.
func captureOutput(ts *testscript.TestScript, _ bool, args []string) {
	_, rest, found := strings.Cut(ts.ReadFile("stdout"), args[1])
	if !found {
		ts.Fatalf("the output lacks %q", args[1])
	}
	ts.Setenv(args[0], strings.Fields(rest)[0])
}
