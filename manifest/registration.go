package manifest

import (
	"maps"
	"slices"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// A Registration pins the data, the instruments, the reading of their output
// and the bar, before anything is run. Its digest names the baseline: a change
// to any part starts a new one.
type Registration struct {
	// Rules is the version of Assay's rules under which its results are computed and audited. Zero means 1.
	Rules      int                   `json:"rules,omitempty"`
	Grade      Grade                 `json:"grade"`
	Population store.Ref[Population] `json:"population"`
	// Suite is set if the population was derived from one.
	Suite *Suite `json:"suite,omitempty"`
	// Manifest is empty for a draft.
	Manifest store.Ref[BlindManifest] `json:"manifest,omitzero"`
	// Primary names the one arm or combination that can earn a GO.
	Primary      string           `json:"primary"`
	Arms         []store.Ref[Arm] `json:"arms"`
	Combinations []Combination    `json:"combinations,omitempty"`
	// Method reads every arm's output. Each arm adds its own rule table and training cut-off.
	Method scoring.Method `json:"method"`
	Bars   []scoring.Bar  `json:"bars,omitempty"`
	Replay ReplayPolicy   `json:"replay"`
	// Presentation is empty under rules 1, which knew only Undone.
	Presentation Presentation `json:"presentation,omitempty"`
	// Source is the digest of the detector's source tree, which the guard scans before a spend.
	Source digest.Digest `json:"source,omitempty"`
	// Exceptions lists the files of that tree that may name a held-out repository.
	Exceptions store.Link `json:"exceptions,omitzero"`
	// Trial tells apart development runs that are otherwise the same.
	Trial string `json:"trial,omitempty"`
}

// Kind implements [store.Object].
func (Registration) Kind() store.Kind { return store.Kind{Name: "registration", Version: 1} }

// A Combination is an arm made of others by a fixed rule.
type Combination struct {
	Name string              `json:"name"`
	Rule scoring.Combination `json:"rule"`
	Of   []string            `json:"of"`
}

// Reads reports whether the arm can be run on an ecosystem's cases.
func (a Arm) Reads(ecosystem scoring.Ecosystem) bool {
	return len(a.Ecosystems) == 0 || slices.Contains(a.Ecosystems, ecosystem)
}

// Method returns a registered method with the arm's own rule table and training
// cut-off added. Where both list a rule, the registration wins.
func (a Arm) Method(registered scoring.Method) scoring.Method {
	method := registered
	method.Vocabulary.Rules = map[string][]scoring.Family{}
	maps.Copy(method.Vocabulary.Rules, a.Rules)
	maps.Copy(method.Vocabulary.Rules, registered.Vocabulary.Rules)
	if a.Model != nil && a.Model.TrainingCutoff != "" {
		method.TrainingCutoff = a.Model.TrainingCutoff
	}
	return method
}
