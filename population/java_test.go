package population_test

import (
	"strings"
	"testing"

	"github.com/assaybench/assay/internal/testing/gittest"
)

const javaSource = `package p;

import java.io.File;

public class A<T> extends B {
  static final String VERSION = "1.4";
  int limit = 1;
  Runnable task = () -> a();
  Comparator<T> order = new Comparator<>() {
    public int compare(T x, T y) { return b(); }
  };
  static { c(); }
  { d(); }

  /** Reads. */
  @Override
  <U> void read(String name) {
    names.forEach(n -> e(n, "x y"));
    new Thread() {
      public void run() { g(); }
    }.start();
  }

  void read(File file) { h(); }

  record R(int n) {
    R { i(); }
  }

  enum E {
    ONE { void f() { j(); } },
    TWO;
    E() { k(); }
  }

  interface I {
    default void m() { l(); }
  }
}
`

func TestJavaSites(t *testing.T) {
	in := func(want string, pairs ...string) revision { return revision{"A.java", javaSource, pairs, want} }
	checkSites(t, map[string]revision{
		"a field":                    in("<module> 7-7", "limit = 1", "limit = 2"),
		"a field's lambda":           in("A.task 8-8", "a()", "z()"),
		"a field's anonymous class":  in("A.order.compare 10-10", "b()", "z()"),
		"initializers":               in("A.<static> 12-12, A.<instance> 13-13", "c()", "z()", " d()", " z()"),
		"a lambda":                   in("A.read 16-22", "e(n,", "z(n,"),
		"a method's anonymous class": in("A.read.run 20-20", "g()", "z()"),
		"an overload":                in("A.read 24-24", "h()", "z()"),
		"an overload, and one more":  in("A.read 24-24", "void read(File file) { h(); }", "void read() { y(); }\n  void read(File file) { h(1); }"),
		"a record":                   in("A.R.R 27-27", "i()", "z()"),
		"an enum":                    in("A.E.ONE.f 31-31, A.E.E 33-33", "j()", "z()", "k()", "z()"),
		"an enum's constant":         in("<module> 31-31", "ONE {", "ONE(1) {"),
		"an interface":               in("A.I.m 37-37", "l()", "z()"),
		"a field and an import too":  in("A.read 24-24", "File;", "*;", "int limit", "int most;\n  int limit", "h()", "h(most)"),
		"a release":                  in("", "1.4", "1.5"),
		"a formatter":                in("", `n -> e(n, "x y")`, "\n      (n) -> e(n,\"x y\")", "{ h(); }", "\n  {\n    h();\n  }"),
		"a string's spaces":          in("A.read 16-22", "x y", "xy"),
	})
}

func TestJavaFreshBases(t *testing.T) {
	without := func(from, to string, pairs ...string) revision {
		above, _, _ := strings.Cut(javaSource, from)
		_, below, _ := strings.Cut(javaSource, to)
		return revision{"A.java", javaSource, pairs, above + to + below}
	}
	checkFreshBases(t, map[string]revision{
		"a method":            without("  /** Reads", "  void read(File", "e(n,", "z(n,"),
		"an anonymous method": without("      public void run", "    }.start", "g()", "z()"),
		"a field":             without("  int limit", "  Runnable", "limit = 1", "limit = 2"),
		"a constant's method": without("    ONE {", "    TWO;", "j()", "z()"),
		"the last constant":   without("  enum E", "  interface I", "TWO;", "TWO(2);"),
		"a constructor":       without("    E() {", "  }\n\n  interface", "k()", "z()"),
	})
}

func TestAJavaMethodIsFollowedThroughRenames(t *testing.T) {
	renamed := strings.NewReplacer("class A", "class Z", "package p", "package q").Replace(javaSource)
	sites, err := sitesOf(t, files{"p/A.java": javaSource}, files{"p/A.java": gittest.Removed, "q/Z.java": strings.Replace(renamed, "e(n,", "z(n,", 1)})
	if err != nil || len(sites) != 2 || len(sites[1].Fixed) != 1 || spell(sites[1].Fixed[0]) != "q/Z.java Z.read 16-22" {
		t.Errorf("got %+v and error %v, want the class's first line and one method", sites, err)
	}
	checkFollowed(t, files{"A.java": javaSource}, files{"A.java": strings.Replace(javaSource, "void read(String", "void load(String", 1)}, "A.java A.load 16-22")
}

func TestJavaPathClasses(t *testing.T) {
	licence := "/*\n" + strings.Repeat(" * Licence.\n", 15) + " */\n"
	checkPathClasses(t, revision{text: "class A {\n  void f() { a(); }\n}\n", edits: edits("a()", "b()")},
		strings.Fields(`A.java Latest.java JIT.java core/src/main/java/p/A.java spring-test/src/main/java/p/A.java src/main/java/p/BitTest.java
			src/main/java/p/test/A.java src/main/java/p/vendor/A.java src/main/java/p/target/classes/A.java java/org/p/build/A.java src/com/p/docs/A.java`),
		map[string]string{
			"core/src/test/java/p/A.java": "", "src/test/resources/p/src/main/java/A.java": "", "src/integrationTest/java/A.java": "",
			"src/testFixtures/java/A.java": "", "src/it/p/A.java": "", "src/it/p/src/main/java/A.java": "", "test/org/p/A.java": "", "src/p/ATest.java": "", "TestA.java": "", "AppIT.java": "",
			"java/core/src/test/java/p/A.java": "", "io/src/test/java/p/A.java": "", "java/test/org/p/A.java": "", "java/core/target/A.java": "",
			"integration-tests/src/main/java/A.java": "", "core/target/generated-sources/p/A.java": "", "core/target/A.java": "", "build/gen/A.java": "",
			"Marked.java": licence + "@javax.annotation.Generated(\"x\")\n", "Parser.java": licence + "/* Generated By:JavaCC: Do not edit this line. */\n",
		})
}
