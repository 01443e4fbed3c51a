package custody

import (
	"fmt"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// Registered records a registration, with the facts of it that the rules need.
type Registered struct {
	Registration digest.Digest  `json:"registration"`
	Grade        manifest.Grade `json:"grade"`
	// Collection and Manifest are empty for a draft.
	Collection string        `json:"collection,omitempty"`
	Manifest   digest.Digest `json:"manifest,omitempty"`
	Population digest.Digest `json:"population"`
	Arms       []ArmMark     `json:"arms"`
	Bars       []scoring.Bar `json:"bars,omitempty"`
	Source     digest.Digest `json:"source,omitempty"`
	Exceptions digest.Digest `json:"exceptions,omitempty"`
	// Judged says that hits need a judgment, so the result may be scored again.
	Judged bool `json:"judged,omitempty"`
	// Store binds an admission to the store it was registered in.
	Store string `json:"store,omitempty"`
	// Replaces is the admission registration that this one voids.
	Replaces digest.Digest `json:"replaces,omitempty"`
}

// An ArmMark lets the ledger recognise an arm under a new name or in a new version.
type ArmMark struct {
	Name string `json:"name"`
	// Build covers the version, program and configuration. A combination has none.
	Build digest.Digest `json:"build,omitempty"`
}

// MarkOf returns the mark of an arm.
func MarkOf(arm manifest.Arm) ArmMark {
	return ArmMark{arm.Name, digest.FromString(fmt.Sprintf("%q %s %s", arm.Version, arm.Program, arm.Configuration))}
}

func (m ArmMark) matches(other ArmMark) bool {
	return strings.EqualFold(m.Name, other.Name) || m.Build != "" && m.Build == other.Build
}

func (r Registered) apply(s *State) error {
	if r.Grade != manifest.Draft {
		c, err := s.Collection(r.Collection)
		if err != nil {
			return err
		}
		if err := s.register(c, r); err != nil {
			return err
		}
	}
	s.Registrations[r.Registration] = r
	return nil
}

func (s *State) register(c *Collection, r Registered) error {
	if err := c.usable(); err != nil {
		return err
	}
	if c.Frozen == nil || c.Frozen.Manifest != r.Manifest || c.Frozen.Population != r.Population {
		return Refuse("the registration is not for the current freeze of %s", c.Name)
	}
	if r.Grade == manifest.Development {
		if c.Sealed() {
			return Refuse("%s is held out; development needs a population of its own", c.Name)
		}
		return nil
	}
	if err := s.admissible(c, r); err != nil {
		return err
	}
	if r.Replaces != c.Registration {
		return Refuse("%s already has the registration %s; until the spend, assay register --replace voids it on the record", c.Name, c.Registration)
	}
	c.Registration = r.Registration
	return nil
}

// admissible holds the conditions that must be true both at registration and at the spend.
func (s *State) admissible(c *Collection, r Registered) error {
	if err := c.Changeable(); err != nil {
		return err
	}
	if c.Grade != manifest.Admission || r.Grade != manifest.Admission {
		return Refuse("%s is not held out, so it cannot admit an arm", c.Name)
	}
	if err := s.AtHome(r.Store); err != nil {
		return err
	}
	if c.Stale {
		return Refuse("%s has changed since its freeze; freeze it again", c.Name)
	}
	if reason := s.retirement(r); reason != "" {
		return Refuse("this baseline is retired: %s; assay status shows the next step", reason)
	}
	if r.Source == "" {
		return Refuse("an admission must name the detector's source tree, for the guard to scan")
	}
	if err := s.unparked(r.Arms); err != nil {
		return err
	}
	return sufficient(c, r.Bars)
}

func sufficient(c *Collection, bars []scoring.Bar) error {
	counts := c.Frozen.Counts
	if shortfalls := counts.Shortfalls(); len(shortfalls) > 0 {
		return fmt.Errorf("%w: %s is a pilot (%s); source and review more fixes", ErrInsufficient, c.Name, strings.Join(shortfalls, "; "))
	}
	feasible := func(bar scoring.Bar) bool {
		return bar.Feasibility(counts.Pairs(bar.Scope), counts.Ordinary[bar.Scope.Ecosystem]).Feasible
	}
	if !slices.ContainsFunc(bars, feasible) {
		return fmt.Errorf("%w: no claimed scope of %s can meet its gates; assay register --check shows what each lacks", ErrInsufficient, c.Name)
	}
	return nil
}

func (r Registered) summary() Summary {
	names := make([]string, len(r.Arms))
	for i, arm := range r.Arms {
		names[i] = arm.Name
	}
	return Summary{"registered", r.Collection, string(r.Grade) + ": " + strings.Join(names, ", "), cites(r.Registration)}
}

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
	c.Spent, c.CensusAtSpend = &e, s.Census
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
		return Refuse("this is not the registration in force for %s; run assay register first", c.Name)
	}
	r := s.Registrations[e.Registration]
	if err := s.admissible(c, r); err != nil {
		return err
	}
	if err := s.AtHome(e.Store); err != nil {
		return err
	}
	switch {
	case !c.Approved(c.Frozen.Manifest):
		return Refuse("the blind manifest of %s needs an independent review; run assay review manifest", c.Name)
	case r.Exceptions != "" && !c.Approved(r.Exceptions):
		return Refuse("the guard's exceptions need an independent review; run assay review exceptions")
	case e.Guarded != r.Source:
		return Refuse("the detector's source tree has changed since it was registered")
	}
	return nil
}

func (c *Collection) unspent() error {
	switch {
	case c.Demoted != nil:
		return fmt.Errorf("%w: %s was opened for development (%s)", ErrSpent, c.Name, c.Demoted.Reason)
	case c.Scored != nil:
		return fmt.Errorf("%w: %s gave the result %s", ErrSpent, c.Name, c.Scored.Result)
	case c.Spent != nil:
		return fmt.Errorf("%w: %s; if that run was interrupted, continue it with assay admit --resume", ErrSpent, c.Name)
	}
	return nil
}

// Resumable refuses to continue a spend anywhere but at home, under the registration that made it.
// Parking does not stop it, or anyone with a key could keep a coming NO-GO off the record.
func (s *State) Resumable(c *Collection, registration digest.Digest, storeID string) error {
	if err := c.usable(); err != nil {
		return err
	}
	if c.Demoted != nil {
		return c.unspent()
	}
	if c.Spent == nil {
		return Refuse("%s has not been spent, so there is no run to continue; start one with assay admit", c.Name)
	}
	if c.Spent.Registration != registration {
		return fmt.Errorf("%w: %s went to the registration %s", ErrSpent, c.Name, c.Spent.Registration)
	}
	r := s.Registrations[registration]
	if reason := s.retirement(r); reason != "" {
		return Refuse("this baseline is retired: %s", reason)
	}
	return s.AtHome(storeID)
}

func (e Spent) summary() Summary {
	return Summary{Action: "spent", Population: e.Collection, Cites: cites(e.Registration)}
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

// Scored records a result. For an admission it also closes the run and turns holds into reservations.
type Scored struct {
	Registration digest.Digest `json:"registration"`
	Result       digest.Digest `json:"result"`
	// Statuses are the primary arm's, by scope.
	Statuses map[string]manifest.Status `json:"statuses,omitempty"`
	Release  digest.Digest              `json:"release,omitempty"`
	Census   *census.Census             `json:"census,omitempty"`
}

func (e Scored) apply(s *State) error {
	r, ok := s.Registrations[e.Registration]
	if !ok {
		return Refuse("the result %s has no registration before it", e.Result)
	}
	if r.Grade == manifest.Admission {
		if err := s.close(s.Collections[r.Collection], r, e); err != nil {
			return err
		}
	}
	s.Results = append(s.Results, e)
	return nil
}

func (s *State) close(c *Collection, r Registered, e Scored) error {
	if err := s.Resumable(c, r.Registration, r.Store); err != nil {
		return err
	}
	if c.Scored != nil && !s.Rescorable(c) {
		return c.unspent()
	}
	if e.Release == "" || e.Census == nil {
		return Refuse("an admission closes only with its release")
	}
	c.Scored, c.Revealed, s.Census = &e, true, s.Census.With(*e.Census)
	return nil
}

// Rescorable reports whether judgments may still change a closed admission's result.
func (s *State) Rescorable(c *Collection) bool {
	return s.Registrations[c.Scored.Registration].Judged && len(c.approvals[c.Scored.Release]) == 0
}

func (e Scored) summary() Summary {
	return Summary{Action: "scored", Detail: "under the registration " + e.Registration.String(), Cites: cites(e.Result, e.Release)}
}

// Earlier lists the spends before this registration's own in which any of its arms, or its source tree, took part.
func (s *State) Earlier(registration digest.Digest) []manifest.EarlierAttempt {
	var attempts []manifest.EarlierAttempt
	for _, spend := range s.Spends {
		if spend.Registration == registration {
			break
		}
		if own, other := s.Registrations[registration], s.Registrations[spend.Registration]; own.Source != other.Source && !shareArm(own.Arms, other.Arms) {
			continue
		}
		attempt := manifest.EarlierAttempt{Population: spend.Collection, Registration: spend.Registration}
		if scored := s.Collections[spend.Collection].Scored; scored != nil {
			attempt.Result, attempt.Statuses = scored.Result, scored.Statuses
		}
		attempts = append(attempts, attempt)
	}
	return attempts
}

func shareArm(these, those []ArmMark) bool {
	return slices.ContainsFunc(these, func(arm ArmMark) bool { return slices.ContainsFunc(those, arm.matches) })
}
