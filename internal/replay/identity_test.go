package replay_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/manifest"
)

const (
	oldPipLauncher = "# -*- coding: utf-8 -*-\nimport re\nimport sys\nfrom scan.cli import main\nif __name__ == '__main__':\n" +
		"    sys.argv[0] = re.sub(r'(-script\\.pyw|\\.exe)?$', '', sys.argv[0])\n    sys.exit(main())\n"
	pipLauncher = "import sys\nfrom scan.cli import main\nif __name__ == '__main__':\n    sys.argv[0] = sys.argv[0].removesuffix('.exe')\n    sys.exit(main())\n"
	uvLauncher  = "# -*- coding: utf-8 -*-\nimport sys\nfrom scan.cli import main\nif __name__ == \"__main__\":\n" +
		"    if sys.argv[0].endswith(\"-script.pyw\"):\n        sys.argv[0] = sys.argv[0][:-11]\n" +
		"    elif sys.argv[0].endswith(\".exe\"):\n        sys.argv[0] = sys.argv[0][:-4]\n    sys.exit(main())\n"
)

// identityOf writes files, in which HERE stands for their directory, and identifies the arm among them.
func identityOf(t *testing.T, files map[string]string) manifest.Arm {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		write(t, filepath.Join(dir, name), strings.ReplaceAll(text, "HERE", dir))
	}
	return must(must(replay.Load(filepath.Join(dir, "arm.toml"))).Identify(t.Context()))
}

func environment(launcher string, changes ...string) map[string]string {
	files := map[string]string{
		"arm.toml": "command = ['./env/bin/scan']\nfiles = ['rules.txt']\nsettings.DEPTH = '1'", "rules.txt": "one",
		"env/pyvenv.cfg": "", "env/bin/python": "", "env/bin/python3": "", "env/bin/scan": launcher,
		"env/lib/python3.13/site-packages/scan-1.0.dist-info/RECORD": "",
	}
	for i := 0; i < len(changes); i += 2 {
		files[changes[i]] = changes[i+1]
	}
	return files
}

func TestOneBuildHasOneIdentityWhereverAndHoweverItIsInstalled(t *testing.T) {
	want := identityOf(t, environment("#!HERE/env/bin/python\n"+pipLauncher))
	for name, files := range map[string]map[string]string{
		"elsewhere":       environment("#!HERE/env/bin/python\n" + pipLauncher),
		"by an older pip": environment("#!HERE/env/bin/python3\n"+oldPipLauncher, "env/lib/python3.13/site-packages/pip-22.0.dist-info/RECORD", ""),
		"at a long path":  environment("#!/bin/sh\n'''exec' \"HERE/env/bin/python3\" \"$0\" \"$@\"\n' '''\n" + pipLauncher),
		"by uv":           environment("#!/bin/sh\n'''exec' 'HERE/env/bin/python' \"$0\" \"$@\"\n' '''\n" + uvLauncher),
	} {
		if differences := identityOf(t, files).Differences(want); len(differences) > 0 {
			t.Errorf("installed %s: %q", name, differences)
		}
	}
	for name, files := range map[string]map[string]string{
		"a shim that names its project": {
			"arm.toml": "command = ['./node_modules/.bin/scan']", "node_modules/.bin/scan": "#!/bin/sh\nexport NODE_PATH=\"HERE/node_modules\"\n",
		},
		"a version that names its place": {
			"arm.toml": "command = ['sh', 'scan.sh']\nversion_command = ['sh', 'scan.sh']", "scan.sh": `echo "1.0 from $0"`,
		},
	} {
		if differences := identityOf(t, files).Differences(identityOf(t, files)); len(differences) > 0 {
			t.Errorf("%s: %q", name, differences)
		}
	}
}

func TestWhereTwoIdentitiesDifferTheDifferenceIsNamed(t *testing.T) {
	const launcher = "#!HERE/env/bin/python\n" + pipLauncher
	was := identityOf(t, environment(launcher))
	for _, test := range []struct {
		files map[string]string
		want  string
	}{
		{environment(strings.Replace(launcher, "scan.cli", "scan.other", 1)), "its program has other bytes"},
		{environment(strings.Replace(launcher, "import sys\n", "import sys\nimport patch\n", 1)), "its program has other bytes"},
		{environment(strings.Replace(launcher, "python\n", "python -O\n", 1)), "its program has other bytes"},
		{environment(launcher, "rules.txt", "two"), "it differs in the file rules.txt"},
		{environment(launcher, "env/lib/python3.13/site-packages/extra-2.dist-info/RECORD", ""), "it has gained the package extra"},
		{environment(launcher, "arm.toml", "command = ['./env/bin/scan']\nfiles = ['rules.txt']\nsettings.DEPTH = '2'"), "it differs in the setting DEPTH"},
		{environment(launcher, "arm.toml", "command = ['./env/bin/scan']\nfiles = ['rules.txt']"), "it lacks the setting DEPTH"},
	} {
		if got := strings.Join(identityOf(t, test.files).Differences(was), "; "); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestESLintsIdentityIsTheSameWhetherNpmNestsItsPluginsDependencies(t *testing.T) {
	installStandIns(t)
	beside := must(must(replay.Load("eslint")).Identify(t.Context()))
	write(t, filepath.Join(installStandIns(t), "node_modules/eslint-plugin-security/node_modules/safe-regex/index.js"), "")
	if differences := must(must(replay.Load("eslint")).Identify(t.Context())).Differences(beside); len(differences) > 0 {
		t.Error(differences)
	}
}

func TestUnderRules1AnIdentityKeepsItsInterpretersPath(t *testing.T) {
	dir := t.TempDir()
	for name, text := range environment("#!" + dir + "/env/bin/python\n" + pipLauncher) {
		write(t, filepath.Join(dir, name), text)
	}
	identity := must(must(replay.Load(filepath.Join(dir, "arm.toml"))).UnderRules1().Identify(t.Context()))
	if want := identity.Program.Algorithm().FromBytes(must(os.ReadFile(filepath.Join(dir, "env/bin/scan")))); identity.Program != want || identity.Parts != nil {
		t.Errorf("got %+v, want the program %s and no parts", identity, want)
	}
}
