package lang

import (
	"regexp"

	"github.com/assaybench/assay/scoring"
)

const (
	scriptSuffix = `\.[cm]?[jt]sx?`
	// leadingComments matches any of the comments, as C writes them, that a file starts with.
	leadingComments = `\A(?:\s|//.*\n|/\*(?:[^*]|\*+[^*/])*\*+/)*`
)

// table has one entry for each language. docs/cases.md says what Assay makes of them.
var table = []*Language{
	{
		Ecosystem: scoring.Python,
		Title:     "Python",
		Names:     []string{"pypi", "pip", "py", "python3"},
		Dialects: []*Dialect{{
			Grammar: "python", Highlighter: "python",
			Extensions: []string{".py", ".pyw", ".pyi"}, RareExtensions: []string{".wsgi"},
			Interpreters: []string{"python3", "python", "pypy"},
		}},
		Comment:       "#",
		IndentMatters: true,
		Tests:         paths(`(?i)(.*/)?(test_[^/]*|[^/]*_tests?|tests|conftest)\.py|test\.py`),
		Derived:       paths(`(?i).*_pb2(_grpc)?\.py|.*\.pyi`),
		PackageFile:   "__init__.py",
		Canary:        File{"main.py", "def add(a, b):\n    return a + b\n"},
	},
	{
		Ecosystem: scoring.JavaScript,
		Title:     "JavaScript",
		Names:     []string{"npm", "js", "ts", "js/ts", "typescript", "node", "nodejs", "node.js"},
		Dialects: []*Dialect{
			{
				Grammar: "javascript", Highlighter: "javascript", Extensions: []string{".js", ".mjs", ".cjs"},
				Interpreters: []string{"node", "nodejs"}, Built: true,
			},
			{Grammar: "javascript", Highlighter: "react", Extensions: []string{".jsx"}, Built: true},
			{
				Grammar: "typescript", Highlighter: "typescript", Extensions: []string{".ts", ".mts", ".cts"},
				Interpreters: []string{"bun", "deno", "ts-node", "tsx"},
				Impostors:    []string{"<?xml", "<!DOCTYPE"}, // Qt's translations
			},
			{Grammar: "tsx", Highlighter: "typescript", Extensions: []string{".tsx"}},
		},
		Comment: "//",
		Tests: paths(`(?i).*\.snap|` +
			`(.*/)?(tests?|testcases?|smoketests?|tests?[-_][^/]*|.*[-_.]tests?|.*[._]spec|.*\.(cy|e2e|e2e-spec|test-d))` + scriptSuffix),
		Derived: paths(`(?i).*[-.](min|bundle|umd|generated)` + scriptSuffix + `|.*\.d\.[cm]?ts|.*_pb\.js|\.pnp\.c?js|` +
			`(.*/)?static/(.*/)?libs?/.*` + scriptSuffix),
		// Babel, TypeScript and webpack write these.
		CompilerMarks: []string{
			"function _classCallCheck(", "function _interopRequireDefault(", "function _typeof(", "function _slicedToArray(",
			`Object.defineProperty(exports, "__esModule"`, "/******/",
		},
		Canary: File{"main.js", "function add(a, b) {\n  return a + b;\n}\n"},
	},
	{
		Ecosystem: scoring.Go,
		Title:     "Go",
		Names:     []string{"golang"},
		Dialects:  []*Dialect{{Grammar: "go", Highlighter: "go", Extensions: []string{".go"}}},
		Comment:   "//",
		Tests:     paths(`.*_test\.go`),
		Derived:   paths(`.*\.pb(\.\w+)?\.go|(.*/)?zz_generated[^/]*|(.*/)?Godeps/.*`),
		Packages:  paths(`(.*/)?(build|dist|min|coverage|specs?|extern|externals)|.+/(docs?|documentation)`),
		Generated: regexp.MustCompile(leadingComments + `(// Code generated .* DO NOT EDIT\.|//(go:build| \+build) ignore)\n`), // Nothing builds the latter.
		Canary:    File{"main.go", "package main\n\nfunc add(a, b int) int {\n\treturn a + b\n}\n\nfunc main() {\n\tprintln(add(1, 2))\n}\n"},
		Project:   []File{{"go.mod", "module canary\n\ngo 1.16\n"}},
	},
}
