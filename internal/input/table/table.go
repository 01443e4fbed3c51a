// Package table reads CSV and TSV as people and spreadsheets save them.
//
// Cells may be separated by commas, tabs, semicolons or bars. The header may
// follow title lines, and its names match whatever their case, spacing and
// punctuation. Blank rows, lines that start with #, repeats of the header and
// columns nobody asked for are skipped.
package table

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/input/textfile"
)

// MaxBytes is the size of the largest table that [Read] accepts.
const MaxBytes = 64 << 20

// ErrNoHeader is wrapped by the error for text in which no line names the columns.
var ErrNoHeader = errors.New("no header line")

// A Column is one that the caller wants.
type Column struct {
	Name string
	// Synonyms are other headings for it, best first.
	Synonyms []string
	// Pattern matches more headings, by their letters and digits in lower case. The first
	// that it matches serves if the name and synonyms are absent.
	Pattern *regexp.Regexp
	// Required columns must be in the header. Their cells may still be empty.
	Required bool
	// Prose columns may hold characters that did not decode. In any other, one is an error.
	Prose bool
}

// A Row is one record below the header.
type Row struct {
	// Line is the line of the file on which the row starts.
	Line   int
	header *header
	cells  []string
}

// Get returns the cell of the column with that [Column.Name], without
// surrounding space. It is empty if the table lacks the column.
func (r Row) Get(column string) string {
	if at, ok := r.header.position[column]; ok {
		return r.cell(at)
	}
	return ""
}

// All returns the column's cell, and then those under any other heading that its [Column.Pattern] matches.
func (r Row) All(column string) []string {
	if !r.Has(column) {
		return nil
	}
	cells := []string{r.Get(column)}
	for _, at := range r.header.matched[column] {
		if at != r.header.position[column] {
			cells = append(cells, r.cell(at))
		}
	}
	return cells
}

func (r Row) cell(at int) string {
	if at < len(r.cells) {
		return r.cells[at]
	}
	return ""
}

// Cells returns the whole row, with the columns that nobody asked for. The caller must not change it.
func (r Row) Cells() []string { return r.cells }

// Headings returns the headings above [Row.Cells]. The caller must not change them.
func (r Row) Headings() []string { return r.header.cells }

// Heading returns a column's heading as the table has it.
func (r Row) Heading(column string) string {
	if at, ok := r.header.position[column]; ok && at < len(r.header.cells) {
		return r.header.cells[at]
	}
	return ""
}

// Has reports whether the table has a column.
func (r Row) Has(column string) bool {
	_, ok := r.header.position[column]
	return ok
}

// Place returns "file:line".
func (r Row) Place() string { return fmt.Sprintf("%s:%d", r.header.file, r.Line) }

// Errorf is [fmt.Errorf] with the row's place in front.
func (r Row) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", r.Place(), fmt.Errorf(format, args...))
}

// Read returns the rows of the table in a file. A header with nothing below it gives no rows and no error.
func Read(path string, columns ...Column) ([]Row, error) {
	text, err := textfile.Read(path, MaxBytes)
	if err != nil {
		return nil, err
	}
	return Parse(path, text, columns...)
}

// Parse is [Read] for text that is already UTF-8. Errors call it name.
func Parse(name string, text []byte, columns ...Column) ([]Row, error) {
	body := string(textfile.UnixLines(text))
	head, err := findHeader(name, body, columns)
	if err != nil {
		return nil, err
	}
	return head.rows(body, columns)
}

// HasHeader reports whether [Parse] would find a header with all the required columns.
func HasHeader(text []byte, columns ...Column) bool {
	_, err := findHeader("", string(textfile.UnixLines(text[:min(len(text), maxHeaderLength)])), columns)
	return err == nil
}

// ParseHeadless is [Parse] for a table with no header, whose columns are known to come in this order.
func ParseHeadless(name string, text []byte, columns ...Column) ([]Row, error) {
	body := string(textfile.UnixLines(text))
	head := &header{file: name, separator: separators[0], width: len(columns), position: map[string]int{}}
	for at, column := range columns {
		head.position[column.Name] = at
	}
	most := 0
	for _, separator := range []byte(separators) {
		if records := newScanner(body, separator, 1); records.more() {
			if cells, _ := records.next(); len(cells) > most {
				most, head.separator = len(cells), separator
			}
		}
	}
	return head.rows(body, columns)
}

func (h *header) rows(body string, columns []Column) ([]Row, error) {
	var rows []Row
	var err error
	for records := newScanner(body[h.end:], h.separator, h.line+1); records.more(); {
		row := Row{Line: records.line, header: h}
		if row.cells, err = records.next(); err != nil {
			return nil, row.Errorf("%w", err)
		}
		if isFiller(row.cells) || slices.EqualFunc(row.cells, h.cells, strings.EqualFold) {
			continue
		}
		if len(row.cells) > h.width {
			return nil, row.Errorf("the row has %d cells and the table %d columns; put a cell that holds %q in double quotes",
				len(row.cells), h.width, h.separator)
		}
		for _, column := range columns {
			if err := textfile.CheckDecoded(column.Name, row.Get(column.Name)); err != nil && !column.Prose {
				return nil, row.Errorf("the column %w", err)
			}
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// isFiller spots blank rows, and Markdown's rules and fences.
func isFiller(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.Trim(cell, "-:=` ") != "" })
}
