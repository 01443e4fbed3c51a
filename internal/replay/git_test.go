package replay_test

import (
	"strings"
	"testing"

	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/manifest"
)

var withGit = replay.Spec{Git: true, Format: replay.Lines}

func TestARepositorySaysNothingThatItsTwoTreesDoNot(t *testing.T) {
	testenv.Slow(t)
	const script = `set -e; times=$(find .git -printf '%Ts\n' | uniq); git fsck --strict --unreachable >&2; git diff origin/HEAD... >/dev/null
echo "app.py:1:" $(git status --porcelain; git diff --numstat origin/HEAD...; git log --format='%an %ae %at %ct %s'; git for-each-ref --format='%(refname)';
	git cat-file --batch-all-objects --batch-check='%(objecttype)' | sort | uniq -c; git reflog; echo $times; git rev-parse HEAD)`
	f := unguarding(t)
	f.useScript(script, withGit)
	const want = "2 0 app.py Developer developer@example.invalid 978393600 978393600 Change Developer developer@example.invalid 978393600 978393600 Base " +
		"refs/heads/change refs/heads/main refs/remotes/origin/HEAD refs/remotes/origin/main 3 blob 2 commit 2 tree 978393600 "
	got := f.message()
	if !strings.HasPrefix(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	// The same trees from another history, here an ordinary push that adds the function.
	other := newFixture(t, gittest.Files{"app.py": preamble, "lib.py": "x = 1\n"}, gittest.Files{"app.py": preamble + guardless})
	if other.useScript(script, withGit); other.message() != got {
		t.Errorf("got %q and %q", other.message(), got)
	}
}

func TestReadingAChangeThroughGitIsReadingIt(t *testing.T) {
	testenv.Slow(t)
	onlyOnLinux(t)
	for script, want := range map[string]manifest.State{
		"git diff origin/HEAD HEAD >&2":               manifest.Completed,
		"git show HEAD:app.py >&2":                    manifest.Completed,
		"git status >&2; git log --name-only >&2":     manifest.InstrumentFailure,
		"git show origin/HEAD:app.py HEAD:lib.py >&2": manifest.InstrumentFailure,
	} {
		f := unguarding(t)
		f.Policy.Attempts = 1
		if f.useScript(script, withGit); f.run()[0].State != want {
			t.Errorf("%s: got %+v", script, f.observations())
		}
	}
}

func TestARepositorysOwnFilesDoNotSteerGitAndNoneIsLeftForTheNextCase(t *testing.T) {
	testenv.Slow(t)
	f := newFixture(t,
		gittest.Files{".gitattributes": "* -diff eol=crlf ident\n", ".gitignore": "*\n", "git~1/a": "a\n", "a \"b\"\\.txt": "$Id: 1 $\r\n", "app.py": "0\n"},
		gittest.Files{"app.py": "1\n"}, gittest.Files{"app.py": "2\n"}, gittest.Files{"app.py": "3\n"})
	f.useScript(`echo "app.py:1:" $(touch ./*; git status --porcelain; git ls-files | wc -l; git tag; git tag left; git diff origin/HEAD | grep -c '^+[0-9]')`, withGit)
	for _, o := range f.run() {
		if len(o.Findings) != 1 || o.Findings[0].Message != "5 1" {
			t.Errorf("got %+v", o)
		}
	}
}
