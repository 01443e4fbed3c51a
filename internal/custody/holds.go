package custody

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"filippo.io/age"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// A Hold is the keyed hash of a name or root commit of a held-out repository.
// Equal holds reveal that two populations overlap, and nothing else.
type Hold string

// A HoldKey keys every hold of a store. Each admission seals its own copy, and no release opens it.
type HoldKey struct {
	Key []byte `json:"key"`
}

// Kind implements [store.Object].
func (HoldKey) Kind() store.Kind { return store.Kind{Name: "hold-key", Version: 1} }

// holdKey returns the store's hold key, or a new one if no admission was ever frozen.
func (v *Vault) holdKey(ctx context.Context, state *State) (HoldKey, error) {
	var others []string
	for _, name := range state.Names() {
		frozen := state.Collections[name].Frozen
		if frozen == nil || frozen.HoldKey == "" {
			continue
		}
		key, err := store.Get(ctx, v.Store, store.Ref[HoldKey]{Digest: frozen.HoldKey})
		if !errors.Is(err, store.ErrSealed) {
			return key, err
		}
		others = append(others, name)
	}
	if len(others) > 0 {
		return HoldKey{}, Refuse("overlap with %s cannot be ruled out with this key; freeze with one that also opens one of them", strings.Join(others, ", "))
	}
	return HoldKey{Key: []byte(rand.Text())}, nil
}

func (k HoldKey) holds(known census.Census, repositories ...manifest.Repository) []Hold {
	var holds []Hold
	for _, repository := range repositories {
		for _, mark := range known.Marks(repository) {
			mac := hmac.New(sha256.New, k.Key)
			mac.Write([]byte(mark))
			holds = append(holds, Hold(hex.EncodeToString(mac.Sum(nil))))
		}
	}
	slices.Sort(holds)
	return slices.Compact(holds)
}

// Uncontaminated refuses a population any of whose repositories has been
// reserved, or tied to another population's, since it was frozen. It says how
// many and never which.
func (v *Vault) Uncontaminated(ctx context.Context, state *State, repositories []manifest.Repository) error {
	if n := CountReserved(state.Census, repositories); n > 0 {
		return Refuse("%s is disqualified: %d of its repositories are in the reservation census; freeze it again to leave them out", v.Policy.Name, n)
	}
	key, err := v.holdKey(ctx, state)
	if err != nil {
		return err
	}
	return state.unheld(v.Policy.Name, key.holds(state.Census, repositories...))
}

// CountReserved returns how many of the repositories the census reserves.
func CountReserved(known census.Census, repositories []manifest.Repository) (n int) {
	for _, repository := range repositories {
		if _, reserved := known.Why(repository); reserved {
			n++
		}
	}
	return n
}

// HeldOut returns the repositories of the named admissions, or of all that are frozen, under every name they have.
func (l *Ledger) HeldOut(ctx context.Context, identities []age.Identity, names []string) ([]manifest.Repository, error) {
	state, err := l.Read(ctx)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		names = state.Names()
	}
	var repositories []manifest.Repository
	for _, name := range names {
		c, err := state.Collection(name)
		if err != nil {
			return nil, err
		}
		if c.Grade != manifest.Admission || c.Frozen == nil {
			continue
		}
		vault, err := l.Open(ctx, c, identities, "guard")
		if err != nil {
			return nil, err
		}
		cases, err := store.Get(ctx, vault.Reader, store.Ref[manifest.Population]{Digest: c.Frozen.Population})
		if err != nil {
			return nil, err
		}
		repositories = append(repositories, UnderEveryName(state.Census, cases.Repositories)...)
	}
	if len(repositories) == 0 {
		return nil, fmt.Errorf("%w: no admission population is frozen, so there is nothing to look for", ErrInsufficient)
	}
	return repositories, nil
}
