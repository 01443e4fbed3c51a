package ledger

import (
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
	if c.Frozen != nil && c.Frozen.Manifest != f.Manifest {
		c.Registration, c.bars = "", nil
	}
	c.Frozen, c.Stale, c.CensusGrew, c.authored.freeze = &f, false, false, s.authored()
	c.Freezes = append(c.Freezes, PastFreeze{f, s.rules, c.Sourcing, c.Statements, s.Defects(c)})
	return nil
}

func (f Frozen) summary() Summary {
	return Summary{"frozen", f.Collection, plain.Count(f.Counts.Positives, "positive"), cites(f.Manifest)}
}
