package web

import (
	"context"
	"errors"
	"net/http"
	"path"
	"strings"

	"github.com/assaybench/assay/internal/plain"
)

var assetTypes = map[string]string{".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}

// routes answers each posted form with a redirect, so that the browser's history holds only pages that it can ask for again.
func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /assets/{kind}/{name}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", assetTypes[path.Ext(r.URL.Path)]+"; charset=utf-8")
		w.Header().Set("Cache-Control", "private, max-age=86400") // they hold no case, and each sitting has its own path
		http.ServeFileFS(w, r, files, "page"+strings.TrimPrefix(r.URL.Path, "/assets"))
	})
	mux.HandleFunc("GET /alive", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	mux.HandleFunc("PUT /unsigned/{slot}", s.keepSealed)
	mux.HandleFunc("GET /{$}", s.listed(func(w http.ResponseWriter, r *http.Request, l listing) { s.goTo(w, r, l.after(-1)) }))
	mux.HandleFunc("GET /done", s.listed(func(w http.ResponseWriter, _ *http.Request, l listing) {
		render(w, http.StatusOK, "frame", s.page(l, -1))
	}))
	mux.HandleFunc("POST /close", func(w http.ResponseWriter, _ *http.Request) {
		render(w, http.StatusOK, "closed page", nil)
		s.stop()
	})
	mux.HandleFunc("GET /{id}", s.atEntry(s.show))
	mux.HandleFunc("POST /{id}", s.atEntry(s.sign))
	mux.HandleFunc("POST /{id}/revert", s.atEntry(s.revert))
	mux.HandleFunc("POST /{id}/read", s.atEntry(s.markRead))
	mux.HandleFunc("GET /{id}/repository", s.repository)
	return mux
}

func fail(w http.ResponseWriter, err error) {
	http.Error(w, plain.Text(err.Error()), http.StatusInternalServerError)
}

func (s *Server) goTo(w http.ResponseWriter, r *http.Request, path string) {
	http.Redirect(w, r, s.base+path, http.StatusSeeOther)
}

func (s *Server) listed(handle func(http.ResponseWriter, *http.Request, listing)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		l, err := s.queue.read(r.Context())
		if err != nil {
			fail(w, err)
			return
		}
		handle(w, r, l)
	}
}

func (s *Server) atEntry(handle func(w http.ResponseWriter, r *http.Request, l listing, at int) error) http.HandlerFunc {
	return s.listed(func(w http.ResponseWriter, r *http.Request, l listing) {
		switch at := l.index(r.PathValue("id")); {
		case at >= 0:
			if err := handle(w, r, l, at); err != nil {
				fail(w, err)
			}
		case r.Method == http.MethodPost:
			s.refusals[r.PathValue("id")] = faults{{Text: "Nothing was signed."}}
			s.goTo(w, r, r.PathValue("id"))
		default:
			p := s.page(l, -1)
			p.Trouble = "That " + p.Noun + " has changed or gone since it was shown. Pick one from the queue."
			if refused := s.takeRefusal(r.PathValue("id")); refused != nil {
				p.Trouble = refused.Error() + " " + p.Trouble
			}
			render(w, http.StatusConflict, "frame", p)
		}
	})
}

func (s *Server) takeRefusal(id string) faults {
	defer delete(s.refusals, id)
	return s.refusals[id]
}

func (s *Server) show(w http.ResponseWriter, r *http.Request, l listing, at int) error {
	e, p, status := l.entries[at], s.page(l, at), http.StatusOK
	form := e.answers
	if e.Unsigned() {
		form = e.draft
	}
	p.Form = &formFrame{
		Slot: s.queue.slotOf(e), Basis: e.basis(), Signed: e.signed, Faults: s.takeRefusal(e.ID),
		Unsigned: e.Unsigned(), Overtaken: e.Unsigned() && form.Get(basisField) != e.basis(),
	}
	if err := e.show(r.Context(), &p, form); err != nil {
		p.Form, p.Trouble, status = nil, "This "+p.Noun+" cannot be shown: "+err.Error(), http.StatusInternalServerError
	}
	render(w, status, "frame", p)
	return nil
}

func (s *Server) sign(w http.ResponseWriter, r *http.Request, l listing, at int) error {
	// Leaving the page must not cut a signature short.
	ctx, e := context.WithoutCancel(r.Context()), l.entries[at]
	done, err := s.signForm(ctx, r, e)
	if err != nil {
		s.refusals[e.ID] = faultsOf(err)
		s.goTo(w, r, e.ID)
		return nil
	}
	s.flash = done
	s.signed++
	if err := s.queue.box.Delete(s.queue.slotOf(e)); err != nil {
		return err
	}
	now, err := s.queue.read(ctx)
	if err != nil {
		return err
	}
	next := now.after(now.index(e.ID))
	if replacement := now.newSince(l); replacement >= 0 && now.index(e.ID) < 0 {
		next, s.flash = now.entries[replacement].ID, done+" This one takes its place, and is still to be read."
	}
	s.goTo(w, r, next)
	return nil
}

// signForm keeps the answers first, so that they outlast a refusal, or a command that is stopped while the key is asked for.
func (s *Server) signForm(ctx context.Context, r *http.Request, e entry) (string, error) {
	if err := r.ParseForm(); err != nil {
		return "", err
	}
	form := r.PostForm
	tidy(form)
	if err := s.queue.box.Put(s.queue.slotOf(e), form.Encode()); err != nil {
		return "", err
	}
	if e.signed != "" && form.Get(basisField) != e.basis() {
		return "", errOvertaken
	}
	return e.sign(ctx, form)
}

var errOvertaken = faults{{Text: "Something newer was signed after this page was opened. Compare it with your answers, and sign again to replace it."}}

func (s *Server) revert(w http.ResponseWriter, r *http.Request, l listing, at int) error {
	if err := s.queue.box.Delete(s.queue.slotOf(l.entries[at])); err != nil {
		return err
	}
	s.goTo(w, r, l.entries[at].ID)
	return nil
}

func (s *Server) markRead(w http.ResponseWriter, r *http.Request, l listing, at int) error {
	if l.entries[at].markRead == nil {
		return errors.New("only a push can be marked as read")
	}
	if err := l.entries[at].markRead(); err != nil {
		return err
	}
	s.goTo(w, r, l.after(at))
	return nil
}
