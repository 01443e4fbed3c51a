package suite

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

var (
	wellNamed = regexp.MustCompile(`^[^\p{Cc}\x{FFFD}]{1,255}$`)
	fullID    = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	// A repository's id becomes a path and an address.
	repositoryID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9.:-]*(/\.*[^./\\@?#\x00-\x20][^/\\@?#\x00-\x20]*)+$`)
)

func (l Lock) validate() error {
	switch _, err := store.ParseDigest(string(l.Population)); {
	case !wellNamed.MatchString(l.Name):
		return fmt.Errorf("the name %q must be one line of 1 to 255 characters", l.Name)
	case l.Edition < 1:
		return errors.New("the edition must be 1 or more")
	case err != nil:
		return fmt.Errorf("population: %w", err)
	case len(l.Repositories) == 0:
		return errors.New("it has no fix")
	}
	sources := map[string]bool{"": true, ModelLabelled: true}
	for _, source := range l.Sources {
		sources[source.ID] = true
	}
	repositories, fixes := map[manifest.RepositoryID]bool{}, map[string]bool{}
	for _, r := range l.Repositories {
		if err := r.validate(); err != nil {
			return fmt.Errorf("repository %q: %w", r.ID, err)
		}
		if repositories[r.ID] {
			return fmt.Errorf("the repository %s is listed twice", r.ID)
		}
		repositories[r.ID] = true
		for _, fix := range r.Fixes {
			if err := fix.validate(sources); err != nil {
				return fmt.Errorf("fix %q: %w", fix.ID, err)
			}
			if fixes[fix.ID] {
				return fmt.Errorf("the fix %q is listed twice", fix.ID)
			}
			fixes[fix.ID] = true
		}
	}
	return nil
}

func (r Repository) validate() error {
	for _, name := range append([]manifest.RepositoryID{r.ID}, r.FormerNames...) {
		if !repositoryID.MatchString(string(name)) {
			return fmt.Errorf("%q is not of the form host/owner/name", name)
		}
	}
	if len(r.Fixes) == 0 {
		return errors.New("it has no fix")
	}
	for _, commit := range slices.Concat(r.commits(), r.Roots, []manifest.GitID{r.Tip}) {
		if !fullID.MatchString(string(commit)) {
			return fmt.Errorf("%q is not the full id of a commit, in lower case", commit)
		}
	}
	for ecosystem := range r.Pushes {
		if lang.Of(ecosystem) == nil {
			return fmt.Errorf("the ecosystem %q of its pushes must be %s", ecosystem, lang.Choices())
		}
	}
	return nil
}

func (f Fix) validate(sources map[string]bool) error {
	switch {
	case f.ID == "":
		return errors.New("it has no id")
	case lang.Of(f.Ecosystem) == nil:
		return fmt.Errorf("its ecosystem %q must be %s", f.Ecosystem, lang.Choices())
	case len(f.Families) == 0:
		return errors.New("it has no family")
	}
	for _, id := range append([]string{f.FixFrom, f.FamilyFrom}, f.StatedBy...) {
		if !sources[id] {
			return fmt.Errorf("no [[source]] has the id %q", id)
		}
	}
	return nil
}
