// Package preset knows how to run and read a few real detectors.
//
// Every preset works file by file. It is run in a directory that holds nothing
// but source files under neutral names, so no configuration file, ignore file or
// default exclusion of a repository can apply.
package preset

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/assaybench/assay/internal/process"
	"github.com/assaybench/assay/scoring"
)

// A Preset is a command, a reader of its output and a table from its rules to families.
type Preset struct {
	// Install says how to get the tool.
	Install   string
	Ecosystem scoring.Ecosystem
	// Args follow the program. "{config}" stands for the path of Setup.Config.
	Args []string
	// Rules lists every rule, so that a tool's own, often too broad, CWE never decides.
	Rules map[string][]scoring.Family
	// Canary is source in which the tool must report CanaryRule.
	Canary, CanaryExtension, CanaryRule string
	// Prepare finds what the tool needs besides its program.
	Prepare func(process.Tool) (Setup, error)
	// Read parses the tool's standard output. Root is the directory it ran in.
	Read func(stdout []byte, root string) (Output, error)
}

// A Setup is what one installation of a tool consists of.
type Setup struct {
	// Versions name the packages that the tool's own --version leaves out.
	Versions []string
	// Code lists the files and directories that hold the rules.
	Code []string
	// Mounts are further paths that a sandbox must show.
	Mounts []string
	// Config is a configuration file. It is the same on every machine.
	Config []byte
	Env    []string
}

// An Output is what a tool said in one run. Paths are relative to the directory it ran in.
type Output struct {
	Findings []scoring.Finding
	// Read lists the files that the tool says it analysed.
	Read []string
	// Skipped gives the reason for each file that it could not analyse.
	Skipped map[string]string
}

var presets = map[string]Preset{"bandit": bandit, "eslint": eslint, "ruff": ruff}

// Names returns the names of the presets, sorted.
func Names() []string { return slices.Sorted(maps.Keys(presets)) }

// Lookup returns the preset with a name, which is also that of its program.
func Lookup(name string) (Preset, bool) {
	preset, ok := presets[name]
	return preset, ok
}

// A table lists the rules of each family. The empty family holds the rules that have none.
type table map[scoring.Family][]string

func (t table) rules(prefix string) map[string][]scoring.Family {
	rules := map[string][]scoring.Family{}
	for _, family := range slices.Sorted(maps.Keys(t)) {
		for _, rule := range t[family] {
			if family == "" {
				rules[prefix+rule] = []scoring.Family{}
			} else {
				rules[prefix+rule] = append(rules[prefix+rule], family)
			}
		}
	}
	return rules
}

func relative(root, path string) string {
	if rest, err := filepath.Rel(root, path); err == nil {
		path = rest
	}
	return filepath.ToSlash(filepath.Clean(path))
}
