package population_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/scoring"
)

// expectEligible checks that exactly these commits can be drawn: asking for
// that many draws them all, and asking for one more finds the history too short.
func (w *world) expectEligible(want []git.ID, advisories ...manifest.Advisory) {
	w.t.Helper()
	w.policy.OrdinaryPerPositive = len(want)
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(maps.Keys(drawnCommits(w.reviewed(advisories...))))); diff != "" {
		w.t.Error(diff)
	}
	w.policy.OrdinaryPerPositive++
	if p := w.reviewed(advisories...); len(p.Ordinary) > 0 {
		w.t.Errorf("more than %d commits are eligible: %v", len(want), drawnCommits(p))
	}
}

func TestOrdinaryPushesAreFirstParentCommitsThatAreNoSecurityChange(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.policy.MaxFiles, w.policy.MaxLines = 2, 10
	repo := w.repository("shop")
	merge := func(message string, changed files) (side, merged git.ID) {
		repo.Branch("topic", git.ID(repo.Git("rev-parse", "main")))
		side = repo.Commit(message, changed)
		repo.Switch("main")
		extra := w.feature()
		maps.Copy(extra, changed)
		return side, repo.Merge("Merge a branch", side, extra)
	}
	_, harmless := merge("Add a feature", w.feature())
	eligible := append(w.features(repo, 2), harmless, repo.Commit("Tidy the source of dossiers", w.feature()))

	fix, _ := merge("Tidy", files{"app.py": confined})
	repo.Commit("Undo", files{"app.py": twoFunctions})
	repo.Commit("Redo", files{"app.py": confined})
	repo.Commit("Undo again", files{"app.py": twoFunctions})
	merge("Tidy again", files{"app.py": confined})
	merge("Stop an XSS", w.feature())
	for _, message := range []string{"Fix CVE-2020-1234", "Tidy\n\nSee GHSA-abcd-efgh-ijkl", "fix(security): quote", "Closes shop-sa-7", "Follow up " + string(fix[:8])} {
		repo.Commit(message, w.feature())
	}
	withdrawn := traversal("W", "shop", repo.Commit("Tidy", w.feature())[:7])
	withdrawn.Withdrawn = true
	underAnotherName := traversal("X", "unknown", repo.Commit("Tidy", w.feature()))
	repo.Commits(
		gittest.Change{Message: "Docs", Files: files{"README.md": "Hello\n", "tests/test_a.py": "a()\n"}},
		gittest.Change{Message: "Vendor", Files: files{"vendor/a.py": "a()\n"}},
		gittest.Change{Message: "Comment", Files: files{"app.py": confined + "# why\n"}},
		gittest.Change{Message: "Long", Files: files{"long.py": strings.Repeat("a()\n", 11)}},
		gittest.Change{Message: "Wide", Files: files{"a.py": "a()\n", "b.py": "b()\n", "c.py": "c()\n"}},
		gittest.Change{Message: "Remove", Files: files{"a.py": gittest.Removed}},
	)
	advisory := traversal("A", "shop", fix)
	advisory.Aliases = []string{"SHOP-SA-7"}
	w.expectEligible(eligible, advisory, withdrawn, underAnotherName)
}

func TestAnEarlierChangeToALabelledFunctionIsNotOrdinary(t *testing.T) {
	t.Parallel()
	// Each step changes the labelled function, moves it, or changes its neighbour.
	body := func(name string, n int) string {
		return fmt.Sprintf("def %s(name):\n    path = os.path.join(ROOT, name)\n    log('reading a file', path)\n    return open(path, %d)\n", name, n)
	}
	neighbour := func(n int) string { return fmt.Sprintf("def size():\n    return %d\n", n) }
	for _, landed := range []bool{true, false} {
		w := newWorld(t)
		repo := w.repository("shop")
		repo.Commit("Add", files{"util.py": body("load", 1) + neighbour(1)})
		repo.Commit("Touch", files{"util.py": body("load", 2) + neighbour(1)})
		eligible := []git.ID{repo.Commit("Neighbour", files{"util.py": body("load", 2) + neighbour(2)})}
		repo.Commit("Move the function", files{"util.py": neighbour(2), "feature.py": "A = 1\n", "io.py": body("load", 2)})
		repo.Commit("Touch", files{"io.py": body("load", 3)})
		repo.Commit("Rename the function", files{"io.py": body("fetch", 3)})
		repo.Commit("Move the file", files{"io.py": gittest.Removed, "src/io.py": body("fetch", 3)})
		parent := repo.Commit("Touch", files{"src/io.py": body("fetch", 4)})
		repo.Branch("topic", parent)
		fix := repo.Commit("Fix", files{"src/io.py": body("fetch", 5)})
		repo.Switch("main")
		repo.Commit("Move it on main", files{"src/io.py": gittest.Removed, "pkg/io.py": body("fetch", 4)})
		repo.Commit("Touch before the fix lands", files{"pkg/io.py": body("fetch", 6)})
		if landed {
			repo.Merge("Merge", fix, files{"pkg/io.py": body("fetch", 7)})
		}
		if later := repo.Commit("Touch", files{"pkg/io.py": body("fetch", 8)}); landed {
			eligible = append(eligible, later)
		}
		w.expectEligible(eligible, traversal("A", "shop", fix))
	}
}

func TestARepeatedChangeIsDrawnOnceEvenAcrossForks(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	repo := w.repository("shop")
	for range 3 {
		repo.Commits(gittest.Change{Files: files{"a.py": "a()\n"}}, gittest.Change{Files: files{"a.py": gittest.Removed}})
	}
	w.features(repo, 2)
	first := traversal("A", "shop", repo.Commit("Fix", files{"app.py": confined}))
	second := traversal("B", "zfork", repo.Commit("Fix", files{"app.py": confined + "x = 1\n"}))
	repo.Git("clone", "--quiet", "--bare", repo.Dir, w.mirrorOf("zfork"))
	want := map[string]manifest.Reason{"A": "kept", "B": manifest.HistoryTooShort}
	if diff := cmp.Diff(want, fates(w.reviewed(first, second))); diff != "" {
		t.Error(diff)
	}
}

func TestEachPositiveGetsTwentyPushesOrIsLeftOut(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.policy = population.DefaultDrawPolicy()
	w.policy.MaxPositivesPerRepository = 3
	repo := w.repository("shop")
	w.features(repo, 59)
	var advisories []manifest.Advisory
	for i := range 4 {
		fix := repo.Commit("Fix", files{"app.py": strings.Replace(twoFunctions, "open(path)", fmt.Sprintf("open(path, %d)", i), 1)})
		advisories = append(advisories, traversal(fmt.Sprint("A", i), "shop", fix))
	}
	p := w.reviewed(advisories...)
	want := []manifest.Reason{manifest.HistoryTooShort, "kept", "kept", manifest.RepositoryCap}
	if got := slices.Sorted(maps.Values(fates(p))); !slices.Equal(got, want) || len(p.Ordinary) != 40 || len(drawnCommits(p)) != 40 {
		t.Errorf("%v with %d pushes, %d of them distinct", got, len(p.Ordinary), len(drawnCommits(p)))
	}
	if len(p.ShortHistories) > 0 {
		t.Errorf("a reviewed population has short histories: %v", p.ShortHistories)
	}
}

func TestADraftKeepsAFixWhoseHistoryIsShortAndSaysSo(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var advisories []manifest.Advisory
	for name, pushes := range map[string]int{"none": 0, "one": 1, "plenty": 3} {
		repo := w.repository(name)
		for range pushes {
			w.features(repo, 1)
		}
		advisories = append(advisories, traversal(name, name, repo.Commit("Fix", files{"app.py": confined})))
	}
	p := w.draft(advisories...)
	want := []manifest.ShortHistory{
		{Repository: repositoryID("none"), Ecosystem: scoring.Python, Wanted: 2},
		{Repository: repositoryID("one"), Ecosystem: scoring.Python, Wanted: 2, Drawn: 1},
	}
	if diff := cmp.Diff(want, p.ShortHistories); diff != "" || len(p.Positives) != 3 || len(p.Ordinary) != 3 {
		t.Errorf("%v with %d pushes\n%s", fates(p), len(p.Ordinary), diff)
	}

	w.policy.NoOrdinary = true
	if p := w.draft(advisories...); len(p.Positives) != 3 || len(p.Ordinary)+len(p.ShortHistories) > 0 {
		t.Errorf("asked for no pushes: %v with %d, and short histories %v", fates(p), len(p.Ordinary), p.ShortHistories)
	}
	selection := w.selection(advisories...)
	selection.Grade = manifest.Development
	if _, err := w.builder.Assemble(t.Context(), selection); err == nil || !strings.Contains(err.Error(), "only a draft") {
		t.Errorf("a reviewed population without pushes: %v", err)
	}
}

func TestPushesInDroppedOrBrokenSyntaxAreDrawnLast(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	repo := w.repository("shop")
	var old []git.ID
	for i := range 12 {
		fault := []string{"print 'hello'\n", "x = = 1\n"}[i%2]
		old = append(old, repo.Commit("Greet", files{fmt.Sprintf("old%d.py", i): fmt.Sprintf("%sy = %d\n", fault, i)}))
	}
	current := w.features(repo, 3)
	advisory := traversal("A", "shop", repo.Commit("Fix", files{"app.py": confined}))
	w.policy.OrdinaryPerPositive = len(current)
	if diff := cmp.Diff(setOf(current), drawnCommits(w.reviewed(advisory))); diff != "" {
		t.Error(diff)
	}
	w.expectEligible(append(old, current...), advisory)
	if diff := cmp.Diff(setOf(current), drawnCommits(w.draft(advisory))); diff != "" {
		t.Errorf("a draft does without them:\n%s", diff)
	}
}

func setOf(ids []git.ID) map[git.ID]bool {
	set := map[git.ID]bool{}
	for _, id := range ids {
		set[id] = true
	}
	return set
}

func TestAPushThatHoldsADefectIsDroppedAndReplaced(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	repo := w.repository("shop")
	w.features(repo, 6)
	selection := w.selection(traversal("A", "shop", repo.Commit("Fix", files{"app.py": confined})))
	first := stored(w, w.assemble(selection)).Ordinary
	selection.DroppedPushes = map[string]string{first[0].ID(): "it opens any path"}
	p := stored(w, w.assemble(selection))
	if drawn := drawnCommits(p); len(drawn) != 2 || drawn[git.ID(first[0].Commit)] || !drawn[git.ID(first[1].Commit)] {
		t.Errorf("drew %v after %+v", drawn, first)
	}
	if diff := cmp.Diff([]manifest.Exclusion{{ID: first[0].ID(), Reason: manifest.PushHoldsDefect, Detail: "it opens any path"}}, p.Excluded); diff != "" {
		t.Error(diff)
	}
}

func TestAPushDroppedElsewhereLeavesAPopulationAsItWas(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	_, advisories := severalRepositories(w)
	selection := w.selection(advisories...)
	elsewhere := stored(w, w.assemble(selection)).Ordinary[0]
	selection.Chosen = selection.Chosen[1:]
	want := w.assemble(selection)
	selection.DroppedPushes = map[string]string{elsewhere.ID(): "its fix was not chosen", "forge.invalid/acme/stranger@abcdef0": "it was never sourced"}
	if got := w.assemble(selection); got != want {
		t.Errorf("got %s, want %s; it left out %v", got, want, stored(w, got).Excluded)
	}
}

func TestADraftTakesARepositoryInEachOfItsEcosystems(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	repo := w.repository("shop")
	repo.Commit("Script", files{"a.js": "a()\n"})
	python := w.features(repo, 1)[0]
	script := repo.Commit("Script", files{"b.js": "b()\n"})
	both := repo.Commit("Both", files{"c.js": "c()\n", "c.py": "c()\n"})
	fix := repo.Commit("Fix", files{"app.py": confined, "a.js": "safe()\n"})
	inPython, inScript := traversal("P", "shop", fix), traversal("J", "shop", fix)
	inPython.Ecosystem, inScript.Ecosystem, inScript.CWEs = scoring.Python, scoring.JavaScript, []scoring.CWE{79}

	p := w.draft(inPython, inScript)
	var got []string
	for _, positive := range p.Positives {
		got = append(got, fmt.Sprint(positive.ID, " ", len(positive.Labels), " ", positive.Labels[0].Scope, " ", stored(w, positive.Vulnerable).Changes[0].Path))
	}
	if diff := cmp.Diff([]string{"J 1 xss/javascript a.js", "P 1 path-traversal/python app.py"}, got); diff != "" || len(p.Repositories) != 1 {
		t.Errorf("in %d repositories:\n%s", len(p.Repositories), diff)
	}
	drawn := map[git.ID]scoring.Ecosystem{}
	for _, push := range p.Ordinary {
		drawn[git.ID(push.Commit)] += push.Ecosystem
	}
	if diff := cmp.Diff(map[git.ID]scoring.Ecosystem{python: scoring.Python, script: scoring.JavaScript, both: scoring.JavaScript}, drawn); diff != "" {
		t.Errorf("each push is drawn once, for an ecosystem that it changes:\n%s", diff)
	}

	w.policy.MaxPositivesPerRepository = 1
	if got := slices.Sorted(maps.Values(fates(w.draft(inPython, inScript)))); !slices.Equal(got, []manifest.Reason{"kept", manifest.RepositoryCap}) {
		t.Errorf("the cap is on the whole repository, but got %v", got)
	}
}

func TestARepositoryHasOneEcosystemOrLacksScopeEvidence(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	repo := w.repository("shop")
	python := w.features(repo, 2)
	repo.Commit("Script", files{"a.js": "a()\n", "b.js": "b()\n"})
	script := []git.ID{repo.Commit("Script", files{"c.js": "c()\n"}), repo.Commit("Script", files{"d.ts": "d()\n"})}
	inPython := traversal("P", "shop", repo.Commit("Fix", files{"app.py": confined}))
	inScript := traversal("J", "shop", repo.Commit("Fix", files{"a.js": "safe()\n"}))
	inBoth := traversal("B", "shop", repo.Commit("Fix", files{"app.py": confined + "x = 1\n", "b.js": "x()\n"}))

	want := map[string]manifest.Reason{"P": manifest.NoScopeEvidence, "J": manifest.NoScopeEvidence, "B": manifest.NoScopeEvidence}
	if p := w.reviewed(inPython, inScript, inBoth); !maps.Equal(want, fates(p)) || len(p.Ordinary) > 0 {
		t.Errorf("%v with %d pushes", fates(p), len(p.Ordinary))
	}
	for ecosystem, pushes := range map[scoring.Ecosystem][]git.ID{scoring.Python: python, scoring.JavaScript: script} {
		selection := w.selection(inPython, inScript, inBoth)
		selection.Chosen = slices.DeleteFunc(selection.Chosen, func(c population.Choice) bool { return c.Labels[0].Scope.Ecosystem != ecosystem })
		p := stored(w, w.assemble(selection))
		if !maps.Equal(drawnCommits(p), map[git.ID]bool{pushes[0]: true, pushes[1]: true}) || p.Ordinary[0].Ecosystem != ecosystem {
			t.Errorf("%s: drew %+v", ecosystem, p.Ordinary)
		}
	}
}

func TestAPairIsTheFixUndoneAndAppliedWithoutWhatGivesItAway(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	repo := w.repository("shop")
	repo.Commit("Docs", files{"guide/README.md": "Old\n"})
	w.features(repo, 2)
	guarded := strings.Replace(twoFunctions, "    return open", "    check(path)\n    return open", 1)
	fix := repo.Commit("Fix", files{
		"app.py": guarded, "requirements.txt": "guard\n", "vendor/guard.py": "g()\n", "guide/README.md": gittest.Removed, "guide": "a file now\n",
		"tests/test_app.py": "t()\n", "docs/a.html": "x\n", "CHANGES.txt": "x\n", "HISTORY": "x\n", "news/12.bugfix": "x\n", "SECURITY.md": "x\n",
	})
	p := w.draft(traversal("A", "shop", fix))
	vulnerable, fixed := stored(w, p.Positives[0].Vulnerable), stored(w, p.Positives[0].Fixed)
	if !cmp.Equal(vulnerable.Base, fixed.Head) || !cmp.Equal(vulnerable.Head, fixed.Base) || len(fixed.Base.Edits) > 0 {
		t.Errorf("the cases are not mirror images: %+v and %+v", vulnerable, fixed)
	}
	var edited []string
	for _, edit := range fixed.Head.Edits {
		edited = append(edited, string(edit.Path))
	}
	if diff := cmp.Diff([]string{"app.py", "guide", "guide/README.md", "requirements.txt", "vendor/guard.py"}, edited); diff != "" {
		t.Error(diff)
	}
	label := p.Positives[0].Labels[0]
	want := [][]scoring.Change{
		{{Path: "app.py", BasePath: "app.py", Functions: label.Sites}},
		{{Path: "app.py", BasePath: "app.py", Functions: label.FixedSites, Lines: []scoring.Lines{{Start: 5, End: 5}}}},
	}
	if diff := cmp.Diff(want, [][]scoring.Change{vulnerable.Changes, fixed.Changes}); diff != "" {
		t.Error(diff)
	}
	patch, err := w.builder.Patch(t.Context(), p.Repositories[0], vulnerable)
	w.check(err)
	const undone = "--- a/app.py\n+++ b/app.py\n@@ -2,7 +2,6 @@\n \n def read(name):\n     path = join(name)\n-    check(path)\n     return open(path)\n \n def size():\n" +
		"--- a/guide\n+++ /dev/null\n@@ -1,1 +0,0 @@\n-a file now\n"
	if !strings.HasPrefix(patch, undone) {
		t.Errorf("the patch is\n%s", patch)
	}
}

func TestChangedLinesAreExactInALongFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	repo := w.repository("shop")
	w.features(repo, 2)
	var lines []string
	for i := range 3000 {
		lines = append(lines, fmt.Sprintf("step(%d)\n", i), "pause()\n")
	}
	repo.Commit("Add", files{"long.py": strings.Join(lines, "")})
	lines = slices.Insert(slices.Delete(lines, 10, 50), 100, "check()\n")
	lines = slices.Insert(lines, 5000, "check()\n", "again()\n")
	p := w.draft(traversal("A", "shop", repo.Commit("Fix", files{"long.py": strings.Join(lines, "")})))
	if diff := cmp.Diff([]scoring.Lines{{Start: 101, End: 101}, {Start: 5001, End: 5002}}, stored(w, p.Positives[0].Fixed).Changes[0].Lines); diff != "" {
		t.Error(diff)
	}
}

func TestAChoiceMustKeepToItsCandidate(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	repo := w.repository("shop")
	advisory := traversal("A", "shop", repo.Commit("Fix", files{"app.py": confined}))
	for want, spoil := range map[string]func(*population.Selection){
		"not a grade":           func(s *population.Selection) { s.Grade = "" },
		"chosen twice":          func(s *population.Selection) { s.Chosen = append(s.Chosen, s.Chosen[0]) },
		"no label":              func(s *population.Selection) { s.Chosen[0].Labels = nil },
		"at least one site":     func(s *population.Selection) { s.Chosen[0].Labels[0].Sites = nil },
		"not a python site":     func(s *population.Selection) { s.Chosen[0].Labels[0].Sites[0].Function = "size" },
		"not a javascript site": func(s *population.Selection) { s.Chosen[0].Labels[0].Scope.Ecosystem = scoring.JavaScript },
		"a family of its own":   func(s *population.Selection) { s.Chosen[0].Labels = slices.Repeat(s.Chosen[0].Labels, 2) },
	} {
		selection := w.selection(advisory)
		spoil(&selection)
		if _, err := w.builder.Assemble(t.Context(), selection); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
