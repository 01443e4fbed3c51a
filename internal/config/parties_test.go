package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assaybench/assay/internal/config"
)

func TestAWitnessNeedsAnOriginAndAnAddressThatCanBePublic(t *testing.T) {
	const origin = "[witnessing]\norigin = 'o'\n"
	witness := func(url string) string { return "[[witness]]\nkey = 'k'\nurl = '" + url + "'\n" }
	for text, fault := range map[string]string{
		origin + witness(" https://w.example.test/prefix "):   "",
		witness("https://w.example.test"):                     "under [witnessing]",
		origin + witness("w.example.test"):                    "[[witness]] 1: write its url",
		origin + witness("https://me:secret@w.example.test"):  "[[witness]] 1: write its url",
		origin + witness("https://w.example.test?key=secret"): "[[witness]] 1: write its url",
	} {
		path := filepath.Join(t.TempDir(), "policy.toml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		file, err := config.ReadPolicy(path)
		if err != nil {
			t.Fatal(err)
		}
		_, err = file.Parties("")
		if (err == nil) != (fault == "") || err != nil && (!strings.Contains(err.Error(), fault) || strings.Contains(err.Error(), "secret")) {
			t.Errorf("%q: got %v, want %q", text, err, fault)
		}
	}
}
