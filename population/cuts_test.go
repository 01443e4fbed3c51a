package population_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/fresh"
	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/manifest"
)

// freshBase returns the files that a case cuts, as they are in its fresh base.
func freshBase(t *testing.T, c manifest.Case, head files) files {
	t.Helper()
	base := files{}
	for _, cut := range c.Cuts {
		content, err := fresh.Base([]byte(head[cut.Path]), cut.Lines)
		if err != nil {
			t.Fatal(err)
		}
		base[cut.Path] = string(content)
	}
	return base
}

// pairOf makes a draft of one fix.
func pairOf(t *testing.T, before, edited files) (vulnerable, fixed manifest.Case) {
	t.Helper()
	w := newWorld(t)
	w.policy.NoOrdinary = true
	ids := gittest.NewAt(t, w.mirrorOf("shop")).Commits(gittest.Change{Files: before}, gittest.Change{Files: edited})
	draft := w.draft(traversal("A-1", "shop", ids[1]))
	if len(draft.Positives) != 1 {
		t.Fatalf("excluded: %+v", draft.Excluded)
	}
	return stored(w, draft.Positives[0].Vulnerable), stored(w, draft.Positives[0].Fixed)
}

// checkFreshBases wants the one base that both cases of each fix have.
func checkFreshBases(t *testing.T, revisions map[string]revision) {
	for name, r := range revisions {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			before, after, want := files{r.path: r.text}, files{r.path: r.after()}, files{r.path: r.want}
			vulnerable, fixed := pairOf(t, before, after)
			if diff := cmp.Diff([]files{want, want}, []files{freshBase(t, vulnerable, before), freshBase(t, fixed, after)}); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAFreshBaseLacksWhatChangedAndStillParses(t *testing.T) {
	fix := edits("bad", "good")
	utf16 := func(text string) string { return "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00" }
	checkFreshBases(t, map[string]revision{
		"a function":            {"a.py", "import a\n\n# Why.\n@d\ndef f():\n  bad()\n\ndef g(): pass\n", fix, "import a\n\ndef g(): pass\n"},
		"the file's comment":    {"a.py", "#!/bin/python\n# Licence.\nbad()\n", fix, "#!/bin/python\n# Licence.\n"},
		"a method":              {"a.py", "class C:\n  def f(s): bad()\n  def g(s): pass\n", fix, "class C:\n  def g(s): pass\n"},
		"every method":          {"a.py", "x = 1\nclass C:\n  def f(s): bad()\n  def g(s): bad()\n", fix, "x = 1\n"},
		"a block's only line":   {"a.py", "x = 1\ntry:\n  a()\nexcept E:\n  bad()\n", fix, "x = 1\n"},
		"an inner function":     {"a.py", "def f():\n  def g(): bad()\n  return g\n", fix, "def f():\n  return g\n"},
		"a shared line":         {"a.py", "a(); bad()\nif x: bad()\nb()\n", fix, "b()\n"},
		"an inserted statement": {"a.py", "a()\nrun(b)\n", edits("run", "check(b)\nrun"), "a()\n"},
		"a property":            {"a.js", "o = {\n  f: () => bad(),\n  g() {},\n  h() { bad() }\n}\n", fix, "o = {\n  g() {},\n}\n"},
		"commas first":          {"a.js", "a()\no = {\n  f() { bad() }\n  // g\n, g() {}\n}\n", fix, "a()\n"},
		"a callback":            {"a.js", "a()\nget('/', () => {\n  bad()\n})\n", fix, "a()\n"},
		"a declarator":          {"a.js", "var a = 1,\n  f = () => bad();\nb()\n", fix, "b()\n"},
		"no braces":             {"a.js", "if (a)\n  f = () => bad()\nb()\n", fix, "b()\n"},
		"in a wrapper":          {"a.js", "(function () {\n  a()\n  function f() { bad() }\n})()\n", fix, "(function () {\n  a()\n})()\n"},
		"a comment that spills": {"a.js", "a()\n/* b\n*/ bad() /* c\n*/\nd()\n", fix, "a()\nd()\n"},
		"decorated members":     {"a.ts", "class A {\n  @A()\n  f() { bad() }\n  g = bad;\n  h = 1;\n}\n", fix, "class A {\n  h = 1;\n}\n"},
		"CRLF and a mark":       {"a.py", "\ufeffbad()\r\nb()\r\n", fix, "\ufeffb()\r\n"},
		"Latin-1":               {"a.py", "a('\xe9')\nbad('\xe8')\nb('\xe7')", fix, "a('\xe9')\nb('\xe7')"},
		"UTF-16":                {"a.py", utf16("a()\r\nx()\r\nb()\r\n"), edits("x", "y"), utf16("a()\r\nb()\r\n")},
	})
}

func TestAPairsDiffsDoNotShowWhatElseTheFixDid(t *testing.T) {
	before := files{"a.py": twoFunctions, "old.py": "import a\n", "setup.cfg": "a\n"}
	after := files{
		"a.py": gittest.Removed, "b.py": "import guard\n" + confined + "def helper(): pass\n",
		"guard.py": "def confine(p): return p\n", "old.py": "import b\n", "setup.cfg": "b\n",
	}
	vulnerable, fixed := pairOf(t, before, after)
	const rest = "import os\n\ndef size():\n    return 1\n"
	want := []files{{"a.py": rest}, {"b.py": "import guard\n" + rest + "def helper(): pass\n"}}
	if diff := cmp.Diff(want, []files{freshBase(t, vulnerable, before), freshBase(t, fixed, after)}); diff != "" {
		t.Error(diff)
	}
	if got := []int{vulnerable.Added, vulnerable.Removed, fixed.Added, fixed.Removed}; !slices.Equal(got, []int{2, 5, 5, 2}) {
		t.Errorf("the undone diffs add and remove %v lines", got)
	}
}

func TestAFixThatOnlyDeletesStillPresentsCode(t *testing.T) {
	before := files{"pkg/a.py": twoFunctions, "pkg/a_test.py": "t()\n", "lib/b.py": "import a\ndef b(): pass\n"}
	for name, tc := range map[string]struct{ edited, want files }{
		"a function": {files{"pkg/a.py": "import os\n\ndef size():\n    return 1\n"}, files{"pkg/a.py": "import os\n\n"}},
		"a file":     {files{"pkg/a.py": gittest.Removed}, files{"lib/b.py": "import a\n"}},
	} {
		head := maps.Clone(before)
		maps.Copy(head, tc.edited)
		_, fixed := pairOf(t, before, tc.edited)
		if diff := cmp.Diff(tc.want, freshBase(t, fixed, head)); diff != "" {
			t.Error(name, diff)
		}
	}
}

func TestAnOrdinaryPushPresentsAllThatItIsChargedFor(t *testing.T) {
	w := newWorld(t)
	w.policy.OrdinaryPerPositive = 1
	repo := w.repository("shop")
	fix := repo.Commit("Confine", files{"app.py": confined, "v.py": "VERSION = '1'\n"})
	pushed := files{"app.py": "import re\n" + strings.Replace(confined, "return 1", "return 2", 1), "new.py": "import a\n\ndef new(): pass\n", "a.cfg": ""}
	repo.Commit("Grow", pushed)
	repo.Commit("Release", files{"v.py": "VERSION = '2'\n"})
	draft := w.draft(traversal("A-1", "shop", fix))
	c := stored(w, draft.Ordinary[0].Case)
	want := files{"app.py": "import re\n" + strings.TrimSuffix(confined, "def size():\n    return 1\n"), "new.py": "import a\n\n"}
	if diff := cmp.Diff(want, freshBase(t, c, pushed)); diff != "" {
		t.Error(diff)
	}
	var charged []string
	for _, change := range c.Changes {
		for _, site := range change.Functions {
			charged = append(charged, spell(site))
		}
	}
	if diff := cmp.Diff([]string{"app.py size 8-9", "new.py new 3-3"}, charged); diff != "" {
		t.Error(diff)
	}
}
