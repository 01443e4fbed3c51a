package outcomes

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
)

// published holds a baseline for each preset in a directory for each suite, as its script writes them.
//
//go:embed published
var published embed.FS

// presetRules say what each published preset checks.
var presetRules = map[string]string{
	"bandit":  "all its checks",
	"ruff":    "its S rules",
	"eslint":  "every rule of eslint-plugin-security",
	"semgrep": "the security rules of semgrep/semgrep-rules",
	"gosec":   "all its rules",
}

// PublishedOn returns the outcomes that come with Assay for the whole of a method's suite.
func PublishedOn(method Method) (entrants []Entrant, _ error) {
	method.Filter, method.Sample = "", Sample{}
	files, err := fs.Glob(published, "published/*/*.json")
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		text, err := published.ReadFile(file)
		if err != nil {
			return nil, err
		}
		sheet, err := parse(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		if sheet.Method == method {
			command := fmt.Sprintf("assay try --suite %s --arm %s", path.Base(path.Dir(file)), sheet.Arm)
			entrants = append(entrants, Entrant{sheet, Published, presetRules[sheet.Arm], command})
		}
	}
	return entrants, nil
}
