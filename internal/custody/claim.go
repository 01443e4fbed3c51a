package custody

import (
	"context"
	"maps"
	"slices"

	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
)

// A Claim is the part of some advisories that an admission may source.
type Claim struct {
	Advisories []manifest.Advisory
	// Repositories are all that those name, whether or not they can be read.
	Repositories []manifest.Repository
	// Held lists the rest. No trace of them may be stored, not even a count:
	// this admission's release, and its seed, would then show what another holds.
	Held []manifest.Exclusion
}

// Claim leaves out the advisories about repositories that other admissions hold, and logs an access to each of those.
func (k Custodian) Claim(ctx context.Context, vault *Vault, builder *population.Builder, advisories []manifest.Advisory) (claim Claim, err error) {
	state, err := k.Read(ctx)
	if err != nil {
		return claim, err
	}
	key, err := vault.holdKey(ctx, state)
	if err != nil {
		return claim, err
	}
	named, err := builder.Named(ctx, advisories)
	if err != nil {
		return claim, err
	}
	taken := takenRepositories{current: map[manifest.RepositoryID]manifest.RepositoryID{}, holders: map[manifest.RepositoryID]string{}}
	for _, repository := range named {
		for _, name := range append(slices.Clone(repository.FormerNames), repository.ID) {
			taken.current[name] = repository.ID
		}
		if holder := state.OtherHolder(vault.Policy.Name, key.holds(state.Census, repository)); holder != "" {
			taken.holders[repository.ID] = holder
		}
	}
	taken.spread(advisories)
	for _, holder := range slices.Compact(slices.Sorted(maps.Values(taken.holders))) {
		if err := k.Record(ctx, ledger.Event{Accessed: &ledger.Accessed{Collection: holder, Keyholder: vault.keyholder, Purpose: "overlap with " + vault.Policy.Name}}); err != nil {
			return claim, err
		}
	}
	for _, advisory := range advisories {
		if holder := taken.holderOf(advisory); holder != "" {
			detail := "its repository, or one tied to it, is held by " + holder
			claim.Held = append(claim.Held, manifest.Exclusion{ID: advisory.ID, Reason: manifest.Reserved, Detail: detail})
		} else {
			claim.Advisories = append(claim.Advisories, advisory)
		}
	}
	if len(claim.Advisories) == 0 && len(claim.Held) > 0 {
		return claim, ledger.Refuse("no advisory is left, since a repository serves one admission only; of the first, %s", claim.Held[0].Detail)
	}
	claim.Repositories = slices.DeleteFunc(named, func(repository manifest.Repository) bool { return taken.holders[repository.ID] != "" })
	return claim, nil
}

type takenRepositories struct {
	// current maps every name of a repository to its id, and holders maps ids to collections.
	current map[manifest.RepositoryID]manifest.RepositoryID
	holders map[manifest.RepositoryID]string
}

func (t takenRepositories) holderOf(advisory manifest.Advisory) string {
	for _, fix := range advisory.Fixes {
		if holder := t.holders[t.current[fix.Repository]]; holder != "" {
			return holder
		}
	}
	return ""
}

// spread also takes each repository that shares an advisory with a taken one.
// With that advisory left out, its fix there could be drawn as an ordinary push.
func (t takenRepositories) spread(advisories []manifest.Advisory) {
	for before := 0; before != len(t.holders); {
		before = len(t.holders)
		for _, advisory := range advisories {
			if holder := t.holderOf(advisory); holder != "" {
				for _, fix := range advisory.Fixes {
					t.holders[t.current[fix.Repository]] = holder
				}
			}
		}
	}
}
