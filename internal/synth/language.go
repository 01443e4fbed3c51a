package synth

import (
	"embed"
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
	extension string
}

func languageOf(ecosystem scoring.Ecosystem, typed bool) language {
	switch {
	case ecosystem == scoring.Python:
		return language{ecosystem, ".py"}
	case typed:
		return language{ecosystem, ".ts"}
	}
	return language{ecosystem, ".js"}
}

func (l language) sourcePath(module string) string {
	if l.ecosystem == scoring.Python {
		return "app/" + module + l.extension
	}
	return "src/" + module + l.extension
}

func (l language) testPath(module string) string {
	if l.ecosystem == scoring.Python {
		return "tests/test_" + module + l.extension
	}
	return "test/" + module + ".test" + l.extension
}

func (l language) functionName(verb, noun string) string {
	if l.ecosystem == scoring.Python {
		return verb + "_" + noun
	}
	return verb + strings.ToUpper(noun[:1]) + noun[1:]
}

// A snippet holds the values that a template fills in.
type snippet struct {
	Function, Noun, Extension string
	Number                    int
	Blatant, Fixed            bool
}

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
