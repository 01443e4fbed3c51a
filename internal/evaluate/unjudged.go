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
// the arm's scopes, a scorecard has every other family that it may have flagged in their ecosystems. It lists no findings.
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
		var flagged []scoring.Family
		for _, name := range combination.Of {
			flagged = append(flagged, runs[name].observed.tags.families(b.method(runs[name].arm).Vocabulary)...)
		}
		for j := range contributors {
			method := &contributors[j].Method
			method.Scopes, method.RequireJudgment, method.ListBytes = widened(method.Scopes, flagged), false, 1
		}
		if cards[i], err = scoring.Combine(combination.Rule, contributors...); err != nil || unread != nil {
			return nil, cmp.Or(err, unread)
		}
	}
	return cards, nil
}

func widened(scopes []scoring.Scope, families []scoring.Family) []scoring.Scope {
	all := map[scoring.Scope]bool{}
	for _, scope := range scopes {
		all[scope] = true
		for _, family := range families {
			all[scoring.Scope{Family: family, Ecosystem: scope.Ecosystem}] = true
		}
	}
	return slices.SortedFunc(maps.Keys(all), scoring.Scope.Compare)
}

// tags are all by which an arm's findings can get a family. Scoring only those families
// matters, since each lists every push that did not complete.
type tags struct {
	rules map[string]bool
	named map[scoring.Family]bool
	cwes  map[scoring.CWE]bool
}

func newTags() tags {
	return tags{map[string]bool{}, map[scoring.Family]bool{}, map[scoring.CWE]bool{}}
}

func (t tags) note(findings []scoring.Finding) {
	for i := range findings {
		t.rules[findings[i].Rule], t.named[findings[i].Family] = true, true
		for _, cwe := range findings[i].CWEs {
			t.cwes[cwe] = true
		}
	}
}

// families returns at least those that a vocabulary gives the findings.
func (t tags) families(vocabulary scoring.Vocabulary) (families []scoring.Family) {
	vocabulary = vocabulary.WithDefaults()
	for family, cwes := range vocabulary.Families {
		if t.named[family] || slices.ContainsFunc(slices.Concat(cwes, vocabulary.Together[family]), func(cwe scoring.CWE) bool { return t.cwes[cwe] }) {
			families = append(families, family)
		}
	}
	for rule := range t.rules {
		families = append(families, vocabulary.Rules[rule]...)
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(families))), func(family scoring.Family) bool { return family == "" })
}
