package web

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/assaybench/assay/internal/desk/browse"
	"github.com/assaybench/assay/internal/highlight"
)

// A repositoryView is one of a directory, a file and some searches. The page fetches it, so
// that no path or search of a held-out repository enters the browser's history.
type repositoryView struct {
	// Crumbs lead from the top, which goes by the repository's name, to the directory or the file.
	Top       string
	Crumbs    []pathView
	Directory []pathView
	File      *fileView
	Searches  []searchView
	Trouble   string
}

type pathView struct{ Name, Path string }

// View returns the query that opens the path.
func (p pathView) View() string {
	if p.Path == "" || strings.HasSuffix(p.Path, "/") {
		return viewOf("dir", p.Path)
	}
	return viewOf("file", p.Path)
}

type fileView struct {
	Path   string
	Lines  []lineView
	Unseen bool
	// Target is the line asked for. Earlier and Later are the nearest that are left out, or 0.
	Target, Earlier, Later, Total int
}

type lineView struct {
	highlight.Row
	Function browse.Function
}

type searchView struct {
	browse.Query
	browse.Found
	// Next is the Skip of the next page, or 0.
	Next int
}

// repository holds the lock only to find its entry, so that a long search or a clone holds up nothing else.
func (s *Server) repository(w http.ResponseWriter, r *http.Request) {
	var view repositoryView
	at, err := s.placeOf(r.Context(), r.PathValue("id"))
	if err == nil {
		view, err = s.readRepository(r.Context(), at, r.URL.Query())
	}
	if view.Top = path.Base(string(at.repository)); err != nil {
		view.Trouble = "This cannot be shown: " + err.Error() + "."
	}
	render(w, http.StatusOK, "repository view", view)
}

func (s *Server) placeOf(ctx context.Context, id string) (place, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at, known := s.places[id]; known {
		return at, nil
	}
	l, err := s.queue.list(ctx)
	if err != nil {
		return place{}, err
	}
	i := l.index(id)
	if i < 0 {
		return place{}, errors.New("the " + s.queue.noun + " has changed or gone; pick one from the queue")
	}
	at, err := l.entries[i].code(ctx)
	if err == nil {
		s.places[id] = at
	}
	return at, err
}

func (s *Server) readRepository(ctx context.Context, at place, query url.Values) (repositoryView, error) {
	snapshot, err := s.queue.library.Open(ctx, at.repository, at.tree)
	if err != nil {
		return repositoryView{}, err
	}
	defer snapshot.Close()
	number := func(name string) int {
		n, _ := strconv.Atoi(query.Get(name))
		return max(n, 0)
	}
	switch text := strings.TrimSpace(query.Get("search")); {
	case text != "":
		return searchFor(ctx, snapshot, browse.Query{Text: text, Word: query.Get("word") == "true", Skip: number("skip")})
	case query.Has("mentions"):
		return mentionsOf(ctx, snapshot, query.Get("mentions"), number("line"))
	case query.Has("file"):
		return fileAt(ctx, snapshot, query.Get("file"), number("line"))
	}
	return directoryAt(ctx, snapshot, query.Get("dir"))
}

func crumbsTo(path string) []pathView {
	crumbs, walked := []pathView{{"", ""}}, ""
	for name := range strings.SplitAfterSeq(path, "/") {
		if walked += name; name != "" {
			crumbs = append(crumbs, pathView{name, walked})
		}
	}
	return crumbs
}

func directoryAt(ctx context.Context, snapshot *browse.Snapshot, dir string) (repositoryView, error) {
	view := repositoryView{Crumbs: crumbsTo(dir)}
	paths, err := snapshot.List(ctx, dir)
	for _, path := range paths {
		view.Directory = append(view.Directory, pathView{strings.TrimPrefix(path, dir), path})
	}
	return view, err
}

func fileAt(ctx context.Context, snapshot *browse.Snapshot, path string, line int) (repositoryView, error) {
	const reach = 1000
	view := repositoryView{Crumbs: crumbsTo(path)}
	text, outline, err := outlined(ctx, snapshot, path)
	if err != nil {
		return view, err
	}
	file := &fileView{Path: path, Total: len(highlight.Lines(text))}
	file.Target = max(1, min(line, file.Total))
	first, last := max(1, file.Target-reach), file.Target+reach
	if file.Earlier = first - 1; last < file.Total {
		file.Later = last + 1
	}
	code := newPainter().Range(path, text, first, last, nil)
	for _, row := range code.Rows {
		file.Lines = append(file.Lines, lineView{row, outline.At(row.New)})
	}
	file.Unseen, view.File = code.Unseen, file
	return view, nil
}

func outlined(ctx context.Context, snapshot *browse.Snapshot, path string) (string, browse.Outline, error) {
	text, err := snapshot.Text(ctx, path)
	if err != nil {
		return "", browse.Outline{}, err
	}
	outline, err := snapshot.Outline(ctx, path, text)
	return text, outline, err
}

// mentionsOf looks for the names of the function around a line.
func mentionsOf(ctx context.Context, snapshot *browse.Snapshot, path string, line int) (repositoryView, error) {
	_, outline, err := outlined(ctx, snapshot, path)
	if err != nil {
		return repositoryView{Crumbs: crumbsTo(path)}, err
	}
	var queries []browse.Query
	for _, word := range outline.At(line).Words(path) {
		queries = append(queries, browse.Query{Text: word, Word: true})
	}
	return searchFor(ctx, snapshot, queries...)
}

func searchFor(ctx context.Context, snapshot *browse.Snapshot, queries ...browse.Query) (view repositoryView, _ error) {
	for _, query := range queries {
		found, err := snapshot.Search(ctx, query)
		if err != nil {
			return view, err
		}
		search := searchView{Query: query, Found: found}
		if next := query.Skip + browse.PageSize; next < found.TotalLines {
			search.Next = next
		}
		view.Searches = append(view.Searches, search)
	}
	return view, nil
}
