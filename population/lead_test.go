package population_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/manifest"
)

// opening returns app.py with another last line for read.
func opening(call string) files {
	return files{"app.py": strings.Replace(twoFunctions, "open(path)", call, 1)}
}

// A step is a commit that the advisory names, unless it is unnamed. idle commits, an hour apart, come before it.
type step struct {
	message                    string
	files                      files
	idle                       int
	unnamed, part, fromVersion bool
	// hasDefect makes the advisory state a line in this commit.
	hasDefect bool
}

// takeSteps returns the advisory SHOP-SA-1, and each step's commit.
func takeSteps(repo *gittest.Repo, steps []step) (advisory manifest.Advisory, commits []manifest.GitID) {
	var changes []gittest.Change
	var at []int
	for _, s := range steps {
		changes = append(append(changes, make([]gittest.Change, s.idle)...), gittest.Change{Message: s.message, Files: s.files})
		at = append(at, len(changes)-1)
	}
	advisory = traversal("SHOP-SA-1", "shop")
	ids := repo.Commits(changes...)
	for i, s := range steps {
		if commits = append(commits, manifest.GitID(ids[at[i]])); !s.unnamed {
			advisory.Fixes = append(advisory.Fixes, manifest.Fix{Repository: repositoryID("shop"), Commit: string(commits[i]), Part: s.part, FromVersion: s.fromVersion})
		}
		if s.hasDefect {
			advisory.Stated = []manifest.StatedPlace{{Path: "app.py", Line: 2, Commit: string(commits[i])}}
		}
	}
	return advisory, commits
}

func TestThePairIsMadeOfTheCommitsThatFixTheDefect(t *testing.T) {
	t.Parallel()
	const manyCommits = 101
	helper := files{"guard.py": "def confine(path):\n    return check(path)\n"}
	resized := func(f files) files { return files{"app.py": strings.Replace(f["app.py"], "return 1", "return 2", 1)} }
	for name, tc := range map[string]struct {
		steps []step
		// want has the steps that make the pair, and reason is why there is none.
		want   []int
		reason manifest.Reason
	}{
		"the introduction long before": {want: []int{1}, steps: []step{
			{message: "Take modes", files: opening("open(path, mode)")}, {message: "Tidy", files: opening("open(confine(path), mode)"), idle: manyCommits},
		}},
		"the introduction, undone at once": {want: []int{1}, steps: []step{
			{message: "Take modes", files: opening("open(path, mode)")}, {message: "Tidy", files: opening("open(path)")},
		}},
		"the introduction, undone in part": {want: []int{1}, steps: []step{
			{message: "Take modes", files: resized(opening("open(path, mode)"))}, {message: "Tidy", files: resized(opening("open(path)"))},
		}},
		"the introduction, rewritten soon after": {want: []int{1}, steps: []step{
			{message: "Take modes", files: opening("open(path, mode)")}, {message: "Tidy", files: opening("open(confine(path), mode)"), idle: 1},
		}},
		"a fix that speaks of security, rewritten soon after": {want: []int{0}, steps: []step{
			{message: "Stop a path traversal", files: opening("jail(path)")}, {message: "Tidy", files: opening("jail(path, strict)"), idle: 1},
		}},
		"a fix whose parent is stated to have the defect, rewritten soon after": {want: []int{1}, steps: []step{
			{files: files{"other.py": "a()\n"}, unnamed: true, hasDefect: true}, {files: opening("jail(path)")}, {files: opening("jail(path, strict)"), idle: 1},
		}},
		"the introduction, and a fix that is not in source": {reason: manifest.DoubtfulFix, steps: []step{
			{message: "Take modes", files: opening("open(path, mode)")}, {message: "Tidy", files: files{"page.html": "{{ name | e }}\n"}, idle: manyCommits},
		}},
		"a fix, and a late note": {want: []int{0}, steps: []step{
			{message: "Tidy", files: opening("jail(path)")}, {message: "Note it", files: files{"CHANGES.md": "Fixed\n"}, idle: manyCommits},
		}},
		"a fix that names the advisory, and a late change": {want: []int{0}, steps: []step{
			{message: "Fix SHOP-SA-1", files: opening("jail(path)")}, {message: "Tidy", files: resized(opening("jail(path)")), idle: manyCommits},
		}},
		"a fix and its revert": {reason: manifest.DoubtfulFix, steps: []step{
			{message: "Stop a path traversal", files: opening("jail(path)")}, {message: `Revert "Stop a path traversal"`, files: opening("open(path)")},
		}},
		"a fix, its revert and a better fix": {want: []int{2}, steps: []step{
			{message: "Stop a path traversal", files: opening("jail(path)")}, {message: `Revert "Stop a path traversal"`, files: opening("open(path)")},
			{message: "Try again", files: opening("open(confine(path))")},
		}},
		"consecutive parts": {want: []int{0, 1, 2}, steps: []step{
			{message: "Add a helper", files: helper}, {message: "Use it", files: opening("confine(path)")}, {message: "Oops", files: opening("open(confine(path))")},
		}},
		"parts that speak of security": {want: []int{0, 2}, steps: []step{
			{message: "Stop a path traversal", files: opening("jail(path)")}, {files: files{"other.py": "a()\n"}, unnamed: true},
			{message: "More on security", files: resized(opening("jail(path)"))},
		}},
		"parts by a source's word, however far apart": {want: []int{0, 1}, steps: []step{
			{files: opening("jail(path)"), part: true}, {files: resized(opening("jail(path)")), part: true, idle: manyCommits},
		}},
		"parts with another's work between them": {want: []int{0}, steps: []step{
			{files: opening("jail(path)"), part: true}, {files: resized(opening("jail(path)")), unnamed: true}, {files: resized(opening("jail(path, 2)")), part: true},
		}},
		"neighbours that nothing joins": {want: []int{0}, steps: []step{
			{files: opening("jail(path)")}, {files: resized(opening("jail(path)")), idle: 1},
		}},
		"a fix and its release": {want: []int{0}, steps: []step{
			{files: opening("jail(path)")}, {message: "Release 1.2.0", files: resized(opening("jail(path)"))},
		}},
		"a release alone":                      {reason: manifest.ReleaseCommit, steps: []step{{message: "1.2.0", files: opening("jail(path)")}}},
		"a release that says it holds the fix": {want: []int{0}, steps: []step{{message: "1.2.0\n\nStops a path traversal.", files: opening("jail(path)")}}},
		"a commit found by its version":        {reason: manifest.ReleaseCommit, steps: []step{{files: opening("jail(path)"), fromVersion: true}}},
		"one found by its version, and the fix": {want: []int{0}, steps: []step{
			{files: opening("jail(path)")}, {files: resized(opening("jail(path)")), fromVersion: true, idle: manyCommits},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.policy.NoOrdinary = true
			repo := w.repository("shop")
			advisory, commits := takeSteps(repo, tc.steps)
			var want []manifest.GitID
			for _, i := range tc.want {
				want = append(want, commits[i])
			}
			p := w.draft(advisory)
			if tc.reason != "" {
				if len(p.Positives) > 0 || fates(p)[advisory.ID] != tc.reason {
					t.Fatalf("got %v, want %s", p.Excluded, tc.reason)
				}
				return
			}
			if len(p.Positives) != 1 {
				t.Fatalf("got %v", p.Excluded)
			}
			got := p.Positives[0].Parts
			if got == nil {
				got = []manifest.GitID{p.Positives[0].Commit}
			}
			if diff := cmp.Diff(want, got); diff != "" || p.Positives[0].Commit != want[len(want)-1] {
				t.Errorf("the commit is %s\n%s", p.Positives[0].Commit, diff)
			}
			if head := stored(w, p.Positives[0].Vulnerable).Head; string(head.Commit) != repo.Git("rev-parse", string(want[0])+"^") || len(head.Edits) > 0 {
				t.Errorf("the vulnerable revision is %+v, want the parent of %s", head, want[0])
			}
		})
	}
}

func TestACommitOverAMonthBeforeAFixOnABranchIsDoubted(t *testing.T) {
	const overAMonth = 31 * 24
	t.Parallel()
	w := newWorld(t)
	repo := w.repository("shop")
	introduction := repo.Commit("Take modes", opening("open(path, mode)"))
	repo.Branch("elsewhere", introduction)
	repo.Commits(make([]gittest.Change, overAMonth)...)
	repo.Branch("unmerged", introduction)
	fix := repo.Commit("Tidy", opening("open(confine(path), mode)"))
	want := map[string]manifest.Reason{"A": "kept", "A@" + string(introduction[:12]): manifest.DoubtfulFix}
	if diff := cmp.Diff(want, fates(w.draft(traversal("A", "shop", introduction, fix)))); diff != "" {
		t.Error(diff)
	}
}

func TestAFixInPartsIsOnePairWithNobodyElsesWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	repo := w.repository("shop")
	first := repo.Commit("Stop a path traversal", files{"app.py": confined, "scratch.py": "a()\n"})
	between := w.features(repo, 2)
	guarded := strings.Replace(confined, "return 1", "return limit(1)", 1)
	last := repo.Commit("More on security", files{"app.py": guarded, "scratch.py": gittest.Removed})

	p := w.draft(traversal("A", "shop", first, last), traversal("B", "shop", last))
	if diff := cmp.Diff(map[string]manifest.Reason{"A": "kept"}, fates(p)); diff != "" || !slices.Equal(p.Positives[0].Advisories, []string{"A", "B"}) {
		t.Fatalf("%+v\n%s", p.Positives, diff)
	}
	edits := stored(w, p.Positives[0].Fixed).Head.Edits
	if len(edits) != 1 || string(edits[0].Blob) != repo.Git("rev-parse", string(last)+":app.py") {
		t.Errorf("the fixed revision has the edits %+v", edits)
	}
	if sites := p.Positives[0].Labels[0].Sites; len(sites) != 2 || sites[0].Function != "read" || sites[1].Function != "size" {
		t.Errorf("the sites are %+v", sites)
	}
	if diff := cmp.Diff(setOf(between), drawnCommits(p)); diff != "" {
		t.Error(diff)
	}
}

func TestAReleaseIsKnownByItsSubject(t *testing.T) {
	t.Parallel()
	subjects := map[string]bool{
		"v1.2.3": true, "Version 2.7.0": true, "Release of 0.12.20": true, "Bump to v4.17.11.": true, "chore(release): 3.0.0-beta.1 [skip ci]": true,
		"Bump version": true, "[maven-release-plugin] prepare release shop-1.4": true, "Prepare for 5.0 release (#12)": true, "Bump version: 1.0.0 -> 1.0.1": true,
		"Release the lock sooner": false, "v1.0.7: Fix broken quoting": false, "Support HTTP 1.1": false, "Check the version": false, "Update": false,
		"Refuse 0.0.0.0": false,
	}
	w := newWorld(t)
	w.policy.NoOrdinary, w.policy.MaxPositivesPerRepository = true, len(subjects)
	var ids []string
	var changes []gittest.Change
	for subject := range subjects {
		ids, changes = append(ids, subject), append(changes, gittest.Change{Message: subject, Files: opening(fmt.Sprintf("open(path, %d)", len(ids)))})
	}
	var advisories []manifest.Advisory
	for i, commit := range w.repository("shop").Commits(changes...) {
		advisories = append(advisories, traversal(fmt.Sprint("A", i), "shop", commit))
	}
	got := fates(w.draft(advisories...))
	for i, subject := range ids {
		if fate := got[fmt.Sprint("A", i)]; (fate == manifest.ReleaseCommit) != subjects[subject] {
			t.Errorf("%q: %s", subject, fate)
		}
	}
}
