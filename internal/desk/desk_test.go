package desk_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/desk"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

var sql = scoring.Scope{Family: "sql-injection", Ecosystem: scoring.Python}

func dossier(id string, families ...scoring.Family) assay.Dossier {
	site := manifest.ProposedSite{Site: scoring.Site{Path: "a.py", Function: "f", StartLine: 1, EndLine: 1}, Ecosystem: scoring.Python, Source: "pass\n", SourceLine: 1}
	return assay.Dossier{
		Digest:    digest.FromString(id),
		Candidate: manifest.Candidate{ID: id, Repository: "synthetic.invalid/demo/a", Ecosystem: scoring.Python, Families: families, Sites: []manifest.ProposedSite{site, site}},
		Exclusion: manifest.Exclusion{Reason: manifest.NotReviewed},
	}
}

func TestASheetSumsUpAFixWhoseAdvisoryHasNoSummary(t *testing.T) {
	for want, advisory := range map[string]manifest.Advisory{
		",Its own,":        {Summary: "Its own", Details: "More"},
		",The first line,": {Details: "\nThe first line\nand more"},
		",CWE-89 in a.py,": {CWEs: []scoring.CWE{89}},
	} {
		d := dossier("A-1", "sql-injection")
		d.Candidate.Advisories = []manifest.Advisory{advisory}
		if sheet, err := desk.Template([]assay.Dossier{d}); err != nil || !strings.Contains(sheet, want) {
			t.Errorf("%q is not in %q: %v", want, sheet, err)
		}
	}
}

func TestASheetJoinsTheRowsOfOneFix(t *testing.T) {
	dossiers := []assay.Dossier{dossier("#12", "sql-injection", "path-traversal")}
	template, err := desk.Template(dossiers)
	if err != nil {
		t.Fatal(err)
	}
	filled := strings.NewReplacer(
		",,,,,sql-injection,python,1 2,", ",yes,yes,yes,main,sql-injection,python,1.0,",
		",,,,,path-traversal,python,1 2,", ",Y,Y,Y,serve,path-traversal,python,1 2,",
	).Replace(template)
	want := []assay.FixVerdict{{
		Candidate: dossiers[0].Digest, ParentHasDefect: manifest.Yes, FixRemovesIt: manifest.Yes, Reachable: manifest.Yes, EntryPoint: "main; serve",
		Ecosystem: scoring.Python, Sites: map[scoring.Family][]int{"sql-injection": {0}, "path-traversal": {0, 1}},
	}}
	for _, c := range []struct{ name, text, fault string }{
		{"as written", filled, ""},
		{"as a spreadsheet saves it", "\uFEFFMy reviews\r\n" + strings.NewReplacer(",", ";", "\n", "\r\n").Replace(filled) + ";;;\r\n", ""},
		{"with rows that disagree", strings.Replace(filled, "Y,Y,Y", "Y,N,Y", 1), "reviews.csv:3: an earlier row of this candidate has other answers"},
		{"with one family twice", strings.Replace(filled, "path-traversal", "sql-injection", 1), "gives other sites for sql-injection"},
	} {
		path := filepath.Join(t.TempDir(), "reviews.csv")
		if err := os.WriteFile(path, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		sheet, err := desk.ReadSheet(path, dossiers)
		if c.fault != "" {
			if err == nil || !strings.Contains(err.Error(), c.fault) {
				t.Errorf("%s: got the error %v, want %q", c.name, err, c.fault)
			}
		} else if diff := cmp.Diff(want, sheet.Verdicts); err != nil || diff != "" {
			t.Errorf("%s: %v %s", c.name, err, diff)
		}
	}
}

func TestProgressCountsOnlyWhatAFreezeCouldTake(t *testing.T) {
	me := manifest.Person{Principal: "reviewer@synthetic.invalid", Key: "key"}
	labels := []scoring.Label{{Scope: sql}}
	waiting, reserved, pending, confirmed := dossier("w", sql.Family), dossier("r", sql.Family), dossier("p", sql.Family), dossier("c", sql.Family)
	reserved.Exclusion.Reason = manifest.Reserved
	pending.Reviews = []manifest.Review{{Reviewer: me, Fix: &manifest.FixReview{Labels: labels}}}
	confirmed.Reviews, confirmed.Labels, confirmed.Exclusion = pending.Reviews, labels, manifest.Exclusion{}
	goal := desk.Goal{
		Draw: manifest.DrawPolicy{MaxPositivesPerRepository: 2, OrdinaryPerPositive: 20},
		Bars: []scoring.Bar{{Scope: sql, MinPushes: 50, Gates: []scoring.Gate{{Measure: scoring.Recall, Threshold: scoring.Ratio{Num: 9, Den: 10}}}}},
	}
	progress := goal.Progress([]assay.Dossier{waiting, reserved, pending, confirmed, confirmed, confirmed}, me)
	scope := progress.Scopes[0]
	got := []int{progress.Positives, scope.Pairs, scope.Feasibility.MorePairs, scope.Feasibility.MorePushes, scope.Pending, len(scope.Waiting)}
	if diff := cmp.Diff([]int{2, 2, 33, 10, 1, 1}, got); diff != "" {
		t.Errorf("positives, pairs, more pairs, more pushes, pending and waiting: %s", diff)
	}
}

func TestATerminalSaysWhatItLeavesOutAndNotWhatOthersAnswered(t *testing.T) {
	d := dossier("a")
	d.Candidate.Sites[1].Site.EndLine = 900
	d.Exclusion = manifest.Exclusion{Reason: manifest.ReviewRejected, Detail: "another's reason"}
	var text strings.Builder
	desk.Describe(&text, d)
	if strings.Count(text.String(), "only lines 1 to 1 are shown") != 1 || strings.Contains(text.String(), "another's reason") {
		t.Error(text.String())
	}
}

func TestAReviewerIsShownWhereSourcesSayTheDefectLies(t *testing.T) {
	found, lost := dossier("found", "xss"), dossier("lost", "xss")
	found.Candidate.Sites = found.Candidate.Sites[:1]
	found.Candidate.Advisories = []manifest.Advisory{{Stated: []manifest.StatedPlace{
		{Source: "A data set", Path: "a.py", Line: 1}, {Package: "example.test/b", Function: "g\x1b[2J"},
	}}}
	found.Candidate.Stated = []scoring.Site{{Path: "a.py", Function: "f", StartLine: 1, EndLine: 1}, {Path: "b.py", Function: "g", StartLine: 1, EndLine: 9}}
	lost.Candidate.Advisories = []manifest.Advisory{{Stated: []manifest.StatedPlace{{Path: "page.html", Line: 3, EndLine: 4}}}}
	var terminal strings.Builder
	desk.Describe(&terminal, found)
	desk.Describe(&terminal, lost)
	sheet, err := desk.Template([]assay.Dossier{found, lost})
	if err != nil {
		t.Fatal(err)
	}
	inBoth := []string{"f in a.py:1-1, in site 1", "g in b.py:1-9, outside every site", "page.html:3-4 (a table)"}
	for text, wants := range map[string][]string{
		terminal.String(): append(inBoth, "a.py:1 (A data set)", "None of that was found"),
		sheet:             append(inBoth, "not found in the parent"),
	} {
		for _, want := range wants {
			if !strings.Contains(text, want) || strings.Contains(text, "\x1b") {
				t.Errorf("want %q and no escape in:\n%s", want, text)
			}
		}
	}
}
