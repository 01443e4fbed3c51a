package syntax

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	sitter "github.com/smacker/go-tree-sitter"
	"github.com/smacker/go-tree-sitter/javascript"
	"github.com/smacker/go-tree-sitter/typescript/tsx"
	"github.com/smacker/go-tree-sitter/typescript/typescript"

	"github.com/assaybench/assay/population"
)

func init() {
	plain, typed, both := scriptTree(javascript.GetLanguage).outline, scriptTree(typescript.GetLanguage).outline, scriptTree(tsx.GetLanguage).outline
	// Files named .js often hold Flow annotations, most of which the TSX grammar accepts.
	grammars["javascript"] = []grammar{plain, both, respelt(plain, newerScript)}
	grammars["typescript"] = []grammar{typed, both, respelt(typed, newerScript)}
	grammars["tsx"] = []grammar{both, respelt(both, newerScript)}
}

func scriptTree(language func() *sitter.Language) treeGrammar {
	return treeGrammar{
		language: language,
		visit:    visitScript,
		literals: []string{"string", "template_string", "regex"},
		spelt: map[string]string{
			"program": "", "statement_block": "", "parenthesized_expression": "", "empty_statement": "",
			"formal_parameters": "", "required_parameter": "",
		},
	}
}

// newerScript is syntax that is newer than the grammars.
var newerScript = []respelling{
	{regexp.MustCompile(`\b((?:await +)?using) +[\w$]+ *(?:[=:]|of\b)`), "const"},
	{regexp.MustCompile(`\b(?:import|export) +(defer|source|type) +(?:\*|[\w$]+ +(?:from\b|=))`), ""},
	{regexp.MustCompile(`['"] *((?:with|assert) *\{[^{}\n]*\})`), ""},
	{regexp.MustCompile(`[<,] *((?:in +out|in|out|const)) +[A-Z]`), ""},
	{regexp.MustCompile(`\b(accessor) +[\w$#]+ *[!?:=;\n]`), ""},
}

// visitScript serves JavaScript and TypeScript, whose grammars name their nodes alike.
func visitScript(w *walk, n node) bool {
	switch {
	case n.kind == "hash_bang_line":
		w.outline.Comments = append(w.outline.Comments, n.span())
	case n.kind == "decorator", n.kind == "empty_statement":
	case n.kind == "method_definition", n.parent.kind == "class_body":
		w.list(population.Statement{Span: withDecorators(n)})
	case n.parent.kind == "program", n.parent.kind == "statement_block":
		w.list(population.Statement{Span: n.span(), Import: !n.inFunction && w.onlyImports(n.Node)})
	}
	switch n.kind {
	case "program":
		return true
	case "class_declaration", "abstract_class_declaration", "internal_module", "module":
		w.enter(unquote(w.field(n.Node, "name")))
	case "class", "object":
		bound, _ := w.binding(n)
		w.enter(preferred(bound, w.field(n.Node, "name")))
	case "function_declaration", "generator_function_declaration":
		w.define(w.field(n.Node, "name"), statement(n).span())
	case "method_definition":
		w.define(unquote(w.field(n.Node, "name")), withDecorators(n))
	case "function", "function_expression", "generator_function", "arrow_function":
		w.functionValue(n)
	}
	return w.mentions(n, "{", "=>", "//", "/*", "<!--")
}

// onlyImports reports whether a statement, or a part of one, does nothing but load modules or set strict mode.
func (w *walk) onlyImports(n *sitter.Node) bool {
	if n == nil {
		return false
	}
	switch n.Type() {
	case "import_statement", "comment":
		return true
	case "export_statement":
		return n.ChildByFieldName("source") != nil
	case "string":
		return unquote(w.text(n)) == "use strict"
	case "expression_statement", "lexical_declaration", "variable_declaration", "await_expression":
		for i := range int(n.NamedChildCount()) {
			if !w.onlyImports(n.NamedChild(i)) {
				return false
			}
		}
		return true
	case "variable_declarator":
		return w.onlyImports(n.ChildByFieldName("value"))
	case "member_expression":
		return w.onlyImports(n.ChildByFieldName("object"))
	case "call_expression":
		arguments := n.ChildByFieldName("arguments")
		if arguments == nil || arguments.NamedChildCount() != 1 {
			return false
		}
		// Compilers wrap a module in a helper whose name says so.
		if callee := w.field(n, "function"); callee != "require" && callee != "import" {
			return (strings.HasPrefix(callee, "_interopRequire") || strings.HasPrefix(callee, "__import")) && w.onlyImports(arguments.NamedChild(0))
		}
		return arguments.NamedChild(0).Type() == "string"
	}
	return false
}

// functionValue decides what a function expression is. One without a name is part
// of the function around it, and is a site of its own only if there is none.
func (w *walk) functionValue(n node) {
	bound, holder := w.binding(n)
	own := w.field(n.Node, "name")
	switch {
	case bound != "":
		if holder.kind == "pair" {
			w.list(population.Statement{Span: holder.span()})
		}
		w.define(preferred(bound, own), statement(holder).span())
	case !n.inFunction && w.wrapsModule(n):
	case own != "":
		w.define(own, n.span())
	case !n.inFunction && n.StartPoint().Row < n.EndPoint().Row:
		w.define(w.callbackName(n), n.span())
	}
}

// preferred picks between the name a value is bound to and its own.
func preferred(bound, own string) string {
	if own != "" && (bound == "module.exports" || bound == "default") {
		return own
	}
	return cmp.Or(bound, own)
}

// binding returns the name that a value is given, and the node that gives it.
func (w *walk) binding(n node) (string, node) {
	n = outermost(n)
	holder := *n.parent
	switch holder.kind {
	case "variable_declarator", "public_field_definition":
		if n.is("value") {
			return unquote(w.field(holder.Node, "name")), holder
		}
	case "field_definition":
		return unquote(w.field(holder.Node, "property")), holder
	case "pair":
		return unquote(w.field(holder.Node, "key")), holder
	case "assignment_expression", "augmented_assignment_expression":
		return targetName(w.field(holder.Node, "left")), holder
	case "export_statement":
		return "default", holder
	}
	return "", n
}

// outermost steps out of the parentheses and type assertions around a value.
func outermost(n node) node {
	for slices.Contains([]string{"parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression"}, n.parent.kind) {
		n = *n.parent
	}
	return n
}

// targetName spells an assignment's target as a class would: Zip.prototype.extract is Zip.extract.
func targetName(target string) string {
	target = strings.ReplaceAll(target, ".prototype.", ".")
	return strings.TrimPrefix(strings.TrimSuffix(target, ".prototype"), "this.")
}

// statement widens a definition to the statement that consists of nothing else.
func statement(n node) node {
	for {
		switch n.parent.kind {
		case "lexical_declaration", "variable_declaration":
			if n.parent.NamedChildCount() > 1 {
				return n
			}
		case "export_statement", "expression_statement", "assignment_expression", "variable_declarator":
		default:
			return n
		}
		n = *n.parent
	}
}

// withDecorators widens a method's span, since TypeScript's grammar puts decorators beside it.
func withDecorators(n node) population.Span {
	span := n.span()
	for before := n.PrevNamedSibling(); before != nil; before = before.PrevNamedSibling() {
		if before.Type() == "decorator" {
			span.Start = int(before.StartByte())
		} else if before.Type() != "comment" {
			break
		}
	}
	return span
}

// moduleLoaders run the function they are given once, as a module's body.
var moduleLoaders = []string{"define", "require", "requirejs", "$", "jQuery", "$(document).ready", "jQuery(document).ready"}

// wrapsModule reports whether a function only gives a file a private scope:
// it is called on the spot, is the factory of a UMD wrapper, or is given to a module loader.
func (w *walk) wrapsModule(n node) bool {
	n = outermost(n)
	if n.parent.kind == "member_expression" && slices.Contains([]string{"call", "apply"}, w.field(n.parent.Node, "property")) {
		n = *n.parent
	}
	switch n.parent.kind {
	case "call_expression", "new_expression":
		return true
	case "arguments":
		callee := n.parent.parent.ChildByFieldName("function")
		if callee == nil {
			return false
		}
		if slices.Contains(moduleLoaders, w.text(callee)) {
			return true
		}
		if callee.Type() == "member_expression" && w.field(callee, "property") == "call" {
			callee = callee.ChildByFieldName("object")
		}
		return callee != nil && slices.Contains([]string{"parenthesized_expression", "function", "function_expression"}, callee.Type())
	}
	return false
}

// callbackName names a function after the variable that keeps the result of the
// call it is passed to, or else after that call, as in "<app.get /files>".
func (w *walk) callbackName(n node) string {
	n = outermost(n)
	if n.parent.kind != "arguments" {
		return "<anonymous>"
	}
	call := *n.parent.parent
	if bound, _ := w.binding(call); bound != "" {
		return bound
	}
	name := cmp.Or(w.field(call.Node, "function"), w.field(call.Node, "constructor"))
	if callee := call.ChildByFieldName("function"); callee != nil && strings.ContainsAny(name, "( ") {
		name = cmp.Or(w.field(callee, "property"), "anonymous")
	}
	if first := n.parent.NamedChild(0); first.Type() == "string" {
		name += " " + unquote(w.text(first))
	}
	return "<" + name + ">"
}
