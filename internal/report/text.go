package report

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/assaybench/assay/internal/plain"
)

const (
	textWidth = 100
	gutter    = "  "
	// mostColumns is as many as stay readable side by side.
	mostColumns = 5
)

type textWriter struct{ *bytes.Buffer }

func writeText(out *bytes.Buffer, p page) {
	w := textWriter{out}
	w.wrapped("", "", p.Title)
	w.wrapped("", "", p.Subtitle)
	w.blocks(p.Lead)
	for _, s := range p.Sections {
		w.gap()
		w.line(strings.ToUpper(s.Title))
		w.line(strings.Repeat("=", width(s.Title)))
		w.blocks(s.Blocks)
	}
}

func (w textWriter) line(s string) { w.WriteString(strings.TrimRight(s, " ") + "\n") }

func (w textWriter) gap() {
	if w.Len() > 0 && !bytes.HasSuffix(w.Bytes(), []byte("\n\n")) {
		w.line("")
	}
}

func (w textWriter) wrapped(first, rest, s string) {
	for _, line := range wrap(s, textWidth-max(width(first), width(rest))) {
		w.line(first + line)
		first = rest
	}
}

func (w textWriter) blocks(blocks []block) {
	previous := ""
	for _, b := range blocks {
		runsOn := previous == "heading" || previous == "shorthand" || previous == b.Kind() && (previous == "notice" || previous == "answer")
		if !runsOn || b.Kind() == "heading" {
			w.gap()
		}
		previous = b.Kind()
		w.block(b)
	}
}

func (w textWriter) block(b block) {
	switch b := b.(type) {
	case heading:
		w.wrapped("", gutter, string(b))
	case paragraph:
		w.wrapped("", "", string(b))
	case shorthand:
		w.wrapped("", "", string(b))
	case answer:
		w.wrapped("", gutter, b.Headline+" "+b.Detail)
	case casebook:
		w.blocks(b.listed())
	case command:
		w.line(gutter + plain.Text(string(b)))
	case notice:
		w.wrapped("", gutter, strings.ToUpper(b.Label)+": "+b.Text)
	case bullets:
		for _, item := range b {
			w.wrapped("  - ", "    ", item)
		}
	case facts:
		t := table{Columns: make([]column, 2)}
		for _, f := range b {
			t.add(text(f.Name), f.Value)
		}
		w.table(t)
	case table:
		w.table(b.withoutGraphics())
	case fold:
		w.blocks(append([]block{heading(b.Title)}, b.Blocks...))
	case card:
		w.blocks(append([]block{b.heading()}, b.Blocks...))
	}
}

func (c cell) inline(separator string) string {
	return strings.Join(append([]string{c.Text}, c.Notes...), separator)
}

func (w textWriter) table(t table) {
	if t.Grid {
		for first := 1; first < len(t.Columns); first += mostColumns {
			if first > 1 {
				w.gap()
			}
			w.grid(t.without(func(i int) bool { return i > 0 && (i < first || i >= first+mostColumns) }))
		}
		return
	}
	indent := gutter
	if slices.ContainsFunc(t.Rows, func(r row) bool { return r.Group }) {
		indent += gutter
	}
	if t.Columns[len(t.Columns)-1].Holds == passages {
		w.entries(indent, t)
		return
	}
	if len(t.Columns) > mostColumns {
		w.records(indent, t)
		return
	}
	rows := t.Rows
	if slices.ContainsFunc(t.Columns, func(c column) bool { return c.Title != "" }) {
		var header row
		for _, c := range t.Columns {
			header.Cells = append(header.Cells, text(c.Title))
		}
		rows = append([]row{header}, rows...)
	}
	widths := fit(rows, len(t.Columns), textWidth-len(indent))
	for _, r := range rows {
		if r.Group {
			w.wrapped(gutter, indent+gutter, r.Cells[0].inline("; "))
			continue
		}
		w.row(indent, r, t.Columns, widths)
	}
}

// grid uses the whole width, and puts a cell's notes on its line where there is room.
func (w textWriter) grid(t table) {
	header := row{}
	for _, c := range t.Columns {
		header.Cells = append(header.Cells, text(c.Title, c.Note))
	}
	rows := append([]row{header}, t.Rows...)
	for _, r := range t.Rows {
		for i, c := range r.Cells {
			if c.Short != "" {
				r.Cells[i] = text(c.Short)
			} else if len(t.Columns) <= 3 && !r.Group {
				r.Cells[i] = text(c.inline(" "))
			}
		}
	}
	widths := fit(rows, len(t.Columns), textWidth)
	for _, r := range rows {
		if r.Group {
			w.wrapped("", gutter, r.Cells[0].Text)
			for _, note := range r.Cells[0].Notes {
				w.wrapped(gutter, gutter+gutter, note)
			}
		} else {
			w.row("", r, t.Columns, widths)
		}
	}
}

// entries puts the last cell of each row under the others.
func (w textWriter) entries(indent string, t table) {
	for _, r := range t.Rows {
		if r.Group {
			w.wrapped(gutter, indent, r.Cells[0].inline("; "))
			continue
		}
		head, last := r.Cells[:len(r.Cells)-1], r.Cells[len(r.Cells)-1]
		w.wrapped(indent, indent+gutter, joinEach(head, ": ", func(c cell) string { return c.inline(", ") }))
		for _, line := range append([]string{last.Text}, last.Notes...) {
			if line != absent {
				w.wrapped(indent+gutter, indent+gutter+gutter, line)
			}
		}
	}
}

// records lays a wide table out downwards: each row's first cell, then the others by name.
func (w textWriter) records(indent string, t table) {
	var titles int
	for _, c := range t.Columns[1:] {
		titles = max(titles, min(width(c.Title), textWidth/4))
	}
	for _, r := range t.Rows {
		if r.Group {
			w.wrapped(gutter, indent, r.Cells[0].inline("; "))
			continue
		}
		w.wrapped(indent, indent+gutter, r.Cells[0].inline("; "))
		for i, c := range r.Cells[1:] {
			w.row(indent+gutter, row{Cells: []cell{text(t.Columns[i+1].Title), text(c.inline(gutter))}},
				make([]column, 2), []int{titles, textWidth - len(indent) - titles - 2*len(gutter)})
		}
	}
}

func (w textWriter) row(indent string, r row, columns []column, widths []int) {
	lines, height := make([][]string, len(r.Cells)), 1
	for i, c := range r.Cells {
		for _, part := range append([]string{c.Text}, c.Notes...) {
			lines[i] = append(lines[i], wrap(part, widths[i])...)
		}
		height = max(height, len(lines[i]))
	}
	for y := range height {
		parts := make([]string, len(lines))
		for i := range lines {
			if y < len(lines[i]) {
				parts[i] = lines[i][y]
			}
			padding := strings.Repeat(" ", widths[i]-width(parts[i]))
			if columns[i].Holds == numbers {
				parts[i] = padding + parts[i]
			} else {
				parts[i] += padding
			}
		}
		w.line(indent + strings.Join(parts, gutter))
	}
}

// fit gives each column the width it wants, then narrows the one with most to
// spare. A column keeps room for its longest word while any other can give way.
func fit(rows []row, columns, room int) []int {
	widths, longestWord := slices.Repeat([]int{1}, columns), make([]int, columns)
	for _, r := range rows {
		if r.Group {
			continue
		}
		for i, c := range r.Cells {
			for _, part := range append([]string{c.Text}, c.Notes...) {
				part = plain.Text(part)
				widths[i] = min(max(widths[i], width(part)), room)
				for word := range strings.FieldsSeq(part) {
					longestWord[i] = max(longestWord[i], width(word))
				}
			}
		}
	}
	excess := len(gutter)*(columns-1) - room
	for _, n := range widths {
		excess += n
	}
	for ; excess > 0; excess-- {
		narrow, spare := slices.Index(widths, slices.Max(widths)), 0
		for i, n := range widths {
			if s := n - max(longestWord[i], min(n, 14)); s > spare {
				narrow, spare = i, s
			}
		}
		widths[narrow]--
	}
	return widths
}

func width(s string) int { return utf8.RuneCountInString(s) }

// wrap makes s safe for a terminal and breaks it into lines of at most room characters.
func wrap(s string, room int) []string {
	var lines []string
	rest := []rune(plain.Text(s))
	for len(rest) > room {
		end := room
		for end > 0 && rest[end] != ' ' {
			end--
		}
		if before := string(rest[:end]); strings.HasSuffix(before, "%,") && strings.Contains(before, " [") {
			end = width(before[:strings.LastIndex(before, " [")]) // An interval stays whole.
		}
		next := end + 1
		if end == 0 {
			end, next = room, room
		}
		lines, rest = append(lines, string(rest[:end])), rest[next:]
	}
	if len(rest) > 0 {
		lines = append(lines, string(rest))
	}
	return lines
}
