package endtoend_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestTheDemoGivesTheSameDigestsAnywhere(t *testing.T) {
	t.Parallel()
	here := newMachine(t, "TZ=UTC", "LC_ALL=C", "ASSAY_STORE=demo/store")
	first := here.run(0, "demo", "--dir", "demo", "--workers", "1", "--json")
	wantShape(t, first, `{"population": "DIGEST", "result": "DIGEST"}`)
	here.verify(first.document().Result)
	wantWords(t, here.run(0, "demo", "--dir", "demo").stdout.String(), "SYNTHETIC", first.document().Result)

	there := newMachine(t, "TZ=Pacific/Kiritimati", "LC_ALL=tr_TR.UTF-8", "LANGUAGE=de", "GIT_DEFAULT_HASH=sha256")
	there.write(".gitconfig", "[core]\nautocrlf = true\n[init]\ndefaultBranch = trunk\n[diff]\nalgorithm = patience\nrenames = false\n")
	dir := filepath.Join(there.dir, "İki deneme", "ö")
	args := []string{"demo", "--dir", dir, "--workers", "7", "--json"}
	there.command(args...).start().killOnceThereIs(filepath.Join(dir, "store", "journals"))
	second := there.run(0, args...).document()

	wantEqual(t, "population", second.Population, first.document().Population)
	wantEqual(t, "result", second.Result, first.document().Result)
}

func (p *process) killOnceThereIs(path string) {
	p.t.Helper()
	for _, err := os.Stat(path); err != nil; _, err = os.Stat(path) {
		select {
		case <-p.exited:
			p.t.Fatalf("%q ended without making %s\n%s", p.cmd.Args[1:], path, &p.stderr)
		case <-time.After(20 * time.Millisecond):
		}
	}
	p.kill()
	p.wait(killed)
}
