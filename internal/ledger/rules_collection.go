package ledger

import (
	"regexp"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/internal/sshkeys"
	"github.com/assaybench/assay/manifest"
)

// Reserved records what can no longer serve an admission: repositories, or a seed.
type Reserved struct {
	Census census.Census `json:"census"`
	// Demoted names the collection whose holds these reservations replace, if any.
	Demoted string `json:"demoted,omitempty"`
	// SeedMark is that of a seed which is about to be stored in the clear.
	SeedMark digest.Digest `json:"seed_mark,omitempty"`
}

func (r Reserved) apply(s *State) error {
	if r.Demoted != "" {
		c, err := s.Collection(r.Demoted)
		if err != nil {
			return err
		}
		if c.Demoted == nil {
			return Refuse("%s has not been demoted", c.Name)
		}
		c.Revealed = true
	}
	if r.SeedMark != "" {
		for _, c := range s.Collections {
			if c.Sealed() && c.SeedMark == r.SeedMark {
				return Refuse("that seed is the secret of %s, and would be stored in the clear; choose another", c.Name)
			}
		}
		s.ExposedSeeds[r.SeedMark] = true
	}
	s.reserve(r.Census)
	return nil
}

func (r Reserved) summary() Summary {
	if r.SeedMark != "" {
		return Summary{Action: "reserved", Detail: "a seed"}
	}
	return Summary{Action: "reserved", Population: r.Demoted, Detail: plain.Count(len(r.Census.Entries), "entry") + ", " + plain.Count(len(r.Census.Relations), "relation")}
}

// Opened starts a collection and fixes who may review it.
type Opened struct {
	Name  string         `json:"name"`
	Grade manifest.Grade `json:"grade,omitempty"`
	// Origin is the digest of the policy, or of the import.
	Origin   digest.Digest         `json:"origin"`
	Imported bool                  `json:"imported,omitempty"`
	Review   manifest.ReviewPolicy `json:"review"`
	Producer Signed                `json:"producer"`
	// Keyholders are the age recipients that an admission is sealed to.
	Keyholders []string `json:"keyholders,omitempty"`
	// Parties are those of the policy.
	Parties manifest.Parties `json:"parties,omitzero"`
	// Store and SeedMark are set for an admission.
	Store    string        `json:"store,omitempty"`
	SeedMark digest.Digest `json:"seed_mark,omitempty"`
}

var collectionName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,63}$`)

// CheckName refuses a name that would be awkward in a command or could pass for a digest.
func CheckName(name string) error {
	if !collectionName.MatchString(name) {
		return Refuse("%q cannot name a population; use up to 64 lower-case letters, digits, dots, dashes and underscores", name)
	}
	return nil
}

func (o Opened) apply(s *State) error {
	if err := CheckName(o.Name); err != nil {
		return err
	}
	if s.Collections[o.Name] != nil {
		return Refuse("the population %s exists with another policy, roster or producer; restore them, or choose a new name, after assay custody abandon if it is held out", o.Name)
	}
	roster, err := sshkeys.ParseRoster("the roster", []byte(o.Review.Roster))
	if err != nil {
		return err
	}
	c := &Collection{Opened: o, Rules: s.rules, UnmarkedBefore: s.Unmarked, roster: roster, approvals: map[digest.Digest]map[string]Signed{}}
	if err := s.checkProducer(c, o.Producer, o.Origin); err != nil {
		return err
	}
	if o.Review.Reviewers < 1 {
		return Refuse("a review policy needs at least one reviewer")
	}
	if !s.mended() && c.NeedsAuthors() {
		// Rules 1 does not tie a signature to its population, so an owner's terms for another would pass.
		return Refuse("a population under rules 1 has no owners or witnesses")
	}
	if c.owners, err = CheckParties(o.Parties, o.Grade, o.Review); err != nil {
		return err
	}
	if o.Grade == manifest.Admission {
		if err := s.openAdmission(c); err != nil {
			return err
		}
	} else if !s.mended() && !o.Imported {
		s.Unmarked.policies = append(s.Unmarked.policies, o.Origin)
	}
	c.signed = map[digest.Digest]bool{}
	s.Collections[o.Name] = c
	return nil
}

func (s *State) openAdmission(c *Collection) error {
	o := c.Opened
	if s.home == "" {
		s.home = o.Store
	}
	if s.ExposedSeeds[o.SeedMark] {
		return ErrSeedExposed
	}
	for _, other := range s.Collections {
		// A release opens the seed, which would let anyone test guesses against the other's digests.
		if other.SeedMark == o.SeedMark {
			return Refuse("the seed of %s is that of %s; give each admission its own", o.Name, other.Name)
		}
	}
	return s.AtHome(c, o.Store)
}

// AtHome refuses any store but the one in which admission began, unless c has witnesses to keep copies apart.
func (s *State) AtHome(c *Collection, storeID string) error {
	if !c.HasWitnesses() && (storeID == "" || storeID != s.home) {
		return Refuse("this store is a copy; it can be verified, but an admission whose policy names no witness runs only in the original")
	}
	return nil
}

func (s *State) checkProducer(c *Collection, signed Signed, subject digest.Digest) error {
	statement, err := s.check(signed, manifest.TopicProduction, c.AsMember())
	if err != nil {
		return err
	}
	if statement.Signer != c.Review.Producer || signed.Review.Subject != subject {
		return Refuse("only %s, the producer, can add to %s", c.Review.Producer.Principal, c.Name)
	}
	return nil
}

func (o Opened) summary() Summary {
	kind := string(o.Grade)
	if o.Imported {
		kind = "imported"
	}
	return Summary{"opened", o.Name, kind, cites(o.Origin, o.Producer.Digest)}
}

// Accessed logs that a key holder opened a sealed collection.
type Accessed struct {
	Collection string `json:"collection"`
	Keyholder  string `json:"keyholder"`
	Purpose    string `json:"purpose"`
}

func (a Accessed) apply(s *State) error {
	_, err := s.Collection(a.Collection)
	return err
}

func (a Accessed) summary() Summary {
	return Summary{Action: "accessed", Population: a.Collection, Detail: a.Purpose + ", by " + a.Keyholder}
}

// Sourced replaces a collection's candidates.
type Sourced struct {
	Collection string        `json:"collection"`
	Sourcing   digest.Digest `json:"sourcing"`
	Producer   Signed        `json:"producer"`
	// Holds and HoldKey are set for an admission. Its release will open all that it
	// has ever sourced, so that is what it holds, and a later sourcing frees nothing.
	Holds   []Hold        `json:"holds,omitempty"`
	HoldKey digest.Digest `json:"hold_key,omitempty"`
}

func (e Sourced) apply(s *State) error {
	c, err := s.changeable(e.Collection)
	if err != nil {
		return err
	}
	if err := s.checkProducer(c, e.Producer, e.Sourcing); err != nil {
		return err
	}
	if (c.Grade == manifest.Admission) != (e.HoldKey != "") {
		return Refuse("an admission, and nothing else, holds its repositories")
	}
	if err := s.Unheld(c.Name, e.Holds); err != nil {
		return err
	}
	for _, hold := range e.Holds {
		s.holder[hold] = c.Name
	}
	c.Sourcing, c.Sourcings, c.HoldKey, c.Stale = e.Sourcing, append(c.Sourcings, e.Sourcing), e.HoldKey, c.Frozen != nil
	return nil
}

func (e Sourced) summary() Summary {
	return Summary{Action: "sourced", Population: e.Collection, Cites: cites(e.Sourcing, e.Producer.Digest, e.HoldKey)}
}

// Advised adds a model's opinions, which no rule ever counts.
type Advised struct {
	Collection string          `json:"collection"`
	Advice     []digest.Digest `json:"advice"`
}

func (a Advised) apply(s *State) error {
	c, err := s.changeable(a.Collection)
	if err != nil {
		return err
	}
	c.Advice = append(c.Advice, a.Advice...)
	return nil
}

func (a Advised) summary() Summary {
	return Summary{"advised", a.Collection, plain.Count(len(a.Advice), "opinion") + " of a model", a.Advice}
}
