package syntax

func visitPython(w *walk, n node) {
	switch n.kind {
	case "class_definition":
		w.enter(w.field(n.Node, "name"))
	case "function_definition":
		span := n.span()
		if n.parent.kind == "decorated_definition" {
			span = n.parent.span()
		}
		w.define(w.field(n.Node, "name"), span)
	case "string":
		if isDocstring(n) {
			w.outline.Comments = append(w.outline.Comments, n.span())
		}
	}
}

// isDocstring reports whether a string stands alone as a statement and runs no code.
func isDocstring(n node) bool {
	if n.parent.kind != "expression_statement" || n.parent.NamedChildCount() != 1 {
		return false
	}
	for i := range int(n.NamedChildCount()) {
		if n.NamedChild(i).Type() == "interpolation" {
			return false
		}
	}
	return true
}
