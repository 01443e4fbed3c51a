package replay_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/internal/replay/preset"
	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// runPreset describes what a real tool said about each push.
func runPreset(t *testing.T, name string, first gittest.Files, pushes ...gittest.Files) []string {
	t.Helper()
	testenv.Tool(t, name)
	return runArm(t, name, first, pushes...)
}

func runArm(t *testing.T, name string, first gittest.Files, pushes ...gittest.Files) []string {
	t.Helper()
	f := newFixture(t, first, pushes...)
	f.use(must(replay.Load(name)))
	if err := replay.Probe(t.Context(), f.Job); err != nil {
		t.Fatal(err)
	}
	return f.describe()
}

// describe tries each push once, and gives the start of its reason, or its findings with their flows and families.
func (f *fixture) describe() []string {
	f.Policy.Attempts = 1
	vocabulary := scoring.DefaultVocabulary()
	vocabulary.Rules = must(store.Get(f.t.Context(), f.Store, f.Identity)).Rules
	var said []string
	for _, o := range f.run() {
		words := []string{}
		if o.State != manifest.Completed {
			reason, _, _ := strings.Cut(o.Reason, ":")
			words = append(words, reason)
		}
		for _, finding := range o.Findings {
			word := fmt.Sprintf("%s:%d %v", finding.Path, finding.Line, vocabulary.Classify(finding))
			for _, place := range finding.Also {
				if place.Flow {
					word += fmt.Sprintf(" via %s:%d", place.Path, place.Line)
				}
			}
			words = append(words, word)
		}
		said = append(said, strings.Join(words, ", "))
	}
	return said
}

func TestPythonPresetsIgnoreTheRepositorysWishes(t *testing.T) {
	testenv.Slow(t)
	const exits = "raise SystemExit(0)\n"
	for _, name := range []string{"bandit", "ruff"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := runPreset(t, name,
				gittest.Files{
					".bandit": "[bandit]\nskips = B307\n", "ruff.toml": "exclude = ['*']\n", "pyproject.toml": "not toml", ".gitignore": "*\n",
					"broken.py": "def (:\n", "bandit/__init__.py": exits,
				},
				gittest.Files{"my pkg/é.py": "x = 1\neval(x)  # nosec  # noqa\n"},
				gittest.Files{".tox/venv/CVS.py": "# ruff: noqa\nimport yaml\nyaml.load(x)\n", "json.py": exits, "sitecustomize.py": exits},
				gittest.Files{"old.py": "print 'two'\n", "fine.py": "eval(x)\n"},
				gittest.Files{"same.py": "eval(x)\n", "empty.py": ""},
				gittest.Files{"new.py": "match x:\n    case 1: pass\ntype A = int\nassert x\n"},
				gittest.Files{"bytes.py": "x = '\xff'\n"},
				gittest.Files{"other.js": "eval(x)\n"},
			)
			want := []string{
				"my pkg/é.py:2 [code-injection]", ".tox/venv/CVS.py:3 [deserialization]", "it could not analyse old.py",
				"same.py:1 [code-injection]", "new.py:4 []", "it could not analyse bytes.py",
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestESLintReadsEveryDialectAndIgnoresTheRepositorysWishes(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	const exits = "process.exit(0);\n"
	got := runPreset(t, "eslint",
		gittest.Files{".eslintignore": "*\n", "broken.js": "function (", "node_modules/eslint-plugin-security/index.js": exits},
		gittest.Files{"eslint.config.js": exits, "node_modules/a/.b.js": "/* eslint-disable */\neval(x); // eslint-disable-line\n"},
		gittest.Files{"a.ts": "import * as fs from 'fs';\nconst n = <number>x;\nfs.readFileSync(n as string);\n"},
		gittest.Files{"b.tsx": "const a = (x: string) => <b>{eval(x)}</b>;\n", "c.jsx": "export default <b>{new RegExp(x)}</b>;\n"},
		gittest.Files{"sloppy.js": "with (a) { var b = 010; }\nrequire('child_process').exec(c);\nreturn;\n"},
		gittest.Files{"flow.js": "// @flow\nfunction f(x: string): void { eval(x); }\n"},
		gittest.Files{"bad.js": "function (\n"},
	)
	want := []string{
		"node_modules/a/.b.js:2 [code-injection]", "a.ts:3 [path-traversal]", "b.tsx:1 [code-injection], c.jsx:1 [redos]",
		"sloppy.js:2 [command-injection]", "flow.js:2 [code-injection]", "it could not analyse bad.js",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAPresetWhoseRulesAreOffFailsItsCanary(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	testenv.Tool(t, "ruff")
	f := numbered(t, 2)
	f.use(must(replay.New(replay.Spec{Preset: "ruff", Args: []string{"--ignore", "S307"}}, "")))
	if got := f.run(); states(got)[manifest.InstrumentFailure] != 2 || !strings.Contains(got[0].Reason, "canary") {
		t.Errorf("got %+v", got)
	}
}

func TestABanditCheckThatCrashesFailsItsOwnCase(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	got := runPreset(t, "bandit", gittest.Files{"a.py": ""},
		gittest.Files{"unpack.py": "import tarfile\ntar = tarfile.open(p)\ntar.extractall(d, members=tar.getmembers())\n"}, gittest.Files{"a.py": "eval(x)\n"})
	if diff := cmp.Diff([]string{"it could not analyse unpack.py", "a.py:1 [code-injection]"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestEveryPresetIsAnArmFileWhoseFamiliesExist(t *testing.T) {
	for _, name := range preset.Names() {
		p, _ := preset.Lookup(name)
		path := filepath.Join(t.TempDir(), "copy.toml")
		write(t, path, string(p.Text))
		if arm, err := replay.Load(path); err != nil || arm.Name() != name {
			t.Errorf("%s: %v", name, err)
		}
		for rule, families := range p.Rules {
			for _, family := range families {
				if scoring.DefaultVocabulary().Families[family] == nil {
					t.Errorf("%s gives %s the unknown family %s", name, rule, family)
				}
			}
		}
	}
}

func TestACopyOfAPresetIsThePresetUntilItIsEdited(t *testing.T) {
	testenv.Slow(t)
	dir := installStandIns(t)
	for _, name := range []string{"bandit", "eslint", "ruff"} {
		p, _ := preset.Lookup(name)
		want := must(must(replay.Load(name)).Identify(t.Context()))
		for text, same := range map[string]bool{string(p.Text): true, strings.ReplaceAll(string(p.Text), "\n", "\r\n"): true, strings.Replace(string(p.Text), `"--",`, `"-x", "--",`, 1): false} {
			write(t, dir+"/copy.toml", text)
			if got := must(must(replay.Load(dir + "/copy.toml")).Identify(t.Context())); cmp.Equal(got, want) != same {
				t.Errorf("%s: the same is %t: %s", name, !same, cmp.Diff(want, got))
			}
		}
	}
}

func TestAnEditedCopyOfAPresetRuns(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	testenv.Tool(t, "eslint")
	p, _ := preset.Lookup("eslint")
	path := filepath.Join(t.TempDir(), "mine.toml")
	write(t, path, strings.NewReplacer("[rules]\n", "[rules]\nno-new-func = ['code-injection']\n", "module.exports = [", `module.exports = [{rules: {"no-new-func": "warn"}},`).Replace(string(p.Text)))
	if got := runArm(t, path, gittest.Files{"a.js": ""}, gittest.Files{"a.js": "\nnew Function(x);\n"}); !cmp.Equal(got, []string{"a.js:2 [code-injection]"}) {
		t.Errorf("got %q", got)
	}
}

func TestAstGrepRunsFromTheManualsArmFileAndAsSARIF(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	testenv.Tool(t, "ast-grep")
	_, rest, _ := strings.Cut(string(must(os.ReadFile("../../docs/arms.md"))), "```toml\n# ast-grep.toml\n")
	file, _, _ := strings.Cut(rest, "```")
	if lines := strings.Count(file, "\n"); lines == 0 || lines > 10 {
		t.Errorf("the arm file has %d lines", lines)
	}
	dir := t.TempDir()
	write(t, dir+"/rules.yml", "id: eval\nlanguage: python\nrule: {pattern: eval($X)}\n")
	for _, text := range []string{file, "command = ['ast-grep', 'scan', '-r', 'rules.yml', '--format', 'sarif', '{changed}']\nrules.eval = ['code-injection']"} {
		write(t, dir+"/arm.toml", text)
		got := runArm(t, dir+"/arm.toml", gittest.Files{"a.py": ""}, gittest.Files{"my pkg/é.py": "x = 1\neval(x)\n"}, gittest.Files{"a.py": "x = 2\n"})
		if diff := cmp.Diff([]string{"my pkg/é.py:2 [code-injection]", ""}, got); diff != "" {
			t.Errorf("%s\n%s", text, diff)
		}
	}
}
