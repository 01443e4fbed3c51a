package sshkeys_test

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/assaybench/assay/internal/sshkeys"
	"github.com/assaybench/assay/internal/testing/testenv"
)

const namespace, message = "review", "what was shown"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return content
}

func keygen(t *testing.T, args ...string) (string, error) {
	t.Helper()
	command := exec.Command(testenv.Tool(t, "ssh-keygen"), args...)
	command.Stdin = strings.NewReader(message)
	out, err := command.Output()
	return string(out), err
}

func newKeyFile(t *testing.T, passphrase string, args ...string) string {
	t.Helper()
	t.Setenv("SSH_AUTH_SOCK", "")
	path := filepath.Join(t.TempDir(), "key")
	_, err := keygen(t, append(args, "-q", "-a", "1", "-N", passphrase, "-f", path)...)
	check(t, err)
	return path
}

func opensshAccepts(t *testing.T, roster, signature string) bool {
	t.Helper()
	dir := t.TempDir()
	check(t, errors.Join(os.WriteFile(dir+"/roster", []byte(roster), 0o600), os.WriteFile(dir+"/sig", []byte(signature), 0o600)))
	_, err := keygen(t, "-Y", "verify", "-f", dir+"/roster", "-I", "one", "-n", namespace, "-s", dir+"/sig")
	return err == nil
}

func signWith(t *testing.T, path string, passphrase func() ([]byte, error)) string {
	t.Helper()
	signer, err := sshkeys.LoadSigner(path, passphrase)
	check(t, err)
	signature, err := sshkeys.Sign(signer, namespace, []byte(message))
	check(t, err)
	return signature
}

// startAgent serves one key from an agent in this process.
func startAgent(t *testing.T, path string) {
	t.Helper()
	key, err := ssh.ParseRawPrivateKey(read(t, path))
	check(t, err)
	keyring := agent.NewKeyring()
	check(t, keyring.Add(agent.AddedKey{PrivateKey: key}))
	dir, err := os.MkdirTemp("", "agent") // t.TempDir can outgrow the limit on a socket's path.
	check(t, err)
	listener, err := net.Listen("unix", dir+"/s")
	check(t, err)
	t.Cleanup(func() { listener.Close(); os.RemoveAll(dir) })
	t.Setenv("SSH_AUTH_SOCK", dir+"/s")
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			_ = agent.ServeAgent(keyring, connection) // It ends with EOF.
			connection.Close()
		}
	}()
}

func TestSignaturesInteroperateWithOpenSSH(t *testing.T) {
	for _, args := range [][]string{{"-t", "ed25519"}, {"-t", "ecdsa"}, {"-t", "rsa", "-b", "2048"}} {
		t.Run(args[1], func(t *testing.T) {
			path := newKeyFile(t, "", args...)
			public := read(t, path+".pub")
			theirs, err := keygen(t, "-Y", "sign", "-n", namespace, "-f", path)
			check(t, err)
			key, err := sshkeys.Verify(theirs, namespace, []byte(message))
			if err != nil || !bytes.HasPrefix(public, bytes.TrimSpace(ssh.MarshalAuthorizedKey(key))) {
				t.Errorf("OpenSSH's signature: %v", err)
			}
			if !opensshAccepts(t, "one "+string(public), signWith(t, path, nil)) {
				t.Error("OpenSSH refuses a signature made with the key file")
			}
			startAgent(t, path)
			if !opensshAccepts(t, "one "+string(public), signWith(t, path+".pub", nil)) {
				t.Error("OpenSSH refuses a signature made by the agent")
			}
		})
	}
}

func TestLoadSignerSaysWhatIsMissing(t *testing.T) {
	says := func(secret string) func() ([]byte, error) {
		return func() ([]byte, error) { return []byte(secret), nil }
	}
	locked, weak := newKeyFile(t, "open up", "-t", "ed25519"), newKeyFile(t, "", "-t", "rsa", "-b", "1024")
	signWith(t, locked, says("open up"))
	startAgent(t, weak)
	for _, c := range []struct {
		path       string
		passphrase func() ([]byte, error)
		want       string
	}{
		{locked, nil, "needs a passphrase"},
		{locked, says("wrong"), "cannot unlock"},
		{locked + ".pub", nil, "does not hold this key"},
		{weak, nil, "too weak"},
	} {
		if _, err := sshkeys.LoadSigner(c.path, c.passphrase); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func signerOf(t *testing.T, seed byte) (ssh.Signer, string) {
	t.Helper()
	signer, err := ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize)))
	check(t, err)
	return signer, string(ssh.MarshalAuthorizedKey(signer.PublicKey()))
}

func TestASignatureHoldsForOneMessageAndNamespace(t *testing.T) {
	signer, _ := signerOf(t, 1)
	good, err := sshkeys.Sign(signer, namespace, []byte(message))
	check(t, err)
	for name, c := range map[string][3]string{
		"other content":   {good, namespace, message + "."},
		"other namespace": {good, "git", message},
		"two signatures":  {good + good, namespace, message},
		"text before":     {"x\n" + good, namespace, message},
		"cut short":       {good[:60] + good[100:], namespace, message},
		"none":            {"", namespace, message},
	} {
		if _, err := sshkeys.Verify(c[0], c[1], []byte(c[2])); err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}

func TestRosterAgreesWithOpenSSH(t *testing.T) {
	signer, key := signerOf(t, 1)
	_, other := signerOf(t, 2)
	signature, err := sshkeys.Sign(signer, namespace, []byte(message))
	check(t, err)
	for text, want := range map[string]bool{
		"# team\n\none,two " + key:                   true,
		`"one" ` + key:                               true,
		"one " + other:                               false,
		`one namespaces="git,review" ` + key:         true,
		`one NAMESPACES="r?v*" ` + key:               true,
		`one namespaces="git" ` + key:                false,
		`one namespaces="*,!review" ` + key:          false,
		`one namespaces="" ` + key:                   false,
		`two namespaces="git" ` + key + "one " + key: true,
	} {
		roster, err := sshkeys.ParseRoster("roster", []byte(text))
		check(t, err)
		principal, got := roster.Principal(signer.PublicKey(), namespace)
		if theirs := opensshAccepts(t, text, signature); got != want || theirs != want || got && principal != "one" {
			t.Errorf("%q: we say %v (%q), OpenSSH %v, want %v", text, got, principal, theirs, want)
		}
	}
}

func TestRosterRefusesWhatItCannotHonour(t *testing.T) {
	_, key := signerOf(t, 1)
	for _, start := range []string{
		"one cert-authority ", `one valid-before="20200101" `, `one namespaces="a",valid-after="20200101" `, `one namespaces="a",namespaces="b" `,
		"one namespaces=a ", "*@example.invalid ", "one,!two ", "one, ", "", "first last ",
	} {
		if _, err := sshkeys.ParseRoster("roster", []byte("\n"+start+key)); err == nil || !strings.HasPrefix(err.Error(), "roster:2: ") {
			t.Errorf("%q: got %v", start, err)
		}
	}
}

func TestSamePersonSeesThroughNamesAndKeys(t *testing.T) {
	keys, lines := make([]ssh.PublicKey, 5), make([]string, 5)
	for i := range keys {
		signer, line := signerOf(t, byte(i))
		keys[i], lines[i] = signer.PublicKey(), line
	}
	roster, err := sshkeys.ParseRoster("roster", []byte(
		"one.e@example.invalid "+lines[0]+"second "+lines[0]+`Second namespaces="git" `+lines[1]+"third "+lines[1]+"other@example.invalid "+lines[2]))
	check(t, err)
	producer := sshkeys.Person{Principal: "one.e@example.invalid", Key: keys[4]}
	for _, c := range []struct {
		person sshkeys.Person
		want   bool
	}{
		{sshkeys.Person{Principal: "renamed", Key: keys[4]}, true},
		{sshkeys.Person{Principal: "Someone <ONE.É+review@Example.invalid>", Key: keys[3]}, true},
		{sshkeys.Person{Principal: "third"}, true},
		{sshkeys.Person{Key: keys[1]}, true},
		{sshkeys.Person{}, true},
		{sshkeys.Person{Principal: "other@example.invalid", Key: keys[2]}, false},
	} {
		if roster.SamePerson(producer, c.person) != c.want || roster.SamePerson(c.person, producer) != c.want {
			t.Errorf("%q: want %v both ways", c.person.Principal, c.want)
		}
	}
}
