package web_test

import (
	"bufio"
	"encoding/pem"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay/internal/sshkeys"
	"github.com/assaybench/assay/internal/testing/testenv"
)

func TestTheScriptsKeepToTheirTypes(t *testing.T) {
	testenv.Slow(t)
	for _, script := range must(filepath.Glob("page/script/*")) {
		must(os.Stat(script)) // so that the test cache knows of it
	}
	if output, err := exec.CommandContext(t.Context(), testenv.Tool(t, "tsc"), "--project", "page/script").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

// startAgent runs OpenSSH's agent until the test ends, and points SSH_AUTH_SOCK at it.
func startAgent(t *testing.T) {
	// The path of a socket must be short.
	dir := must(os.MkdirTemp("", "agent"))
	socket := filepath.Join(dir, "socket")
	agent := exec.CommandContext(t.Context(), testenv.Tool(t, "ssh-agent"), "-D", "-s", "-a", socket)
	announced := must(agent.StdoutPipe())
	check(agent.Start())
	t.Cleanup(func() {
		_ = agent.Wait() // the end of the test has killed it
		check(os.RemoveAll(dir))
	})
	must(bufio.NewReader(announced).ReadString('\n'))
	t.Setenv("SSH_AUTH_SOCK", socket)
}

func sshAdd(t *testing.T, input []byte, argument string) {
	command := exec.CommandContext(t.Context(), testenv.Tool(t, "ssh-add"), argument)
	command.Stdin = strings.NewReader(string(input))
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("ssh-add: %v: %s", err, output)
	}
}

func TestThePageSignsThroughAnSSHAgent(t *testing.T) {
	atBothWidths(t, func(t *testing.T, b tab) {
		startAgent(t)
		private := pem.EncodeToMemory(must(ssh.MarshalPrivateKey(reviewer.Private, "")))
		sshAdd(t, private, "-")
		r := newTwoFixRig(t)
		r.source()
		public := filepath.Join(r.dir, "reviewer.pub")
		check(os.WriteFile(public, ssh.MarshalAuthorizedKey(reviewer.PublicKey()), 0o600))
		r.seat.Key = must(sshkeys.LoadSigner(public, nil))
		b.Open(r.serve(r.fixes()).link)

		sshAdd(t, nil, "-D")
		b.press("1yyydownload")
		b.sign()
		b.want("#faults", "ssh-add")
		b.wantAnswers("yes|yes|yes|1")
		if reviews := r.dossiers()[0].Reviews; len(reviews) > 0 {
			t.Fatalf("an agent with no key signed %v", reviews)
		}

		sshAdd(t, private, "-")
		b.sign()
		b.want("[role=status]", "as confirmed")
		if d := r.dossiers()[0]; len(d.Labels) != 1 || d.Reviews[0].Reviewer.Principal != reviewer.Principal {
			t.Errorf("the fix has the labels %v, from %v", d.Labels, d.Reviews)
		}
	})
}

// forward passes each connection to a free port of loopback on to an address, as ssh -L does.
func forward(t *testing.T, to string) (port string) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { check(listener.Close()) })
	pipe := func(into, from net.Conn) {
		defer into.Close()
		_, _ = io.Copy(into, from) // either end may hang up
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, err := net.Dial("tcp", to)
			if err != nil {
				near.Close()
				continue
			}
			go pipe(near, far)
			go pipe(far, near)
		}
	}()
	return must(url.Parse("//" + listener.Addr().String())).Port()
}

func TestTheDeskWorksBehindAForwardedPort(t *testing.T) {
	atBothWidths(t, func(t *testing.T, b tab) {
		r := newFarRig(t)
		link := must(url.Parse(r.serve(r.fixes()).link))
		link.Host = "localhost:" + forward(t, link.Host)
		b.Open(link.String())
		b.press("yyv")
		b.want(".file .at", "def visit_call")
		b.press(kb.Enter + kb.Escape + "y")
		b.clickThrough("#queue a", "SYNTHETIC-0001")
		b.wantExactly("#entry", "app/filter.py:2 in Filter.visit_call")
		b.sign()
		b.want("[role=status]", "as confirmed")
		b.wantInert(link.String())
	})
}
