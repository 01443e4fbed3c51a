package workspace_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assaybench/assay/internal/replay/workspace"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/scoring"
)

func TestTheDiffOfCutsOnlyAddsAndGitAppliesIt(t *testing.T) {
	random, files, dir := rand.New(rand.NewPCG(1, 2)), map[string][]byte{}, t.TempDir()
	var cuts []manifest.Cut
	for i := range 200 {
		cut, text := manifest.Cut{Path: fmt.Sprintf("f%d.py", i)}, ""
		lines := 1 + random.IntN(30)
		for line := 1; line <= lines; line++ {
			text += []string{"}\n", "\n", "x\r\n", "-- y\n"}[random.IntN(4)] // Few distinct lines mislead a search.
			if random.IntN(6) == 0 || line == lines && len(cut.Lines) == 0 {
				cut.Lines = append(cut.Lines, scoring.Lines{Start: line, End: line})
			}
		}
		if i%2 == 0 {
			text = strings.TrimRight(text[:len(text)-1], "\r") + "z"
		}
		files[cut.Path], cuts = []byte(text), append(cuts, cut)
	}
	head := workspace.Literal(files)
	base, err := head.Without(t.Context(), cuts)
	if err != nil {
		t.Fatal(err)
	}
	diff, err := workspace.Diff(t.Context(), base, head)
	if err != nil || bytes.Count(diff, []byte("\n-")) != len(files) {
		t.Fatalf("%v: a line but a header starts with -:\n%s", err, diff)
	}
	if err := workspace.NewDir(filepath.Join(dir, "w"), false).MoveTo(t.Context(), base); err != nil {
		t.Fatal(err)
	}
	apply := exec.CommandContext(t.Context(), "git", "apply", "--whitespace=nowarn")
	apply.Dir, apply.Stdin = filepath.Join(dir, "w"), bytes.NewReader(diff)
	if output, err := apply.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for name, want := range files {
		if got, _ := os.ReadFile(filepath.Join(dir, "w", name)); !bytes.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
