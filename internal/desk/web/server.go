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
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	cookieName   = "assay-desk"
	maxFormBytes = 1 << 20
	policy       = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; form-action 'self'; " +
		"base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)

// A Server is a desk that is listening.
type Server struct {
	listener net.Listener
	port     string
	// base is the secret path that every page is under, with both slashes.
	base, token, session string
	tokenUsed            atomic.Bool
	stop                 context.CancelFunc

	// mu lets one request at a time at the fields below.
	mu     sync.Mutex
	queue  Queue
	flash  string
	signed int
}

// Listen opens a port of loopback for the queue. Port 0 is any free one.
func Listen(queue Queue, port uint16) (*Server, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(port))))
	if err != nil {
		return nil, err
	}
	return &Server{
		listener: listener, port: strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), queue: queue,
		base: "/" + rand.Text() + "/", token: rand.Text(), session: rand.Text(),
	}, nil
}

// URL admits the first browser that opens it, and no other.
func (s *Server) URL() string {
	return fmt.Sprintf("http://%s%s?token=%s", s.listener.Addr(), s.base, s.token)
}

// Serve answers until ctx ends or the reviewer closes the desk, and returns how many statements were signed.
func (s *Server) Serve(ctx context.Context) (int, error) {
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
	return s.signed, err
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
		case r.Host != "127.0.0.1:"+s.port && r.Host != "localhost:"+s.port:
			http.Error(w, "The desk answers only as 127.0.0.1:"+s.port+".", http.StatusForbidden)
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

func (s *Server) admitted(r *http.Request) bool {
	for _, cookie := range r.CookiesNamed(cookieName) {
		if same(cookie.Value, s.session) {
			return true
		}
	}
	return false
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
