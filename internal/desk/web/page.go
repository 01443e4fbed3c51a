package web

import (
	"bytes"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"github.com/assaybench/assay/internal/desk"
	"github.com/assaybench/assay/internal/desk/unsigned"
	"github.com/assaybench/assay/internal/highlight"
	"github.com/assaybench/assay/internal/plain"
)

//go:embed page/*.tmpl page/script/*.js page/style
var files embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"reveal": highlight.Reveal, "plain": plain.Text, "count": plain.Count, "has": slices.Contains[[]string],
		"weaknesses": desk.Weaknesses, "abridged": desk.Abridged, "view": viewOf,
	}).ParseFS(files, "page/*.tmpl"))
})

// viewOf makes the query of a view of the repository from names and values, in turn.
func viewOf(pairs ...any) string {
	query := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		query.Set(fmt.Sprint(pair[0]), fmt.Sprint(pair[1]))
	}
	return query.Encode()
}

func render(w http.ResponseWriter, status int, name string, data any) {
	var html bytes.Buffer
	if err := templates().ExecuteTemplate(&html, name, data); err != nil {
		fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w) // the browser has gone, and there is nobody to tell
}

type page struct {
	Noun, Subject, Reviewer, Afterwards string
	// Trouble is shown in place of an entry.
	Flash, Notice, Trouble string
	// Outbox names the browser's store of answers on their way here, and OutboxKey seals them.
	Outbox    unsigned.Slot
	OutboxKey string

	Progress *progress
	Queue    queueView
	// Left is set on the page that ends the queue.
	Left *leftView

	Form    *formFrame
	Fix     *fixView
	Finding *findingView
	Push    *pushView
}

// A formFrame is what every kind of form has around its fields.
type formFrame struct {
	Slot          unsigned.Slot
	Basis, Signed string
	Faults        faults
	// Overtaken says that the unsigned answers were begun on another basis.
	Unsigned, Overtaken bool
}

type queueView struct {
	// Position counts from 1.
	Position, Total, Done, Unsigned int
	Current, Previous, Next         string
	// Entries are those near the current one.
	Entries        []entry
	Earlier, Later overflow
}

// An overflow counts the entries past one end of those shown, and names the nearest.
type overflow struct {
	Count int
	ID    string
}

type leftView struct {
	Waiting, Unsigned, Disputed []entry
	Pending                     int
}

// page lays out the frame around the entry at a place in the listing, or around none at -1.
func (s *Server) page(l listing, at int) page {
	q := s.queue
	p := page{
		Noun: q.noun, Subject: q.subject, Reviewer: q.reviewer.Principal, Afterwards: q.afterwards, Notice: l.notice,
		Outbox: q.box.Slot("outbox"), OutboxKey: base64.StdEncoding.EncodeToString(q.box.Key()),
		Progress: l.progress, Queue: l.around(at),
	}
	p.Flash, s.flash = s.flash, ""
	if at < 0 {
		p.Left = &leftView{l.where(isWaiting), l.where(isUnsigned), l.where(isDisputed), l.count(isPending)}
	}
	return p
}

func (l listing) around(at int) queueView {
	const reach = 100
	total := len(l.entries)
	from, to := max(0, at-reach), min(total, max(at, 0)+reach)
	idAt := func(i int) string {
		if i < 0 || i >= total {
			return ""
		}
		return l.entries[i].ID
	}
	return queueView{
		Position: at + 1, Total: total, Done: total - l.count(isWaiting), Unsigned: l.count(isUnsigned),
		Current: idAt(at), Previous: idAt(at - 1), Next: idAt(at + 1),
		Entries: l.entries[from:to], Earlier: overflow{from, idAt(from - 1)}, Later: overflow{total - to, idAt(to)},
	}
}
