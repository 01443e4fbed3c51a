package replay_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/manifest"
)

// repack makes a wheel of the installed bandit, so that pip needs no index.
const repack = `
import importlib.metadata, sys, zipfile
installed = importlib.metadata.distribution("bandit")
with zipfile.ZipFile(f"{sys.argv[1]}/bandit-{installed.version}-py3-none-any.whl", "w") as wheel:
    for file in installed.files:
        if file.parts[0].startswith("bandit") and file.suffix != ".pyc" and file.locate().exists():
            wheel.write(file.locate(), str(file))
`

func TestBanditHasOneIdentityInTwoEnvironmentsThatPipInstalled(t *testing.T) {
	testenv.Slow(t)
	python := filepath.Join(filepath.Dir(must(filepath.EvalSymlinks(testenv.Tool(t, "bandit")))), "python3")
	testenv.Tool(t, python)
	run := func(args ...string) {
		t.Helper()
		if output, err := exec.CommandContext(t.Context(), python, args...).CombinedOutput(); err != nil {
			t.Fatalf("%q: %v\n%s", args, err, output)
		}
	}
	wheels, path := t.TempDir(), os.Getenv("PATH")
	run("-c", repack, wheels)
	identify := func(env string) manifest.Arm {
		t.Setenv("PATH", filepath.Join(env, "bin")+string(os.PathListSeparator)+path)
		return must(must(replay.Load("bandit")).Identify(t.Context()))
	}
	owners, custodians := filepath.Join(t.TempDir(), "env"), filepath.Join(t.TempDir(), "the custodian's tools")
	for _, env := range []string{owners, custodians} {
		run("-m", "venv", "--without-pip", "--system-site-packages", env)
		run("-m", "pip", "--python", env, "install", "--quiet", "--no-index", "--no-deps", "--no-compile", "--ignore-installed", "--find-links", wheels, "bandit")
	}
	if string(must(os.ReadFile(filepath.Join(owners, "bin/bandit")))) == string(must(os.ReadFile(filepath.Join(custodians, "bin/bandit")))) {
		t.Fatal("pip wrote one launcher in both places, so this test shows nothing")
	}
	registered := identify(owners)
	if differences := identify(custodians).Differences(registered); len(differences) > 0 {
		t.Errorf("one build differs from itself: %q", differences)
	}

	write(t, filepath.Join(must(filepath.Glob(filepath.Join(custodians, "lib/python*/site-packages/bandit")))[0], "plugins/extra.py"), "")
	if differences := identify(custodians).Differences(registered); len(differences) != 1 || differences[0] != "it differs in the file bandit" {
		t.Errorf("after a change to its checks: %q", differences)
	}
}
