package scoringtest_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/scoring/scoringtest"
)

// A recorder stands in for a test that is meant to fail.
type recorder struct {
	testing.TB
	failures, logs strings.Builder
}

func (r *recorder) Logf(format string, args ...any)   { fmt.Fprintf(&r.logs, format+"\n", args...) }
func (r *recorder) Errorf(format string, args ...any) { fmt.Fprintf(&r.failures, format+"\n", args...) }
func (r *recorder) Fatalf(format string, args ...any) {
	r.Errorf(format, args...)
	runtime.Goexit()
}

func record(t *testing.T, suite scoringtest.Suite, detector scoringtest.Detector, floors ...scoringtest.Floor) *recorder {
	r := &recorder{TB: t}
	done := make(chan struct{})
	go func() {
		defer close(done)
		scoringtest.Run(r, suite, detector, floors...)
	}()
	<-done
	return r
}

// wantFailure checks that the test failed with a message, or passed if want is empty.
func (r *recorder) wantFailure(want string) {
	r.Helper()
	if got := r.failures.String(); (got == "") != (want == "") || !strings.Contains(got, want) {
		r.TB.Errorf("failures = %q, want %q", got, want)
	}
}

func file(source string) scoringtest.Suite {
	return scoringtest.FS(fstest.MapFS{"a.py": {Data: []byte(source)}})
}

var findEval = grep(`\beval\(`, "rules.python.no-eval", 95)

const hit = "eval(a)  # ruleid: no-eval\n"

func TestFloorInTenLines(t *testing.T) {
	scores := scoringtest.Run(t, scoringtest.Dir("testdata/eval"), findEval, scoringtest.MinRecall(0.5))
	got := []scoring.Rate{scores[0].Recall, scores[0].FalseAlarms, scores[0].Precision}
	want := []scoring.Rate{{Count: 1, Of: 2, Rolls: 1}, {Count: 0, Of: 1, Rolls: 1}, {Count: 1, Of: 1, Rolls: 1}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("recall, false alarms and precision (-want +got):\n%s", diff)
	}
}

func TestLabels(t *testing.T) {
	tests := []struct{ name, source, failure string }{
		{"above the line", "# want: code-injection\neval(a)\n", ""},
		{"after the code", hit, ""},
		{"past blank lines and other labels", "# want: code-injection\n\n#ruleid:no-eval\neval(a)", ""},
		{"several names", "// ruleid: no-eval, other\neval(a)\n", "other: missed a.py:2"},
		{"block comments", "/* ruleid: no-eval */\neval(a)\n<!-- ruleid: no-eval-->\neval(b)\n{/* ok: no-eval */}\nc\n", ""},
		{"OCaml's comments", hit + "(* ruleid: no-eval *)\nexec(a)\n(* ok: no-eval *)\nb\n", "missed a.py:3"},
		{"CRLF and a byte order mark", "\ufeff# ruleid: no-eval\r\neval(a)\r\n", ""},
		{"UTF-16", "\xff\xfe" + strings.Join(strings.Split(hit, ""), "\x00") + "\x00", ""},
		{"a miss", hit + "# ruleid: no-eval\nexec(a)\n", "no-eval: missed a.py:3"},
		{"a flagged ok", hit + "# ok: no-eval\neval('1')\n", "no-eval: spurious a.py:3"},
		{"a finding with no label", hit + "eval(b)\n", "no-eval: spurious a.py:2"},
		{"another family", "# want: xss\neval(a)\n", "xss: missed a.py:2"},
		{"a rule named like a family", "# ruleid: code-injection\neval(a)\n", "missed a.py:2"},
		{"known faults", hit + "# todoruleid: no-eval\nexec(a)\n# todook: no-eval\neval('1')\n", ""},
		{"other engines' labels", hit + "# deepruleid: no-eval\nexec(a)\n# ruleid: deepok: no-eval\neval(b)\n", ""},
		{"a firm label beside a known fault", "# ruleid: no-eval\n# deepok: no-eval\nexec(a)\n", "missed a.py:3"},
		{"ordinary comments", hit + "# todo: no-eval\n# wait: forever\n# type: ignore\n# fn: no-eval\n# ok then\nx = '# ok: y'\ny = 'a # ok: b c'\n", ""},

		{"a misspelt keyword", hit + "# rulid: other\nx\n", `a.py:2: "rulid" is not a label; did you mean "ruleid:"?`},
		{"swapped letters", hit + "# awnt: xss\nx\n", `did you mean "want:"?`},
		{"remarks that start with ok", hit + "# ok: the caller checked it\nx  # ok: trusted\ny  # ok: read-only, see above\n", ""},
		{"prose after an ok name", hit + "# ok: no-eval since it is constant\nx\n", "a.py:2: this looks like a label"},
		{"an ok name in words", hit + "# ok: sql injection\nx\n", "a.py:2: this looks like a label"},
		{"upper case", hit + "# OK: no-eval\nx\n", `did you mean "ok:"?`},
		{"a split keyword", hit + "# rule id: no-eval\nx\n", `did you mean "ruleid:"?`},
		{"no colon", hit + "# ruleid no-eval\nx\n", `did you mean "ruleid:"?`},
		{"no name", hit + "# ruleid:\nx\n", "a.py:2: this looks like a label"},
		{"prose after the name", hit + "# want: xss because of x\nx\n", "a.py:2: this looks like a label"},
		{"a comment of an unknown kind", hit + ";; ruleid: no-eval\nx\n", "a.py:2: this looks like a label"},
		{"no space before the comment", hit + "exec(a)# ruleid: no-eval\n", "a.py:2: this looks like a label"},
		{"a misspelt family", "# want: code-injetcion\neval(a)\n", `"code-injetcion" is not a family`},
		{"a misspelt rule", hit + "# ok: no-evil\nx\n", `a.py:3: "no-evil" is not a family, and no "ruleid:" label names it`},
		{"a contradiction", "# ok: no-eval\n" + hit, "a.py:2: this line has two labels"},
		{"a label with no code", hit + "# ruleid: no-eval\n\n", "a.py:2: no code follows"},
		{"no labels", "eval(a)\n", "reports nothing would pass"},
		{"nothing that must be found", "# ok: xss\nx\n# todowant: xss\ny\n", "reports nothing would pass"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) { record(t, file(test.source), findEval).wantFailure(test.failure) })
	}
}

func TestSemgrepLayout(t *testing.T) {
	tests := []struct{ name, path, source, failure string }{
		{"the copy after a fix", "eval.fixed.py", "# ruleid: no-eval\nliteral_eval(a)\n", ""},
		{"a copy of nothing", "other.fixed.py", "# ruleid: no-eval\nliteral_eval(a)\n", "missed other.fixed.py:2"},
		{"another rule's fixture", "shell.py", "eval(a)\n", ""},
		{"another rule's fixture in YAML", "shell.test.yaml", "run: eval(a)\n", ""},
		{"the rule's second fixture", "eval.js", "eval(a)\n", "spurious eval.js:1"},
		{"a fixture of no rule", "clean.py", "eval(a)\n", "spurious clean.py:1"},
		{"a fixture beside YAML that holds no rules", "settings.py", "eval(a)\n", "spurious settings.py:1"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			record(t, scoringtest.FS(fstest.MapFS{
				"eval.yaml":     {Data: []byte("rules:\n- id: no-eval\n  pattern: eval(...)\n")},
				"eval.py":       {Data: []byte("# ruleid: no-eval\neval(a)\n")},
				"shell.yml":     {Data: []byte("# Shell rules.\nrules:\n- id: no-shell\n")},
				"settings.yaml": {Data: []byte("debug: true\n")},
				test.path:       {Data: []byte(test.source)},
			}), findEval).wantFailure(test.failure)
		})
	}
}

func TestDetectorCannotReadTheLabels(t *testing.T) {
	var seen []byte
	spy := func(_ context.Context, dir string) (_ []scoring.Finding, err error) {
		seen, err = os.ReadFile(filepath.Join(dir, "a.py"))
		return nil, err
	}
	record(t, file("# a remark\r\n    # want: xss\r\none\r\ntwo  # noqa  # ok: xss\r\n"), spy).wantFailure("missed a.py:3")
	if diff := cmp.Diff("# a remark\r\n\r\none\r\ntwo  # noqa\r\n", string(seen)); diff != "" {
		t.Errorf("the detector's copy (-want +got):\n%s", diff)
	}
}

func TestFailureShowsADiff(t *testing.T) {
	r := record(t, file(hit+"exec(a)  # ruleid: no-eval\neval(b)\n"), findEval)
	got := strings.Join(strings.Fields(r.failures.String()), " ")
	for _, want := range []string{"missed a.py:2; spurious a.py:3", `- "a.py:2",`, `+ "a.py:3",`} {
		if !strings.Contains(got, want) {
			t.Errorf("the failure lacks %q:\n%s", want, got)
		}
	}
}

func TestFloors(t *testing.T) {
	nineOfTen := strings.Repeat(hit, 9)
	miss, spurious := "exec(a)  # ruleid: no-eval\n", "eval(b)\n"
	tests := []struct {
		name, source string
		floor        scoringtest.Floor
		failure      string
	}{
		{"recall at the floor", nineOfTen + miss, scoringtest.MinRecall(0.9), ""},
		{"recall under it", nineOfTen + miss, scoringtest.MinRecall(0.91), "recall is 9/10, under the floor of 0.91 (missed a.py:10)"},
		{"precision at the floor", nineOfTen + spurious, scoringtest.MinPrecision(0.9), ""},
		{"precision under it", nineOfTen + spurious, scoringtest.MinPrecision(0.91), "precision is 9/10"},
		{"a floor on recall allows nothing spurious", nineOfTen + spurious, scoringtest.MinRecall(0), "spurious a.py:10"},
		{"a floor on precision allows no miss", nineOfTen + miss, scoringtest.MinPrecision(0), "missed a.py:10"},
		{"known faults count", hit + "exec(a)  # todoruleid: no-eval\n", scoringtest.MinRecall(0.6), "from known faults alone"},
		{"a percentage", hit, scoringtest.MinRecall(90), "give a fraction"},
		{"not a number", hit, scoringtest.MinRecall(math.NaN()), "give a fraction"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) { record(t, file(test.source), findEval, test.floor).wantFailure(test.failure) })
	}
}

func TestMendedFaultIsLogged(t *testing.T) {
	r := record(t, file(hit+"eval(b)  # todoruleid: no-eval\n"), findEval)
	r.wantFailure("")
	if !strings.Contains(r.logs.String(), "the todo can go: a.py:2") {
		t.Errorf("log = %q", r.logs.String())
	}
}

func TestVocabularyMapsRules(t *testing.T) {
	suite, noCWEs := file("eval(a)  # want: scripting\n"), grep("eval", "S307")
	record(t, suite, noCWEs).wantFailure("not a family")
	record(t, suite.With(scoring.Vocabulary{
		Families: map[scoring.Family][]scoring.CWE{"scripting": nil},
		Rules:    map[string][]scoring.Family{"S307": {"scripting"}},
	}), noCWEs).wantFailure("")
	stray := scoring.Vocabulary{Rules: map[string][]scoring.Family{"S608": {"sql-injection"}}}
	record(t, scoringtest.Starter(scoring.Python).With(stray), noCWEs).wantFailure(`unknown family "sql-injection"`)
}

func TestWhatWasNotMeasuredFails(t *testing.T) {
	reporting := func(path string, err error) scoringtest.Detector {
		return func(_ context.Context, dir string) ([]scoring.Finding, error) {
			return []scoring.Finding{{Rule: "no-eval", Path: strings.ReplaceAll(path, "DIR", dir), Line: 1}}, err
		}
	}
	tests := []struct {
		name     string
		suite    scoringtest.Suite
		detector scoringtest.Detector
		failure  string
	}{
		{"an absolute path is understood", file(hit), reporting("DIR/a.py", nil), ""},
		{"an error beside right answers", file(hit), reporting("./a.py", errors.New("out of memory")), "out of memory"},
		{"a path that is no fixture", file(hit), reporting("b.py", nil), `"b.py", which is not a fixture`},
		{"no detector", file(hit), nil, "nil"},
		{"an empty directory", scoringtest.Dir(t.TempDir()), findEval, "in 0 files"},
		{"a missing directory", scoringtest.Dir("testdata/absent"), findEval, "testdata/absent"},
		{"the zero suite", scoringtest.Suite{}, findEval, "in 0 files"},
		{"an unknown area", scoringtest.Starter(scoring.Python, "races"), findEval, `no area "races"`},
		{"an unknown ecosystem", scoringtest.Starter("cobol"), findEval, `no ecosystem "cobol"`},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			record(t, test.suite, test.detector, scoringtest.MinRecall(0.1)).wantFailure(test.failure)
		})
	}
}

func TestCommand(t *testing.T) {
	sh := testenv.Tool(t, "sh")
	const found = `{"ruleId":"no-eval","message":{"text":"eval"},"locations":[{"physicalLocation":{"artifactLocation":{"uri":"a.py"},"region":{"startLine":1}}}]}`
	log := func(succeeded bool, results string) string {
		return fmt.Sprintf(`echo '{"version":"2.1.0","runs":[{"tool":{"driver":{"name":"t"}},"invocations":[{"executionSuccessful":%t}],"results":[%s]}]}'`, succeeded, results)
	}
	tests := []struct{ name, script, failure string }{
		{"runs among the fixtures", "test -f a.py && " + log(true, found), ""},
		{"status 1 with findings", log(true, found) + "; exit 1", ""},
		{"status 1 with none", log(true, "") + "; exit 1", "exit status 1"},
		{"status 2", log(true, found) + "; echo bad flag >&2; exit 2", "bad flag"},
		{"no output", "true", "the output of"},
		{"a failed invocation", log(false, found), "left work undone"},
		{"a result with no place", log(true, found+`,{"ruleId":"no-eval"}`), "malformed or name no fixture"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			record(t, file(hit), scoringtest.Command(sh, "-c", test.script)).wantFailure(test.failure)
		})
	}
}

func TestRuff(t *testing.T) {
	ruff := scoringtest.Command(testenv.Tool(t, "ruff"), "check", "--isolated", "--no-cache", "--select=S307", "--output-format=sarif", ".")
	rules := scoring.Vocabulary{Rules: map[string][]scoring.Family{"S307": {"code-injection"}}}
	scoringtest.Run(t, scoringtest.Dir("testdata/eval").With(rules), ruff)
	record(t, file("eval(a)  # ruleid: S307\ndef (:\n"), ruff).wantFailure("left work undone")
}

func TestAdviceUsesTheFilesOwnComment(t *testing.T) {
	for name, test := range map[string][2]string{
		"a.js":   {"/* want: xss here */\nx\n", `"// want: NAME, NAME"`},
		"a.py":   {";; ruleid: x\nx\n", `"# ruleid: NAME, NAME"`},
		"a.c":    {"// ok: xss here\nx\n", `"// ok: NAME, NAME"`},
		"a.html": {"<!-- want: xss here -->\nx\n", `"<!-- want: NAME, NAME -->"`},
	} {
		record(t, scoringtest.FS(fstest.MapFS{name: {Data: []byte(test[0])}}), findEval).wantFailure(test[1])
	}
}

func TestOnlyLabelledLinesAreJudgedOnRequest(t *testing.T) {
	suite := file(hit + "eval(b)\n")
	record(t, suite, findEval, scoringtest.MinRecall(1)).wantFailure("spurious a.py:2")
	r := record(t, suite.LabelledOnly(), findEval)
	if r.wantFailure(""); !strings.Contains(r.logs.String(), "not judged: 1") {
		t.Errorf("the line passed over is not mentioned in:\n%s", &r.logs)
	}
	record(t, file(hit+"eval(b)  # ok: no-eval\n").LabelledOnly(), findEval).wantFailure("spurious a.py:2")
	record(t, file(hit+"exec(b)  # ruleid: no-eval\n").LabelledOnly(), findEval).wantFailure("missed a.py:2")
}

func TestEveryLocationAnswersALabelButNoStepOfAFlow(t *testing.T) {
	detector := func(_ context.Context, dir string) ([]scoring.Finding, error) {
		also := []scoring.Location{{Path: filepath.Join(dir, "a.py"), Line: 2}, {Path: "a.py", Line: 3, Flow: true}}
		return []scoring.Finding{{Path: "a.py", Line: 1, CWEs: []scoring.CWE{79, 116}, Also: also}}, nil
	}
	record(t, file("a  # want: xss\nb  # want: xss\nc\n"), detector).wantFailure("")
}

func TestAFindingOfEveryFamilyAnswersNoLabel(t *testing.T) {
	detector := func(context.Context, string) ([]scoring.Finding, error) {
		return []scoring.Finding{{Path: "a.py", Line: 1, CWEs: []scoring.CWE{22, 79, 89, 918}}}, nil
	}
	r := record(t, file("a  # want: xss\n").With(scoring.Vocabulary{}), detector)
	if r.wantFailure("missed a.py:1"); !strings.Contains(r.logs.String(), "many unrelated families") {
		t.Errorf("no word of why in:\n%s", &r.logs)
	}
}
