package evaluate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// words holds all of a result that the tools wrote. Under rules 2 it is stored
// apart, so that the rest can be published without it.
type words struct {
	Arms []armWords `json:"arms"`
}

// Kind implements [store.Object].
func (words) Kind() store.Kind { return store.Kind{Name: "result-findings", Version: 1} }

type armWords struct {
	// Lists are in the order of listsOf, and Reasons in that of the arm's failures.
	Lists    [][]scoring.Group `json:"lists"`
	Reasons  []string          `json:"reasons"`
	Unlisted int               `json:"unlisted,omitempty"`
}

func listsOf(card scoring.Scorecard) (lists []*[]scoring.Group) {
	for _, score := range card.Scopes {
		for i := range score.Pairs {
			lists = append(lists, &score.Pairs[i].Findings, &score.Pairs[i].RaisedAgain, &score.Pairs[i].OnFixed)
		}
		for i := range score.Pushes {
			lists = append(lists, &score.Pushes[i].Findings)
		}
	}
	return lists
}

// split leaves its argument as it was.
func split(result manifest.Result) (manifest.Result, words) {
	var all words
	result.Arms, result.Findings = slices.Clone(result.Arms), store.Link{}
	for i := range result.Arms {
		card, work := &result.Arms[i].Scorecard, &result.Arms[i].Work
		card.Scopes, work.Failures = slices.Clone(card.Scopes), slices.Clone(work.Failures)
		for j, score := range card.Scopes {
			card.Scopes[j].Pairs, card.Scopes[j].Pushes = slices.Clone(score.Pairs), slices.Clone(score.Pushes)
		}
		own := armWords{Unlisted: card.Unlisted}
		for _, list := range listsOf(*card) {
			own.Lists, *list = append(own.Lists, *list), nil
		}
		for j, failure := range work.Failures {
			own.Reasons, work.Failures[j].Reason = append(own.Reasons, failure.Reason), ""
		}
		card.Unlisted, all.Arms = 0, append(all.Arms, own)
	}
	return result, all
}

// WithoutWords returns a result as rules 2 store it, but for its link to the findings.
func WithoutWords(result manifest.Result) manifest.Result {
	result, _ = split(result)
	return result
}

// Add adds a result to a batch, in the form that the baseline's rules store it in.
// The batch's store should be a dividing view.
func (b *Baseline) Add(batch *store.Batch, result manifest.Result) (store.Ref[manifest.Result], error) {
	if b.Registration.Rules != 0 {
		var said words
		result, said = split(result)
		ref, err := store.Add(batch, said)
		if err != nil {
			return store.Ref[manifest.Result]{}, err
		}
		result.Findings = ref.Link()
	}
	return store.Add(batch, result)
}

// LoadResult reads a result whole, with the findings that it lists, unless they are withheld.
func LoadResult(ctx context.Context, s *store.Store, ref store.Ref[manifest.Result]) (manifest.Result, error) {
	result, err := store.Get(ctx, s, ref)
	if err != nil || result.Findings.IsZero() {
		return result, err
	}
	said, err := store.Get(ctx, s, store.Ref[words](result.Findings))
	if errors.Is(err, store.ErrSealed) { // as in a publishable proof
		return result, nil
	}
	if err != nil {
		return result, err
	}
	misfit := fmt.Errorf("%w: the findings %s are not those of the result %s", store.ErrCorrupt, result.Findings, ref)
	if len(said.Arms) != len(result.Arms) {
		return result, misfit
	}
	for i, own := range said.Arms {
		arm := &result.Arms[i]
		lists := listsOf(arm.Scorecard)
		if len(lists) != len(own.Lists) || len(arm.Work.Failures) != len(own.Reasons) {
			return result, misfit
		}
		for j, list := range own.Lists {
			if len(list) > 0 {
				*lists[j] = list
			}
		}
		for j, reason := range own.Reasons {
			arm.Work.Failures[j].Reason = reason
		}
		arm.Scorecard.Unlisted = own.Unlisted
	}
	return result, nil
}
