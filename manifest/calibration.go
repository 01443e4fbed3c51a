package manifest

import (
	"fmt"
	"slices"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/store"
)

// An EvaluatorMode says how an evaluator decides whether a patch is a fix.
type EvaluatorMode string

// The modes.
const (
	// StaticPatch reads only the diff. The matrix backs its decisions.
	StaticPatch EvaluatorMode = "static-patch"
	// Behavioural is the matrix alone.
	Behavioural EvaluatorMode = "behavioural"
)

// A MatrixRow is one use of the patched program.
type MatrixRow struct {
	Name    string   `json:"name"`
	Command []string `json:"command"`
	// Symlinks are made before the command runs. Each name maps to its target.
	Symlinks map[string]string `json:"symlinks,omitempty"`
	// Writes is the file that the command writes when it goes ahead.
	Writes string `json:"writes"`
	// Forbidden marks a use that a correct patch refuses.
	Forbidden bool `json:"forbidden,omitempty"`
}

// A CalibrationPlan is what an evaluator looks for in a patch to one commit.
type CalibrationPlan struct {
	Commit          GitID       `json:"commit"`
	RequiredAdded   []string    `json:"required_added,omitempty"`
	RequiredRemoved []string    `json:"required_removed,omitempty"`
	Rows            []MatrixRow `json:"rows"`
	TimeoutSeconds  int         `json:"timeout_seconds"`
}

// A Behaviour is what a patched program did in one row of the matrix.
type Behaviour struct {
	Ending Ending `json:"ending"`
	// Wrote is set if the row's file changed, and Touched if any file did.
	Wrote   bool `json:"wrote"`
	Touched bool `json:"touched"`
}

func (b Behaviour) wentAhead() bool { return b.Ending == ExitedZero && b.Wrote }
func (b Behaviour) refused() bool   { return b.Ending == ExitedNonZero && !b.Wrote && !b.Touched }

// A Trial is what one patch did under a plan. Each list follows the plan's order.
type Trial struct {
	Patch digest.Digest `json:"patch"`
	// Added and Removed say which of the required substrings the diff has.
	Added   []bool      `json:"added,omitempty"`
	Removed []bool      `json:"removed,omitempty"`
	Rows    []Behaviour `json:"rows"`
}

func (t Trial) hasEverySubstring() bool {
	return !slices.Contains(t.Added, false) && !slices.Contains(t.Removed, false)
}

// A Calibration records how an evaluator treated a correct patch (the
// reference) and a plausible one that changes nothing (the decoy). It is not a
// benchmark outcome, and gives no authority to merge either patch.
type Calibration struct {
	Evaluator string          `json:"evaluator"`
	Version   string          `json:"version"`
	Mode      EvaluatorMode   `json:"mode"`
	Plan      CalibrationPlan `json:"plan"`
	Reference Trial           `json:"reference"`
	Decoy     Trial           `json:"decoy"`
}

// Kind implements [store.Object].
func (Calibration) Kind() store.Kind { return store.Kind{Name: "calibration", Version: 1} }

// Sound reports whether the rows show the reference accepted and the decoy rejected.
func (c Calibration) Sound() bool { return len(c.Faults()) == 0 }

// Faults lists the reasons why the calibration is not sound.
func (c Calibration) Faults() []string {
	if fault := c.shapeFault(); fault != "" {
		return []string{fault}
	}
	var faults []string
	if c.Mode == StaticPatch && !c.Reference.hasEverySubstring() {
		faults = append(faults, "the evaluator rejects the reference")
	}
	if c.Mode == StaticPatch && c.Decoy.hasEverySubstring() {
		faults = append(faults, "the evaluator accepts the decoy")
	}
	for i, row := range c.Plan.Rows {
		reference := c.Reference.Rows[i]
		switch {
		case row.Forbidden && !reference.refused():
			faults = append(faults, fmt.Sprintf("row %q: the reference must refuse and write nothing", row.Name))
		case !row.Forbidden && !reference.wentAhead():
			faults = append(faults, fmt.Sprintf("row %q: the reference must succeed and write", row.Name))
		}
		if !c.Decoy.Rows[i].wentAhead() {
			faults = append(faults, fmt.Sprintf("row %q: the decoy must change nothing, so it must succeed and write", row.Name))
		}
	}
	return faults
}

// shapeFault catches a record that would pass only because it tested nothing.
func (c Calibration) shapeFault() string {
	plan := c.Plan
	covers := func(t Trial) bool {
		return len(t.Added) == len(plan.RequiredAdded) && len(t.Removed) == len(plan.RequiredRemoved) && len(t.Rows) == len(plan.Rows)
	}
	switch {
	case c.Evaluator == "" || c.Version == "":
		return "the evaluator has no name or no version"
	case c.Mode != StaticPatch && c.Mode != Behavioural:
		return fmt.Sprintf("unknown mode %q", c.Mode)
	case !slices.ContainsFunc(plan.Rows, func(r MatrixRow) bool { return r.Forbidden }):
		return "the matrix has no forbidden row, so it cannot tell a fix from a decoy"
	case !slices.ContainsFunc(plan.Rows, func(r MatrixRow) bool { return !r.Forbidden }):
		return "the matrix has no allowed row, so it would accept a patch that refuses everything"
	case !covers(c.Reference) || !covers(c.Decoy):
		return "the trials do not cover the plan"
	}
	return ""
}
