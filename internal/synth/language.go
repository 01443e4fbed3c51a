package synth

import (
	"cmp"
	"embed"
	"fmt"
	"strings"
	"text/template"

	"github.com/assaybench/assay/scoring"
)

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.ParseFS(templateFiles, "templates/*.tmpl"))

// A language spells names and paths, and renders the sample code.
type language struct {
	ecosystem scoring.Ecosystem
	// registry is the ecosystem's name in OSV, and project the file that describes a package.
	registry, project string
	// source and test are paths without their extension, in which %s is a module's name.
	source, test string
	// extension is that of its files. Every second repository has typedExtension instead, if there is one.
	extension, typedExtension string
	// snakeCase is set if names are spelt like_this, and classes if a file is named after the class that it holds.
	snakeCase, classes bool
}

var languages = []language{
	{ecosystem: scoring.Python, registry: "PyPI", project: "pyproject.toml", source: "app/%s", test: "tests/test_%s", extension: ".py", snakeCase: true},
	{ecosystem: scoring.JavaScript, registry: "npm", project: "package.json", source: "src/%s", test: "test/%s.test", extension: ".js", typedExtension: ".ts"},
	{ecosystem: scoring.Go, registry: "Go", project: "go.mod", source: "app/%s", test: "app/%s_test", extension: ".go"},
	{ecosystem: scoring.Java, registry: "Maven", project: "pom.xml", source: "src/main/java/app/%s", test: "src/test/java/app/%sTest", extension: ".java", classes: true},
}

// languageOf returns the zero language for an ecosystem that has no sample code.
func languageOf(ecosystem scoring.Ecosystem, typed bool) language {
	for _, l := range languages {
		if l.ecosystem == ecosystem {
			if typed {
				l.extension = cmp.Or(l.typedExtension, l.extension)
			}
			return l
		}
	}
	return language{}
}

func (l language) sourcePath(module string) string { return l.path(l.source, module) }
func (l language) testPath(module string) string   { return l.path(l.test, module) }

func (l language) path(pattern, module string) string {
	if l.classes {
		module = capitalized(module)
	}
	return fmt.Sprintf(pattern, module) + l.extension
}

func (l language) functionName(verb, noun string) string {
	if l.snakeCase {
		return verb + "_" + noun
	}
	return verb + capitalized(noun)
}

func capitalized(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

// A snippet holds the values that a template fills in.
type snippet struct {
	Function, Noun, Extension string
	Number                    int
	Blatant, Fixed            bool
}

// Class names the class of a file that is about the noun.
func (s snippet) Class() string { return capitalized(s.Noun) }

// Type is a TypeScript annotation, and nothing in JavaScript.
func (s snippet) Type(name string) string {
	if s.Extension != ".ts" {
		return ""
	}
	return ": " + name
}

func (l language) render(name string, s snippet) string {
	s.Extension = l.extension
	return render(string(l.ecosystem)+"/"+name, s)
}

func render(name string, s snippet) string {
	var text strings.Builder
	if err := templates.ExecuteTemplate(&text, name, s); err != nil {
		panic(err) // The templates are embedded and no input chooses among them unchecked.
	}
	return text.String()
}
