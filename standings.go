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

// prepareReport works out what a stored result does not hold, as far as the store has its cases and answers.
func (r *Result) prepareReport(ctx context.Context, s *store.Store, withControls bool) error {
	baseline, err := evaluate.LoadFor(ctx, s, r.Record)
	if err != nil {
		return err
	}
	if err := unlessAbsent(r.setAsideJudgments(ctx, baseline)); err != nil || r.Registration.Suite == nil && !withControls {
		return err
	}
	return r.rank(ctx, baseline)
}

func unlessAbsent(err error) error {
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrSealed) {
		return nil
	}
	return err
}

func (r *Result) setAsideJudgments(ctx context.Context, baseline *evaluate.Baseline) error {
	cards, err := baseline.Unjudged(ctx, r.Record)
	if err != nil {
		return err
	}
	r.unjudged = map[string]outcomes.Sheet{}
	for i, arm := range r.Record.Arms {
		r.unjudged[arm.Name] = r.sheet(arm.Name, cards[i]).ScoredAs(arm.Scorecard)
	}
	return nil
}

func (r *Result) sheet(arm string, card scoring.Scorecard) outcomes.Sheet {
	sheet := outcomes.Of(arm, card)
	sheet.Version = r.identities[arm].Version
	return sheet
}

// rank sets a result's arms beside the controls and, for a suite, the published presets, which nobody has judged.
// The controls are worked out from the cases, so a store without those ranks the rest.
func (r *Result) rank(ctx context.Context, baseline *evaluate.Baseline) error {
	unjudged := r.reportInput().RanksUnjudged()
	if unjudged && r.unjudged == nil {
		return nil
	}
	var entrants []outcomes.Entrant
	var cards []scoring.Scorecard
	for _, arm := range r.Record.Arms {
		sheet := r.sheet(arm.Name, arm.Scorecard)
		if unjudged {
			sheet = r.unjudged[arm.Name]
		}
		entrants, cards = append(entrants, outcomes.Entrant{Sheet: sheet, Kind: outcomes.Measured}), append(cards, arm.Scorecard)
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
	if err := unlessAbsent(err); err != nil {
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
