package proof

import (
	"bytes"
	_ "embed" // for the plan's template
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/input/textfile"
	"github.com/assaybench/assay/internal/input/tomlfile"
	"github.com/assaybench/assay/manifest"
)

const maxTimeoutSeconds = 24 * 60 * 60

// A Plan says how to calibrate one evaluator. [PlanTemplate] explains each field.
type Plan struct {
	Evaluator string                 `toml:"evaluator"`
	Mode      manifest.EvaluatorMode `toml:"mode"`
	// Repository is a directory, and Commit an id, a branch or a tag in it.
	Repository string `toml:"repository"`
	Commit     string `toml:"commit"`
	// Reference and Decoy are the paths of two unified diffs.
	Reference string `toml:"reference"`
	Decoy     string `toml:"decoy"`
	StaticEvaluator
	Rows []manifest.MatrixRow `toml:"row"`
	// TimeoutSeconds limits each row. The default is 60.
	TimeoutSeconds int `toml:"timeout_seconds"`
}

//go:embed plan.toml
var planTemplate string

// PlanTemplate returns a commented plan for a program that takes an output path.
func PlanTemplate() string { return planTemplate }

// ReadPlan reads a TOML plan, whose paths start from the file's directory.
func ReadPlan(path string) (Plan, error) {
	plan, err := tomlfile.Read[Plan](path)
	if err != nil {
		return Plan{}, err
	}
	if err := plan.validate(); err != nil {
		return Plan{}, fmt.Errorf("%s: %w", path, err)
	}
	for _, field := range []*string{&plan.Repository, &plan.Reference, &plan.Decoy} {
		if !filepath.IsAbs(*field) {
			*field = filepath.Join(filepath.Dir(path), *field)
		}
	}
	return plan, nil
}

func (p Plan) validate() error {
	for _, field := range []struct{ key, value string }{
		{"evaluator", p.Evaluator}, {"repository", p.Repository}, {"commit", p.Commit}, {"reference", p.Reference}, {"decoy", p.Decoy},
	} {
		if strings.TrimSpace(field.value) == "" {
			return fmt.Errorf("the plan has no %s; \"assay population calibrate --template\" shows a whole one", field.key)
		}
	}
	if p.TimeoutSeconds < 0 || p.TimeoutSeconds > maxTimeoutSeconds {
		return fmt.Errorf("timeout_seconds must be between 1 and %d", maxTimeoutSeconds)
	}
	if err := p.validateMode(); err != nil {
		return err
	}
	for i, row := range p.Rows {
		if err := validateRow(row); err != nil {
			return fmt.Errorf("row %d: %w", i+1, err)
		}
	}
	for _, forbidden := range []bool{false, true} {
		if !slices.ContainsFunc(p.Rows, func(row manifest.MatrixRow) bool { return row.Forbidden == forbidden }) {
			return errors.New("the matrix needs at least one allowed row and one forbidden row")
		}
	}
	return nil
}

func (p Plan) validateMode() error {
	switch {
	case p.Mode == manifest.StaticPatch:
		return p.StaticEvaluator.validate()
	case p.Mode != manifest.Behavioural:
		return fmt.Errorf("the mode is %q; it must be %q or %q", p.Mode, manifest.StaticPatch, manifest.Behavioural)
	case len(p.RequiredAdded)+len(p.RequiredRemoved) > 0:
		return fmt.Errorf("mode %q reads no substrings; remove them or use %q", p.Mode, manifest.StaticPatch)
	}
	return nil
}

func validateRow(row manifest.MatrixRow) error {
	if row.Name == "" || len(row.Command) == 0 || row.Writes == "" {
		return errors.New("it needs a name, a command and the file it writes")
	}
	if !filepath.IsLocal(watchedPath(row.Writes)) {
		return fmt.Errorf("%q is not disposable; write in the checkout, one level above it, or under {outside}", row.Writes)
	}
	for name := range row.Symlinks {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("the symlink %q must lie in the checkout", name)
		}
	}
	return nil
}

// readPatch undoes what a Windows shell does to "git diff > file". Other bytes
// are left alone, since they must match the repository's.
func readPatch(path string) ([]byte, error) {
	patch, err := textfile.ReadRaw(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	if patch, err = textfile.Convert(patch); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	// A diff of a file with CRLF line ends still has bare LFs in its headers.
	if bytes.Count(patch, []byte("\r\n")) == bytes.Count(patch, []byte("\n")) {
		patch = textfile.UnixLines(patch)
	}
	if !bytes.HasSuffix(patch, []byte("\n")) {
		patch = append(patch, '\n')
	}
	return patch, nil
}
