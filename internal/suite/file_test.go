package suite_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/opencontainers/go-digest"
	"golang.org/x/text/encoding/unicode"

	"github.com/assaybench/assay/internal/suite"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

func commit(n int) manifest.GitID { return manifest.GitID(fmt.Sprintf("%040x", n)) }

func example() suite.Lock {
	return suite.Lock{
		Name: "ours", Edition: 2, Population: digest.FromString("cases"), Draw: suite.Draw{Seed: "assay", OrdinaryPerPositive: 1},
		Sources: []suite.Source{{ID: "people", Credit: "Some people", Repository: host + "/data/set", Commit: commit(9), Licence: "MIT"}},
		Repositories: []suite.Repository{{
			ID: host + "/team/app", Tip: commit(1), Roots: []manifest.GitID{commit(2)},
			Fixes: []suite.Fix{{
				ID: "A-1 'é\"\n", Commit: commit(3), FixedOn: "2025-01-31", Ecosystem: scoring.Go, Families: []scoring.Family{"xss"}, Check: "01234567",
				FamilyFrom: suite.ModelLabelled, StatedBy: []string{"people"}, Stated: []suite.Stated{{Path: "a.go", Function: "F", Lines: [2]int{3, 4}}},
			}},
			Pushes: map[scoring.Ecosystem]map[manifest.GitID]suite.Check{scoring.Go: {commit(4): "89abcdef"}},
		}},
		LeftOut: []suite.LeftOut{{ID: "A-2", Reason: manifest.NoFamily}},
	}
}

func readBack(t *testing.T, text string) (suite.Lock, error) {
	path := filepath.Join(t.TempDir(), "ours.toml")
	check(os.WriteFile(path, []byte(text), 0o600))
	return suite.Open(path)
}

func TestALockIsReadAsEditorsSaveIt(t *testing.T) {
	text := string(must(example().Marshal()))
	for name, saved := range map[string]string{
		"as written":    text,
		"CRLF and BOM":  "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
		"UTF-16":        must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)),
		"laid out anew": strings.ReplaceAll(text, "\n", " # a remark\n\n  "),
	} {
		if got, err := readBack(t, saved); err != nil || !cmp.Equal(got, example()) {
			t.Errorf("%s: %v\n%s", name, err, cmp.Diff(example(), got))
		}
	}
	edited := strings.NewReplacer("'ours'", "'Équipe 7'", "Some people", "Other people").Replace(text)
	if got, err := readBack(t, edited); err != nil || got.Title() != "Équipe 7@2" {
		t.Errorf("with another name and credit it is %s: %v", got.Title(), err)
	}
}

func TestADamagedLockIsRefusedWithItsCause(t *testing.T) {
	text := string(must(example().Marshal()))
	with := func(was, is string) string { return strings.Replace(text, was, is, 1) }
	cut, _, _ := strings.Cut(text, "[[left_out]]")
	for _, test := range []struct{ text, says string }{
		{"", "not a suite file"},
		{"id,repository,commit\n", "--advisories"},
		{"name = 'bandit'\ncommand = ['bandit']\n", "not a suite file"},
		{with("format = 1", "format = 2\nnovelty = true"), "upgrade Assay"},
		{with("'draft'", "'admission'"), `always "draft"`},
		{with("'xss'", "'ssrf'"), "checksum"},
		{with("'model-labelled'", "'people'"), "checksum"},
		{cut, "checksum"},
		{with("families =", "family ="), `unknown key "repository.fix.family"`},
		{with("edition = 2", "edition = '2'"), "ours.toml:8"},
		{with("[draw]", "<<<<<<< HEAD\n[draw]"), "ours.toml:11"},
		{with("/team/app", "/../app"), "host/owner/name"},
		{with(host+"/team/app", "-oProxyCommand/x"), "host/owner/name"},
		{with(string(commit(3)), "--upload-pack=x"), "full id of a commit"},
		{with("ecosystem = 'go'", "ecosystem = 'ruby'"), `"ruby" must be`},
		{with("id = 'people'", "id = 'others'"), `no [[source]] has the id "people"`},
		{text + strings.Repeat("#", 64<<20), "limit is 64 MiB"},
	} {
		_, err := readBack(t, test.text)
		mustSay(t, err, "ours.toml", test.says)
	}
}
