package syntax

import (
	"regexp"

	"github.com/smacker/go-tree-sitter/java"

	"github.com/assaybench/assay/population"
)

func init() { grammars["java"] = []grammar{javaTree.outline, respelt(javaTree.outline, newerJava)} }

// newerJava is valid syntax that the grammar lacks.
var newerJava = []respelling{
	{regexp.MustCompile(`\bimport +(module) +\w`), ""},
	{regexp.MustCompile(`[;}](?:\s|//.*)*(super|this) *\(`), "call"},
	{regexp.MustCompile(`\b(?:instanceof|case) +((?:\w+\.)+)\w+ *\(`), ""},
	{regexp.MustCompile(`\bcase +(final) `), ""},
	{regexp.MustCompile(`\bcase +[\w.]+ +_((?: *, *[\w.]+ +_\b)+)`), ""},
	{regexp.MustCompile(`(@[\w.]+) *\.\.\.`), ""},
}

var javaTree = treeGrammar{
	language: java.GetLanguage,
	visit:    visitJava,
	literals: []string{"string_literal"},
	spelt:    map[string]string{"program": "", "block": "", "parenthesized_expression": "", "inferred_parameters": ""},
}

func visitJava(w *walk, n node) bool {
	switch n.parent.kind {
	case "program", "class_body", "interface_body", "annotation_type_body", "enum_body_declarations":
		if n.kind == "package_declaration" { // It can be neither a site nor cut.
			w.outline.Comments = append(w.outline.Comments, n.span())
			return false
		}
		w.list(population.Statement{Span: n.span(), Import: n.kind == "import_declaration"})
	case "enum_body":
		// The last constant may share its line with the semicolon, which the members after it need.
		if next := n.NextSibling(); n.kind == "enum_constant" && next != nil && next.Type() == "," {
			w.list(population.Statement{Span: n.span()})
		}
	}
	switch n.kind {
	case "program", "enum_body_declarations":
		return true
	case "class_declaration", "interface_declaration", "enum_declaration", "record_declaration", "annotation_type_declaration", "enum_constant":
		w.enter(w.field(n.Node, "name"))
	case "method_declaration", "constructor_declaration", "compact_constructor_declaration":
		w.define(w.field(n.Node, "name"), n.span())
	case "static_initializer":
		w.define("<static>", n.span())
	case "block":
		if n.parent.kind == "class_body" || n.parent.kind == "enum_body_declarations" {
			w.define("<instance>", n.span())
		}
	case "variable_declarator":
		w.javaField(n)
	}
	return w.mentions(n, "{", "->", "//", "/*")
}

// javaField names what a field holds after the field: a lambda, or the methods of an anonymous class.
func (w *walk) javaField(declarator node) {
	field := *declarator.parent
	if field.kind != "field_declaration" && field.kind != "constant_declaration" {
		return
	}
	name, value := w.field(declarator.Node, "name"), declarator.ChildByFieldName("value")
	if value != nil && value.Type() == "lambda_expression" && declarator.is("declarator") && declarator.NextNamedSibling() == nil {
		w.define(name, field.span())
	} else {
		w.enter(name)
	}
}
