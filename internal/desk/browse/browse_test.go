package browse_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/desk/browse"
	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
)

// open commits the files to a mirror that is kept under the repository's former name, and then applies the edits.
func open(t *testing.T, files, edits gittest.Files) *browse.Snapshot {
	const id = "synthetic.invalid/demo/renamed"
	library := browse.Library{
		Mirrors: population.Mirrors{Dir: t.TempDir()}, Parser: syntax.New(),
		Repositories: []manifest.Repository{{ID: id, FormerNames: []manifest.RepositoryID{"synthetic.invalid/demo/own"}}},
	}
	repo := gittest.NewAt(t, filepath.Join(library.Mirrors.Dir, "demo", "own.git"))
	tree := manifest.Tree{Commit: manifest.GitID(repo.Commit("Start", files))}
	for path, content := range edits {
		edit := manifest.Edit{Path: []byte(path)}
		if content != "" {
			edit.Mode, edit.Blob = uint32(git.ModeFile), manifest.GitID(repo.GitInput(content, "hash-object", "-w", "--stdin"))
		}
		tree.Edits = append(tree.Edits, edit)
	}
	snapshot, err := library.Open(t.Context(), id, tree)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { snapshot.Close() })
	return snapshot
}

func search(t *testing.T, s *browse.Snapshot, q browse.Query) (browse.Found, []string) {
	t.Helper()
	found, err := s.Search(t.Context(), q)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, file := range found.Files {
		for _, hit := range file.Hits {
			lines = append(lines, fmt.Sprintf("%s:%d %s: %s[%s]%s", file.Path, hit.Line, hit.Function, hit.Before, hit.Match, hit.After))
		}
	}
	return found, lines
}

func TestSearchFindsLiteralTextAndWholeWords(t *testing.T) {
	s := open(t, gittest.Files{
		"README.md":     "Run it (a.*).\n",
		"tests/test.py": "run()\n",
		"zoo.py":        "\uFEFFdef main():\r\n    rerun(run)\r\n    run_all()\r\n",
		"wide.js":       "\xff\xfer\x00u\x00n\x00\n\x00",
	}, nil)
	for query, want := range map[browse.Query][]string{
		{Text: "run", Word: true}: {"wide.js:1 : [run]", "zoo.py:2 main: rerun([run])", "tests/test.py:1 : [run]()"},
		{Text: "run"}:             {"wide.js:1 : [run]", "zoo.py:2 main: re[run](run)", "zoo.py:3 main: [run]_all()", "tests/test.py:1 : [run]()", "README.md:1 : [Run] it (a.*)."},
		{Text: "Run"}:             {"README.md:1 : [Run] it (a.*)."},
		{Text: "(a.*"}:            {"README.md:1 : Run it [(a.*])."},
	} {
		if _, got := search(t, s, query); !cmp.Equal(want, got) {
			t.Errorf("%+v: %s", query, cmp.Diff(want, got))
		}
	}
}

func TestAMentionInACommentIsToldFromOneInCode(t *testing.T) {
	s := open(t, gittest.Files{"a.js": "/*\n * Call run.\n */\nrun() // run\n"}, nil)
	found, _ := search(t, s, browse.Query{Text: "run", Word: true})
	if hits := found.Files[0].Hits; len(hits) != 2 || !hits[0].Comment || hits[1].Comment {
		t.Errorf("got %+v", hits)
	}
}

func TestSearchSaysWhatItLeftOut(t *testing.T) {
	s := open(t, gittest.Files{
		"huge.txt": strings.Repeat("needle\n", 1<<20), "many.txt": strings.Repeat("needle\n", browse.PageSize+1),
		"needle.png": "\x89needle\x00", "vendor": gittest.Submodule(git.ID(strings.Repeat("a", 40))),
	}, nil)
	found, lines := search(t, s, browse.Query{Text: "needle"})
	if len(lines) != browse.PageSize || found.TotalLines != browse.PageSize+1 ||
		!cmp.Equal(found.Unread, []string{"vendor", "huge.txt"}) || !cmp.Equal(found.Paths, []string{"needle.png"}) {
		t.Errorf("got %d of %d lines and the paths %q, without reading %q", len(lines), found.TotalLines, found.Paths, found.Unread)
	}
	if _, rest := search(t, s, browse.Query{Text: "needle", Skip: browse.PageSize}); !cmp.Equal(rest, []string{"many.txt:201 : [needle]"}) {
		t.Errorf("the second page has %q", rest)
	}
	for _, path := range []string{"huge.txt", "needle.png", "vendor", "absent", "", "../HEAD"} {
		if _, err := s.Text(t.Context(), path); !errors.As(err, new(browse.Unreadable)) {
			t.Errorf("%q gave %v", path, err)
		}
	}
}

func TestASnapshotHasTheEditsOfItsTree(t *testing.T) {
	s := open(t, gittest.Files{"a/gone.py": "old\n", "a/kept.py": "old\n", "b.py": "old\n"}, gittest.Files{"a/gone.py": "", "a/c/new.py": "new\n", "b.py": "new\n"})
	listed, err := s.List(t.Context(), "a/")
	if err != nil || !cmp.Equal(listed, []string{"a/c/", "a/kept.py"}) {
		t.Errorf("a/ holds %q, %v", listed, err)
	}
	if _, old := search(t, s, browse.Query{Text: "old"}); !cmp.Equal(old, []string{"a/kept.py:1 : [old]"}) {
		t.Errorf("the old text is in %q", old)
	}
	if text, err := s.Text(t.Context(), "b.py"); text != "new\n" {
		t.Errorf("b.py holds %q, %v", text, err)
	}
}

func TestAFunctionGoesByTheWordsThatItsCallersWrite(t *testing.T) {
	for _, c := range []struct{ function, file, want string }{
		{"Outer.Visitor.visit", "a.py", "visit Visitor"},
		{"Client.__init__", "a.py", "Client"},
		{"Parser.prototype.feed", "a.js", "feed Parser"},
		{"module.exports", "lib/notify.js", "notify"},
		{"", "lib/queue/index.js", "queue"},
		{"", "shop/__init__.py", "shop"},
	} {
		if got := strings.Join(browse.Function{Name: c.function}.Words(c.file), " "); got != c.want {
			t.Errorf("%q in %s goes by %q, want %q", c.function, c.file, got, c.want)
		}
	}
}
