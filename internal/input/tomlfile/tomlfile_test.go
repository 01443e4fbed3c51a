package tomlfile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assaybench/assay/internal/input/tomlfile"
)

type settings struct {
	Name  string
	Count *int
	Tags  []string
	On    bool
}

func TestRead(t *testing.T) {
	for _, test := range []struct{ text, want string }{
		{"\ufeff# saved on Windows\r\nname = 'a'\r\n", ""},
		{"name = 'a'\ntitle = 'b'", `a.toml:2: unknown key "title"`},
		{"name = 'a' # caf\xe9", ""},
		{"tags = ['caf\xe9']", `a.toml: "tags" has a character that is not UTF-8`},
		{"count = '3'", "a.toml:1: this key needs a whole number with no quotes, not a TOML string"},
		{"tags = 'a'", "needs a list in square brackets"},
		{"on = 'yes'", "needs true or false"},
		{"name = 1.0", "needs text in quotes"},
		{"name = “a”", "U+201C"},
		{"name =\u00a0'a'", "U+00A0"},
		{"```toml\nname = 'a'\n```", "remove the Markdown fence"},
		{"name = 'a", "a.toml:1: "},
	} {
		path := filepath.Join(t.TempDir(), "a.toml")
		if err := os.WriteFile(path, []byte(test.text), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := tomlfile.Read[settings](path)
		if test.want == "" && (err != nil || got.Name != "a") || test.want != "" && (err == nil || !strings.Contains(err.Error(), test.want)) {
			t.Errorf("%q: got %+v, %v; want %q", test.text, got, err, test.want)
		}
	}
}
