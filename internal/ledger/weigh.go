package ledger

import (
	"context"
	"slices"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// A Weighed candidate is one with what a freeze would now make of it.
type Weighed struct {
	Ref       store.Ref[manifest.Candidate]
	Candidate manifest.Candidate
	// Labels is empty exactly when Exclusion says why.
	Labels    []scoring.Label
	Exclusion manifest.Exclusion
}

// A Weighing is a collection's candidates weighed against its reviews and a census.
type Weighing struct {
	Sourcing   store.Ref[manifest.Sourcing]
	Census     census.Census
	Reviews    Reviews
	Candidates []Weighed
}

// Weigh decides each candidate. It reads nothing but its arguments, so an auditor can repeat it.
func (c *Collection) Weigh(ctx context.Context, s *store.Store, past PastFreeze, known census.Census) (Weighing, error) {
	weighing := Weighing{Sourcing: store.Ref[manifest.Sourcing]{Digest: past.Sourcing}, Census: known}
	if past.Sourcing == "" {
		return weighing, Refuse("%s has no candidates yet; run assay population source", c.Name)
	}
	sourcing, err := store.Get(ctx, s, weighing.Sourcing)
	if err != nil {
		return weighing, err
	}
	if weighing.Reviews, err = c.Count(ctx, s, past.Statements); err != nil {
		return weighing, err
	}
	reserved := map[manifest.RepositoryID]bool{}
	for _, repository := range sourcing.Repositories {
		_, reserved[repository.ID] = known.Why(repository)
	}
	for _, ref := range sourcing.Candidates {
		weighed := Weighed{Ref: ref}
		if weighed.Candidate, err = store.Get(ctx, s, ref); err != nil {
			return weighing, err
		}
		if reserved[weighed.Candidate.Repository] {
			weighed.Exclusion = manifest.Exclusion{Reason: manifest.Reserved, Detail: "its repository is in the reservation census"}
		} else {
			weighed.Labels, weighed.Exclusion = weighing.Reviews.Labels(ref.Digest, c.Review.Reviewers)
		}
		weighed.Exclusion.ID = weighed.Candidate.ID
		weighing.Candidates = append(weighing.Candidates, weighed)
	}
	return weighing, nil
}

// Synthetic reports whether anyone who made the population is a demo identity.
func (w Weighing) Synthetic(policy manifest.Policy) bool {
	for _, counted := range w.Reviews {
		if slices.ContainsFunc(counted, func(one Counted) bool { return one.Review.Reviewer.Synthetic() }) {
			return true
		}
	}
	return policy.Review.Producer.Synthetic()
}
