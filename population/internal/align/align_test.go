package align_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/assaybench/assay/population/internal/align"
)

func TestHunksOfWholeLinesTurnOneTextIntoTheOther(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	lines := func(most int) (lines []string) {
		for range random.IntN(most) {
			lines = append(lines, strings.Repeat("x", random.IntN(3)*90)+fmt.Sprint(random.IntN(4)))
		}
		return lines
	}
	for range 2000 {
		old := lines(30)
		edited := slices.Clone(old)
		for range random.IntN(4) {
			at := random.IntN(len(edited) + 1)
			edited = slices.Replace(edited, at, min(len(edited), at+random.IntN(3)), lines(3)...)
		}
		before, after := strings.Join(old, "\n"), strings.Join(edited, "\n")
		rebuilt, done := "", 0
		for _, h := range align.Hunks([]byte(before), []byte(after)) {
			rebuilt += before[done:h.OldStart]
			if len(rebuilt) != h.NewStart || rebuilt != "" && !strings.HasSuffix(rebuilt, "\n") {
				t.Fatalf("%+v is out of place between %q and %q", h, before, after)
			}
			rebuilt, done = rebuilt+after[h.NewStart:h.NewEnd], h.OldEnd
		}
		if rebuilt+before[done:] != after {
			t.Fatalf("the hunks do not turn %q into %q", before, after)
		}
	}
}

func TestEditsFarApartAreHunksOfTheirOwn(t *testing.T) {
	var middle strings.Builder
	for i := range 1000 {
		fmt.Fprintln(&middle, "line", i)
	}
	n := middle.Len()
	got := align.Hunks([]byte("a\n"+middle.String()+"y\n"), []byte("bb\n"+middle.String()+"z\n"))
	if want := []align.Hunk{{OldEnd: 2, NewEnd: 3}, {OldStart: 2 + n, OldEnd: 4 + n, NewStart: 3 + n, NewEnd: 5 + n}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
