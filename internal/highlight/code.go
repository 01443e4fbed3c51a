package highlight

import (
	"slices"
	"strings"
)

// A Code is one file's part of a patch, or an excerpt of it.
type Code struct {
	Path string
	// OldPath differs from Path only if the patch moved the file.
	OldPath string
	Rows    []Row
	// Unseen says that some row holds a character of that class.
	Unseen bool
}

// The kinds of row, which are also their classes.
const (
	Unchanged = "same"
	Removed   = "removed"
	Added     = "added"
	Remark    = "remark"
)

// The marks on a row of an excerpt, which are classes too.
const (
	Marked          = "marked"
	BeforeInsertion = "before-insertion"
)

var kindBySign = map[string]string{" ": Unchanged, "-": Removed, "+": Added}

// A Row is one line.
type Row struct {
	Kind string
	// Old and New are line numbers, or 0 on the side that lacks the line.
	Old, New int
	Mark     string
	Pieces   []Piece

	text string
	// from and to bound the bytes in which the row differs from its counterpart.
	from, to int
}

// Lines splits a passage, with no empty line for its final line break.
func Lines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n")
}

// Excerpt lays out text that starts at line first of a file, and gives each row the mark of its line.
// If first is not 1, whether the text starts inside a comment or a string is a guess.
func (p Painter) Excerpt(path string, first int, text string, marks map[int]string) Code {
	c := Code{Path: path}
	for i, pieces := range p.paintFrom(path, first, Lines(text)) {
		c.Rows = append(c.Rows, Row{Kind: Unchanged, New: first + i, Mark: marks[first+i], Pieces: pieces})
	}
	c.finish()
	return c
}

// Range lays out lines first to last of a whole file, coloured as they are in it.
func (p Painter) Range(path, file string, first, last int, marks map[int]string) Code {
	c, lines := Code{Path: path}, Lines(file)
	// A lexer needs to see a comment or a string end, so it reads on past the last line.
	painted := p.paint(path, lines[:min(len(lines), max(last, 0)+lookAhead)])
	for n := max(first, 1); n <= min(last, len(lines)); n++ {
		c.Rows = append(c.Rows, Row{Kind: Unchanged, New: n, Mark: marks[n], Pieces: painted[n-1]})
	}
	c.finish()
	return c
}

const lookAhead = 200

// finish cuts each row's pieces where it differs, and makes unseen characters visible.
func (c *Code) finish() {
	for i := range c.Rows {
		r := &c.Rows[i]
		var pieces []Piece
		at := 0
		for _, p := range r.Pieces {
			from, to := min(max(r.from-at, 0), len(p.Text)), min(max(r.to-at, 0), len(p.Text))
			pieces = appendRevealed(pieces, p.Class, p.Text[:from])
			pieces = appendRevealed(pieces, p.Class+" differs", p.Text[from:to])
			pieces = appendRevealed(pieces, p.Class, p.Text[to:])
			at += len(p.Text)
		}
		r.Pieces = pieces
		c.Unseen = c.Unseen || slices.ContainsFunc(pieces, func(p Piece) bool { return p.Class == unseen })
	}
}
