package population

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

// An exportIndex is the index.json of an export.
type exportIndex struct {
	Format     int                            `json:"format"`
	Population store.Ref[manifest.Population] `json:"population"`
	Grade      manifest.Grade                 `json:"grade"`
	Synthetic  bool                           `json:"synthetic"`
	// Cases are in order of digest, so that a place in the list says nothing of a withheld case.
	Cases []exportEntry `json:"cases"`
}

type exportEntry struct {
	Case store.Ref[manifest.Case] `json:"case"`
	// Path is empty for a withheld case.
	Path string `json:"path,omitempty"`
}

// An exportDirectory is built beside its destination and renamed into place when whole.
type exportDirectory struct {
	destination, staging string
	entries              []exportEntry
}

func stageExport(dir string) (*exportDirectory, error) {
	if dir == "" {
		return nil, errors.New("name a directory to export to")
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if present, err := os.ReadDir(dir); len(present) > 0 {
		return nil, fmt.Errorf("%s is not empty; export to a new directory, so that nothing private is published with it", dir)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return nil, err
	}
	staging, err := os.MkdirTemp(filepath.Dir(dir), ".export-")
	if err != nil {
		return nil, err
	}
	return &exportDirectory{destination: dir, staging: staging, entries: []exportEntry{}}, nil
}

func (d *exportDirectory) withhold(ref store.Ref[manifest.Case]) {
	d.entries = append(d.entries, exportEntry{Case: ref})
}

func (d *exportDirectory) publish(public publicCase, patch, licenceText string) error {
	// Two commits can make the same change to one parent, and so the same case.
	path := fmt.Sprintf("cases/%s-%.12s-%s", public.Role, public.Commit, public.Case.Digest.Encoded())
	d.entries = append(d.entries, exportEntry{Case: public.Case, Path: path})
	dir := filepath.Join(d.staging, filepath.FromSlash(path))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return errors.Join(
		writeExportJSON(filepath.Join(dir, "case.json"), public),
		os.WriteFile(filepath.Join(dir, "change.patch"), []byte(patch), 0o644),
		os.WriteFile(filepath.Join(dir, "LICENSE.txt"), []byte(licenceText), 0o644),
	)
}

func (d *exportDirectory) finish(index exportIndex) error {
	slices.SortFunc(d.entries, func(a, b exportEntry) int {
		return cmp.Or(cmp.Compare(a.Case.Digest, b.Case.Digest), cmp.Compare(a.Path, b.Path))
	})
	index.Cases = d.entries
	if err := errors.Join(writeExportJSON(filepath.Join(d.staging, "index.json"), index), os.Chmod(d.staging, 0o755)); err != nil {
		return err
	}
	// Remove fails on a directory that has gained a file meanwhile.
	if err := os.Remove(d.destination); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Rename(d.staging, d.destination)
}

// discard does nothing after finish.
func (d *exportDirectory) discard() { _ = os.RemoveAll(d.staging) }

func writeExportJSON[T exportIndex | publicCase](path string, document T) error {
	text, err := json.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o644)
}
