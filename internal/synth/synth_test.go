package synth_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/synth"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

// everyScope plans one blatant and one subtle fix in each of the twelve scopes.
func everyScope() synth.Plan {
	var plan synth.Plan
	for _, ecosystem := range []scoring.Ecosystem{scoring.Python, scoring.JavaScript, scoring.Go, scoring.Java} {
		for _, family := range []scoring.Family{synth.SQLInjection, synth.CommandInjection, synth.PathTraversal} {
			scope := scoring.Scope{Family: family, Ecosystem: ecosystem}
			plan.Scopes = append(plan.Scopes, synth.ScopePlan{Scope: scope, Fixes: 2, Blatant: 1})
		}
	}
	return plan
}

func generate(t testing.TB, dir string, plan synth.Plan) synth.World {
	t.Helper()
	world, err := synth.Generate(t.Context(), dir, plan)
	if err != nil {
		t.Fatal(err)
	}
	return world
}

func git(t *testing.T, world synth.World, id manifest.RepositoryID, stdin string, args ...string) string {
	t.Helper()
	_, name, _ := strings.Cut(string(id), "/")
	cmd := exec.Command("git", append([]string{"--git-dir", filepath.Join(world.Mirrors, name+".git")}, args...)...)
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("git %v: %v", args, err)
	}
	return string(out)
}

// detect returns the CWEs flagged anywhere in a revision, by path.
func detect(t *testing.T, world synth.World, id manifest.RepositoryID, revision string) map[string][]scoring.CWE {
	t.Helper()
	dir := t.TempDir()
	git(t, world, id, "", "--work-tree", dir, "checkout", revision, "--", ".")
	paths := strings.Fields(git(t, world, id, "", "ls-tree", "-r", "--name-only", revision))
	findings, err := synth.Detect(t.Context(), os.DirFS(dir), paths)
	if err != nil {
		t.Fatal(err)
	}
	flagged := map[string][]scoring.CWE{}
	for _, f := range findings {
		flagged[f.Path] = append(flagged[f.Path], f.CWEs...)
	}
	return flagged
}

func TestDetectFindsBlatantDefectsOnlyAndIsQuietOnceFixed(t *testing.T) {
	world := generate(t, t.TempDir(), everyScope())
	if len(world.Advisories) != 24 {
		t.Fatalf("got %d advisories, want 24", len(world.Advisories))
	}
	for i, a := range world.Advisories {
		fix := a.Fixes[0]
		changed := strings.Fields(git(t, world, fix.Repository, "", "show", "--format=", "--name-only", fix.Commit))
		if len(changed) != 3 || changed[0] != "CHANGELOG.md" || !strings.Contains(changed[2], "test") {
			t.Fatalf("%s changes %v, want a changelog, a source file and a test", a.Summary, changed)
		}
		var want []scoring.CWE
		if i%2 == 0 {
			want = a.CWEs
		}
		if diff := cmp.Diff(want, detect(t, world, fix.Repository, fix.Commit+"^")[changed[1]]); diff != "" {
			t.Errorf("%s, before the fix (-want +got):\n%s", a.Summary, diff)
		}
		if got := detect(t, world, fix.Repository, fix.Commit)[changed[1]]; got != nil {
			t.Errorf("%s is still flagged after the fix: %v", a.Summary, got)
		}
	}
}

func TestOrdinaryCommitsAreDistinctPlentifulAndSometimesFlagged(t *testing.T) {
	plan := everyScope()
	plan.FixesPerRepository, plan.OrdinaryPerFix = 6, 25
	world := generate(t, t.TempDir(), plan)
	for _, id := range world.Repositories {
		patches := map[string]bool{}
		for line := range strings.Lines(git(t, world, id, git(t, world, id, "", "log", "-p"), "patch-id", "--stable")) {
			patches[strings.Fields(line)[0]] = true
		}
		const root, fixes, ordinary, spare = 1, 6, 150, 15
		if want := root + fixes + ordinary + spare; len(patches) != want {
			t.Errorf("%s has %d distinct patches, want %d", id, len(patches), want)
		}
		var alarms []scoring.CWE
		for _, cwes := range detect(t, world, id, "HEAD") {
			alarms = append(alarms, cwes...)
		}
		slices.Sort(alarms)
		if diff := cmp.Diff([]scoring.CWE{22, 78, 89}, alarms); diff != "" {
			t.Errorf("false alarms at the tip of %s (-want +got):\n%s", id, diff)
		}
	}
}

func TestGenerateIgnoresItsSurroundings(t *testing.T) {
	want := generate(t, t.TempDir(), everyScope())
	home, dir := t.TempDir(), t.TempDir()
	config := "[init]\ndefaultObjectFormat = sha256\n[i18n]\ncommitEncoding = latin1\nthis is not a setting\n"
	if err := os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", home)
	t.Setenv("TZ", "Asia/Kathmandu")
	t.Setenv("LC_ALL", "tr_TR.UTF-8")
	t.Setenv("GIT_OBJECT_DIRECTORY", filepath.Join(home, "missing"))
	for _, run := range []string{"first", "second"} {
		if diff := cmp.Diff(want.Advisories, generate(t, dir, everyScope()).Advisories); diff != "" {
			t.Errorf("%s run (-want +got):\n%s", run, diff)
		}
	}
}

func TestWorldsOfTwoOwnersShareNothing(t *testing.T) {
	dir, seen := t.TempDir(), map[string]bool{}
	for _, owner := range []string{"north", "south"} {
		plan := everyScope()
		plan.Owner = owner
		world := generate(t, dir, plan)
		var marks []string
		for _, id := range world.Repositories {
			marks = append(marks, string(id), git(t, world, id, "", "rev-list", "--max-parents=0", "HEAD"))
		}
		for _, a := range world.Advisories {
			marks = append(marks, a.ID)
		}
		for _, mark := range marks {
			if seen[mark] {
				t.Errorf("%s occurs twice", mark)
			}
			seen[mark] = true
		}
	}
}

func TestGenerateRefusesAnImpossiblePlan(t *testing.T) {
	sql := scoring.Scope{Family: synth.SQLInjection, Ecosystem: scoring.Python}
	for want, plan := range map[string]synth.Plan{
		"no sample code for xss/python": {Scopes: []synth.ScopePlan{{Scope: scoring.Scope{Family: "xss", Ecosystem: scoring.Python}}}},
		"3 of 2 fixes":                  {Scopes: []synth.ScopePlan{{Scope: sql, Fixes: 2, Blatant: 3}}},
		"owner name":                    {Owner: "../up"},
		"negative":                      {OrdinaryPerFix: -1},
	} {
		if _, err := synth.Generate(t.Context(), t.TempDir(), plan); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one saying %q", err, want)
		}
	}
}

func TestDetectFailsOnAFileItCannotRead(t *testing.T) {
	if _, err := synth.Detect(t.Context(), os.DirFS(t.TempDir()), []string{"missing.py"}); !os.IsNotExist(err) {
		t.Errorf("got error %v, want the missing file reported", err)
	}
}

func BenchmarkGenerate48Fixes(b *testing.B) {
	plan := everyScope()
	for i := range plan.Scopes {
		plan.Scopes[i].Fixes = 4
	}
	for b.Loop() {
		generate(b, b.TempDir(), plan)
	}
}

func TestTheGoAndJavaThatItWritesCompile(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs compilers")
	}
	for ecosystem, command := range map[scoring.Ecosystem]string{scoring.Go: "go build ./...", scoring.Java: "javac -d classes src/*/java/app/*.java"} {
		t.Run(string(ecosystem), func(t *testing.T) {
			if _, err := exec.LookPath(strings.Fields(command)[0]); err != nil {
				t.Skip(err)
			}
			plan := everyScope()
			plan.Scopes = slices.DeleteFunc(plan.Scopes, func(s synth.ScopePlan) bool { return s.Scope.Ecosystem != ecosystem })
			plan.FixesPerRepository, plan.OrdinaryPerFix = 6, 25
			world := generate(t, t.TempDir(), plan)
			for _, revision := range []string{world.Advisories[0].Fixes[0].Commit + "^", "HEAD"} {
				build := exec.Command("sh", "-c", command)
				build.Dir = t.TempDir()
				git(t, world, world.Repositories[0], "", "--work-tree", build.Dir, "checkout", revision, "--", ".")
				if out, err := build.CombinedOutput(); err != nil {
					t.Errorf("%s: %v\n%s", revision, err, out)
				}
			}
		})
	}
}
