package population

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// Assemble makes the cases of a selection: each positive's pair, and its share of ordinary pushes.
//
// It leaves out, with the reason, an advisory's second fix, the positives of a repository
// whose labels are in two ecosystems, and positives beyond a repository's cap or its history.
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
	positives, repeats, err := b.chosenPositives(ctx, sourcing, selection.Chosen)
	if err != nil {
		return none, err
	}
	questions, unsettled := planDraws(sourcing, positives, selection.DroppedPushes)
	draws, err := b.drawAll(ctx, questions)
	if err != nil {
		return none, err
	}
	population := manifest.Population{
		Name: selection.Name, Grade: selection.Grade, Synthetic: sourcing.Synthetic || selection.Synthetic, Sourcing: selection.Sourcing,
		Excluded: slices.Concat(sourcing.Excluded, selection.Excluded, repeats, unsettled),
	}
	for id, why := range selection.DroppedPushes {
		population.Excluded = append(population.Excluded, manifest.Exclusion{ID: id, Reason: manifest.PushHoldsDefect, Detail: why})
	}
	for i, d := range draws {
		if len(d.Positives) > 0 {
			population.Repositories = append(population.Repositories, questions[i].Repository)
		}
		population.Positives = append(population.Positives, d.Positives...)
		population.Ordinary = append(population.Ordinary, d.Ordinary...)
		population.Excluded = append(population.Excluded, d.Excluded...)
	}
	slices.SortFunc(population.Positives, func(a, b manifest.Positive) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(population.Ordinary, func(a, b manifest.Ordinary) int { return cmp.Compare(a.ID(), b.ID()) })
	population.Excluded = sortExclusions(population.Excluded)
	return store.Put(ctx, b.Store, population)
}

// chosenPositives checks the choices, and keeps the first fix of each advisory in the sourcing's order of preference.
func (b *Builder) chosenPositives(ctx context.Context, sourcing manifest.Sourcing, chosen []Choice) ([]chosenFix, []manifest.Exclusion, error) {
	choices := groupBy(chosen, func(c Choice) store.Ref[manifest.Candidate] { return c.Candidate })
	var positives []chosenFix
	var repeats []manifest.Exclusion
	countedAs := map[string]string{}
	for _, ref := range sourcing.Candidates {
		if len(choices[ref]) != 1 {
			continue
		}
		candidate, err := store.Get(ctx, b.Store, ref)
		if err != nil {
			return nil, nil, err
		}
		positive, err := positiveOf(choices[ref][0], candidate)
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

// planDraws returns one question for each repository whose positives are in one ecosystem, and excludes the other positives.
func planDraws(sourcing manifest.Sourcing, positives []chosenFix, dropped map[string]string) ([]drawQuestion, []manifest.Exclusion) {
	byRepository := groupBy(positives, func(p chosenFix) manifest.RepositoryID { return p.Repository })
	var questions []drawQuestion
	var excluded []manifest.Exclusion
	for _, repository := range sourcing.Repositories {
		own := byRepository[repository.ID]
		byEcosystem := groupBy(own, func(p chosenFix) scoring.Ecosystem { return p.Labels[0].Scope.Ecosystem })
		if len(byEcosystem) != 1 {
			for _, positive := range own {
				excluded = append(excluded, excludef(manifest.NoScopeEvidence, "%s has positives in two ecosystems", repository.ID).exclusion(positive.ID))
			}
			continue
		}
		q := drawQuestion{Policy: sourcing.Policy, Repository: repository, Ecosystem: own[0].Labels[0].Scope.Ecosystem, Positives: own}
		for _, id := range slices.Sorted(maps.Keys(dropped)) {
			if commit, ok := strings.CutPrefix(id, string(repository.ID)+"@"); ok {
				q.Dropped = append(q.Dropped, manifest.GitID(commit))
			}
		}
		questions = append(questions, q)
	}
	for _, group := range relatives(questions) {
		addAdvisories(questions, group, sourcing)
	}
	return questions, excluded
}

// addAdvisories tells a group of related repositories of every advisory about any repository that shares their history.
func addAdvisories(questions []drawQuestion, group []int, sourcing manifest.Sourcing) {
	roots, names := map[manifest.GitID]bool{}, map[manifest.RepositoryID]bool{}
	for _, i := range group {
		maps.Copy(roots, setOf(questions[i].Repository.Roots))
	}
	for _, repository := range sourcing.Repositories {
		if slices.ContainsFunc(repository.Roots, func(root manifest.GitID) bool { return roots[root] }) {
			names[repository.ID] = true
			maps.Copy(names, setOf(repository.FormerNames))
		}
	}
	var own, foreign, ids []string
	for _, advisory := range sourcing.Advisories {
		for _, fix := range advisory.Fixes {
			if names[fix.Repository] {
				own, ids = append(own, fix.Commit), append(append(ids, advisory.ID), advisory.Aliases...)
			} else {
				foreign = append(foreign, fix.Commit)
			}
		}
	}
	for _, i := range group {
		questions[i].Fixes, questions[i].ForeignFixes, questions[i].AdvisoryIDs = sortedSet(own), sortedSet(foreign), sortedSet(ids)
	}
}

// relatives groups the repositories that share a root commit, as forks do.
func relatives(questions []drawQuestion) [][]int {
	var groups [][]int
	for i, q := range questions {
		roots, group := setOf(q.Repository.Roots), []int{i}
		groups = slices.DeleteFunc(groups, func(other []int) bool {
			related := slices.ContainsFunc(other, func(j int) bool {
				return slices.ContainsFunc(questions[j].Repository.Roots, func(root manifest.GitID) bool { return roots[root] })
			})
			if related {
				group = append(group, other...)
			}
			return related
		})
		groups = append(groups, sortedSet(group))
	}
	return groups
}

// drawAll answers each question. Relatives draw one after another, so that no commit is drawn twice.
func (b *Builder) drawAll(ctx context.Context, questions []drawQuestion) ([]draw, error) {
	draws, groups := make([]draw, len(questions)), relatives(questions)
	err := b.inParallel(ctx, "drawing", len(groups), func(ctx context.Context, g int) error {
		var taken []manifest.GitID
		for _, i := range groups[g] {
			q := questions[i]
			q.Taken = taken
			d, err := remember(ctx, b.Store, q, func() (draw, bool, error) { return b.draw(ctx, q) })
			if o := asObstacle(err); o != nil {
				d = draw{}
				for _, positive := range q.Positives {
					d.Excluded = append(d.Excluded, o.exclusion(positive.ID))
				}
			} else if err != nil {
				return fmt.Errorf("drawing from %s: %w", q.Repository.ID, err)
			}
			draws[i] = d
			for _, ordinary := range d.Ordinary {
				taken = append(taken, ordinary.Commit)
			}
		}
		return nil
	})
	return draws, err
}
