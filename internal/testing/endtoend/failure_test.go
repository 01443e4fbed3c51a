package endtoend_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

const emptySARIF = `{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "quiet"}}, "results": []}]}`

var anyRate = regexp.MustCompile(`\d%|\d in 100|per 100 \d`)

// ratesIn finds an arm's figures in a printed result.
func ratesIn(text string) []string {
	return anyRate.FindAllString(strings.ReplaceAll(strings.Join(strings.Fields(text), " "), "95% intervals", ""), -1)
}

// tryScript returns the arguments that try a shell script, which gets the changed files as "$@".
func tryScript(script string, flags ...string) []string {
	return append(onSmallWorld("try", flags...), "--", "sh", "-c", script, "sh", "{changed}")
}

func TestAMissingToolIsAnInstrumentFailure(t *testing.T) {
	t.Parallel()
	for name, arm := range map[string][]string{"command": {"--", "no-such-detector"}, "preset": {"--arm", "preset.toml"}} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.write("preset.toml", "preset = \"bandit\"\ncommand = [\"no-such-detector\"]\n")
			text := m.run(4, onSmallWorld("try", arm...)...)
			wantWords(t, text.stderr.String(), "instrument failure", "no-such-detector is not on PATH")
			wantEqual(t, "stdout", text.stdout.String(), "")

			d := m.run(4, append([]string{"--json"}, onSmallWorld("try", arm...)...)...).document()
			wantWords(t, d.Error, "instrument failure")
			if len(d.Scopes) > 0 || d.Completed > 0 || d.Failed == 0 {
				t.Errorf("the document reads as a measurement: %+v", d)
			}
		})
	}
}

func TestABrokenToolIsAnInstrumentFailureAndNeverZero(t *testing.T) {
	t.Parallel()
	const read = `cat "$@" >/dev/null; `
	for _, fault := range []struct{ name, script, reason string }{
		{"a crash after a clean report", read + `echo '` + emptySARIF + `'; exit 70`, "exited with status 70"},
		{"a kill after a clean report", read + `echo '` + emptySARIF + `'; kill -KILL $$`, "the program"},
		{"empty output", read, "wrote no report"},
		{"SARIF that is cut short", read + `echo '` + emptySARIF[:len(emptySARIF)-3] + `'`, "its report cannot be read"},
		{"JSON that is not SARIF", read + `echo '{"results": []}'`, "its report cannot be read"},
		{"a clean report on unread files", `echo '` + emptySARIF + `'`, "did not read the changed file"},
	} {
		t.Run(fault.name, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			text := m.run(4, tryScript(fault.script, "--attempts", "1")...).stdout.String()
			wantWords(t, text, "IMPAIRED", "0 completed, 24 failed", "instrument-failure:", fault.reason, "recall NOT_MEASURED", "false alarms per 100 NOT_MEASURED")
			if rates := ratesIn(text); rates != nil {
				t.Errorf("it shows the rates %q:\n%s", rates, text)
			}

			d := m.run(4, tryScript(fault.script, "--attempts", "1", "--json")...).document()
			wantEqual(t, "completed, failed and listed", [3]int{d.Completed, d.Failed, len(d.Failures)}, [3]int{0, smallCases, smallCases})
			for _, failure := range d.Failures {
				wantEqual(t, "state", failure.State, manifest.InstrumentFailure)
			}
			scope := d.Scopes[0]
			for _, rate := range []scoring.Rate{scope.Recall, scope.FalseAlarms, scope.Precision, scope.PairCorrectness} {
				if rate.Measured() {
					t.Errorf("%+v reads as measured", rate)
				}
			}
		})
	}
}

func TestAToolThatReadsAndFindsNothingScoresZero(t *testing.T) {
	t.Parallel()
	p := newMachine(t).run(0, tryScript(`cat "$@" >/dev/null; echo '`+emptySARIF+`'`)...)
	wantWords(t, p.stdout.String(), "24 completed, 0 failed", "recall 0.0% (0/4)")
	if ratesIn(p.stdout.String()) == nil {
		t.Error("ratesIn finds no rate in a measured result")
	}
	wantEqual(t, "stderr", testenv.WithoutProgress(p.stderr.String()), "")
}

func TestAFailedProbeShowsWhatTheToolSaid(t *testing.T) {
	t.Parallel()
	p := newMachine(t).run(4, tryScript(`echo "the licence has expired" >&2; exit 2`, "--attempts", "1")...)
	wantWords(t, p.stderr.String(), "warning", "failed its probe", "the licence has expired")
}

func TestAToolThatFailsOnlyItsProbeIsStillMeasured(t *testing.T) {
	t.Parallel()
	p := newMachine(t).run(0, tryScript(`cat pyproject.toml "$@" >/dev/null && echo '`+emptySARIF+`'`, "--json")...)
	wantWords(t, p.stderr.String(), "failed its probe")
	wantEqual(t, "completed", p.document().Completed, smallCases)
}

func TestMendingAToolReplacesItsFailures(t *testing.T) {
	t.Parallel()
	m, try := newSteeredMachine(t), onSmallWorld("try", "--arm", "arm.toml", "--attempts", "1", "--json")
	want := newSteeredMachine(t).run(0, try...).document()
	m.steer("broken", "")
	wantEqual(t, "failed", m.run(4, try...).document().Failed, smallCases)
	m.mend()
	wantEqual(t, "result", m.run(0, try...).document().Result, want.Result)
}
