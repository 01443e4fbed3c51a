package manifest

import (
	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/scoring"
)

// A Suite says which suite a draft's cases were derived from. The draft
// holds those that passed the filter, in the ecosystems that the arms read.
type Suite struct {
	Name    string `json:"name"`
	Edition int    `json:"edition"`
	// Population, Fixes and Pushes are those of the whole suite, whose population need not be in the store.
	Population digest.Digest `json:"population"`
	Fixes      int           `json:"fixes"`
	Pushes     int           `json:"pushes"`
	Filter     SuiteFilter   `json:"filter"`
	Sources    []SuiteSource `json:"sources"`
}

// A SuiteFilter chooses among a suite's fixes. An empty list passes all.
type SuiteFilter struct {
	Ecosystems []scoring.Ecosystem `json:"ecosystems,omitempty"`
	Families   []scoring.Family    `json:"families,omitempty"`
	// NoModelLabels leaves out the fixes whose family a model chose.
	NoModelLabels bool `json:"no_model_labels,omitempty"`
}

// A SuiteSource is where some of a suite's labels came from.
type SuiteSource struct {
	// ID is "model-labelled" for a model, and empty for the advisories of the suite's maker.
	ID         string       `json:"id"`
	Credit     string       `json:"credit"`
	Repository RepositoryID `json:"repository,omitempty"`
	Commit     GitID        `json:"commit,omitempty"`
	Licence    string       `json:"licence,omitempty"`
	// Fixes, Families and Lines have the ids of the draft's fixes whose commits, families and stated lines it gave.
	Fixes    []string `json:"fixes,omitempty"`
	Families []string `json:"families,omitempty"`
	Lines    []string `json:"lines,omitempty"`
}
