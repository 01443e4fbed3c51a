package scoringtest

import (
	"io/fs"
	"path"
	"strings"
)

// Semgrep keeps rules in NAME.yaml, the code to try them on in NAME.py or
// NAME.test.yaml, and that code as their fixes leave it in NAME.fixed.py.

// isFixedCopy reports whether a file is another fixture after Semgrep's fixes,
// whose labels no longer hold.
func isFixedCopy(fsys fs.FS, name string) bool {
	dir, base := path.Split(name)
	before, after, found := strings.Cut(base, ".fixed.")
	if !found {
		return false
	}
	_, err := fs.Stat(fsys, dir+before+"."+after)
	return err == nil
}

// ruleFile returns the file of Semgrep rules that a fixture is or belongs to, or "" if it has none.
func (s Suite) ruleFile(fixture string) string {
	stem := strings.TrimSuffix(strings.TrimSuffix(fixture, path.Ext(fixture)), ".test")
	for _, name := range []string{stem + ".yaml", stem + ".yml"} {
		if rules := string(s.files[name]); strings.HasPrefix(rules, "rules:") || strings.Contains(rules, "\nrules:") {
			return name
		}
	}
	return ""
}
