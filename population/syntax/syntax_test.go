package syntax_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
)

func Example() {
	source := "class Files:\n    def read(self, name):\n        return open(name)\n"
	outline, err := syntax.New().Parse(context.Background(), population.Python, []byte(source))
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, function := range outline.Functions {
		fmt.Println(function.Name)
	}
	// Output: Files.read
}

func TestFunctionsAreNamedAndPlaced(t *testing.T) {
	const py, js, ts, tsx = population.Python, population.JavaScript, population.TypeScript, population.TSX
	for name, tc := range map[string]struct {
		language population.Language
		source   string
		want     []string
	}{
		"nested and decorated": {py, "class A:\n  @x\n  async def f(s):\n    def g(): pass\n    return lambda: 1\n", []string{"A.f 2-5", "A.f.g 4-4"}},
		"conditional":          {py, "if a:\n  def f(): pass\nelse:\n  def f(): pass\n", []string{"f 2-2", "f 4-4"}},
		"Python 2":             {py, "def f(a, (b, c)):\n  print >>e, 0777L\n  try: exec a in b\n  except E, e: raise E, 'x'\n", []string{"f 1-4"}},
		"recent Python":        {py, "def f[T](x: T):\n  match x:\n    case [a]: return f'{a!r}'\n", []string{"f 1-3"}},
		"def in a string":      {py, "s = '''\ndef no(): pass\n'''\n", nil},
		"declarations":         {js, "export function* a() {}\nconst b =\n  async () => 1\nlet c = 1, d = function e() {}\n", []string{"a 1-1", "b 2-3", "d 4-4"}},
		"class":                {js, "class A {\n  get x() {}\n  #y = () => {}\n  static 'z'() {}\n}\n", []string{"A.x 2-2", "A.#y 3-3", "A.z 4-4"}},
		"prototype":            {js, "Z.prototype.a = function () {}\nZ.prototype = {\n  b() {},\n  c: () => 1,\n}\n", []string{"Z.a 1-1", "Z.b 3-3", "Z.c 4-4"}},
		"exports":              {js, "module.exports = function () {}\nmodule.exports = function run() {}\nexport default () => 1\n", []string{"module.exports 1-1", "run 2-2", "default 3-3"}},
		"callback in function": {js, "function f() {\n  const r = xs.map(x => {\n    g(function done() {})\n  })\n}\n", []string{"f 1-5", "f.done 3-3"}},
		"callback at the top":  {js, "app.get('/f', (q, r) => {\n})\nconst V = memo(function () {\n})\nconst n = xs.map(x => x)\n", []string{"<app.get /f> 1-2", "V 3-4"}},
		"called on the spot":   {js, "(function () {\n  function a() {}\n}).call(this);\n!function n() {\n}();\n(async () => {\n})()\n", []string{"a 2-2"}},
		"UMD":                  {js, "(function (root, f) {\n  f()\n}(this, function () {\n  function a() {}\n}))\n", []string{"a 4-4"}},
		"AMD":                  {js, "define(['x'], function (x) {\n  function a() {}\n})\n", []string{"a 2-2"}},
		"JSX":                  {js, "function V() {\n  return <a onClick={() => go()}>it's</a>\n}\n", []string{"V 1-3"}},
		"Flow":                 {js, "type P = { a: string }\nfunction f(p: P): void {\n}\n", []string{"f 2-3"}},
		"TypeScript": {
			ts, "namespace N {\nabstract class C {\n  f(a: 1): void\n  @Get()\n  f(a) { return <T>a }\n  g = (() => 1) as G\n}\n}\n",
			[]string{"N.C.f 4-5", "N.C.g 6-6"},
		},
		"TSX": {tsx, "export const V = <T,>(p: T) => {\n  return <b>{p}</b>\n}\n", []string{"V 1-3"}},
	} {
		t.Run(name, func(t *testing.T) {
			outline, err := syntax.New().Parse(t.Context(), tc.language, []byte(tc.source))
			if err != nil || (len(outline.Errors) > 0) != (name == "Python 2") {
				t.Fatalf("error %v, faults at %v", err, outline.Errors)
			}
			line := func(offset int) int { return 1 + strings.Count(tc.source[:offset], "\n") }
			var got []string
			for _, f := range outline.Functions {
				got = append(got, fmt.Sprintf("%s %d-%d", f.Name, line(f.Span.Start), line(f.Span.End-1)))
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestCommentsAreToldFromCode(t *testing.T) {
	for _, tc := range []struct {
		language population.Language
		source   string
		want     []string
	}{
		{population.Python, "'doc'\ndef f():\n  'inner'\n  g(['#no',  # yes\n  ])\nf'{run()}'\n", []string{"'doc'", "'inner'", "# yes"}},
		{population.JavaScript, "f('//no', /\\/*no/, [1 /* a */]) // b\n", []string{"/* a */", "// b"}},
	} {
		outline, err := syntax.New().Parse(t.Context(), tc.language, []byte(tc.source))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, span := range outline.Comments {
			got = append(got, tc.source[span.Start:span.End])
		}
		if diff := cmp.Diff(tc.want, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestSyntaxThatPythonDroppedIsMarked(t *testing.T) {
	for source, dropped := range map[string]bool{
		"print 'a'": true, "exec code in scope": true, "try: f()\nexcept (A, B), e: pass": true, "raise E, 'why'": true,
		"asyncio.async(f())": true, "chmod(p, 0755)": true,
		"print('a', file=f)": false, "print(a) if b else c": false, "exec(code)": false, "try: f()\nexcept (A, B) as e: pass": false,
		"raise E('why') from e": false, "async def f():\n  async with a: pass": false, "chmod(p, 0o755, 00, 1.07, 0x07)": false,
	} {
		outline, err := syntax.New().Parse(t.Context(), population.Python, []byte(source+"\n"))
		if err != nil || (len(outline.Errors) > 0) != dropped {
			t.Errorf("%q: error %v, faults at %v", source, err, outline.Errors)
		}
	}
}

func TestEveryDialectHasAGrammarThatReadsItsCanary(t *testing.T) {
	for _, language := range lang.All() {
		for _, dialect := range language.Dialects {
			outline, err := syntax.New().Parse(t.Context(), population.Language(dialect.Grammar), []byte(language.Canary.Text))
			if err != nil || len(outline.Errors) > 0 || len(outline.Functions) == 0 {
				t.Errorf("%s: error %v, outline %+v", dialect.Grammar, err, outline)
			}
		}
	}
}

func TestAnUnknownLanguageIsRefused(t *testing.T) {
	if _, err := syntax.New().Parse(t.Context(), "cobol", nil); err == nil {
		t.Error("no error")
	}
}

func FuzzSpansLieInTheSource(f *testing.F) {
	for _, seed := range []string{"", "'x'", "def f(:\n  '''", "x = {a(){", "(function(){}).call", "export default", "@d\nclass{@e m(){}}", "f(\n()=>{\n})",
		"package", "package p\nfunc (", "package p\nvar = func() {", "package p\nvar (\na = T{b: func("} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		for _, entry := range lang.All() {
			language := population.Language(entry.Dialects[len(entry.Dialects)-1].Grammar)
			outline, err := syntax.New().Parse(t.Context(), language, []byte(source))
			if err != nil {
				t.Fatal(err)
			}
			for _, function := range outline.Functions {
				if span := function.Span; span.Start < 0 || span.Start > span.End || span.End > len(source) {
					t.Errorf("%s: %+v lies outside %d bytes", language, function, len(source))
				}
			}
		}
	})
}

func TestValidSourceThatAGrammarRejectsIsRead(t *testing.T) {
	for language, sources := range map[population.Language][]string{
		population.Python: {
			"class A:\n    def f(s):\n        q = (a +  # why\n    b.\nc)\n        return ')'\n",
			"def f():\n    return t'{a}' + rt'b'\n",
			"def f[T = int, *Ts = *tuple[int]](a):\n    pass\n",
			"def f():\n    try: a()\n    except* E: pass\n    with (a as b, c as d): x[*e] = f'{a['b']}'\n",
			"def f():\n    x = [a,\n# c\n  b]\n    if (a and\n  b): y = {1:\n 2}\n",
			"lazy import a\ndef f():\n    return [*a for a in b]\n",
		},
		"java": {
			"sealed interface A permits B {\n  default int f(Object o) {\n    var s = \"\"\"\n      a\"\"\";\n    return switch (o) { case B(int x, var y) when x > 0 -> 1; case null, default -> { yield 2; } };\n  }\n}\n",
			"import module java.base;\nvoid main() { IO.println(1); }\n",
			"class A {\n  A(int n) { check(n); super(n); }\n}\n",
			"class A {\n  void f(Object o) { if (o instanceof p.B(var _, _) || o instanceof final C c) {} try (var _ = g()) {} }\n}\n",
			"class A {\n  void f(String @N ... a) { switch (o) { case B _, C _ -> g(); case final D d -> h(); } }\n}\n",
			"class A {\n  void f() { Enumeration enum = g(); int record = 1, yield = 2; record.go(); p.@N B b; }\n}\n",
		},
		population.TypeScript: {
			"async function f() {\n  for (await using a of b) {}\n  using c: D = e()\n}\n",
			"import a from 'a' with { type: 'json' }\nexport * from 'b' with { type: 'json' }\nexport type * as c from 'c'\nimport defer * as d from 'd'\nfunction f() {}\n",
			"interface A<in out T, out U> {}\nfunction f<const T>(a: T) { return a satisfies B }\n",
			"class A {\n  static accessor a = 1\n  static {}\n  override f() { return #a in this }\n}\n",
			"import type A = require('a')\ntype B<T> = T extends [infer U extends string] ? U : never\nfunction f() { return g<string> }\n",
		},
		population.JavaScript: {
			"async function f() {\n  await using a = b()\n  for (using c of d) {}\n}\n",
			"import a from 'a' assert { type: 'json' }\nclass A {\n  accessor a = /[[a]--b]/v\n  f() { a ??= 1_0n }\n}\n",
		},
	} {
		for _, source := range sources {
			outline, err := syntax.New().Parse(t.Context(), language, []byte(source))
			if err != nil || len(outline.Errors) > 0 || len(outline.Functions) != 1 {
				t.Errorf("%q: error %v, faults at %v, functions %v", source, err, outline.Errors, outline.Functions)
			}
		}
	}
}

// endsAfter is a context that is found cancelled once it has been asked often enough.
type endsAfter struct {
	context.Context
	left int
}

func (c *endsAfter) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestOutliningStopsPartWayWhenCancelled(t *testing.T) {
	source := []byte(strings.Repeat("x = 1\n", 1000))
	if _, err := syntax.New().Parse(&endsAfter{context.Background(), 100}, population.Python, source); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
