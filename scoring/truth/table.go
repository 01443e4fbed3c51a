package truth

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/input/table"
	"github.com/assaybench/assay/internal/input/textfile"
	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/scoring"
)

// columns are those of Assay's table and of the OWASP Benchmark's, which has "test name" in place of a path.
var columns = []table.Column{
	{Name: "vulnerable", Synonyms: []string{"real vulnerability", "is vulnerable", "expected", "label"}, Required: true},
	{Name: "path", Synonyms: []string{"file", "file path", "file name"}},
	{Name: "test name"},
	{Name: "id", Synonyms: []string{"case", "case id"}},
	{Name: "family"},
	{Name: "cwe", Synonyms: []string{"cwes", "cwe id"}, Pattern: table.CWEHeading, Prose: true},
	{Name: "line", Synonyms: []string{"start line", "lines", "line number"}},
	{Name: "end_line"},
	{Name: "ecosystem", Synonyms: []string{"language"}},
	{Name: "origin"},
}

var owaspColumns = []table.Column{{Name: "test name"}, {Name: "category", Prose: true}, {Name: "vulnerable"}, {Name: "cwe"}}

var owaspRow = regexp.MustCompile(`(?mi)^"?\w+Test\d+"?\s*[,;\t]`)

// parseRows reads OWASP rows by position when their header, which is a comment,
// has been lost or was not converted along with them.
func parseRows(name string, text []byte) ([]table.Row, error) {
	rows, err := table.Parse(name, text, columns...)
	headless := errors.Is(err, table.ErrNoHeader) || len(rows) > 0 && rows[0].Has("test name") && rows[0].Get("vulnerable") == ""
	first := owaspRow.FindIndex(text)
	if !headless || first == nil {
		return rows, err
	}
	blanks := bytes.Repeat([]byte("\n"), bytes.Count(text[:first[0]], []byte("\n")))
	return table.ParseHeadless(name, append(blanks, text[first[0]:]...), owaspColumns...)
}

func (t *Truth) readTable(name string, text []byte) error {
	rows, err := parseRows(name, text)
	if err != nil || len(rows) == 0 {
		return err
	}
	read := t.tableCase
	switch t.format = Table; {
	case rows[0].Has("path"):
	case rows[0].Has("test name"):
		t.format, read = OWASP, t.owaspCase
	default:
		return fmt.Errorf("%s: the header has no column for path; add it", name)
	}
	byID := map[string]*expected{}
	t.origin = rows[0].Get("origin")
	for _, row := range rows {
		if origin := row.Get("origin"); !strings.EqualFold(origin, t.origin) {
			return row.Errorf("the origin is %q here and %q above; real and synthetic cases are never pooled, so give each origin its own file", origin, t.origin)
		}
		c, err := read(row)
		if err == nil {
			c.vulnerable, err = parseVulnerable(row.Get("vulnerable"))
		}
		if err == nil {
			err = t.join(byID, c)
		}
		if err != nil {
			return row.Errorf("%w", err)
		}
	}
	return nil
}

// join makes one case of the rows that share an id.
func (t *Truth) join(byID map[string]*expected, c *expected) error {
	earlier := byID[c.id]
	switch {
	case earlier == nil:
		byID[c.id] = c
		t.cases = append(t.cases, c)
	case earlier.vulnerable != c.vulnerable:
		return fmt.Errorf("%q is both vulnerable and clean; keep one, or give the cases different ids", c.id)
	case !slices.Equal(earlier.scopes, c.scopes):
		return fmt.Errorf("%q is in %v here and in %v above; give the cases different ids", c.id, c.scopes, earlier.scopes)
	default:
		earlier.sites = append(earlier.sites, c.sites...)
	}
	return nil
}

func (t *Truth) owaspCase(row table.Row) (*expected, error) {
	name := row.Get("test name")
	if name == "" {
		return nil, errors.New("the test has no name")
	}
	cwe, ok := parseCWE(row.Get("cwe"))
	if !ok {
		return nil, fmt.Errorf("%q is not a CWE; write a number such as 89", row.Get("cwe"))
	}
	families := t.familiesOf([]scoring.CWE{cwe})
	return &expected{id: name, scopes: scopesOf(families, Unspecified), sites: []scoring.Site{wholeFile(testName(name))}}, nil
}

// testName returns the OWASP test that a file, or one of its inner classes, belongs to.
func testName(file string) string {
	name := path.Base(file)
	if end := strings.IndexAny(name, ".$"); end >= 0 {
		name = name[:end]
	}
	return strings.ToLower(name)
}

func (t *Truth) tableCase(row table.Row) (*expected, error) {
	site, place, err := parseSite(row)
	if err != nil {
		return nil, err
	}
	families, err := t.rowFamilies(row)
	if err != nil {
		return nil, err
	}
	return &expected{
		id:     cmp.Or(row.Get("id"), fmt.Sprintf("%s %v", place, families)),
		scopes: scopesOf(families, ecosystemOf(row.Get("ecosystem"), site.Path)),
		sites:  []scoring.Site{site},
	}, nil
}

func cleanPath(name string) string { return path.Clean(strings.ReplaceAll(name, `\`, "/")) }

// parseSite returns a row's site, and how to write it for people.
func parseSite(row table.Row) (scoring.Site, string, error) {
	site := wholeFile(cleanPath(row.Get("path")))
	if site.Path == "." {
		return site, "", errors.New("the path is empty; name the file that the case is in")
	}
	lines := row.Get("line")
	if end := row.Get("end_line"); end != "" {
		lines += "-" + end
	}
	if lines == "" {
		return site, site.Path, nil
	}
	var err error
	switch site.StartLine, site.EndLine, err = table.Lines(lines); {
	case err != nil:
		return site, "", fmt.Errorf("%w, or nothing for the whole file", err)
	case site.EndLine == site.StartLine:
		return site, fmt.Sprintf("%s:%d", site.Path, site.StartLine), nil
	}
	return site, fmt.Sprintf("%s:%d-%d", site.Path, site.StartLine, site.EndLine), nil
}

func (t *Truth) rowFamilies(row table.Row) ([]scoring.Family, error) {
	cell := cmp.Or(row.Get("family"), row.Get("cwe"))
	if cell == "" {
		return nil, errors.New("the case has neither a family nor a cwe; give one")
	}
	families, cwes, err := parseFamilies(cell, t.vocabulary)
	if len(cwes) > 0 {
		families = append(families, t.familiesOf(cwes)...)
	}
	slices.Sort(families)
	return slices.Compact(families), err
}

// parseFamilies reads a list of the vocabulary's families and of weaknesses.
func parseFamilies(cell string, vocabulary scoring.Vocabulary) (families []scoring.Family, cwes []scoring.CWE, err error) {
	for item := range strings.FieldsFuncSeq(cell, func(r rune) bool { return strings.ContainsRune(",;|", r) }) {
		if cwe, ok := parseCWE(item); ok {
			cwes = append(cwes, cwe)
		} else if family, known := familyNamed(item, vocabulary); known {
			families = append(families, family)
		} else if err := textfile.CheckDecoded("the weakness", item); err != nil {
			return nil, nil, err
		} else {
			return nil, nil, fmt.Errorf("%q is neither a CWE nor a family; write one such as CWE-89, or one of %v",
				strings.TrimSpace(item), slices.Sorted(maps.Keys(vocabulary.Families)))
		}
	}
	if len(families)+len(cwes) == 0 {
		return nil, nil, fmt.Errorf("%q names no family and no CWE", cell)
	}
	return families, cwes, nil
}

// familyNamed finds a family by its name as written, or else whatever the case and the signs between its words.
func familyNamed(name string, vocabulary scoring.Vocabulary) (scoring.Family, bool) {
	if _, known := vocabulary.Families[scoring.Family(name)]; known {
		return scoring.Family(name), true
	}
	words := func(text string) []string {
		return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return strings.ContainsRune(" \u00a0_-–", r) })
	}
	wanted := words(name)
	for _, family := range slices.Sorted(maps.Keys(vocabulary.Families)) {
		if slices.Equal(words(string(family)), wanted) {
			return family, true
		}
	}
	return "", false
}

func parseVulnerable(cell string) (bool, error) {
	switch strings.ToLower(cell) {
	case "true", "t", "yes", "y", "1", "vulnerable":
		return true, nil
	case "false", "f", "no", "n", "0", "clean", "safe":
		return false, nil
	}
	return false, fmt.Errorf("%q does not say whether the case is vulnerable; write true or false", cell)
}

func ecosystemOf(given, file string) scoring.Ecosystem {
	given = strings.ToLower(given)
	if language := lang.Named(given); language != nil {
		return language.Ecosystem
	}
	if given != "" {
		file = "." + given // A table may name a language by its extension.
	}
	if dialect := lang.OfPath(file); dialect != nil {
		return dialect.Ecosystem
	}
	return cmp.Or(scoring.Ecosystem(given), Unspecified)
}
