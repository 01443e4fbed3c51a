package manifest

import (
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// An Advisory is a published claim that some commits fix a vulnerability.
type Advisory struct {
	ID      string        `json:"id"`
	Aliases []string      `json:"aliases,omitempty"`
	Summary string        `json:"summary,omitempty"`
	Details string        `json:"details,omitempty"`
	CWEs    []scoring.CWE `json:"cwes"`
	// Families are those a table named outright, beside any that the CWEs imply.
	Families []scoring.Family `json:"families,omitempty"`
	// Ecosystem is empty when the advisory names none, and may be one Assay does not score.
	Ecosystem scoring.Ecosystem `json:"ecosystem,omitempty"`
	Withdrawn bool              `json:"withdrawn,omitempty"`
	Fixes     []Fix             `json:"fixes"`
}

// A Fix is a commit that an advisory names.
type Fix struct {
	Repository RepositoryID `json:"repository"`
	// Commit is in lower case, and may be abbreviated.
	Commit string `json:"commit"`
	// FormerNames are other names the sources gave this repository.
	FormerNames []RepositoryID `json:"former_names,omitempty"`
}

// A DrawPolicy decides which commits become cases.
type DrawPolicy struct {
	// Seed keys the hash that ranks ordinary commits.
	Seed                string `json:"seed"`
	OrdinaryPerPositive int    `json:"ordinary_per_positive"`
	// MaxFiles and MaxLines bound the source that an ordinary push may change.
	MaxFiles int `json:"max_files"`
	MaxLines int `json:"max_lines"`
	// MaxPositivesPerRepository keeps one project from dominating a scope.
	MaxPositivesPerRepository int `json:"max_positives_per_repository"`
}

// A Repository is a git repository as it stood when it was first sourced.
type Repository struct {
	ID          RepositoryID   `json:"id"`
	FormerNames []RepositoryID `json:"former_names,omitempty"`
	// Tip is the commit whose first-parent history the ordinary draw reads.
	Tip GitID `json:"tip"`
	// Roots are the commits without a parent. Forks and renamed copies share them.
	Roots []GitID `json:"roots"`
}

// A ProposedSite is a place a fix changed, offered to a reviewer.
type ProposedSite struct {
	Site      scoring.Site      `json:"site"`
	Ecosystem scoring.Ecosystem `json:"ecosystem"`
	// Fixed is the site followed into the fix. It is empty if the fix deleted the site.
	Fixed []scoring.Site `json:"fixed"`
	// Source is the text of the site in the fix's parent, from line SourceLine on.
	Source     string `json:"source"`
	SourceLine int    `json:"source_line"`
}

// A Candidate is a fix proposed as a positive. It holds all that a reviewer is
// shown, so that its digest is the digest of what was reviewed.
type Candidate struct {
	// ID is that of the first advisory, made unique if the advisory has several fixes.
	ID         string       `json:"id"`
	Advisories []Advisory   `json:"advisories"`
	Repository RepositoryID `json:"repository"`
	Commit     GitID        `json:"commit"`
	Parent     GitID        `json:"parent"`
	FixedOn    scoring.Date `json:"fixed_on"`
	// Ecosystem and Families are proposals. Either is empty when the sources do not settle it.
	Ecosystem scoring.Ecosystem `json:"ecosystem,omitempty"`
	Families  []scoring.Family  `json:"families"`
	Sites     []ProposedSite    `json:"sites"`
	// Patch is the fix as a unified diff, less tests, docs and changelogs.
	Patch string `json:"patch"`
}

// Kind implements [store.Object].
func (Candidate) Kind() store.Kind { return store.Kind{Name: "candidate", Version: 1} }

// A Sourcing is the outcome of following advisories into git history.
type Sourcing struct {
	Policy    DrawPolicy `json:"policy"`
	Synthetic bool       `json:"synthetic"`
	// Advisories holds every one that was read. No commit they name is ever an ordinary push.
	Advisories   []Advisory             `json:"advisories"`
	Repositories []Repository           `json:"repositories"`
	Candidates   []store.Ref[Candidate] `json:"candidates"`
	Excluded     []Exclusion            `json:"excluded"`
}

// Kind implements [store.Object].
func (Sourcing) Kind() store.Kind { return store.Kind{Name: "sourcing", Version: 1} }
