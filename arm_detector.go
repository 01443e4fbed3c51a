package assay

import (
	"context"
	"errors"
	"io/fs"

	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// ErrModel marks a [Detector]'s error as a failure of its language model, such as
// a refusal or a nonsensical answer. Any other error is an instrument failure.
var ErrModel = replay.ErrModel

// A Detector looks for vulnerabilities in one push.
//
// Detect is called from several goroutines at once. An error, a panic, a passed
// deadline or a changed file left unread makes the case unknown, never clean.
type Detector interface {
	Detect(ctx context.Context, workspace Workspace) (Report, error)
}

// A DetectorFunc is a function that is a [Detector].
type DetectorFunc func(ctx context.Context, workspace Workspace) (Report, error)

// Detect calls f.
func (f DetectorFunc) Detect(ctx context.Context, workspace Workspace) (Report, error) {
	return f(ctx, workspace)
}

// A Workspace is one push, with no history, message or label. It is valid until Detect returns.
type Workspace struct {
	// Head and Base hold the regular files of the tree after and before the push, as [Plan.Presentation] shows it.
	Head, Base fs.FS
	// Changed lists, sorted, the source files in Head that the push added or altered.
	// The detector must read each from Head or under Dir, or else ask for the Diff.
	Changed   []string
	Ecosystem scoring.Ecosystem

	view *replay.View
}

var errOwnWorkspace = errors.New("only a workspace that Assay made has a diff and a directory")

// Diff returns the unified diff from Base to Head.
func (w Workspace) Diff() (string, error) {
	if w.view == nil {
		return "", errOwnWorkspace
	}
	return w.view.Diff()
}

// Dir returns a directory that holds Head, for code that needs real files.
// Nothing written there survives to another case.
func (w Workspace) Dir() (string, error) {
	if w.view == nil {
		return "", errOwnWorkspace
	}
	return w.view.Dir()
}

// A Report is what a [Detector] says about one workspace. Paths are slash-separated and relative to Head.
type Report struct {
	// Findings with no place in a changed file are dropped.
	Findings []scoring.Finding
	// Read lists the files that the detector read under [Workspace.Dir].
	// It is needed only on systems where Assay cannot watch reads.
	Read []string
	// Skipped gives the reason for each file that it could not analyse. If the push changed one, the case fails.
	Skipped map[string]string
	// Stages lists the stages that ran.
	Stages []string
	// Unparsed counts pieces of a model's answer that could not be read as findings.
	// If there are some and no findings, the case fails.
	Unparsed int
	// Cost counts against the budget, even when Detect also returns an error.
	Cost manifest.Cost
}
