package intoto_test

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"
	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay/internal/intoto"
	"github.com/assaybench/assay/internal/testing/testenv"
)

const predicateType = "https://example.invalid/verdict/v1"

var result = digest.Digest("blake3:" + strings.Repeat("ab", 32))

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newEd25519() crypto.Signer {
	seed := make([]byte, ed25519.SeedSize)
	must(rand.Read(seed))
	return ed25519.NewKeyFromSeed(seed)
}

func TestCosignVerifiesAStatementWithNoNetwork(t *testing.T) {
	cosign := testenv.Tool(t, "cosign")
	if !testenv.LoopbackOnly(t) {
		return
	}
	dir := t.TempDir()
	file := func(name string, data []byte) string {
		path := filepath.Join(dir, name)
		must(0, os.WriteFile(path, data, 0o600))
		return path
	}
	verify := func(key ssh.Signer, envelope []byte, subject ...string) (string, error) {
		args := []string{
			"verify-blob-attestation", "--key", file("key.pem", must(intoto.PEM(key.PublicKey()))), "--signature", file("envelope.json", envelope),
			"--type", predicateType, "--insecure-ignore-tlog", "--new-bundle-format=false",
		}
		output, err := exec.CommandContext(t.Context(), cosign, append(args, subject...)...).CombinedOutput()
		return string(output), err
	}
	proof := file("proof.bundle", []byte("a proof"))
	sign := func(key ssh.Signer, status string) []byte {
		return must(intoto.Sign(t.Context(), key, predicateType, map[string]string{"status": status}, result, []string{proof}))
	}
	for _, private := range []crypto.Signer{newEd25519(), must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), must(rsa.GenerateKey(rand.Reader, 3072))} {
		key := must(ssh.NewSignerFromKey(private))
		if output, err := verify(key, sign(key, "GO"), proof); err != nil {
			t.Errorf("%s: %v\n%s", key.PublicKey().Type(), err, output)
		}
	}

	key := must(ssh.NewSignerFromKey(newEd25519()))
	envelope := sign(key, "NO-GO")
	if output, err := verify(key, must(intoto.Sign(t.Context(), key, predicateType, struct{}{}, result, nil)), "--check-claims=false", proof); err != nil {
		t.Errorf("with no file as its subject: %v\n%s", err, output)
	}
	payload, _, _ := bytes.Cut(sign(key, "GO"), []byte(`"signatures"`))
	_, signatures, _ := bytes.Cut(envelope, []byte(`"signatures"`))
	if _, err := verify(key, bytes.Join([][]byte{payload, signatures}, []byte(`"signatures"`)), proof); err == nil {
		t.Error("another verdict passed under the signature")
	}
	if _, err := verify(must(ssh.NewSignerFromKey(newEd25519())), envelope, proof); err == nil {
		t.Error("it passed under another key")
	}
	if _, err := verify(key, envelope, file("other.bundle", []byte("another proof"))); err == nil {
		t.Error("it passed for another file")
	}
}

func TestAKeyThatCosignCouldNotCheckIsRefused(t *testing.T) {
	key := must(ssh.NewSignerFromKey(must(ecdsa.GenerateKey(elliptic.P384(), rand.Reader))))
	if _, err := intoto.Sign(t.Context(), key, predicateType, 0, result, nil); err == nil || !strings.Contains(err.Error(), "use an Ed25519") {
		t.Errorf("got %v", err)
	}
}
