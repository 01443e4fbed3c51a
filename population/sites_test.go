package population_test

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
	"github.com/assaybench/assay/scoring"
)

type files = gittest.Files

const twoFunctions = "import os\n\ndef read(name):\n    path = join(name)\n    return open(path)\n\ndef size():\n    return 1\n"

var confined = strings.Replace(twoFunctions, "open(path)", "open(confine(path))", 1)

func sitesOf(t *testing.T, before, after files) ([]manifest.ProposedSite, error) {
	t.Helper()
	repo := gittest.New(t)
	ids := repo.Commits(gittest.Change{Files: before}, gittest.Change{Files: after})
	return population.Sites(t.Context(), syntax.New(), repo.Dir, string(ids[1]))
}

func spell(site scoring.Site) string {
	return fmt.Sprintf("%s %s %d-%d", site.Path, site.Function, site.StartLine, site.EndLine)
}

func TestSitesAreTheChangedFunctionsAsTheyStoodInTheParent(t *testing.T) {
	edit := func(old, replacement string) string { return strings.Replace(twoFunctions, old, replacement, 1) }
	ends := func(text, end string) string { return strings.ReplaceAll(text, "\n", end) }
	utf16 := func(text string) string { return "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00" }
	read := []string{"read 3-5"}
	for name, tc := range map[string]struct {
		path, before, after string
		want                []string
	}{
		"altered line":           {"a.py", twoFunctions, confined, read},
		"lines move in the fix":  {"a.py", twoFunctions, "# one\n# two\n" + confined, read},
		"inserted at the start":  {"a.py", twoFunctions, edit("    path =", "    check(name)\n    path ="), read},
		"inserted at the end":    {"a.py", twoFunctions, edit("(path)\n", "(path)\n    audit()\n"), read},
		"decorator added":        {"a.py", twoFunctions, edit("def read", "@login\ndef read"), read},
		"line removed":           {"a.py", twoFunctions, edit("    path = join(name)\n", ""), read},
		"function removed":       {"a.py", twoFunctions, edit("def size():\n    return 1\n", ""), []string{"size 7-8"}},
		"helper added and used":  {"a.py", twoFunctions, strings.Replace(confined, "def size", "def confine(p):\n    return p\n\ndef size", 1), read},
		"inner function added":   {"a.py", twoFunctions, edit("    path =", "    def join(n): return n\n    path ="), read},
		"only a function added":  {"a.py", twoFunctions, edit("def size", "def new():\n    return 1\n\ndef size"), nil},
		"module code after":      {"a.py", twoFunctions, edit("def size", "LIMIT = 1\ndef size"), []string{"size 7-8"}},
		"comments and blanks":    {"a.py", twoFunctions, edit("    path = join(name)\n", "    '''Doc.'''\n\n    # why\n    path = join(name)  # how\n"), nil},
		"functions reordered":    {"a.py", "def a(): f()\ndef b(): g()\n", "def b(): g()\ndef a(): f()\n", nil},
		"indentation is code":    {"a.py", "def f():\n  if a:\n    b()\n  c()\n", "def f():\n  if a:\n    b()\n    c()\n", []string{"f 1-4"}},
		"comment after the body": {"a.py", "def f():\n  a()\n  # end\n\nx = 1\n", "def f():\n  b()\n  # end\n\nx = 1\n", []string{"f 1-2"}},
		"innermost":              {"a.py", "def f():\n  def g():\n    a()\n  g()\n", "def f():\n  def g():\n    b()\n  g()\n", []string{"f.g 2-3"}},
		"namesakes":              {"a.py", "def f(): a()\ndef f(): b()\n", "def f(): new()\ndef f(): a()\ndef f(): b(1)\n", []string{"f 2-2"}},
		"CRLF":                   {"a.py", ends(twoFunctions, "\r\n"), ends(confined, "\r\n"), read},
		"lone CR":                {"a.py", ends(twoFunctions, "\r"), ends(confined, "\r"), read},
		"line endings converted": {"a.py", ends(twoFunctions, "\r\n"), confined, read},
		"byte order mark":        {"a.py", "\ufeff" + twoFunctions, confined, read},
		"UTF-16":                 {"a.py", utf16(twoFunctions), utf16(confined), read},
		"Latin-1":                {"a.py", "def f():\n  return 'caf\xe9'\n", "def f():\n  return 'caf\xe9s'\n", []string{"f 1-2"}},
		"no final line feed":     {"a.py", "x = 1\ny = 2", "x = 1\ny = 3", []string{"<module> 2-2"}},
		"Python script":          {"bin/run", "#!/usr/bin/env python3.11\ndef f(): a()\n", "#!/usr/bin/env python3.11\ndef f(): b()\n", []string{"f 2-2"}},
		"Node script":            {"run", "#!/usr/bin/env -S node -r x\nf(1)\n", "#!/usr/bin/env -S node -r x\nf(2)\n", []string{"<module> 2-2"}},
		"shell script":           {"run", "#!/bin/sh\na\n", "#!/bin/sh\nb\n", nil},
		"symlink":                {"a.py", gittest.Symlink("b.py"), gittest.Symlink("c.py"), nil},
		"video named .ts":        {"a.ts", "G\x00\xff\x01", "G\x00\xff\x02", nil},
		"mode alone":             {"a.py", twoFunctions, gittest.Executable(twoFunctions), nil},
		"anonymous callback":     {"a.mjs", "function f() {\n  g(() => {\n    a()\n  })\n}\n", "function f() {\n  g(() => {\n    b()\n  })\n}\n", []string{"f 1-5"}},
		"wrapper":                {"a.cjs", "(function () {\n  var r = /a+/\n})()\n", "(function () {\n  var r = /a/\n})()\n", []string{"<module> 2-2"}},
		"middleware added":       {"a.js", "listen()\n", "app.use(function guard() {\n})\nlisten()\n", []string{"<module> 1-1"}},
		"script reindented":      {"a.mts", "function f() {\n  a(1)\n}\n", "function f() {\n\ta(/* n */ 1)\n}\n", nil},
		"type in a comment":      {"a.js", "function f(a, b) {\n}\n", "function f(a /*: A */, b /*: B */) /*: C */ {\n}\n", nil},
		"method added last":      {"a.cts", "const o = {\n  a() { x() }\n}\n", "const o = {\n  a() { y() },\n  b() {}\n}\n", []string{"o.a 2-2"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sites, err := sitesOf(t, files{tc.path: tc.before}, files{tc.path: tc.after})
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, proposed := range sites {
				got = append(got, strings.TrimPrefix(spell(proposed.Site), tc.path+" "))
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestASiteLeavesOutTheFunctionsWithinIt(t *testing.T) {
	const nested = "def outer():\n    def inner():\n        return 1\n    return inner\n"
	sites, err := sitesOf(t, files{"a.py": nested}, files{"a.py": "@cached\n" + nested})
	want := []manifest.ProposedSite{{
		Site:      scoring.Site{Path: "a.py", Function: "outer", StartLine: 1, EndLine: 4, Except: []scoring.Lines{{Start: 2, End: 3}}},
		Ecosystem: scoring.Python,
		Fixed:     []scoring.Site{{Path: "a.py", Function: "outer", StartLine: 1, EndLine: 5, Except: []scoring.Lines{{Start: 3, End: 4}}}},
		Source:    nested, SourceLine: 1,
	}}
	if diff := cmp.Diff(want, sites); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestALineThatAModuleRepeatsIsPlacedByTheFunctionsAroundIt(t *testing.T) {
	const f, g, run = "def f(): pass\n", "def g(): pass\n", "run(x)\n"
	for name, tc := range map[string]struct {
		before, after string
		want          []string
	}{
		"first removed":   {run + f + run + g + run, f + run + g + run, []string{"a.py <module> 1-1"}},
		"second removed":  {run + f + run + g + run, run + f + g + run, []string{"a.py <module> 3-3"}},
		"last removed":    {run + f + run + g + run, run + f + run + g, []string{"a.py <module> 5-5"}},
		"first altered":   {run + f + run + g + run, "run(y)\n" + f + run + g + run, []string{"a.py <module> 1-1"}},
		"one more":        {run + f + run + g + run, run + run + f + run + g + run, []string{"a.py <module> 1-1"}},
		"functions moved": {f + g + run, run + f + g, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sites, err := sitesOf(t, files{"a.py": tc.before}, files{"a.py": tc.after})
			var got []string
			for _, proposed := range sites {
				got = append(got, spell(proposed.Site))
			}
			if diff := cmp.Diff(tc.want, got); err != nil || diff != "" {
				t.Error(err, diff)
			}
		})
	}
}

func TestAFixThatBreaksTheSyntaxIsSaidToHaveDoneSo(t *testing.T) {
	const sound, broken = "def f():\n  a()\n", "def f():\n  try:\n    ok = (\n      a\n      and b\n  except E:\n    ok = 0\n"
	for want, sides := range map[string][2]string{"after the commit": {sound, broken}, "before the commit": {broken, sound}} {
		_, err := sitesOf(t, files{"a.py": sides[0]}, files{"a.py": sides[1]})
		if !errors.Is(err, population.ErrDoubtfulSites) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a doubt that says %q", err, want)
		}
	}
}

func TestABuildsOutputBesideItsSourceHoldsNoSite(t *testing.T) {
	lines := func(format string, n int) (text string) {
		for i := range n {
			text += fmt.Sprintf(format, i)
		}
		return text
	}
	part, inlined, rest := lines("export var pattern%d = /[0-9]*/;\n", 12), lines("  var pattern%d = /[0-9]*/;\n", 12), lines("  register(handler%d, options);\n", 40)
	fixed := func(text string) string { return strings.Replace(text, "*", "{0,9}", 1) }
	for name, tc := range map[string]struct {
		before, after files
		want          []string
	}{
		"a bundle": {
			files{"src/a.js": part, "all.js": inlined + rest}, files{"src/a.js": fixed(part), "all.js": fixed(inlined) + rest}, []string{"src/a.js"},
		},
		"two copies": {files{"a.js": part, "b.js": part}, files{"a.js": fixed(part), "b.js": fixed(part)}, []string{"a.js", "b.js"}},
		"code moved into a larger file": {
			files{"a.js": part, "all.js": rest}, files{"a.js": fixed(part), "all.js": inlined + strings.Replace(rest, "options", "{}", 1)}, []string{"a.js", "all.js"},
		},
		"CoffeeScript": {
			files{"src/a.coffee": "f 1\n", "lib/a.js": "f(1)\n", "bin/a.js": "f(1)\n"},
			files{"src/a.coffee": "f 2\n", "lib/a.js": "f(2)\n", "bin/a.js": "f(2)\n"}, []string{"bin/a.js"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sites, err := sitesOf(t, tc.before, tc.after)
			var got []string
			for _, proposed := range sites {
				got = append(got, proposed.Site.Path)
			}
			if diff := cmp.Diff(tc.want, got); err != nil || diff != "" {
				t.Error(err, diff)
			}
		})
	}
}

func TestSitesAreFollowedIntoTheFix(t *testing.T) {
	rest := "import os\n\ndef size():\n    return 1\n"
	for name, tc := range map[string]struct {
		after files
		want  []string
	}{
		"shifted":          {files{"a.py": "\n\n" + confined}, []string{"a.py read 5-7"}},
		"file renamed":     {files{"a.py": gittest.Removed, "lib/b.py": confined}, []string{"lib/b.py read 3-5"}},
		"function renamed": {files{"a.py": strings.Replace(twoFunctions, "read", "load", 1)}, []string{"a.py load 3-5"}},
		"function moved":   {files{"a.py": rest, "b.py": "def read(name):\n    return safe(name)\n"}, []string{"b.py read 1-2"}},
		"function deleted": {files{"a.py": rest}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sites, err := sitesOf(t, files{"a.py": twoFunctions}, tc.after)
			if err != nil || len(sites) != 1 || spell(sites[0].Site) != "a.py read 3-5" {
				t.Fatalf("sites %+v, error %v", sites, err)
			}
			var got []string
			for _, site := range sites[0].Fixed {
				got = append(got, spell(site))
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestOnlyTheProjectsOwnCodeHoldsSites(t *testing.T) {
	own := strings.Fields(`lib/a.js src/a.ts bin/a.js examples/a.py setup.py lib/history.js news/views.py latest.py contest/a.py
		pkg/testing/tools.py pkg/test/client.py pkg/build/wheel.py pkg/docs/render.py coverage/report.py src/build/a.js src/spec/a.js app/static/js/a.js`)
	other := strings.Fields(`tests/a.py Tests/a.py test/a.js testing/a.py pkg/tests/a.py pkg/suite/test/util.py pkg/suite/test/test_a.py src/test/a.js
		test_a.py pkg/a_test.py conftest.py test.js src/a.test.ts src/a.spec.js src/__tests__/a.js spec/a.js end_to_end_tests/a.py docs/conf.py doc/a.js
		vendor/a.js pkg/_vendor/a.py node_modules/a/a.js third_party/a.py app/static/js/lib/a.js
		dist/a.js build/a.js packages/p/build/a.js a.min.js a.d.ts pkg/a_pb2.py`)
	headers := map[string]string{
		"coffee.js": "// Generated by CoffeeScript 1.7\n", "jison.js": "/* parser generated by jison 0.4 */\n",
		"stub.py": "# -*- coding: utf-8 -*-\n# This file is auto-generated.\n", "tag.ts": "/**\n * @generated\n */\n",
		"packed.js": strings.Repeat("a();", 500) + "\n", "es5.js": "'use strict'\nfunction _classCallCheck(a) {}\n",
		"rolled.js": "/**\n * The code in this file is generated from ./src\n */\n",
		"prose.js":  "/**\n * Random bytes, which are\n * generated using Fortuna.\n */\n",
	}
	before, after, want := files{}, files{}, map[string]bool{"prose.js": true}
	for _, dir := range strings.Fields("pkg pkg/testing pkg/test pkg/build pkg/docs pkg/suite pkg/suite/test coverage testing") {
		before[dir+"/__init__.py"] = ""
	}
	for _, path := range append(other, own...) {
		headers[path] = ""
	}
	for path, header := range headers {
		before[path], after[path] = header+"run(1)\n", header+"run(2)\n"
	}
	for _, path := range own {
		want[path] = true
	}
	sites, err := sitesOf(t, before, after)
	got := map[string]bool{}
	for _, proposed := range sites {
		got[proposed.Site.Path] = true
	}
	if !maps.Equal(want, got) || err != nil {
		t.Error(err, cmp.Diff(want, got))
	}
}

func TestSitesThatMayBeWrongSaySo(t *testing.T) {
	for name, tc := range map[string]struct{ path, before, after string }{
		"name is not UTF-8": {"caf\xe9.py", twoFunctions, confined},
		"does not parse":    {"a.js", "{% if a %}\n<<< one\n{% endif\n", "{% if a %}\n<<< two\n{% endif\n"},
	} {
		if _, err := sitesOf(t, files{tc.path: tc.before}, files{tc.path: tc.after}); !errors.Is(err, population.ErrDoubtfulSites) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
