package population

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// cutsOf returns the lines without which the units' files lack them, and still parse. Only whole lines
// are cut, and nothing is put in their place, so every fresh diff adds lines to files that were there.
func cutsOf(units []*unit) []manifest.Cut {
	var cuts []manifest.Cut
	for f, units := range groupBy(units, func(u *unit) *file { return u.file }) {
		cuts = append(cuts, manifest.Cut{Path: f.path, Lines: newCutter(f).cut(units)})
	}
	slices.SortFunc(cuts, func(a, b manifest.Cut) int { return strings.Compare(a.Path, b.Path) })
	return cuts
}

// A piece is a statement, which can be taken out of its file, or else the whole file.
type piece struct {
	Statement
	parent *piece
	// index is its place among its parent's children.
	index    int
	children []*piece
}

// A cutter finds the lines to cut from one file.
type cutter struct {
	*file
	root *piece
	// comments are in order.
	comments []Span
}

func newCutter(f *file) cutter {
	c := cutter{file: f, root: &piece{Statement: Statement{Span: Span{End: len(f.text)}}}}
	for _, comment := range f.outline.Comments {
		c.comments = append(c.comments, f.within(comment))
	}
	slices.SortFunc(c.comments, outerFirst)
	parent, statements := c.root, slices.Clone(f.outline.Statements)
	slices.SortFunc(statements, func(a, b Statement) int { return outerFirst(a.Span, b.Span) })
	for _, s := range statements {
		s.Span, s.Block = f.within(s.Span), f.within(s.Block)
		for parent != c.root && parent.Span.End < s.Span.End {
			parent = parent.parent
		}
		p := &piece{Statement: s, parent: parent, index: len(parent.children)}
		parent.children, parent = append(parent.children, p), p
	}
	return c
}

func (c cutter) cut(units []*unit) []scoring.Lines {
	var pending []*piece
	for _, u := range units {
		pending = append(pending, c.around(u.span))
	}
	// What is left of the code tells whether a block has been emptied.
	left, taken := []byte(c.code), map[*piece]bool{}
	var runs []scoring.Lines
	for ; len(pending) > 0; pending = pending[1:] {
		p := pending[0]
		if taken[p] {
			continue
		}
		taken[p] = true
		span, alone := c.wholeLines(p)
		if !alone {
			pending = append(pending, p.parent)
			continue
		}
		runs = append(runs, c.linesOf(c.withMargins(span)))
		clear(left[span.Start:span.End])
		if block := p.Block; block.Start < block.End && !slices.ContainsFunc(left[block.Start:block.End], func(b byte) bool { return b > ' ' && b != ';' }) {
			pending = append(pending, p.parent)
		}
	}
	slices.SortFunc(runs, func(a, b scoring.Lines) int { return cmp.Compare(a.Start, b.Start) })
	var joined []scoring.Lines
	for _, run := range runs {
		joined = appendLines(joined, run)
	}
	return joined
}

// around returns the smallest piece that holds a span.
func (c cutter) around(span Span) *piece {
	p := c.root
	for {
		i := sort.Search(len(p.children), func(i int) bool { return p.children[i].Span.End >= span.End })
		if i == len(p.children) || p.children[i].Span.Start > span.Start {
			return p
		}
		p = p.children[i]
	}
}

// wholeLines widens a piece to its lines, with the statements and comments that share them.
// It reports false if other code shares them too.
func (c cutter) wholeLines(p *piece) (Span, bool) {
	if p == c.root {
		return p.Span, true
	}
	siblings, first, last := p.parent.children, p.index, p.index
	adjoin := func(a, b *piece) bool {
		return a.Span.End <= b.Span.Start && c.lineEnd(a.Span.End-1) > b.Span.Start && isPadding(c.code[a.Span.End:b.Span.Start], ";")
	}
	for first > 0 && adjoin(siblings[first-1], siblings[first]) {
		first--
	}
	for last+1 < len(siblings) && adjoin(siblings[last], siblings[last+1]) {
		last++
	}
	from, to := siblings[first].Span.Start, siblings[last].Span.End
	span := Span{Start: c.lineStart(from), End: c.lineEnd(to - 1)}
	// Where commas start lines, the one that follows belongs to this piece.
	leavesComma := strings.HasPrefix(strings.TrimLeft(c.code[span.End:], " \t\f\n"+blanked), ",")
	return span, from < to && isPadding(c.code[span.Start:from], ";") && isPadding(c.code[to:span.End], ";") && !leavesComma
}

// lineStart returns where the line that holds an offset starts. A comment does not end its line until it ends.
func (c cutter) lineStart(offset int) int {
	for {
		offset = strings.LastIndexByte(c.text[:offset], '\n') + 1
		comment, inside := c.commentAt(offset - 1)
		if !inside {
			return offset
		}
		offset = comment.Start
	}
}

// lineEnd is like lineStart, and returns where the next line starts.
func (c cutter) lineEnd(offset int) int {
	for {
		line := c.lineOf(offset)
		if line > len(c.lineEnds) {
			return len(c.text)
		}
		comment, inside := c.commentAt(c.lineEnds[line-1])
		if !inside {
			return c.lineEnds[line-1] + 1
		}
		offset = comment.End
	}
}

func (c cutter) commentAt(offset int) (Span, bool) {
	i := sort.Search(len(c.comments), func(i int) bool { return c.comments[i].End > offset })
	if i == len(c.comments) || c.comments[i].Start > offset {
		return Span{}, false
	}
	return c.comments[i], true
}

// withMargins adds to whole lines what is written with new code: the comment above it, and the blank lines below.
func (c cutter) withMargins(span Span) Span {
	for start := span.Start; start > 0; {
		above := c.lineStart(start - 1)
		text := strings.TrimSpace(c.text[above:start])
		if !isPadding(c.code[above:start], "") || !strings.HasPrefix(text, c.dialect.Comment) && !strings.HasPrefix(text, "/*") {
			// A comment that reaches the top is about the file, and so is left whole.
			span.Start = start
			break
		}
		start = above
	}
	for span.End < len(c.text) {
		next := c.lineEnd(span.End)
		if !isPadding(c.text[span.End:next], "") {
			break
		}
		span.End = next
	}
	return span
}
