package highlight

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Patch lays out a unified diff. A line that it does not understand is shown as a remark.
// whole may be nil, or return "". Where it gives a file as it is before or after the patch, the colours are those of that file.
func (p Painter) Patch(text string, whole func(path string) string) (files []Code) {
	for lines := Lines(text); len(lines) > 0; {
		if len(lines) > 1 && strings.HasPrefix(lines[0], "--- ") && strings.HasPrefix(lines[1], "+++ ") {
			file := Code{OldPath: strings.TrimPrefix(lines[0][4:], "a/"), Path: strings.TrimPrefix(lines[1][4:], "b/")}
			if file.Path == "/dev/null" {
				file.Path = file.OldPath
			} else if file.OldPath == "/dev/null" {
				file.OldPath = file.Path
			}
			files, lines = append(files, file), lines[2:]
			continue
		}
		if len(files) == 0 {
			files = append(files, Code{})
		}
		file, rows := &files[len(files)-1], hunk(lines)
		markDifferences(rows)
		file.Rows = append(append(file.Rows, Row{Kind: Remark, Pieces: []Piece{{Text: lines[0]}}}), rows...)
		lines = lines[1+len(rows):]
	}
	for i := range files {
		p.paintChange(&files[i], whole)
		files[i].finish()
	}
	return files
}

// hunk reads the rows under a hunk's header. It goes by the header's counts, since a removed line may look like a file's header.
func hunk(lines []string) (rows []Row) {
	var before, after, beforeLeft, afterLeft int
	if _, err := fmt.Sscanf(lines[0], "@@ -%d,%d +%d,%d @@", &before, &beforeLeft, &after, &afterLeft); err != nil {
		return nil
	}
	for _, line := range lines[1:] {
		kind, known := kindBySign[line[:min(len(line), 1)]]
		if !known || beforeLeft+afterLeft <= 0 {
			break
		}
		r := Row{Kind: kind, text: line[1:]}
		if kind != Added {
			r.Old, before, beforeLeft = before, before+1, beforeLeft-1
		}
		if kind != Removed {
			r.New, after, afterLeft = after, after+1, afterLeft-1
		}
		rows = append(rows, r)
	}
	return rows
}

// paintChange colours each side on its own, as a string may open on one and not on the other.
func (p Painter) paintChange(c *Code, whole func(path string) string) {
	var file []string
	var lineOf func(Row) int
	if whole != nil {
		if file, lineOf = Lines(whole(c.OldPath)), oldLine; !holds(file, c.Rows, lineOf) {
			if file, lineOf = Lines(whole(c.Path)), newLine; !holds(file, c.Rows, lineOf) {
				file = nil
			}
		}
	}
	for _, side := range []func(Row) int{oldLine, newLine} {
		if file != nil {
			p.paintInFile(c, side, file, lineOf)
			continue
		}
		for rows := c.Rows; len(rows) > 0; {
			end := slices.IndexFunc(rows, func(r Row) bool { return r.Kind == Remark })
			if end < 0 {
				end = len(rows)
			}
			p.paintHunk(c.Path, rows[:end], side)
			rows = rows[min(end+1, len(rows)):]
		}
	}
}

func oldLine(r Row) int { return r.Old }
func newLine(r Row) int { return r.New }

// holds reports whether a file is one side of the rows.
func holds(file []string, rows []Row, lineOf func(Row) int) bool {
	last := 0
	for _, r := range rows {
		if n := lineOf(r); n != 0 {
			if n <= last || n > len(file) || file[n-1] != r.text {
				return false
			}
			last = n
		}
	}
	return last > 0
}

// paintInFile paints one side, with the lines between its hunks taken from a file whose line numbers lineOf gives.
func (p Painter) paintInFile(c *Code, side func(Row) int, file []string, lineOf func(Row) int) {
	var lines []string
	rowAt, read := map[int]*Row{}, 0
	for i, r := range c.Rows {
		if n := lineOf(r); n != 0 {
			lines, read = append(lines, file[read:n-1]...), n
		}
		if side(r) != 0 {
			rowAt[len(lines)], lines = &c.Rows[i], append(lines, r.text)
		}
	}
	painted := p.paint(c.Path, append(lines, file[read:min(len(file), read+lookAhead)]...))
	for n, r := range rowAt {
		r.Pieces = painted[n]
	}
}

func (p Painter) paintHunk(path string, rows []Row, side func(Row) int) {
	var lines []string
	var shown []*Row
	for i, r := range rows {
		if side(r) != 0 {
			lines, shown = append(lines, r.text), append(shown, &rows[i])
		}
	}
	if len(shown) > 0 {
		for i, pieces := range p.paintFrom(path, side(*shown[0]), lines) {
			shown[i].Pieces = pieces
		}
	}
}

// markDifferences pairs a run of removed rows with an equally long run of added ones.
func markDifferences(rows []Row) {
	run := func(kind string) []Row {
		n := 0
		for n < len(rows) && rows[n].Kind == kind {
			n++
		}
		taken := rows[:n]
		rows = rows[n:]
		return taken
	}
	for len(rows) > 0 {
		run(Unchanged)
		if before, after := run(Removed), run(Added); len(before) == len(after) {
			for i := range before {
				markDifference(&before[i], &after[i])
			}
		}
	}
}

func markDifference(a, b *Row) {
	x, y := wordsOf(a.text), wordsOf(b.text)
	head, tail := 0, 0
	for ; len(x) > 0 && len(y) > 0 && x[0] == y[0]; x, y = x[1:], y[1:] {
		head += len(x[0])
	}
	for ; len(x) > 0 && len(y) > 0 && x[len(x)-1] == y[len(y)-1]; x, y = x[:len(x)-1], y[:len(y)-1] {
		tail += len(x[len(x)-1])
	}
	if strings.TrimSpace(a.text[:head]+a.text[len(a.text)-tail:]) != "" {
		a.from, a.to, b.from, b.to = head, len(a.text)-tail, head, len(b.text)-tail
	}
}

// wordsOf splits text into runs of letters and digits, and single other characters.
func wordsOf(text string) (words []string) {
	for text != "" {
		n := len(text) - len(strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }))
		if n == 0 {
			_, n = utf8.DecodeRuneInString(text)
		}
		words, text = append(words, text[:n]), text[n:]
	}
	return words
}

// MarksOf says which lines of a file the patch removes or alters, and after which it only inserts.
func MarksOf(files []Code, path string) map[int]string {
	marks := map[int]string{}
	for _, file := range files {
		if file.OldPath != path {
			continue
		}
		for i, r := range file.Rows {
			if r.Kind == Removed {
				marks[r.Old] = Marked
			} else if r.Kind == Added && file.Rows[i-1].Kind == Unchanged {
				marks[file.Rows[i-1].Old] = BeforeInsertion
			}
		}
	}
	return marks
}
