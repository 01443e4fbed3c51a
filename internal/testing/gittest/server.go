package gittest

import (
	"io"
	"log"
	"net/http"
	"net/http/cgi" //nolint:gosec // It serves only tests.
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/assaybench/assay/internal/testing/testenv"
)

// A Server is git http-backend on loopback, standing in for every https host.
type Server struct {
	// Requests counts those that it was sent, and Sent the bytes of its answers.
	Requests, Sent atomic.Int64
	// Tap, if set, is shown each piece of an answer before it is sent. False breaks the connection.
	Tap atomic.Pointer[func(r *http.Request, piece []byte) bool]
}

// serverConfig lets a repository that lacks large files serve the rest.
const serverConfig = `[uploadpack]
allowFilter = true
allowAnySHA1InWant = true
packObjectsHook = "f() { \"$@\" --missing=allow-any; }; f"
`

// Serve answers for https://host/owner/name from the git directory that locate gives for "host/owner/name", or "" if
// there is none. For the rest of the test, git's configuration is the one line that leads there.
func Serve(t testing.TB, locate func(repository string) string) *Server {
	t.Helper()
	dir, program, s := t.TempDir(), testenv.Tool(t, "git"), &Server{}
	write := func(name, text string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	config := write("server", serverConfig)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.Requests.Add(1)
		repository := strings.TrimSuffix(strings.TrimSuffix(r.URL.Path, "/info/refs"), "/git-upload-pack")
		gitDir := locate(strings.TrimPrefix(repository, "/"))
		if gitDir == "" {
			http.NotFound(w, r)
			return
		}
		backend := cgi.Handler{
			Path: program, Args: []string{"http-backend"}, Root: repository, Stderr: io.Discard, Logger: log.New(io.Discard, "", 0),
			Env: []string{"GIT_PROJECT_ROOT=" + gitDir, "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_GLOBAL=" + config, "GIT_NO_LAZY_FETCH=1"},
		}
		answer := &tapped{ResponseWriter: w, server: s, request: r}
		if backend.ServeHTTP(answer, r); answer.broken {
			panic(http.ErrAbortHandler)
		}
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.Start()
	t.Cleanup(server.Close)
	t.Setenv("GIT_CONFIG_GLOBAL", write("client", "[url \""+server.URL+"/\"]\ninsteadOf = https://\n[http]\nproxy = \"\"\n"))
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_CONFIG_COUNT", "0")
	return s
}

type tapped struct {
	http.ResponseWriter
	server  *Server
	request *http.Request
	broken  bool
}

func (w *tapped) Write(piece []byte) (int, error) {
	if tap := w.server.Tap.Load(); tap != nil && !(*tap)(w.request, piece) {
		w.broken = true
		_, _ = w.ResponseWriter.Write(piece[:len(piece)/2])
		_ = http.NewResponseController(w.ResponseWriter).Flush()
		return 0, io.ErrClosedPipe
	}
	w.server.Sent.Add(int64(len(piece)))
	return w.ResponseWriter.Write(piece)
}
