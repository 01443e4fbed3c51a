package ledger

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/plain"
)

// Spent opens a population's labels to one registration, for good. It names no
// repository: the event is written before the journal entry that makes it true.
type Spent struct {
	Collection   string        `json:"collection"`
	Registration digest.Digest `json:"registration"`
	Store        string        `json:"store"`
	// Guarded is the source tree that passed the guard.
	Guarded digest.Digest `json:"guarded"`
}

func (e Spent) apply(s *State) error {
	if err := s.Spendable(e); err != nil {
		return err
	}
	c := s.Collections[e.Collection]
	s.mergeCensus()
	c.Spent, c.CensusAtSpend, c.spentAt, c.authored.spend = &e, s.Census, len(s.Entries)+1, s.authored()
	s.Spends = append(s.Spends, e)
	return nil
}

// Spendable refuses a spend for any reason that the ledger alone can show.
func (s *State) Spendable(e Spent) error {
	c, err := s.changeable(e.Collection)
	if err != nil {
		return err
	}
	if c.Registration == "" || c.Registration != e.Registration {
		return Refuse("this is not the registration in force for %s; run assay population register FILE first", c.Name)
	}
	r := s.Registrations[e.Registration]
	if err := s.Admissible(c, r); err != nil {
		return err
	}
	if err := s.AtHome(c, e.Store); err != nil {
		return err
	}
	switch {
	case c.Rejection(c.Frozen.Manifest) != nil:
		return Refuse("the blind manifest of %s was rejected, and needs an independent review that approves it; assay status shows the next step", c.Name)
	case !c.Approved(c.Frozen.Manifest):
		return Refuse("the blind manifest of %s needs an independent review; run assay review manifest %[1]s", c.Name)
	case r.Exceptions != "" && !c.Approved(r.Exceptions):
		return Refuse("the guard's exceptions need an independent review; run assay review exceptions %s", c.Name)
	case e.Guarded != r.Source:
		return Refuse("the detector's source tree has changed since it was registered")
	}
	return nil
}

// Unspent refuses a collection whose labels have been opened.
func (c *Collection) Unspent() error {
	switch {
	case c.Demoted != nil:
		return fmt.Errorf("%w: %s was opened for development (%s)", ErrSpent, c.Name, c.Demoted.Reason)
	case c.Scored != nil:
		return fmt.Errorf("%w: %s gave the result %s", ErrSpent, c.Name, c.Scored.Result)
	case c.Spent != nil:
		return fmt.Errorf("%w: %s; if that run was interrupted, continue it with assay admit --resume FILE", ErrSpent, c.Name)
	}
	return nil
}

// Resumable refuses to continue a spend once its labels are open for development.
// Parking, retirement and withdrawal do not stop it.
func (s *State) Resumable(c *Collection, registration digest.Digest, storeID string) error {
	if c.Demoted != nil {
		return c.Unspent()
	}
	return s.spentOn(c, registration, storeID)
}

// spentOn refuses any store but home, and any registration but the one that made the spend.
func (s *State) spentOn(c *Collection, registration digest.Digest, storeID string) error {
	if c.Spent == nil {
		return cmp.Or(c.Usable(), Refuse("%s has not been spent, so there is no run to continue; start one with assay admit FILE", c.Name))
	}
	if c.Spent.Registration != registration {
		return fmt.Errorf("%w: %s went to the registration %s", ErrSpent, c.Name, c.Spent.Registration)
	}
	return s.AtHome(c, storeID)
}

func (e Spent) summary() Summary {
	return Summary{Action: "spent", Population: e.Collection, Cites: cites(e.Registration)}
}

// Observed is the word of whoever replayed some of an admission's cases that these observations are what the arms said.
type Observed struct {
	Collection   string          `json:"collection"`
	Observations []digest.Digest `json:"observations"`
}

func (o Observed) apply(s *State) error {
	c, err := s.Collection(o.Collection)
	if err != nil {
		return err
	}
	if c.Spent == nil || !s.authored() {
		return Refuse("observations of %s are signed by one of its roster, after its spend", c.Name)
	}
	c.observed = append(c.observed, o.Observations...)
	return nil
}

func (o Observed) summary() Summary {
	return Summary{Action: "observed", Population: o.Collection, Detail: plain.Count(len(o.Observations), "observation")}
}

// Demoted gives up a held-out population because its labels shaped a detector.
type Demoted struct {
	Collection string `json:"collection"`
	Reason     string `json:"reason"`
}

func (d Demoted) apply(s *State) error {
	c, err := s.Collection(d.Collection)
	if err != nil {
		return err
	}
	if c.Abandoned {
		return c.Usable()
	}
	if !c.Sealed() {
		return Refuse("%s is not held out; to disown its result, withdraw it", c.Name)
	}
	if strings.TrimSpace(d.Reason) == "" {
		return Refuse("give the reason for opening %s", c.Name)
	}
	c.Demoted = &d
	return nil
}

func (d Demoted) summary() Summary {
	return Summary{Action: "demoted", Population: d.Collection, Detail: d.Reason}
}
