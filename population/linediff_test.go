package population

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestLinesShareASymbolIfTheyAreEqualAndOnBothSides(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	lines := func() (lines []string) {
		for range random.IntN(12) {
			lines = append(lines, "abcde"[:random.IntN(6)])
		}
		return lines
	}
	for range 1000 {
		before, after := lines(), lines()
		symbols, next := map[string]rune{}, rune(firstSymbol)
		for _, line := range after {
			if symbols[line] == 0 && slices.Contains(before, line) {
				symbols[line], next = next, next+1
			}
		}
		named := func(line string, symbol rune) bool { return symbols[line] == symbol }
		if ofBefore, ofAfter := sharedSymbols(before, after); !slices.EqualFunc(before, ofBefore, named) || !slices.EqualFunc(after, ofAfter, named) {
			t.Fatalf("%q and %q got %v and %v, want those of %v", before, after, ofBefore, ofAfter, symbols)
		}
	}
}
