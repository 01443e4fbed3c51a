package advisory

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/input/table"
	"github.com/assaybench/assay/internal/input/textfile"
	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

var columns = []table.Column{
	{Name: "id", Synonyms: []string{"advisory", "advisory id", "osv", "osv id", "vulnerability id", "vuln id", "identifier"}},
	{Name: "cve", Synonyms: []string{"cve id"}, Pattern: regexp.MustCompile(`^cves?(ids?|number|no|name|url|link|page)?$`)},
	{Name: "ghsa", Synonyms: []string{"ghsa id"}, Pattern: regexp.MustCompile(`^ghsas?(ids?|url|link)?$`)},
	{Name: "aliases", Synonyms: []string{"alias"}},
	{
		Name: "repository", Synonyms: []string{"repo", "repository url", "repo url", "git url", "project url", "github url"},
		Pattern: regexp.MustCompile(`^((git|github|source)?(repo|repository)(url|link|name)?|(clone|project)(url|link))$`),
	},
	{Name: "project", Synonyms: []string{"project name"}, Prose: true},
	{Name: "url", Synonyms: []string{"link"}, Pattern: linkHeading, Prose: true},
	{Name: "fix commit", Pattern: fixHeading},
	{Name: "maybe fix", Pattern: maybeFixHeading, Prose: true},
	{Name: "commit", Synonyms: []string{
		"commit sha", "commit hash", "commit id", "commits", "commit ids", "sha", "sha1", "hash", "commit url", "commit link", "revision",
	}},
	{Name: "cwe", Synonyms: []string{"cwes", "cwe id", "cwe ids", "cwe number", "weakness", "weaknesses"}, Pattern: table.CWEHeading, Prose: true},
	{Name: "family", Synonyms: []string{"families"}},
	{Name: "ecosystem", Synonyms: []string{"language", "lang", "programming language"}},
	{Name: "path", Synonyms: []string{"file", "file path", "file name"}, Prose: true},
	{Name: "line", Synonyms: []string{"lines", "line number", "line numbers", "line no", "start line"}},
	{Name: "end line"},
}

var headless = []table.Column{{Name: "repository"}, {Name: "commit"}, {Name: "cwe", Prose: true}}

func parseTable(name string, text []byte) (content, error) {
	if len(text) > table.MaxBytes {
		return content{}, fmt.Errorf("%s: %w: the limit for a table is %d MiB", name, textfile.ErrTooLarge, table.MaxBytes>>20)
	}
	if found, ok, err := parseCWEBench(name, text); ok {
		return found, err
	}
	rows, err := table.Parse(name, text, columns...)
	if errors.Is(err, table.ErrNoHeader) {
		// Three columns in the usual order need no header: no value of one can pass for another's.
		if bare, bareErr := table.ParseHeadless(name, text, headless...); bareErr == nil && len(bare) > 0 {
			if _, bareErr = parseRow(bare[0], "commit"); bareErr == nil {
				rows, err = bare, nil
			}
		}
	}
	if errors.Is(err, table.ErrNoHeader) {
		return content{}, fmt.Errorf("%s: %w; start the table with one that names its columns, such as repository, commit and cwe", name, table.ErrNoHeader)
	}
	found := content{doubts: doubtTicketNumbers(name, text)}
	if err != nil || len(rows) == 0 {
		return found, err
	}
	fixes, err := fixColumn(rows)
	if err != nil {
		return content{}, err
	}
	statements := make([]statement, len(rows))
	for i, row := range rows {
		if statements[i], err = parseRow(row, fixes); err != nil {
			return content{}, row.Errorf("%w", err)
		}
		statements[i].table = name
	}
	found.statements = statements
	if fixes == "commit" {
		if doubt := doubtPlainCommit(rows); doubt != nil {
			found.doubts = append(found.doubts, doubt)
		}
	}
	return found, nil
}

var ticketRow = regexp.MustCompile(`^#\d+\s*[,;|\t](.*[,;|\t/])?[\s"]*[[:xdigit:]]{7,64}\b`)

// doubtTicketNumbers warns of rows whose ids are such as #101, which are skipped as comments.
func doubtTicketNumbers(name string, text []byte) []error {
	var skipped []int
	number := 0
	for line := range bytes.Lines(text) {
		if number++; line[0] == '#' && ticketRow.Match(line) {
			skipped = append(skipped, number)
		}
	}
	if len(skipped) == 0 {
		return nil
	}
	return []error{fmt.Errorf("%s:%d: a line that starts with # is a comment, which leaves out %s, starting here; take the # off the id of each fix",
		name, skipped[0], plain.Count(len(skipped), "row"))}
}

func cell(row table.Row, column string) string { return value(row.Get(column)) }

// value returns a cell without the apostrophe that marks text in a spreadsheet, or "" for a placeholder.
func value(cell string) string {
	if text := strings.TrimPrefix(cell, "'"); !isPlaceholder(text) {
		return text
	}
	return ""
}

func parseRow(row table.Row, fixColumn string) (statement, error) {
	s := statement{place: row.Place()}
	s.Ecosystem = parseEcosystem(cell(row, "ecosystem"))
	err := cmp.Or(s.readFixes(row, fixColumn), s.readWeaknesses(row), s.readStated(row), s.readNames(row))
	return s, err
}

// readStated reads the lines at which a row says the defect lies. A file alone states none.
func (s *statement) readStated(row table.Row) error {
	file, lines := cell(row, "path"), cell(row, "line")
	if end := cell(row, "end line"); end != "" {
		lines += "-" + end
	}
	if at := lineSuffix.FindStringSubmatch(file); at != nil && lines == "" {
		file, lines = at[1], at[2]
	}
	switch {
	case lines == "" || !row.Has("path"): // Alone, such a column may count the lines of the fix.
		return nil
	case file == "":
		return errors.New("the row has a line and no path; name the file that it is in")
	case groupedDigits.MatchString(lines):
		return fmt.Errorf("%q could be one line or two; write it without the separator, or with a semicolon", lines)
	}
	for item := range strings.FieldsFuncSeq(lines, func(r rune) bool { return strings.ContainsRune(",;|\n", r) }) {
		start, end, err := table.Lines(strings.Trim(item, listMarks+" "))
		if err == nil {
			err = s.state(manifest.StatedPlace{Path: file, Line: start, EndLine: end})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var groupedDigits = regexp.MustCompile(`^\d,\d{3}$`)

var lineSuffix = regexp.MustCompile(`^(.+?)(?::|#L)(\d+(?:-L?\d+)?)$`)

func (s *statement) readWeaknesses(row table.Row) error {
	cwes, err := parseCWEs(cell(row, "cwe"))
	if err != nil {
		// Only a built-in family may stand in the CWE column: any other word is more likely a slip.
		s.Families, _ = parseFamilies(cell(row, "cwe"))
		builtIn := scoring.DefaultVocabulary().Families
		if len(s.Families) == 0 || slices.ContainsFunc(s.Families, func(f scoring.Family) bool { return builtIn[f] == nil }) {
			return err
		}
	}
	s.CWEs = cwes
	if more, err := parseCWEs(cell(row, "family")); err == nil {
		s.CWEs = append(s.CWEs, more...)
		return nil
	}
	families, err := parseFamilies(cell(row, "family"))
	s.Families = append(s.Families, families...)
	return err
}

func (s *statement) readNames(row table.Row) error {
	names := listedNames(strings.Join([]string{cell(row, "cve"), cell(row, "ghsa"), cell(row, "aliases")}, ";"))
	if id := unlink(cell(row, "id")); id != "" {
		names = slices.Insert(names, 0, id)
	}
	for _, name := range names {
		if err := checkID(name); err != nil {
			return err
		}
	}
	switch {
	case len(names) > 0 && (len(s.Fixes) > 0 || s.repository != "" || s.Ecosystem != "" || len(s.CWEs)+len(s.Families)+len(s.Stated) > 0):
		s.ID, s.Aliases = names[0], names[1:]
	case len(names) > 0:
		return fmt.Errorf("the row names %.60q and says nothing about it; fill in a repository, commit, cwe or family, or remove it", names[0])
	case len(s.Fixes) == 0:
		return errors.New(`the row has no commit; give the fix in a column headed "fix commit", or give the id of an advisory that has one`)
	case slices.ContainsFunc(s.Fixes, func(fix manifest.Fix) bool { return fix.Repository == "" }):
		return errors.New(`the row has no repository; give one in a column headed "repository"`)
	default:
		fix := slices.MinFunc(s.Fixes, compareFixes)
		s.ID = fmt.Sprintf("%s@%.12s", fix.Repository, fix.Commit)
	}
	return nil
}
