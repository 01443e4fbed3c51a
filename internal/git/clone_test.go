package git_test

import (
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/cgi" //nolint:gosec // It serves only this test.
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/internal/testing/testenv"
)

// A network is a private repository on an https server, a proxy that leads only there, and a user's home.
type network struct {
	origin    *gittest.Repo
	url, home string
	// words fill in the user's configuration.
	words   *strings.Replacer
	tunnels atomic.Int32
	// leaked is set if the server sees a header that was not meant for it.
	leaked atomic.Bool
}

const (
	withAuthority = "[http]\nsslCAInfo = ~/authority.pem\n"
	withProxy     = "[http]\nproxy = http://user:right@PROXY\n"
	withHelper    = "[credential]\nhelper = store\n"
)

func newNetwork(t *testing.T) *network {
	n := &network{origin: gittest.NewAt(t, filepath.Join(t.TempDir(), "certificate.git")), home: t.TempDir()}
	n.origin.Commit("First", gittest.Files{"a": "one", ".gitattributes": "* filter=x\n"})
	n.origin.Git("config", "uploadpack.allowAnySHA1InWant", "true")
	backend := &cgi.Handler{
		Path: testenv.Tool(t, "git"), Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(n.origin.Dir), "GIT_HTTP_EXPORT_ALL=1"},
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Token") != "" {
			n.leaked.Store(true)
		}
		if _, password, _ := r.BasicAuth(); password != "secret" {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	host := server.Listener.Addr().String()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { n.tunnel(w, r, host) }))
	t.Cleanup(proxy.Close)
	n.url = server.URL + "/certificate.git"
	n.words = strings.NewReplacer("PROXY", proxy.Listener.Addr().String(), "SERVER", server.URL, "HOME", n.home)

	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "GIT_") || strings.HasPrefix(name, "XDG_") || strings.HasSuffix(strings.ToLower(name), "_proxy") {
			t.Setenv(name, "")
			_ = os.Unsetenv(name)
		}
	}
	t.Setenv("HOME", n.home)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	write(t, filepath.Join(n.home, "authority.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	write(t, filepath.Join(n.home, ".git-credentials"), "https://user:secret@"+host+"\n")
	return n
}

func (n *network) tunnel(w http.ResponseWriter, r *http.Request, host string) {
	r.Header.Set("Authorization", r.Header.Get("Proxy-Authorization"))
	if _, password, _ := r.BasicAuth(); password != "right" || r.Host != host {
		w.Header().Set("Proxy-Authenticate", `Basic realm="proxy"`)
		w.WriteHeader(http.StatusProxyAuthRequired)
		return
	}
	server := must(new(net.Dialer).DialContext(r.Context(), "tcp", host))
	defer server.Close()
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(err)
	}
	defer client.Close()
	n.tunnels.Add(1)
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(client, server) }()
	_, _ = io.Copy(server, client)
}

func (n *network) configure(t *testing.T, file, text string) {
	t.Helper()
	write(t, filepath.Join(n.home, file), n.words.Replace(text))
}

func (n *network) clone(t *testing.T) (repo *git.Repo, dir string) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), "copy")
	if err := git.Clone(t.Context(), n.url, dir); err != nil {
		t.Fatal(err)
	}
	repo = must(git.Open(t.Context(), dir))
	t.Cleanup(func() { _ = repo.Close() })
	return repo, dir
}

func TestCloneAndFetchUseTheUsersProxyAuthorityAndHelper(t *testing.T) {
	testenv.Slow(t)
	const all = withAuthority + withProxy + withHelper
	for name, user := range map[string]struct{ files, env map[string]string }{
		"global file": {files: map[string]string{".gitconfig": all + "[http]\nsslVerify\n"}},
		"XDG file":    {files: map[string]string{".config/git/config": all}},
		"system file": {map[string]string{"system": all}, map[string]string{"GIT_CONFIG_SYSTEM": "HOME/system", "GIT_CONFIG_NOSYSTEM": "0"}},
		"included for the address": {files: map[string]string{
			".gitconfig": "[includeIf \"hasconfig:remote.*.url:SERVER/**\"]\npath = work\n", "work": all,
		}},
		"sections for the address": {files: map[string]string{
			".gitconfig": strings.NewReplacer("]", ` "SERVER"]`).Replace(all) + "[http \"https://other.invalid\"]\nsslCAInfo = /none\n",
		}},
		"variables": {env: map[string]string{
			"https_proxy": "http://user:right@PROXY", "GIT_SSL_CAINFO": "HOME/authority.pem", "THE_TOKEN": "secret", "GIT_CONFIG_COUNT": "1",
			"GIT_CONFIG_KEY_0": "credential.helper", "GIT_CONFIG_VALUE_0": "!f() { echo username=user; echo password=$THE_TOKEN; }; f",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNetwork(t)
			for file, text := range user.files {
				n.configure(t, file, text)
			}
			for name, value := range user.env {
				t.Setenv(name, n.words.Replace(value))
			}
			repo, _ := n.clone(t)
			cloning := n.tunnels.Load()
			second := n.origin.Commit("Second", gittest.Files{"a": "two"})
			if err := repo.Fetch(t.Context(), n.url, ""); err != nil {
				t.Fatal(err)
			}
			if head := must(repo.Resolve(t.Context(), "HEAD")); head != second {
				t.Errorf("HEAD is %s, want %s", head, second)
			}
			if cloning == 0 || n.tunnels.Load() == cloning {
				t.Errorf("the proxy carried %d connections after the clone, and %d after the fetch", cloning, n.tunnels.Load())
			}
		})
	}
}

func TestNoOtherSettingReachesACloneOrAFetch(t *testing.T) {
	n := newNetwork(t)
	marker := filepath.Join(n.home, "ran")
	program := "#!/bin/sh\ntouch '" + marker + "'\n"
	const others = `[core]
hooksPath = HOME/hooks
fsmonitor = HOME/hooks/reference-transaction
[init]
templateDir = HOME
[filter "x"]
smudge = HOME/hooks/reference-transaction
[url "ext::HOME/hooks/reference-transaction "]
insteadOf = https://
[protocol]
allow = always
[http]
extraHeader = Token: for-another-host
`
	n.configure(t, "hooks/reference-transaction", program)
	n.configure(t, ".gitconfig", withAuthority+withHelper+others)
	for name, value := range map[string]string{"GIT_DIR": n.home, "GIT_TEMPLATE_DIR": n.home, "GIT_TRACE": marker} {
		t.Setenv(name, value)
	}
	repo, dir := n.clone(t)
	if saved := string(must(os.ReadFile(filepath.Join(dir, "config")))); strings.Contains(saved, "secret") || strings.Contains(saved, "helper") {
		t.Errorf("the clone keeps the user's settings:\n%s", saved)
	}
	write(t, filepath.Join(dir, "hooks", "reference-transaction"), program)
	write(t, filepath.Join(dir, "config"), n.words.Replace(others+withProxy+"[credential]\nhelper = HOME/hooks/reference-transaction\n"))

	n.origin.Branch("gone", must(repo.Resolve(t.Context(), "HEAD")))
	loose := n.origin.Commit("On no branch", gittest.Files{"a": "two"})
	n.origin.Git("update-ref", "-d", "refs/heads/gone")
	if err := repo.Fetch(t.Context(), n.url, loose); err != nil {
		t.Fatal(err)
	}
	if got := must(repo.Resolve(t.Context(), "refs/fetched/"+string(loose))); got != loose {
		t.Errorf("fetched %s, want %s", got, loose)
	}
	if _, err := os.Stat(marker); err == nil || n.leaked.Load() || n.tunnels.Load() > 0 {
		t.Errorf("a program ran: %t; the header was sent: %t; the clone's proxy was used: %t", err == nil, n.leaked.Load(), n.tunnels.Load() > 0)
	}
}

func TestAFailedCloneSaysWhatWouldWork(t *testing.T) {
	testenv.Slow(t)
	closed := httptest.NewServer(nil)
	closed.Close()
	for name, test := range map[string]struct{ config, suffix, says string }{
		"unknown authority":    {withHelper, "", "http.sslCAInfo"},
		"no authority's file":  {"[http]\nsslCAInfo = HOME/none\n", "", "http.sslCAInfo"},
		"no helper":            {withAuthority, "", "credential.helper"},
		"wrong password":       {withAuthority + "[credential]\nhelper = \"!f() { echo username=user; echo password=hunter2; }; f\"\n", "", "credential.helper"},
		"proxy refuses":        {"[http]\nproxy = http://user:hunter2@PROXY\n", "", "the proxy failed or refused"},
		"proxy is down":        {"[http]\nproxy = " + closed.URL + "\n", "", "could not be reached"},
		"no such repository":   {withAuthority + withHelper, "x", "no such repository"},
		"broken configuration": {"[not a valid file", "", "git config --list"},
	} {
		t.Run(name, func(t *testing.T) {
			n, cache := newNetwork(t), t.TempDir()
			n.configure(t, ".gitconfig", test.config+"\n[core]\naskPass = HOME/ask\n")
			n.configure(t, "ask", "#!/bin/sh\necho secret\n")
			t.Setenv("GIT_ASKPASS", filepath.Join(n.home, "ask"))
			t.Setenv("SSH_ASKPASS", filepath.Join(n.home, "ask"))
			err := git.Clone(t.Context(), n.url+test.suffix, filepath.Join(cache, "copy"))
			if failed, ok := errors.AsType[*git.TransferError](err); !ok || !strings.Contains(failed.Advice, test.says) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("got %v, want advice on %q and no password", err, test.says)
			}
			if left := must(os.ReadDir(cache)); len(left) > 0 {
				t.Errorf("%v is left", left)
			}
		})
	}
}

func TestCloneUsesOnlyHTTPSAndLeavesNothingWhenItFails(t *testing.T) {
	n := newNetwork(t)
	n.configure(t, ".gitconfig", "[protocol]\nallow = always\n")
	for _, url := range []string{n.origin.Dir, "file://" + n.origin.Dir, "--version"} {
		cache := t.TempDir()
		err := git.Clone(t.Context(), url, filepath.Join(cache, "copy"))
		if left := must(os.ReadDir(cache)); err == nil || len(left) > 0 {
			t.Errorf("%s: error %v, leaving %v", url, err, left)
		}
	}
}
