package config_test

import (
	"crypto/ed25519"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/assaybench/assay/internal/config"
)

func TestARosterIsRefusedOnlyIfANameDidNotDecode(t *testing.T) {
	public, err := ssh.NewPublicKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)).Public())
	if err != nil {
		t.Fatal(err)
	}
	key := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public)))
	for text, refused := range map[string]bool{"# caf\xe9\none " + key + " caf\xe9": false, "one,caf\xe9 " + key: true} {
		path := filepath.Join(t.TempDir(), "roster")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := config.ReadRoster(path); refused != (err != nil) || refused && !strings.Contains(err.Error(), "save the file as UTF-8") {
			t.Errorf("%.20q: got %v", text, err)
		}
	}
}
