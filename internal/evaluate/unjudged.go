package evaluate

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// Unjudged scores each arm of a result again, as any store would: with no judgment counted or needed. Beside
// the arm's scopes, a scorecard has every other family of their ecosystems, for its false alarms. It lists no findings.
func (b *Baseline) Unjudged(ctx context.Context, result manifest.Result) ([]scoring.Scorecard, error) {
	runs, observations := map[string]armRun{}, ObservationsOf(result)
	for i, arm := range b.Arms {
		observed, err := b.Observed(ctx, b.Registration.Arms[i], observations[b.Registration.Arms[i]])
		if err != nil {
			return nil, err
		}
		runs[arm.Name] = armRun{arm: arm, observed: observed}
	}
	cards := make([]scoring.Scorecard, len(result.Arms))
	for i, arm := range result.Arms {
		combination := manifest.Combination{Rule: scoring.AnyOf, Of: []string{arm.Name}}
		if at := slices.IndexFunc(b.Registration.Combinations, func(c manifest.Combination) bool { return c.Name == arm.Name }); at >= 0 {
			combination = b.Registration.Combinations[at]
		}
		var unread error
		contributors, err := b.contributors(ctx, combination, runs, &unread)
		if err != nil {
			return nil, err
		}
		if len(contributors) == 0 {
			continue
		}
		for j := range contributors {
			method := &contributors[j].Method
			method.Scopes, method.RequireJudgment, method.ListBytes = withEveryFamily(*method), false, 1
		}
		if cards[i], err = scoring.Combine(combination.Rule, contributors...); err != nil || unread != nil {
			return nil, cmp.Or(err, unread)
		}
	}
	return cards, nil
}

func withEveryFamily(method scoring.Method) []scoring.Scope {
	families := slices.Collect(maps.Keys(method.Vocabulary.WithDefaults().Families))
	for _, named := range method.Vocabulary.Rules {
		families = append(families, named...)
	}
	all := map[scoring.Scope]bool{}
	for _, scope := range method.Scopes {
		all[scope] = true
		for _, family := range families {
			all[scoring.Scope{Family: family, Ecosystem: scope.Ecosystem}] = true
		}
	}
	return slices.SortedFunc(maps.Keys(all), scoring.Scope.Compare)
}
