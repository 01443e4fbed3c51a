package advisory

import (
	"cmp"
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
)

// Data sets put the commit that has the defect beside the one that fixes it, under any of these words.
const (
	fixWord    = `(fix|fixe[ds]|fixing|patch|patched|patching|postpatch|postfix|after|new|post|good|safe|secure|remediat(ion|ed)|resol(ution|ved|ving)|repair(ed)?|mitigat(ion|ed)|correct(ion|ed)|solution)`
	commitWord = `((commit|sha|hash|rev|revision)(e?s|1)?(ids?|shas?|hash(es)?)?)`
	linkWord   = `((url|link|ref)s?)`
)

var (
	// fixHeading names a fix's commit beyond doubt. maybeFixHeading may as well head a diff, a version or a pull request.
	fixHeading = regexp.MustCompile(`^((security|vuln|vulnerability|bug|after)?` + fixWord + `(by|in)?` + commitWord + `|` +
		commitWord + `(of|with)?(the)?` + fixWord + commitWord + `?|vfcs?(id|sha|hash)?)\d?$`)
	maybeFixHeading = regexp.MustCompile(`^(security)?` + fixWord + `(by|in|id)?` + commitWord + `?` + linkWord + `?\d?$`)
	plainFixHeading = regexp.MustCompile(`(?i)^(fix|patch)(.?(url|link))?$`)
	defectHeading   = regexp.MustCompile(`(?i)vuln|buggy|parent|before|introduc|pre[- _]?(fix|patch)`)
	linkHeading     = regexp.MustCompile(`^((ref|reference|code|html|source|web|git|github)?(url|link)s?|refs?|references?|github)$`)

	// A spreadsheet shows a long number with an exponent, or keeps 15 digits and pads with zeros.
	mangledNumber = regexp.MustCompile(`^(\d+([.,]\d+)?[eE][+-]\d+|\d+[.,]\d+([eE]\d+)?|\d{15}0{10,})$`)
)

// fixColumn chooses the column that holds a table's fixes, or "" if none can. A plain "commit" serves
// only if nothing in the table says that the fix is another.
func fixColumn(rows []table.Row) (string, error) {
	var same, other *table.Row // where a column that may hold the fix names that commit, and where another
	for i, row := range rows {
		plain := commitsIn(cell(row, "commit"))
		// Digits alone may be a date or a ticket.
		named := slices.DeleteFunc(commitsIn(row.All("maybe fix")...), isNumber)
		switch {
		case slices.ContainsFunc(named, func(commit string) bool { return hasCommit(plain, commit) }):
			same = cmp.Or(same, &rows[i])
		case len(named) > 0 && (other == nil || cell(*other, "commit") == ""):
			other = &rows[i]
		}
	}
	first := rows[0]
	hasPlain := first.Has("commit") && !defectHeading.MatchString(first.Heading("commit"))
	switch {
	case first.Has("fix commit"):
		return "fix commit", nil
	case hasPlain && same != nil && other != nil && cell(*other, "commit") != "":
		return "", other.Errorf(`the columns %q and %q name different commits here, and the same at line %d; head the one that holds the fix "fix commit"`,
			first.Heading("commit"), first.Heading("maybe fix"), same.Line)
	case hasPlain && (other == nil || same != nil):
		return "commit", nil
	case other != nil || same != nil || !first.Has("commit") && plainFixHeading.MatchString(first.Heading("maybe fix")):
		return "maybe fix", nil
	}
	return "", nil
}

// doubtPlainCommit warns of a column that Assay does not know, and that names another commit than the plain one.
func doubtPlainCommit(rows []table.Row) error {
	for _, row := range rows {
		plain, headings := commitsIn(cell(row, "commit")), row.Headings()
		for i, text := range row.Cells()[:min(len(headings), len(row.Cells()))] {
			others := slices.DeleteFunc(commitsIn(text), isNumber)
			if len(plain) > 0 && len(others) > 0 && !hasCommit(plain, others[0]) && !defectHeading.MatchString(headings[i]) {
				return row.Errorf(`the fixes are taken from the column %q, but %.60q names another commit; head the one that holds the fix "fix commit"`,
					row.Heading("commit"), headings[i])
			}
		}
	}
	return nil
}

func hasCommit(commits []string, commit string) bool {
	return slices.ContainsFunc(commits, func(other string) bool { return sameCommit(commit, other) })
}

// commitsIn returns the commits that some cells give by id or link. A cell of prose gives none.
func commitsIn(cells ...string) (commits []string) {
	for _, text := range cells {
		var found []string
		for _, item := range splitCommits(text) {
			if fix, err := parseFix(item, ""); err == nil {
				found = append(found, fix.Commit)
			} else if !strings.Contains(item, "://") {
				found = nil
				break
			}
		}
		commits = append(commits, found...)
	}
	return commits
}

// fixItems returns the ids and links of a row's fixes. Of several columns for them, the first
// that holds a commit must be read whole, and the others only add their commits.
func fixItems(row table.Row, column string) ([]string, error) {
	cells := row.All(column)
	main := max(slices.IndexFunc(cells, func(text string) bool { return len(commitsIn(text)) > 0 }), 0)
	var items []string
	for i, text := range cells {
		if text = value(text); i == main || column == "fix commit" {
			if err := checkNotMangled(text); err != nil {
				return nil, err
			}
		}
		for _, item := range splitCommits(text) {
			if i == main || len(commitsIn(text)) > 0 && len(commitsIn(item)) > 0 {
				items = append(items, item)
			}
		}
	}
	// A column of links may as well hold the advisory's address, so it serves only in the absence of a fix.
	if len(items) == 0 && (column == "commit" || column == "" && !row.Has("commit")) {
		for _, item := range splitCommits(strings.Join(row.All("url"), " ")) {
			if _, ok := parseCommitLink(item); ok {
				items = append(items, item)
			}
		}
	}
	return items, nil
}

func checkNotMangled(commits string) error {
	if mangledNumber.MatchString(commits) {
		return fmt.Errorf("the commit %q has been turned into a number; format the column as text and paste the id again", commits)
	}
	return nil
}

func (s *statement) readFixes(row table.Row, column string) error {
	items, err := fixItems(row, column)
	if err != nil {
		return err
	}
	address := repositoryAddress(row, items)
	if address != "" {
		if s.repository, err = census.Identify(address); err != nil {
			return err
		}
	}
	for _, item := range items {
		fix, err := parseFix(item, s.repository)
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

// repositoryAddress returns the repository of a row with those fixes. Where its own cell is
// empty or a bare name, a link elsewhere in the row settles it, if it is to the fix or ends in that name.
func repositoryAddress(row table.Row, items []string) string {
	given := cell(row, "repository")
	if _, err := census.Identify(given); err == nil || strings.ContainsAny(given, ":@") {
		return given
	}
	isBare := func(item string) bool { return !strings.Contains(item, "/") }
	name, commits := strings.ToLower(cmp.Or(given, cell(row, "project"))), commitsIn(items...)
	var byName string
	for _, item := range splitCommits(strings.Join(row.Cells(), " ")) {
		fix, ok := parseCommitLink(item)
		switch {
		case ok && hasCommit(commits, fix.Commit):
			if !slices.ContainsFunc(items, isBare) {
				return "" // Each link has its own.
			}
			return string(fix.Repository)
		case name != "" && byName == "" && strings.Contains(item, "://"):
			if repository, err := census.Identify(item); err == nil && strings.HasSuffix(string(repository), "/"+name) {
				byName = string(repository)
			}
		}
	}
	if given != "" || !slices.ContainsFunc(items, isBare) {
		return cmp.Or(byName, given)
	}
	return cmp.Or(byName, cell(row, "url"), cell(row, "project"))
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
	for i, item := range items {
		items[i] = strings.Trim(item, listMarks)
	}
	return slices.DeleteFunc(items, func(item string) bool { return item == "" })
}

// listMarks surround the items of a list that a program has printed into a cell.
const listMarks = `[]{}'"`

func isListSeparator(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;|", r) }

// parseFix reads a commit's id or link, in a row that may name the repository.
func parseFix(text string, repository manifest.RepositoryID) (manifest.Fix, error) {
	if fix, ok := parseCommitLink(text); ok {
		if repository != "" && repository != fix.Repository {
			fix.Repository, fix.FormerNames = repository, []manifest.RepositoryID{fix.Repository}
		}
		return fix, nil
	}
	commit, ok := parseCommit(text)
	switch {
	case !ok && strings.ContainsAny(text, "/@:"): // It may hold credentials, so it is not repeated.
		return manifest.Fix{}, errors.New("the commit column holds a link or branch that is not one commit; give the fix's commit id or its link")
	case !ok:
		return manifest.Fix{}, cmp.Or(textfile.CheckDecoded("the commit", text),
			fmt.Errorf("%.70q is not a commit id; give 7 to 40 hexadecimal digits, or a link to the commit", text))
	}
	return manifest.Fix{Repository: repository, Commit: commit}, nil
}
