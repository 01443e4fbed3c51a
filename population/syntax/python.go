package syntax

import (
	"regexp"

	"github.com/smacker/go-tree-sitter/python"

	"github.com/assaybench/assay/population"
)

func init() { grammars["python"] = []grammar{{python.GetLanguage, visitPython}} }

func visitPython(w *walk, n node) bool {
	if w.isDropped(n) {
		start := n.span().Start
		w.outline.Errors = append(w.outline.Errors, population.Span{Start: start, End: start})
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
	case "expression_statement":
		if isDocstring(n) {
			w.outline.Comments = append(w.outline.Comments, n.span())
		}
	}
	return w.mentions(n, "#", "def", "class", "print", "exec", "except", "raise", "async", "06", "07")
}

var oldInteger = regexp.MustCompile(`^0+[1-7][0-7]*$|[lL]$`)

// isDropped reports whether a node is one of the commonest forms that the grammar accepts and
// Python 3.7 does not. An old integer is seen only where the walk descends, as it does for a file's mode.
func (w *walk) isDropped(n node) bool {
	switch n.kind {
	case "print_statement", "exec_statement":
		return true
	case "except_clause":
		return n.ChildCount() > 2 && n.Child(2).Type() == ","
	case "expression_list":
		return n.parent.kind == "raise_statement"
	case "identifier":
		return string(w.source[n.StartByte():n.EndByte()]) == "async"
	case "integer":
		return oldInteger.MatchString(w.text(n.Node))
	}
	return false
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
