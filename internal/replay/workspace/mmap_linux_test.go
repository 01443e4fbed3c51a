package workspace_test

import (
	"io"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/assaybench/assay/internal/replay/workspace"
)

func TestAWriteThroughAMemoryMapDoesNotSurvive(t *testing.T) {
	tree := workspace.Literal(map[string][]byte{"a/x": []byte("text")})
	for wary, flags := range map[bool]int{false: 0, true: unix.O_NOATIME} {
		dir := workspace.NewDir(scratch(t)+"/head", wary)
		for range 3 {
			if err := dir.MoveTo(t.Context(), tree); err != nil {
				t.Fatal(err)
			}
			file := must(os.OpenFile(dir.Path()+"/a/x", os.O_RDONLY|unix.O_NOATIME, 0))
			if got := string(must(io.ReadAll(file))); file.Close() != nil || got != "text" {
				t.Fatalf("wary is %t: got %q", wary, got)
			}
			scribble(dir.Path()+"/a/x", flags)
		}
	}
}
