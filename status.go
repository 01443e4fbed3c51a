package assay

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/opencontainers/go-digest"
	"golang.org/x/sync/errgroup"

	"github.com/assaybench/assay/internal/custody"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// Status is the state of a store. Nothing in it is held out.
type Status struct {
	Populations []PopulationStatus `json:"populations"`
	// Results are oldest first.
	Results []ResultStatus `json:"results"`
	// Drafts are oldest first.
	Drafts []DraftStatus `json:"drafts"`
	// Parked names the arms that may not be run for qualification.
	Parked []string   `json:"parked"`
	Ledger store.Head `json:"ledger"`
	// Next suggests a command if the store has no population.
	Next string `json:"next,omitempty"`
}

// A PopulationStatus says where one named population stands.
type PopulationStatus struct {
	Name  string         `json:"name"`
	Grade manifest.Grade `json:"grade,omitempty"`
	// Stage is one of opened, in-review, frozen, stale, disqualified, registered, spent,
	// released, complete, demoted, abandoned, imported and withdrawn.
	Stage string `json:"stage"`
	// Next is the command for the next step, or empty if there is none.
	Next string `json:"next,omitempty"`
	// Reviews counts the signed reviews of its fixes and pushes.
	Reviews int `json:"reviews"`
	// Frozen is nil before the freeze.
	Frozen       *Frozen       `json:"frozen,omitempty"`
	Registration digest.Digest `json:"registration,omitempty"`
	Exceptions   digest.Digest `json:"exceptions,omitempty"`
	Result       digest.Digest `json:"result,omitempty"`
	Release      digest.Digest `json:"release,omitempty"`
}

// A ResultStatus is one recorded result.
type ResultStatus struct {
	Digest       digest.Digest  `json:"digest"`
	Registration digest.Digest  `json:"registration"`
	Grade        manifest.Grade `json:"grade"`
	Population   string         `json:"population,omitempty"`
	Arms         []string       `json:"arms"`
	// Current is false once it is withdrawn, retired or superseded, and Statuses is then left out.
	Current  bool                       `json:"current"`
	Statuses map[string]manifest.Status `json:"statuses,omitempty"`
	// At is when it was recorded, in RFC 3339, and Trial is the label of [Plan.Trial].
	At    string `json:"at"`
	Trial string `json:"trial,omitempty"`
	// Draft is the digest of its cases, if they are a draft.
	Draft digest.Digest `json:"draft,omitempty"`
}

// Status returns the state of every population and result, and the next step for each. It needs no key.
// With one, it can also tell whether the census has come to disqualify a held-out population.
func (e *Engine) Status(ctx context.Context) (Status, error) {
	state, err := e.ledger.Read(ctx)
	if err != nil {
		return Status{}, err
	}
	status := Status{
		Populations: []PopulationStatus{}, Results: []ResultStatus{}, Ledger: state.Head,
		Parked: append([]string{}, slices.Sorted(maps.Keys(state.Parked))...), Next: custody.Next(state),
	}
	for _, name := range state.Names() {
		population := populationStatus(state, state.Collections[name])
		if population.Stage, population.Next, err = e.ledger.Stage(ctx, state, state.Collections[name], e.config.Identities); err != nil {
			return Status{}, err
		}
		status.Populations = append(status.Populations, population)
	}
	for _, scored := range state.Results {
		r := state.Registrations[scored.Registration]
		result := ResultStatus{Digest: scored.Result, Registration: r.Registration, Grade: r.Grade, Population: r.Collection, Current: state.Standing(scored).Current()}
		if result.At = state.Entries[scored.Position].Event.At; r.Grade == manifest.Draft {
			result.Draft = r.Population
		}
		for _, arm := range r.Arms {
			result.Arms = append(result.Arms, arm.Name)
		}
		if result.Current {
			result.Statuses = scored.Statuses
		}
		status.Results = append(status.Results, result)
	}
	if status.Drafts, err = e.drafts(ctx, state); err != nil {
		return Status{}, err
	}
	return status, e.addTrials(ctx, status.Results)
}

// addTrials reads each result's label from its registration, which a store that was made from a bundle may lack.
func (e *Engine) addTrials(ctx context.Context, results []ResultStatus) error {
	const readers = 16
	var group errgroup.Group
	group.SetLimit(readers)
	for i, result := range results {
		group.Go(func() error {
			registration, err := store.Get(ctx, e.store, store.Ref[manifest.Registration]{Digest: result.Registration})
			if results[i].Trial = registration.Trial; errors.Is(err, store.ErrNotFound) {
				return nil
			}
			return err
		})
	}
	return group.Wait()
}

func populationStatus(state *ledger.State, c *ledger.Collection) PopulationStatus {
	status := PopulationStatus{
		Name: c.Name, Grade: c.Grade, Reviews: len(c.Statements),
		Registration: c.Registration, Exceptions: state.Registrations[c.Registration].Exceptions,
	}
	if c.Frozen != nil {
		status.Frozen = &Frozen{c.Frozen.Manifest, c.Frozen.Blind(c.Grade)}
	}
	if c.Scored != nil {
		status.Result, status.Release = c.Scored.Result, c.Scored.Release
	}
	return status
}
