package ledger

import (
	"fmt"
	"slices"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/manifest"
)

// Pruned drops registrations, with their results, so that a store need no longer hold them.
// Their entries stay, and so does all that they reserved. Either may be recorded again.
type Pruned struct {
	Registrations []digest.Digest `json:"registrations"`
}

func (p Pruned) apply(s *State) error {
	if !s.mended() {
		return Refuse("nothing is pruned under rules 1")
	}
	prunable := s.Prunable()
	for _, registration := range p.Registrations {
		if !prunable[registration] {
			return Refuse("the registration %s cannot be pruned: it is not on record, or is an admission's, or someone has signed a word on it", registration)
		}
		delete(s.Registrations, registration)
	}
	s.Results = slices.DeleteFunc(slices.Clone(s.Results), func(r Recorded) bool {
		_, kept := s.Registrations[r.Registration]
		return !kept
	})
	clear(s.firstRecord)
	for i, r := range slices.Backward(s.Results) {
		s.firstRecord[r.Result] = i
	}
	return nil
}

func (p Pruned) summary() Summary {
	return Summary{Action: "pruned", Detail: fmt.Sprintf("registrations dropped, with their results: %d", len(p.Registrations))}
}

// Prunable returns the registrations on which neither custody nor anyone's judgment or retirement rests.
func (s *State) Prunable() map[digest.Digest]bool {
	prunable := map[digest.Digest]bool{}
	for d, r := range s.Registrations {
		prunable[d] = r.Grade == manifest.Draft || r.Grade == manifest.Development
	}
	for _, entry := range s.Entries {
		if e := entry.Event; e.Judged != nil || e.Retired != nil {
			prunable[e.Registration()] = false
		}
	}
	return prunable
}

// Dropped returns the registrations and the results that were pruned, and have not been recorded since.
func (s *State) Dropped() map[digest.Digest]bool {
	dropped := map[digest.Digest]bool{}
	for _, entry := range s.Entries {
		if r := entry.Event.Registered; r != nil {
			if _, kept := s.Registrations[r.Registration]; !kept {
				dropped[r.Registration] = true
			}
		} else if scored := entry.Event.Scored; scored != nil {
			if _, kept := s.firstRecord[scored.Result]; !kept {
				dropped[scored.Result] = true
			}
		}
	}
	return dropped
}

// Drafts returns the drafts that are needed to tell whether a seed was ever in the clear.
func (u Unmarked) Drafts() []digest.Digest { return u.drafts }
