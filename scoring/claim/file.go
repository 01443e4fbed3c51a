package claim

import (
	"embed"
	"fmt"
	"strings"
	"text/template"

	"github.com/assaybench/assay/internal/input/tomlfile"
)

// A Kind names a kind of [Document] in a file.
type Kind string

// The kinds.
const (
	KindClaim      Kind = "claim"
	KindCaseStudy  Kind = "case-study"
	KindComparison Kind = "comparison"
)

func (k Kind) unknown() error {
	return fmt.Errorf("the kind is %q; it must be %q, %q or %q", k, KindClaim, KindCaseStudy, KindComparison)
}

//go:embed templates
var templates embed.FS

// Template returns a commented TOML file to fill in. It gives no answer of its own.
func Template(kind Kind) (string, error) {
	if kind != KindClaim && kind != KindCaseStudy && kind != KindComparison {
		return "", kind.unknown()
	}
	parsed, err := template.ParseFS(templates, "templates/*")
	if err != nil {
		return "", err
	}
	var file strings.Builder
	err = parsed.ExecuteTemplate(&file, string(kind), nil)
	return file.String(), err
}

// Read reads a TOML file of at most 1 MiB, laid out as by [Template]. An
// unknown key is an error; an answer left out is a [Gap].
func Read(path string) (Document, error) {
	text, err := tomlfile.Load(path)
	if err != nil {
		return nil, err
	}
	head, err := tomlfile.Peek[struct{ Kind string }](path, text)
	if err != nil {
		return nil, err
	}
	switch kind := Kind(strings.ToLower(strings.TrimSpace(head.Kind))); kind {
	case KindClaim:
		file, err := tomlfile.Decode[struct {
			Kind string
			Claim
		}](path, text)
		return file.Claim, err
	case KindCaseStudy:
		file, err := tomlfile.Decode[struct {
			Kind string
			CaseStudy
		}](path, text)
		return file.CaseStudy, err
	case KindComparison:
		file, err := tomlfile.Decode[struct {
			Kind string
			Comparison
		}](path, text)
		return file.Comparison, err
	default:
		return nil, fmt.Errorf(`%s: %w; "assay result claim template" prints a file to start from`, path, kind.unknown())
	}
}
