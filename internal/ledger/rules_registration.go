package ledger

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// Registered records a registration, with the facts of it that the rules need.
type Registered struct {
	Registration digest.Digest  `json:"registration"`
	Grade        manifest.Grade `json:"grade"`
	// Rules is the version that the registration names.
	Rules int `json:"rules,omitempty"`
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
	// Terms is the digest that an owner signed, under a policy that names owners.
	Terms digest.Digest `json:"terms,omitempty"`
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

// Facts returns the event that records a registration, less what depends on the ledger.
func Facts(ref store.Ref[manifest.Registration], r manifest.Registration, arms []manifest.Arm, collection string) Registered {
	facts := Registered{
		Registration: ref.Digest, Grade: r.Grade, Rules: r.Rules, Collection: collection, Manifest: r.Manifest.Digest, Population: r.Population.Digest,
		Bars: r.Bars, Source: r.Source, Exceptions: r.Exceptions.Digest, Judged: r.Method.RequireJudgment,
	}
	for _, arm := range arms {
		facts.Arms = append(facts.Arms, MarkOf(arm))
	}
	for _, combination := range r.Combinations {
		facts.Arms = append(facts.Arms, ArmMark{Name: combination.Name})
	}
	return facts
}

func (r Registered) apply(s *State) error {
	if err := s.checkNovelty(r); err != nil {
		return err
	}
	if r.Grade == manifest.Draft && !s.mended() && !slices.Contains(s.Unmarked.drafts, r.Population) {
		s.Unmarked.drafts = append(s.Unmarked.drafts, r.Population)
	}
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

// checkNovelty keeps a new registration from naming old rules, or from passing as a draft,
// which anyone may judge and retire, what belongs to a collection.
func (s *State) checkNovelty(r Registered) error {
	if !s.mended() {
		return nil
	}
	if r.Rules != s.rules {
		return Refuse("a new registration is made under rules %d", s.rules)
	}
	if was, known := s.Registrations[r.Registration]; known && (was.Grade != r.Grade || was.Collection != r.Collection || was.Population != r.Population) {
		return Refuse("the registration %s is on record with other facts", r.Registration)
	}
	return nil
}

func (s *State) register(c *Collection, r Registered) error {
	if err := c.Usable(); err != nil {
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
	if err := s.Admissible(c, r); err != nil {
		return err
	}
	if r.Replaces != c.Registration {
		return Refuse("%s already has the registration %s; until the spend, assay population register --replace voids it on the record", c.Name, c.Registration)
	}
	reviewed := len(c.approvals[c.Frozen.Manifest]) > 0
	if s.mended() && reviewed && !s.authored() && slices.ContainsFunc(c.bars, func(was scoring.Bar) bool { return lowered(was, r.Bars) }) {
		return Refuse("this lowers a bar that was registered for %s, whose manifest has been reviewed, so someone on its roster must sign it; pass their SSH key with --key", c.Name)
	}
	c.Registration, c.bars, c.authored.registration = r.Registration, append(c.bars, r.Bars...), s.authored()
	return nil
}

// lowered reports whether any of the bars claims the scope of an earlier one, and drops or eases one of its gates.
func lowered(was scoring.Bar, bars []scoring.Bar) bool {
	i := slices.IndexFunc(bars, func(bar scoring.Bar) bool { return bar.Scope == was.Scope })
	return i >= 0 && slices.ContainsFunc(was.Gates, func(old scoring.Gate) bool {
		return !slices.ContainsFunc(bars[i].Gates, func(gate scoring.Gate) bool {
			order := product(gate.Threshold.Num, old.Threshold.Den).Cmp(product(old.Threshold.Num, gate.Threshold.Den))
			if gate.Measure == scoring.FalseAlarms {
				order = -order
			}
			return gate.Measure == old.Measure && order >= 0 && (old.PointEstimate || !gate.PointEstimate)
		})
	})
}

func product(a, b int64) *big.Int { return new(big.Int).Mul(big.NewInt(a), big.NewInt(b)) }

// Admissible holds the conditions that must be true both at registration and at the spend.
func (s *State) Admissible(c *Collection, r Registered) error {
	if err := c.Changeable(); err != nil {
		return err
	}
	if c.Grade != manifest.Admission || r.Grade != manifest.Admission {
		return Refuse("%s is not held out, so it cannot admit an arm", c.Name)
	}
	if err := s.AtHome(c, r.Store); err != nil {
		return err
	}
	if err := c.Agreed(r.Terms); err != nil {
		return err
	}
	if c.Stale {
		return Refuse("%s has changed since its freeze; freeze it again", c.Name)
	}
	if reason := s.Retirement(r); reason != "" {
		return Refuse("this baseline is retired: %s; assay status shows the next step", reason)
	}
	if r.Source == "" {
		return Refuse("an admission must name the detector's source tree, for the guard to scan")
	}
	if err := s.Unparked(r.Arms); err != nil {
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
		return fmt.Errorf("%w: no claimed scope of %s can meet its gates; assay population register --check shows what each lacks", ErrInsufficient, c.Name)
	}
	return nil
}

func (r Registered) summary() Summary {
	names := make([]string, len(r.Arms))
	for i, arm := range r.Arms {
		names[i] = arm.Name
	}
	detail := string(r.Grade) + ": " + strings.Join(names, ", ")
	if r.Replaces != "" {
		detail += ", replacing " + r.Replaces.String()
	}
	return Summary{"registered", r.Collection, detail, cites(r.Registration)}
}

func shareArm(these, those []ArmMark) bool {
	return slices.ContainsFunc(these, func(arm ArmMark) bool { return slices.ContainsFunc(those, arm.matches) })
}
