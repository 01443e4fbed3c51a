package census

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/assaybench/assay/internal/input/table"
	"github.com/assaybench/assay/internal/input/textfile"
	"github.com/assaybench/assay/manifest"
)

var (
	listColumns = []table.Column{
		{Name: "repository", Synonyms: []string{"repo", "repositories", "repos", "repository url", "repo url", "html url", "clone url", "url", "project"}},
		{Name: "use"},
		{Name: "note", Synonyms: []string{"notes", "reason", "comment"}, Prose: true},
		{Name: "roots", Synonyms: []string{"root", "root commit", "root commits"}},
		{Name: "aliases", Synonyms: []string{"alias"}},
		{Name: "former names", Synonyms: []string{"former name", "old name", "old names", "renamed from"}},
		{Name: "redirects to"},
		{Name: "fork of", Synonyms: []string{"forked from", "upstream"}},
		{Name: "from"},
		{Name: "to"},
		{Name: "kind", Synonyms: []string{"relation"}},
	}
	rootID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	remark = regexp.MustCompile(`(^|\s)#`)
	bullet = regexp.MustCompile(`^[-*•]\s+`)
)

// ReadList reads a list of repositories. An entry that states no use gets defaultUse.
//
// The file may be text, with one address on a line and notes after a #. It may be CSV or
// TSV with the columns repository, use, note, roots, aliases, former names, redirects to
// and fork of, or the columns from, to and kind. Or it may be JSON: an array of addresses
// or of objects with those keys, or a [Census]. One bad address refuses the whole file.
func ReadList(path string, defaultUse Use) (Census, error) {
	use, err := ParseUse(string(defaultUse))
	if err != nil {
		return Census{}, err
	}
	text, err := textfile.Read(path, table.MaxBytes)
	if err != nil {
		return Census{}, err
	}
	list := lister{defaultUse: use}
	if isJSON(path, text) {
		err = list.addJSON(path, text)
	} else {
		err = list.addTextOrTable(path, text)
	}
	if err != nil {
		return Census{}, err
	}
	if list.census.IsEmpty() {
		return Census{}, fmt.Errorf("%s lists no repository; write one address on each line", path)
	}
	return Census{}.With(list.census), nil
}

// An item is one line, row or object of a list, by the names of listColumns.
type item map[string]string

type lister struct {
	defaultUse Use
	census     Census
}

func (l *lister) addTextOrTable(path string, text []byte) error {
	asText := l.addText(path, text)
	if asText == nil {
		return nil
	}
	l.census = Census{}
	rows, err := table.Parse(path, text, listColumns...)
	if errors.Is(err, table.ErrNoHeader) {
		return asText
	} else if err != nil {
		return err
	}
	if err := refuseAddressesAbove(path, text, rows); err != nil {
		return err
	}
	for _, row := range rows {
		fields := item{}
		for _, column := range listColumns {
			fields[column.Name] = row.Get(column.Name)
		}
		if err := l.add(fields); err != nil {
			return row.Errorf("%w", err)
		}
	}
	return nil
}

// refuseAddressesAbove stops a repository from being skipped as if it were a table's title.
func refuseAddressesAbove(path string, text []byte, rows []table.Row) error {
	number := 0
	for line := range strings.Lines(string(textfile.UnixLines(text))) {
		if number++; len(rows) > 0 && number >= rows[0].Line {
			break
		}
		if words := splitList(line); len(words) > 0 {
			if _, err := Identify(words[0]); err == nil {
				return fmt.Errorf("%s:%d: a repository comes before the header line; move the header to the top", path, number)
			}
		}
	}
	return nil
}

func (l *lister) addText(path string, text []byte) error {
	number := 0
	for line := range strings.Lines(string(textfile.UnixLines(text))) {
		number++
		note := ""
		if at := remark.FindStringIndex(line); at != nil {
			line, note = line[:at[0]], table.Trim(line[at[1]:])
		}
		for _, address := range splitList(bullet.ReplaceAllString(table.Trim(line), "")) {
			if err := l.add(item{"repository": address, "note": note}); err != nil {
				return fmt.Errorf("%s:%d: %w (start a title or note with #, and a table with a header line)", path, number, err)
			}
		}
	}
	return nil
}

func splitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || strings.ContainsRune(",;|", r)
	})
}

func (l *lister) add(fields item) error {
	if fields["repository"] == "" && fields["from"]+fields["to"] != "" {
		kind, err := ParseRelationKind(fields["kind"])
		if err != nil {
			return err
		}
		return l.relate(fields["from"], kind, fields["to"])
	}
	address := fields["repository"]
	entry, err := l.entry(fields)
	if err != nil {
		return err
	}
	l.census.Entries = append(l.census.Entries, entry)
	for _, column := range []struct {
		name    string
		kind    RelationKind
		outward bool
	}{{"aliases", Alias, false}, {"former names", Rename, false}, {"redirects to", Redirect, true}, {"fork of", Fork, true}} {
		for _, other := range splitList(fields[column.name]) {
			from, to := other, address
			if column.outward {
				from, to = to, from
			}
			if err := l.relate(from, column.kind, to); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *lister) entry(fields item) (entry Entry, err error) {
	switch {
	case fields["repository"] == "":
		return Entry{}, errors.New(`no repository is named; give its address under "repository"`)
	case fields["from"]+fields["to"] != "":
		return Entry{}, errors.New(`give either "repository", or "from" and "to"`)
	}
	entry = Entry{Use: l.defaultUse, Note: fields["note"]}
	if entry.Repository, err = Identify(fields["repository"]); err != nil {
		return Entry{}, err
	}
	if fields["use"] != "" {
		if entry.Use, err = ParseUse(fields["use"]); err != nil {
			return Entry{}, err
		}
	}
	for _, root := range splitList(strings.ToLower(fields["roots"])) {
		if !rootID.MatchString(root) {
			return Entry{}, fmt.Errorf("%.70q is not a full commit id; take it from git rev-list --max-parents=0 HEAD", redact(root))
		}
		entry.Roots = append(entry.Roots, manifest.GitID(root))
	}
	return entry, nil
}

func (l *lister) relate(from string, kind RelationKind, to string) (err error) {
	relation := Relation{Kind: kind}
	if relation.From, err = Identify(from); err != nil {
		return err
	}
	if relation.To, err = Identify(to); err != nil {
		return err
	}
	if relation.From != relation.To {
		l.census.Relations = append(l.census.Relations, relation)
	}
	return nil
}
