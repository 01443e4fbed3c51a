// Package suite keeps a draft's cases as a lock: a small text file of identifiers and facts,
// from which the same cases are derived again out of the named commits and their parents.
package suite

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// ModelLabelled is the source of a family that a model chose from the advisory and the diff.
const ModelLabelled = "model-labelled"

// A Lock is a suite. It holds no source code and no advisory text.
// After changing anything but its name, edition or sources, [Pin] it again.
type Lock struct {
	Name    string `toml:"name"`
	Edition int    `toml:"edition"`
	// Population is the digest of the draft that the lock gives.
	Population digest.Digest `toml:"population"`
	Synthetic  bool          `toml:"synthetic,omitempty"`
	// OtherAdvisories were read for the draft, and are named nowhere else in the lock.
	OtherAdvisories []string     `toml:"other_advisories,omitempty,multiline"`
	Draw            Draw         `toml:"draw"`
	Sources         []Source     `toml:"source,omitempty"`
	Repositories    []Repository `toml:"repository"`
	LeftOut         []LeftOut    `toml:"left_out,omitempty"`
}

// A Draw is the [manifest.DrawPolicy] that chose the pushes.
type Draw struct {
	Seed                      string `toml:"seed"`
	OrdinaryPerPositive       int    `toml:"ordinary_per_positive"`
	NoOrdinary                bool   `toml:"no_ordinary,omitempty"`
	MaxFiles                  int    `toml:"max_files"`
	MaxLines                  int    `toml:"max_lines"`
	MaxPositivesPerRepository int    `toml:"max_positives_per_repository"`
}

// A Source is a data set that fixes or their labels came from.
type Source struct {
	// ID is what fixes call it by.
	ID         string                `toml:"id"`
	Credit     string                `toml:"credit"`
	Repository manifest.RepositoryID `toml:"repository,omitempty"`
	Commit     manifest.GitID        `toml:"commit,omitempty"`
	Licence    string                `toml:"licence,omitempty"`
}

// A Repository has the cases of one repository. Its tip and roots are facts about the draw, and are never fetched.
type Repository struct {
	ID          manifest.RepositoryID   `toml:"id"`
	FormerNames []manifest.RepositoryID `toml:"former_names,omitempty"`
	Tip         manifest.GitID          `toml:"tip"`
	Roots       []manifest.GitID        `toml:"roots"`
	Short       []Short                 `toml:"short,omitempty,inline"`
	Fixes       []Fix                   `toml:"fix"`
	// Pushes has the ordinary commits of each ecosystem.
	Pushes map[scoring.Ecosystem]map[manifest.GitID]Check `toml:"pushes,omitempty"`
}

// Short says that a history had fewer pushes than the draw wanted.
type Short struct {
	Ecosystem scoring.Ecosystem `toml:"ecosystem"`
	Wanted    int               `toml:"wanted"`
	Drawn     int               `toml:"drawn"`
}

// A Fix is a positive, less what is read from its commits.
type Fix struct {
	ID string `toml:"id"`
	// Advisories is empty if there is just the one with the fix's id.
	Advisories []string          `toml:"advisories,omitempty"`
	Commit     manifest.GitID    `toml:"commit"`
	Parts      []manifest.GitID  `toml:"parts,omitempty"`
	FixedOn    scoring.Date      `toml:"fixed_on,omitempty"`
	Ecosystem  scoring.Ecosystem `toml:"ecosystem"`
	Families   []scoring.Family  `toml:"families"`
	// FixFrom, FamilyFrom and StatedBy name sources. Where they are empty, it was the advisories of the suite's maker.
	FixFrom    string   `toml:"fix_from,omitempty"`
	FamilyFrom string   `toml:"family_from,omitempty"`
	StatedBy   []string `toml:"stated_by,omitempty"`
	Stated     []Stated `toml:"stated,omitempty,inline,multiline"`
	Check      Check    `toml:"check"`
}

// Stated is lines of a fix's parent that a source says hold the defect.
type Stated struct {
	Path     string `toml:"path"`
	Function string `toml:"function"`
	Lines    [2]int `toml:"lines"`
}

// A LeftOut is a [manifest.Exclusion] of the draft.
type LeftOut struct {
	ID     string          `toml:"id"`
	Reason manifest.Reason `toml:"reason"`
	Detail string          `toml:"detail,omitempty"`
}

// Title returns the name by which this edition, and no later one, is asked for.
func (l Lock) Title() string { return fmt.Sprintf("%s@%d", l.Name, l.Edition) }

// Counts returns the numbers of fixes and of ordinary pushes.
func (l Lock) Counts() (fixes, pushes int) {
	for _, r := range l.Repositories {
		fixes += len(r.Fixes)
		for _, commits := range r.Pushes {
			pushes += len(commits)
		}
	}
	return fixes, pushes
}

func (f Fix) advisories() []string {
	if len(f.Advisories) == 0 {
		return []string{f.ID}
	}
	return f.Advisories
}

func (r Repository) record() manifest.Repository {
	return manifest.Repository{ID: r.ID, FormerNames: r.FormerNames, Tip: r.Tip, Roots: r.Roots}
}

// commits returns those that the repository's cases are read from. Each is needed with its parent.
func (r Repository) commits() (commits []manifest.GitID) {
	for _, fix := range r.Fixes {
		commits = append(append(commits, fix.Commit), fix.Parts...)
	}
	for _, pushes := range r.Pushes {
		for commit := range pushes {
			commits = append(commits, commit)
		}
	}
	return sortedSet(commits)
}

func sortedSet[T cmp.Ordered](items []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}
