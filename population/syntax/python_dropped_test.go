package syntax_test

import (
	"testing"

	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/syntax"
)

func TestTheRarerFormsOfPython2AreMarked(t *testing.T) {
	for source, dropped := range map[string]bool{
		"try: f()\nexcept A as (e): pass": true, "def f(a, (b, c)): pass": true, "g = lambda (a): 1": true, "x = f(a <> b)": true,
		"x = [ur'a']": true, "x = f(`a`)": true, "assert n < 2L << 3": true, "os.umask(002)": true,
		"if a:\n        b()\n\tc()": true, "if a:\n    if b:\n\tc()": true,
		"if a:\n\tif b:\n\t    c()\n\td(100, '<>', lambda a: (a, 0.02))": false, "with f() as (a, b): pass": false,
		"try: f()\nexcept (a.B, C) as e: pass": false, "def f(a=(1, 2), *b: (int)): pass": false,
	} {
		outline, err := syntax.New().Parse(t.Context(), population.Python, []byte(source+"\n"))
		if err != nil || (len(outline.Errors) > 0) != dropped {
			t.Errorf("%q: error %v, faults at %v", source, err, outline.Errors)
		}
	}
}
