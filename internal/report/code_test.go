package report_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/assaybench/assay/internal/report"
	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// A forge has one real repository, which stands for all but the one named "gone".
type forge struct {
	dir     string
	commits []manifest.GitID
}

// newForge commits so many versions of the site's file. Line 12 of each ends in a remark.
func newForge(t testing.TB, versions int, remark string) *forge {
	repo := gittest.New(t)
	var changes []gittest.Change
	for version := range versions {
		var file strings.Builder
		for n := 1; n <= 120; n++ {
			fmt.Fprintf(&file, `    value_%d = lookup(request, "key", %d) if ready else None  # version %d`, n, n, version)
			if n == 12 {
				file.WriteString(remark)
			}
			file.WriteString("\r\n")
		}
		changes = append(changes, gittest.Change{Message: "Change", Files: gittest.Files{site.Path: file.String()}})
	}
	f := &forge{dir: repo.Dir}
	for _, id := range repo.Commits(changes...) {
		f.commits = append(f.commits, manifest.GitID(id))
	}
	return f
}

// draw takes the first version for the code before every fix.
func (f *forge) draw(t testing.TB, r report.Report) string {
	r, err := r.WithCode(t.Context(), report.Sources{
		Locate: func(_ context.Context, id manifest.RepositoryID) (string, error) {
			if strings.HasSuffix(string(id), "/gone") {
				return "", errors.New("/home/someone/mirrors lacks it")
			}
			return f.dir, nil
		},
		Case: func(context.Context, store.Ref[manifest.Case]) (manifest.Case, error) {
			return manifest.Case{Head: manifest.Tree{Commit: f.commits[0]}}, nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	return write(t, r, "html")
}

// large is a draft of five detectors in 100 scopes, each with so many fixes. Each language has 500 pushes times scale.
// Together they flag about half of the pushes. With 6 and 6 it is the size of the largest suite.
func large(t testing.TB, fixes, scale int, f *forge) report.Input {
	const familiesEach, commitsEach = 25, 30
	names := slices.Sorted(maps.Keys(families))[:familiesEach]
	commit := func(i int) manifest.GitID {
		if f == nil {
			return manifest.GitID(fmt.Sprintf("%040x", i))
		}
		return f.commits[i%commitsEach]
	}
	var p manifest.Population
	for _, e := range []scoring.Ecosystem{"go", "java", scoring.JavaScript, scoring.Python} {
		repository := func(i int) manifest.RepositoryID {
			return manifest.RepositoryID(fmt.Sprintf("github.com/%s/app%d", e, i))
		}
		for i := range familiesEach * fixes {
			p.Positives = append(p.Positives, manifest.Positive{
				ID: fmt.Sprintf("FIX-%04d", len(p.Positives)), Repository: repository(i % 100), Commit: commit(1),
				Labels: []scoring.Label{{Scope: scoring.Scope{Family: names[i%familiesEach], Ecosystem: e}, Sites: []scoring.Site{{Path: site.Path, Function: "serve", StartLine: 10, EndLine: 50}}}},
			})
		}
		for i := range 500 * scale {
			p.Ordinary = append(p.Ordinary, manifest.Ordinary{Repository: repository(i / commitsEach), Commit: commit(i), Ecosystem: e})
		}
	}
	var detectors []detector
	for d := range 5 {
		detectors = append(detectors, detector{
			name: fmt.Sprint("detector-", d+1), rolls: 1, fails: shipped.fails,
			finds:   func(s scoring.Scope, i, _ int) bool { return (i+len(s.Family))%6 <= d },
			alarms:  func(i int) bool { return i%(7+2*d) == d },
			alarmIn: func(i int) scoring.Family { return names[(i/7+d)%familiesEach] },
		})
	}
	return draft(worldOf(t, p, detectors...))
}

// quotable is the small world on real commits. One of its repositories is gone.
func quotable(t testing.TB, f *forge, detectors ...detector) report.Input {
	p := population()
	for i := range p.Positives {
		p.Positives[i].Repository, p.Positives[i].Commit = "github.com/acme/app", f.commits[1]
	}
	p.Positives[3].Repository = "github.com/acme/gone"
	p.Positives[1].Stated = []scoring.Site{{Path: site.Path, StartLine: 77, EndLine: 77}, {Path: "absent.py", StartLine: 1, EndLine: 1}}
	for i := range p.Ordinary {
		p.Ordinary[i].Repository, p.Ordinary[i].Commit = manifest.RepositoryID(fmt.Sprint("github.com/acme/app", i)), f.commits[2]
	}
	return draft(worldOf(t, p, detectors...))
}

func caseIn(t *testing.T, page, name string) string {
	t.Helper()
	_, rest, found := strings.Cut(page, "<code>"+name)
	if !found {
		t.Fatalf("the page lacks the case %s", name)
	}
	one, _, _ := strings.Cut(rest, "</details>")
	return one
}

func TestACaseHasItsCodeWithSitesAndFindingsMarked(t *testing.T) {
	f := newForge(t, 3, "")
	in := quotable(t, f, shipped)
	in.Remarks = []report.Remark{{
		Arm: "shipped", Judge: "judge@example.test", Note: "the sink is real",
		Judgment: scoring.Judgment{Case: "FIX-path-traversal-01", Scope: traversal, Finding: finding(traversal, 12)[0].Key(), Call: scoring.Confirm},
	}}
	page := f.draw(t, report.Full(in))
	says(t, caseIn(t, page, "FIX-path-traversal-01"),
		`href="https://github.com/acme/app/commit/`+string(f.commits[1]), "# version 0", `data-line="9">`, `data-line="10" class="site">`,
		`data-line="12" class="flagged site">`, "<mark>shipped rule-path-traversal</mark>", `data-line="75" class=" gap">`, `data-line="77" class="stated">`,
		"absent.py could not be read from the repository.", "note by judge@example.test, with the call confirm on app/views.py:12: the sink is real")
	says(t, caseIn(t, page, "FIX-sql-injection-02"), "miss; the right family elsewhere", `data-line="99" class="flagged">`, `data-line="20" class="site">`)
	says(t, caseIn(t, page, "github.com/acme/app50@"), "false alarm", "/acme/app50/commit/"+string(f.commits[2]), `data-line="15" class="flagged"> value_15`, `<span class="is-keyword">if</span>`, "# version 2")
	says(t, caseIn(t, page, "FIX-path-traversal-03"), "The repository was not at hand", "flagged app/views.py:12")
	if says(t, page, "not at hand for 1 of these cases"); strings.Contains(page, "/home/someone") || strings.Contains(page, "U+000D") {
		t.Error("the page has a local path, or shows line ends")
	}
}

func TestAShareableReportHasNoCode(t *testing.T) {
	f := newForge(t, 3, "")
	r := shareable(quotable(t, f, shipped))
	if page := f.draw(t, r); page != write(t, r, "html") || strings.Contains(page, "lookup") || strings.Contains(page, "https://") {
		t.Error("the shareable page depends on the repositories")
	}
}

func TestOnlyAPlainAddressIsLinked(t *testing.T) {
	for repository, want := range map[manifest.RepositoryID]string{
		"gitlab.com/a/b/c": `href="https://gitlab.com/a/b/c/commit/`, "bitbucket.org/a/b": `href="https://bitbucket.org/a/b/commits/`,
		"forge.invalid/a/b": "", "github.com@evil.test/a/b": "", `github.com/a/b"x`: "", "github.com/a/b?c": "",
	} {
		in := world(t, shipped)
		in.Population.Positives[0].Repository = repository
		if got := caseIn(t, write(t, report.Full(in), "html"), "FIX-path-traversal-00"); !strings.Contains(got, want) || want == "" && strings.Contains(got, "href") {
			t.Errorf("%s: %s", repository, got)
		}
	}
}
