//go:build cgo

package main

import "fmt"

// Only an explicit empty list is a clean answer.
func Example_readAnswer() {
	lines := map[string]int{"app.py": 20}
	for _, answer := range []string{
		`Here you are: {"findings": [{"path": "app.py", "line": 12, "cwe": "CWE-89"}]}`,
		`{"findings": []}`,
		`Looks good to me!`,
	} {
		report, err := readAnswer(answer, lines)
		fmt.Println("findings:", len(report.Findings), "failed:", err != nil)
	}
	// Output:
	// findings: 1 failed: false
	// findings: 0 failed: false
	// findings: 0 failed: true
}
