package syntax

import (
	"bytes"
	"regexp"
	"strings"
)

// droppedMarkers make the walk descend into an expression that may hold a dropped form.
var droppedMarkers = strings.Fields("async lambda <> ` ur' ur\" 00 02 06 07 0L 1L 2L 3L 4L 5L 6L 7L 8L 9L")

var oldInteger = regexp.MustCompile(`^0+[1-7][0-7]*$|[lL]$`)

// isDropped reports whether a node is one of the commonest forms that the grammar accepts and Python 3.7 does not.
func (w *walk) isDropped(n node) bool {
	text := func() []byte { return w.source[n.StartByte():n.EndByte()] }
	switch n.kind {
	case "print_statement", "exec_statement":
		return true
	case "except_clause":
		return n.ChildCount() > 2 && n.Child(2).Type() == ","
	case "as_pattern":
		return n.parent.kind == "except_clause" && bytes.ContainsAny(w.source[n.Child(1).EndByte():n.EndByte()], "(.[")
	case "expression_list":
		return n.parent.kind == "raise_statement"
	case "parameters", "lambda_parameters":
		for i := range int(n.NamedChildCount()) {
			if w.source[n.NamedChild(i).StartByte()] == '(' {
				return true
			}
		}
	case "comparison_operator":
		return n.Child(1).Type() == "<>"
	case "string":
		return bytes.HasPrefix(text(), []byte("ur")) || bytes.HasPrefix(text(), []byte("`"))
	case "identifier":
		return string(text()) == "async"
	case "integer":
		return oldInteger.Match(text())
	}
	return w.mixesIndentation(n)
}

// mixesIndentation reports whether one of a statement and the start of its block is indented
// with tabs, and the other is not. Python 3 refuses to guess how wide a tab is.
func (w *walk) mixesIndentation(n node) bool {
	if n.parent.kind != "block" {
		return false
	}
	indentation := func(at uint32) []byte {
		line := w.source[bytes.LastIndexByte(w.source[:at], '\n')+1 : at]
		return line[:len(line)-len(bytes.TrimLeft(line, " \t"))]
	}
	own, first, outer := indentation(n.StartByte()), indentation(n.parent.StartByte()), indentation(n.parent.parent.StartByte())
	hasTab := func(text []byte) bool { return bytes.IndexByte(text, '\t') >= 0 }
	return hasTab(own) != hasTab(first) || hasTab(own) != hasTab(outer) && len(outer) > 0 && !bytes.HasPrefix(own, outer)
}
