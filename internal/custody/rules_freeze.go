package custody

import (
	"maps"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// Calibrated records the calibration of an evaluator, sound or not.
type Calibrated struct {
	Evaluator   string        `json:"evaluator"`
	Calibration digest.Digest `json:"calibration"`
}

func (c Calibrated) apply(s *State) error {
	s.Calibrations[c.Evaluator] = c
	return nil
}

func (c Calibrated) summary() Summary {
	return Summary{Action: "calibrated", Detail: c.Evaluator, Cites: cites(c.Calibration)}
}

// Frozen records a blind manifest. It supersedes the collection's earlier
// freeze, so that a custodian can add cases until the gates are within reach.
type Frozen struct {
	Collection string          `json:"collection"`
	Manifest   digest.Digest   `json:"manifest"`
	Freeze     digest.Digest   `json:"freeze"`
	Population digest.Digest   `json:"population"`
	Synthetic  bool            `json:"synthetic"`
	Counts     manifest.Counts `json:"counts"`
	// Holds and HoldKey are set for an admission.
	Holds   []Hold        `json:"holds,omitempty"`
	HoldKey digest.Digest `json:"hold_key,omitempty"`
}

// Blind returns the blind manifest that the event records.
func (f Frozen) Blind(grade manifest.Grade) manifest.BlindManifest {
	return manifest.BlindManifest{
		Freeze:     store.Ref[manifest.Freeze]{Digest: f.Freeze},
		Population: store.Ref[manifest.Population]{Digest: f.Population},
		Grade:      grade,
		Synthetic:  f.Synthetic,
		Counts:     f.Counts,
	}
}

func (f Frozen) apply(s *State) error {
	c, err := s.changeable(f.Collection)
	if err != nil {
		return err
	}
	blind, err := store.RefOf(s.store, f.Blind(c.Grade))
	if err != nil {
		return err
	}
	if blind.Digest != f.Manifest {
		return Refuse("the counts are not those of the blind manifest %s", f.Manifest)
	}
	if c.Grade == manifest.Admission {
		if err := s.hold(f); err != nil {
			return err
		}
	}
	if c.Frozen != nil && c.Frozen.Manifest != f.Manifest {
		c.Registration = ""
	}
	c.Frozen, c.Stale = &f, false
	c.Freezes = append(c.Freezes, PastFreeze{f, c.Sourcing, c.Statements})
	return nil
}

func (s *State) hold(f Frozen) error {
	if len(f.Holds) == 0 {
		return Refuse("an admission population must hold its repositories")
	}
	if err := s.unheld(f.Collection, f.Holds); err != nil {
		return err
	}
	maps.DeleteFunc(s.holder, func(_ Hold, holder string) bool { return holder == f.Collection })
	for _, hold := range f.Holds {
		s.holder[hold] = f.Collection
	}
	return nil
}

// unheld refuses holds that another collection has. A spend or a withdrawal never frees one.
func (s *State) unheld(collection string, holds []Hold) error {
	for _, hold := range holds {
		if holder, held := s.holder[hold]; held && holder != collection {
			return Refuse("a repository of %s, or a fork of one, is held by %s; a repository serves one admission only", collection, holder)
		}
	}
	return nil
}

func (f Frozen) summary() Summary {
	return Summary{"frozen", f.Collection, plain.Count(f.Counts.Positives, "positive"), cites(f.Manifest, f.HoldKey)}
}
