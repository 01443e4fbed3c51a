package manifest

import (
	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// A Policy says how a reviewed population is built. For admission it is
// sealed, since its seed decides the draw and salts every digest.
type Policy struct {
	Name   string       `json:"name"`
	Grade  Grade        `json:"grade"`
	Draw   DrawPolicy   `json:"draw"`
	Review ReviewPolicy `json:"review"`
	// Evaluators must each have a sound calibration before the freeze.
	Evaluators []string `json:"evaluators,omitempty"`
	// Ecosystems are those in which a full population has cases, in order. None means Python and JavaScript.
	Ecosystems []scoring.Ecosystem `json:"ecosystems,omitempty"`
	Parties    Parties             `json:"parties,omitzero"`
}

// Kind implements [store.Object].
func (Policy) Kind() store.Kind { return store.Kind{Name: "policy", Version: 1} }

// A Freeze binds a population to everything that decided it.
type Freeze struct {
	Policy store.Ref[Policy] `json:"policy"`
	// Population holds the positives, the draw, the exclusions and the provenance.
	Population store.Ref[Population] `json:"population"`
	// Census is the snapshot of the reservation census that the freeze obeyed.
	Census       store.Link               `json:"census"`
	Reviews      []store.Ref[Review]      `json:"reviews"`
	Calibrations []store.Ref[Calibration] `json:"calibrations,omitempty"`
}

// Kind implements [store.Object].
func (Freeze) Kind() store.Kind { return store.Kind{Name: "freeze", Version: 1} }

// A BlindManifest is all that can be known of a population before it is spent: counts and digests.
type BlindManifest struct {
	Freeze     store.Ref[Freeze]     `json:"freeze"`
	Population store.Ref[Population] `json:"population"`
	Grade      Grade                 `json:"grade"`
	Synthetic  bool                  `json:"synthetic"`
	Counts     Counts                `json:"counts"`
}

// Kind implements [store.Object].
func (BlindManifest) Kind() store.Kind { return store.Kind{Name: "blind-manifest", Version: 1} }

// Reasons that arise in review and custody.
const (
	NotReviewed       Reason = "not-reviewed"
	ReviewRejected    Reason = "review-rejected"
	ReviewersDisagree Reason = "reviewers-disagree"
	Reserved          Reason = "reserved"
)

// A Release opens a spent population, binding each case to what was observed of it.
type Release struct {
	Registration store.Ref[Registration]  `json:"registration"`
	Manifest     store.Ref[BlindManifest] `json:"manifest"`
	Result       store.Ref[Result]        `json:"result"`
	Cases        []ReleasedCase           `json:"cases"`
}

// Kind implements [store.Object].
func (Release) Kind() store.Kind { return store.Kind{Name: "release", Version: 1} }

// A ReleasedCase is one case of a [Release].
type ReleasedCase struct {
	// ID is the id of the pair, or of the ordinary push.
	ID       string                   `json:"id"`
	Role     scoring.Role             `json:"role"`
	Scopes   []scoring.Scope          `json:"scopes"`
	Case     store.Ref[Case]          `json:"case"`
	Evidence []store.Ref[Observation] `json:"evidence"`
}

// An Import is a population made elsewhere, kept as opaque files so that it can
// be withdrawn on the record. It can never be registered or spent.
type Import struct {
	Name  string         `json:"name"`
	Files []ImportedFile `json:"files"`
}

// Kind implements [store.Object].
func (Import) Kind() store.Kind { return store.Kind{Name: "import", Version: 1} }

// An ImportedFile is one file of an [Import].
type ImportedFile struct {
	Path string `json:"path"`
	// SHA256 is the digest of the file's bytes, as sha256sum gives it.
	SHA256  digest.Digest `json:"sha256"`
	Content store.Link    `json:"content"`
}
