package ledger

import (
	"fmt"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay/internal/sshkeys"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// NeedsAuthors reports whether every event that decides the collection's outcome must be signed.
func (c *Collection) NeedsAuthors() bool { return c.Parties.Owners != "" || c.HasWitnesses() }

// CheckParties refuses parties with which a population could never be spent, and returns the roster of owners.
func CheckParties(parties manifest.Parties, grade manifest.Grade, review manifest.ReviewPolicy) (owners sshkeys.Roster, err error) {
	if grade != manifest.Admission && (parties.Owners != "" || len(parties.Witnesses) > 0) {
		return owners, Refuse("only an admission has owners and witnesses; take them out of this policy")
	}
	if len(parties.Witnesses) > 0 {
		if _, err := NewLog(parties, review.Producer); err != nil {
			return owners, err
		}
	}
	if parties.Owners == "" {
		return owners, nil
	}
	if owners, err = sshkeys.ParseRoster("the owners", []byte(parties.Owners)); err != nil {
		return owners, err
	}
	roster, err := sshkeys.ParseRoster("the roster", []byte(review.Roster))
	if name, shared := roster.Shares(owners); shared {
		return owners, Refuse("the owner %s is also on the roster, by name or by key; a detector's owner can neither produce nor review its cases", name)
	}
	return owners, err
}

// AsOwner is the capacity of those whose detectors the collection may admit.
func (c *Collection) AsOwner() Capacity {
	return Capacity{c.Origin, func(key ssh.PublicKey) (manifest.Person, error) {
		owner, err := Member(c.owners, key)
		if err != nil {
			return owner, Refuse("the policy of %s does not list the key %s among its owners", c.Name, ssh.FingerprintSHA256(key))
		}
		return owner, nil
	}}
}

// TermsOf returns what an owner signs of a registration. It leaves out the
// cases, so that the owner need not hear of a freeze, nor of what one changed.
func TermsOf(r manifest.Registration) manifest.Registration {
	r.Population, r.Manifest = store.Ref[manifest.Population]{}, store.Ref[manifest.BlindManifest]{}
	return r
}

func (s *State) offerTerms(c *Collection, signed Signed) error {
	if err := c.Changeable(); err != nil {
		return err
	}
	if _, err := s.check(signed, manifest.TopicTerms, c.AsOwner()); err != nil {
		return err
	}
	c.Terms = signed.Review
	return c.firstUse(signed)
}

// Agreed refuses terms that are not the latest from an owner, if the policy names any.
func (c *Collection) Agreed(terms digest.Digest) error {
	switch {
	case c.Parties.Owners == "" && terms != "":
		return Refuse("the policy of %s names no owners, so nobody can have signed its terms", c.Name)
	case c.Parties.Owners == "":
	case c.Terms == nil:
		return Refuse("no owner has signed a registration for %s; invite one with assay custody invite %[1]s FILE, and take in the answer with assay custody receive", c.Name)
	case c.Terms.Subject != terms:
		return Refuse("this is not the registration that %s last signed for %s; assay status shows the next step", c.Terms.Reviewer.Principal, c.Name)
	}
	return nil
}

// Unattested says what nobody signed or witnessed on the way to an admission's result.
func (s *State) Unattested(recorded Recorded, result manifest.Result) (caveats []string) {
	r := s.Registrations[recorded.Registration]
	if r.Grade != manifest.Admission {
		return nil
	}
	c := s.Collections[r.Collection]
	var unsigned []string
	for _, step := range []struct {
		name   string
		signed bool
	}{{"the freeze", c.authored.freeze}, {"the registration", c.authored.registration}, {"the spend", c.authored.spend}, {"the score", recorded.authored}} {
		if !step.signed {
			unsigned = append(unsigned, step.name)
		}
	}
	if n, of := c.unobserved(result); n > 0 {
		unsigned = append(unsigned, fmt.Sprintf("%d of the %d observations", n, of))
	}
	if r.Terms == "" {
		unsigned = append(unsigned, "the terms, as the detector's owner")
	}
	if len(unsigned) > 0 {
		caveats = append(caveats, "UNSIGNED: nobody signed "+strings.Join(unsigned, "; ")+".")
	}
	if !c.HasWitnesses() {
		caveats = append(caveats, "UNWITNESSED: the policy names no witness, so nothing shows that a cut or restored ledger was not spent again.")
	} else if c.witnessed <= recorded.Position {
		caveats = append(caveats, "UNWITNESSED: this ledger holds no cosignature of the result, so another copy of it may have given another.")
	}
	return caveats
}

func (c *Collection) unobserved(result manifest.Result) (n, of int) {
	observed := slices.Sorted(slices.Values(c.observed))
	for _, arm := range result.Arms {
		for _, ref := range arm.Observations {
			if _, found := slices.BinarySearch(observed, ref.Digest); !found {
				n++
			}
		}
		of += len(arm.Observations)
	}
	return n, of
}
