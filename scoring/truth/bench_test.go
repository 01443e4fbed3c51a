package truth_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assaybench/assay/scoring"
	"github.com/assaybench/assay/scoring/truth"
)

// BenchmarkFiles reads a table of 10,000 cases and a log with ten findings in each, and scores them.
func BenchmarkFiles(b *testing.B) {
	const cases = 10_000
	var rows, findings strings.Builder
	rows.WriteString("path,line,cwe,vulnerable\n")
	weaknesses := []int{22, 79, 89}
	for i := range cases {
		fmt.Fprintf(&rows, "src/%d.py,10-40,%d,%t\n", i, weaknesses[i%3], i%2 == 0)
		for n := range 10 {
			fmt.Fprintf(&findings, "src/%d.py:%d:%d ", i, 1+12*n, weaknesses[n%3])
		}
	}
	dir := write(b, files{"truth.csv": rows.String(), "all.sarif": scan(findings.String())})
	b.ReportAllocs()
	for b.Loop() {
		expected, err := truth.Read(filepath.Join(dir, "truth.csv"), scoring.Vocabulary{})
		if err != nil {
			b.Fatal(err)
		}
		if result, err := expected.Score(filepath.Join(dir, "all.sarif"), ""); err != nil || result.Findings != 10*cases {
			b.Fatalf("scored %d findings: %v", result.Findings, err)
		}
	}
}
