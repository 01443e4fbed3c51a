package table

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

const (
	separators      = ",\t;|"
	maxTitleLines   = 100
	maxHeaderLength = 64 << 10
)

type header struct {
	file      string
	separator byte
	line, end int // its number, and the offset just past it
	cells     []string
	width     int              // counts unnamed columns at the end, which cells leaves out
	position  map[string]int   // by Column.Name
	matched   map[string][]int // by Column.Name, the headings that its pattern matches
	repeated  string           // a wanted heading that occurs twice
}

// findHeader picks the line and separator that name the most columns, so that
// a title which happens to be a column's name does not win.
func findHeader(file, body string, columns []Column) (*header, error) {
	best := &header{}
	number, end := 0, 0
	for line := range strings.Lines(body) {
		if number++; number > maxTitleLines {
			break
		}
		end += len(line)
		if len(line) > maxHeaderLength {
			continue
		}
		for _, separator := range []byte(separators) {
			if h := readHeader(line, separator, columns); h.beats(best, columns) {
				best = h
				best.file, best.line, best.end = file, number, end
			}
		}
	}
	switch missing := best.missing(columns); {
	case len(best.position) == 0:
		return nil, fmt.Errorf("%s: %w; start the table with one that names its columns: %s", file, ErrNoHeader, names(columns))
	case len(missing) > 0:
		return nil, fmt.Errorf("%s:%d: the header has no column for %s; add it", file, best.line, names(missing))
	case best.repeated != "":
		return nil, fmt.Errorf("%s:%d: two columns are headed %q; rename or remove one", file, best.line, best.repeated)
	}
	return best, nil
}

func readHeader(line string, separator byte, columns []Column) *header {
	h := &header{separator: separator, position: map[string]int{}}
	// A header may be written as a comment.
	records := newScanner(strings.TrimLeft(line, "#"), separator, 1)
	h.cells, _ = records.next() // A line that does not parse names no column.
	h.width = records.width
	h.place(columns)
	return h
}

// Match finds columns among other names, such as the keys of a JSON object, as it would
// in a header. It maps the [Column.Name] of each that is present to its index.
func Match(names []string, columns ...Column) map[string]int {
	h := header{cells: names, position: map[string]int{}}
	h.place(columns)
	return h.position
}

func (h *header) place(columns []Column) {
	headings := make([]string, len(h.cells))
	for i, cell := range h.cells {
		headings[i] = fold(cell)
	}
	// Proper names claim their headings before any synonym can.
	for _, column := range columns {
		h.claim(headings, column.Name, column.Name)
	}
	for _, column := range columns {
		for _, synonym := range column.Synonyms {
			h.claim(headings, column.Name, synonym)
		}
	}
	h.matched = map[string][]int{}
	for _, column := range columns {
		for at, cell := range h.cells {
			// What is in brackets may be a mere remark, or what tells two columns apart.
			if column.Pattern != nil && (column.Pattern.MatchString(fold(cell)) || column.Pattern.MatchString(letters(cell))) {
				h.matched[column.Name] = append(h.matched[column.Name], at)
			}
		}
		if _, placed := h.position[column.Name]; !placed && h.matched[column.Name] != nil {
			h.position[column.Name] = h.matched[column.Name][0]
		}
	}
}

func (h *header) claim(headings []string, column, heading string) {
	heading = fold(heading)
	at := slices.Index(headings, heading)
	if _, placed := h.position[column]; placed || at < 0 {
		return
	}
	h.position[column], headings[at] = at, ""
	if slices.Contains(headings, heading) {
		h.repeated = h.cells[at]
	}
}

func (h *header) beats(other *header, columns []Column) bool {
	if mine, theirs := len(h.missing(columns)), len(other.missing(columns)); mine != theirs {
		return mine < theirs
	}
	return len(h.position) > len(other.position)
}

func (h *header) missing(columns []Column) []Column {
	return slices.DeleteFunc(slices.Clone(columns), func(column Column) bool {
		_, present := h.position[column.Name]
		return present || !column.Required
	})
}

func names(columns []Column) string {
	list := make([]string, len(columns))
	for i, column := range columns {
		list[i] = column.Name
	}
	return strings.Join(list, ", ")
}

// fold keeps the letters and digits of a heading, up to any remark in brackets.
func fold(heading string) string {
	heading, _, _ = strings.Cut(heading, "(")
	return letters(heading)
}

func letters(heading string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}
