package report

import (
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/highlight"
	"github.com/assaybench/assay/internal/plain"
)

// A passage is some lines of one file.
type passage struct {
	Path  string
	Lines []line
}

type line struct {
	Number int
	// Class has some of site, stated and flagged, and gap if lines were left out before it.
	Class  string
	Pieces []highlight.Piece
	// Flags name the arms and rules that flagged it.
	Flags []string
}

// A mark is some lines that a case should show.
type mark struct {
	path        string
	first, last int
	class, flag string
}

// These keep a report of thousands of cases quick to open.
const (
	aroundMark    = 2
	mostSiteLines = 60
	mostFixLines  = 160
	mostPushLines = 20
	longestLine   = 300
	// Colour takes several elements a line, so past this many cases code is plain.
	mostColoured = 1000
)

// marks come in the order of their claim on the room: findings, stated lines, sites.
func (d *dossier) marks() (marks []mark) {
	for _, s := range d.Showings {
		for _, g := range s.flagged {
			f := g.Finding
			marks = append(marks, mark{f.Path, max(f.Line, 1), max(f.Line, 1), "flagged", s.Name + " " + clip(f.Rule)})
			for _, at := range f.Also {
				if d.IsFix() {
					marks = append(marks, mark{at.Path, at.Line, at.Line, "flagged", s.Name + ", related place"})
				}
			}
		}
	}
	if d.IsFix() {
		for _, s := range d.fix.Stated {
			marks = append(marks, mark{path: s.Path, first: s.StartLine, last: s.EndLine, class: "stated"})
		}
	}
	for _, s := range d.sites {
		first := s.StartLine
		for _, gap := range s.Except {
			marks, first = append(marks, mark{path: s.Path, first: first, last: gap.Start - 1, class: "site"}), gap.End+1
		}
		marks = append(marks, mark{path: s.Path, first: first, last: s.EndLine, class: "site"})
	}
	return slices.DeleteFunc(marks, func(m mark) bool { return m.last < m.first })
}

// quote gives a dossier the lines around its marks.
func (d *dossier) quote(painter highlight.Painter, read func(path string) (string, error)) {
	marks, room := d.marks(), mostPushLines
	if d.IsFix() {
		room = mostFixLines
	}
	var paths, missing []string
	shown, left := map[string][]int{}, 0
	for _, m := range marks {
		var lines []int
		for n := max(m.first-aroundMark, 1); n <= min(m.last, m.first+mostSiteLines)+aroundMark; n++ {
			if !slices.Contains(shown[m.path], n) {
				lines = append(lines, n)
			}
		}
		if len(lines) > room {
			left++
			continue
		}
		if !slices.Contains(paths, m.path) {
			paths = append(paths, m.path)
		}
		if shown[m.path], room = append(shown[m.path], lines...), room-len(lines); m.last > m.first+mostSiteLines+aroundMark {
			left++
		}
	}
	for _, path := range paths {
		if file, err := read(path); err != nil {
			missing = append(missing, unreadText(path, err))
		} else {
			d.Code = append(d.Code, passageOf(painter, path, highlight.Lines(file), shown[path], marks))
		}
	}
	if left > 0 {
		missing = append(missing, "For room, "+plain.Count(left, "marked place")+" may be cut short or left out.")
	}
	d.NoCode = strings.Join(missing, " ")
}

func passageOf(painter highlight.Painter, path string, file []string, numbers []int, marks []mark) passage {
	p := passage{Path: clip(path)}
	numbers = slices.DeleteFunc(slices.Sorted(slices.Values(numbers)), func(n int) bool { return n > len(file) })
	for len(numbers) > 0 {
		run := 1
		for run < len(numbers) && numbers[run] == numbers[0]+run {
			run++
		}
		text := joinEach(file[numbers[0]-1:numbers[run-1]], "\n", func(s string) string { return shorten(s, longestLine) })
		for i, row := range painter.Excerpt(path, numbers[0], text+"\n", nil).Rows {
			l := markedLine(path, row.New, marks)
			if l.Pieces = joinPieces(row.Pieces); i == 0 && len(p.Lines) > 0 {
				l.Class += " gap"
			}
			p.Lines = append(p.Lines, l)
		}
		numbers = numbers[run:]
	}
	return p
}

func markedLine(path string, n int, marks []mark) line {
	l, classes := line{Number: n}, []string{}
	for _, m := range marks {
		if m.path != path || n < m.first || n > m.last {
			continue
		}
		if !slices.Contains(classes, m.class) {
			classes = append(classes, m.class)
		}
		if m.flag != "" && !slices.Contains(l.Flags, m.flag) && len(l.Flags) < mostPerCase {
			l.Flags = append(l.Flags, m.flag)
		}
	}
	l.Class = strings.Join(classes, " ")
	return l
}

// joinPieces makes one of neighbours that look alike.
func joinPieces(pieces []highlight.Piece) (joined []highlight.Piece) {
	for _, p := range pieces {
		if last := len(joined) - 1; last >= 0 && joined[last].Class == p.Class {
			joined[last].Text += p.Text
		} else {
			joined = append(joined, p)
		}
	}
	return joined
}
