package population_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// loseBlob deletes a file's content from a repository whose objects are loose.
func loseBlob(w *world, repo *gittest.Repo, commit git.ID, path string) (restore func()) {
	id := repo.Git("rev-parse", string(commit)+":"+path)
	object := filepath.Join(repo.Dir, "objects", id[:2], id[2:])
	w.check(os.Rename(object, object+".lost"))
	return func() { w.check(os.Rename(object+".lost", object)) }
}

func TestWhatCannotBeUsedIsExcludedWithItsReason(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	repo := w.repository("shop")
	root := git.ID(repo.Git("rev-parse", "HEAD"))
	w.features(repo, 2)
	repo.Commit("More", files{"caf\xe9.py": "a()\n", "b.py": "a()\n", "c.py": "a()\n", "d.py": "a()\n", "e.py": "a()\n", "big.py": "a()\n"})
	fix := func(changed files) git.ID { return repo.Commit("Fix", changed) }
	lost := fix(files{"b.py": "lost()\n"})
	loseBlob(w, repo, lost, "b.py")
	advisories := []manifest.Advisory{
		traversal("kept", "shop", fix(files{"app.py": confined, "caf\xe9.png": "x", "sub": gittest.Submodule(root)})[:8]),
		traversal("no-fix-commit", "shop"),
		traversal("repository-unavailable", "gone", root),
		traversal("commit-not-found", "shop", "0123456789abcdef"),
		traversal("root-commit", "shop", root),
		traversal("no-sites", "shop", fix(files{"tests/test_a.py": "a()\n", "README.md": "Fixed\n"})),
		traversal("unreadable-source", "shop", fix(files{"caf\xe9.py": "b()\n"})),
		traversal("too-large", "shop", fix(files{"big.py": strings.Repeat("a()\n", 1<<20)})),
		traversal("objects-missing", "shop", lost),
		{ID: "no-family", CWEs: []scoring.CWE{1}, Fixes: traversal("", "shop", fix(files{"c.py": "c()\n"})).Fixes},
		{ID: "no-scope-evidence", CWEs: []scoring.CWE{22}, Ecosystem: scoring.JavaScript, Fixes: traversal("", "shop", fix(files{"d.py": "d()\n"})).Fixes},
		{ID: "advisory-withdrawn", Withdrawn: true, Fixes: traversal("", "shop", fix(files{"e.py": "e()\n"})).Fixes},
		{ID: "unsupported-ecosystem", Ecosystem: "rubygems", Fixes: traversal("", "shop", root).Fixes},
	}
	short := w.repository("short")
	advisories = append(advisories, traversal("shallow-history", "shallow", root), traversal("history-too-short", "short", short.Commit("Fix", files{"app.py": confined})))
	short.Git("clone", "--quiet", "--bare", "--depth=1", "file://"+short.Dir, w.mirrorOf("shallow"))

	p := w.reviewed(advisories...)
	got := fates(p)
	for _, advisory := range advisories {
		if string(got[advisory.ID]) != advisory.ID {
			t.Errorf("%s: got %q", advisory.ID, got[advisory.ID])
		}
	}
	for _, exclusion := range p.Excluded {
		if exclusion.Detail == "" || strings.Contains(exclusion.Detail, os.TempDir()) {
			t.Errorf("%s has the detail %q", exclusion.ID, exclusion.Detail)
		}
	}
}

func TestAnAmbiguousAbbreviationIsNotGuessed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	seen := map[git.ID]bool{}
	for _, id := range w.repository("shop").Commits(make([]gittest.Change, 1500)...) {
		if seen[id[:4]] {
			if got := fates(w.draft(traversal("A", "shop", id[:4]))); got["A"] != manifest.AmbiguousCommit {
				t.Errorf("got %v", got)
			}
			return
		}
		seen[id[:4]] = true
	}
	t.Fatal("no two commits share a prefix")
}

func TestALabelComesFromTheFixAndNeverFromWhereTheDefectCameIn(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	repo := w.repository("shop", "--object-format=sha256")
	repo.Commit("Move", files{"app.py": gittest.Removed, "lib/files.py": "\n\n" + twoFunctions})
	parent := w.features(repo, 2)[1]
	repo.Branch("topic", parent)
	repo.Commit("Start the fix", files{"lib/files.py": "\n\n" + strings.Replace(twoFunctions, "return 1", "return 2", 1)})
	side := repo.Commit("Finish it", files{"lib/files.py": confined})
	repo.Switch("main")
	fix := repo.Merge("Merge", side, files{"lib/files.py": confined})

	p := w.draft(traversal("A", "shop", fix))
	want := []scoring.Label{{
		Scope:      scoring.Scope{Family: "path-traversal", Ecosystem: scoring.Python},
		Sites:      []scoring.Site{{Path: "lib/files.py", Function: "read", StartLine: 5, EndLine: 7}},
		FixedSites: []scoring.Site{{Path: "lib/files.py", Function: "read", StartLine: 3, EndLine: 5}},
	}}
	if diff := cmp.Diff(want, p.Positives[0].Labels); diff != "" {
		t.Error(diff)
	}
	if head := stored(w, p.Positives[0].Vulnerable).Head; git.ID(head.Commit) != parent || len(head.Edits) > 0 {
		t.Errorf("the vulnerable revision is %+v, want the fix's first parent %s", head, parent)
	}
}

func TestOneDefectIsCountedOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	repo := w.repository("shop")
	base := w.features(repo, 8)[7]
	repo.Branch("stable", base)
	backport := repo.Commit("Backport", files{"app.py": "# old\n" + confined})
	repo.Branch("older", base)
	adapted := repo.Commit("Adapt", files{"app.py": strings.Replace(twoFunctions, "join(", "safe_join(", 1)})
	repo.Switch("main")
	fix := repo.Commit("Fix", files{"app.py": confined})
	w.features(repo, 1)
	followUp := repo.Commit("Follow up", files{"app.py": strings.Replace(confined, "join(", "jail(", 1)})
	repo.Git("clone", "--quiet", "--bare", repo.Dir, w.mirrorOf("zfork"))

	advisories := []manifest.Advisory{traversal("A", "shop", followUp, backport, adapted, fix[:9], fix), traversal("B", "shop", backport), traversal("C", "zfork", fix)}
	p := w.draft(advisories...)
	want := map[string]manifest.Reason{"A": "kept", "B@" + string(backport[:12]): manifest.DuplicateFix}
	for _, id := range []git.ID{followUp, backport, adapted} {
		want["A@"+string(id[:12])] = manifest.DuplicateFix
	}
	if diff := cmp.Diff(want, fates(p)); diff != "" {
		t.Fatal(diff)
	}
	if got := p.Positives[0]; git.ID(got.Commit) != fix || !slices.Equal(got.Advisories, []string{"A", "B", "C"}) {
		t.Errorf("the positive is %s for %v", got.Commit, got.Advisories)
	}

	// Reviewers who reject the first fix can take the follow-up.
	selection := w.selection(advisories...)
	selection.Chosen = selection.Chosen[1:]
	if p := stored(w, w.assemble(selection)); len(p.Positives) != 1 || git.ID(p.Positives[0].Commit) != followUp {
		t.Errorf("the positives are %+v", p.Positives)
	}
}

func TestAFixForTwoScopesIsOnePositiveWithALabelInEach(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	repo := w.repository("shop")
	w.features(repo, 4)
	first := traversal("A", "shop", repo.Commit("Fix", files{"app.py": confined}))
	p := w.draft(first, manifest.Advisory{ID: "B", CWEs: []scoring.CWE{78}, Fixes: first.Fixes})
	var scopes []string
	for _, label := range p.Positives[0].Labels {
		scopes = append(scopes, label.Scope.String())
	}
	if len(p.Positives) != 1 || len(p.Ordinary) != 2 || !slices.Equal(scopes, []string{"command-injection/python", "path-traversal/python"}) {
		t.Errorf("%d positives and %d pushes, in %v", len(p.Positives), len(p.Ordinary), scopes)
	}
}

func TestRealAndSyntheticSourcesAreNeverPooled(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	synthetic := traversal("A", "shop", "abcdef0")
	public := manifest.Advisory{ID: "B", Fixes: []manifest.Fix{{Repository: "github.com/acme/shop", Commit: "abcdef0"}}}
	if !w.draft(synthetic).Synthetic || w.draft(public).Synthetic {
		t.Error("a population is marked wrongly")
	}
	_, err := w.builder.Source(t.Context(), w.policy, scoring.DefaultVocabulary(), []manifest.Advisory{synthetic, public})
	if err == nil || !strings.Contains(err.Error(), "never pooled") {
		t.Errorf("got %v", err)
	}
}

func severalRepositories(w *world) (repos []*gittest.Repo, advisories []manifest.Advisory) {
	for i := range 3 {
		name := fmt.Sprint("shop", i)
		repo := w.repository(name)
		w.features(repo, 8)
		fix := repo.Commit("Fix", files{"app.py": confined})
		repos, advisories = append(repos, repo), append(advisories, traversal("A"+name, name, fix, "0000000"))
	}
	return repos, advisories
}

func TestTheSameSourcesGiveTheSameIdentity(t *testing.T) {
	t.Parallel()
	here, there := newWorld(t), newWorld(t)
	here.builder.Workers, there.builder.Workers = 1, 3
	_, advisories := severalRepositories(here)
	want := here.assemble(here.selection(advisories...))

	repos, advisories := severalRepositories(there)
	slices.Reverse(advisories)
	slices.Reverse(advisories[0].Fixes)
	repos[0].Git("gc", "--quiet")
	selection := there.selection(append(advisories, advisories[1])...)
	slices.Reverse(selection.Chosen)
	if got := there.assemble(selection); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	there.policy.Seed = "another"
	if cmp.Equal(drawnCommits(there.draft(advisories...)), drawnCommits(stored(here, want))) {
		t.Error("the seed does not steer the draw")
	}
}

func TestSourcingResumesWithTheSameDecisions(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	dir := t.TempDir()
	restart := func() {
		w.check(w.builder.Store.Close())
		backend, err := store.Dir(dir)
		w.check(err)
		w.builder.Store, err = store.Open(t.Context(), backend, store.Options{})
		w.check(err)
	}
	repos, advisories := severalRepositories(w)
	for i := range advisories {
		advisories[i].Fixes = advisories[i].Fixes[:1]
	}
	want := w.assemble(w.selection(advisories...))

	restart()
	w.selection(advisories[0])
	w.features(repos[0], 30)
	restart()
	if got := w.assemble(w.selection(advisories...)); got != want {
		t.Errorf("after the repository grew: got %s, want %s", got, want)
	}
	restart()
	w.builder.Mirrors.Dir = t.TempDir()
	if got := w.assemble(w.selection(advisories...)); got != want {
		t.Errorf("with every mirror lost: got %s, want %s", got, want)
	}
}

// complement stands in for encryption.
type complement struct{}

func (complement) Seal(data []byte) ([]byte, error) {
	out := make([]byte, len(data))
	for i, b := range data {
		out[i] = ^b
	}
	return out, nil
}

func (c complement) Unseal(data []byte) ([]byte, error) { return c.Seal(data) }

func TestSealedProgressCannotBeMatchedToARepository(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	repo := w.repository("shop")
	w.features(repo, 2)
	advisory := traversal("A", "shop", repo.Commit("Fix", files{"app.py": confined}))
	public := w.builder.Store
	progress := func() map[string]store.Link {
		names, err := public.Names(t.Context(), "sourcing/")
		w.check(err)
		return names
	}
	w.builder.Store = public.Sealing(complement{}, []byte(strings.Repeat("secret", 8))).Unsealing(complement{})
	if first := w.assemble(w.selection(advisory)); w.assemble(w.selection(advisory)) != first {
		t.Error("resuming gave another population")
	}
	sealed := progress()
	for name, link := range sealed {
		if raw, err := public.Read(t.Context(), link.Digest); err != nil || !raw.Sealed {
			t.Errorf("%s is not sealed: %v", name, err)
		}
	}
	// Someone without the secret who guesses the repository and the policy finds no name taken.
	w.builder.Store = public
	w.draft(advisory)
	if len(sealed) == 0 || len(progress()) != 2*len(sealed) {
		t.Errorf("%d sealed names, and %d after sourcing in the open", len(sealed), len(progress()))
	}
}

func TestATransientFailureIsTriedAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	repo := w.repository("shop")
	pushes := w.features(repo, 2)
	fix := repo.Commit("Fix", files{"app.py": confined})
	advisory := traversal("A", "shop", fix)
	expect := func(want manifest.Reason) {
		t.Helper()
		if got := fates(w.reviewed(advisory))["A"]; got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	restoreFix, restorePush := loseBlob(w, repo, fix, "app.py"), loseBlob(w, repo, pushes[0], "feature1.py")
	w.check(os.Rename(repo.Dir, repo.Dir+"-away"))
	expect(manifest.RepositoryUnavailable)
	w.check(os.Rename(repo.Dir+"-away", repo.Dir))
	expect(manifest.ObjectsMissing)
	restoreFix()
	expect(manifest.HistoryTooShort)
	if got := fates(w.draft(advisory))[string(repositoryID("shop"))+"@"+string(pushes[0])]; got != manifest.ObjectsMissing {
		t.Errorf("the unreadable push is recorded as %q", got)
	}
	restorePush()
	expect("kept")
}

func TestAFormerNameIsTheSameRepository(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	repo := w.repository("old")
	w.features(repo, 4)
	first := traversal("A", "old", repo.Commit("Fix", files{"app.py": confined}))
	second := traversal("B", "new", repo.Commit("Fix", files{"app.py": confined + "x = 1\n"}))
	second.Fixes[0].FormerNames = []manifest.RepositoryID{repositoryID("old")}
	p := w.draft(first, second)
	if len(p.Positives) != 2 || len(p.Repositories) != 1 || p.Repositories[0].ID != repositoryID("new") {
		t.Errorf("fates %v in %+v", fates(p), p.Repositories)
	}
}

func TestABadRequestIsRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	elsewhere := *w.builder
	elsewhere.Mirrors.Dir = filepath.Join(t.TempDir(), "absent")
	for want, tc := range map[string]struct {
		builder    *population.Builder
		policy     manifest.DrawPolicy
		advisories []manifest.Advisory
	}{
		"must each be 1 or more": {w.builder, manifest.DrawPolicy{}, nil},
		"needs a Store":          {&population.Builder{}, w.policy, nil},
		"directory of mirrors":   {&elsewhere, w.policy, nil},
		"two different":          {w.builder, w.policy, []manifest.Advisory{{ID: "A"}, {ID: "A", Withdrawn: true}}},
	} {
		if _, err := tc.builder.Source(t.Context(), tc.policy, scoring.DefaultVocabulary(), tc.advisories); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
