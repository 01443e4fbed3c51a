package population_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/testing/gittest"
)

// A revision is a file, the replacements that a commit makes in it, and the sites that those give.
type revision struct {
	path, text string
	edits      []string
	want       string
}

func (r revision) after() string { return strings.NewReplacer(r.edits...).Replace(r.text) }

func edits(pairs ...string) []string { return pairs }

// checkSites wants each site as "name start-end", with commas between.
func checkSites(t *testing.T, revisions map[string]revision) {
	for name, r := range revisions {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if r.after() == r.text {
				t.Fatal("the edits change nothing")
			}
			sites, err := sitesOf(t, files{r.path: r.text}, files{r.path: r.after()})
			var got []string
			for _, proposed := range sites {
				got = append(got, strings.TrimPrefix(spell(proposed.Site), r.path+" "))
			}
			if got := strings.Join(got, ", "); err != nil || got != r.want {
				t.Errorf("got %q and error %v, want %q", got, err, r.want)
			}
		})
	}
}

const (
	pythonModule = "import os\nA = 1\nT = {\n  'a': 1,\n}\ndef f(): g()\nB = 2\nrun(B)\nif main:\n  start()\n  serve()\nclass C(D):\n  limit = 3\n  def m(s): h()\n"
	scriptModule = "'use strict'\nconst { a } = require('a').b\nimport c from 'c'\napp.use(log)\napp.use(auth)\napp.get('/x', (q) => {\n  send(q)\n})\nfunction f() { g() }\n"
)

func TestOutsideFunctionsASiteIsTheStatementThatChanged(t *testing.T) {
	checkSites(t, map[string]revision{
		"one of several":       {"a.py", pythonModule, edits("A = 1", "A = 0"), "<module> 2-2"},
		"two":                  {"a.py", pythonModule, edits("A = 1", "A = 0", "B = 2", "B = 0"), "<module> 2-2, <module> 7-7"},
		"all its lines":        {"a.py", pythonModule, edits("'a': 1,", "'a': 1,\n  'b': 2,"), "<module> 3-5"},
		"removed":              {"a.py", pythonModule, edits("run(B)\n", ""), "<module> 8-8"},
		"in a block":           {"a.py", pythonModule, edits("serve()", "serve(local)"), "<module> 11-11"},
		"a block's condition":  {"a.py", pythonModule, edits("if main", "if safe"), "<module> 9-9"},
		"moved into a block":   {"a.py", pythonModule, edits("run(B)\nif main:\n", "if main:\n  run(B)\n"), "<module> 8-8"},
		"moved out of a block": {"a.py", pythonModule, edits("  serve()", "serve()"), "<module> 11-11"},
		"in a class":           {"a.py", pythonModule, edits("limit = 3", "limit = 2"), "<module> 13-13"},
		"a class's base":       {"a.py", pythonModule, edits("C(D)", "C(Safe)"), "<module> 12-12"},
		"a guard before":       {"a.py", pythonModule, edits("run(B)", "check(B)\nrun(B)"), "<module> 8-8"},
		"a setting after":      {"a.py", pythonModule, edits("def f", "T.lock()\ndef f"), "<module> 3-5"},
		"a constant for a fix": {"a.py", pythonModule, edits("A = 1", "N = 9\nA = 1", "g()", "g(N)"), "f 6-6"},
		"reordered":            {"a.js", scriptModule, edits("app.use(auth)\n", "", "function f", "app.use(auth)\nfunction f"), "<module> 5-5"},
		"a route's middleware": {"a.js", scriptModule, edits("'/x', ", "'/x', auth, "), "<module> 6-6"},
		"a route's handler":    {"a.js", scriptModule, edits("send(q)", "send(e(q))"), "<app.get /x> 6-8"},
		"a class's heading":    {"a.ts", "class A {\n  a = 1;\n  f() {}\n}\n", edits("A {", "A extends B {"), "<module> 1-1"},
		"a field":              {"a.ts", "class A {\n  @In()\n  a = 1;\n  b = 2;\n}\n", edits("a = 1", "a = 0"), "<module> 2-3"},
	})
}

func TestAHelperAddedInAWrapperDoesNotMakeASiteOfTheWrapper(t *testing.T) {
	const wrapper = "function all() {\n  function f() { a() }\n  return f\n}\n"
	checkSites(t, map[string]revision{
		"used":  {"a.js", wrapper, edits("a() }", "g() }\n  function g() {}"), "all.f 2-2"},
		"alone": {"a.js", wrapper, edits("a() }", "a() }\n  function a() {}"), "all 1-4"},
	})
}

func TestAnImportIsASiteOnlyIfItIsTheWholeFix(t *testing.T) {
	checkSites(t, map[string]revision{
		"swapped":              {"a.py", pythonModule, edits("import os", "import safe as os"), "<module> 1-1"},
		"added alone":          {"a.py", pythonModule, edits("import os", "import os\nimport harden"), "<module> 2-2"},
		"with a function":      {"a.py", pythonModule, edits("import os", "import os, re", "g()", "g(re)"), "f 6-6"},
		"with a statement":     {"a.py", pythonModule, edits("import os\nA = 1", "import re\nA = re.x"), "<module> 2-2"},
		"with an insertion":    {"a.py", pythonModule, edits("import os", "import os, re\nre.purge()"), "<module> 2-2"},
		"with a new function":  {"a.py", pythonModule, edits("import os", "import os, re", "B = 2", "def n(): re.x\nB = 2"), ""},
		"require and strict":   {"a.js", scriptModule, edits("'use strict'\n", "", "{ a }", "{ a, z }", "'c'", "'d'", "g()", "z()"), "f 9-9"},
		"a require that acts":  {"a.js", "require('sh').run('a')\nfunction f() { g() }\n", edits("'a'", "'b'", "g()", "h()"), "<module> 1-1, f 2-2"},
		"a require of a value": {"a.js", "const m = require(name)\nfunction f() { g() }\n", edits("name", "safe(name)", "g()", "h()"), "<module> 1-1, f 2-2"},
	})
	sites, err := sitesOf(t, files{"a.py": twoFunctions, "b.py": "import a\n"}, files{"a.py": confined, "b.py": "import a, c\n"})
	if err != nil || len(sites) != 1 || sites[0].Site.Function != "read" {
		t.Errorf("with an import in another file, got %+v and error %v", sites, err)
	}
}

func TestAVersionIsNoSite(t *testing.T) {
	checkSites(t, map[string]revision{
		"a string":          {"a.py", "__version__ = '1.4'\n", edits("1.4", "1.5.dev0"), ""},
		"a tuple":           {"a.py", "VERSION = (1, 4, 'beta')\n", edits("4, 'beta'", "5, 'final', 0"), ""},
		"a part":            {"a.py", "VERSION_MINOR = 4\nPATCH = 1\n", edits("4", "5", "1", "0"), ""},
		"an argument":       {"setup.py", "setup(\n  name='a',\n  version='0.9',\n  needs=['b>=1.0.1'])\n", edits("0.9", "1.0", "1.0.1", "1.0.2"), ""},
		"newly stated":      {"a.py", "run()\n", edits("run", "__version__ = '1'\nrun"), ""},
		"in a function":     {"a.js", "function v() {\n  return 'v1.2.3-rc.1'\n}\n", edits("3-rc.1", "3"), ""},
		"typed":             {"a.ts", "export const VERSION: string = '2.1';\n", edits("2.1", "2.2"), ""},
		"among others":      {"setup.py", "setup(name='a', version='1.4',\n  author='b')\n", edits("1.4", "1.5"), ""},
		"set in a function": {"a.js", "function v(o) {\n  o.version = '1.4'\n}\n", edits("1.4", "1.5"), ""},
		"a protocol's name": {"a.py", "def f(c):\n  c.version = 'SSLv3'\n", edits("SSLv3", "TLSv1.2"), "f 1-2"},
		"a build's number":  {"a.js", "function f(o) {\n  o.version = 1400\n}\n", edits("1400", "1500"), ""},
		"a network":         {"a.py", "def f(h):\n  return h.startswith('10.1.0.')\n", edits("10.1", "10.0"), "f 1-2"},
		"of a protocol":     {"a.py", "MIN_TLS_VERSION = '1.0'\n", edits("1.0", "1.2"), "<module> 1-1"},
		"an address":        {"a.py", "HOST = '0.0.0.0'\n", edits("0.0.0.0", "127.0.0.1"), "<module> 1-1"},
		"a pattern":         {"a.js", "const VERSION = /(\\d+)+/\n", edits(")+", ")"), "<module> 1-1"},
		"found by running":  {"a.py", "version = eval(text)\n", edits("eval", "str"), "<module> 1-1"},
	})
}

func TestReformattingIsNoChange(t *testing.T) {
	python := func(old, replacement, want string) revision {
		return revision{"a.py", "def f(a):\n  '''Doc.'''\n  if a:\n    g(a,'x y')\n  return a, (b + c) * d\n", edits(old, replacement), want}
	}
	script := func(old, replacement, want string) revision {
		return revision{"a.js", "function f(a) {\n  if (a) g(x => 'it\\'s', /a b/)\n  return a\n}\n", edits(old, replacement), want}
	}
	checkSites(t, map[string]revision{
		"wrapped":            python("g(a,'x y')", "g(\n      a,  # why\n      \"x y\",\n    )", ""),
		"indented":           python("  ", "    ", ""),
		"bracketed":          python("a, (b + c) * d", "(\n    a,\n    ((b + c) * d),\n  )", ""),
		"a string's spaces":  python("x y", "x  y", "f 1-5"),
		"a string unquoted":  python("g(a,", "g('a',", "f 1-5"),
		"precedence":         python("(b + c)", "b + c", "f 1-5"),
		"a tuple of one":     python("if a:", "if (a,):", "f 1-5"),
		"semicolons, quotes": script("x => 'it\\'s', /a b/)\n  return a", "(x) => \"it's\", /a b/);\n  return a;", ""),
		"braces":             script("g(x => 'it\\'s', /a b/)", "{\n    g(x => 'it\\'s', /a b/)\n  }", ""),
		"braces around more": script("g(x => 'it\\'s', /a b/)\n  return a", "{ g(x => 'it\\'s', /a b/)\n  return a }", "f 1-4"),
		"a pattern's spaces": script("/a b/", "/ab/", "f 1-4"),
		"a pattern's groups": script("/a b/", "/(a) b/", "f 1-4"),
		"a return cut short": script("return a", "return\n  a", "f 1-4"),
		"a statement":        {"a.js", "const t = {a: 1, b: 2}\n", edits("{a: 1, b: 2}", "{\n  a: 1,\n  b: 2,\n};"), ""},
	})
}

func TestAStatementIsFollowedIntoTheFix(t *testing.T) {
	for name, r := range map[string]revision{
		"altered":  {edits: edits("B = 2", "new()\nB = 3"), want: "[8-8]"},
		"guarded":  {edits: edits("run(B)", "check(B)\nrun(B)"), want: "[9-9 8-8]"},
		"removed":  {edits: edits("run(B)\n", ""), want: "[]"},
		"enclosed": {edits: edits("run(B)", "if safe:\n  run(B)"), want: "[9-9]"},
	} {
		r.text = pythonModule
		sites, err := sitesOf(t, files{"a.py": r.text}, files{"a.py": r.after()})
		if err != nil || len(sites) != 1 {
			t.Fatalf("%s: sites %+v, error %v", name, sites, err)
		}
		var got []string
		for _, site := range sites[0].Fixed {
			got = append(got, fmt.Sprintf("%d-%d", site.StartLine, site.EndLine))
		}
		if diff := cmp.Diff(r.want, fmt.Sprint(got)); diff != "" {
			t.Error(name, diff)
		}
	}
}

func TestAFixThatLeavesNoCodeHasNoSites(t *testing.T) {
	if sites, err := sitesOf(t, files{"a.py": twoFunctions, "b.txt": ""}, files{"a.py": gittest.Removed}); err != nil || len(sites) > 0 {
		t.Errorf("sites %+v, error %v", sites, err)
	}
}
