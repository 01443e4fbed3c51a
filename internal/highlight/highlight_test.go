package highlight

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func spell(pieces []Piece, class string) (text string) {
	for _, p := range pieces {
		if strings.Contains(p.Class, class) {
			text += p.Text
		}
	}
	return text
}

func TestAPatchKeepsItsLinesAndNumbers(t *testing.T) {
	patch := "--- a/old.py\n+++ b/new.py\n@@ -7,3 +9,3 @@\n if a:\n-    run(name, 1)\n+    run(quoted, 1)\n \n" +
		"@@ -20,1 +22,1 @@\n--- a/forged.py\n+++ b/forged.py\n--- a/logo.png\n+++ /dev/null\n(not shown: the file is binary)\n"
	var got []string
	for _, file := range NewPainter(time.Minute).Patch(patch, nil) {
		got = append(got, file.OldPath+" "+file.Path)
		for _, r := range file.Rows {
			got = append(got, fmt.Sprintf("%s %d %d %q [%s] <%s>", r.Kind, r.Old, r.New, spell(r.Pieces, ""), spell(r.Pieces, "differs"), spell(r.Pieces, "keyword")))
		}
	}
	want := []string{
		"old.py new.py",
		`remark 0 0 "@@ -7,3 +9,3 @@" [] <>`,
		`same 7 9 "if a:" [] <if>`,
		`removed 8 0 "    run(name, 1)" [name] <>`,
		`added 0 10 "    run(quoted, 1)" [quoted] <>`,
		`same 9 11 "" [] <>`,
		`remark 0 0 "@@ -20,1 +22,1 @@" [] <>`,
		`removed 20 0 "-- a/forged.py" [-- a] <>`,
		`added 0 22 "++ b/forged.py" [++ b] <>`,
		"logo.png logo.png",
		`remark 0 0 "(not shown: the file is binary)" [] <>`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestASiteShowsWhereTheFixTouchesIt(t *testing.T) {
	files := NewPainter(time.Minute).Patch("--- a/a.py\n+++ b/a.py\n@@ -1,4 +1,6 @@\n+first\n one\n+guard\n two\n-three\n+3\n four\n--- a/b.py\n+++ b/b.py\n@@ -9,1 +9,0 @@\n-other\n", nil)
	if diff := cmp.Diff(map[int]string{1: BeforeInsertion, 3: Marked}, MarksOf(files, "a.py")); diff != "" {
		t.Error(diff)
	}
}

func TestColouringNeverChangesTheCode(t *testing.T) {
	fragments := []string{`"""`, `"`, "`", "${", "}", "/*", "*/", "/", "#", "\\", "\r", "\x00", "\xff", "\u202e", "é", " ", "def f", "<a>", "1"}
	line := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(fragments), 0, 8), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(line, 0, 5).Draw(t, "lines")
		paint := rapid.SampledFrom([]Painter{NewPainter(time.Minute), {}}).Draw(t, "Painter")
		for extension := range lexerByExtension {
			for i, pieces := range paint.paint("a."+extension, lines) {
				if got := spell(pieces, ""); got != lines[i] {
					t.Fatalf("%s: line %d is %q, and was %q", extension, i, got, lines[i])
				}
			}
		}
	})
}

func TestAPatchThatStartsInsideADocstringColoursItsCodeAsCode(t *testing.T) {
	const head = "def run(name):\n    \"\"\"Run it.\n\n"
	for name, c := range map[string]struct{ ending, file string }{
		"by a guess":             {"    It is if unsafe.", ""},
		"from the file before":   {"    As if so:", head + "    As if so:\n    \"\"\"\n    return old\n"},
		"from the file after":    {"    As if so:", head + "    As if so:\n    \"\"\"\n    return new\n"},
		"despite the wrong file": {"    It is if unsafe.", "pass\n"},
	} {
		patch := "--- a/a.py\n+++ b/a.py\n@@ -4,3 +4,3 @@\n " + c.ending + "\n     \"\"\"\n-    return old\n+    return new\n"
		var keywords []string
		for _, r := range NewPainter(time.Minute).Patch(patch, func(string) string { return c.file })[0].Rows[1:] {
			keywords = append(keywords, spell(r.Pieces, "keyword"))
		}
		if diff := cmp.Diff([]string{"", "", "return", "return"}, keywords); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestAnExcerptKnowsWhatIsOpenAtItsStart(t *testing.T) {
	for _, c := range []struct{ path, text, want string }{
		{"a.js", " * if so\n */\nreturn 1\n", "return"},
		{"a.js", "if (a) glob('**/')\n", "if"},
		{"a.py", "def f():\n    \"\"\"\n    if so\n    \"\"\"\n    return 1\n", "defreturn"},
	} {
		got := ""
		for _, r := range NewPainter(time.Minute).Excerpt(c.path, 10, c.text, nil).Rows {
			got += spell(r.Pieces, "keyword")
		}
		if got != c.want {
			t.Errorf("%q has the keywords %q, want %q", c.text, got, c.want)
		}
	}
}
