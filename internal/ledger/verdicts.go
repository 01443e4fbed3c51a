package ledger

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// A Counted review is a person's latest word on a subject.
type Counted struct {
	Ref    store.Ref[manifest.Review]
	Review manifest.Review
}

// Reviews holds the reviews that count, by subject.
type Reviews map[digest.Digest][]Counted

// Count reads the reviews behind statements, and keeps each person's latest on each subject.
func (c *Collection) Count(ctx context.Context, s *store.Store, statements []Statement) (Reviews, error) {
	reviews := Reviews{}
	for _, statement := range statements {
		ref := store.Ref[manifest.Review]{Digest: statement.Content}
		review, err := store.Get(ctx, s, ref)
		if err != nil {
			return nil, err
		}
		if err := statement.Covers(review); err != nil {
			return nil, err
		}
		others := slices.DeleteFunc(reviews[review.Subject], func(earlier Counted) bool {
			return c.Same(earlier.Review.Reviewer, review.Reviewer)
		})
		reviews[review.Subject] = append(others, Counted{ref, review})
	}
	for _, counted := range reviews {
		slices.SortFunc(counted, func(a, b Counted) int { return cmp.Compare(a.Ref.Digest, b.Ref.Digest) })
	}
	return reviews, nil
}

// Refs returns every counted review, in an order that does not depend on when each was made.
func (r Reviews) Refs() []store.Ref[manifest.Review] {
	var refs []store.Ref[manifest.Review]
	for _, counted := range r {
		for _, one := range counted {
			refs = append(refs, one.Ref)
		}
	}
	slices.SortFunc(refs, func(a, b store.Ref[manifest.Review]) int { return cmp.Compare(a.Digest, b.Digest) })
	return refs
}

// DroppedPushes returns the ordinary pushes in which a reviewer found a defect, with the reason.
func (r Reviews) DroppedPushes() map[string]string {
	dropped := map[string]string{}
	for _, counted := range r {
		if review := counted[0].Review; review.Topic == manifest.TopicPush {
			dropped[review.Push] = review.Note
		}
	}
	return dropped
}

// Labels returns what the reviews establish about a candidate, or why they establish nothing.
func (r Reviews) Labels(candidate digest.Digest, needed int) ([]scoring.Label, manifest.Exclusion) {
	var fixes []manifest.FixReview
	for _, counted := range r[candidate] {
		if fix := counted.Review.Fix; fix != nil {
			if !fix.Confirms() {
				return nil, manifest.Exclusion{Reason: manifest.ReviewRejected, Detail: rejection(*fix, counted.Review.Note)}
			}
			fixes = append(fixes, *fix)
		}
	}
	if len(fixes) < needed {
		return nil, manifest.Exclusion{Reason: manifest.NotReviewed, Detail: fmt.Sprintf("%d of %d reviews", len(fixes), needed)}
	}
	for _, fix := range fixes {
		if len(fix.Labels) == 0 {
			return nil, manifest.Exclusion{Reason: manifest.NoScopeEvidence, Detail: "a reviewer could not settle its family and ecosystem"}
		}
	}
	for _, fix := range fixes[1:] {
		if !reflect.DeepEqual(fix.Labels, fixes[0].Labels) {
			return nil, manifest.Exclusion{Reason: manifest.ReviewersDisagree, Detail: "the reviewers chose different scopes or sites"}
		}
	}
	return fixes[0].Labels, manifest.Exclusion{}
}

func rejection(fix manifest.FixReview, note string) string {
	detail := fmt.Sprintf("parent has the defect: %s; fix removes it: %s; reachable: %s", fix.ParentHasDefect, fix.FixRemovesIt, fix.Reachable)
	if note != "" {
		detail += "; " + note
	}
	return detail
}
