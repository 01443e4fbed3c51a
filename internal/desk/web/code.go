package web

import (
	"context"
	"slices"
	"time"

	"github.com/assaybench/assay/internal/desk/browse"
	"github.com/assaybench/assay/internal/highlight"
	"github.com/assaybench/assay/manifest"
)

// A place is the tree that an entry's view of the repository shows.
type place struct {
	repository manifest.RepositoryID
	tree       manifest.Tree
}

func newPainter() highlight.Painter { return highlight.NewPainter(10 * time.Second) }

// A colourer colours parts of files as they are in the whole, where the repository is at hand.
// It never clones, and never fails: without the file, it guesses where strings and comments begin.
type colourer struct {
	painter highlight.Painter
	whole   func(path string) string
	close   func() error
}

func newColourer(ctx context.Context, library browse.Library, at place) colourer {
	snapshot, err := library.Local().Open(ctx, at.repository, at.tree)
	if err != nil {
		return colourer{newPainter(), func(string) string { return "" }, func() error { return nil }}
	}
	whole := func(path string) string {
		text, _ := snapshot.Text(ctx, path)
		return text
	}
	return colourer{newPainter(), whole, snapshot.Close}
}

// A spot is where the view of the repository opens.
type spot struct {
	Path string
	Line int
}

// A changedFile is one file of a patch. Spot is at its first change, and is nil if the tree in view lacks the file.
type changedFile struct {
	highlight.Code
	Spot *spot
}

// A side says whether the tree in view is the one before a patch, or after it.
type side bool

const before, after side = false, true

func (c colourer) patch(text string, inView side) (files []changedFile) {
	for _, code := range c.painter.Patch(text, c.whole) {
		files = append(files, changedFile{code, firstChange(code, inView)})
	}
	return files
}

func firstChange(code highlight.Code, inView side) (nearest *spot) {
	changed := false
	for _, row := range code.Rows {
		at := spot{code.OldPath, row.Old}
		if inView == after {
			at = spot{code.Path, row.New}
		}
		changed = changed || row.Kind == highlight.Removed || row.Kind == highlight.Added
		if at.Line == 0 {
			continue
		}
		if nearest = &at; changed {
			break
		}
	}
	return nearest
}

// excerpt shows the text that it is given, even if the file disagrees.
func (c colourer) excerpt(path string, first int, text string, marks map[int]string) highlight.Code {
	file, lines := c.whole(path), highlight.Lines(text)
	last := first + len(lines) - 1
	if all := highlight.Lines(file); first >= 1 && last <= len(all) && slices.Equal(all[first-1:last], lines) {
		return c.painter.Range(path, file, first, last, marks)
	}
	return c.painter.Excerpt(path, first, text, marks)
}
