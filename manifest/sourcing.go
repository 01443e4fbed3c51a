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
	// Stated is where its sources say the defect lies. It never makes a site or shapes a case.
	Stated []StatedPlace `json:"stated,omitempty"`
}

// A StatedPlace is where a source says a defect lies: a function if Function is set, and lines otherwise.
type StatedPlace struct {
	// Source names the data set, for credit. It is empty for the user's own table.
	Source string `json:"source,omitempty"`
	// Path is the file, from the root of the repository or of a package within it.
	Path string `json:"path,omitempty"`
	// Package is the import path of a function whose file is not given.
	Package string `json:"package,omitempty"`
	// Function is dotted, as a site's is, and may leave out outer names.
	Function string `json:"function,omitempty"`
	// Line and EndLine are inclusive. EndLine is zero for one line. With a Function, they choose among overloads.
	Line    int `json:"line,omitempty"`
	EndLine int `json:"end_line,omitempty"`
	// Text is the code at Line. If it is set, the lines are found by it, and Line only chooses among copies.
	Text string `json:"text,omitempty"`
	// Commit is the revision whose lines are counted, if the source names one. Otherwise it is the fix's parent.
	Commit string `json:"commit,omitempty"`
}

// A Fix is a commit that an advisory names.
type Fix struct {
	Repository RepositoryID `json:"repository"`
	// Commit is in lower case, and may be abbreviated.
	Commit string `json:"commit"`
	// FormerNames are other names the sources gave this repository.
	FormerNames []RepositoryID `json:"former_names,omitempty"`
	// Part is set on each of several commits that a source says make one fix together.
	Part bool `json:"part,omitempty"`
	// FromVersion is set if the commit was only looked up from the number of the fixed version.
	// It marks a release, and is never taken for the fix.
	FromVersion bool `json:"from_version,omitempty"`
}

// A DrawPolicy decides which commits become cases.
type DrawPolicy struct {
	// Seed keys the hash that ranks ordinary commits.
	Seed                string `json:"seed"`
	OrdinaryPerPositive int    `json:"ordinary_per_positive"`
	// NoOrdinary draws no ordinary pushes, whatever OrdinaryPerPositive is. Only a draft can do without them.
	NoOrdinary bool `json:"no_ordinary,omitempty"`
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
	// Parts are the commits of a fix that took several, oldest first. Commit is then the last, and Parent is the first's.
	Parts []GitID `json:"parts,omitempty"`
	// Ecosystem and Families are proposals. Either is empty when the sources do not settle it.
	Ecosystem scoring.Ecosystem `json:"ecosystem,omitempty"`
	Families  []scoring.Family  `json:"families"`
	Sites     []ProposedSite    `json:"sites"`
	// Stated are those of the advisories' stated places that were found in Parent.
	Stated []scoring.Site `json:"stated,omitempty"`
	// Patch is the fix as a unified diff, less tests, docs and changelogs.
	Patch string `json:"patch"`
}

// Kind implements [store.Object].
func (Candidate) Kind() store.Kind { return store.Kind{Name: "candidate", Version: 1} }

// A Sourcing is the outcome of following advisories into git history.
type Sourcing struct {
	// Rules is zero if the first release made it.
	Rules     int        `json:"rules,omitempty"`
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

// A ShortHistory is a repository that had fewer eligible pushes than a draft asked of it.
type ShortHistory struct {
	Repository RepositoryID      `json:"repository"`
	Ecosystem  scoring.Ecosystem `json:"ecosystem"`
	Wanted     int               `json:"wanted"`
	Drawn      int               `json:"drawn"`
}
