// Package floor is a toy detector with a quality floor in its test. Copy
// detector_test.go and testdata, and put your own detector in place of Detect.
package floor

import (
	"context"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/assaybench/assay/scoring"
)

var builtQuery = regexp.MustCompile(`\.execute\((f"|"[^"]*" [+%] )`)

// Detect flags each query that is built from strings in the call that runs it.
func Detect(_ context.Context, dir string) ([]scoring.Finding, error) {
	var findings []scoring.Finding
	files := os.DirFS(dir)
	err := fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		source, err := fs.ReadFile(files, path)
		for i, line := range strings.Split(string(source), "\n") {
			if builtQuery.MatchString(line) {
				findings = append(findings, scoring.Finding{Rule: "built-query", Path: path, Line: i + 1, CWEs: []scoring.CWE{89}})
			}
		}
		return err
	})
	return findings, err
}
