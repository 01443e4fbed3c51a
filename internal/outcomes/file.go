package outcomes

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/assaybench/assay/internal/input/textfile"
	"github.com/assaybench/assay/scoring"
)

const (
	format   = 1
	maxBytes = 64 << 20
	maxRolls = 64
	saveAnew = "restore it from version control, or write it again with --save-baseline"
)

// ErrNothingKnown reports a sheet that would make a gate which cannot fail.
var ErrNothingKnown = errors.New("it has no fix whose outcome is known, so no run could fail against it")

// Read returns the sheet in a baseline file.
func Read(path string) (Sheet, error) {
	text, err := textfile.Read(path, maxBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return Sheet{}, fmt.Errorf("the baseline: %w; write one with --save-baseline, or Result.SaveBaseline", err)
	}
	if err != nil {
		return Sheet{}, fmt.Errorf("the baseline: %w", err)
	}
	s, err := parse(text)
	if err != nil {
		return Sheet{}, fmt.Errorf("the baseline %s: %w", path, err)
	}
	return s, nil
}

func parse(text []byte) (s Sheet, _ error) {
	var header struct {
		Format int `json:"assay_baseline"`
	}
	err := json.Unmarshal(text, &header)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return s, fmt.Errorf("line %d is not JSON (%w); %s", textfile.Line(text, int(syntax.Offset)-1), err, saveAnew)
	}
	if err != nil || header.Format < 1 {
		return s, errors.New(`it has no "assay_baseline", so it is another kind of file; write a baseline with --save-baseline`)
	}
	if header.Format > format {
		return s, fmt.Errorf("it is of format %d, from a later Assay; upgrade, or write it again with --save-baseline", header.Format)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&s); err == nil {
		err = s.validate()
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("line %d: %s cannot be a %s", textfile.Line(text, int(wrong.Offset)), wrong.Field, wrong.Value)
	}
	if err != nil {
		return s, fmt.Errorf("%w; %s", err, saveAnew)
	}
	return s, nil
}

func (s Sheet) validate() error {
	if s.Rolls < 1 || s.Rolls > maxRolls {
		return fmt.Errorf("rolls must be from 1 to %d, not %d", maxRolls, s.Rolls)
	}
	for _, scope := range slices.Concat(s.Scopes(), s.UnscoredScopes()) {
		family, _ := s.scope(scope)
		ecosystem := s.Ecosystems[scope.Ecosystem]
		for _, counts := range []Rolls{family.Hits, family.UnknownFixes, family.Alarms, ecosystem.UnknownPushes, ecosystem.Unscored[scope.Family]} {
			for id, n := range counts {
				if n < 0 || n > s.Rolls {
					return fmt.Errorf("in %s, the count of %s must be from 0 to %d, not %d", scope, id, s.Rolls, n)
				}
			}
		}
	}
	if !slices.ContainsFunc(s.over(s.Scopes()...).Pairs, func(pair scoring.PairOutcome) bool { return pair.Unknown == 0 }) {
		return ErrNothingKnown
	}
	return nil
}

// Write saves the sheet with a line for each case, so that a diff shows which ones moved.
// It replaces an earlier baseline whole or not at all, and no other kind of file.
func (s Sheet) Write(path string) error {
	if err := s.validate(); err != nil {
		return fmt.Errorf("%s was not written: %w", path, err)
	}
	if err := CheckWritable(path); err != nil {
		return err
	}
	text, err := json.MarshalIndent(s, "", " ")
	if err != nil {
		return err
	}
	partial := path + ".partial"
	if err := os.WriteFile(partial, append(text, '\n'), 0o644); err != nil {
		return err
	}
	return os.Rename(partial, path)
}

// CheckWritable says, before a long run, if [Sheet.Write] would refuse a path.
func CheckWritable(path string) error {
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fmt.Errorf("the baseline %s cannot be written: make the directory %s first", path, filepath.Dir(path))
	}
	text, err := textfile.Read(path, maxBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil || len(text) > 0 && !bytes.Contains(text, []byte(`"assay_baseline"`)) {
		return fmt.Errorf("%s exists and is not a baseline; remove it, or name another file", path)
	}
	return nil
}
