package manifest

import (
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// A Grade says how much a piece of evidence can be trusted. Grades are never mixed.
type Grade string

// The grades of evidence.
const (
	// Draft evidence comes straight from advisories. Nobody has reviewed it.
	Draft Grade = "draft"
	// Development evidence is reviewed and frozen, and may be run any number of times.
	Development Grade = "development"
	// Admission evidence is reviewed, frozen, sealed and spent once. Only it can give a GO.
	Admission Grade = "admission"
)

// A RepositoryID is the one spelling of a repository's address: "host/owner/name".
type RepositoryID string

// A GitID is the full name of a git object, in lower-case hexadecimal.
type GitID string

// An Edit sets or removes one path of a tree.
type Edit struct {
	// Path is bytes because git does not require names to be UTF-8.
	Path []byte `json:"path"`
	// Mode is git's file mode. Zero removes the path.
	Mode uint32 `json:"mode"`
	Blob GitID  `json:"blob,omitempty"`
}

// A Tree is the tree of a commit with some edits applied.
type Tree struct {
	Commit GitID  `json:"commit"`
	Edits  []Edit `json:"edits,omitempty"`
}

// A Case is one push that a detector is shown: a base tree and a head tree.
type Case struct {
	Repository RepositoryID      `json:"repository"`
	Ecosystem  scoring.Ecosystem `json:"ecosystem"`
	Base       Tree              `json:"base"`
	Head       Tree              `json:"head"`
	// Changes lists the source files of the ecosystem that differ in Head.
	// A run that did not read them all has not completed.
	Changes []scoring.Change `json:"changes"`
	// Cuts turn Head into the base of the fresh presentation, whose diff adds their lines and does nothing else.
	// They are in order of path, and each path is among Changes. A case without any can only be shown undone.
	Cuts []Cut `json:"cuts,omitempty"`
	// Added and Removed count the lines of the ecosystem's source in the diff from Base to Head.
	// Neither is known of a case without Cuts.
	Added   int `json:"added,omitempty"`
	Removed int `json:"removed,omitempty"`
}

// A Cut is the lines to take out of one file, in ascending order.
type Cut struct {
	Path  string          `json:"path"`
	Lines []scoring.Lines `json:"lines"`
}

// Kind implements [store.Object].
func (Case) Kind() store.Kind { return store.Kind{Name: "case", Version: 1} }

// A Positive is a security fix, with the pair of cases it yields.
type Positive struct {
	// ID names the fix in reports, and is unique within a population.
	ID         string               `json:"id"`
	Advisories []string             `json:"advisories"`
	Repository RepositoryID         `json:"repository"`
	Commit     GitID                `json:"commit"`
	FixedOn    scoring.Date         `json:"fixed_on"`
	Labels     []scoring.Label      `json:"labels"`
	Vulnerable store.Ref[Case]      `json:"vulnerable"`
	Fixed      store.Ref[Case]      `json:"fixed"`
	Candidate  store.Ref[Candidate] `json:"candidate"`
	// Parts and Stated are the candidate's.
	Parts  []GitID        `json:"parts,omitempty"`
	Stated []scoring.Site `json:"stated,omitempty"`
}

// An Ordinary is a drawn commit that is no security change.
type Ordinary struct {
	Repository RepositoryID      `json:"repository"`
	Commit     GitID             `json:"commit"`
	Ecosystem  scoring.Ecosystem `json:"ecosystem"`
	Case       store.Ref[Case]   `json:"case"`
}

// ID names the push in reports and judgments.
func (o Ordinary) ID() string { return string(o.Repository) + "@" + string(o.Commit) }

// A Population is a set of cases with their labels. At the draft grade it is
// only a stand-in for one, since nobody has reviewed it.
type Population struct {
	// Name is empty for a draft. It gives a replacement an identity of its own, even with the same cases.
	Name      string `json:"name,omitempty"`
	Grade     Grade  `json:"grade"`
	Synthetic bool   `json:"synthetic"`
	// Sourcing is the provenance: the advisories, the pinned tips and every candidate.
	Sourcing store.Ref[Sourcing] `json:"sourcing"`
	// Repositories are those that have cases here.
	Repositories []Repository `json:"repositories"`
	Positives    []Positive   `json:"positives"`
	Ordinary     []Ordinary   `json:"ordinary"`
	// Excluded lists everything left out, from the first advisory to the draw.
	Excluded []Exclusion `json:"excluded"`
	// ShortHistories is empty but for a draft, which keeps a fix however few pushes go with it.
	ShortHistories []ShortHistory `json:"short_histories,omitempty"`
	// Unavailable are the fixes and pushes of a suite whose commits could not be read. Each
	// is among the others with an empty case, on which no arm is run, and counts as unknown.
	Unavailable []Exclusion `json:"unavailable,omitempty"`
	// Ecosystems are those of its [Policy].
	Ecosystems []scoring.Ecosystem `json:"ecosystems,omitempty"`
}

// Kind implements [store.Object].
func (Population) Kind() store.Kind { return store.Kind{Name: "population", Version: 1} }
