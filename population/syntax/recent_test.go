package syntax_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
)

func TestAnOutlineDoesNotDependOnWhatWasParsedBefore(t *testing.T) {
	t.Parallel()
	// Each language has frames, parted by "|", and pieces to put in one. N is a number. The last piece is broken.
	for language, parts := range map[population.Language][]string{
		population.JavaScript: {
			"function outerN() {\n%s}\n|(function () {\n%s})()\n|namespace: {\n%s}\n|%s",
			"function plainN(a) {\n  // about the number N, at some length\n  const inner = () => {\n    return a + N\n  }\n  return { get() { return inner } }\n}\n",
			"exports.someValueN = function () { return /[{]N/.test(`${N}`) }\n", "class ShapeN {\n  area() { return N * this.widthOfIt }\n}\n",
			"const aRatherLongNameN = someOtherName\n", "const moduleN = require('./the/module/N');\n", "(function () { /* runs at once */ go(N) })()\n", "function brokenN( {\n",
		},
		population.Python: {
			"class OuterN:\n%s|def Outer0():\n%s|class Outer0:\n  if a:\n%s",
			"    def plainN(self):\n        \"\"\"About the number N, at some length.\"\"\"\n        def inner():\n            return N  # why\n        return inner\n",
			"    @decorated\n    def oldN(self):\n        print 'the number is N, it seems'\n", "    class InnerN: pass\n", "    'a docstring, or else statement N'\n",
			"    if a_rather_long_condition(N):\n        x = N\n", "        deeper_than_the_rest = N\n", "    def brokenN(:\n",
		},
		"java": {
			"class OuterN {\n%s}\n",
			"  int plainN() {\n    // about the number N, at some length\n    return new Object() { int inner() { return N; } }.inner();\n  }\n",
			"  Runnable fieldN = () -> { /* later */ go(N); };\n", "  static { aRatherLongName = N; }\n", "  void brokenN( {\n",
		},
	} {
		random, seasoned := rand.New(rand.NewPCG(3, 4)), syntax.New()
		numbered := func(text string, below int) string {
			return strings.ReplaceAll(text, "N", fmt.Sprint(random.IntN(below)))
		}
		piece := func() string { return numbered(parts[1+random.IntN(len(parts)-2)], 1000) }
		var pieces []string
		for range 40 {
			pieces = append(pieces, piece())
		}
		for round := range 60 {
			for range 1 + random.IntN(3) {
				at := random.IntN(len(pieces))
				pieces = slices.Replace(pieces, at, at+1, piece(), piece())
				at = random.IntN(len(pieces))
				pieces = slices.Delete(pieces, at, at+1)
			}
			shown := slices.Clone(pieces)
			if round%10 == 9 {
				shown[random.IntN(len(shown))] = parts[len(parts)-1]
			}
			frames := strings.Split(parts[0], "|")
			source := []byte(strings.Replace(numbered(frames[round/3%len(frames)], 2), "%s", strings.Join(shown, ""), 1))
			var outlines [2]population.Outline
			for i, parser := range []population.Parser{syntax.New(), seasoned} {
				var err error
				if outlines[i], err = parser.Parse(t.Context(), language, source); err != nil {
					t.Fatal(err)
				}
				outlines[i].Tokens = nil
			}
			if diff := cmp.Diff(outlines[0], outlines[1]); diff != "" {
				t.Fatalf("%s, round %d (-afresh +after others):\n%s", language, round, diff)
			}
		}
	}
}
