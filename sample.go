package assay

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

func (plan Plan) checkSample() error {
	if plan.Sample < 0 || plan.Sample == 0 && plan.SampleSeed != "" {
		return errors.New("a sample needs a size of 1 or more")
	}
	return nil
}

// sample returns the first n fixes of a draft in a seeded order, each with its share of its
// repository's ordinary pushes. The order does not depend on n, so a sample holds every smaller one.
func sample(whole manifest.Population, n int, seed string) manifest.Population {
	if n >= len(whole.Positives) {
		return whole
	}
	rank := func(id string) string { return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", seed, id))) }
	chosen := balanced(whole.Positives, n, rank)

	part := whole
	part.Positives, part.Ordinary, part.Excluded = nil, nil, slices.Clone(whole.Excluded)
	type history struct {
		repository manifest.RepositoryID
		ecosystem  scoring.Ecosystem
	}
	fixes, kept := map[history]int{}, map[history]int{}
	for _, positive := range whole.Positives {
		h := history{positive.Repository, positive.Labels[0].Scope.Ecosystem}
		if fixes[h]++; chosen[positive.ID] {
			kept[h]++
			part.Positives = append(part.Positives, positive)
		} else {
			part.Excluded = append(part.Excluded, manifest.Exclusion{ID: positive.ID, Reason: manifest.NotSampled})
		}
	}
	ranks := map[history][]string{}
	for _, push := range whole.Ordinary {
		h := history{push.Repository, push.Ecosystem}
		ranks[h] = append(ranks[h], rank(push.ID()))
	}
	drawn := map[string]bool{}
	for h, own := range ranks {
		if slices.Sort(own); kept[h] > 0 {
			for _, r := range own[:(len(own)*kept[h]+fixes[h]-1)/fixes[h]] {
				drawn[r] = true
			}
		}
	}
	part.Ordinary = slices.DeleteFunc(slices.Clone(whole.Ordinary), func(push manifest.Ordinary) bool { return !drawn[rank(push.ID())] })
	part.ShortHistories = slices.DeleteFunc(slices.Clone(whole.ShortHistories), func(s manifest.ShortHistory) bool {
		return kept[history{s.Repository, s.Ecosystem}] == 0
	})
	part.Repositories = slices.DeleteFunc(slices.Clone(whole.Repositories), func(r manifest.Repository) bool {
		return !slices.ContainsFunc(part.Positives, func(p manifest.Positive) bool { return p.Repository == r.ID })
	})
	slices.SortStableFunc(part.Excluded, func(a, b manifest.Exclusion) int { return cmp.Compare(a.ID, b.ID) })
	return part
}

// balanced chooses n fixes, each for the scope that has the fewest so far and still has one to give.
func balanced(positives []manifest.Positive, n int, rank func(string) string) map[string]bool {
	ranks := map[string]string{}
	for _, p := range positives {
		ranks[p.ID] = rank(p.ID)
	}
	left := slices.SortedFunc(slices.Values(positives), func(a, b manifest.Positive) int { return cmp.Compare(ranks[a.ID], ranks[b.ID]) })
	chosen, pairs := map[string]bool{}, map[scoring.Scope]int{}
	for range n {
		best, fewest := 0, n
		for i, p := range left {
			for _, label := range p.Labels {
				if pairs[label.Scope] < fewest {
					best, fewest = i, pairs[label.Scope]
				}
			}
		}
		for _, label := range left[best].Labels {
			pairs[label.Scope]++
		}
		chosen[left[best].ID] = true
		left = slices.Delete(left, best, best+1)
	}
	return chosen
}
