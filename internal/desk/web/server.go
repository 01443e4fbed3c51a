// Package web serves the review desk to the reviewer's own browser.
//
// The server holds the reviewer's key, so it answers one browser only. It
// listens on loopback, trades a one-time token for a cookie, and checks Host
// and Origin. Cookies ignore ports, so the cookie is also confined to a secret
// path, which no other local server can ask for.
package web

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	cookieName   = "assay-desk"
	maxFormBytes = 1 << 20
	policy       = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; " +
		"base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)

// A Server is a desk that is listening.
type Server struct {
	listener net.Listener
	// base is the secret path that every page is under, with both slashes.
	base, token, session string
	tokenUsed            atomic.Bool
	stop                 context.CancelFunc

	queue Queue

	// mu lets one request at a time at the store, and at the fields below.
	mu sync.Mutex
	// flash and refusals wait for the page that a posted form is sent on to.
	flash    string
	refusals map[string]faults
	signed   int
	// places are those found so far, by the id of their entry.
	places map[string]place
}

// Listen opens a port of loopback for the queue. Port 0 is the one that it had last, or else any that is
// free: a browser hands over the answers that a stopped desk missed only to a desk at the same address.
func Listen(queue Queue, port uint16) (*Server, error) {
	slot := queue.box.Slot("port")
	last, err := queue.box.Get(slot)
	if err != nil {
		return nil, err
	}
	ports := []string{strconv.Itoa(int(port))}
	if port == 0 && last != "" {
		ports = []string{last, "0"}
	}
	var listener net.Listener
	for _, port := range ports {
		if listener, err = net.Listen("tcp", net.JoinHostPort("127.0.0.1", port)); err == nil {
			break
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%w; choose another --port", err)
	}
	if err := queue.box.Put(slot, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return &Server{
		listener: listener, queue: queue, refusals: map[string]faults{}, places: map[string]place{},
		base: "/" + rand.Text() + "/", token: rand.Text(), session: rand.Text(),
	}, nil
}

// URL admits the first browser that opens it, and no other.
func (s *Server) URL() string {
	return fmt.Sprintf("http://%s%s?token=%s", s.listener.Addr(), s.base, s.token)
}

// A Tally counts the statements signed at a sitting, and the entries that it left with unsigned answers or still to do.
type Tally struct{ Signed, Unsigned, Waiting int }

// Serve answers until ctx ends or the reviewer closes the desk.
func (s *Server) Serve(ctx context.Context) (Tally, error) {
	ctx, s.stop = context.WithCancel(ctx)
	defer s.stop()
	server := &http.Server{Handler: s.guard(s.routes()), ReadHeaderTimeout: time.Minute}
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(s.listener) }()
	var err error
	select {
	case err = <-ended:
	case <-ctx.Done():
		// A browser keeps idle connections that Shutdown would wait on.
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		if errors.Is(server.Shutdown(grace), context.DeadlineExceeded) {
			err = server.Close()
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	l, listErr := s.queue.read(context.WithoutCancel(ctx))
	return Tally{s.signed, l.count(isUnsigned), l.count(isWaiting)}, errors.Join(err, listErr)
}

func (s *Server) guard(next http.Handler) http.Handler {
	next = http.StripPrefix(strings.TrimSuffix(s.base, "/"), next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store",
			"Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin",
			"Referrer-Policy": "same-origin", // under no-referrer, a form's Origin is null
		} {
			w.Header().Set(name, value)
		}
		origin := r.Header.Get("Origin")
		switch {
		case !isLoopback(r.Host):
			http.Error(w, "The desk answers only as 127.0.0.1 or localhost.", http.StatusForbidden)
		case origin != "http://"+r.Host && (origin != "" || r.Method != http.MethodGet):
			http.Error(w, "The desk takes requests only from its own pages.", http.StatusForbidden)
		case len(r.URL.Path) < len(s.base) || !same(r.URL.Path[:len(s.base)], s.base):
			http.Error(w, "Open the link that assay review printed.", http.StatusForbidden)
		case s.admitted(r):
			r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
			next.ServeHTTP(w, r)
		case r.Method == http.MethodGet && same(r.URL.Query().Get("token"), s.token) && s.tokenUsed.CompareAndSwap(false, true):
			http.SetCookie(w, &http.Cookie{Name: cookieName, Value: s.session, Path: s.base, HttpOnly: true, SameSite: http.SameSiteLaxMode})
			http.Redirect(w, r, s.base, http.StatusSeeOther)
		default:
			http.Error(w, "The desk's link works once, in one browser. Stop assay review and run it again for a new one.", http.StatusForbidden)
		}
	})
}

// isLoopback lets any port pass, since a forwarded one need not have the desk's number.
func isLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return name == "127.0.0.1" || name == "localhost" || name == "::1"
}

func (s *Server) admitted(r *http.Request) bool {
	for _, cookie := range r.CookiesNamed(cookieName) {
		if same(cookie.Value, s.session) {
			return true
		}
	}
	return false
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
