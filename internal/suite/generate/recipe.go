package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/input/textfile"
	"github.com/assaybench/assay/internal/input/tomlfile"
	"github.com/assaybench/assay/internal/suite"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/scoring"
)

// A recipe holds every choice that makes an edition. recipe/recipe.toml explains its settings.
type recipe struct {
	Edition  int `toml:"edition"`
	MaxSites int `toml:"max_sites"`
	Full     struct {
		Pushes     int      `toml:"pushes"`
		Sample     int      `toml:"sample"`
		SampleSeed string   `toml:"sample_seed"`
		Preferred  []string `toml:"preferred"`
	} `toml:"full"`
	Quick struct {
		Pushes int      `toml:"pushes"`
		Scopes []string `toml:"scopes"`
	} `toml:"quick"`
	Sources []source `toml:"source"`

	repositories map[manifest.RepositoryID]repository
	labels       map[string]label
	readings     map[string]reading
}

type source struct {
	suite.Source
	// Files are patterns of paths from the root, in which no wildcard crosses a slash.
	Files []string `toml:"files"`
	// PyVul marks the one format that Assay does not read as it is published.
	PyVul bool `toml:"pyvul"`
}

type repository struct {
	tip   manifest.GitID
	quick bool
}

// A label is a model's word on a candidate, before any is chosen. With no family, it leaves the candidate out.
type label struct{ family scoring.Family }

// A reading is a model's verdict on a chosen fix.
type reading struct {
	verdict verdict
	// family is the right one, if the verdict is wrongFamily.
	family scoring.Family
}

type verdict string

const (
	holds       verdict = "holds"
	wrongFamily verdict = "wrong-family"
	dropped     verdict = "dropped"
)

func (r recipe) policy() manifest.DrawPolicy {
	policy := population.DefaultDrawPolicy()
	policy.OrdinaryPerPositive = r.Full.Pushes
	return policy
}

func readRecipe(dir string) (recipe, error) {
	r, err := tomlfile.Read[recipe](filepath.Join(dir, "recipe.toml"))
	if err != nil {
		return r, err
	}
	if r.repositories, err = readTable[manifest.RepositoryID](filepath.Join(dir, "repositories.csv"), "repository,tip,suite", parseRepository); err != nil {
		return r, err
	}
	if r.labels, err = readTable[string](filepath.Join(dir, "labels.csv"), "id,family,note", parseLabel); err != nil {
		return r, err
	}
	r.readings, err = readTable[string](filepath.Join(dir, "readings.csv"), "id,verdict,family,note", parseReading)
	return r, err
}

func parseRepository(cells []string) (repository, error) {
	if cells[2] != "quick" && cells[2] != "full" {
		return repository{}, fmt.Errorf("the suite is %q, and must be quick or full", cells[2])
	}
	return repository{manifest.GitID(cells[1]), cells[2] == "quick"}, nil
}

func parseLabel(cells []string) (label, error) {
	family, note := scoring.Family(cells[1]), cells[2]
	if family != "" {
		return label{family}, checkFamily(family)
	}
	if note == "" {
		return label{}, fmt.Errorf("give %s a family, or a note that says why it is left out", cells[0])
	}
	return label{}, nil
}

func parseReading(cells []string) (reading, error) {
	r, note := reading{verdict(cells[1]), scoring.Family(cells[2])}, cells[3]
	switch {
	case !slices.Contains([]verdict{holds, wrongFamily, dropped}, r.verdict):
		return r, fmt.Errorf("the verdict is %q, and must be %s, %s or %s", r.verdict, holds, wrongFamily, dropped)
	case r.verdict != holds && note == "":
		return r, fmt.Errorf("the verdict %s needs a note that says why", r.verdict)
	case r.verdict == wrongFamily:
		return r, checkFamily(r.family)
	case r.family != "":
		return r, fmt.Errorf("only the verdict %s takes a family", wrongFamily)
	}
	return r, nil
}

func checkFamily(family scoring.Family) error {
	if _, known := scoring.DefaultVocabulary().Families[family]; !known {
		return fmt.Errorf("%q is not a family; assay inspect families lists them", family)
	}
	return nil
}

// readTable returns the rows of a CSV file by their first cell.
func readTable[K ~string, V any](path, header string, parse func(cells []string) (V, error)) (map[K]V, error) {
	text, err := textfile.Read(path, 16<<20)
	if err != nil {
		return nil, err
	}
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comment = '#'
	rows, err := reader.ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(rows) == 0 || strings.Join(rows[0], ",") != header {
		return nil, fmt.Errorf("%s must start with the header %s", path, header)
	}
	table := map[K]V{}
	for _, cells := range rows[1:] {
		if _, repeated := table[K(cells[0])]; repeated {
			return nil, fmt.Errorf("%s has two rows for %s; keep one", path, cells[0])
		}
		if table[K(cells[0])], err = parse(cells); err != nil {
			return nil, fmt.Errorf("%s, in the row of %s: %w", path, cells[0], err)
		}
	}
	return table, nil
}
