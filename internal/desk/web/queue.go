package web

import (
	"bytes"
	"context"
	"embed"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/assaybench/assay/internal/desk"
	"github.com/assaybench/assay/internal/highlight"
	"github.com/assaybench/assay/internal/plain"
	"github.com/assaybench/assay/manifest"
)

// A Queue is what a reviewer works through: [Fixes], [Pushes] or [Findings].
type Queue struct {
	// noun names one entry, and subject the population or result.
	noun, subject string
	reviewer      manifest.Person
	// afterwards is the command to run once the queue is done.
	afterwards string
	// list reads the store afresh, since others may be reviewing too.
	list func(context.Context) (listing, error)
}

type listing struct {
	entries  []entry
	progress *progress
}

// An entry's ID fixes what it shows, so that a form posted to it can sign for nothing else.
type entry struct {
	ID, Group, Title, Detail string
	// State is empty while the entry awaits the reviewer.
	State string
	// show fills the page. form is nil unless the reviewer's answers were just refused.
	show func(ctx context.Context, p *page, form url.Values) error
	sign func(ctx context.Context, form url.Values) (done string, err error)
}

func (l listing) index(id string) int {
	return slices.IndexFunc(l.entries, func(e entry) bool { return e.ID == id })
}

// after returns the path of the first waiting entry after the one at i, going round.
func (l listing) after(i int) string {
	for step := 1; step <= len(l.entries); step++ {
		if at := (i + step) % len(l.entries); at != i && l.entries[at].State == "" {
			return l.entries[at].ID
		}
	}
	return "done"
}

type page struct {
	Noun, Subject, Reviewer, Afterwards string
	Flash, Fault                        string
	Closed                              bool

	Progress *progress
	// Entries are those near the current one, and Position counts from 1.
	Entries                 []entry
	Position, Total, Done   int
	Current, Previous, Next string

	Fix     *fixView
	Finding *findingView
	Push    *pushView
}

func newPainter() highlight.Painter { return highlight.NewPainter(3 * time.Second) }

//go:embed page
var files embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"reveal": highlight.Reveal, "plain": plain.Text, "weaknesses": desk.Weaknesses, "abridged": desk.Abridged, "has": slices.Contains[[]string],
	}).ParseFS(files, "page/*.tmpl"))
})

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	for name, kind := range map[string]string{"desk.css": "text/css", "desk.js": "text/javascript", "icon.svg": "image/svg+xml"} {
		mux.HandleFunc("GET /"+name, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", kind+"; charset=utf-8")
			http.ServeFileFS(w, r, files, "page/"+name)
		})
	}
	mux.HandleFunc("GET /{$}", s.listed(func(w http.ResponseWriter, r *http.Request, l listing) {
		http.Redirect(w, r, s.base+l.after(-1), http.StatusSeeOther)
	}))
	mux.HandleFunc("GET /done", s.listed(func(w http.ResponseWriter, _ *http.Request, l listing) {
		render(w, http.StatusOK, s.page(l, -1))
	}))
	mux.HandleFunc("POST /close", func(w http.ResponseWriter, _ *http.Request) {
		render(w, http.StatusOK, page{Closed: true})
		s.stop()
	})
	mux.HandleFunc("GET /{id}", s.listed(s.visit))
	mux.HandleFunc("POST /{id}", s.listed(s.visit))
	return mux
}

func (s *Server) listed(handle func(http.ResponseWriter, *http.Request, listing)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		l, err := s.queue.list(r.Context())
		if err != nil {
			http.Error(w, plain.Text(err.Error()), http.StatusInternalServerError)
			return
		}
		handle(w, r, l)
	}
}

func (s *Server) visit(w http.ResponseWriter, r *http.Request, l listing) {
	at := l.index(r.PathValue("id"))
	p, status := s.page(l, at), http.StatusOK
	if at < 0 {
		p.Fault = "That " + p.Noun + " has changed or gone since it was shown, and nothing was signed for it. Pick it from the list and read it again."
		render(w, http.StatusConflict, p)
		return
	}
	if r.Method == http.MethodPost {
		done, err := sign(r, l.entries[at])
		if err == nil {
			s.flash = done
			s.signed++
			http.Redirect(w, r, s.base+l.after(at), http.StatusSeeOther)
			return
		}
		p.Fault, status = "Not signed: "+err.Error(), http.StatusUnprocessableEntity
	}
	if err := l.entries[at].show(r.Context(), &p, r.PostForm); err != nil {
		p.Fault, status = "This "+p.Noun+" cannot be shown: "+err.Error(), http.StatusInternalServerError
	}
	render(w, status, p)
}

func sign(r *http.Request, e entry) (string, error) {
	if err := r.ParseForm(); err != nil {
		return "", err
	}
	for _, values := range r.PostForm {
		for i, value := range values {
			values[i] = strings.ToValidUTF8(strings.TrimSpace(strings.ReplaceAll(value, "\r\n", "\n")), string(utf8.RuneError))
		}
	}
	// Leaving the page must not cut a signature short.
	return e.sign(context.WithoutCancel(r.Context()), r.PostForm)
}

// page lays out the frame around the entry at a place in the listing, or around none at -1.
func (s *Server) page(l listing, at int) page {
	const reach = 100
	p := page{
		Noun: s.queue.noun, Subject: s.queue.subject, Reviewer: s.queue.reviewer.Principal, Afterwards: s.queue.afterwards,
		Progress: l.progress, Position: at + 1, Total: len(l.entries),
		Entries: l.entries[max(0, at-reach):min(len(l.entries), at+reach)],
	}
	p.Flash, s.flash = s.flash, ""
	for _, e := range l.entries {
		p.Done += min(len(e.State), 1)
	}
	if at >= 0 {
		p.Current = l.entries[at].ID
	}
	if at > 0 {
		p.Previous = l.entries[at-1].ID
	}
	if at+1 < len(l.entries) {
		p.Next = l.entries[at+1].ID
	}
	return p
}

func render(w http.ResponseWriter, status int, p page) {
	var html bytes.Buffer
	if err := templates().ExecuteTemplate(&html, "frame", p); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w) // the browser has gone, and there is nobody to tell
}
