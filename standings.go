package assay

import (
	"context"
	"errors"

	"github.com/assaybench/assay/internal/evaluate"
	"github.com/assaybench/assay/internal/outcomes"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// rank sets a result's arms beside the controls and, for a suite, the published presets.
// The controls are worked out from the cases, so a store without those ranks the rest.
func (r *Result) rank(ctx context.Context, baseline *evaluate.Baseline) error {
	var entrants []outcomes.Entrant
	var cards []scoring.Scorecard
	for _, arm := range r.Record.Arms {
		entrants, cards = append(entrants, outcomes.Entrant{Sheet: r.sheet(arm), Kind: outcomes.Measured}), append(cards, arm.Scorecard)
	}
	published, err := outcomes.PublishedOn(outcomes.MethodOf(r.Registration))
	if err != nil {
		return err
	}
	cases := casesOf(r.Population)
	for _, entrant := range published {
		entrant.Sheet = entrant.Within(cases)
		entrants = append(entrants, entrant)
	}
	err = baseline.Controls(ctx, cards, func(name manifest.Control, card scoring.Scorecard) {
		entrants = append(entrants, outcomes.Entrant{Sheet: outcomes.Of(string(name), card), Kind: outcomes.Control})
	})
	if err != nil && !errors.Is(err, store.ErrNotFound) && !errors.Is(err, store.ErrSealed) {
		return err
	}
	r.standings = new(outcomes.Rank(entrants))
	return nil
}

func casesOf(p manifest.Population) outcomes.Cases {
	cases := outcomes.Cases{Fixes: map[scoring.Scope][]string{}, Pushes: map[scoring.Ecosystem]map[string]bool{}}
	for _, fix := range p.Positives {
		for _, label := range fix.Labels {
			cases.Fixes[label.Scope] = append(cases.Fixes[label.Scope], fix.ID)
		}
	}
	for _, push := range p.Ordinary {
		if cases.Pushes[push.Ecosystem] == nil {
			cases.Pushes[push.Ecosystem] = map[string]bool{}
		}
		cases.Pushes[push.Ecosystem][push.ID()] = true
	}
	return cases
}
