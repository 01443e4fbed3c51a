package advisory

import (
	"cmp"
	"path"
	"strings"
	"time"

	"github.com/assaybench/assay/internal/input/table"
	"github.com/assaybench/assay/internal/input/textfile"
	"github.com/assaybench/assay/manifest"
)

// A statement is what one record, or one row of a table, says.
type statement struct {
	manifest.Advisory
	place string
	// versioned marks an OSV record, which one with its id and a later date replaces.
	versioned bool
	modified  time.Time
	// stub marks an OSV record with nothing but its id and date.
	stub bool
	// spareFixes count only if no other statement gives a fix, and spareStated only if
	// their source states nothing more exact.
	spareFixes  []manifest.Fix
	spareStated []manifest.StatedPlace
	// table is the file of a row that the user wrote, and is empty for what was published.
	table string
	// repository is a row's name for the repository, with or without a commit.
	repository manifest.RepositoryID
}

func (s statement) isRow() bool { return s.table != "" }

// addAliases passes over what cannot be an id, since a shared "n/a" would join unrelated advisories.
func (s *statement) addAliases(aliases ...string) {
	for _, alias := range aliases {
		if alias = unlink(strings.TrimSpace(alias)); checkID(alias) == nil && !isPlaceholder(alias) {
			s.Aliases = append(s.Aliases, alias)
		}
	}
}

func (s *statement) addCWEs(texts ...string) error {
	for _, text := range texts {
		cwes, err := parseCWEs(text)
		if err != nil {
			return err
		}
		s.CWEs = append(s.CWEs, cwes...)
	}
	return nil
}

// state adds a place, with its path as git would spell it.
func (s *statement) state(place manifest.StatedPlace) error {
	place.Path = strings.TrimPrefix(path.Clean("/"+strings.ReplaceAll(table.Trim(place.Path), `\`, "/")), "/")
	if place.EndLine <= place.Line {
		place.EndLine = 0
	}
	s.Stated = append(s.Stated, place)
	return textfile.CheckDecoded("the path", place.Path)
}

func compareStated(a, b manifest.StatedPlace) int {
	return cmp.Or(
		cmp.Compare(a.Source, b.Source), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Package, b.Package), cmp.Compare(a.Function, b.Function),
		cmp.Compare(a.Line, b.Line), cmp.Compare(a.EndLine, b.EndLine), cmp.Compare(a.Text, b.Text), cmp.Compare(a.Commit, b.Commit),
	)
}
