package replay_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assaybench/assay/internal/replay"
)

// installStandIns installs programs whose bytes, and so whose identities, are the same on every machine.
func installStandIns(t *testing.T) string {
	dir := t.TempDir()
	for _, name := range []string{"bandit", "ruff", "eslint", "tool"} {
		write(t, filepath.Join(dir, "node_modules/.bin", name), "#!/bin/sh\necho "+name+" 1.0\n")
	}
	for name, version := range map[string]string{
		"eslint": "9.0.0", "eslint-plugin-security": "4.0.0", "typescript": "7.0.0", "@typescript-eslint/parser": "8.0.0",
		"@typescript-eslint/typescript-estree": "8.0.0", "@typescript-eslint/typescript-estree/node_modules/typescript": "5.9.0",
	} {
		write(t, filepath.Join(dir, "node_modules", name, "package.json"), `{"version": "`+version+`"}`)
	}
	write(t, filepath.Join(dir, "known.py"), "eval(x)\n")
	t.Setenv("PATH", filepath.Join(dir, "node_modules/.bin"))
	t.Setenv("ASSAY_ESLINT_MODULES", "")
	return dir
}

// The sums are of the identities that the first release gave these arms. They may never change.
func TestUnderRules1AnArmHasTheIdentityThatTheFirstReleaseGaveIt(t *testing.T) {
	dir := installStandIns(t)
	for _, test := range []struct{ file, sum string }{
		{"preset = 'bandit'", "c12db4995c54e4f9"},
		{"preset = 'ruff'", "659d7533e57e5f3a"},
		{"preset = 'ESLint'", "a9a3c86a4d83642e"},
		{"preset = 'bandit'\nname = 'b'\ncommand = ['tool', '-m', 'bandit']\nargs = ['-c', 'known.py']\nrules = {B101 = ['xss'], B307 = []}\ninputs = ['changed']", "6ba7d41b60e62435"},
		{"preset = 'eslint'\necosystems = ['javascript']\nexit_codes = [0]\nenv = ['K']\nsettings.A = 'b'\ncanary = {fixture = 'known.py', line = 1}", "c67823537ea56c24"},
		{"command = ['tool', '{diff}']\nfiles = ['known.py']\nmounts = ['.']\nnetwork = true\nstages = ['a']\nmodel = {provider = 'p', version = '1'}", "fb8df12de93f8de5"},
		{"command = ['tool', '{changed}']\nfile_by_file = true\nsandbox = false\nversion_command = ['tool']\nrules.R = ['redos']", "a29ca718f41688be"},
	} {
		write(t, filepath.Join(dir, "arm.toml"), test.file)
		identity := must(must(replay.Load(filepath.Join(dir, "arm.toml"))).UnderRules1().Identify(t.Context()))
		if sum := fmt.Sprintf("%.8x", sha256.Sum256(must(json.Marshal(identity)))); sum != test.sum {
			t.Errorf("%q: got %s, want %s", test.file, sum, test.sum)
		}
	}
}

func TestESLintsIdentityHasTheTypeScriptThatItsParserLoads(t *testing.T) {
	installStandIns(t)
	if got := must(must(replay.Load("eslint")).Identify(t.Context())).Version; !strings.HasSuffix(got, "typescript 5.9.0") {
		t.Errorf("got %q", got)
	}
}
