package proof_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/population/proof"
)

const (
	repository = "example.invalid/synthetic/greeter"
	exploit    = `./greet '$ASSAY_MARKER'`
)

// greeter returns a fix to a script that expanded its argument.
func greeter(t *testing.T) (*gittest.Repo, proof.Fix) {
	t.Helper()
	repo := gittest.New(t)
	repo.Commits(
		gittest.Change{Message: "Add", Files: gittest.Files{"bin/greet": gittest.Executable("#!/bin/sh\neval echo hello \"$1\"\n"), "greet": gittest.Symlink("bin/greet")}},
		gittest.Change{Message: "Fix", Files: gittest.Files{"bin/greet": gittest.Executable("#!/bin/sh\necho hello \"$1\"\n")}},
	)
	return repo, proof.Fix{Repository: repository, Dir: repo.Dir, Commit: "main"}
}

func shell(script string) proof.Check { return proof.Check{Command: []string{"sh", "-c", script}} }

func prove(t *testing.T, fix proof.Fix, check proof.Check) manifest.Proof {
	t.Helper()
	got, err := proof.Prove(t.Context(), fix, check)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func TestOnlyADifferenceInTheMarkerDemonstrates(t *testing.T) {
	_, fix := greeter(t)
	onFixed := func(script string) string { return exploit + "; grep -q eval greet || " + script }
	tests := []struct {
		name, script string
		want         bool
	}{
		{"the marker on standard output", exploit, true},
		{"the marker in the effect file", `./greet '$ASSAY_MARKER >$ASSAY_EFFECT'`, true},
		{"the marker read from its file", `./greet '$(cat $ASSAY_MARKER_FILE)'`, true},
		{"the marker in two writes after much output", `head -c 100000 /dev/zero; ` + exploit + ` | tr -d '\n' | dd bs=1 2>/dev/null`, true},
		{"a child left running", "sleep 30 >/dev/null 2>&1 & " + exploit, true},
		{"always echoes", `echo $ASSAY_MARKER`, false},
		{"never echoes", `./greet world`, false},
		{"the marker on standard error alone", exploit + " >&2", false},
		{"its own word for success", `grep -q eval greet && echo VERIFIED confidence=1.0; true`, false},
		{"only on the fix", `grep -q eval greet || echo $ASSAY_MARKER`, false},
		{"fails on the fix", onFixed("exit 1"), false},
		{"crashes on the fix", onFixed("kill -KILL $$"), false},
		{"fails after the marker", exploit + "; ! grep -q eval greet", false},
		{"echoes on its first run alone", "mkdir " + filepath.Join(t.TempDir(), "once") + " && echo $ASSAY_MARKER; true", false},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			if got := prove(t, fix, shell(test.script)); got.Demonstrated() != test.want {
				t.Errorf("Demonstrated() = %t for %+v", !test.want, got)
			}
		})
	}
}

func TestTimeoutProvesNothing(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	_, fix := greeter(t)
	check := shell(exploit + "; grep -q eval greet || exec sleep 30")
	check.Timeout = time.Second
	if got := prove(t, fix, check); got.Demonstrated() || got.Fixed[0].Ending != manifest.OutOfTime {
		t.Errorf("got %+v, want a timeout on the fix", got)
	}
}

func TestProofIsBoundToItsPairAndHoldsNoExploit(t *testing.T) {
	repo, fix := greeter(t)
	var output bytes.Buffer
	check := shell("echo stolen-data; " + exploit)
	check.Output = &output
	got := prove(t, fix, check)

	seen, unseen := manifest.Sighting{Ending: manifest.ExitedZero, MarkerSeen: true}, manifest.Sighting{Ending: manifest.ExitedZero}
	want := manifest.Proof{
		Repository: repository, Check: got.Check,
		Commit: manifest.GitID(repo.Git("rev-parse", "main")), Parent: manifest.GitID(repo.Git("rev-parse", "main^")),
		Vulnerable: []manifest.Sighting{seen, seen}, Fixed: []manifest.Sighting{unseen, unseen},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	record, err := json.Marshal(got)
	if err != nil || bytes.Contains(record, []byte("stolen")) || !strings.Contains(output.String(), "stolen-data") {
		t.Errorf("the output must reach the caller and not the record: %s, %v", record, err)
	}
	if (manifest.Proof{Repository: repository, Commit: want.Commit, Parent: want.Parent, Check: want.Check}).Demonstrated() {
		t.Error("a proof with no runs is demonstrated")
	}
}

func TestEachRunIsFreshAndDisposable(t *testing.T) {
	_, fix := greeter(t)
	t.Setenv("ASSAY_IDENTITY", "a custodian's key")
	var output bytes.Buffer
	check := shell(`test ! -e .git && test -z "$ASSAY_IDENTITY" && mkdir dirty && touch dirty/file && chmod 500 dirty && echo $ASSAY_MARKER $PWD`)
	check.Output = &output
	prove(t, fix, check)

	words := strings.Fields(output.String())
	if distinct := slices.Compact(slices.Sorted(slices.Values(words))); len(distinct) != 8 {
		t.Fatalf("want four markers and four directories, got:\n%s", &output)
	}
	for dir := range slices.Chunk(words, 2) {
		if _, err := os.Stat(dir[1]); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("%s was left behind: %v", dir[1], err)
		}
	}
}

func TestDigestCoversTheCheck(t *testing.T) {
	_, fix := greeter(t)
	run := func(script string, args ...string) manifest.Proof {
		path := filepath.Join(t.TempDir(), "check.sh")
		if err := os.WriteFile(path, []byte(script), 0o600); err != nil {
			t.Fatal(err)
		}
		return prove(t, fix, proof.Check{Command: append([]string{"sh", "{check}/check.sh"}, args...), Files: []string{path}})
	}
	first := run(exploit)
	if diff := cmp.Diff(first, run(exploit)); diff != "" || !first.Demonstrated() {
		t.Errorf("the same check, kept elsewhere, must give the same demonstrated proof:\n%s", diff)
	}
	if first.Check == run(exploit+" #").Check || first.Check == run(exploit, "more").Check {
		t.Error("the digest misses a change to the file or the arguments")
	}
}

func TestProveRefuses(t *testing.T) {
	repo, fix := greeter(t)
	at := func(commit string) proof.Fix { return proof.Fix{Repository: repository, Dir: repo.Dir, Commit: commit} }
	named := func(name string) string {
		tree := repo.GitInput("100644 blob "+repo.Git("rev-parse", "main:greet")+"\t"+name+"\n", "mktree")
		return repo.Git("-c", "user.name=synthetic", "-c", "user.email=synthetic@example.invalid", "commit-tree", "-p", "main", "-m", "Odd", tree)
	}
	tests := []struct {
		name  string
		fix   proof.Fix
		check proof.Check
		want  string
	}{
		{"a root commit", at("main^"), shell("true"), "no parent"},
		{"an unknown commit", at("absent"), shell("true"), "absent"},
		{"no identity", proof.Fix{Dir: repo.Dir, Commit: "main"}, shell("true"), "identity"},
		{"no command", fix, proof.Check{}, "no command"},
		{"a missing program", fix, proof.Check{Command: []string{"./absent"}}, "absent"},
		{"a missing file", fix, proof.Check{Command: []string{"true"}, Files: []string{"absent.py"}}, "absent.py"},
		{"an unreadable effect", fix, shell("mkdir $ASSAY_EFFECT"), "ASSAY_EFFECT"},
		{"a tree that leads out", at(named("..")), shell("true"), "unsafe name"},
		{"a tree that holds a repository", at(named(".GIT")), shell("true"), "unsafe name"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if _, err := proof.Prove(t.Context(), test.fix, test.check); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("error = %v, want %q", err, test.want)
			}
		})
	}
}

type writerFunc func()

func (f writerFunc) Write(p []byte) (int, error) { f(); return len(p), nil }

func TestInterruptionLeavesNoProof(t *testing.T) {
	_, fix := greeter(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	check := shell("echo started; exec sleep 30")
	check.Output = writerFunc(cancel)
	if _, err := proof.Prove(ctx, fix, check); !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v", err)
	}
}
