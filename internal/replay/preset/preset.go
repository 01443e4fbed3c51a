// Package preset holds the arm files that come with Assay, and the readers that some of them need.
//
// A preset is NAME.toml here, and is an arm file like any other. Its reader, if it
// names one, is what only code can do: finding the parts of a tool, or reading its output.
package preset

import (
	"context"
	"embed"
	"maps"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/input/tomlfile"
	"github.com/assaybench/assay/internal/process"
	"github.com/assaybench/assay/internal/replay/format"
	"github.com/assaybench/assay/scoring"
)

//go:embed *.toml
var files embed.FS

// A Preset is an arm file.
type Preset struct {
	Text []byte `toml:"-"`
	// Rules is its table from rules to families.
	Rules map[string][]scoring.Family `toml:"rules"`
}

// Names returns the names of the presets, sorted.
func Names() (names []string) {
	entries, _ := files.ReadDir(".")
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".toml"))
	}
	return names
}

// Lookup returns the preset with a name.
func Lookup(name string) (Preset, bool) {
	text, err := files.ReadFile(name + ".toml")
	if err != nil {
		return Preset{}, false
	}
	preset, _ := tomlfile.Peek[Preset](name, text) // Making an arm of it reports what is wrong.
	preset.Text = text
	return preset, true
}

// A Reader is the code that an arm file can name. Each part is optional.
type Reader struct {
	// Inspect finds what the tool consists of besides its program. Only that is then part of
	// the arm's identity and shown in its sandbox, and not whatever else is installed.
	Inspect func(context.Context, Installation) (Setup, error)
	// Read takes the place of the arm's format.
	Read format.Reader
	// ListsNoFiles is set if Read cannot say which files the tool read.
	ListsNoFiles bool
}

// An Installation is the tool that a Reader inspects.
type Installation struct {
	process.Tool
	// Rules1 asks for what an identity held under rules 1.
	Rules1 bool
}

// A Setup is what one installation of a tool consists of.
type Setup struct {
	// Versions name the packages that the tool's own --version leaves out.
	Versions []string
	// Code lists the files and directories that hold the rules.
	Code []string
	// Mounts are further paths that a sandbox must show.
	Mounts []string
	Env    []string
	// PrepareEnv is for the prepare step alone.
	PrepareEnv []string
}

// Semgrep names the reader of an arm that has a rule set.
const Semgrep = "semgrep"

var readers = map[string]Reader{
	"bandit": {Inspect: inspectBandit, Read: readBandit},
	"eslint": {Inspect: inspectESLint, Read: readESLint},
	"gosec":  {Inspect: inspectGosec, Read: readGosec},
	Semgrep:  {Inspect: inspectNothing, Read: readSemgrep},
	"ruff":   {Inspect: inspectNothing, Read: readRuff, ListsNoFiles: true},
}

// inspectNothing is for a tool whose program and version say all that it is.
func inspectNothing(context.Context, Installation) (Setup, error) { return Setup{}, nil }

// ReaderNames returns the names of the readers, sorted.
func ReaderNames() []string { return slices.Sorted(maps.Keys(readers)) }

// LookupReader returns the reader with a name.
func LookupReader(name string) (Reader, bool) {
	reader, ok := readers[name]
	return reader, ok
}
