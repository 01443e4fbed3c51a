package population_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// A world is a directory of mirrors, and a builder that reads it.
type world struct {
	t       testing.TB
	builder *population.Builder
	policy  manifest.DrawPolicy
	serial  int
}

func newWorld(t testing.TB) *world {
	w := &world{t: t, policy: population.DefaultDrawPolicy()}
	w.policy.OrdinaryPerPositive = 2
	w.builder = &population.Builder{Mirrors: population.Mirrors{Dir: t.TempDir()}, Parser: syntax.New()}
	w.forget()
	return w
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// forget gives the builder an empty store.
func (w *world) forget() {
	var err error
	w.builder.Store, err = store.Open(w.t.Context(), store.Memory(), store.Options{})
	w.check(err)
}

func stored[T store.Object](w *world, ref store.Ref[T]) T {
	w.t.Helper()
	object, err := store.Get(w.t.Context(), w.builder.Store, ref)
	w.check(err)
	return object
}

func repositoryID(name string) manifest.RepositoryID {
	return manifest.RepositoryID("forge.invalid/acme/" + name)
}

func (w *world) mirrorOf(name string) string {
	return filepath.Join(w.builder.Mirrors.Dir, "acme", name)
}

// repository makes a mirror whose first commit holds twoFunctions as app.py.
func (w *world) repository(name string, flags ...string) *gittest.Repo {
	repo := gittest.NewAt(w.t, w.mirrorOf(name), flags...)
	repo.Commit("Start "+name, files{"app.py": twoFunctions})
	return repo
}

// feature returns a change to Python that is like no other.
func (w *world) feature() files {
	w.serial++
	return files{fmt.Sprintf("feature%d.py", w.serial): fmt.Sprintf("def feature():\n    return %d\n", w.serial)}
}

// features adds eligible commits.
func (w *world) features(repo *gittest.Repo, n int) []git.ID {
	changes := make([]gittest.Change, n)
	for i := range changes {
		changes[i] = gittest.Change{Message: "Add a feature", Files: w.feature()}
	}
	return repo.Commits(changes...)
}

func traversal(id, repository string, commits ...git.ID) manifest.Advisory {
	advisory := manifest.Advisory{ID: id, CWEs: []scoring.CWE{22}}
	for _, commit := range commits {
		advisory.Fixes = append(advisory.Fixes, manifest.Fix{Repository: repositoryID(repository), Commit: string(commit)})
	}
	return advisory
}

func (w *world) selection(advisories ...manifest.Advisory) population.Selection {
	w.t.Helper()
	sourcing, err := w.builder.Source(w.t.Context(), w.policy, scoring.DefaultVocabulary(), advisories)
	w.check(err)
	selection, err := w.builder.Unreviewed(w.t.Context(), sourcing)
	w.check(err)
	return selection
}

func (w *world) assemble(selection population.Selection) store.Ref[manifest.Population] {
	w.t.Helper()
	ref, err := w.builder.Assemble(w.t.Context(), selection)
	w.check(err)
	return ref
}

func (w *world) draft(advisories ...manifest.Advisory) manifest.Population {
	w.t.Helper()
	return stored(w, w.assemble(w.selection(advisories...)))
}

// reviewed assembles what a freeze would, had reviewers confirmed every proposal.
func (w *world) reviewed(advisories ...manifest.Advisory) manifest.Population {
	w.t.Helper()
	selection := w.selection(advisories...)
	selection.Grade = manifest.Development
	return stored(w, w.assemble(selection))
}

// fates maps each positive to "kept", and each exclusion to its reason.
func fates(p manifest.Population) map[string]manifest.Reason {
	fates := map[string]manifest.Reason{}
	for _, positive := range p.Positives {
		fates[positive.ID] = "kept"
	}
	for _, exclusion := range p.Excluded {
		fates[exclusion.ID] += exclusion.Reason
	}
	return fates
}

func drawnCommits(p manifest.Population) map[git.ID]bool {
	commits := map[git.ID]bool{}
	for _, ordinary := range p.Ordinary {
		commits[git.ID(ordinary.Commit)] = true
	}
	return commits
}
