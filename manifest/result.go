package manifest

import (
	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// A Result is what a run measured. It is a pure function of the records it
// links to, so anyone can recompute it.
type Result struct {
	Registration store.Ref[Registration] `json:"registration"`
	Population   store.Ref[Population]   `json:"population"`
	// Freeze is empty for a draft.
	Freeze    store.Ref[Freeze] `json:"freeze,omitzero"`
	Grade     Grade             `json:"grade"`
	Synthetic bool              `json:"synthetic"`
	// Arms starts with the primary arm.
	Arms      []ArmResult         `json:"arms"`
	Judgments []store.Ref[Review] `json:"judgments,omitempty"`
	Proofs    []store.Ref[Proof]  `json:"proofs,omitempty"`
	// Earlier lists the admissions that the primary arm attempted before this one.
	Earlier []EarlierAttempt `json:"earlier,omitempty"`
	// Findings links, under rules 2, to all that the tools wrote: the outcomes' lists of findings, and the
	// failures' reasons. They are blank in the stored result, and the engine fills them in when it loads one.
	Findings store.Link `json:"findings,omitzero"`
	// Bare commits, under rules 2, to the observations without the tools' words, which a publishable proof carries.
	// It is empty if they have none.
	Bare digest.Digest `json:"bare,omitempty"`
}

// Kind implements [store.Object].
func (Result) Kind() store.Kind { return store.Kind{Name: "result", Version: 1} }

// An ArmResult is the part of a result that belongs to one arm.
type ArmResult struct {
	Name string `json:"name"`
	// Arm and Observations are empty for a combination, which reads those of its contributors.
	Arm          store.Ref[Arm]           `json:"arm,omitzero"`
	Observations []store.Ref[Observation] `json:"observations,omitempty"`
	Scorecard    scoring.Scorecard        `json:"scorecard"`
	// Controls are scored on the arm's cases, to be set beside [scoring.Scorecard.Overall]. Rules 1 had none.
	Controls []ControlResult `json:"controls,omitempty"`
	// Decisions has one entry for each registered scope.
	Decisions []Decision `json:"decisions,omitempty"`
	Work      Work       `json:"work"`
}

// A Control is an arm that knows nothing of security. It is worked out from the
// cases with no process run, and whatever it flags has every family claimed.
type Control string

// The controls.
const (
	// EveryFunction flags each function that a push changed.
	EveryFunction Control = "every-function"
	// FirstLine flags the first line of each changed file.
	FirstLine Control = "first-line"
	// RandomFunction flags one changed function, chosen by a hash of the case's name.
	RandomFunction Control = "random-function"
	// ShrinkingDiff flags each changed function if the diff removes more lines than it adds.
	ShrinkingDiff Control = "shrinking-diff"
	// SmallDiff flags each changed function if the diff adds and removes 20 lines at most.
	SmallDiff Control = "small-diff"
)

// A ControlResult is a control's overall rates.
type ControlResult struct {
	Name  Control       `json:"name"`
	Rates scoring.Rates `json:"rates"`
}

// A Status is the conclusion for one scope.
type Status string

// The conclusions.
const (
	// Go qualifies the primary arm of a real admission for one scope.
	Go           Status = "GO"
	NoGo         Status = "NO-GO"
	Insufficient Status = "insufficient"
	// GatesMet is the most that any other evidence can show. It qualifies nothing.
	GatesMet Status = "gates-met"
)

// A Decision is the conclusion for one scope, with the gates behind it.
type Decision struct {
	Status  Status          `json:"status"`
	Verdict scoring.Verdict `json:"verdict"`
}

// Work counts the rolls an arm was asked for, by how they ended.
type Work struct {
	Completed int `json:"completed"`
	// Deferred rolls were never tried. Like failures, they are bounded and never read as clean.
	Deferred int       `json:"deferred"`
	Failures []Failure `json:"failures,omitempty"`
	// OutOfScope counts the cases that were not run because no claimed scope needs them.
	OutOfScope int                  `json:"out_of_scope,omitempty"`
	Reads      map[ReadEvidence]int `json:"reads,omitempty"`
	Isolation  map[Isolation]int    `json:"isolation,omitempty"`
	Cost       Cost                 `json:"cost,omitempty"`
}

// Impaired reports whether any roll did not complete.
func (w Work) Impaired() bool { return w.Deferred > 0 || len(w.Failures) > 0 }

// A Failure is a roll that was tried and did not complete.
type Failure struct {
	ID     string       `json:"id"`
	Role   scoring.Role `json:"role"`
	Roll   int          `json:"roll"`
	State  State        `json:"state"`
	Reason string       `json:"reason"`
}

// An EarlierAttempt is an admission that spent another population on the same arm.
type EarlierAttempt struct {
	Population   string        `json:"population"`
	Registration digest.Digest `json:"registration"`
	// Result is empty if that run had not closed.
	Result digest.Digest `json:"result,omitempty"`
	// Statuses maps each scope, as "family/ecosystem", to its conclusion.
	Statuses map[string]Status `json:"statuses,omitempty"`
}

// A Receipt says when and where a result was first computed.
type Receipt struct {
	Result store.Ref[Result] `json:"result"`
	// Started and Finished are in RFC 3339, and cover the process that closed the run.
	Started  string `json:"started"`
	Finished string `json:"finished"`
	// Assay is the version of Assay, and Environment its toolchain and platform.
	Assay       string `json:"assay"`
	Environment string `json:"environment"`
	// Commit is the one that Assay was built from, if its build says. A changed work tree adds "+dirty".
	Commit string `json:"commit,omitempty"`
	// Ledger pins the ledger, so that a cut tail can be noticed.
	Ledger store.Head `json:"ledger"`
	// Efforts is keyed by the name of the arm.
	Efforts map[string]Effort `json:"efforts"`
}

// Kind implements [store.Object].
func (Receipt) Kind() store.Kind { return store.Kind{Name: "receipt", Version: 1} }

// Effort is what it took to get one arm's observations.
type Effort struct {
	// RuntimeMillis sums the time of the arm's attempts.
	RuntimeMillis int64 `json:"runtime_millis"`
	// Retried lists the failed and abandoned attempts that did not count.
	Retried []Attempt `json:"retried,omitempty"`
}

// Standing is what the ledger says of a result now. It is not stored, since it can change.
type Standing struct {
	// Withdrawn and Retired hold the reason, when they apply.
	Withdrawn string `json:"withdrawn,omitempty"`
	Retired   string `json:"retired,omitempty"`
	// Superseded is the later result of the same admission, after further judgments.
	Superseded      digest.Digest `json:"superseded,omitempty"`
	Release         digest.Digest `json:"release,omitempty"`
	ReleaseReviewed bool          `json:"release_reviewed"`
	// Eligibility is empty unless the result is a current admission with a reviewed release.
	Eligibility []Eligibility `json:"eligibility"`
	// Caveats say what of an admission's custody is unsigned or unwitnessed. Each starts with a label in capitals.
	Caveats []string `json:"caveats,omitempty"`
}

// Current reports whether the result may be cited as evidence today.
func (s Standing) Current() bool { return s.Withdrawn == "" && s.Retired == "" && s.Superseded == "" }

// Eligibility says that an arm has earned the right to advise in one scope.
type Eligibility struct {
	Scope scoring.Scope `json:"scope"`
	// MayBlock also needs a differential proof for every pair the arm flagged.
	MayBlock bool `json:"may_block"`
}
