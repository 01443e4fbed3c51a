package endtoend_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assaybench/assay/internal/testing/testenv"
)

// output runs a program in dir, with additions to this process's environment, and returns its stdout.
func output(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	dependOnSources()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, &stderr)
	}
	return strings.TrimSpace(string(stdout))
}

// published returns the commit at HEAD, and an environment in which Go fetches it through git from the
// checkout and its dependencies from this machine's module cache. Nothing is added to that cache.
func published(t *testing.T) (commit string, env []string) {
	git := testenv.Tool(t, "git")
	if _, err := os.Stat(filepath.Join(checkout, ".git")); err != nil {
		t.Skip("the source is not a git checkout")
	}
	origin := t.TempDir()
	output(t, origin, nil, git, "init", "--quiet", "--bare", "--initial-branch=main")
	output(t, origin, nil, git, "fetch", "--quiet", "--update-shallow", checkout, "HEAD:refs/heads/main")
	return output(t, origin, nil, git, "rev-parse", "HEAD"), []string{
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://" + origin + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
		"GOPRIVATE=" + module, "GONOPROXY=", "GONOSUMDB=*", "GOWORK=off", "GOMODCACHE=" + t.TempDir(),
		"GOPROXY=file://" + filepath.Join(output(t, checkout, nil, "go", "env", "GOMODCACHE"), "cache", "download"),
		// With paths trimmed, the build cache serves a new module cache too.
		"GOFLAGS=-trimpath -modcacherw -buildvcs=false",
	}
}

const libraryUser = `package main

import (
	"fmt"

	"github.com/assaybench/assay/scoring"
)

func main() { fmt.Println(scoring.Rate{Count: 20, Of: 20}.Interval()) }
`

func TestTheCommittedTreeInstallsAndImports(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles every dependency again")
	}
	t.Parallel()
	commit, env := published(t)

	t.Run("go install gives a binary that runs the demo", func(t *testing.T) {
		m := newMachine(t)
		output(t, m.dir, append(env, "GOBIN="+m.dir), "go", "install", module+"/cmd/assay@"+commit)
		m.program = filepath.Join(m.dir, "assay")
		wantWords(t, m.run(0, "--version").stdout.String(), "assay version v")
		result := m.run(0, "demo", "--dir", "demo", "--json").document().Result
		wantShape(t, m.run(0, "verify", "--store", "demo/store", "--json", result), `{"ok": true, "recomputed": true}`)
	})

	t.Run("another module imports scoring without cgo", func(t *testing.T) {
		m, env := newMachine(t), append(env, "CGO_ENABLED=0")
		m.write("go.mod", "module user.invalid/library\n")
		m.write("main.go", libraryUser)
		output(t, m.dir, env, "go", "get", module+"/scoring@"+commit)
		wantEqual(t, "the interval of 20 in 20", output(t, m.dir, env, "go", "run", "."), "[83.9%, 100.0%]")
	})
}
