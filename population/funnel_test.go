package population_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

func TestEveryAdvisoryIsACaseOrMergedIntoOneOrExcluded(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.policy.OrdinaryPerPositive, w.policy.MaxPositivesPerRepository = 1, 2
	repo := w.repository("shop")
	repo.Commit("Script", files{"a.js": "a()\n"})
	base := w.features(repo, 1)[0]
	repo.Branch("stable", base)
	commits := []git.ID{"0123456789abcdef", repo.Commit("Backport", opening("jail(path)"))}
	repo.Switch("main")
	commits = append(commits,
		repo.Commit("Fix", opening("jail(path)")), repo.Commit("Follow up", opening("jail(path, 2)")), repo.Commit("Undo", opening("jail(path)")),
		repo.Commit("Fix", files{"a.js": "safe()\n"}), repo.Commit("Fix", files{"a.js": "safer()\n", "app.py": confined}),
		repo.Commit("Note", files{"README.md": "Fixed\n"}), repo.Commit("1.0.1", opening("open(path, 1)")),
	)
	rounds := 40
	if testing.Short() {
		rounds = 8
	}
	merged, reasons := 0, map[manifest.Reason]int{}
	for seed := range uint64(rounds) {
		r := rand.New(rand.NewPCG(seed, 0))
		advisories := randomAdvisories(r, commits)
		selection := w.selection(advisories...)
		selection.Grade = pick(r, manifest.Draft, manifest.Development)
		if len(selection.Chosen) > 0 && r.IntN(3) == 0 {
			selection.Chosen = selection.Chosen[1:]
		}
		p := stored(w, w.assemble(selection))

		times := map[string]int{}
		for _, positive := range p.Positives {
			for _, id := range positive.Advisories {
				times[id]++
			}
		}
		for _, a := range advisories {
			if times[a.ID] == 0 {
				times[a.ID] = len(slices.DeleteFunc(slices.Clone(p.Excluded), func(e manifest.Exclusion) bool { return e.ID != a.ID }))
			}
			if times[a.ID] != 1 {
				t.Fatalf("seed %d: %s is accounted for %d times\n%+v\n%v", seed, a.ID, times[a.ID], advisories, p.Excluded)
			}
		}
		funnel := p.Funnel(stored(w, p.Sourcing))
		sum := funnel.Kept + len(funnel.Merged)
		for reason, n := range funnel.Excluded {
			sum, reasons[reason] = sum+n, reasons[reason]+n
		}
		if merged += len(funnel.Merged); sum != len(advisories) || funnel.Advisories != sum || funnel.Kept != len(p.Positives) {
			t.Fatalf("seed %d: %d advisories and %d positives give %+v", seed, len(advisories), len(p.Positives), funnel)
		}
	}
	if !testing.Short() && (merged == 0 || len(reasons) < 10) {
		t.Errorf("the advisories are too alike to show much: %d merged, and the reasons %v", merged, slices.Collect(maps.Keys(reasons)))
	}
}

func randomAdvisories(r *rand.Rand, commits []git.ID) []manifest.Advisory {
	advisories := make([]manifest.Advisory, 1+r.IntN(8))
	for i := range advisories {
		a := manifest.Advisory{ID: fmt.Sprint("A", i), CWEs: []scoring.CWE{pick(r, 22, 22, 79, scoring.CWE(1))}, Withdrawn: r.IntN(20) == 0}
		a.Ecosystem = pick(r, "", "", scoring.Python, scoring.JavaScript, "cobol")
		for range pick(r, 0, 1, 1, 1, 2, 3) {
			repository := repositoryID(pick(r, "shop", "shop", "shop", "shop", "shop", "gone"))
			a.Fixes = append(a.Fixes, manifest.Fix{Repository: repository, Commit: string(pick(r, commits...)), Part: r.IntN(4) == 0, FromVersion: r.IntN(10) == 0})
		}
		advisories[i] = a
	}
	return advisories
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func TestAnAdvisoryThatSharesAnExcludedFixIsExcludedToo(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	fix := w.repository("shop").Commit("Fix", files{"app.py": confined})
	got := fates(w.reviewed(traversal("A", "shop", fix), traversal("B", "shop", fix)))
	if want := (map[string]manifest.Reason{"A": manifest.HistoryTooShort, "B": manifest.HistoryTooShort}); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAListOfConsequencesNamesOneFamily(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	advisory := traversal("A", "shop", w.repository("shop").Commit("Fix", files{"app.py": confined}))
	advisory.CWEs = []scoring.CWE{78, 79, 94, 400, 915}
	if labels := w.draft(advisory).Positives[0].Labels; len(labels) != 1 || labels[0].Scope.Family != "prototype-pollution" {
		t.Errorf("the labels are %+v", labels)
	}
}
