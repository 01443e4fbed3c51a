package manifest

import (
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// A State says how one roll of one case ended.
type State string

// The states. Every state but Completed leaves the case unknown, never clean.
const (
	Completed         State = "completed"
	InstrumentFailure State = "instrument-failure"
	ModelFailure      State = "model-failure"
	TimedOut          State = "timeout"
	Stalled           State = "stalled"
	ResourceExhausted State = "resource-exhausted"
	BudgetExhausted   State = "budget-exhausted"
	Abandoned         State = "abandoned"
	// Deferred is work that has not been tried.
	Deferred State = "deferred"
)

// A ReadEvidence says how Assay knows that an arm read the changed source.
type ReadEvidence string

// The kinds of evidence of reading.
const (
	ReadsObserved ReadEvidence = "observed"
	ReadsReported ReadEvidence = "reported"
)

// An Isolation names the containment an arm ran under.
type Isolation string

// The kinds of isolation.
const (
	InProcess        Isolation = "in-process"
	ProcessGroup     Isolation = "process-group"
	Sandbox          Isolation = "bubblewrap"
	NetworkedSandbox Isolation = "bubblewrap-with-network"
)

// FirstRoll is the number of a case's first roll.
const FirstRoll = 1

// An Observation is what an arm said in one roll of one case. It holds no time
// and no attempt number, so an interrupted run gives the same digests.
type Observation struct {
	Arm   store.Ref[Arm]  `json:"arm"`
	Case  store.Ref[Case] `json:"case"`
	Roll  int             `json:"roll"`
	State State           `json:"state"`
	// Reason explains any state but Completed. It may quote the tool, so it is private.
	Reason string `json:"reason,omitempty"`
	// Findings are those in the files the push changed. No rate reads any other.
	Findings []scoring.Finding `json:"findings,omitempty"`
	// BaseFindings are those in the same files of the base tree, if the run asked for them.
	BaseFindings []scoring.Finding `json:"base_findings,omitempty"`
	// Unparsed counts the pieces of output that could not be read as findings.
	Unparsed  int          `json:"unparsed,omitempty"`
	Reads     ReadEvidence `json:"reads,omitempty"`
	Isolation Isolation    `json:"isolation,omitempty"`
	Cost      Cost         `json:"cost,omitempty"`
}

// Kind implements [store.Object].
func (Observation) Kind() store.Kind { return store.Kind{Name: "observation", Version: 1} }

// An Attempt is one start of one roll of one case that did not become its observation.
type Attempt struct {
	Case   store.Ref[Case] `json:"case"`
	Roll   int             `json:"roll"`
	Number int             `json:"number"`
	State  State           `json:"state"`
	Reason string          `json:"reason,omitempty"`
}
