// Package advisory reads OSV records, published data sets and tables of fixes, and joins them by id.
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

	"golang.org/x/sync/errgroup"

	"github.com/assaybench/assay/internal/input/table"
	"github.com/assaybench/assay/internal/input/textfile"
	"github.com/assaybench/assay/manifest"
)

// content is what one file holds.
type content struct {
	name       string
	statements []statement
	// replied marks a reply of the OSV API, which may well be empty, and unfinished one that has a next page.
	replied, unfinished bool
	// passedOver says why a file that was found among others was not read.
	passedOver error
	// doubts say how a table may have been misread.
	doubts []error
}

// Read returns the advisories in some files, directories and archives, sorted by id.
// It tells warn of what the caller may believe to have been read, and was not.
func Read(warn func(error), paths ...string) ([]manifest.Advisory, error) {
	if len(paths) == 0 {
		return nil, errors.New("no advisories were given; name an OSV file, a directory, a zip archive or a table")
	}
	var all []content
	for _, path := range paths {
		files, err := readPath(path)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(files, func(file content) bool { return len(file.statements) > 0 || file.replied }) {
			return nil, errors.Join(append([]error{
				fmt.Errorf("%s holds no advisories; give OSV records as JSON or YAML, or a CSV or TSV table of repository, commit and cwe", path),
			}, warnings(files)...)...)
		}
		all = append(all, files...)
	}
	for _, warning := range warnings(all) {
		warn(warning)
	}
	var statements []statement
	for _, file := range all {
		statements = append(statements, file.statements...)
	}
	return join(statements)
}

func readPath(path string) ([]content, error) {
	var found finder
	defer found.close()
	if err := found.add(path); err != nil {
		return nil, err
	}
	results := make([]content, len(found.sources))
	faults := make([]error, len(found.sources))
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	for i, source := range found.sources {
		group.Go(func() error {
			results[i], faults[i] = source.content()
			results[i].name = source.name
			return faults[i]
		})
	}
	if group.Wait() != nil {
		// The first in order, not the first in time, so that the message is the same on every run.
		return nil, faults[slices.IndexFunc(faults, func(err error) bool { return err != nil })]
	}
	return results, nil
}

func (s source) content() (content, error) {
	raw, err := s.read()
	if err != nil {
		return content{}, err
	}
	text, err := textfile.Decode(raw)
	if err != nil {
		return content{}, fmt.Errorf("%s: %w", s.name, err)
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return content{}, fmt.Errorf("%s is empty; fetch or save it again", s.name)
	}
	found, err := parserFor(s.name, text)(s.name, text)
	// A database's checkout also holds its own settings and data. A table near the top is more likely the user's.
	if _, foreign := errors.AsType[*foreignError](err); foreign && s.depth > 0 || errors.Is(err, table.ErrNoHeader) && s.depth > 2 {
		return content{passedOver: err}, nil
	}
	return found, err
}

type parser func(name string, text []byte) (content, error)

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
