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
	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// A HoldKey keys every hold that is in force. Each admission seals its own copy, and no release opens it.
type HoldKey struct {
	Key []byte `json:"key"`
}

// Kind implements [store.Object].
func (HoldKey) Kind() store.Kind { return store.Kind{Name: "hold-key", Version: 1} }

// holdKey returns the key of the holds in force, or a new one if there are none.
func (v *Vault) holdKey(ctx context.Context, state *ledger.State) (HoldKey, error) {
	var others []string
	for _, name := range state.Names() {
		c := state.Collections[name]
		if !c.Holding() {
			continue
		}
		key, err := store.Get(ctx, v.everyKey, store.Ref[HoldKey]{Digest: c.HoldKey})
		if !errors.Is(err, store.ErrSealed) {
			return key, err
		}
		others = append(others, name)
	}
	if len(others) > 0 {
		return HoldKey{}, ledger.Refuse("overlap with %s cannot be ruled out with this key; use an --identity file that also opens one of them", strings.Join(others, ", "))
	}
	return HoldKey{Key: []byte(rand.Text())}, nil
}

func (k HoldKey) holds(known census.Census, repositories ...manifest.Repository) []ledger.Hold {
	var holds []ledger.Hold
	for _, repository := range repositories {
		for _, mark := range known.Marks(repository) {
			mac := hmac.New(sha256.New, k.Key)
			mac.Write([]byte(mark))
			holds = append(holds, ledger.Hold(hex.EncodeToString(mac.Sum(nil))))
		}
	}
	slices.Sort(holds)
	return slices.Compact(holds)
}

func (v *Vault) hold(ctx context.Context, state *ledger.State, event *ledger.Sourced, repositories []manifest.Repository) error {
	key, err := v.holdKey(ctx, state)
	if err != nil {
		return err
	}
	ref, err := store.Put(ctx, v.Store, key)
	event.HoldKey, event.Holds = ref.Digest, key.holds(state.Census, repositories...)
	return err
}

// Uncontaminated refuses a population any of whose repositories has been
// reserved, or tied to another population's, since it was sourced. It says how
// many and never which.
func (v *Vault) Uncontaminated(ctx context.Context, state *ledger.State, repositories []manifest.Repository) error {
	if n := ledger.CountReserved(state.Census, repositories); n > 0 {
		return ledger.Refuse("%s is disqualified: %d of its repositories are in the reservation census; freeze it again to leave them out", v.Policy.Name, n)
	}
	key, err := v.holdKey(ctx, state)
	if err != nil {
		return err
	}
	return state.Unheld(v.Policy.Name, key.holds(state.Census, repositories...))
}

// HeldOut returns the repositories of the named admissions, or of all that are frozen and sealed, under every name they have.
func (k Custodian) HeldOut(ctx context.Context, identities []age.Identity, names []string) ([]manifest.Repository, error) {
	state, err := k.Read(ctx)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		names = slices.DeleteFunc(state.Names(), func(name string) bool { return !state.Collections[name].Holding() })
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
		vault, err := k.Open(ctx, c, identities, "guard")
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
		return nil, fmt.Errorf("%w: no admission population is frozen and held out, so there is nothing to look for", ledger.ErrInsufficient)
	}
	return repositories, nil
}
