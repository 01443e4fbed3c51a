package custody

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"filippo.io/age"

	"github.com/assaybench/assay/internal/ledger"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// A Vault is a collection opened for work.
type Vault struct {
	// Store seals what is written through it, if the collection is sealed. Reader never does.
	Store, Reader *store.Store
	Policy        manifest.Policy

	// keyholder is whose key opened a sealed collection. everyKey reads with all the keys that were given.
	keyholder string
	everyKey  *store.Store
}

// Open opens a collection. If it is sealed, one of the identities must hold a
// key to it, and the access is in the ledger before Open returns.
func (k Custodian) Open(ctx context.Context, c *ledger.Collection, identities []age.Identity, purpose string) (*Vault, error) {
	if c.Imported || c.Abandoned {
		return nil, c.Usable()
	}
	ref := store.Ref[manifest.Policy]{Digest: c.Origin}
	policy, err := store.Get(ctx, k.Store(), ref)
	if !c.Sealed() && !errors.Is(err, store.ErrSealed) {
		return &Vault{Store: k.Store(), Reader: k.Store(), Policy: policy, everyKey: k.Store()}, err
	}
	for _, identity := range identities {
		view := Unsealing(k.Store(), identity)
		policy, err = store.Get(ctx, view, ref)
		if errors.Is(err, store.ErrSealed) {
			continue
		}
		if err != nil {
			return nil, err
		}
		sealing, err := SealingView(view, c.Keyholders, policy)
		if err != nil {
			return nil, err
		}
		access := ledger.Accessed{Collection: c.Name, Keyholder: keyholderOf(identity), Purpose: purpose}
		if err := k.Record(ctx, ledger.Event{Accessed: &access}); err != nil {
			return nil, err
		}
		return &Vault{sealing, view, policy, access.Keyholder, Unsealing(k.Store(), identities...)}, nil
	}
	return nil, fmt.Errorf("%w: %s is held out; pass the age key of its custodian or a reviewer with --identity", store.ErrSealed, c.Name)
}

// SealingView returns a view of s that seals to the key holders and salts from the policy's seed.
func SealingView(s *store.Store, keyholders []string, policy manifest.Policy) (*store.Store, error) {
	recipients, err := recipientsOf(keyholders)
	if err != nil {
		return nil, err
	}
	return s.Sealing(sealer(recipients), []byte(policy.Draw.Seed)), nil
}

func recipientsOf(keyholders []string) ([]age.Recipient, error) {
	recipients, err := age.ParseRecipients(strings.NewReader(strings.Join(keyholders, "\n")))
	if err != nil {
		return nil, fmt.Errorf("keyholders: %w; list age public keys, as assay custody keygen prints them", err)
	}
	return recipients, nil
}

// CheckKeyholder refuses to seal to keyholders unless one of the identities could open the result.
func CheckKeyholder(keyholders []string, identities []age.Identity) error {
	for _, identity := range identities {
		for _, keyholder := range keyholders {
			if strings.TrimSpace(keyholder) == keyholderOf(identity) {
				return nil
			}
		}
	}
	return fmt.Errorf("%w: pass the age key of one of the policy's keyholders with --identity", store.ErrSealed)
}

func keyholderOf(identity age.Identity) string {
	switch key := identity.(type) {
	case *age.X25519Identity:
		return key.Recipient().String()
	case *age.HybridIdentity:
		return key.Recipient().String()
	}
	return "an age key of another type"
}

type sealer []age.Recipient

func (s sealer) Seal(plain []byte) ([]byte, error) {
	var sealed bytes.Buffer
	w, err := age.Encrypt(&sealed, s...)
	if err != nil {
		return nil, err
	}
	if _, err := w.Write(plain); err != nil {
		return nil, err
	}
	err = w.Close()
	return sealed.Bytes(), err
}

// Unsealing returns a view of s that reads what is sealed to any of the identities.
func Unsealing(s *store.Store, identities ...age.Identity) *store.Store {
	if len(identities) == 0 {
		return s
	}
	return s.Unsealing(unsealer(identities))
}

type unsealer []age.Identity

func (u unsealer) Unseal(sealed []byte) ([]byte, error) {
	r, err := age.Decrypt(bytes.NewReader(sealed), u...)
	if _, wrongKey := errors.AsType[*age.NoIdentityMatchError](err); wrongKey {
		return nil, store.ErrSealed
	}
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}
