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

// A HoldKey keys every hold that is in force. Each admission seals its own copy, and no release opens it.
type HoldKey struct {
	Key []byte `json:"key"`
}

// Kind implements [store.Object].
func (HoldKey) Kind() store.Kind { return store.Kind{Name: "hold-key", Version: 1} }

// holdKey returns the key of the holds in force, or a new one if there are none.
func (v *Vault) holdKey(ctx context.Context, state *State) (HoldKey, error) {
	var others []string
	for _, name := range state.Names() {
		c := state.Collections[name]
		if !c.holding() {
			continue
		}
		key, err := store.Get(ctx, v.everyKey, store.Ref[HoldKey]{Digest: c.HoldKey})
		if !errors.Is(err, store.ErrSealed) {
			return key, err
		}
		others = append(others, name)
	}
	if len(others) > 0 {
		return HoldKey{}, Refuse("overlap with %s cannot be ruled out with this key; use an --identity file that also opens one of them", strings.Join(others, ", "))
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

// holding reports whether the collection's holds are in force. Withdrawal frees none.
// Once it is revealed, the census takes over from them.
func (c *Collection) holding() bool { return c.HoldKey != "" && !c.Revealed && !c.Abandoned }

// otherHolder returns the other collection that has one of the holds, if any does.
func (s *State) otherHolder(collection string, holds []Hold) string {
	for _, hold := range holds {
		if holder, held := s.holder[hold]; held && holder != collection && s.Collections[holder].holding() {
			return holder
		}
	}
	return ""
}

func (s *State) unheld(collection string, holds []Hold) error {
	if holder := s.otherHolder(collection, holds); holder != "" {
		return Refuse("a repository of %s, or a fork of one, is held by %s; a repository serves one admission only, so run assay source again to leave it out", collection, holder)
	}
	return nil
}

func (v *Vault) hold(ctx context.Context, state *State, event *Sourced, repositories []manifest.Repository) error {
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

// HeldOut returns the repositories of the named admissions, or of all that are frozen and sealed, under every name they have.
func (l *Ledger) HeldOut(ctx context.Context, identities []age.Identity, names []string) ([]manifest.Repository, error) {
	state, err := l.Read(ctx)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		names = slices.DeleteFunc(state.Names(), func(name string) bool { return !state.Collections[name].holding() })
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
		return nil, fmt.Errorf("%w: no admission population is frozen and held out, so there is nothing to look for", ErrInsufficient)
	}
	return repositories, nil
}
