package population

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// Assemble makes the cases of a selection: each positive's pair, and its share of ordinary pushes.
//
// It leaves out, with the reason, an advisory's second fix and positives beyond a repository's cap.
// Unless it makes a draft, it also leaves out those that a history is too short for, and those of a
// repository whose labels are in two ecosystems. [manifest.Population.Funnel] accounts for every advisory.
func (b *Builder) Assemble(ctx context.Context, selection Selection) (store.Ref[manifest.Population], error) {
	var none store.Ref[manifest.Population]
	if err := b.check(); err != nil {
		return none, err
	}
	if !slices.Contains([]manifest.Grade{manifest.Draft, manifest.Development, manifest.Admission}, selection.Grade) {
		return none, fmt.Errorf("%q is not a grade", selection.Grade)
	}
	sourcing, err := store.Get(ctx, b.Store, selection.Sourcing)
	if err != nil {
		return none, err
	}
	if sourcing.Policy.NoOrdinary && selection.Grade != manifest.Draft {
		return none, errors.New("only a draft can do without ordinary pushes; source again without NoOrdinary")
	}
	candidates := make([]manifest.Candidate, len(sourcing.Candidates))
	for i, ref := range sourcing.Candidates {
		if candidates[i], err = store.Get(ctx, b.Store, ref); err != nil {
			return none, err
		}
	}
	positives, repeats, err := chosenPositives(sourcing.Candidates, candidates, selection.Chosen)
	if err != nil {
		return none, err
	}
	questions, unsettled := planDraws(sourcing, positives, selection)
	draws, err := b.drawAll(ctx, questions, sourcing.Advisories)
	if err != nil {
		return none, err
	}
	population := manifest.Population{
		Name: selection.Name, Grade: selection.Grade, Synthetic: sourcing.Synthetic || selection.Synthetic, Sourcing: selection.Sourcing,
		Excluded: slices.Concat(sourcing.Excluded, selection.Excluded, repeats, unsettled), Ecosystems: selection.Ecosystems,
	}
	for i, d := range draws {
		addDraw(&population, questions[i], d, selection.DroppedPushes)
	}
	population.Excluded = append(population.Excluded, unmentioned(population, candidates)...)
	slices.SortFunc(population.Positives, func(a, b manifest.Positive) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(population.Ordinary, func(a, b manifest.Ordinary) int { return cmp.Compare(a.ID(), b.ID()) })
	population.Excluded = sortExclusions(population.Excluded)
	return store.Put(ctx, b.Store, population)
}

// addDraw adds one answer to a population. Those about one repository come together.
func addDraw(population *manifest.Population, q drawQuestion, d draw, dropped map[string]string) {
	population.Excluded = append(population.Excluded, d.Excluded...)
	if len(d.Positives) == 0 {
		return
	}
	population.Positives = append(population.Positives, d.Positives...)
	population.Ordinary = append(population.Ordinary, d.Ordinary...)
	if n := len(population.Repositories); n == 0 || population.Repositories[n-1].ID != q.Repository.ID {
		population.Repositories = append(population.Repositories, q.Repository)
	}
	for _, commit := range q.Dropped {
		id := manifest.Ordinary{Repository: q.Repository.ID, Commit: commit}.ID()
		population.Excluded = append(population.Excluded, manifest.Exclusion{ID: id, Reason: manifest.PushHoldsDefect, Detail: dropped[id]})
	}
	if wanted := len(d.Positives) * min(pushesPerPositive(q.Policy), math.MaxInt32); len(d.Ordinary) < wanted {
		short := manifest.ShortHistory{Repository: q.Repository.ID, Ecosystem: q.Ecosystem, Wanted: wanted, Drawn: len(d.Ordinary)}
		population.ShortHistories = append(population.ShortHistories, short)
	}
}

// unmentioned excludes the advisories that a population would pass over in silence,
// because a candidate that stands for several is left out under the id of the first.
func unmentioned(population manifest.Population, candidates []manifest.Candidate) []manifest.Exclusion {
	exclusions, mentioned := map[string]manifest.Exclusion{}, map[string]bool{}
	for _, exclusion := range population.Excluded {
		exclusions[exclusion.ID], mentioned[exclusion.ID] = exclusion, true
	}
	for _, positive := range population.Positives {
		maps.Copy(mentioned, setOf(positive.Advisories))
	}
	var excluded []manifest.Exclusion
	for _, candidate := range candidates {
		o := excludef(manifest.NotReviewed, "it was not chosen")
		if shared, ok := exclusions[candidate.ID]; ok {
			o = excludef(shared.Reason, "its fix is that of %s: %s", candidate.ID, shared.Detail)
		}
		for _, advisory := range candidate.Advisories {
			if !mentioned[advisory.ID] {
				mentioned[advisory.ID], excluded = true, append(excluded, o.exclusion(advisory.ID))
			}
		}
	}
	return excluded
}

// chosenPositives checks the choices, and keeps the first fix of each advisory in the sourcing's order of preference.
func chosenPositives(refs []store.Ref[manifest.Candidate], candidates []manifest.Candidate, chosen []Choice) ([]chosenFix, []manifest.Exclusion, error) {
	choices := groupBy(chosen, func(c Choice) store.Ref[manifest.Candidate] { return c.Candidate })
	var positives []chosenFix
	var repeats []manifest.Exclusion
	countedAs := map[string]string{}
	for i, candidate := range candidates {
		if len(choices[refs[i]]) != 1 {
			continue
		}
		positive, err := positiveOf(choices[refs[i]][0], candidate)
		if err != nil {
			return nil, nil, fmt.Errorf("candidate %s: %w", candidate.ID, err)
		}
		if i := slices.IndexFunc(positive.Advisories, func(id string) bool { return countedAs[id] != "" }); i >= 0 {
			o := excludef(manifest.DuplicateFix, "the advisory is already counted, as %s", countedAs[positive.Advisories[i]])
			repeats = append(repeats, o.exclusion(positive.ID))
			continue
		}
		for _, id := range positive.Advisories {
			countedAs[id] = positive.ID
		}
		positives = append(positives, positive)
	}
	if len(positives)+len(repeats) != len(chosen) {
		return nil, nil, errors.New("a candidate is chosen twice, or belongs to another sourcing")
	}
	return positives, repeats, nil
}
