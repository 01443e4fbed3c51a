package report

import "strconv"

// A page is a report before it takes a format. Its strings are plain text,
// which each renderer escapes in its own way.
type page struct {
	Title, Subtitle string
	Lead            []block
	Sections        []section
}

type section struct {
	ID, Title string
	Blocks    []block
}

// A block is one of the types below. Kind tells them apart in the HTML template.
type block interface{ Kind() string }

type (
	heading   string
	paragraph string
	command   string
	bullets   []string
	facts     []fact
	fact      struct {
		Name  string
		Value cell
	}
	notice struct {
		Label, Text string
		Tone        tone
	}
	// A fold starts closed on a screen.
	fold struct {
		Title  string
		Blocks []block
	}
	// A card holds all that is said of one scope.
	card struct {
		ID, Title string
		Status    cell
		Blocks    []block
	}
	table struct {
		// Title names the table for those who cannot see it.
		Title   string
		Columns []column
		Rows    []row
		// Grid marks a table with a column for each detector, which a terminal keeps side by side.
		Grid bool
	}
	// An answer is a conclusion, and the figures behind it.
	answer struct{ Headline, Detail string }
	// shorthand explains the short form of cells, so HTML leaves it out.
	shorthand string
	// legend explains the plots, so only HTML has it.
	legend struct{}
)

func (heading) Kind() string   { return "heading" }
func (paragraph) Kind() string { return "paragraph" }
func (command) Kind() string   { return "command" }
func (bullets) Kind() string   { return "bullets" }
func (facts) Kind() string     { return "facts" }
func (notice) Kind() string    { return "notice" }
func (fold) Kind() string      { return "fold" }
func (card) Kind() string      { return "card" }
func (table) Kind() string     { return "table" }
func (legend) Kind() string    { return "legend" }
func (answer) Kind() string    { return "answer" }
func (shorthand) Kind() string { return "shorthand" }
func (chart) Kind() string     { return "chart" }
func (casebook) Kind() string  { return "casebook" }

type column struct {
	Title, Note string
	Holds       content
}

type content string

const (
	prose   content = ""
	numbers content = "number"
	// passages are too long to stand beside other columns in a terminal.
	passages content = "passage"
	// graphics are left out of every format but HTML.
	graphics content = "graphic"
)

// A row has a cell for each column, unless it opens a group: it then has one.
type row struct {
	Cells []cell
	Group bool
}

type cell struct {
	Text string
	// Notes go under the text, a line each.
	Notes []string
	Style style
	Tone  tone
	// Link is the ID of a card, or of a choice of cases.
	Link string
	// Links go under the text in HTML. Short stands for both in the other formats.
	Links []link
	Short string
	// Heat shades a cell of a grid, from 1 to 4.
	Heat int
	Plot *plot
	Axis *axis
	Bar  *bar
}

// A link with no target is plain text.
type link struct{ Text, To string }

type (
	style string
	tone  string
)

const (
	code    style = "code"
	badge   style = "badge"
	quiet   style = "quiet"
	listing style = "listing"
	figure  style = "figure"

	neutral tone = ""
	good    tone = "good"
	caution tone = "caution"
	bad     tone = "bad"
)

func text(s string, notes ...string) cell { return cell{Text: s, Notes: notes} }
func number(n int) cell                   { return cell{Text: strconv.Itoa(n)} }

func (t *table) add(cells ...cell) { t.Rows = append(t.Rows, row{Cells: cells}) }
func (t *table) group(title cell)  { t.Rows = append(t.Rows, row{Cells: []cell{title}, Group: true}) }

// Groups splits the rows before each one that opens a group.
func (t table) Groups() [][]row {
	var groups [][]row
	for i, r := range t.Rows {
		if i == 0 || r.Group {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], r)
	}
	return groups
}

func (t table) withoutGraphics() table {
	return t.without(func(i int) bool { return t.Columns[i].Holds == graphics })
}

// Wide reports whether a phone needs two lines for a row's figures.
func (t table) Wide() bool { return len(t.Columns) > 6 }

func (t table) without(drop func(column int) bool) table {
	out := table{Title: t.Title, Grid: t.Grid}
	for i, c := range t.Columns {
		if !drop(i) {
			out.Columns = append(out.Columns, c)
		}
	}
	for _, r := range t.Rows {
		kept := row{Group: r.Group}
		for i, c := range r.Cells {
			if r.Group || !drop(i) {
				kept.Cells = append(kept.Cells, c)
			}
		}
		out.Rows = append(out.Rows, kept)
	}
	return out
}

func (c card) heading() heading {
	if c.Status.Text == "" {
		return heading(c.Title)
	}
	return heading(c.Title + ": " + c.Status.inline("; "))
}

func (f *facts) add(name, value string) { *f = append(*f, fact{name, text(value)}) }

func (f *facts) digest(name string, d Digest) {
	if !d.IsZero() {
		*f = append(*f, fact{name, cell{Text: d.String(), Style: code}})
	}
}
