package advisory

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/internal/input/table"
	"github.com/assaybench/assay/internal/input/textfile"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

var columns = []table.Column{
	{Name: "id", Synonyms: []string{"advisory", "advisory id", "osv", "osv id", "vulnerability id", "vuln id", "identifier"}},
	{Name: "cve", Synonyms: []string{"cve id"}},
	{Name: "ghsa", Synonyms: []string{"ghsa id"}},
	{Name: "aliases", Synonyms: []string{"alias"}},
	{Name: "repository", Synonyms: []string{"repo", "repository url", "repo url", "git url", "project url", "github url"}},
	{Name: "url", Synonyms: []string{"link", "project"}, Prose: true},
	{Name: "commit", Synonyms: []string{
		"fix commit", "fixing commit", "fixed commit", "fix sha", "fix hash", "fix commit sha", "fix commit hash", "fix commits",
		"commit sha", "commit hash", "commit id", "commits", "sha", "sha1", "hash", "fix commit url", "commit url", "commit link",
		"fix url", "patch url", "fix", "patch", "revision",
	}},
	{Name: "cwe", Synonyms: []string{"cwes", "cwe id", "cwe ids", "cwe number", "weakness", "weaknesses"}, Prose: true},
	{Name: "family", Synonyms: []string{"families"}},
	{Name: "ecosystem", Synonyms: []string{"language", "lang"}},
}

var headless = []table.Column{{Name: "repository"}, {Name: "commit"}, {Name: "cwe", Prose: true}}

// A spreadsheet shows a long number with an exponent, or keeps 15 digits and pads with zeros.
var mangledNumber = regexp.MustCompile(`^(\d+([.,]\d+)?[eE][+-]\d+|\d+[.,]\d+([eE]\d+)?|\d{15}0{10,})$`)

func parseTable(name string, text []byte) ([]statement, error) {
	if len(text) > table.MaxBytes {
		return nil, fmt.Errorf("%s: %w: the limit for a table is %d MiB", name, textfile.ErrTooLarge, table.MaxBytes>>20)
	}
	rows, err := table.Parse(name, text, columns...)
	if errors.Is(err, table.ErrNoHeader) {
		// Three columns in the usual order need no header: no value of one can pass for another's.
		if bare, bareErr := table.ParseHeadless(name, text, headless...); bareErr == nil && len(bare) > 0 {
			if _, bareErr = parseRow(bare[0]); bareErr == nil {
				rows, err = bare, nil
			}
		}
	}
	if err != nil {
		return nil, err
	}
	statements := make([]statement, len(rows))
	for i, row := range rows {
		if statements[i], err = parseRow(row); err != nil {
			return nil, row.Errorf("%w", err)
		}
		statements[i].table = name
	}
	return statements, nil
}

// cell returns a value without the apostrophe that marks text in a spreadsheet.
func cell(row table.Row, column string) string {
	if text := strings.TrimPrefix(row.Get(column), "'"); !isPlaceholder(text) {
		return text
	}
	return ""
}

func parseRow(row table.Row) (statement, error) {
	s := statement{place: row.Place()}
	s.Ecosystem = parseEcosystem(cell(row, "ecosystem"))
	for _, read := range []func(table.Row) error{s.readFixes, s.readWeaknesses, s.readNames} {
		if err := read(row); err != nil {
			return statement{}, err
		}
	}
	return s, nil
}

func (s *statement) readFixes(row table.Row) error {
	address, commits := fixCells(row)
	if address != "" {
		var err error
		if s.repository, err = census.Identify(address); err != nil {
			return err
		}
	}
	if mangledNumber.MatchString(commits) {
		return fmt.Errorf("the commit %q has been turned into a number; format the column as text and paste the id again", commits)
	}
	for _, text := range splitCommits(commits) {
		fix, err := s.parseFix(text)
		if err != nil {
			return err
		}
		s.Fixes = append(s.Fixes, fix)
	}
	if linked, ok := parseCommitLink(address); ok {
		if len(s.Fixes) > 0 && !slices.ContainsFunc(s.Fixes, func(fix manifest.Fix) bool { return sameCommit(fix.Commit, linked.Commit) }) {
			return fmt.Errorf("the repository's link is to commit %s, but the commit column names another; correct one", linked.Commit)
		}
		s.Fixes = append(s.Fixes, linked)
	}
	return nil
}

// fixCells returns a row's repository and commits. A column headed "url" may as well
// be the advisory's address, so it counts only as the one thing that a fix is missing.
func fixCells(row table.Row) (address, commits string) {
	address, commits = cell(row, "repository"), cell(row, "commit")
	link := cell(row, "url")
	if _, isCommit := parseCommitLink(link); isCommit && commits == "" {
		return address, link
	}
	if address == "" && commits != "" && !strings.Contains(commits, "/") {
		return link, commits
	}
	return address, commits
}

func splitCommits(text string) []string {
	var items []string
	for word := range strings.FieldsSeq(text) {
		if strings.Contains(word, "?") { // A query may hold semicolons.
			items = append(items, word)
		} else {
			items = append(items, strings.FieldsFunc(word, isListSeparator)...)
		}
	}
	return items
}

func isListSeparator(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;|", r) }

func (s *statement) parseFix(text string) (manifest.Fix, error) {
	if fix, ok := parseCommitLink(text); ok {
		if s.repository != "" && s.repository != fix.Repository {
			fix.Repository, fix.FormerNames = s.repository, []manifest.RepositoryID{fix.Repository}
		}
		return fix, nil
	}
	commit, ok := parseCommit(text)
	switch {
	case !ok && strings.ContainsAny(text, "/@:"): // It may hold credentials, so it is not repeated.
		return manifest.Fix{}, errors.New("the commit column holds a link or branch that is not one commit; give the fix's commit id or its link")
	case !ok:
		return manifest.Fix{}, fmt.Errorf("%.70q is not a commit id; give 7 to 40 hexadecimal digits, or a link to the commit", text)
	}
	return manifest.Fix{Repository: s.repository, Commit: commit}, nil
}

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
	var names []string
	if id := cell(row, "id"); id != "" {
		names = append(names, id)
	}
	for _, column := range []string{"cve", "ghsa", "aliases"} {
		names = append(names, slices.DeleteFunc(strings.FieldsFunc(cell(row, column), isListSeparator), isPlaceholder)...)
	}
	for _, name := range names {
		if err := checkID(name); err != nil {
			return err
		}
	}
	switch {
	case len(names) > 0 && (len(s.Fixes) > 0 || s.repository != "" || s.Ecosystem != "" || len(s.CWEs)+len(s.Families) > 0):
		s.ID, s.Aliases = names[0], names[1:]
	case len(names) > 0:
		return fmt.Errorf("the row names %.60q and says nothing about it; fill in a repository, commit, cwe or family, or remove it", names[0])
	case len(s.Fixes) == 0:
		return errors.New(`the row has no commit; give one in a column headed "commit", or give the id of an advisory that has one`)
	case slices.ContainsFunc(s.Fixes, func(fix manifest.Fix) bool { return fix.Repository == "" }):
		return errors.New(`the row has no repository; give one in a column headed "repository"`)
	default:
		fix := slices.MinFunc(s.Fixes, compareFixes)
		s.ID = fmt.Sprintf("%s@%.12s", fix.Repository, fix.Commit)
	}
	return nil
}
