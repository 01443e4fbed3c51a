package evaluate

import (
	"context"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// What an audit of a publishable proof cannot check.
const (
	withoutWords = "WITHHELD: the detector's messages. The rates were recomputed from copies of its answers that lack them. " +
		"Not checked: that the copies are otherwise true to the originals."
	withoutCandidates = "WITHHELD: the advisories, and the fixes as reviewers saw them. Each label is one that was signed. " +
		"Not checked: that it was signed for the commit that it stands beside."
	withoutCalibration = "WITHHELD: a calibration, which quotes source. Not checked: that it was sound."
)

// weigh is [ledger.Collection.Weigh]. Where the candidates are withheld, it weighs those that became positives, as they describe them.
func (a auditor) weigh(ctx context.Context, c *ledger.Collection, past ledger.PastFreeze, known census.Census, cases manifest.Population) (ledger.Weighing, error) {
	if hidden, err := withheld(ctx, a.store, past.Sourcing); err != nil || !hidden {
		return c.Weigh(ctx, a.store, past, known)
	}
	reviews, err := c.Count(ctx, a.store, past.Statements)
	weighing := ledger.Weighing{Sourcing: store.Ref[manifest.Sourcing]{Digest: past.Sourcing}, Census: known, Reviews: reviews}
	for _, positive := range cases.Positives {
		weighed := ledger.Weighed{Ref: positive.Candidate, Candidate: manifest.Candidate{
			Repository: positive.Repository, Commit: positive.Commit, Stated: positive.Stated, Parts: positive.Parts,
		}}
		if _, reserved := known.Why(cases.Repository(positive.Repository)); !reserved {
			weighed.Labels, _ = reviews.Labels(positive.Candidate.Digest, c.Review.Reviewers)
		}
		weighing.Candidates = append(weighing.Candidates, weighed)
	}
	a.noted[withoutCandidates] = true
	return weighing, err
}

// noteUnread says what the audit of a result had to do without.
func (a auditor) noteUnread(b *Baseline) {
	if b.wordless {
		a.noted[withoutWords] = true
	}
	if a.unopened[b.Registration.Manifest.Digest] {
		a.noted["UNCHECKED: part of what froze the cases is sealed or withheld, so their labels were not held against the signed reviews, "+
			"nor the ledger's roster, owners and witnesses against the policy."] = true
	}
}
