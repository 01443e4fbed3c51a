package census_test

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/manifest"
)

var spellings = map[manifest.RepositoryID][]string{
	"github.com/north/mill": {
		"github.com/north/mill", "HTTPS://WWW.GitHub.com./North/Mill.GIT/", " <https://github.com/north/mill>\r\n",
		"git@github.com:north/mill.git", "github.com:north/mill", "git@github.com:/north/mill", "github.com:443/north/mill",
		"ssh://git@ssh.github.com:443/north/mill.git", "git+ssh://git@github.com:north/mill.git#main", "git://github.com/north/mill",
		"git+https://github.com/north/mill.git@v2#egg=mill", "scm:git:https://github.com/north/mill", "github:north/mill#v1",
		"pkg:github/north/mill@1.0", "https://me:p%40ss@word@github.com:8443//north//mill?tab=readme",
		"https://github.com/north/mill/blob/main/a b.git", "https://github.com/north/mill/compare/a...b", "https://github.com/%6Eorth/mill",
		"https://raw.githubusercontent.com/north/mill/main/a.py", "https://codeload.github.com/north/mill/zip/main",
		"https://api.github.com/repos/north/mill/pulls/1", "https://github.com/north/mill/.git",
	},
	"github.com/north/mill.js": {"https://github.com/north/mill.js.git"},
	"github.com/north/.github": {"https://github.com/north/.github"},
	"github.com/9001/mill":     {"git@github.com:9001/mill.git"},
	"gitlab.com/north/a/mill": {
		"https://gitlab.com/north/a/mill", "git@gitlab.com:north/a/mill.git", "https://gitlab.com/north/a/mill/-/tree/main",
		"https://gitlab.com/north/a/mill/blob/main/x.py", "gitlab:north/a/mill", "https://gitlab.com/api/v4/projects/north%2Fa%2Fmill/repository/tree",
	},
	"gitlab.com/north/a/src/mill":   {"https://gitlab.com/north/a/src/mill/-/issues/1", "git@gitlab.com:north/a/src/mill.git"},
	"bitbucket.org/north/mill":      {"https://me@bitbucket.org/north/mill/src/main/", "https://api.bitbucket.org/2.0/repositories/north/mill"},
	"code.example.org/north/mill":   {"https://code.example.org/north/mill/src/branch/main", "ssh://git@code.example.org:2222/north/mill.git"},
	"git.example.org/mill":          {"https://git.example.org/mill.git/log/", "https://git.example.org/mill/commit/?id=1", "https://git.example.org/?p=mill.git;a=tree"},
	"dev.azure.com/n/web/_git/mill": {"https://n@dev.azure.com/n/web/_git/mill/commit/1", "git@ssh.dev.azure.com:v3/n/web/mill"},
}

func TestEverySpellingIsOneIdentity(t *testing.T) {
	for want, addresses := range spellings {
		for _, address := range addresses {
			if got, err := census.Identify(address); got != want {
				t.Errorf("%q: got %q, %v; want %q", address, got, err, want)
			}
		}
	}
}

func TestIdentifyRefusesWithoutRepeatingSecrets(t *testing.T) {
	for _, address := range []string{
		"", "north/mill", "github.com", "https://gitlab.com/north", "https://example.org/north", "https://api.github.com/users/north",
		"https://github.com/advisories/GHSA-1", "https://github.com/orgs/north", "https://github.com/north/.git",
		"/srv/north/mill", "../north/mill", `C:\north\mill`, "file:///srv/north/mill", "ext::sh -c x", "--upload-pack=x@a.b/c/d",
		"ssh://-oProxyCommand=x/north/mill", "https://github.com/-north/mill", "https://github.com/north/mill/../../x/y",
		"https://github.com/north/%2e%2e", "https://github.com/north/mi\nll", "https://github.com/north/mi%00ll", "https://github.com/north/mill;x",
		"https://gіthub.com/north/mill", "https://github.com/north/mill and more", "https://github.com/north/" + strings.Repeat("a", 5000),
		"https://me:SECRET@github.com/north", "https://me.you:12/SECRET@example.org/north/mill", "https://me:SECRET#x@github.com/north/mill",
		"https://github.com/north?token=SECRET", "https://me:SECRET", "ftp://SECRET@github.com/north/mill",
	} {
		if got, err := census.Identify(address); err == nil {
			t.Errorf("%q: got %q", address, got)
		} else if strings.Contains(strings.ToUpper(err.Error()), "SECRET") {
			t.Errorf("%q: the error leaks: %v", address, err)
		}
	}
}

func FuzzIdentityIsASafePath(f *testing.F) {
	for _, addresses := range spellings {
		for _, address := range addresses {
			f.Add(address)
		}
	}
	f.Fuzz(func(t *testing.T, address string) {
		id, err := census.Identify(address)
		if err != nil {
			return
		}
		unsafe := func(r rune) bool { return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789._+~-/", r) }
		if s := string(id); !fs.ValidPath(s) || strings.Contains("/"+s, "/-") || strings.ContainsFunc(s, unsafe) {
			t.Errorf("%q gives %q", address, id)
		}
	})
}
