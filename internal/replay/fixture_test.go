package replay_test

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/assaybench/assay/internal/attempts"
	"github.com/assaybench/assay/internal/git"
	"github.com/assaybench/assay/internal/lang"
	"github.com/assaybench/assay/internal/replay"
	"github.com/assaybench/assay/internal/testing/gittest"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/store"
)

// A fixture is a repository, a store on disk, and a job over one case for each commit but the first.
type fixture struct {
	replay.Job
	t        *testing.T
	storeDir string
	repoDir  string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newFixture(t *testing.T, first gittest.Files, pushes ...gittest.Files) *fixture {
	t.Helper()
	repo := gittest.New(t)
	changes := []gittest.Change{{Message: "Begin", Files: first}}
	for _, files := range pushes {
		changes = append(changes, gittest.Change{Message: "Fix CVE-2020-0001", Files: files})
	}
	commits := repo.Commits(changes...)
	f := openFixture(t, t.TempDir(), repo.Dir)
	batch, present := f.Store.Batch(), maps.Clone(first)
	for i, files := range pushes {
		f.Cases = append(f.Cases, must(store.Add(batch, caseOf(commits[i], commits[i+1], present, files))))
		maps.Copy(present, files)
	}
	if err := batch.Commit(t.Context()); err != nil {
		t.Fatal(err)
	}
	return f
}

func openFixture(t *testing.T, storeDir, repoDir string) *fixture {
	f := &fixture{t: t, storeDir: storeDir, repoDir: repoDir}
	f.Job = replay.Job{
		Job: attempts.Job{
			Store:  must(store.Open(t.Context(), must(store.Dir(storeDir)), store.Options{})),
			Run:    digest.Digest("sha256:" + strings.Repeat("0", 64)),
			Policy: attempts.DefaultPolicy(),
		},
		Workers: 1,
		Locate:  func(context.Context, manifest.RepositoryID) (string, error) { return repoDir, nil },
	}
	t.Cleanup(func() { _ = f.Store.Close() })
	return f
}

func caseOf(base, head git.ID, before, files gittest.Files) manifest.Case {
	push := manifest.Case{
		Repository: "example.invalid/o/r", Ecosystem: scoring.JavaScript,
		Base: manifest.Tree{Commit: manifest.GitID(base)}, Head: manifest.Tree{Commit: manifest.GitID(head)},
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if !lang.IsSource(path) || files[path] == gittest.Removed {
			continue
		}
		change := scoring.Change{Path: path}
		if _, existed := before[path]; existed {
			change.BasePath = path
		}
		if ecosystem := lang.OfPath(path).Ecosystem; ecosystem != scoring.JavaScript {
			push.Ecosystem = ecosystem
		}
		push.Changes = append(push.Changes, change)
	}
	return push
}

// numbered returns a fixture of n pushes, each of which puts its number in app.py.
func numbered(t *testing.T, n int) *fixture {
	var pushes []gittest.Files
	for i := range n {
		pushes = append(pushes, gittest.Files{"app.py": fmt.Sprintf("eval(x) # %d\n", i)})
	}
	return newFixture(t, gittest.Files{"app.py": "pass\n", "other.py": "pass\n"}, pushes...)
}

func (f *fixture) use(arm *replay.Arm) {
	f.t.Helper()
	identity, err := arm.Identify(f.t.Context())
	if err != nil {
		f.t.Fatal(err)
	}
	f.Arm, f.Identity = arm, must(store.Put(f.t.Context(), f.Store, identity))
}

type detectFunc = func(context.Context, *replay.View) (replay.Report, error)

func (f *fixture) useFunc(detect detectFunc) {
	f.use(replay.FromFunc(replay.Func{Spec: replay.Spec{Name: "test", Version: "1"}, Detect: detect}))
}

// useScript makes the arm a shell script, in which "report RESULTS [MORE]" prints SARIF.
func (f *fixture) useScript(body string, spec replay.Spec) {
	f.t.Helper()
	dir := f.t.TempDir()
	write(f.t, filepath.Join(dir, "detect.sh"), scriptPrelude+body+"\n")
	spec.Command = append([]string{"./detect.sh"}, spec.Command...)
	f.use(must(replay.New(spec, dir)))
}

const scriptPrelude = `#!/bin/sh
report() { printf '{"version":"2.1.0","runs":[{"tool":{"driver":{"name":"t"}},"results":[%s]%s}]}' "$1" "${2:+,$2}"; }
at() { printf '"locations":[{"physicalLocation":{"artifactLocation":{"uri":"%s"},"region":{"startLine":1}}}]' "$1"; }
finding() { printf '{"ruleId":"R","message":{"text":"%s"},%s}' "$2" "$(at "$1")"; }
readall() { cat ./*.py >/dev/null; }
`

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		t.Fatal(err)
	}
}

// run runs the job and returns its observations, by case in the order of the pushes and then by roll.
func (f *fixture) run() []manifest.Observation {
	f.t.Helper()
	if err := replay.Run(f.t.Context(), f.Job); err != nil {
		f.t.Fatal(err)
	}
	return f.observations()
}

func (f *fixture) collect() attempts.Collected { return must(f.Collect(f.t.Context())) }

func (f *fixture) observations() []manifest.Observation {
	var all []manifest.Observation
	for _, ref := range f.collect().Observations {
		all = append(all, must(store.Get(f.t.Context(), f.Store, ref)))
	}
	slices.SortStableFunc(all, func(a, b manifest.Observation) int {
		return slices.Index(f.Cases, a.Case) - slices.Index(f.Cases, b.Case)
	})
	return all
}

func states(observations []manifest.Observation) map[manifest.State]int {
	counts := map[manifest.State]int{}
	for _, o := range observations {
		counts[o.State]++
	}
	return counts
}

// flagEval reports each changed file that calls eval, with its text as the message.
func flagEval(_ context.Context, view *replay.View) (report replay.Report, err error) {
	for _, path := range view.Changed {
		text, err := fs.ReadFile(view.Head, path)
		if err != nil {
			return report, err
		}
		if strings.Contains(string(text), "eval") {
			report.Findings = append(report.Findings, scoring.Finding{Rule: "R", Path: path, Line: 1, Message: strings.TrimSpace(string(text))})
		}
	}
	return report, nil
}

// useLines is useScript for an arm that prints "path:line: text".
func (f *fixture) useLines(body string, args ...string) {
	f.t.Helper()
	f.useScript(body, replay.Spec{Format: replay.Lines, Command: args})
}

// message runs the job, and returns the text of its only finding.
func (f *fixture) message() string {
	f.t.Helper()
	o := f.run()[0]
	if len(o.Findings) != 1 {
		f.t.Fatalf("got %+v", o)
	}
	return o.Findings[0].Message
}
