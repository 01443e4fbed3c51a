package population

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// planDraws returns a question for each repository and ecosystem. A reviewed repository
// has one ecosystem, so if its positives are in two they are excluded.
func planDraws(sourcing manifest.Sourcing, positives []chosenFix, selection Selection) ([]drawQuestion, []manifest.Exclusion) {
	byRepository := groupBy(positives, func(p chosenFix) manifest.RepositoryID { return p.Repository })
	var questions []drawQuestion
	var excluded []manifest.Exclusion
	for _, repository := range sourcing.Repositories {
		q := drawQuestion{Draft: selection.Grade == manifest.Draft, Policy: sourcing.Policy, Repository: repository}
		if sourcing.Rules != 0 || q.Draft {
			q.Edition = edition
		}
		own := byRepository[repository.ID]
		byEcosystem := groupBy(own, chosenFix.ecosystem)
		if len(byEcosystem) > 1 && !q.Draft {
			for _, positive := range own {
				excluded = append(excluded, excludef(manifest.NoScopeEvidence, "%s has positives in two ecosystems", repository.ID).exclusion(positive.ID))
			}
			continue
		}
		for _, id := range slices.Sorted(maps.Keys(selection.DroppedPushes)) {
			if commit, ok := strings.CutPrefix(id, string(repository.ID)+"@"); ok {
				q.Dropped = append(q.Dropped, manifest.GitID(commit))
			}
		}
		underCap := rankedFixes(q.Policy, own)[:min(len(own), q.Policy.MaxPositivesPerRepository)]
		shares := groupBy(underCap, chosenFix.ecosystem)
		for _, ecosystem := range slices.Sorted(maps.Keys(byEcosystem)) {
			q.Ecosystem, q.Positives, q.Ceded = ecosystem, byEcosystem[ecosystem], len(underCap)-len(shares[ecosystem])
			questions = append(questions, q)
		}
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
			} else if questions[group[0]].Edition == 0 {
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
func (b *Builder) drawAll(ctx context.Context, questions []drawQuestion, advisories []manifest.Advisory) ([]draw, error) {
	var fixes []manifest.Fix
	for _, advisory := range advisories {
		fixes = append(fixes, advisory.Fixes...)
	}
	named := groupBy(fixes, func(fix manifest.Fix) string { return abbreviated(fix.Commit) })
	draws, groups := make([]draw, len(questions)), relatives(questions)
	err := b.inParallel(ctx, "drawing", len(groups), func(ctx context.Context, g int) error {
		var taken []manifest.GitID
		for _, i := range groups[g] {
			q := questions[i]
			q.Taken = taken
			d, err := b.answer(ctx, q, named)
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

// answer draws as if the question listed every fix that is named, by its abbreviation. It lists only those
// that the draw meets, which is nearly always none, so that a fix added elsewhere leaves the question as it was.
func (b *Builder) answer(ctx context.Context, q drawQuestion, named map[string][]manifest.Fix) (draw, error) {
	work := func(batch *store.Batch) (draw, bool, error) { return b.draw(ctx, batch, q) }
	if q.Edition == 0 {
		return claimed(ctx, b.Store, q, work)
	}
	for {
		d, err := memoized(ctx, b.Store, q, work)
		listed := len(q.ForeignFixes)
		for _, start := range d.Met {
			for n := range len(start) {
				for _, fix := range named[start[:n+1]] {
					q.ForeignFixes = append(q.ForeignFixes, fix.Commit)
				}
			}
		}
		if q.ForeignFixes = sortedSet(q.ForeignFixes); err != nil || len(q.ForeignFixes) == listed {
			return d, err
		}
	}
}
