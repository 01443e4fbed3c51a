package endtoend_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/assaybench/assay/internal/synth"
	"github.com/assaybench/assay/scoring"
)

const module = "github.com/assaybench/assay"

var (
	checkout = must(filepath.Abs("../../.."))
	detector = must(filepath.Abs("testdata/detector.sh"))
	// scratch holds the binary, and the worlds that tests share.
	scratch string
)

func TestMain(m *testing.M) {
	scratch = must(os.MkdirTemp("", "assay-endtoend-"))
	status := m.Run()
	check(os.RemoveAll(scratch))
	os.Exit(status)
}

var binary = sync.OnceValue(func() string {
	path := filepath.Join(scratch, "assay")
	if output, err := exec.Command("go", "build", "-o", path, module+"/cmd/assay").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("building assay: %v\n%s", err, output))
	}
	return path
})

// dependOnSources lists the checkout. The test cache sees only what this
// process opens, and would otherwise repeat a pass after the command had changed.
var dependOnSources = sync.OnceFunc(func() {
	_ = filepath.WalkDir(checkout, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path != checkout && entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		return err
	})
})

// must and check are for set-up, where an error means that nothing can be tested.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

var queries = scoring.Scope{Family: synth.SQLInjection, Ecosystem: scoring.Python}

// The small world has two repositories with four fixes, three of which the detector finds.
const (
	smallFixes, smallHits = 4, 3
	smallOrdinary         = 4
	smallCases            = smallFixes * (2 + smallOrdinary)
)

var smallWorld = sync.OnceValue(func() synth.World {
	return must(synth.Generate(context.Background(), scratch, synth.Plan{
		Owner: "small", FixesPerRepository: 2, Scopes: []synth.ScopePlan{{Scope: queries, Fixes: smallFixes, Blatant: smallHits}},
	}))
})

// onSmallWorld returns the arguments of a command that takes advisories.
func onSmallWorld(command string, more ...string) []string {
	return append([]string{command, "--advisories", smallWorld().AdvisoryDir, "--ordinary", fmt.Sprint(smallOrdinary)}, more...)
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func wantWords(t *testing.T, text string, phrases ...string) {
	t.Helper()
	unwrapped := strings.Join(strings.Fields(text), " ")
	for _, phrase := range phrases {
		if !strings.Contains(unwrapped, phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
}
