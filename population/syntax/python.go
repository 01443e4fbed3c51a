package syntax

func visitPython(w *walk, n node) bool {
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
	return w.mentions(n, "#", "def", "class")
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
