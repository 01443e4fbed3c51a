package manifest

import (
	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/store"
)

// An Ending says how a command that Assay ran came to an end.
type Ending string

// The endings.
const (
	// ExitedZero is a command that exited with status 0.
	ExitedZero Ending = "exited-zero"
	// ExitedNonZero is a command that exited, of its own accord, with another status.
	ExitedNonZero Ending = "exited-non-zero"
	// Killed is a command that a signal ended.
	Killed Ending = "killed"
	// OutOfTime is a command that Assay stopped at its deadline.
	OutOfTime Ending = "timeout"
)

// A Sighting is one run of a check on one revision, with a marker of its own.
type Sighting struct {
	Ending     Ending `json:"ending"`
	MarkerSeen bool   `json:"marker_seen"`
}

// A Proof is the outcome of running one check on both sides of one fix.
// It has no field for the check's text or output, which may be an exploit.
type Proof struct {
	Repository RepositoryID `json:"repository"`
	// Commit is the fix, and Parent its first parent.
	Commit GitID `json:"commit"`
	Parent GitID `json:"parent"`
	// Check covers the check's arguments and the files it was given.
	Check digest.Digest `json:"check"`
	// Vulnerable holds the runs on Parent, and Fixed those on Commit.
	Vulnerable []Sighting `json:"vulnerable"`
	Fixed      []Sighting `json:"fixed"`
}

// Kind implements [store.Object].
func (Proof) Kind() store.Kind { return store.Kind{Name: "proof", Version: 1} }

// Demonstrated reports whether every run of the check exited with status 0,
// showing its marker on the vulnerable revision and never on the fixed one.
func (p Proof) Demonstrated() bool {
	bound := p.Repository != "" && p.Commit != "" && p.Parent != "" && p.Parent != p.Commit && p.Check != ""
	return bound &&
		allSightings(p.Vulnerable, Sighting{Ending: ExitedZero, MarkerSeen: true}) &&
		allSightings(p.Fixed, Sighting{Ending: ExitedZero})
}

func allSightings(runs []Sighting, want Sighting) bool {
	for _, run := range runs {
		if run != want {
			return false
		}
	}
	return len(runs) > 0
}
