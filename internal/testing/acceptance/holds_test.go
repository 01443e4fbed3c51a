package acceptance_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"filippo.io/age"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/internal/demo"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
)

// renamedCopy puts a copy of a repository among the mirrors, and returns its name.
func renamedCopy(id manifest.RepositoryID) manifest.RepositoryID {
	dir := must(population.Mirrors{Dir: smallWorld().Mirrors}.Locate(context.Background(), manifest.Repository{ID: id}))
	check(os.CopyFS(filepath.Join(smallWorld().Mirrors, "someone", "renamed.git"), os.DirFS(dir)))
	return host + "/someone/renamed"
}

func TestAReservedRepositoryNeverEntersAnAdmission(t *testing.T) {
	full(t)
	id := smallWorld().Repositories[0]
	roots := must(population.Mirrors{Dir: smallWorld().Mirrors}.Describe(t.Context(), manifest.Repository{ID: id})).Roots
	elsewhere := manifest.Repository{ID: "github.com/some/fork"}
	related := func(kind census.RelationKind) census.Census {
		return census.Of(census.Tuning, "", elsewhere).With(census.Census{Relations: []census.Relation{{From: elsewhere.ID, To: id, Kind: kind}}})
	}
	for name, tc := range map[string]struct {
		census    census.Census
		positives int
	}{
		"by name":            {census.Of(census.Tuning, "", manifest.Repository{ID: id}), 0},
		"by alias":           {related(census.Alias), 0},
		"by redirect":        {related(census.Redirect), 0},
		"by a shared root":   {census.Of(census.Mining, "", manifest.Repository{ID: elsewhere.ID, Roots: roots}), 0},
		"by a mirror's root": {census.Of(census.Mining, "", manifest.Repository{ID: renamedCopy(id)}), 0},
		"only listed":        {census.Of(census.Listed, "", manifest.Repository{ID: id}), 4},
	} {
		t.Run(name, func(t *testing.T) {
			r := sourced()
			check(demo.ReviewAll(r.ctx, r.Engine, "small", reviewer))
			check(r.owner.Reserve(r.ctx, tc.census))
			frozen, err := r.Freeze(r.ctx, "small")
			wantEqual(t, "positives", frozen.Manifest.Counts.Positives, tc.positives)
			if tc.positives == 0 {
				wantError(t, err, assay.ErrRefused, "reserved: 4")
			}
		})
	}
}

func TestDraftsAndDevelopmentReserveWhatTheyTouch(t *testing.T) {
	drafted := empty()
	must(drafted.owner.Draft(drafted.ctx, manifest.DrawPolicy{}, advisoriesOf(smallWorld())...))
	for _, r := range []*rig{drafted, developed()} {
		if _, reserved := must(r.Census(r.ctx)).Why(manifest.Repository{ID: smallWorld().Repositories[0]}); !reserved {
			t.Error("the repository is not reserved")
		}
		r.review(policy("later"), smallWorld())
		wantError(t, errorOf(r.Freeze(r.ctx, "later")), assay.ErrRefused, "reserved: 4")
	}
}

func TestARepositoryServesOneAdmissionOnly(t *testing.T) {
	full(t)
	r := sourced()
	again := func() error { return errorOf(r.Source(r.ctx, policy("two"), producer, advisoriesOf(smallWorld())...)) }
	wantError(t, again(), assay.ErrRefused, "is held by small")

	// Neither a narrower sourcing nor a withdrawal frees it: its reviews may be opened yet, or have leaked.
	must(r.Source(r.ctx, policy("small"), producer, advisoriesOf(otherWorld())[0]))
	wantError(t, again(), assay.ErrRefused, "is held by small")
	check(r.Withdraw(r.ctx, "small", reviewer, "its labels leaked", "two"))
	wantError(t, again(), assay.ErrRefused, "is held by small")

	// A custodian who cannot open the hold key cannot show that there is no overlap.
	key, p := must(age.GenerateX25519Identity()), policy("three")
	p.Keyholders = []string{key.Recipient().String()}
	newcomer := func() error {
		return errorOf(r.engine(0, key).Source(r.ctx, p, producer, advisoriesOf(fullWorld())[0]))
	}
	wantError(t, newcomer(), assay.ErrRefused, "overlap with small cannot be ruled out")
	must(r.engine(0, key, custodian).Source(r.ctx, p, producer, advisoriesOf(fullWorld())[1]))
	check(r.Demote(r.ctx, "small", "to hand the store over"))
	check(newcomer())
	_, reserved := must(r.Census(r.ctx)).Why(manifest.Repository{ID: smallWorld().Repositories[0]})
	wantEqual(t, "what an earlier sourcing took is reserved", reserved, true)
}

func TestOpeningOnePopulationShowsNothingOfAnother(t *testing.T) {
	full(t)
	held := fullWorld().Advisories[0].Fixes[0]
	shared := fmt.Sprintf("id,repository,commit,cwe\nBOTH,https://%s,%s,78\nBOTH,https://%s,%[2]s,78\n", held.Repository, held.Commit, otherWorld().Repositories[0])
	overlapping := advisoriesOf(fullWorld())[:3]
	overlapping = append(overlapping, advisoriesOf(otherWorld())[0], sourceTree(t.TempDir(), map[string]string{"a.csv": shared}))
	// Only the small world has mirrors, so the held repositories are known by name alone.
	fewMirrors := t.TempDir()
	check(os.Symlink(filepath.Join(smallWorld().Mirrors, "small"), filepath.Join(fewMirrors, "small")))

	plain := registered()
	must(plain.Source(plain.ctx, policy("two"), producer, advisoriesOf(smallWorld())...))
	for _, mirrors := range []string{smallWorld().Mirrors, fewMirrors} {
		r := registered()
		e := must(assay.Open(r.ctx, assay.Config{Store: r.store, Parser: syntax.New(), Identities: identities(), Mirrors: population.Mirrors{Dir: mirrors}}))
		sourced := must(e.Source(r.ctx, policy("two"), producer, append(advisoriesOf(smallWorld()), overlapping...)...))
		wantEqual(t, "candidates", sourced.Candidates, 4)
		wantEqual(t, "left out", len(sourced.Excluded), len(overlapping))
		wantEqual(t, "access", r.last("accessed").Accessed.Collection, "first")
		wantEqual(t, "sourcing", r.last("sourced").Sourced.Sourcing, plain.last("sourced").Sourced.Sourcing)
		wantEqual(t, "names stored", len(must(r.store.Names(r.ctx, ""))), len(must(plain.store.Names(r.ctx, ""))))

		check(r.Demote(r.ctx, "two", "to debug"))
		if found := leaked(r.visible()); len(found) > 0 {
			t.Errorf("the store shows %q", found)
		}
		must(r.Spend(r.ctx, admission("first")))
	}
}

func TestAnAbandonedPopulationIsNeverOpenedAndFreesItsRepositories(t *testing.T) {
	full(t)
	r := registered()
	wantError(t, r.owner.Abandon(r.ctx, "first", reviewer, "a slip"), assay.ErrRefused, "the producer, can abandon")
	check(r.owner.Abandon(r.ctx, "first", producer, "a slip"))
	r.wantUnspent(t, admission("first"), assay.ErrRefused, "was abandoned")
	wantError(t, errorOf(r.Desk(r.ctx, "first")), assay.ErrRefused, "was abandoned")
	wantError(t, r.Demote(r.ctx, "first", "curious"), assay.ErrRefused, "was abandoned")
	wantEqual(t, "candidates of its successor", must(r.Source(r.ctx, policy("two"), producer, advisoriesOf(fullWorld())[0])).Candidates, 1)

	for words, r := range map[string]*rig{"already spent": spent(), "is withdrawn": withdrawn()} {
		wantError(t, r.Abandon(r.ctx, must(r.Status(r.ctx)).Populations[0].Name, producer, "to try again"), nil, words)
	}
}

func TestTwoPopulationsTiedAfterSourcingCannotBothBeSpent(t *testing.T) {
	full(t)
	r := registered()
	must(r.Source(r.ctx, policy("two"), producer, advisoriesOf(smallWorld())...))
	check(r.Reserve(r.ctx, census.Census{Relations: []census.Relation{{From: smallWorld().Repositories[0], To: fullWorld().Repositories[0], Kind: census.Fork}}}))
	r.wantUnspent(t, admission("first"), assay.ErrRefused, "is held by two")
}
