package replay_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/internal/replay/preset"
	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/scoring"
)

const shellRule = `- {id: shell, languages: [python], severity: ERROR, message: m, metadata: {cwe: ["CWE-78: a shell"], category: security},
   mode: taint, pattern-sources: [{pattern: input()}], pattern-sinks: [{pattern: system(...)}]}
`

// evalRule flags calls of eval. More is further settings, each after a comma.
func evalRule(id, languages, more string) string {
	return "- {id: " + id + ", languages: [" + languages + "], severity: ERROR, message: m, pattern: eval(...), metadata: {cwe: CWE-95}" + more + "}\n"
}

// semgrepWith returns the preset with a directory of rules, and more arguments.
func semgrepWith(t *testing.T, rules map[string]string, args ...string) (*replay.Arm, error) {
	dir := t.TempDir()
	for name, text := range rules {
		write(t, filepath.Join(dir, "rules", name), text)
	}
	return replay.New(replay.Spec{Preset: "semgrep", Args: append([]string{"--config", "rules"}, args...)}, dir)
}

func needSemgrep(t *testing.T) {
	testenv.Slow(t)
	testenv.Tool(t, "semgrep")
	t.Parallel()
}

func TestSemgrepReadsEveryEcosystemAndFollowsFlows(t *testing.T) {
	needSemgrep(t)
	long := strings.Repeat("x", 200)
	f := newFixture(t, gittest.Files{"README": "\n"},
		gittest.Files{"flow.py": "eval(x)\neval(y)\ndef f():\n    a = input()\n    b = a + '" + long + "'\n    system(\n\n        b)\n    system(input())\n    eval(a)\n"},
		gittest.Files{"my pkg/é.py": "eval(x)  # nosemgrep\n", "empty.py": ""},
		gittest.Files{"broken.py": "def (:\neval(x\n"},
		gittest.Files{"a.min.js": "eval(x)\n", "b.tsx": "const a = (x: string) => <b>{eval(x)}</b>;\n"},
		gittest.Files{"unknown.pyw": "eval(x)\n"},
		gittest.Files{"a.go": "package a\n\nfunc f() { eval(x) }\n"},
		gittest.Files{"A.java": "class A {\n  void f() { eval(x); }\n}\n"},
	)
	f.use(must(semgrepWith(t, map[string]string{
		"python.yaml": "rules:\n" + shellRule + evalRule("eval", "python", ""), "web/script.yml": "rules:\n" + evalRule("eval", "js, ts", ""),
		"typed.yaml": "\ufeffrules:\r\n" + evalRule("go-eval", "go", "") + evalRule("java-eval", "java", ""), "typed.test.yaml": "not: rules",
	})))
	want := []string{
		"flow.py:1 [code-injection], flow.py:2 [code-injection], flow.py:6 [command-injection] via flow.py:4 via flow.py:5, " +
			"flow.py:9 [command-injection] via flow.py:9, flow.py:10 [code-injection]",
		"my pkg/é.py:1 [code-injection]", "it could not analyse broken.py", "a.min.js:1 [code-injection], b.tsx:1 [code-injection]",
		"it could not analyse unknown.pyw", "a.go:3 [code-injection]", "A.java:2 [code-injection]",
	}
	if diff := cmp.Diff(want, f.describe()); diff != "" {
		t.Error(diff)
	}
}

func TestSemgrepRulesThatGoByPathSeeTheTreeAndItsWishesAreIgnored(t *testing.T) {
	needSemgrep(t)
	f := newFixture(t,
		gittest.Files{".semgrepignore": "*\n", ".gitignore": "*\n", ".semgrep.yml": "rules: [", ".semgrep/settings.yml": "{", "semgrep/__init__.py": "raise SystemExit\n"},
		gittest.Files{
			"vendor/node_modules/a.py": "eval(x)  # nosem\n", "scripts/b.py": "eval(x)\n",
			"large.py": "eval(x)\n" + strings.Repeat("# "+strings.Repeat("x ", 500)+"\n", 1100),
		})
	f.Policy.CanaryEvery = 0
	f.use(must(semgrepWith(t, map[string]string{"r.yaml": "rules:\n" + evalRule("eval", "python", ", paths: {exclude: [scripts]}")})))
	if diff := cmp.Diff([]string{"large.py:1 [code-injection], vendor/node_modules/a.py:1 [code-injection]"}, f.describe()); diff != "" {
		t.Error(diff)
	}
}

func TestSemgrepPassesItsProbeWithRulesForOneLanguageAndFailsItWithABrokenRule(t *testing.T) {
	needSemgrep(t)
	f := numbered(t, 1)
	f.use(must(semgrepWith(t, map[string]string{"r.yaml": "rules:\n" + evalRule("eval", "go", "")})))
	if err := replay.Probe(t.Context(), f.Job); err != nil {
		t.Error(err)
	}
	f.use(must(semgrepWith(t, map[string]string{"r.yaml": "rules:\n" + strings.Replace(evalRule("eval", "python", ""), "eval(...)", "'def ('", 1)})))
	if got := f.describe(); !strings.Contains(got[0], "exited with status") && !strings.Contains(got[0], "did not finish") {
		t.Errorf("got %q", got)
	}
}

func TestSemgrepThatGivesUpOnAFileFailsItsCase(t *testing.T) {
	needSemgrep(t)
	f := newFixture(t, gittest.Files{"README": "\n"}, gittest.Files{"many.py": strings.Repeat("eval(x)\n", 10_500)})
	f.use(must(semgrepWith(t, map[string]string{"r.yaml": "rules:\n" + evalRule("eval", "python", "")}, "--timeout=1")))
	if got := f.describe(); got[0] != "it could not analyse many.py" {
		t.Errorf("got %q", got)
	}
}

func TestSemgrepsWarningsAreNeverACleanScan(t *testing.T) {
	const scanned = `"results": [], "paths": {"scanned": ["app.py"]}`
	for report, want := range map[string]string{
		scanned: "",
		scanned + `, "errors": [{"level": "warn", "message": "Too many matches\nat", "path": "app.py"}]`: "it could not analyse app.py: Too many matches",
		scanned + `, "errors": [{"level": "warn", "message": "Internal matching error"}]`:                "did not finish: Internal matching error",
		scanned + `, "time": {"fixpoint_timeouts": [{"location": {"path": "app.py"}}]}`:                  "data-flow analysis of a function timed out",
		`"results": [], "paths": {"scanned": []}`:                                                        "did not scan it",
		`"results": []`: "cannot be read",
	} {
		dir := t.TempDir()
		write(t, filepath.Join(dir, "r.yaml"), "rules:\n"+shellRule)
		write(t, filepath.Join(dir, "tool"), "#!/bin/sh\ncat app.py >&2; echo \"$REPORT\"\n")
		f := numbered(t, 1)
		f.Policy.Attempts = 1
		f.use(must(replay.New(replay.Spec{
			Command: []string{"./tool"}, Args: []string{"-c", "r.yaml"}, Reader: "semgrep",
			Settings: map[string]string{"REPORT": "{" + strings.ReplaceAll(report, `\n`, `\u000a`) + "}"},
		}, dir)))
		if o := f.run()[0]; (o.State == manifest.Completed) != (want == "") || !strings.Contains(o.Reason, want) {
			t.Errorf("%s: got %+v", report, o)
		}
	}
}

func TestSemgrepFindsWhatIsNewSinceItsBaselineCommit(t *testing.T) {
	needSemgrep(t)
	f := newFixture(t, gittest.Files{"app.py": "eval(old)\n"}, gittest.Files{"app.py": "eval(old)\n\neval(new)\n"})
	f.use(must(replay.New(replay.Spec{
		Command: []string{"semgrep", "scan", "--metrics=off", "--disable-version-check", "--config", "{rules}", "--sarif", "--baseline-commit", "origin/HEAD"},
		Git:     true, Texts: map[string]string{"rules.yaml": "rules:\n" + evalRule("eval", "python", "")},
	}, "")))
	if got := f.describe(); got[0] != "app.py:3 [code-injection]" {
		t.Errorf("got %q", got)
	}
}

func TestSemgrepRulesMustBePinned(t *testing.T) {
	good := map[string]string{"r.yaml": "rules:\n" + shellRule}
	for want, attempt := range map[string]struct {
		rules map[string]string
		args  []string
	}{
		`"p/python" names no file`:           {good, []string{"--config", "p/python"}},
		`"auto" names no file`:               {good, []string{"--config=auto"}},
		"rules holds none":                   {rules: map[string]string{"notes.txt": ""}},
		`r.yaml: it has no list of "rules"`:  {rules: map[string]string{"r.yaml": "id: a\n"}},
		"r.yaml: line 2: a rule needs an id": {rules: map[string]string{"r.yaml": "rules:\n- pattern: a\n"}},
		"more than one YAML document":        {rules: map[string]string{"r.yaml": "rules:\n" + shellRule + "---\nrules:\n" + shellRule}},
		"none of its rules is for":           {rules: map[string]string{"r.yaml": "rules:\n" + evalRule("a", "ruby", "")}},
	} {
		if _, err := semgrepWith(t, attempt.rules, attempt.args...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	branch := &replay.RulesetSpec{Repository: "example.invalid/o/rules", Commit: "main"}
	if _, err := replay.New(replay.Spec{Preset: "semgrep", Ruleset: branch}, ""); err == nil || !strings.Contains(err.Error(), "full id") {
		t.Errorf("a branch: got %v", err)
	}
}

// withoutSemgrep is the preset with a program that does nothing, for tests that only look at what it would be given.
func withoutSemgrep(spec replay.Spec, dir string) *replay.Arm {
	spec.Preset, spec.Command = "semgrep", []string{"true"}
	return must(replay.New(spec, dir))
}

func TestOwnSemgrepRulesArePartOfTheIdentity(t *testing.T) {
	dir := t.TempDir()
	identify := func(rules string) manifest.Arm {
		write(t, filepath.Join(dir, "r.yaml"), "rules:\n"+rules)
		return must(withoutSemgrep(replay.Spec{Args: []string{"--config=r.yaml"}}, dir).Identify(t.Context()))
	}
	first, second := identify(shellRule), identify(evalRule("eval", "python", ""))
	if first.Configuration == second.Configuration || strings.Contains(first.Version, "rules of") || !slices.Equal(first.Ecosystems, []scoring.Ecosystem{scoring.Python}) {
		t.Errorf("got %+v and %+v", first, second)
	}
}

// ruleIDs returns the rules that an arm is given for an ecosystem, if its rule set is in the repository at dir.
func ruleIDs(t *testing.T, arm *replay.Arm, dir string, ecosystem scoring.Ecosystem) (ids []string, _ error) {
	files, err := replay.Rulesets(t.Context(), replay.Job{Arm: arm, Locate: func(context.Context, manifest.RepositoryID) (string, error) { return dir, nil }})
	if err != nil {
		return nil, err
	}
	var file struct{ Rules []struct{ ID string } }
	err = json.Unmarshal(files[ecosystem], &file)
	for _, rule := range file.Rules {
		ids = append(ids, rule.ID)
	}
	return ids, err
}

func TestARulesetIsReadAtItsCommitAndOnlyForTheCasesLanguage(t *testing.T) {
	repo := gittest.New(t)
	pinned := repo.Commit("Rules", gittest.Files{
		"rules/a.yaml": "rules:\n" + shellRule + evalRule("style", "python", ""),
		"rules/b.yaml": "rules:\n" + strings.Replace(shellRule, "[python]", "[ruby]", 1), "other/c.yaml": "rules:\n" + shellRule,
		"rules/d.yaml": "rules:\n" + strings.Replace(shellRule, "[python]", "[generic], paths: {include: ['*.html']}", 1),
	})
	later := repo.Commit("Later", gittest.Files{"rules/a.yaml": "rules:\n" + strings.Replace(shellRule, "[python]", "[python], paths: {exclude: [tests]}", 1)})
	f := numbered(t, 1)
	at := func(commit string, ecosystem scoring.Ecosystem) ([]string, error) {
		set := &replay.RulesetSpec{Repository: "example.invalid/o/rules", Commit: manifest.GitID(commit), Paths: []string{"rules/"}, Category: "security"}
		f.use(withoutSemgrep(replay.Spec{Ruleset: set, Ecosystems: []scoring.Ecosystem{ecosystem}}, ""))
		return ruleIDs(t, f.Arm, repo.Dir, ecosystem)
	}
	if ids, err := at(string(pinned), scoring.Python); !slices.Equal(ids, []string{"rules.a.shell"}) {
		t.Errorf("got %q, %v", ids, err)
	}
	identity := f.Identity
	if _, err := at(string(later), scoring.Python); f.Identity == identity || err == nil || !strings.Contains(err.Error(), "file_by_file = false") {
		t.Errorf("a rule that goes by path: got %v", err)
	}
	if _, err := at(string(pinned), scoring.JavaScript); err == nil || !strings.Contains(err.Error(), "none of its rules is for JavaScript") {
		t.Errorf("a language with no rules: got %v", err)
	}
	_, _ = at(strings.Repeat("1", 40), scoring.Python)
	if err := replay.Probe(t.Context(), f.Job); !errors.Is(err, replay.ErrInstrument) || !strings.Contains(err.Error(), "among the mirrors") {
		t.Errorf("a missing commit: got %v", err)
	}
}

func TestSemgrepsTableNamesOnlyItsPublicRules(t *testing.T) {
	testenv.Slow(t)
	mirrors := population.Mirrors{Dir: os.Getenv("ASSAY_MIRRORS")}
	dir, err := mirrors.Locate(t.Context(), manifest.Repository{ID: "github.com/semgrep/semgrep-rules"})
	if err != nil {
		t.Skip("ASSAY_MIRRORS does not hold Semgrep's public rules")
	}
	var ids []string
	for _, ecosystem := range lang.Ecosystems() {
		found := must(ruleIDs(t, must(replay.Load("semgrep")), dir, ecosystem))
		t.Log(ecosystem, len(found))
		ids = append(ids, found...)
	}
	semgrep, _ := preset.Lookup("semgrep")
	for id := range semgrep.Rules {
		if !slices.Contains(ids, id) {
			t.Errorf("there is no rule %s", id)
		}
	}
}
