package truth

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/input/openssf"
	"github.com/assaybench/assay/internal/input/table"
	"github.com/assaybench/assay/internal/input/textfile"
	"github.com/assaybench/assay/scoring"
)

func (t *Truth) readCVEDirectory(dir string) error {
	// In a checkout of the benchmark, the records are in CVEs, beside other JSON.
	if info, err := os.Stat(filepath.Join(dir, "CVEs")); err == nil && info.IsDir() {
		dir = filepath.Join(dir, "CVEs")
	}
	names, err := filesUnder(dir, ".json")
	if err != nil {
		return err
	}
	if len(names) == 0 {
		return fmt.Errorf("%s holds no OpenSSF CVE Benchmark records (*.json); for a table, name the file itself", dir)
	}
	for _, name := range names {
		file := filepath.Join(dir, name)
		text, err := textfile.Read(file, table.MaxBytes)
		if err != nil {
			return err
		}
		if err := t.readCVEs(file, text); err != nil {
			return err
		}
	}
	return nil
}

// readCVEs reads one record, a list of them, or several in a row.
func (t *Truth) readCVEs(file string, text []byte) error {
	t.format = OpenSSF
	decoder := json.NewDecoder(bytes.NewReader(text))
	for first := true; ; first = false {
		entries, err := nextEntries(decoder)
		if errors.Is(err, io.EOF) && !first {
			return nil
		}
		if err != nil {
			offset := decoder.InputOffset()
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				offset = syntax.Offset
			}
			return fmt.Errorf("%s:%d: not an OpenSSF CVE Benchmark record: %w", file, textfile.Line(text, int(offset)), err)
		}
		for _, entry := range entries {
			if err := t.addCVE(entry); err != nil {
				return fmt.Errorf("%s: %w", file, err)
			}
		}
	}
}

func nextEntries(decoder *json.Decoder) ([]openssf.Record, error) {
	var raw json.RawMessage
	if err := decoder.Decode(&raw); err != nil {
		return nil, err
	}
	if raw[0] != '[' {
		raw = slices.Concat([]byte("["), raw, []byte("]"))
	}
	var entries []openssf.Record
	err := json.Unmarshal(raw, &entries)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%q cannot be a JSON %s", mistyped.Field, mistyped.Value)
	}
	return entries, err
}

func (t *Truth) addCVE(entry openssf.Record) error {
	id := entry.ID()
	if id == "" {
		return errors.New(`not an OpenSSF CVE Benchmark record: it has no "CVE"`)
	}
	c := &expected{id: id, vulnerable: true, commits: [2]string{strings.ToLower(entry.PrePatch.Commit), strings.ToLower(entry.PostPatch.Commit)}}
	lines, err := entry.Lines()
	if err != nil {
		return fmt.Errorf("%s: %w", id, err)
	}
	for _, line := range lines {
		c.sites = append(c.sites, scoring.Site{Path: line.Path, StartLine: line.Number, EndLine: line.Number})
	}
	var cwes []scoring.CWE
	for _, text := range entry.CWEs {
		if cwe, ok := parseCWE(text); ok {
			cwes = append(cwes, cwe)
		} else if !strings.HasPrefix(text, "NVD-CWE-") {
			return fmt.Errorf("%s: %q is not a CWE; write one such as CWE-79", id, text)
		}
	}
	switch {
	case !entry.Published():
		t.excluded = append(t.excluded, Exclusion{id, fmt.Sprintf("its state is %q, not PUBLISHED", entry.State)})
	case len(c.sites) == 0:
		t.excluded = append(t.excluded, Exclusion{id, "it locates no weakness"})
	case len(cwes) == 0:
		t.excluded = append(t.excluded, Exclusion{id, "it names no CWE"})
	default:
		c.scopes = scopesOf(t.familiesOf(cwes), ecosystemOf(openssf.Registry, ""))
		return t.addOnce(c)
	}
	return nil
}

func (t *Truth) addOnce(c *expected) error {
	if t.byCVE == nil {
		t.byCVE = map[string]*expected{}
	}
	if earlier := t.byCVE[c.id]; earlier == nil {
		t.byCVE[c.id] = c
		t.cases = append(t.cases, c)
	} else if !reflect.DeepEqual(earlier, c) {
		return fmt.Errorf("%s has two records that differ; keep one", c.id)
	}
	return nil
}
