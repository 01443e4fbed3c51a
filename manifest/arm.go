package manifest

import (
	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// An Arm is the identity of one detector in one configuration. It holds no
// path of the machine and no value of an environment variable.
type Arm struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Program is the digest of the executable. It is empty for an arm written in Go.
	Program digest.Digest `json:"program,omitempty"`
	// Configuration covers the arguments, settings, rule files and fact set.
	Configuration digest.Digest `json:"configuration"`
	// Parts names the pieces of Configuration, each with its version, or with "#" and a short
	// hash. It serves [Arm.Differences]. Rules 1 left it out.
	Parts map[string]string `json:"parts,omitempty"`
	// Ecosystems are those the arm can read. Empty means all.
	Ecosystems []scoring.Ecosystem `json:"ecosystems,omitempty"`
	// Rules maps the arm's rule ids to families.
	Rules map[string][]scoring.Family `json:"rules,omitempty"`
	// Stages must all run for an observation to be complete.
	Stages []string `json:"stages,omitempty"`
	// HeadOnly is set if the arm is shown no base and no diff, so that the presentation
	// cannot change its answers. Rules 1 never set it.
	HeadOnly bool `json:"head_only,omitempty"`
	// Model is set for an arm that asks a language model.
	Model *Model `json:"model,omitempty"`
}

// Kind implements [store.Object].
func (Arm) Kind() store.Kind { return store.Kind{Name: "arm", Version: 1} }

// A Model names the language model behind an arm.
type Model struct {
	Provider string `json:"provider"`
	Version  string `json:"version"`
	// TrainingCutoff splits recall, since the model may have memorised earlier fixes.
	TrainingCutoff scoring.Date `json:"training_cutoff,omitempty"`
}

// A ReplayPolicy sets how an arm is run.
type ReplayPolicy struct {
	Rolls int `json:"rolls"`
	// Attempts caps the starts of one roll of one case.
	Attempts       int `json:"attempts"`
	TimeoutSeconds int `json:"timeout_seconds"`
	// StallSeconds ends a program that neither works nor writes for that long. Zero sets no limit.
	StallSeconds int `json:"stall_seconds,omitempty"`
	// MemoryMiB bounds a program and its descendants together. Zero sets no limit.
	MemoryMiB int `json:"memory_mib,omitempty"`
	// OutputMiB bounds a program's report. Zero means 64.
	OutputMiB int `json:"output_mib,omitempty"`
	// RequireIsolation refuses to run the arm outside a sandbox.
	RequireIsolation bool `json:"require_isolation,omitempty"`
	// CanaryEvery is the number of cases between canaries, for an arm that declares one. Zero runs none.
	CanaryEvery int `json:"canary_every,omitempty"`
	// BudgetSeconds and BudgetCost end a run early. Zero sets no limit.
	BudgetSeconds int  `json:"budget_seconds,omitempty"`
	BudgetCost    Cost `json:"budget_cost,omitempty"`
	// RetentionDays is how long raw output and logs are kept. Zero keeps none.
	RetentionDays int `json:"retention_days"`
}

// A Cost is an amount that an arm reports, in millionths of its unit of currency.
type Cost int64
