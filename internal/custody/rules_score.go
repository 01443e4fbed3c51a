package custody

import (
	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/manifest"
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
