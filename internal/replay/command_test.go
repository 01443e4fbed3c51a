package replay_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

func onlyOnLinux(t *testing.T) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lets Assay watch reads and measure processes")
	}
}

func notification(path string) string {
	return `"\"invocations\":[{\"executionSuccessful\":true,\"toolExecutionNotifications\":[{\"level\":\"error\",\"message\":{\"text\":\"syntax error\"},$(at ` + path + `)}]}]"`
}

func TestWorkThatWasNotDoneIsNeverClean(t *testing.T) {
	onlyOnLinux(t)
	const failure = manifest.InstrumentFailure
	for _, test := range []struct {
		name, script string
		spec         replay.Spec
		want         manifest.State
		reason       string
	}{
		{name: "clean", script: `readall; report`, want: manifest.Completed},
		{name: "exit 1", script: `readall; report "$(finding app.py m)"; exit 1`, want: manifest.Completed},
		{name: "declared status", script: `readall; report; exit 7`, spec: replay.Spec{ExitCodes: []int{7}}, want: manifest.Completed},
		{name: "report in a file", script: `readall; echo noise; report >"$1"`, spec: replay.Spec{Command: []string{"{output}"}}, want: manifest.Completed},
		{name: "reads only the diff", script: `cat "$1" >/dev/null; report`, spec: replay.Spec{Command: []string{"{diff}"}}, want: manifest.Completed},
		{name: "cannot parse an unchanged file", script: `readall; report "" ` + notification("other.py"), want: manifest.Completed},
		{name: "all stages", script: `readall; report "" '"properties":{"assay/stages":["a","b"]}'`, spec: replay.Spec{Stages: []string{"a", "b"}}, want: manifest.Completed},
		{name: "other status", script: `readall; report; exit 2`, want: failure, reason: "status 2"},
		{name: "crash", script: `readall; report; kill -SEGV $$`, want: failure},
		{name: "no output", script: `readall`, want: failure, reason: "no report"},
		{name: "broken SARIF", script: `readall; report | head -c 40`, want: failure, reason: "cannot be read"},
		{name: "reads nothing", script: `report`, want: failure, reason: "did not read the changed file app.py"},
		{name: "only lists", script: `ls -l . >/dev/null; report "" '"artifacts":[{"location":{"uri":"app.py"}}]'`, want: failure, reason: "did not read"},
		{name: "reads another file", script: `cat other.py >/dev/null; report`, want: failure, reason: "did not read"},
		{name: "cannot parse the changed file", script: `readall; report "" ` + notification("app.py"), want: failure, reason: "could not analyse app.py"},
		{name: "says it failed", script: `readall; report "" '"invocations":[{"executionSuccessful":false}]'`, want: failure, reason: "did not finish"},
		{name: "findings lie nowhere", script: `readall; report "$(finding no/such.py m)"`, want: failure},
		{name: "missing stage", script: `readall; report "" '"properties":{"assay/stages":["a"]}'`, spec: replay.Spec{Stages: []string{"a", "b"}}, want: failure, reason: `stage "b"`},
		{name: "model down", script: `exit 69`, spec: replay.Spec{Model: &replay.ModelSpec{Provider: "p", Version: "1"}}, want: manifest.ModelFailure},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			f := numbered(t, 1)
			f.Policy.Attempts = 1
			f.useScript(test.script, test.spec)
			got := f.run()[0]
			if got.State != test.want || !strings.Contains(got.Reason, test.reason) {
				t.Errorf("got %s (%s), want %s (%s)", got.State, got.Reason, test.want, test.reason)
			}
			if (got.Reads == manifest.ReadsObserved) != (test.want == manifest.Completed) {
				t.Errorf("reads are %q", got.Reads)
			}
		})
	}
}

func TestLimitsAreNamedStates(t *testing.T) {
	testenv.Slow(t)
	onlyOnLinux(t)
	for _, test := range []struct {
		name, script string
		limit        func(*manifest.ReplayPolicy)
		want         manifest.State
		reason       string
	}{
		{"timeout", `sleep 60`, func(p *manifest.ReplayPolicy) { p.TimeoutSeconds = 1 }, manifest.TimedOut, "within 1s"},
		{"stall", `sleep 60`, func(p *manifest.ReplayPolicy) { p.StallSeconds = 1 }, manifest.Stalled, "no work"},
		{"output", `yes`, func(p *manifest.ReplayPolicy) { p.OutputMiB = 1 }, manifest.ResourceExhausted, "1 MiB of output"},
		{
			"memory of a grandchild", `(x=$(head -c 60000000 /dev/zero | tr '\0' x); sleep 60; echo "$x") | cat`,
			func(p *manifest.ReplayPolicy) { p.MemoryMiB = 32 }, manifest.ResourceExhausted, "32 MiB of memory",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			f := numbered(t, 1)
			f.Policy.Attempts = 1
			test.limit(&f.Policy)
			f.useScript(test.script, replay.Spec{})
			if got := f.run()[0]; got.State != test.want || !strings.Contains(got.Reason, test.reason) {
				t.Errorf("got %s (%s), want %s (%s)", got.State, got.Reason, test.want, test.reason)
			}
		})
	}
}

// gone waits for the process whose id is in a file to end.
func gone(t *testing.T, pidFile string) bool {
	t.Helper()
	pid := strings.TrimSpace(string(must(os.ReadFile(pidFile))))
	for range 200 {
		if stat, err := os.ReadFile("/proc/" + pid + "/stat"); err != nil || bytes.Contains(stat, []byte(") Z ")) {
			return true
		}
		time.Sleep(25 * time.Millisecond)
	}
	return false
}

func TestNoChildOutlivesItsRun(t *testing.T) {
	testenv.Slow(t)
	onlyOnLinux(t)
	testenv.Tool(t, "setsid")
	for name, ending := range map[string]string{"timeout": "sleep 60", "exit": "readall; report"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, dir := numbered(t, 1), t.TempDir()
			f.Policy.Attempts, f.Policy.TimeoutSeconds = 1, 2
			f.useScript("sleep 60 & echo $! >"+dir+"/child\nsetsid sleep 60 >/dev/null 2>&1 & echo $! >"+dir+"/daemon\n"+ending, replay.Spec{Sandbox: new(false)})
			f.run()
			for _, name := range []string{"child", "daemon"} {
				if !gone(t, filepath.Join(dir, name)) {
					t.Errorf("the %s still runs", name)
				}
			}
		})
	}
}

func TestADaemonDoesNotLiveToSeeTheNextCase(t *testing.T) {
	onlyOnLinux(t)
	testenv.Tool(t, "setsid")
	testenv.Tool(t, "flock")
	f, dir := numbered(t, 3), t.TempDir()
	f.Policy.Attempts = 1
	// Each run leaves a daemon that holds a lock, and the next needs that lock.
	f.useScript(fmt.Sprintf(`exec 9>%s/lock; flock -w 20 9 || exit 3
setsid sh -c 'sleep 60 & : >"$HOME/up"; wait' >/dev/null 2>&1 &
until [ -e "$HOME/up" ]; do sleep 0.02; done
readall; report`, dir), replay.Spec{Sandbox: new(false)})
	if got := f.run(); states(got)[manifest.Completed] != 3 {
		t.Errorf("got %+v", got)
	}
}

func TestAnAdmissionsCaseRunsOnlyOnceItsStartAndTheEarlierAnswersAreStored(t *testing.T) {
	testenv.Slow(t)
	f := numbered(t, 6)
	f.OneShot = true
	f.Store = must(store.Open(t.Context(), slow{must(store.Dir(f.storeDir))}, store.Options{}))
	f.useScript(fmt.Sprintf(`count() { find %s -name "*$1*" | wc -l; }
readall; report "$(finding app.py "$(($(count start) - $(count answer)))")"`, filepath.Join(f.storeDir, "names")), replay.Spec{Sandbox: new(false)})
	for _, o := range f.run() {
		if len(o.Findings) != 1 || o.Findings[0].Message != "1" {
			t.Errorf("want one start without an answer, got %+v", o)
		}
	}
}

// slow is a back end whose writes take a while, and end in any order.
type slow struct{ store.Backend }

func (s slow) Create(ctx context.Context, key string, data []byte) error {
	time.Sleep(rand.N(100 * time.Millisecond))
	return s.Backend.Create(ctx, key, data)
}

func TestReadsAreReportedWhereTheyCannotBeWatched(t *testing.T) {
	t.Setenv("ASSAY_READS", "reported")
	for script, want := range map[string]manifest.ReadEvidence{
		`report "" '"artifacts":[{"location":{"uri":"app.py"}}]'`: manifest.ReadsReported,
		`readall; report`: "",
	} {
		f := numbered(t, 1)
		f.useScript(script, replay.Spec{})
		if got := f.run()[0]; got.Reads != want || (got.State == manifest.Completed) != (want != "") {
			t.Errorf("%s: got %s with reads %q, want %q", script, got.State, got.Reads, want)
		}
	}
}

func TestAnArmSeesOnlyTheTreeAndWhatItAskedFor(t *testing.T) {
	onlyOnLinux(t)
	f := newFixture(t,
		gittest.Files{"app.py": "old\n", "lib/same.py": "same\n", "link": gittest.Symlink("/etc/passwd"), "run": gittest.Executable("x")},
		gittest.Files{"app.py": "new\n", "-b.py": "added\n"})
	f.useScript(`readall; say() { finding app.py "$1: $(eval "$2" | sort -u | tr '\n' ' ')"; }
report "$(say args "echo $*"),$(say base 'cat $ASSAY_BASE/app.py'),$(say diff 'grep ^[-+] $ASSAY_DIFF'),$(say files 'find . ! -type d'),$(
	say list 'cat $ASSAY_CHANGED'),$(say modes 'find . -type f -printf "%m\n"'),$(say path pwd),$(say times 'find . -printf "%TY\n"')"`,
		replay.Spec{Command: []string{"{changed}"}, Inputs: []replay.Input{replay.BaseTree, replay.Diff, replay.ChangedList}, Settings: map[string]string{"LC_ALL": "C"}})
	var got []string
	for _, finding := range f.run()[0].Findings {
		got = append(got, strings.TrimSpace(finding.Message))
	}
	want := []string{
		"args: ./-b.py ./app.py", "base: old", "diff: +++ b/-b.py +++ b/app.py +added +new --- /dev/null --- a/app.py -old",
		"files: ./-b.py ./app.py ./lib/same.py ./run", "list: -b.py app.py", "modes: 644", "path: head", "times: 2001",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestNothingACommandWroteSurvives(t *testing.T) {
	f := numbered(t, 4)
	f.useScript(`readall
for left in junk ../junk "$HOME/junk"; do [ -e "$left" ] && exit 3; echo x >"$left"; done
[ "$(cat other.py)" = pass ] || exit 4
echo fail >other.py
report`, replay.Spec{})
	if f.run(); len(f.collect().Retried) > 0 || states(f.observations())[manifest.Completed] != 4 {
		t.Errorf("got %+v", f.collect().Retried)
	}
}

func TestOnlyDeclaredVariablesReachTheArmAndNoValueIsStored(t *testing.T) {
	onlyOnLinux(t)
	t.Setenv("TEST_TOKEN", "hunter2/secret")
	t.Setenv("TEST_UNDECLARED", "visible")
	f := numbered(t, 1)
	f.useScript(`readall; echo "token $TEST_TOKEN" >&2; report "$(finding app.py "[$TEST_TOKEN] [$TEST_UNDECLARED] at $(date +%FT%T) in $PWD/app.py")"`,
		replay.Spec{Env: []string{"TEST_TOKEN"}})
	if got, want := f.run()[0].Findings[0].Message, "[$TEST_TOKEN] [] at … in app.py"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	var log strings.Builder
	if err := f.WriteLogs(t.Context(), &log, "arm", nil); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(log.String(), "token $TEST_TOKEN") || strings.Contains(log.String(), "hunter2") {
		t.Errorf("the log is %q", &log)
	}
}

func TestRawOutputExpiresAndObservationsStay(t *testing.T) {
	onlyOnLinux(t)
	f := numbered(t, 1)
	f.Policy.RetentionDays = 2
	f.useScript(`readall; echo chatter >&2; report`, replay.Spec{})
	f.run()
	for _, day := range []int{1, 3} {
		must(f.Store.Expire(t.Context(), time.Now().AddDate(0, 0, day)))
		var log strings.Builder
		if err := f.WriteLogs(t.Context(), &log, "arm", nil); err != nil || strings.Contains(log.String(), "chatter") != (day == 1) {
			t.Errorf("on day %d the log is %q (%v)", day, &log, err)
		}
	}
	if _, err := f.Store.Verify(t.Context(), store.VerifyOptions{}); err != nil || len(f.observations()) != 1 {
		t.Errorf("the store does not verify without its raw output: %v", err)
	}
}

func TestATypedCommandFindsItsOwnFilesAndNotTheRepositorys(t *testing.T) {
	testenv.Slow(t)
	onlyOnLinux(t)
	testenv.Tool(t, "python3")
	f := newFixture(t, gittest.Files{"app.py": "", "tools/detect.py": "raise SystemExit(9)\n", "json/__init__.py": "raise SystemExit(9)\n", ".python-version": "none\n"},
		gittest.Files{"app.py": "x = 1\n"})
	t.Chdir(t.TempDir())
	const report = `open("app.py").read(); print(json.dumps({"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "t"}}, "results": []}]}))`
	write(t, "tools/detect.py", "#!/usr/bin/env python3\nimport json, sys, helper\nopen(sys.argv[1].removeprefix('--rules=')).read()\n"+report)
	write(t, "tools/helper.py", "")
	write(t, "rules.yaml", "")
	for _, argv := range [][]string{
		{"python3", "tools/detect.py", "rules.yaml", "."},
		{"./tools/detect.py", "--rules=rules.yaml"},
		{"python3", "-c", "import json; output = 1; f'{output}'; " + report},
	} {
		f.use(must(replay.FromCommand(argv)))
		if got := f.run()[0]; got.State != manifest.Completed {
			t.Errorf("%q: %s", argv, got.Reason)
		}
	}
}

func TestPackagesInstalledForTheUserAreFoundAndPartOfTheIdentity(t *testing.T) {
	testenv.Slow(t)
	onlyOnLinux(t)
	base := t.TempDir()
	t.Setenv("PYTHONUSERBASE", base)
	site, err := exec.Command(testenv.Tool(t, "python3"), "-m", "site", "--user-site").Output()
	if err != nil {
		t.Skip("this Python has no user site directory")
	}
	packages := strings.TrimSpace(string(site))
	write(t, packages+"/mine.py", `open("app.py").read(); print('{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "t"}}, "results": []}]}')`)
	f := numbered(t, 1)
	f.use(must(replay.FromCommand([]string{"python3", "-m", "mine"})))
	if got := f.run()[0]; got.State != manifest.Completed {
		t.Error(got.Reason)
	}
	write(t, packages+"/mine-2.0.dist-info/METADATA", "")
	if err := replay.Run(t.Context(), f.Job); !errors.Is(err, replay.ErrIdentity) {
		t.Errorf("after an upgrade, got %v", err)
	}
}

func TestProbe(t *testing.T) {
	testenv.Slow(t)
	onlyOnLinux(t)
	fixtureFile := filepath.Join(t.TempDir(), "bad.py")
	write(t, fixtureFile, "eval(x)\n")
	canary := &replay.CanarySpec{Fixture: fixtureFile, Rule: "R", Line: 1}
	for _, test := range []struct {
		name, script string
		canary       *replay.CanarySpec
		want         string
	}{
		{"reads the built-in tree", `readall; report`, nil, ""},
		{"reads only JavaScript", `cat ./*.js >/dev/null || exit 2; report`, nil, ""},
		{"reads nothing", `report`, nil, "did not read the changed file main.py"},
		{"crashes", `echo no licence key >&2; exit 3`, nil, "no licence key"},
		{"finds the known answer", `readall; report "$(finding bad.py m)"`, canary, ""},
		{"misses the known answer", `readall; report`, canary, "canary"},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := numbered(t, 1)
			f.Cases, f.Locate = nil, nil
			f.useScript(test.script, replay.Spec{Canary: test.canary})
			err := replay.Probe(t.Context(), f.Job)
			if test.want == "" && err != nil || test.want != "" && (!errors.Is(err, replay.ErrInstrument) || !strings.Contains(err.Error(), test.want)) {
				t.Errorf("got %v, want %q", err, test.want)
			}
		})
	}
}
