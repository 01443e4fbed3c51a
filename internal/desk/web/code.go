package web

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/assaybench/assay/internal/desk"
)

// A code is one file's part of a patch, or an excerpt of it.
type code struct {
	Path string
	// OldPath differs from Path only if the patch moved the file.
	OldPath string
	Rows    []row
	// Unseen says that some row holds a character of that class.
	Unseen bool
}

// The kinds of row, which are also their classes.
const (
	unchanged = "same"
	removed   = "removed"
	added     = "added"
	remark    = "remark"
)

// The marks on a row of an excerpt, which are classes too.
const (
	marked          = "marked"
	beforeInsertion = "before-insertion"
)

var kindBySign = map[string]string{" ": unchanged, "-": removed, "+": added}

type row struct {
	Kind string
	// Old and New are line numbers, or 0 on the side that lacks the line.
	Old, New int
	Mark     string
	Pieces   []piece

	text string
	// from and to bound the bytes in which the row differs from its counterpart.
	from, to int
}

func (p painter) excerpt(path string, excerpt desk.Excerpt, markOf func(line int) string) code {
	c, lines := code{Path: path}, desk.Lines(excerpt.Text)
	for i, pieces := range p.paint(path, lines) {
		c.Rows = append(c.Rows, row{Kind: unchanged, New: excerpt.First + i, Mark: markOf(excerpt.First + i), Pieces: pieces})
	}
	c.finish()
	return c
}

// patch lays out a unified diff. A line that it does not understand is shown as a remark.
func (p painter) patch(text string) (files []code) {
	for lines := desk.Lines(text); len(lines) > 0; {
		if len(lines) > 1 && strings.HasPrefix(lines[0], "--- ") && strings.HasPrefix(lines[1], "+++ ") {
			file := code{OldPath: strings.TrimPrefix(lines[0][4:], "a/"), Path: strings.TrimPrefix(lines[1][4:], "b/")}
			if file.Path == "/dev/null" {
				file.Path = file.OldPath
			} else if file.OldPath == "/dev/null" {
				file.OldPath = file.Path
			}
			files, lines = append(files, file), lines[2:]
			continue
		}
		if len(files) == 0 {
			files = append(files, code{})
		}
		file, rows := &files[len(files)-1], hunk(lines)
		p.paintHunk(file.Path, rows)
		markDifferences(rows)
		file.Rows = append(append(file.Rows, row{Kind: remark, Pieces: []piece{{Text: lines[0]}}}), rows...)
		lines = lines[1+len(rows):]
	}
	for i := range files {
		files[i].finish()
	}
	return files
}

// hunk reads the rows under a hunk's header. It goes by the header's counts, since a removed line may look like a file's header.
func hunk(lines []string) (rows []row) {
	var before, after, beforeLeft, afterLeft int
	if _, err := fmt.Sscanf(lines[0], "@@ -%d,%d +%d,%d @@", &before, &beforeLeft, &after, &afterLeft); err != nil {
		return nil
	}
	for _, line := range lines[1:] {
		kind, known := kindBySign[line[:min(len(line), 1)]]
		if !known || beforeLeft+afterLeft <= 0 {
			break
		}
		r := row{Kind: kind, text: line[1:]}
		if kind != added {
			r.Old, before, beforeLeft = before, before+1, beforeLeft-1
		}
		if kind != removed {
			r.New, after, afterLeft = after, after+1, afterLeft-1
		}
		rows = append(rows, r)
	}
	return rows
}

// paintHunk colours each side on its own, as a string may open on one and not on the other.
func (p painter) paintHunk(path string, rows []row) {
	for _, otherSide := range []string{added, removed} {
		var lines []string
		var side []*row
		for i := range rows {
			if rows[i].Kind != otherSide {
				lines, side = append(lines, rows[i].text), append(side, &rows[i])
			}
		}
		for i, pieces := range p.paint(path, lines) {
			side[i].Pieces = pieces
		}
	}
}

// markDifferences pairs a run of removed rows with an equally long run of added ones.
func markDifferences(rows []row) {
	run := func(kind string) []row {
		n := 0
		for n < len(rows) && rows[n].Kind == kind {
			n++
		}
		taken := rows[:n]
		rows = rows[n:]
		return taken
	}
	for len(rows) > 0 {
		run(unchanged)
		if before, after := run(removed), run(added); len(before) == len(after) {
			for i := range before {
				markDifference(&before[i], &after[i])
			}
		}
	}
}

func markDifference(a, b *row) {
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

// finish cuts each row's pieces where it differs, and makes unseen characters visible.
func (c *code) finish() {
	for i := range c.Rows {
		r := &c.Rows[i]
		var pieces []piece
		at := 0
		for _, p := range r.Pieces {
			from, to := min(max(r.from-at, 0), len(p.Text)), min(max(r.to-at, 0), len(p.Text))
			pieces = appendRevealed(pieces, p.Class, p.Text[:from])
			pieces = appendRevealed(pieces, p.Class+" differs", p.Text[from:to])
			pieces = appendRevealed(pieces, p.Class, p.Text[to:])
			at += len(p.Text)
		}
		r.Pieces = pieces
		c.Unseen = c.Unseen || slices.ContainsFunc(pieces, func(p piece) bool { return p.Class == unseen })
	}
}

// marksOf says which lines of a file the patch removes or alters, and after which it only inserts.
func marksOf(files []code, path string) map[int]string {
	marks := map[int]string{}
	for _, file := range files {
		if file.OldPath != path {
			continue
		}
		for i, r := range file.Rows {
			if r.Kind == removed {
				marks[r.Old] = marked
			} else if r.Kind == added && file.Rows[i-1].Kind == unchanged {
				marks[file.Rows[i-1].Old] = beforeInsertion
			}
		}
	}
	return marks
}
