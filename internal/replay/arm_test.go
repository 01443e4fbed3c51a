package replay_test

import (
	"errors"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/manifest"
)

var armFiles = map[string]string{
	"arm.toml":     "command = ['./detect.sh', '--rules=rules.yaml', 'strict']\nversion_command = ['./version.sh']\nfiles = ['facts']\n",
	"detect.sh":    scriptPrelude + "readall; report\n",
	"version.sh":   "#!/bin/sh\necho tool 1.0\n",
	"rules.yaml":   "rules",
	"facts/a.json": "{}",
}

func writeArm(t *testing.T, dir string, changes map[string]string) *replay.Arm {
	files := maps.Clone(armFiles)
	maps.Copy(files, changes)
	for name, content := range files {
		write(t, filepath.Join(dir, name), content)
	}
	return must(replay.Load(filepath.Join(dir, "arm.toml")))
}

func TestIdentityDoesNotDependOnWhereAnArmLivesOrHowItsFileIsSaved(t *testing.T) {
	first := must(writeArm(t, t.TempDir(), nil).Identify(t.Context()))
	windows := map[string]string{"arm.toml": "\uFEFF" + strings.ReplaceAll(armFiles["arm.toml"], "\n", "\r\n")}
	if diff := cmp.Diff(first, must(writeArm(t, t.TempDir(), windows).Identify(t.Context()))); diff != "" || first.Version != "tool 1.0" {
		t.Errorf("%+v: %s", first, diff)
	}
}

func TestAChangedArmIsRefused(t *testing.T) {
	testenv.Slow(t)
	for name, changes := range map[string]map[string]string{
		"program":    {"detect.sh": armFiles["detect.sh"] + "# tuned\n"},
		"version":    {"version.sh": "#!/bin/sh\necho tool 1.0; echo build 2\n"},
		"argument":   {"arm.toml": strings.Replace(armFiles["arm.toml"], "strict", "lax", 1)},
		"named file": {"rules.yaml": "other rules"},
		"new fact":   {"facts/b.json": "{}"},
		"setting":    {"arm.toml": armFiles["arm.toml"] + "[settings]\nMODE = 'lax'\n"},
		"mount":      {"arm.toml": armFiles["arm.toml"] + "mounts = ['facts']\n"},
		"sandbox":    {"arm.toml": armFiles["arm.toml"] + "sandbox = false\n"},
		"rule table": {"arm.toml": armFiles["arm.toml"] + "[rules]\nR = ['xss']\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, dir := numbered(t, 1), t.TempDir()
			f.use(writeArm(t, dir, nil))
			f.Arm = writeArm(t, dir, changes)
			if err := replay.Run(t.Context(), f.Job); !errors.Is(err, replay.ErrIdentity) || len(f.observations()) > 0 {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestAnEditInMidRunStopsIt(t *testing.T) {
	testenv.Slow(t)
	onlyOnLinux(t)
	f, dir := numbered(t, 3), t.TempDir()
	f.use(writeArm(t, dir, nil))
	f.Progress = func(done, _ int) {
		if done == 1 {
			write(t, dir+"/rules.yaml", "better rules")
		}
	}
	if err := replay.Run(t.Context(), f.Job); !errors.Is(err, replay.ErrIdentity) || states(f.observations())[manifest.Completed] != 1 {
		t.Errorf("got %v with %+v", err, f.observations())
	}
}

func TestAMissingToolIsAnInstrumentFailure(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for want, arm := range map[string]*replay.Arm{
		"pip install bandit":     must(replay.Load("bandit")),
		"no-such is not on PATH": must(replay.FromCommand([]string{"no-such"})),
		"no-such does not exist": must(replay.FromCommand([]string{"./no-such"})),
	} {
		if _, err := arm.Identify(t.Context()); !errors.Is(err, replay.ErrInstrument) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBadArmFilesAreExplained(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "needs a preset",
		"preset =\u00a0'ruff'":                 "use plain spaces",
		"preset = “ruff”":                      "straight quotes",
		"preset = 'nonesuch'":                  "the presets are bandit, ",
		"command = ['t']\nformat = 'xml'":      `"xml" is not "sarif"`,
		"command = ['t']\nformat = 'json'":     "[json] needs findings, path and line",
		"command = ['t']\njson.findings = '.'": `needs format = "json"`,
		"command = ['t']\nformat = 'json'\njson = {findings = '$.results[*]', path = '.p', line = '.l'}": "json.findings",
		"command = ['t']\nformat = 'Lines'\nignore = '('":                                                "ignore: error parsing",
		"command = ['t']\nreader = 'nonesuch'":                                                           "the readers are",
		"preset = 'ruff'\nformat = 'lines'":                                                              "cannot also have a format",
		"preset = 'ruff'\ngit = true":                                                                    "neither git nor",
		"preset = 'ruff'\necosystems = ['javascript']":                                                   "reads only [python]",
		"command = ['t']\nprepare.env = ['A']":                                                           "[prepare] needs a command",
		"command = ['t']\ntexts.'../a' = ''":                                                             "not a plain file name",
		"command = ['t']\ntexts.'diff.txt' = ''":                                                         "{diff} already means",
		"command = ['t']\ncanary.files.'../a.py' = ''":                                                   "not a relative path",
		"command = 'tool --sarif'":                                                                       "arm.toml:1: this key needs a list",
		"command = ['t']\ntimeout = 3":                                                                   `arm.toml:2: unknown key "timeout"`,
		"command = ['t']\nenv = ['KEY=hunter2']":                                                         "env lists names only",
		"command = ['t']\nfiles = ['none']":                                                              "none does not exist",
		"command = ['t']\necosystems = ['cobol']":                                                        `"cobol" is not`,
		"command = ['t', '{diff}']\nfile_by_file=1":                                                      "arm.toml:2",
		"command = ['t']\ncanary.fixture = '.'":                                                          "the fixture has no Python",
		"command = ['t']\n[model]\nprovider = 'p'\nversion = '1'\ntraining_cutoff = 'June'":              "YYYY-MM-DD",
	} {
		path := filepath.Join(t.TempDir(), "arm.toml")
		write(t, path, text)
		if _, err := replay.Load(path); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestATrainingCutoffMayBeQuotedOrNot(t *testing.T) {
	for _, date := range []string{"2025-01-31", "'2025-01-31'"} {
		arm := writeArm(t, t.TempDir(), map[string]string{"arm.toml": "command = ['./detect.sh']\nmodel = {provider = 'p', version = '1', training_cutoff = " + date + "}"})
		if got := must(arm.Identify(t.Context())).Model.TrainingCutoff; got != "2025-01-31" {
			t.Errorf("%s gave %q", date, got)
		}
	}
}
