package desk

import (
	"context"

	"filippo.io/age"
	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/custody"
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// A Brief is what a page needs to know of a population, beside its cases.
type Brief struct {
	Name string
	// Origin is the digest of its policy.
	Origin       digest.Digest
	HeldOut      bool
	Repositories []manifest.Repository
	Goal         Goal
	// Closed says why its fixes can no longer be reviewed, and is nil if they can.
	Closed error
	// Freeze reads how its freeze stands now.
	Freeze func(context.Context) (Freeze, error)
}

// A Freeze is Stale if a review came after it was Made.
type Freeze struct{ Made, Stale bool }

// BriefOf describes a population of a store. Its goal has the bars of its registration, if there is one.
func BriefOf(ctx context.Context, s *store.Store, name string, identities []age.Identity) (Brief, error) {
	custodian := custody.Custodian{Ledger: ledger.New(s)}
	read := func(ctx context.Context) (*ledger.Collection, error) {
		state, err := custodian.Read(ctx)
		if err != nil {
			return nil, err
		}
		return state.Collection(name)
	}
	c, err := read(ctx)
	if err != nil {
		return Brief{}, err
	}
	vault, err := custodian.Open(ctx, c, identities, "draw policy")
	if err != nil {
		return Brief{}, err
	}
	var sourcing manifest.Sourcing
	if c.Sourcing != "" {
		if sourcing, err = store.Get(ctx, vault.Store, store.Ref[manifest.Sourcing]{Digest: c.Sourcing}); err != nil {
			return Brief{}, err
		}
	}
	var registration manifest.Registration
	if c.Registration != "" {
		registration, err = store.Get(ctx, s, store.Ref[manifest.Registration]{Digest: c.Registration})
	}
	return Brief{
		Name: name, Origin: c.Origin, HeldOut: c.Sealed(), Repositories: sourcing.Repositories, Closed: c.Changeable(),
		Goal: Goal{vault.Policy.Draw, registration.Bars, vault.Policy.Ecosystems},
		Freeze: func(ctx context.Context) (Freeze, error) {
			c, err := read(ctx)
			if err != nil {
				return Freeze{}, err
			}
			return Freeze{Made: c.Frozen != nil, Stale: c.Stale}, nil
		},
	}, err
}
