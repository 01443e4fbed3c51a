package format

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/assaybench/assay/scoring"
)

// otherNames are what tools and models call some of the built-in families.
var otherNames = map[string]scoring.Family{
	"authentication-bypass":    "authentication",
	"authorization":            "access-control",
	"authorization-bypass":     "access-control",
	"broken-access-control":    "access-control",
	"cmdi":                     "command-injection",
	"cross-site-scripting":     "xss",
	"directory-traversal":      "path-traversal",
	"eval-injection":           "code-injection",
	"hardcoded-credentials":    "hardcoded-secret",
	"hardcoded-secrets":        "hardcoded-secret",
	"idor":                     "access-control",
	"information-disclosure":   "information-exposure",
	"insecure-deserialization": "deserialization",
	"os-command-injection":     "command-injection",
	"shell-injection":          "command-injection",
	"sqli":                     "sql-injection",
	"ssti":                     "code-injection",
	"template-injection":       "code-injection",
	"unsafe-deserialization":   "deserialization",
	"xml-external-entity":      "xxe",

	"cross-site-request-forgery":           "csrf",
	"regular-expression-denial-of-service": "redos",
	"server-side-request-forgery":          "ssrf",
}

// familyOf spells a category as a family is spelt: "SQL Injection (blind)" is sql-injection.
// Whether there is such a family is for the vocabulary to say.
func familyOf(category string) scoring.Family {
	category, _, _ = strings.Cut(strings.ToLower(category), "(")
	name := strings.Join(strings.FieldsFunc(category, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "-")
	return cmp.Or(otherNames[name], scoring.Family(name))
}
