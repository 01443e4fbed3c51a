package testenv

import (
	"crypto/ed25519"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/mod/sumdb/note"

	cosignature "github.com/transparency-dev/formats/note"
)

// A Witness is torchwood's litewitness on the loopback interface. It keeps its memory and its address when it is stopped.
type Witness struct {
	// Key and URL are what a policy says of it.
	Key, URL string

	t      testing.TB
	dir    string
	args   []string
	server *exec.Cmd
}

// NewWitness starts a witness that knows no log, and stops it when the test ends.
func NewWitness(t testing.TB, name string) *Witness {
	t.Helper()
	Tool(t, "litewitness")
	Tool(t, "witnessctl")
	w := &Witness{t: t, dir: shortTempDir(t)}
	ports, err := freePorts(1)
	w.check(err)
	address := "127.0.0.1:" + ports[0]
	public, private, err := ed25519.GenerateKey(nil)
	w.check(err)
	plainKey, err := note.NewEd25519VerifierKey(name, public)
	w.check(err)
	w.Key, err = cosignature.VKeyToCosignatureV1(plainKey)
	w.check(err)
	sshKey, err := ssh.NewPublicKey(public)
	w.check(err)
	w.URL, w.args = "http://"+address, []string{"-name", name, "-listen", address, "-key", ssh.FingerprintSHA256(sshKey), "-ssh-agent", w.serveAgent(private)}
	t.Cleanup(w.Stop)
	w.Start()
	return w
}

func (w *Witness) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// serveAgent returns the socket of an SSH agent that holds the key, which is how litewitness takes one.
func (w *Witness) serveAgent(key ed25519.PrivateKey) string {
	keyring, socket := agent.NewKeyring(), filepath.Join(w.dir, "agent")
	w.check(keyring.Add(agent.AddedKey{PrivateKey: key}))
	listener, err := net.Listen("unix", socket)
	w.check(err)
	w.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			go func() {
				defer connection.Close()
				_ = agent.ServeAgent(keyring, connection) // It ends when the witness does.
			}()
		}
	}()
	return socket
}

// Start returns once the witness is listening.
func (w *Witness) Start() {
	w.t.Helper()
	log, err := os.Create(filepath.Join(w.dir, "log"))
	w.check(err)
	defer log.Close()
	w.server = exec.Command("litewitness", w.args...)
	w.server.Dir, w.server.Env, w.server.Stdout, w.server.Stderr = w.dir, []string{}, log, log
	dieWithParent(w.server)
	w.check(w.server.Start())
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if connection, err := net.Dial("tcp", w.URL[len("http://"):]); err == nil {
			w.check(connection.Close())
			return
		}
	}
	said, _ := os.ReadFile(log.Name())
	w.t.Fatalf("litewitness did not start:\n%s", said)
}

// Stop kills the witness, if it is running.
func (w *Witness) Stop() {
	if w.server != nil && w.server.Process != nil {
		_ = w.server.Process.Kill()
		_ = w.server.Wait()
	}
	w.server = nil
}

// AddLog does what a witness's operator does for a new log.
func (w *Witness) AddLog(origin, key string) {
	w.t.Helper()
	for _, args := range [][]string{{"add-log", "-origin", origin}, {"add-key", "-origin", origin, "-key", key}} {
		control := exec.Command("witnessctl", args...)
		control.Dir = w.dir
		if output, err := control.CombinedOutput(); err != nil {
			w.t.Fatalf("witnessctl %s: %v\n%s", args[0], err, output)
		}
	}
}
