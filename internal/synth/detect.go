package synth

import (
	"context"
	"io/fs"
	"regexp"
	"strings"

	"github.com/assaybench/assay/scoring"
)

// builtString matches a first argument that is assembled on the spot.
const builtString = `\((?:f["']|` + "`[^`]*" + `\$\{|(?:\w+|"[^"]*") \+ )`

var rules = []struct {
	family  scoring.Family
	id      string
	pattern *regexp.Regexp
	message string
}{
	{SQLInjection, "built-query", regexp.MustCompile(`\.(?:execute|executeQuery|prepare|query|QueryRow)` + builtString), "The query is built from strings."},
	{CommandInjection, "built-command", regexp.MustCompile(`\b(?:os\.system|subprocess\.run|exec|execSync)` + builtString + `|"sh", "-c", "[^"]*"\+`), "The shell command is built from strings."},
	{PathTraversal, "built-path", regexp.MustCompile(`\b(?:open|readFile|readFileSync|ReadFile|FileInputStream)` + builtString), "The file's path is built from strings."},
}

// Detect is an example detector. It reads the files of tree that paths
// names, and flags each line that builds a query, a command or a path inside
// the call that uses it. It follows no data, so it misses a string built one
// line earlier and flags one built from constants.
func Detect(ctx context.Context, tree fs.FS, paths []string) ([]scoring.Finding, error) {
	findings := []scoring.Finding{}
	for _, path := range paths {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		source, err := fs.ReadFile(tree, path)
		if err != nil {
			return nil, err
		}
		for i, line := range strings.Split(string(source), "\n") {
			findings = append(findings, scanLine(path, i+1, line)...)
		}
	}
	return findings, nil
}

func scanLine(path string, number int, line string) []scoring.Finding {
	// Most lines build no string, and this is far cheaper than the patterns.
	if !strings.ContainsAny(line, "+{") {
		return nil
	}
	var findings []scoring.Finding
	for _, rule := range rules {
		if rule.pattern.MatchString(line) {
			findings = append(findings, scoring.Finding{
				Rule:    rule.id,
				Path:    path,
				Line:    number,
				CWEs:    []scoring.CWE{weaknesses[rule.family].cwe},
				Message: rule.message,
			})
		}
	}
	return findings
}
