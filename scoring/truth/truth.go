// Package truth scores SARIF that you already have against a file of expected
// results. It needs no store and no git.
//
// [Read] takes three formats, and tells them apart by their content:
//
//   - Assay's table, with the columns path, family or cwe, vulnerable, and
//     optionally line, end_line, id, ecosystem and origin;
//   - the OWASP Benchmark's expected-results CSV;
//   - the OpenSSF CVE Benchmark's JSON, as one file or a directory of them.
//
// [Truth.Score] reads a SARIF file or a directory of them. A case that no log
// covers, or that a log failed on, is unknown: it widens the rates into
// bounds, and is never read as clean.
package truth

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/assaybench/assay/internal/input/table"
	"github.com/assaybench/assay/internal/input/textfile"
	"github.com/assaybench/assay/scoring"
)

// A Format is a kind of truth file.
type Format string

// The formats.
const (
	Table   Format = "assay"
	OWASP   Format = "owasp-benchmark"
	OpenSSF Format = "openssf-cve-benchmark"
)

// Unspecified is the ecosystem of cases whose truth does not give one.
const Unspecified scoring.Ecosystem = "unspecified"

// A Truth is a set of cases, each known to be vulnerable or clean.
type Truth struct {
	format     Format
	origin     string
	vocabulary scoring.Vocabulary
	cases      []*expected
	excluded   []Exclusion
	byCVE      map[string]*expected
}

// An Exclusion is an entry of the truth that cannot be scored.
type Exclusion struct {
	ID     string `json:"id"`
	Reason string `json:"reason"`
}

// An expected is one case.
type expected struct {
	id         string
	scopes     []scoring.Scope
	vulnerable bool
	sites      []scoring.Site
	// commits are those before and after the fix, if the truth names them.
	commits [2]string
}

// wholeFile starts at line 0, so that it holds findings that give no line.
func wholeFile(path string) scoring.Site { return scoring.Site{Path: path, EndLine: math.MaxInt32} }

// Read reads the truth in a file or directory. A vocabulary with no families
// takes the default ones. A case whose weakness is in no family gets a family
// of its own, such as "cwe-20".
func Read(path string, vocabulary scoring.Vocabulary) (*Truth, error) {
	t := &Truth{vocabulary: vocabulary.WithDefaults()}
	t.vocabulary.Families = maps.Clone(t.vocabulary.Families)
	if err := t.read(path); err != nil {
		return nil, err
	}
	if len(t.cases) == 0 {
		if len(t.excluded) > 0 {
			return nil, fmt.Errorf("%s has no case to score: %s: %s", path, t.excluded[0].ID, t.excluded[0].Reason)
		}
		return nil, fmt.Errorf("%s has no cases", path)
	}
	slices.SortFunc(t.excluded, func(a, b Exclusion) int { return strings.Compare(a.ID, b.ID) })
	return t, nil
}

var startsAsJSON = regexp.MustCompile(`^\s*(\{|\[\s*[{\]])`)

func (t *Truth) read(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return t.readCVEDirectory(path)
	}
	text, err := textfile.Read(path, table.MaxBytes)
	switch {
	case err != nil:
		return err
	case len(bytes.TrimSpace(text)) == 0:
		return fmt.Errorf("%s is empty", path)
	case startsAsJSON.Match(text) || bytes.Contains(text, []byte(`"prePatch":`)):
		return t.readCVEs(path, text)
	}
	return t.readTable(path, text)
}

// familiesOf returns the families of a case's weaknesses, making some up if they have none.
func (t *Truth) familiesOf(cwes []scoring.CWE) []scoring.Family {
	families := t.vocabulary.FamiliesOfList(cwes)
	// A family made up for an earlier case must not stand beside a real one, or order would matter.
	families = slices.DeleteFunc(families, func(f scoring.Family) bool { return strings.HasPrefix(string(f), "cwe-") })
	if len(families) == 0 {
		for _, cwe := range cwes {
			family := scoring.Family(fmt.Sprintf("cwe-%d", cwe))
			t.vocabulary.Families[family] = []scoring.CWE{cwe}
			families = append(families, family)
		}
	}
	slices.Sort(families)
	return slices.Compact(families)
}

func scopesOf(families []scoring.Family, ecosystem scoring.Ecosystem) []scoring.Scope {
	scopes := make([]scoring.Scope, len(families))
	for i, family := range families {
		scopes[i] = scoring.Scope{Family: family, Ecosystem: ecosystem}
	}
	return scopes
}

var cweSyntax = regexp.MustCompile(`(?i)^(?:cwe[\s\p{Pd}_:]*)?0*([1-9]\d{0,4})(?:\.0+)?(?:\s*[:(].*)?$`)

// parseCWE reads "22", "CWE-022" or "CWE-22: Path Traversal".
func parseCWE(text string) (scoring.CWE, bool) {
	match := cweSyntax.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return 0, false
	}
	n, _ := strconv.Atoi(match[1])
	return scoring.CWE(n), true
}

// filesUnder lists the files with one of the endings, relative to dir and in
// order, leaving out hidden ones such as the "._" files of macOS archives.
func filesUnder(dir string, endings ...string) ([]string, error) {
	var names []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", dir, err)
		case name != "." && strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && slices.Contains(endings, strings.ToLower(filepath.Ext(name))):
			names = append(names, name)
		}
		return nil
	})
	return names, err
}
