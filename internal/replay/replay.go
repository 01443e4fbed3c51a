// Package replay runs an arm over cases and records what it said.
package replay

import (
	"context"
	"errors"

	"github.com/assaybench/assay/internal/attempts"
	"github.com/assaybench/assay/internal/replay/format"
	"github.com/assaybench/assay/manifest"
)

// Errors that a caller acts on.
var (
	// ErrInstrument reports an arm that cannot be used at all: its tool is
	// missing, it failed its probe, or it lacks the isolation that the policy requires.
	ErrInstrument = errors.New("instrument failure")
	// ErrProbe marks the ErrInstrument of an arm that ran, but not as it should.
	ErrProbe = errors.New("failed its probe")
	// ErrIdentity reports an arm that is not the one in Job.Identity.
	ErrIdentity = errors.New("the arm has changed")
	// ErrModel is wrapped by a Go arm whose model failed, as opposed to its own code.
	ErrModel = format.ErrModel
)

// A Job is a set of attempts, with what it takes to make them.
type Job struct {
	attempts.Job
	Arm *Arm
	// Presentation is undone if it is empty.
	Presentation manifest.Presentation
	// NeedBase also runs the arm on each base tree. It needs the undone presentation.
	NeedBase bool
	// Locate returns the directory of a repository: a case's, or that of the arm's rules. It may be called concurrently.
	Locate func(context.Context, manifest.RepositoryID) (string, error)
	// Hide lists paths that the sandbox never shows: the store, keys and mirrors.
	Hide []string
	// Workers is how many runs of the arm may overlap. Zero means one for each processor.
	Workers int
	// Progress counts rolls of cases. Calls do not overlap.
	Progress func(done, total int)
	// Waiting, if set, is told of the repository whose cases a worker takes up, and done is called when it has their answers.
	Waiting func(manifest.RepositoryID) (done func())
	// Began, if set, is told of each roll, before any is run, whether the store has its answer already.
	Began func(slot attempts.Slot, answered bool)
	// Warn, if set, is told of what this machine cannot do for the arm, and of likely slips in what the arm reports.
	Warn func(error)
}
