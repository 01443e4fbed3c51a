package ledger

import (
	"slices"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// Scored records a result. For an admission it also closes the run and turns holds into reservations.
type Scored struct {
	Registration digest.Digest `json:"registration"`
	Result       digest.Digest `json:"result"`
	// Statuses are the primary arm's, by scope.
	Statuses map[string]manifest.Status `json:"statuses,omitempty"`
	Release  digest.Digest              `json:"release,omitempty"`
	Census   *census.Census             `json:"census,omitempty"`
}

// A Basis is what the ledger holds that a result must count.
type Basis struct {
	Judgments []Signed
	Proofs    []store.Ref[manifest.Proof]
	Earlier   []manifest.EarlierAttempt
}

// Basis returns what a result of the registration would have to count now.
func (s *State) Basis(registration digest.Digest) Basis {
	basis := Basis{Judgments: slices.Clip(s.counted[s.poolOf(registration)]), Proofs: slices.Clip(s.Proofs)}
	if s.Registrations[registration].Grade == manifest.Admission {
		basis.Earlier = s.earlier(registration)
	}
	return basis
}

// Recorded is a result with the ledger as it then stood.
type Recorded struct {
	Scored
	Basis Basis
	// Rules is the event's version, and Position the number of entries before it.
	Rules, Position int
	judgmentsBefore int
	authored        bool
}

func (e Scored) apply(s *State) error {
	r, ok := s.Registrations[e.Registration]
	if !ok {
		return Refuse("the result %s has no registration before it", e.Result)
	}
	recorded := Recorded{e, s.Basis(e.Registration), s.rules, int(s.Head.Length), len(s.Judgments), s.authored()}
	if r.Grade == manifest.Admission {
		c := s.Collections[r.Collection]
		if err := s.Closable(c, r); err != nil {
			return err
		}
		if e.Release == "" || e.Census == nil {
			return Refuse("an admission closes only with its release")
		}
		c.Scored, c.Revealed = &recorded, true
		s.reserve(*e.Census)
	}
	if _, known := s.firstRecord[e.Result]; !known {
		s.firstRecord[e.Result] = len(s.Results)
	}
	s.Results = append(s.Results, recorded)
	return nil
}

// Has reports whether a result need not be recorded again. An admission's latest is the one that counts.
func (s *State) Has(scored Scored) bool {
	if r := s.Registrations[scored.Registration]; r.Grade == manifest.Admission {
		c := s.Collections[r.Collection]
		return c.Scored != nil && c.Scored.Result == scored.Result && !s.Outdated(c)
	}
	_, known := s.Result(scored.Result)
	return known
}

// Closable refuses a result for an admission. Nothing that happens after the spend
// bars it but a review of its release, so no step can keep a coming NO-GO off the record.
func (s *State) Closable(c *Collection, r Registered) error {
	if err := s.spentOn(c, r.Registration, r.Store); err != nil {
		return err
	}
	if c.Scored != nil && !s.Rescorable(c) {
		return c.Unspent()
	}
	if c.Demoted == nil && c.AwaitsWitness() {
		return Refuse("the spend of %s has not been cosigned by its witnesses; run assay admit --resume FILE", c.Name)
	}
	if s.mended() {
		return nil
	}
	if reason := s.Retirement(r); reason != "" {
		return Refuse("this baseline is retired: %s", reason)
	}
	if c.Demoted != nil {
		return c.Unspent()
	}
	return c.Usable()
}

// Rescorable reports whether judgments may still change a closed admission's result.
func (s *State) Rescorable(c *Collection) bool {
	return s.Registrations[c.Scored.Registration].Judged && len(c.approvals[c.Scored.Release]) == 0
}

func (e Scored) summary() Summary {
	return Summary{Action: "scored", Detail: "under the registration " + e.Registration.String(), Cites: cites(e.Result, e.Release)}
}

// earlier lists the spends before this registration's own in which any of its arms, or its source tree, took part.
func (s *State) earlier(registration digest.Digest) []manifest.EarlierAttempt {
	var attempts []manifest.EarlierAttempt
	for _, spend := range s.Spends {
		if spend.Registration == registration {
			break
		}
		if own, other := s.Registrations[registration], s.Registrations[spend.Registration]; own.Source != other.Source && !shareArm(own.Arms, other.Arms) {
			continue
		}
		attempt := manifest.EarlierAttempt{Population: spend.Collection, Registration: spend.Registration}
		if c := s.Collections[spend.Collection]; c.Scored != nil {
			attempt.Result = c.Scored.Result
			if !s.mended() || !s.Outdated(c) {
				attempt.Statuses = c.Scored.Statuses
			}
		}
		attempts = append(attempts, attempt)
	}
	return attempts
}
