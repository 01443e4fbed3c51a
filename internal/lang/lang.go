// Package lang is the table of the languages that Assay measures detectors for.
// No other package but the parser asks which language it has in hand.
package lang

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/assaybench/assay/scoring"
)

// A Language is all that Assay knows of one ecosystem's source, short of parsing it.
type Language struct {
	Ecosystem scoring.Ecosystem
	// Title is the language's name in a sentence.
	Title string
	// Names are what else people and registries call the ecosystem, in lower case.
	Names []string
	// Dialects are its kinds of file, the commonest first.
	Dialects []*Dialect
	// Comment starts a comment that runs to the end of the line.
	Comment string
	// IndentMatters is set if indenting a line can change what it does.
	IndentMatters bool
	// Tests matches the whole path of a test, and Derived that of a file that is generated or only declares types.
	Tests, Derived *regexp.Regexp
	// NoTests, if set, matches paths that Tests would be wrong about.
	NoTests *regexp.Regexp
	// Packages, if set, matches the whole path of a directory whose name is a package's, even if that is "build" or "docs".
	Packages *regexp.Regexp
	// Generated, if set, finds the language's own notice of generated code near the start of a file.
	Generated *regexp.Regexp
	// PackageFile, if any, is the file that makes a package of its directory.
	PackageFile string
	// CompilerMarks start lines that compilers and bundlers write, and people do not.
	CompilerMarks []string
	// Canary is a harmless program, which any detector for the language should be able to read.
	Canary File
	// Project has the other files without which tools would not find the canary.
	Project []File
}

// A Dialect is one kind of a language's files.
type Dialect struct {
	*Language
	// Grammar is the name under which package syntax has its parser.
	Grammar string
	// Highlighter names its lexer in chroma.
	Highlighter string
	// Extensions are those that tools know it by, the commonest first. RareExtensions are those that they may not.
	Extensions, RareExtensions []string
	// Interpreters are the programs that run it, the commonest first.
	Interpreters []string
	// Impostors start files that have one of its extensions, and are something else.
	Impostors []string
	// Built is set if builds write such files too, by compiling, bundling or minifying.
	Built bool
}

// A File is a name and its text.
type File struct{ Name, Text string }

func paths(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)$`) }

var byExtension, byInterpreter = index()

func index() (byExtension, byInterpreter map[string]*Dialect) {
	byExtension, byInterpreter = map[string]*Dialect{}, map[string]*Dialect{}
	for _, language := range table {
		for _, dialect := range language.Dialects {
			dialect.Language = language
			for _, extension := range slices.Concat(dialect.Extensions, dialect.RareExtensions) {
				byExtension[extension] = dialect
			}
			for _, interpreter := range dialect.Interpreters {
				byInterpreter[interpreter] = dialect
			}
		}
	}
	return byExtension, byInterpreter
}

// All returns the languages, in the order in which Assay gained them.
func All() []*Language { return slices.Clone(table) }

// Ecosystems returns the ecosystem of each of [All].
func Ecosystems() []scoring.Ecosystem {
	var ecosystems []scoring.Ecosystem
	for _, language := range table {
		ecosystems = append(ecosystems, language.Ecosystem)
	}
	return ecosystems
}

// Of returns an ecosystem's language, or nil if Assay does not read it.
func Of(ecosystem scoring.Ecosystem) *Language {
	return find(func(l *Language) bool { return l.Ecosystem == ecosystem })
}

// Named is [Of] for any of a language's names, in any case.
func Named(name string) *Language {
	name = strings.ToLower(name)
	return find(func(l *Language) bool { return string(l.Ecosystem) == name || slices.Contains(l.Names, name) })
}

func find(wanted func(*Language) bool) *Language {
	if i := slices.IndexFunc(table, wanted); i >= 0 {
		return table[i]
	}
	return nil
}

// Choices lists the ecosystems for a message, as in "python or javascript".
func Choices() string { return either(func(l *Language) string { return string(l.Ecosystem) }) }

// Titles lists the languages for a message, as in "Python or JavaScript".
func Titles() string { return either(func(l *Language) string { return l.Title }) }

func either(name func(*Language) string) string {
	var names []string
	for _, language := range table {
		names = append(names, name(language))
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " or " + names[last]
}

// Extension returns the language's commonest extension.
func (l *Language) Extension() string { return l.Dialects[0].Extensions[0] }

// OfPath returns the dialect that a file's extension gives, or nil.
func OfPath(file string) *Dialect { return byExtension[strings.ToLower(path.Ext(file))] }

// IsSource reports whether tools would take a file for source by its name.
func IsSource(file string) bool {
	dialect := OfPath(file)
	return dialect != nil && slices.Contains(dialect.Extensions, strings.ToLower(path.Ext(file)))
}

// MayBeScript reports whether a file's first line, not its name, would give its language.
func MayBeScript(file string) bool {
	extension := path.Ext(file)
	return extension == "" || extension == ".cgi" || extension == ".fcgi"
}

// OfFile returns the dialect that a file's name and text give, or nil.
func OfFile(file, text string) *Dialect {
	first, _, _ := strings.Cut(text, "\n")
	if command, ok := strings.CutPrefix(first, "#!"); ok && MayBeScript(file) {
		for word := range strings.FieldsSeq(command) {
			if dialect := byInterpreter[strings.TrimRight(path.Base(word), "0123456789.")]; dialect != nil {
				return dialect
			}
		}
	}
	dialect := OfPath(file)
	if dialect == nil || slices.ContainsFunc(dialect.Impostors, func(start string) bool { return strings.HasPrefix(text, start) }) {
		return nil
	}
	return dialect
}

// IsTest reports whether any language takes a path for that of a test or its data.
func IsTest(file string) bool {
	return find(func(l *Language) bool { return l.Tests.MatchString(file) && !matches(l.NoTests, file) }) != nil
}

// NamesPackage reports whether a directory's name says nothing of the language's source in it.
func (l *Language) NamesPackage(dir string) bool { return matches(l.Packages, dir) }

// SaysGenerated reports whether source carries the language's own notice that it is generated.
func (l *Language) SaysGenerated(text string) bool {
	const searched = 16 << 10
	return matches(l.Generated, text[:min(len(text), searched)])
}

func matches(pattern *regexp.Regexp, text string) bool {
	return pattern != nil && pattern.MatchString(text)
}

// IsPackageFile reports whether a file of this name makes a package of its directory.
func IsPackageFile(name string) bool {
	return find(func(l *Language) bool { return l.PackageFile == name }) != nil
}
