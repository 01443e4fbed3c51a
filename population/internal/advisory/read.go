// Package advisory reads OSV records and tables of fixes, and joins them by id.
package advisory

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/assaybench/assay/internal/input/textfile"
	"github.com/assaybench/assay/manifest"
)

// A statement is what one OSV record or one table row says.
type statement struct {
	manifest.Advisory
	place    string
	modified time.Time
	// table is the file of a row, and is empty for an OSV record.
	table string
	// repository is a row's name for the repository, with or without a commit.
	repository manifest.RepositoryID
}

func (s statement) isRow() bool { return s.table != "" }

// Read returns the advisories in some files, directories and archives, sorted by id.
func Read(paths ...string) ([]manifest.Advisory, error) {
	if len(paths) == 0 {
		return nil, errors.New("no advisories were given; name an OSV file, a directory, a zip archive or a table")
	}
	var all []statement
	for _, path := range paths {
		statements, err := readPath(path)
		if err != nil {
			return nil, err
		}
		if len(statements) == 0 {
			return nil, fmt.Errorf("%s holds no advisories; give OSV records as JSON or YAML, or a CSV or TSV table of repository, commit and cwe", path)
		}
		all = append(all, statements...)
	}
	return join(all)
}

func readPath(path string) ([]statement, error) {
	var found finder
	defer found.close()
	if err := found.add(path); err != nil {
		return nil, err
	}
	results := make([][]statement, len(found.sources))
	faults := make([]error, len(found.sources))
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	for i, source := range found.sources {
		group.Go(func() error {
			results[i], faults[i] = source.statements()
			return faults[i]
		})
	}
	if group.Wait() != nil {
		// The first in order, not the first in time, so that the message is the same on every run.
		return nil, faults[slices.IndexFunc(faults, func(err error) bool { return err != nil })]
	}
	return slices.Concat(results...), nil
}

func (s source) statements() ([]statement, error) {
	raw, err := s.read()
	if err != nil {
		return nil, err
	}
	text, err := textfile.Decode(raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.name, err)
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, fmt.Errorf("%s is empty; fetch or save it again", s.name)
	}
	statements, err := parserFor(s.name, text)(s.name, text)
	if errors.Is(err, errNotOSV) && s.amongOthers {
		return nil, nil // A database's checkout also holds its own settings.
	}
	return statements, err
}

type parser func(name string, text []byte) ([]statement, error)

var (
	parsers = map[string]parser{
		".json": parseJSON, ".jsonl": parseJSON, ".ndjson": parseJSON,
		".yaml": parseYAML, ".yml": parseYAML,
		".csv": parseTable, ".tsv": parseTable,
	}
	startsLikeJSON = regexp.MustCompile(`^\s*(\[\s*)?\{`)
	looksLikeYAML  = regexp.MustCompile(`(?m)^(- )?(id|schema_version|vulns):\s`)
)

func extension(name string) string { return strings.ToLower(path.Ext(name)) }

func parserFor(name string, text []byte) parser {
	start := text[:min(len(text), 16<<10)]
	switch known := parsers[extension(name)]; {
	case known != nil:
		return known
	case startsLikeJSON.Match(start):
		return parseJSON
	case looksLikeYAML.Match(start):
		return parseYAML
	}
	return parseTable
}
