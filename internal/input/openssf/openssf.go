// Package openssf reads a record of the OpenSSF CVE Benchmark, which serves both as an advisory and as a truth.
package openssf

import (
	"encoding/json"
	"errors"
	"path"
	"strconv"
	"strings"

	"github.com/assaybench/assay/internal/input/textfile"
)

// Registry is where all the benchmark's packages are published.
const Registry = "npm"

// A Record is one CVE, with the revisions before and after its fix.
type Record struct {
	CVE, State, Repository string
	PrePatch               struct {
		Commit     string
		Weaknesses []struct {
			Location struct {
				File string
				Line json.RawMessage // A number, perhaps quoted.
			}
			Explanation string
		}
	}
	PostPatch struct{ Commit string }
	CWEs      []string
}

// ID returns the record's CVE in capitals.
func (r Record) ID() string { return strings.ToUpper(strings.TrimSpace(r.CVE)) }

// Published reports whether the benchmark counts the record.
func (r Record) Published() bool {
	state := strings.TrimSpace(r.State)
	return state == "" || strings.EqualFold(state, "PUBLISHED")
}

// A Line is where a weakness lies in the revision before the fix.
type Line struct {
	Path   string
	Number int
}

// Lines returns the line of each of the record's weaknesses.
func (r Record) Lines() ([]Line, error) {
	var lines []Line
	for _, weakness := range r.PrePatch.Weaknesses {
		at := weakness.Location
		number, _ := strconv.Atoi(strings.TrimSuffix(strings.Trim(string(at.Line), `"`), ".0"))
		if at.File == "" || number < 1 {
			return nil, errors.New("a weakness needs a location with a file and a line")
		}
		if err := textfile.CheckDecoded("a weakness's file", at.File); err != nil {
			return nil, err
		}
		// A published record may start a path with a slash, and mean the repository's root.
		lines = append(lines, Line{strings.TrimPrefix(path.Clean(strings.ReplaceAll(at.File, `\`, "/")), "/"), number})
	}
	return lines, nil
}
