package replay_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/internal/replay/format"
	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/manifest"
)

func TestEmptyLinesAreCleanOnlyIfTheChangeWasRead(t *testing.T) {
	testenv.Slow(t)
	onlyOnLinux(t)
	for script, want := range map[string]string{
		"grep -Hn nothing app.py":             "",
		"true":                                "did not read the changed file",
		"readall; echo Traceback >&2; exit 1": "exited with status 1",
		"readall; echo other.py:1: bad; echo 'Traceback (most recent call last):' >&2; exit 1": "crashed",
		"readall; echo 'app.py:1: bad' >&2":                                                    "set stderr = true",
		"readall; echo 'tool.py:1: DeprecationWarning' >&2":                                    "",
		"readall; echo 'elsewhere.py:7: bad'":                                                  `such as "elsewhere.py" at line 7`,
		"readall; echo Your key has been revoked":                                              `is not "path:line: text"`,
	} {
		f := numbered(t, 1)
		f.Policy.Attempts = 1
		if f.useLines(script); (f.run()[0].State == manifest.Completed) != (want == "") || !strings.Contains(f.observations()[0].Reason, want) {
			t.Errorf("%s: got %+v", script, f.observations())
		}
	}
	f := numbered(t, 1)
	if f.useLines("readall", "{output}"); f.run()[0].State == manifest.Completed {
		t.Error("an output file that was never written passed for an empty one")
	}
}

func TestLinesOnStandardErrorAreReadOnRequest(t *testing.T) {
	testenv.Slow(t)
	onlyOnLinux(t)
	f := numbered(t, 1)
	f.useScript("readall; printf 'app.py:1: one'; echo 'app.py:1: two' >&2; exit 1", replay.Spec{Format: replay.Lines, Stderr: true})
	if o := f.run()[0]; o.State != manifest.Completed || len(o.Findings) != 2 {
		t.Errorf("got %+v", o)
	}
	f = numbered(t, 1)
	f.Policy.Attempts = 1
	f.useScript("readall; yes 'app.py:1: again' | head -n 100000 >&2", replay.Spec{Format: replay.Lines, Stderr: true})
	if o := f.run()[0]; o.State != manifest.ResourceExhausted {
		t.Errorf("with more than is kept: got %s, %q", o.State, o.Reason)
	}
}

func TestAFailureThatWouldRepeatIsTriedOnce(t *testing.T) {
	testenv.Slow(t)
	unparsable := `readall; report "" ` + notification("app.py")
	for _, test := range []struct {
		name, script    string
		spec            replay.Spec
		oneShot, rules1 bool
		retried         int
	}{
		{name: "a parse error", script: unparsable},
		{name: "in an admission", script: unparsable, oneShot: true, retried: 1},
		{name: "after a prepare step", script: unparsable, spec: replay.Spec{Prepare: &replay.PrepareSpec{Command: []string{"true"}}}},
		{name: "another format", script: "readall; echo app.py:1: bad"},
		{name: "under rules 1", script: unparsable, oneShot: true, rules1: true, retried: 2},
		{name: "with the network", script: unparsable, spec: replay.Spec{Network: true}, retried: 2},
		{name: "a timeout in one file", script: strings.Replace(unparsable, "syntax error", "timed out", 1), retried: 2},
		{name: "output that broke off", script: "readall; report | head -c 30", retried: 2},
		{name: "a crash", script: "exit 3", retried: 2},
	} {
		f := numbered(t, 1)
		if f.useScript(test.script, test.spec); test.rules1 {
			f.use(f.Arm.UnderRules1())
		}
		f.OneShot = test.oneShot
		if o := f.run()[0]; o.State != manifest.InstrumentFailure || len(f.collect().Retried) != test.retried || !f.collect().Closed {
			t.Errorf("%s: got %+v after %+v", test.name, o, f.collect().Retried)
		}
	}
}

func TestAnAdmissionDoesNotTakeAToolsWordThatAFailureWillRepeat(t *testing.T) {
	testenv.Slow(t)
	t.Setenv("ASSAY_SANDBOX", "off")
	f := numbered(t, 1)
	f.OneShot = true
	f.useScript(`readall; if mkdir "$ONCE"; then report "" `+notification("app.py")+`; else report; fi`,
		replay.Spec{Settings: map[string]string{"ONCE": filepath.Join(t.TempDir(), "once")}})
	if o := f.run()[0]; o.State != manifest.Completed || len(f.collect().Retried) != 1 {
		t.Errorf("got %+v after %+v", o, f.collect().Retried)
	}
}

func TestAFindingElsewhereInABatchDoesNotMakeAFileClean(t *testing.T) {
	testenv.Slow(t)
	onlyOnLinux(t)
	const finds = `grep -Hn eval ./*.py; `
	for name, script := range map[string]string{
		"a crash":      finds + `if grep -q broken ./*.py; then echo "cannot go on" >&2; exit 1; fi`,
		"a stray line": finds + `if grep -q broken ./*.py; then echo "cannot parse a file"; fi`,
		"and a count":  `if ` + finds + `then echo "Found some"; fi; if grep -q broken ./*.py; then echo "cannot parse a file"; fi`,
	} {
		for _, canary := range []*replay.CanarySpec{nil, {Files: map[string]string{"c.py": "eval(c)\n"}}} {
			f := newFixture(t, gittest.Files{"app.py": "\n"}, gittest.Files{"app.py": "eval(x)\n"}, gittest.Files{"app.py": "broken\n"}, gittest.Files{"app.py": "pass\n"})
			f.Policy.Attempts = 1
			f.useScript(script, replay.Spec{Format: replay.Lines, FileByFile: true, Canary: canary})
			if got := f.run(); len(got[0].Findings) != 1 || got[1].State != manifest.InstrumentFailure || got[2].State != manifest.Completed {
				t.Errorf("%s, with the canary %v: got %+v", name, canary, got)
			}
		}
	}
}

func TestNoPartOfASecretIsQuotedInAReason(t *testing.T) {
	testenv.Slow(t)
	t.Setenv("TEST_KEY", "sk-dummy-0123456789012345678901234567890123456789")
	t.Setenv("TEST_PROXY", "http://dummytoken:x@proxy.invalid")
	fields := format.Fields{Findings: ".error.list", Path: ".p", Line: ".l"}
	for script, spec := range map[string]replay.Spec{
		`echo "{\"error\": \"bad $TEST_KEY\"}"`:                  {Format: replay.JSON, JSON: &fields},
		`echo "no route to http://dummytoken:***@proxy.invalid"`: {Format: replay.Lines},
	} {
		f := numbered(t, 1)
		f.Policy.Attempts, spec.Env = 1, []string{"TEST_KEY", "TEST_PROXY"}
		f.useScript(script, spec)
		if reason := f.run()[0].Reason; strings.Contains(reason, "dummy") || !strings.Contains(reason, "$TEST_") {
			t.Errorf("%s: got %q", script, reason)
		}
	}
}

func TestOutputInAnotherFormatGetsAdviceAboutFormats(t *testing.T) {
	testenv.Slow(t)
	for _, script := range []string{`readall; echo '{"results": []}'`, "readall; echo main.py:1: bad", "readall"} {
		f := numbered(t, 1)
		f.useScript(script, replay.Spec{})
		if err := replay.Probe(t.Context(), f.Job); !errors.Is(err, replay.ErrProbe) || !strings.Contains(err.Error(), `format = "`) || strings.Contains(err.Error(), "sandbox") {
			t.Errorf("%s: got %v", script, err)
		}
	}
}

func (f *fixture) warnings() string {
	var said []error
	f.Warn = func(err error) { said = append(said, err) }
	if f.run(); len(said) == 0 {
		return ""
	}
	return errors.Join(said...).Error()
}

func TestRunningWithNoSandboxIsSaidUnlessItWasAskedFor(t *testing.T) {
	onlyOnLinux(t)
	dir := t.TempDir()
	write(t, filepath.Join(dir, "bwrap"), "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n")
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	for setting, want := range map[string]bool{"": true, "off": false} {
		t.Setenv("ASSAY_SANDBOX", setting)
		f := numbered(t, 1)
		f.useLines("readall")
		if got := f.warnings(); (strings.Contains(got, "no sandbox") && strings.Contains(got, "uid map: Permission denied")) != want {
			t.Errorf("with ASSAY_SANDBOX=%s: got %q", setting, got)
		}
	}
}

// wantTheCause checks what is said of arms that list no files, where reads cannot be watched.
func wantTheCause(t *testing.T, cause string) (warnings string) {
	f := numbered(t, 1)
	f.useLines("readall")
	if err := replay.Run(t.Context(), f.Job); !errors.Is(err, replay.ErrInstrument) || !strings.Contains(err.Error(), cause) || len(f.observations()) > 0 {
		t.Errorf("lines: got %v", err)
	}
	f.useScript("readall; report", replay.Spec{})
	warnings = f.warnings()
	if reason := f.observations()[0].Reason; !strings.Contains(reason, cause) || strings.Contains(reason, "did not read") {
		t.Errorf("SARIF with no artifacts: got %q", reason)
	}
	return warnings
}

func TestReportedReadsAreNamedAsTheCause(t *testing.T) {
	t.Setenv("ASSAY_READS", "reported")
	wantTheCause(t, "ASSAY_READS")
	testenv.Tool(t, "ruff")
	f := numbered(t, 1)
	if f.use(must(replay.Load("ruff"))); !strings.Contains(replay.Probe(t.Context(), f.Job).Error(), "ASSAY_READS") {
		t.Error("ruff was not refused")
	}
}

// It runs again in a user namespace of its own, where the limit can be lowered for nobody else.
func TestALackOfInotifyInstancesIsNamedAsTheCause(t *testing.T) {
	testenv.Slow(t)
	onlyOnLinux(t)
	if os.Getenv("TEST_NO_INOTIFY") != "" {
		if got := wantTheCause(t, "max_user_instances"); !strings.Contains(got, "max_user_instances") {
			t.Errorf("the warnings are %q", got)
		}
		return
	}
	inside := func(script string) *exec.Cmd {
		return exec.CommandContext(t.Context(), testenv.Tool(t, "unshare"), "--user", "--map-root-user", "sh", "-c",
			"echo 0 >/proc/sys/user/max_inotify_instances && "+script, os.Args[0])
	}
	if output, err := inside("true").CombinedOutput(); err != nil {
		t.Skipf("no namespace with a limit of its own can be made here: %s", output)
	}
	if output, err := inside(`TEST_NO_INOTIFY=1 "$0" -test.v -test.run=^` + t.Name()).CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS") {
		t.Errorf("%v: %s", err, output)
	}
}

func TestANoisyCaseKeepsEveryFindingWithShorterMessages(t *testing.T) {
	for _, test := range []struct {
		findings, said, kept int
		want                 manifest.State
	}{
		{findings: 200, said: 2000, kept: 2000, want: manifest.Completed},
		{findings: 10_000, said: 900, kept: 500 + len("…"), want: manifest.Completed},
		{findings: 90_000, want: manifest.ResourceExhausted},
	} {
		f := numbered(t, 1)
		f.Policy.Attempts = 1
		f.useLines(fmt.Sprintf(`readall; yes "app.py:1:x$(head -c %d /dev/zero | tr '\0' y)" | head -n %d`, max(0, test.said-1), test.findings))
		got := f.run()[0]
		if got.State != test.want {
			t.Fatalf("%+v: got %s (%s)", test, got.State, got.Reason)
		}
		if got.State == manifest.Completed && (len(got.Findings) != test.findings || len(got.Findings[0].Message) != test.kept) {
			t.Errorf("%+v: got %d findings, with messages of %d bytes", test, len(got.Findings), len(got.Findings[0].Message))
		}
	}
}
