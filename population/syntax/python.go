package syntax

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/smacker/go-tree-sitter/python"

	"github.com/assaybench/assay/population"
)

func init() { grammars["python"] = []grammar{pythonTree.outline, outlineRespeltPython} }

var pythonTree = treeGrammar{
	language: python.GetLanguage,
	visit:    visitPython,
	literals: []string{"string"},
	spelt: map[string]string{
		"module": "", "block": "", "parenthesized_expression": "", "line_continuation": "",
		"expression_list": "tuple", "pattern_list": "tuple_pattern",
	},
}

func visitPython(w *walk, n node) bool {
	if w.isDropped(n) {
		start := n.span().Start
		w.outline.Errors = append(w.outline.Errors, population.Span{Start: start, End: start})
	}
	switch {
	case n.parent.kind != "module" && n.parent.kind != "block", n.kind == "line_continuation":
	case n.kind == "expression_statement" && isDocstring(n):
		w.outline.Comments = append(w.outline.Comments, n.span())
	case n.parent.kind == "module":
		w.list(population.Statement{Span: n.span(), Import: strings.Contains(n.kind, "import")})
	default:
		w.list(population.Statement{Span: n.span(), Import: strings.Contains(n.kind, "import"), Block: n.parent.span()})
	}
	switch n.kind {
	case "module", "block":
		return true
	case "class_definition":
		w.enter(w.field(n.Node, "name"))
	case "function_definition":
		span := n.span()
		if n.parent.kind == "decorated_definition" {
			span = n.parent.span()
		}
		w.define(w.field(n.Node, "name"), span)
	}
	return !n.inFunction && w.mentions(n, ":") && (strings.HasSuffix(n.kind, "_statement") || strings.HasSuffix(n.kind, "_clause")) ||
		w.mentions(n, "#", "def", "class", "print", "exec", "except", "raise") || w.mentions(n, droppedMarkers...)
}

// isDocstring reports whether a statement of a module, class or function is a lone string that runs no code.
func isDocstring(n node) bool {
	if owner := n.parent.parent.kind; n.parent.kind != "module" && owner != "function_definition" && owner != "class_definition" {
		return false
	}
	text := n.NamedChild(0)
	if n.NamedChildCount() != 1 || text.Type() != "string" {
		return false
	}
	for i := range int(text.NamedChildCount()) {
		if text.NamedChild(i).Type() == "interpolation" {
			return false
		}
	}
	return true
}

var (
	// pythonLexeme is a comment, a string with its prefix, an escaped line end, a bracket or a line end.
	pythonLexeme = regexp.MustCompile(`(?s)#[^\n]*|(?:\b(?i:t|tr|rt))?(?:"""(?:\\.|[^\\])*?"""|'''(?:\\.|[^\\])*?'''|"(?:\\.|[^\\"\n])*"|'(?:\\.|[^\\'\n])*')|\\\n|[][(){}\n]`)
	lazyImport   = regexp.MustCompile(`\blazy +(import|from)\b`)
	// typeParameters follow the name of a generic function, class or alias.
	typeParameters = regexp.MustCompile(`\b(?:def|class|type) +\w+(\[(?:[^][]|\[[^][]*\])*\])`)
)

// outlineRespeltPython reads what the grammar rejects and Python accepts, by spelling it otherwise in as many bytes:
// a line in brackets that is indented less than its block, a template string, a type parameter's default, a lazy import.
func outlineRespeltPython(ctx context.Context, recent *recentTrees, source []byte) (population.Outline, error) {
	text, depth := bytes.Clone(source), 0
	var comments []population.Span
	for _, at := range pythonLexeme.FindAllIndex(source, -1) {
		switch lexeme := text[at[0]:at[1]]; lexeme[0] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth = max(0, depth-1)
		case '#', '\\', '\n':
			if depth > 0 && lexeme[0] == '#' {
				comments = append(comments, population.Span{Start: at[0], End: at[1]})
			}
			if depth > 0 {
				blank(lexeme)
			}
		default:
			if i := bytes.IndexAny(lexeme[:bytes.IndexAny(lexeme, `"'`)], "tT"); i >= 0 {
				lexeme[i] = 'f'
			}
		}
	}
	for _, at := range typeParameters.FindAllSubmatchIndex(text, -1) {
		blank(text[at[2]:at[3]])
	}
	for _, at := range lazyImport.FindAllSubmatchIndex(text, -1) {
		copy(text[at[0]:], slices.Concat(source[at[2]:at[3]], bytes.Repeat([]byte(" "), at[2]-at[0])))
	}
	outline, err := pythonTree.outline(ctx, recent, text)
	outline.Comments = append(outline.Comments, comments...)
	return outline, err
}
