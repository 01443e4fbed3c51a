package census

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// A Use says what a repository was used for. Every use but [Listed] reserves it.
type Use string

// The uses.
const (
	// Listed means named in a list and nothing more, which is not use (RES-4).
	Listed Use = "listed"
	// Selection means it shaped which cases a population takes.
	Selection Use = "selection"
	// Tuning means it shaped how a detector is built, trained or tuned, or its prompts and thresholds.
	Tuning Use = "tuning"
	// Mining means facts were mined from it or promoted because of it.
	Mining Use = "mining"
	// Development means a draft or development run touched it.
	Development Use = "development"
	// Spent means its labels were opened in an admission.
	Spent Use = "spent"
)

// ParseUse reads the name of a use, in any case.
func ParseUse(name string) (Use, error) {
	return oneOf("use", name, Listed, Selection, Tuning, Mining, Development, Spent)
}

// reserves reports whether the use bars a repository from admission. An unknown use does.
func (u Use) reserves() bool { return u != Listed }

// A RelationKind says how two names are related.
type RelationKind string

// The kinds of relation. Each carries a reservation both ways (RES-2).
const (
	// Alias means From is another name for To.
	Alias RelationKind = "alias"
	// Rename means From was renamed To.
	Rename RelationKind = "rename"
	// Redirect means From redirects to To.
	Redirect RelationKind = "redirect"
	// Fork means From is a fork of To.
	Fork RelationKind = "fork"
)

// ParseRelationKind reads the name of a kind of relation, in any case.
func ParseRelationKind(name string) (RelationKind, error) {
	return oneOf("relation", name, Alias, Rename, Redirect, Fork)
}

func oneOf[T ~string](what, name string, known ...T) (T, error) {
	if value := T(strings.ToLower(strings.TrimSpace(name))); slices.Contains(known, value) {
		return value, nil
	}
	return "", fmt.Errorf("%.60q is not a %s; choose one of %s", name, what, known)
}

// An Entry records one use of a repository.
type Entry struct {
	Repository manifest.RepositoryID `json:"repository"`
	// Roots are its commits without a parent, if known. They reveal forks and renamed copies.
	Roots []manifest.GitID `json:"roots,omitempty"`
	Use   Use              `json:"use"`
	Note  string           `json:"note,omitempty"`
}

// A Relation ties two names together.
type Relation struct {
	From manifest.RepositoryID `json:"from"`
	To   manifest.RepositoryID `json:"to"`
	Kind RelationKind          `json:"kind"`
}

// A Census is a set of entries and relations. The zero value is empty. Every census
// this package returns is sorted and has no repeats, so equal sets have equal digests.
type Census struct {
	Entries   []Entry    `json:"entries,omitempty"`
	Relations []Relation `json:"relations,omitempty"`
}

// Kind implements [store.Object].
func (Census) Kind() store.Kind { return store.Kind{Name: "census", Version: 1} }

// Of returns a census that records one use of some repositories, with their roots and former names.
func Of(use Use, note string, repositories ...manifest.Repository) Census {
	var c Census
	for _, repository := range repositories {
		c.Entries = append(c.Entries, Entry{Repository: repository.ID, Roots: repository.Roots, Use: use, Note: note})
		for _, former := range repository.FormerNames {
			c.Relations = append(c.Relations, Relation{From: former, To: repository.ID, Kind: Rename})
		}
	}
	return Census{}.With(c)
}

// IsEmpty reports whether the census holds nothing.
func (c Census) IsEmpty() bool { return len(c.Entries) == 0 && len(c.Relations) == 0 }

// With returns the union of two censuses, and changes neither.
func (c Census) With(other Census) Census {
	entries := slices.Concat(c.Entries, other.Entries)
	for i := range entries {
		entries[i].Roots = slices.Compact(slices.Sorted(slices.Values(entries[i].Roots)))
	}
	return Census{
		Entries:   sortedSet(entries, compareEntries),
		Relations: sortedSet(slices.Concat(c.Relations, other.Relations), compareRelations),
	}
}

// Lacks returns the part of other that c does not hold.
func (c Census) Lacks(other Census) Census {
	c, other = Census{}.With(c), Census{}.With(other)
	return Census{
		Entries:   without(other.Entries, c.Entries, compareEntries),
		Relations: without(other.Relations, c.Relations, compareRelations),
	}
}

func compareEntries(a, b Entry) int {
	return cmp.Or(cmp.Compare(a.Repository, b.Repository), cmp.Compare(a.Use, b.Use), cmp.Compare(a.Note, b.Note), slices.Compare(a.Roots, b.Roots))
}

func compareRelations(a, b Relation) int {
	return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To), cmp.Compare(a.Kind, b.Kind))
}

func sortedSet[T any](values []T, compare func(a, b T) int) []T {
	slices.SortFunc(values, compare)
	return slices.CompactFunc(values, func(a, b T) bool { return compare(a, b) == 0 })
}

func without[T any](values, sorted []T, compare func(a, b T) int) []T {
	var rest []T
	for _, value := range values {
		if _, found := slices.BinarySearchFunc(sorted, value, compare); !found {
			rest = append(rest, value)
		}
	}
	return rest
}
